"""Decorators for compiled loops that allocate nothing, which keep the first run's wait short.

Such code needs no reference counts, and a function that only other compiled code calls needs no
wrapper for Python. Sums may be reordered, so that they can use vector instructions.
"""

from numba import njit

_OPTIONS = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

entry = njit(cache=True, nogil=True, **_OPTIONS)
"""For a function that Python calls."""

inner = njit(no_cpython_wrapper=True, **_OPTIONS)
"""For one that only an `entry` of the same file calls: the cache watches no other file."""
