"""Which code a stored config may run.

People pass run directories around, so nothing in one can vouch for it. Trust comes from the command
line, from the environment, or from this user's own record of having made the run.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from inspect import isfunction
from pathlib import Path
from typing import Any

from foldpath.config.composer import Config
from foldpath.config.request import allow_imports
from foldpath.errors import FoldpathError
from foldpath.settings import import_named, trusted_by_environment

_CODE_KEYS = ("_target_", "trial", "function")
_OWN_FUNCTIONS = {"function": "foldpath.data.functions", "trial": "foldpath."}
_CACHE = "memory"
"""scikit-learn's parameter for a folder from which it loads pickles."""


def require_trust(config: Config, source: Path, named: Iterable[str], own: Path | None) -> None:
    """Refuse a config that would run code which is neither built in, `named`, nor the user's `own`.

    `own` is the folder of the user's configs and modules. Only names that are trusted are imported.
    """
    named = {*named, *trusted_by_environment()}
    foreign = [name for key, name in _code(config) if not _is_built_in(key, name)]
    if unknown := [name for name in foreign if name not in named and not _is_in(own, name)]:
        raise FoldpathError(
            f"{source} would run {', '.join(dict.fromkeys(unknown))}; if you trust that code, "
            "add --trust, or give the folder of your own modules as --config-dir"
        )
    if named.intersection(foreign):
        allow_imports([Path.cwd()])


def trust_key(config: Config) -> str:
    """The hash under which a config is recorded as the user's own; empty if it needs no trust."""
    if all(_is_built_in(key, name) for key, name in _code(config)):
        return ""
    return hashlib.sha256(json.dumps(config, default=str).encode()).hexdigest()


def record_own_run(key: str, imports: Sequence[str]) -> None:
    """Note that this user ran a config, with modules from these folders."""
    if not key:
        return
    # Without the note a repeat only has to be given --trust, so a read-only home is no error.
    with suppress(OSError):
        folders = {folder: _inode(Path(folder)) for folder in imports}
        _record().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with _record().open("a", encoding="utf-8") as record:
            record.write(f"{key} {json.dumps(folders)}\n")


def own_run_imports(config: Config, near: Path) -> list[Path] | None:
    """The folders with which this user ran the config, or None if they never did.

    A folder that has moved along with the run at `near` is followed, if it is the very same one.
    """
    if not (key := trust_key(config)) or not _record().exists():
        return None
    with _record().open(encoding="utf-8") as record:
        lines = [line for line in record if line.startswith(key) and line.endswith("}\n")]
    if not lines:
        return None
    found = []
    for folder, inode in json.loads(lines[-1].removeprefix(key)).items():
        moved = [place for place in places_of(Path(folder), near) if _inode(place) == inode]
        found.append(Path(folder) if Path(folder).is_dir() or not moved else moved[0])
    return found


def places_of(path: Path, near: Path) -> Iterator[Path]:
    """Where `path` may be now, if it moved as part of a folder that also holds `near`."""
    for start in range(1, len(path.parts) + 1):
        for folder in near.absolute().parents:
            if (place := folder.joinpath(*path.parts[start:])).exists():
                yield place


def _code(value: Any) -> Iterator[tuple[str, str]]:
    """Each key whose value makes a trial load code, with that value."""
    if isinstance(value, list):
        for item in value:
            yield from _code(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in _CODE_KEYS and item is not None:
                yield key, str(item)
            elif str(key).rpartition("__")[2] == _CACHE and item:
                yield _CACHE, f"{key}={item}"
            yield from _code(item)


def _is_built_in(key: str, name: str) -> bool:
    """Whether it names a trial, truth or estimator of foldpath or scikit-learn.

    A dotted name can reach any module through another's imports, so the object itself is checked.
    """
    packages = ("foldpath.", "sklearn.")
    if key == _CACHE or not name.startswith(packages):
        return False
    try:
        found = import_named(name)
    except FoldpathError:
        return False
    home = getattr(found, "__module__", None) or ""
    if key in _OWN_FUNCTIONS:  # `bind` goes on to check that a trial is one
        return isfunction(found) and home.startswith(_OWN_FUNCTIONS[key])
    return isinstance(found, type) and home.startswith(packages) and hasattr(found, "get_params")


def _is_in(folder: Path | None, name: str) -> bool:
    """Whether the user's own configs name it, or the user's own modules define it."""
    if folder is None:
        return False
    if any(name in file.read_text(encoding="utf-8").split() for file in folder.glob("*/*.yaml")):
        return True
    top = name.partition(".")[0]
    if not top.isidentifier() or PathFinder.find_spec(top, [str(folder)]) is None:
        return False
    module = sys.modules.get(getattr(import_named(name), "__module__", ""))
    return Path(getattr(module, "__file__", None) or "/").is_relative_to(folder)


def _inode(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_dev, status.st_ino]


def _record() -> Path:
    home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(home, "foldpath", "own-runs")
