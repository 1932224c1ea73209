"""How the target varies with other columns, where that decides what a column is.

These are coarse least-squares tests on a few thousand rows. They choose no model and no setting.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebvander

from foldpath.arrays import Array, at_most
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.roles.probe import MOST_LABELS, design

_MOST_ROWS = 2_000


def target_scale(
    codes: Array, attributes: Sequence[ParsedColumn], rows: Array
) -> Literal["ordinal", "nominal"] | None:
    """Whether the attributes follow the order of the target's values, or None if they cannot tell.

    An attribute's mean drifts steadily from one amount to the next, and jumps about among class
    codes. So its variance between the values is split into a smooth trend and the rest.

    Parameters
    ----------
    codes : integer array of shape (len(rows),)
        The rank of each row's target among the distinct values.
    """
    some = at_most(np.arange(len(rows)), _MOST_ROWS, 0)
    X = design(attributes, rows[some])
    _, codes, counts = np.unique(codes[some], return_inverse=True, return_counts=True)
    X, k = pd.DataFrame(X).rank().to_numpy(), len(counts)
    if not X.shape[1] or k < 4:
        return None
    X = X - X.mean(axis=0)
    means = np.eye(k)[codes].T @ X / counts[:, None]
    within = np.maximum(((X - means[codes]) ** 2).sum(axis=0) / (len(X) - k), 1e-3 * X.var(axis=0))
    # Orthogonal contrasts of degree 1 to k - 1, each of which is chi-squared without a signal.
    weights = np.sqrt(counts)[:, None]
    contrasts = np.linalg.qr(weights * chebvander(np.linspace(-1, 1, k), k - 1))[0][:, 1:]
    squares = (contrasts.T @ (weights * means)) ** 2 / within
    squares = squares[:, _is_significant(squares.sum(axis=0), k - 1)]
    signal, smooth = (squares - 1).sum(axis=1), 1 if k == 4 else 2
    if not squares.size:
        return None
    if signal[0] > 0.85 * signal.sum():
        # In rows that are sorted by class, whatever counts along the table follows the codes.
        return None if (np.diff(codes) >= 0).all() else "ordinal"
    rough = _is_significant(squares[smooth:].sum(axis=0), k - 1 - smooth).any()
    return "nominal" if rough and signal[smooth:].mean() > 0.3 * signal[:smooth].mean() else None


def is_swept(
    counter: Array, target: ParsedColumn, others: Sequence[ParsedColumn], rows: Array
) -> bool:
    """Whether the target is a smooth function of a counting column, apart from independent noise.

    That is so of a dose or any setting that was swept. A row number is unrelated to the target, or
    follows it because the rows were sorted, or has errors that run together, as in a time series.
    """
    rows = rows[np.argsort(counter[rows])]
    y = target.values[rows]
    if len(rows) < 8 or np.ptp(y) == 0 or is_sorted(y):
        return False
    rows = at_most(rows, _MOST_ROWS, 0)
    x, y = counter[rows], target.values[rows]
    if target.labels is not None:
        y = (y == np.bincount(y.astype(int)).argmax()).astype(float)
    y = (y - y.mean()) / (np.ptp(y) or 1)
    base = np.column_stack([np.ones(len(x)), design(others, rows)[:, : len(x) // 4]])
    x = 2 * (x - x.min()) / np.ptp(x) - 1
    without = _residuals(base, y)
    for degree in (2, int(np.clip(len(x) // 8, 3, 20))):
        full = np.column_stack([base, chebvander(x, degree)[:, 1:]])
        errors = _residuals(full, y)
        left, gain = errors @ errors, without @ without - errors @ errors
        freedom = len(x) - full.shape[1]
        independent = errors[1:] @ errors[:-1] < 0.35 * left or left < 0.005 * gain
        if independent and _is_significant(freedom * gain / max(left, 1e-12), degree):
            return True
    return False


def is_sorted(y: Array) -> bool:
    """Whether values were sorted, perhaps within a few blocks, and do not merely rise.

    Sorted classes hardly ever change. The steps between sorted numbers never go back a little, and
    are as uneven as the gaps between random points, where a smooth response's are alike.
    """
    steps = np.diff(y)
    moves = steps[steps != 0]
    if (distinct := len(np.unique(y))) <= MOST_LABELS and len(moves) < 2 * distinct:
        return True
    moves, steps = (each * (np.sign(np.median(moves)) or 1) for each in (moves, steps))
    back = -moves[moves < 0]
    if len(back) > 0.1 * len(steps) or (back < 3 * np.abs(moves).mean()).sum() > 0.01 * len(steps):
        return False
    sums = np.abs(steps[1:]) + np.abs(steps[:-1])
    return bool((np.abs(np.diff(steps))[sums > 0] / sums[sums > 0]).mean() > 1 / 3)


def _is_significant(chi_squared: Array | float, freedom: int) -> Array:
    """At a level of about 0.001."""
    return np.asarray(chi_squared > freedom + 4.4 * np.sqrt(freedom) + 6)


def _residuals(X: Array, y: Array) -> Array:
    return y - X @ np.linalg.lstsq(X, y)[0]
