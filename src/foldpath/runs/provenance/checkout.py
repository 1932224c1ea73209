"""The git commit that a job's code came from, and the uncommitted changes to that code."""

import os
import subprocess
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from foldpath.runs.provenance.code import Module

MOST_DIFF_BYTES = 2**20
_SECONDS = 20
_GIT = ("git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false")
# Whatever the user's settings, it must be a patch that `git apply` takes.
_DIFF = (
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)


@dataclass(frozen=True)
class Checkout:
    """A git working tree. Outside one, or with no git installed, every field is empty."""

    commit: str = ""
    branch: str = ""
    diff: bytes = b""


@lru_cache(maxsize=8)
def checkout_of(folder: Path, modules: tuple[Module, ...]) -> Checkout:
    """The working tree around `folder`, with the changes to these modules alone.

    Other files stay out of the diff, as do modules that git ignores: that is where passwords, data
    and notebooks' outputs are. A sweep's jobs share the answer, as they share the imported code.
    """
    head = _git(folder, "rev-parse", "--show-toplevel", "HEAD", "--abbrev-ref", "HEAD")
    if len(lines := os.fsdecode(head).splitlines()) != 3:
        return Checkout()
    root, commit, branch = Path(lines[0]).resolve(), lines[1], lines[2]
    names = [str(m.file.relative_to(root)) for m in modules if m.file.is_relative_to(root)]
    return Checkout(
        commit, "" if branch == "HEAD" else branch, _diff(root, names) if names else b""
    )


def _diff(root: Path, names: list[str]) -> bytes:
    def listed(*command: str) -> list[str]:
        return os.fsdecode(_git(root, *command, "-z", "--", *names)).split("\0")[:-1]

    against = dict.fromkeys(listed("diff", "HEAD", "--name-only"), ("HEAD", "--"))
    new = listed("ls-files", "--others", "--exclude-standard")
    patches, left_out, room = [], [], MOST_DIFF_BYTES
    for name, base in (against | dict.fromkeys(new, ("--no-index", "--", os.devnull))).items():
        patch = _git(root, *_DIFF, *base, name)
        if len(patch) > room:
            left_out.append(os.fsencode(f"# The changes to {name} are too large to keep.\n"))
        else:
            patches.append(patch)
            room -= len(patch)
    return b"".join([*left_out, *patches])


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except OSError, subprocess.TimeoutExpired:
        return b""
    return done.stdout if done.returncode in (0, 1) else b""  # with 1, `diff` found a difference
