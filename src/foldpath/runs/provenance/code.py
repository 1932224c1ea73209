"""The user's code behind a run: a hash of each module that it imported, and what has changed."""

import hashlib
import inspect
import site
import sys
import sysconfig
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

import foldpath
from foldpath.tracking.run_directory import State

_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Module:
    """One of the user's modules, as it was when it was imported."""

    name: str
    file: Path
    digest: str


class _Imports:
    """The user's modules in this process.

    Each is hashed once, since a file that is edited during a sweep is not imported again.
    """

    def __init__(self) -> None:
        self.libraries: set[str] = set()
        self.packages: set[str] = set()
        self.seen: dict[str, tuple[object, Module]] = {}

    def scan(self, package: str, since: float | None) -> tuple[Module, ...]:
        if package not in self.packages and package != foldpath.__name__:
            self.packages.add(package)
            self.libraries = {name for name in self.libraries if _top(name) != package}
        found = []
        for name in sorted(sys.modules.copy().keys() - self.libraries):
            # A plain look-up would load a module that its library imports lazily.
            file = inspect.getattr_static(sys.modules.get(name), "__file__", None)
            if not isinstance(file, str) or not self._is_users(name, file):
                self.libraries.add(name)
                continue
            spec = inspect.getattr_static(sys.modules.get(name), "__spec__", None)
            if name not in self.seen or self.seen[name][0] is not spec:  # reloading makes a new one
                if not (path := Path(file).resolve()).is_file():
                    continue
                edited = since is not None and since < path.stat().st_mtime <= time.time()
                self.seen[name] = spec, Module(name, path, _UNKNOWN if edited else _digest(path))
            found.append(self.seen[name][1])
        return tuple(found)

    def _is_users(self, name: str, file: str) -> bool:
        if _top(name) in self.packages:
            return True
        # The script that calls foldpath is no part of a job, unless the trial is in it.
        ours = _top(name) in ("__main__", "__mp_main__", foldpath.__name__, "hydra_plugins")
        return not ours and not file.startswith(_library_folders())


_imports = _Imports()


def imported_modules(trial: str, since: float | None = None) -> tuple[Module, ...]:
    """The imported modules that are in no installed library, and those of the trial's package.

    One that was both imported and edited after the time `since` gets a hash that matches nothing.
    """
    return _imports.scan(_top(trial), since)


def changed_code(state: State) -> list[str]:
    """The names of a stored run's modules that have been edited or removed since it ran.

    They are sought where an import would find them now, so call `allow_imports` first.
    """
    return changed_modules(state.modules, state.module_files)


def changed_modules(digests: Mapping[str, str], files: Mapping[str, str]) -> list[str]:
    """The modules whose hash is no longer the given one. `files` says where they were."""

    def digest_now(name: str) -> str | None:
        places = map(Path, filter(None, [_source_of(name), files.get(name)]))
        return next((_digest(place) for place in places if place.is_file()), None)

    return [name for name, digest in digests.items() if digest_now(name) != digest]


def _source_of(name: str) -> str | None:
    """The file that importing a module would run. Its packages are not imported."""
    top, *below = name.split(".")
    try:
        spec = find_spec(top)
    except ValueError, ImportError:
        return None
    for part in below:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
    return spec.origin if spec and spec.has_location else None


def _digest(file: Path) -> str:
    """Git changes the ends of lines between systems, which changes no program."""
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def _top(name: str) -> str:
    return name.partition(".")[0]


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    folders += [each for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    return tuple(str(Path(folder, "_")).removesuffix("_") for folder in folders)
