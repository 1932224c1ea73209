"""The command line: Hydra's flags, and the shorthand for a table, turned into overrides."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from foldpath.config.overrides import normalise, quoted
from foldpath.config.parser import Parser
from foldpath.errors import FoldpathError

_DATA_FLAGS = ("target", "positive", "weight", "group", "time", "test", "sheet")
_OVERRIDE = re.compile(r"~[\w.@/]+$|(~|\+{0,2})[\w@][\w./@:$-]*=")
_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


@dataclass(frozen=True)
class Arguments:
    """A parsed command line. `words` are the arguments that are no override: at most a file."""

    argv: Sequence[str]
    flags: argparse.Namespace
    words: Sequence[str]
    given: Sequence[str]

    def overrides(self, sweeping: bool) -> list[str]:
        """The overrides, those that stand for the file and its flags included."""
        if len(self.words) > 1:
            raise FoldpathError(
                f'"{self.words[0]}" and "{self.words[1]}" cannot both be the table; '
                "write a setting as key=value, and quote a name that has spaces"
            )
        lines = []
        for file in self.words:
            if chosen := [line for line in self.given if line.startswith(("data=", "data.path="))]:
                raise FoldpathError(f'give either the file "{file}" or {chosen[0]}, not both')
            lines += ["data=file", f"data.path={quoted(file)}"]
        for name in _DATA_FLAGS:
            if (value := getattr(self.flags, name)) is not None:
                lines.append(f"data.{name}={quoted(value)}")
        if self.flags.drop:
            lines.append(f"data.drop=[{','.join(map(quoted, self.flags.drop))}]")
        return normalise([*lines, *self.given], sweeping)


def parse_arguments(argv: Sequence[str]) -> Arguments:
    """Read the arguments of a run or a sweep."""
    parser = Parser("foldpath", add_help=False)
    parser.add_argument("rest", nargs="*")
    for name in _DATA_FLAGS:
        parser.add_argument(f"--{name}")
    parser.add_argument("--drop", action="append")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--run", "-r", action="store_true")
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("--cfg", "-c", choices=("job", "hydra", "all"))
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("--package", "-p")
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=_INFO)
    parser.add_argument("--config-dir", "-cd", "--config-path", "-cp")
    parser.add_argument("--shell-completion", "-sc", action="store_true")
    parser.add_trust()
    parser.add_argument("--config-name", "-cn", default="config")
    flags = parser.read(argv)
    words = [word for word in flags.rest if _is_file(word)]
    return Arguments(argv, flags, words, [word for word in flags.rest if word not in words])


def _is_file(word: str) -> bool:
    """Whether an argument is a file and no override. A path may hold `=`, as in `year=2020/`."""
    if word.startswith("~/") or not _OVERRIDE.match(word):
        return True
    return len(word) < 255 and Path(word).is_file()
