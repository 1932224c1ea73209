"""What the target says of each level of a category, without a row's own target showing through.

A training row gets the shrunken mean of its level in the other folds, and a new row that of all the
training rows. So a model that learns from the statistic trusts it as far as it will hold later.
"""

import numpy as np

from foldpath.arrays import Array

MISSING = -1.0
"""The code of a missing category, which is a level like any other."""
PRIOR_ROWS = 2.0
"""A level's mean is shrunk as if it had this many more rows at the overall mean."""
FOLDS = 5

_MOST_CLASSES = 8


def centred_targets(y: Array, n_classes: int, weights: Array, most: int = _MOST_CLASSES) -> Array:
    """The target, or indicators of the `most` commonest classes, about the weighted mean."""
    targets = y[:, None]
    if n_classes:
        classes = described_classes(y, n_classes, weights, most)
        targets = targets == classes
    return targets - weights @ targets / weights.sum()


def described_classes(y: Array, n_classes: int, weights: Array, most: int = _MOST_CLASSES) -> Array:
    """The class of each column of `centred_targets`. One of two classes says it all."""
    commonest = np.argsort(-np.bincount(y, weights), kind="stable")
    return commonest[: most if n_classes > 2 else 1]


def level_rows(levels: Array, column: Array) -> Array:
    """Each cell's place among the sorted `levels`, or -1 if it is none of them."""
    codes = np.fmax(column, MISSING)
    at = np.searchsorted(levels[:-1], codes)
    return np.where(levels[at] == codes, at, -1)


def cross_fitting_folds(n_rows: int, groups: Array | None, times: Array | None) -> Array:
    """Each row's fold. A group stays whole, and with a time order the folds are periods."""
    if times is not None:
        if groups is not None:
            starts = np.full(groups.max() + 1, times.max())
            np.minimum.at(starts, groups, times)
            times = starts[groups]
        return np.searchsorted(np.sort(times), times) * FOLDS // n_rows
    units = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    return np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS


def level_means(codes: Array, targets: Array, weights: Array, folds: Array) -> tuple[Array, Array]:
    """The mean of `targets` for each level, and for each row the same without its own fold.

    `codes` number the levels from 0. The shapes are (n_levels, n_targets) and that of `targets`.
    """
    n_levels, weights = codes.max() + 1, weights / weights.mean()
    cells = codes * FOLDS + folds
    sums = np.stack(
        [np.bincount(cells, each, n_levels * FOLDS) for each in (weights, *targets.T * weights)], -1
    ).reshape(n_levels, FOLDS, -1)
    whole = sums.sum(axis=1, keepdims=True)
    table, crossed = (_shrunk(each) for each in (whole, whole - sums))
    return table[:, 0], crossed[codes, folds]


def _shrunk(sums: Array) -> Array:
    """Each level's difference from the overall mean, from sums of shape (n_levels, n_folds, ·).

    The overall mean is the folds' own. One that included a row would carry its target.
    """
    counts, totals = sums[..., :1], sums[..., 1:]
    overall = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1e-300)
    return (totals - counts * overall) / (counts + PRIOR_ROWS)
