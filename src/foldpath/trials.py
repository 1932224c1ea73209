"""Stable import paths for the built-in trials, which stored configs refer to.

`foldpath.trials.NAME` is the function NAME in the module NAME of one of the packages below.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

_PACKAGES = ("studies", "gallery.curves", "gallery.boston", "gallery.neighbors", "gallery.proofs")


def __getattr__(name: str) -> Callable[..., Any]:
    for package in _PACKAGES if not name.startswith("_") else ():
        if find_spec(module := f"foldpath.{package}.{name}"):
            return getattr(import_module(module), name)
    raise AttributeError(f"foldpath has no trial {name!r}")
