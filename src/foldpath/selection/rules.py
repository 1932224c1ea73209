"""Choosing one candidate from their validation losses."""

from typing import Literal

import numpy as np

from foldpath.arrays import Array
from foldpath.errors import FoldpathError

type Rule = Literal["min", "one_se"]

_ROUNDING = 1e-12


def choose(losses: Array, rule: Rule = "min", errors: Array | None = None) -> int:
    """The index of the chosen candidate, given the candidates from simplest to most complex.

    `min` takes the least loss and `one_se` the first within one standard error (`errors`) of it.
    Ties go to the simpler candidate. A loss that is not finite never wins.
    """
    losses = np.where(np.isfinite(losses), losses, np.inf)
    best = int(losses.argmin())
    if np.isinf(losses[best]):
        raise FoldpathError("no candidate has a finite validation loss")
    margin = _ROUNDING * abs(losses[best])
    if rule == "one_se" and errors is not None and np.isfinite(errors[best]):
        margin += errors[best]
    return int(np.argmax(losses <= losses[best] + margin))
