"""Partitions of the rows into groups, as integer codes from 0."""

__lazy_modules__ = ["scipy.sparse"]

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from foldpath.arrays import Array, row_blocks

_FEWEST_TO_SPLIT = 5
_MANY_ROWS, _KEY_COLUMNS = 50_000, 8


@dataclass(frozen=True)
class Structure:
    """Codes of groups, or times, with the column that they came from and a note on them.

    With `takes_column`, that column only names the groups and must not be learned from.
    `assumed` says that it comes from the order of the rows, and not from a measurement.
    """

    values: Array
    column: str
    note: str
    takes_column: bool = False
    assumed: bool = False


def group_codes(values: Array) -> Array:
    codes, distinct = pd.factorize(values)
    codes[codes < 0] = len(distinct) + np.arange((codes < 0).sum())
    return codes


def repeated(values: Array) -> Array:
    """The values that occur again, once for each time. Sorting is quicker than hashing."""
    ordered = np.sort(values)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def row_codes(columns: Sequence[Array], rng: np.random.Generator | None = None) -> Array:
    """The same code for identical rows, after shuffling each column apart if `rng` is given.

    Each column refines the classes of those before it, and a row that is alone drops out.
    """
    n_rows = len(columns[0])
    rows, keyed = np.arange(n_rows), []
    if n_rows > _MANY_ROWS:
        keyed = [rng.permutation(each) if rng else each for each in columns[:_KEY_COLUMNS]]
        rows = _possible_repeats(keyed)
    classes = np.zeros(len(rows), dtype=np.intp)
    for at, column in enumerate(chain(keyed, columns[len(keyed) :])):
        drawn = rng.choice(n_rows, len(rows), replace=False) if rng and at >= len(keyed) else rows
        codes, distinct = pd.factorize(column[drawn], use_na_sentinel=False)
        classes = pd.factorize(classes * len(distinct) + codes)[0]
        shared = np.bincount(classes)[classes] > 1
        rows, classes = rows[shared], classes[shared]
        if not len(rows):
            return np.arange(n_rows)
    firsts = np.full(classes.max() + 1, n_rows)
    np.minimum.at(firsts, classes, rows)
    new = np.ones(n_rows, dtype=bool)
    new[rows] = firsts[classes] == rows
    codes = np.cumsum(new) - 1
    codes[rows] = codes[firsts[classes]]
    return codes


def _possible_repeats(columns: list[Array]) -> Array:
    """The rows that share a weighted sum of their cells."""
    keys, weights = np.zeros(len(columns[0])), np.random.default_rng(0).random(len(columns))
    with np.errstate(over="ignore"):
        for block in row_blocks(len(keys), 32):  # each stays in the cache
            for column, weight in zip(columns, weights, strict=True):
                keys[block] += weight * np.fmax(column[block], -1e6)  # a gap counts as a number
    return np.flatnonzero(pd.Series(keys, copy=False).isin(repeated(keys)))


def can_be_split(codes: Array) -> bool:
    sizes = np.bincount(codes)
    return bool(len(sizes) >= _FEWEST_TO_SPLIT and 2 * sizes.max() <= len(codes))


def joined(left: Array, right: Array) -> Array:
    """The finest groups that keep together whatever either grouping does."""
    size = left.max() + right.max() + 2
    links = coo_array((np.ones(len(left)), (left, left.max() + 1 + right)), shape=(size, size))
    return pd.factorize(csgraph.connected_components(links, directed=False)[1][left])[0]
