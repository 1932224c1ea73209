"""The parser that every command reads its flags with."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from foldpath.errors import FoldpathError, unknown_name

EVERYTHING = "*"
"""What a bare `--trust` names: all the code that a stored run asks for."""

_DOTTED_NAME = re.compile(r"\w+(\.\w+)+")


class Parser(argparse.ArgumentParser):
    """A parser whose complaints are one line, with the nearest flag for a mistyped one."""

    def __init__(self, prog: str, description: str | None = None, add_help: bool = True) -> None:
        super().__init__(prog, description=description, add_help=add_help, allow_abbrev=False)
        self._has_bare_trust = False

    def error(self, message: str) -> NoReturn:
        raise FoldpathError(f"{message}; see {self.prog} --help")

    def add_trust(self) -> None:
        """Add `--trust`, which takes a dotted name or nothing."""
        meaning = "let the run use this class or function; without a name, any that it asks for"
        self.add_argument(
            "--trust",
            action="append",
            nargs="?",
            const=EVERYTHING,
            default=[],
            metavar="NAME",
            help=meaning,
        )
        self._has_bare_trust = True

    def read(self, argv: Sequence[str]) -> argparse.Namespace:
        """Parse flags and other arguments in any order."""
        if self._has_bare_trust:  # the word after it may be a directory or an override
            pairs = zip(argv, [*argv, ""][1:], strict=True)
            argv = [
                f"{a}={EVERYTHING}" if a == "--trust" and not _is_name(b) else a for a, b in pairs
            ]
        flags, unknown = self.parse_known_intermixed_args(argv)
        for word in unknown:
            raise unknown_name("option", word.partition("=")[0], self._option_string_actions)
        return flags


def _is_name(word: str) -> bool:
    return bool(_DOTTED_NAME.fullmatch(word)) and not Path(word).exists()
