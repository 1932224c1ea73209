"""The parser that every command reads its flags with."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from foldpath.errors import FoldpathError, unknown_name


class Parser(argparse.ArgumentParser):
    """A parser whose complaints are one line, with the nearest flag for a mistyped one."""

    def __init__(self, prog: str, description: str | None = None, add_help: bool = True) -> None:
        super().__init__(prog, description=description, add_help=add_help, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise FoldpathError(f"{message}; see {self.prog} --help")

    def read(self, argv: Sequence[str]) -> argparse.Namespace:
        """Parse flags and other arguments in any order."""
        flags, unknown = self.parse_known_intermixed_args(argv)
        for word in unknown:
            raise unknown_name("option", word.partition("=")[0], self._option_string_actions)
        return flags
