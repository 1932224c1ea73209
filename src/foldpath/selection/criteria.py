"""Cp, AIC and BIC: the training error, plus a penalty for each fitted parameter.

Each function takes the training MSE of some least-squares fits, the number of parameters of each,
and the number of rows. Lower is better, and `rules.choose` picks from the result. Counting the
intercept or not shifts every candidate alike.
"""

import numpy as np
from numpy.typing import ArrayLike

from foldpath.arrays import Array
from foldpath.selection.rules import Rule, choose

CRITERIA = {"cp": "Cp", "aic": "AIC", "bic": "BIC"}

_AMPLIFIED = 1e6
"""A fit's rounding errors may be a thousand times those of its targets."""


def mallows_cp(mse: ArrayLike, n_parameters: ArrayLike, n_rows: int, variance: float) -> Array:
    """MSE + 2σ²k/n, which estimates the MSE on new targets at the same rows.

    `variance` is σ², the variance of the noise, usually taken from the largest model.
    """
    return np.asarray(mse) + 2 * variance * np.asarray(n_parameters) / n_rows


def aic(mse: ArrayLike, n_parameters: ArrayLike, n_rows: int) -> Array:
    """Akaike's criterion for normal noise of unknown variance: n ln(MSE) + 2k."""
    return _deviance(mse, n_parameters, n_rows) + 2 * np.asarray(n_parameters)


def bic(mse: ArrayLike, n_parameters: ArrayLike, n_rows: int) -> Array:
    """Schwarz's criterion for normal noise of unknown variance: n ln(MSE) + k ln(n)."""
    return _deviance(mse, n_parameters, n_rows) + np.log(n_rows) * np.asarray(n_parameters)


def rounding_floor(y: Array) -> float:
    """The squared error that rounding leaves on targets like `y`. It stands for 0 on a log axis."""
    return float((np.finfo(float).eps * (np.abs(y).max() or 1)) ** 2)


def is_exact(mse: ArrayLike, y: Array) -> Array:
    """Whether each of these squared errors on the targets `y` is rounding alone."""
    return np.asarray(mse) <= _AMPLIFIED * rounding_floor(y)


def least_mse(mse: ArrayLike, y: Array, rule: Rule = "min", errors: Array | None = None) -> int:
    """`rules.choose`, with exact fits counted as tied, so that the simplest of them wins."""
    return choose(np.where(is_exact(mse, y), 0, mse), rule, errors)


def _deviance(mse: ArrayLike, n_parameters: ArrayLike, n_rows: int) -> Array:
    """NaN for a fit with a parameter for every row, which leaves nothing to measure noise by."""
    mse = np.asarray(mse, dtype=float)
    # Exact fits differ only by rounding, whose logarithm must not decide between them.
    rounding = max(1e-24 * mse[np.isfinite(mse)].max(initial=0), np.finfo(float).tiny)
    deviance = n_rows * np.log(np.maximum(mse, rounding))
    return np.where(np.asarray(n_parameters) < n_rows, deviance, np.nan)
