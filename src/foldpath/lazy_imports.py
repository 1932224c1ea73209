"""Lazy imports for foldpath's own processes, so that a command loads only what it uses.

Python 3.15 defers the imports that a module lists in `__lazy_modules__`. Here that list is supplied
to the modules of chosen packages, unless they have their own. `sys.set_lazy_imports` will not do:
it makes every other package's imports all lazy or all eager, the user's and Python's included.
"""

import copyreg
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from typing import Any


def defer_imports(deferred: Mapping[str, Sequence[str]]) -> None:
    """For each importing package, defer its imports of the packages that are listed for it.

    The longest name that matches a module applies. It is for a process that foldpath has started,
    never for one that has imported foldpath. On Python 3.14 it does nothing.
    """
    if lazy_type := getattr(types, "LazyImportType", None):
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(deferred))
        # A closure is sent to a worker with the globals that it names, loaded or not.
        copyreg.pickle(lazy_type, _reduce)


class _Packages:
    """Contains these packages and every module in them."""

    def __init__(self, names: Sequence[str]) -> None:
        self.prefixes = tuple(f"{name}." for name in names)

    def __contains__(self, module: str) -> bool:
        return f"{module}.".startswith(self.prefixes)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, deferred: _Packages) -> None:
        super().__init__(name, path)
        self.deferred = deferred

    def exec_module(self, module: types.ModuleType) -> None:
        vars(module)["__lazy_modules__"] = self.deferred
        super().exec_module(module)


class _Finder:
    def __init__(self, deferred: Mapping[str, Sequence[str]]) -> None:
        self.deferred = {importer: _Packages(names) for importer, names in deferred.items()}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: types.ModuleType | None = None
    ) -> ModuleSpec | None:
        package = name
        while package and package not in self.deferred:
            package = package.rpartition(".")[0]
        spec = PathFinder.find_spec(name, path, target) if package else None
        if not (spec and spec.origin and type(spec.loader) is SourceFileLoader):
            return None
        spec.loader = _Loader(name, spec.origin, self.deferred[package])
        return spec


def _reduce(lazy: Any) -> tuple[Callable[[Any], Any], tuple[Any]]:
    return _same, (lazy.resolve(),)


def _same(value: Any) -> Any:
    return value
