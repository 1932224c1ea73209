"""Error messages of one line, and the command that resumes after one."""

import errno
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from foldpath.errors import FoldpathError

INTERRUPTED = 130
"""The exit status that shells expect after Ctrl-C."""

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FORBIDDEN = (errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR, errno.EEXIST)


def one_line(error: BaseException) -> str:
    """The cause of an error and, where one is known, the cure."""
    if isinstance(error, FoldpathError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (*_FULL, *_FORBIDDEN):
        cure = "free some space" if error.errno in _FULL else "check the permissions"
        return (
            f"cannot use {error.filename or 'the disk'}: {str(error.strerror).lower()}; "
            f"{cure}, or work in another folder"
        )
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")


def shown(path: Path, start: Path | None = None) -> str:
    """A path as short as it can be written from `start`, by default the working directory."""
    start = start or Path.cwd()
    return os.fspath(path.relative_to(start) if path.is_relative_to(start) else path)


def resume_command(argv: Sequence[str]) -> str:
    """The command that goes on from where this one stopped."""
    kept = [argument for argument in argv if not argument.startswith("resume=")]
    return shlex.join(["foldpath", *kept, "resume=true"])
