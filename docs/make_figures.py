"""Redraw the manual's figures: `python docs/make_figures.py [LABEL ...]`.

An image named `LABEL--FIGURE.png` is the figure FIGURE of the last `foldpath` command above it.
"""

import re
import shlex
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import foldpath

DOCS = Path(__file__).parent
_COMMAND_OR_IMAGE = re.compile(r"^(foldpath\b.*)$|figures/([\w.-]+?)--(\w+)\.png", re.MULTILINE)


def images() -> Iterator[tuple[str, str, str]]:
    """The label, figure name and command of each image in the manual."""
    for page in [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]:
        command = ""
        for line, label, name in _COMMAND_OR_IMAGE.findall(page.read_text(encoding="utf-8")):
            if line:
                command = line
            else:
                yield label, name, command


@cache
def result_of(command: str) -> foldpath.Result:
    return foldpath.run(*shlex.split(command, comments=True)[1:])


if __name__ == "__main__":
    for label, name, command in images():
        if label in (sys.argv[1:] or [label]):
            path = DOCS / "figures" / f"{label}--{name}.png"
            path.write_bytes(result_of(command).figures[name].render())
            print(path.name)
