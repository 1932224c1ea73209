"""What a numeric target's values show: the range that it can take, and whether a log suits it."""

import numpy as np

from foldpath.arrays import Array
from foldpath.estimators.target_scale import Bounds
from foldpath.solvers.encoding.skew import skewness

_WHOLES = (1.0, 100.0)
"""The tops of a share and of a percentage."""
_FEWEST_ROWS, _PILE = 5, 0.05
_SKEWED = 1.25
"""That of a log-normal amount whose logarithm has a deviation of 0.39."""


def natural_bounds(y: Array, *, drifts: bool = False) -> Bounds:
    """The limits that the targets appear to have.

    They keep their sign, stop at an extreme that many of them share, and stop at 1 or 100 if they
    crowd up to it. A target that `drifts` in time may be passing through either of those, or
    resting on its latest level, so it stops only at a 1 or 100 that many rows share.
    """
    least, most = float(y.min()), float(y.max())
    low, high = 0.0 if least >= 0 else None, 0.0 if most <= 0 and least < 0 else None
    if least == most:
        return low, high
    pile = max(_FEWEST_ROWS, _PILE * len(y))
    if not drifts and np.count_nonzero(y == least) >= pile:
        low = least
    if (not drifts or most in _WHOLES) and np.count_nonzero(y == most) >= pile:
        high = most
    elif not drifts and least >= 0:
        crowded = (c for c in _WHOLES if most <= c and np.sum(y > 0.9 * c) >= _FEWEST_ROWS)
        high = next(crowded, None)
    return low, high


def log_offset(y: Array) -> float:
    """What to add to targets that are not negative before a log: a small one, if any is 0."""
    if y.min() > 0:
        return 0.0
    return float(np.quantile(y[y > 0], 0.1, method="lower")) if y.any() else 1.0


def is_skewed_amount(y: Array) -> bool:
    """Whether no target is negative, and they have a long upper tail that a log would shorten."""
    if y.min() < 0 or np.ptp(y) == 0:
        return False
    before, after = (skewness(each - each.mean()) for each in (y, np.log(y + log_offset(y))))
    return bool(before > _SKEWED and abs(after) < 0.9 * before)
