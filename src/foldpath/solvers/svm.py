"""The linear support vector machine, by subgradient descent.

Steps straight down the subgradient zigzag across the hinge's corners, and need of the order of
1/ε of them for an error ε. Shor's r-algorithm takes the same steps in coordinates that it
stretches, after each one, along the jump in the subgradient, which is the direction across the
corner. Its error falls geometrically in practice, whatever C and the columns' units: it takes
some tens of steps for each of the r = min(n, p) unknowns, at O(n r) a step.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import svd
from scipy.linalg.blas import dger
from scipy.optimize import brentq
from scipy.special import expit

from foldpath.arrays import Array

_STRETCH = 2.5
_LONGER, _SHORTER = 1.2, 0.7
_STEPS_BEFORE_LONGER = 3
_CALM_STEPS = 5
_ROUNDING = 1e-14
_STEEPNESS = (1e-3, 1e12)


@dataclass(frozen=True)
class Descent:
    """The best plane that was found, and the least objective up to each step."""

    coef: Array
    intercept: float
    objectives: Array
    converged: bool


def signed_rows(X: Array, signs: Array) -> Array:
    """The rows yᵢ(xᵢ, 1), whose product with the plane (w, b) is each row's yᵢ(wᵀxᵢ + b)."""
    return np.asfortranarray(np.column_stack([X, np.ones(len(X))]) * signs[:, None])


def hinge_objective(plane: Array, rows: Array, C: float) -> tuple[float, Array]:
    """½‖w‖² + C Σ max(0, 1 - yᵢ(wᵀxᵢ + b)) at `plane` = (w, b), and a subgradient there."""
    shortfalls = 1 - rows @ plane
    costs = C * (shortfalls > 0)
    w = plane[:-1]
    subgradient = -(costs @ rows)
    subgradient[:-1] += w
    return w @ w / 2 + costs @ shortfalls, subgradient


def train_svm(X: Array, signs: Array, C: float, tol: float, max_steps: int) -> Descent:
    """Minimise `hinge_objective` for `signs` of ±1, until steps change it by a share `tol`."""
    # The best w lies in the span of the centred rows, and turning the axes keeps its length.
    centre = X.mean(axis=0)
    left, lengths, axes = svd(X - centre, full_matrices=False, check_finite=False)
    rows = signed_rows(left * lengths, signs)
    scales = 1 / np.sqrt(np.append(1 + C * lengths**2, C * len(X)))
    plane, objectives, converged = _descend(
        lambda plane: hinge_objective(plane, rows, C), scales, tol, max_steps
    )
    coef = plane[:-1] @ axes
    return Descent(coef, float(plane[-1] - coef @ centre), objectives, converged)


def _descend(
    objective: Callable[[Array], tuple[float, Array]], scales: Array, tol: float, max_steps: int
) -> tuple[Array, Array, bool]:
    """Subgradient descent from 0 in the coordinates z with point = `basis` z."""
    basis = np.asfortranarray(np.diag(scales))
    best = point = np.zeros(len(scales))
    value, subgradient = objective(point)
    least = value
    history, length, calm = [least], np.sqrt(least) / 2, 0
    while calm < _CALM_STEPS + len(scales) and len(history) <= max_steps:
        stretched = subgradient @ basis
        slope = np.sqrt(stretched @ stretched)
        if slope == 0:
            return best, np.array(history), True
        direction = basis @ (stretched / slope)
        before, strides, travelled = value, 0, 0.0
        while not strides or subgradient @ direction > 0:  # until just past the lowest point
            point = point - length * direction
            value, subgradient = objective(point)
            if value < least:
                least, best = value, point
            strides, travelled = strides + 1, travelled + length
            length *= _LONGER if strides >= _STEPS_BEFORE_LONGER else 1
        length *= _SHORTER if strides == 1 and value > before else 1
        jump = subgradient @ basis - stretched
        shrink = (1 / _STRETCH - 1) / (jump @ jump)
        basis = dger(shrink, basis @ jump, jump, a=basis, overwrite_a=True)
        lost_in_rounding = np.abs(travelled * direction).max() <= _ROUNDING * np.abs(point).max()
        calm = calm + 1 if slope * travelled <= tol * least or lost_in_rounding else 0
        history.append(least)
    return best, np.array(history), calm == _CALM_STEPS + len(scales)


def fit_steepness(scores: Array, signs: Array) -> float:
    """The a > 0 for which 1 / (1 + exp(-a · score)) best gives the chance of the sign +1.

    As in Platt's scaling, a class of m rows is given the target (m + 1) / (m + 2) in place of 1,
    so that a stays finite when the scores separate the classes.
    """
    sizes = np.where(signs > 0, np.sum(signs > 0), np.sum(signs < 0))
    margins, targets = signs * scores, (sizes + 1) / (sizes + 2)

    def slope(log_steepness: float) -> float:
        return margins @ (expit(np.exp(log_steepness) * margins) - targets)

    low, high = np.log(_STEEPNESS)
    if slope(low) >= 0 or slope(high) <= 0:  # the scores say nothing of the signs
        return _STEEPNESS[0]
    return float(np.exp(brentq(slope, low, high, xtol=1e-8)))
