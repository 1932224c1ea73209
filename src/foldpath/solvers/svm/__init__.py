"""The linear support vector machine, by subgradient descent.

Steps straight down the subgradient zigzag across the hinge's corners, and need of the order of
1/ε of them for an error ε. Shor's r-algorithm takes the same steps in coordinates that it
stretches, after each one, along the jump in the subgradient, which is the direction across the
corner. Its error falls geometrically in practice, whatever C and the columns' units: it takes
some tens of steps for each of the r = min(n, p) unknowns, at O(n r) a step.

With more columns than rows the optimality conditions can usually be solved outright (see
`dual`), which leaves nothing to descend.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg import svd
from scipy.optimize import brentq
from scipy.special import expit

from foldpath.arrays import Array
from foldpath.solvers.svm.dual import guess_multipliers

_STRETCH = 2.5
_LONGER, _SHORTER = 1.2, 0.7
_STEPS_BEFORE_LONGER = 3
_CALM_STEPS = 5
_STALLED_STEPS = 500
_ROUNDING = 1e-14
_EPS = float(np.finfo(float).eps)
_STEEPNESS = (1e-3, 1e12)


@dataclass(frozen=True)
class Descent:
    """A fitted SVM: its best hyperplane, and the least objective up to each step."""

    coef: Array
    intercept: float
    objectives: Array
    converged: bool


def signed_rows(X: Array, signs: Array) -> Array:
    """The rows yᵢ(xᵢ, 1), whose product with the plane (w, b) is each row's yᵢ(wᵀxᵢ + b)."""
    return np.ascontiguousarray(np.column_stack([X, np.ones(len(X))]) * signs[:, None])


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def hinge_objective(plane: Array, rows: Array, C: float) -> tuple[float, Array]:
    """½‖w‖² + C Σ max(0, 1 - yᵢ(wᵀxᵢ + b)) at `plane` = (w, b), and a subgradient there."""
    scores = rows @ plane
    subgradient = plane.copy()
    subgradient[-1] = 0
    value = subgradient @ subgradient / 2
    for row in range(len(rows)):
        if scores[row] < 1:
            value += C * (1 - scores[row])
            for column in range(len(plane)):
                subgradient[column] -= C * rows[row, column]
    return value, subgradient


def train_svm(
    X: Array, signs: Array, costs: Sequence[float], tol: float, max_steps: int
) -> Iterator[Descent]:
    """For each C, minimise `hinge_objective` for both `signs` ±1, to within `tol`·‖w‖²."""
    centre = X.mean(axis=0)
    centred, axes = X - centre, None
    products = centred @ centred.T if len(X) <= X.shape[1] else None
    for C in costs:
        found = None if products is None else _solve_outright(centred, products, signs, C, tol)
        if found is None:
            if axes is None:
                # The best w lies in the span of the rows, and turning the axes keeps its length.
                left, lengths, axes = svd(centred, full_matrices=False, check_finite=False)
                rows = signed_rows(left * lengths, signs)
            scales = 1 / np.sqrt(np.append(1 + C * lengths**2, C * len(X)))
            plane, objectives, converged = _descend(rows, C, scales, tol, max_steps)
            found = plane[:-1] @ axes, objectives, converged
        coef, objectives, converged = found
        intercept = middle_intercept(centred @ coef, signs) - coef @ centre
        yield Descent(coef, float(intercept), np.array(objectives), converged)


def _solve_outright(
    centred: Array, products: Array, signs: Array, C: float, tol: float
) -> tuple[Array, list[float], bool] | None:
    """The dual solution as a one-step `Descent`, or None if its duality gap is too large."""
    shares = guess_multipliers(products, signs, C)
    coef = shares @ centred
    scores = centred @ coef
    level = middle_intercept(scores, signs)
    shortfalls = 1 - signs * (scores + level)
    hinges = C * np.maximum(shortfalls, 0)
    gap = (hinges - signs * shares * shortfalls).sum() + abs(level * shares.sum())
    objectives = [C * len(signs), float(coef @ coef / 2 + hinges.sum())]
    return (coef, objectives, True) if gap <= tol * (coef @ coef) else None


def middle_intercept(scores: Array, signs: Array) -> float:
    """The midpoint of the interval of optimal intercepts b, given the scores wᵀxᵢ.

    Far to the left the hinges' slope in b is minus the number of positive rows, and it rises by 1
    at each corner yᵢ - wᵀxᵢ.
    """
    positive = np.count_nonzero(signs > 0)
    return float(np.sort(signs - scores)[positive - 1 : positive + 1].mean())


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _descend(
    rows: Array, C: float, scales: Array, tol: float, max_steps: int
) -> tuple[Array, list[float], bool]:
    """Subgradient descent from 0 in the coordinates z with point = `basis` z."""
    basis = np.diag(scales)
    best = point = np.zeros(len(scales))
    value, subgradient = hinge_objective(point, rows, C)
    least, stretched = value, subgradient @ basis
    history, length, calm = [least], np.sqrt(least) / 2, 0
    patience = _STALLED_STEPS * len(scales)
    while calm < _CALM_STEPS + len(scales) and len(history) <= max_steps:
        slope = np.sqrt(stretched @ stretched)
        if slope == 0:
            return best, history, True
        direction = basis @ stretched / slope
        before, earlier, strides, travelled = value, subgradient, 0, 0.0
        while not strides or subgradient @ direction > 0:  # until just past the lowest point
            point = point - length * direction
            value, subgradient = hinge_objective(point, rows, C)
            if value < least:
                least, best = value, point
            strides, travelled = strides + 1, travelled + length
            length *= _LONGER if strides >= _STEPS_BEFORE_LONGER else 1
        length *= _SHORTER if strides == 1 and value > before else 1
        _stretch(basis, (subgradient - earlier) @ basis, subgradient, stretched)
        moved = travelled**2 * (direction @ direction)
        lost_in_rounding = moved <= _ROUNDING**2 * (point @ point)
        # Measured against the whole objective, a small C would let w be anything.
        negligible = max(tol * (point[:-1] @ point[:-1]), _EPS * least)
        calm = calm + 1 if slope * travelled <= negligible or lost_in_rounding else 0
        history.append(least)
        # Rounding can hold the steps in a cycle about a corner, too wide to count as calm.
        if len(history) > patience and history[-patience] == least:
            return best, history, True
    return best, history, calm == _CALM_STEPS + len(scales)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _stretch(basis: Array, jump: Array, subgradient: Array, stretched: Array) -> None:
    """Stretch the coordinates along `jump`, and write the subgradient in them to `stretched`."""
    shrink = (1 / _STRETCH - 1) / (jump @ jump)
    stretched[:] = 0
    for row in range(len(basis)):
        along = 0.0
        for column in range(len(basis)):
            along += basis[row, column] * jump[column]
        for column in range(len(basis)):
            basis[row, column] += shrink * along * jump[column]
            stretched[column] += subgradient[row] * basis[row, column]


def fit_steepness(scores: Array, signs: Array) -> float:
    """Platt scaling with no offset: the a > 0 that best fits P(+1) = 1 / (1 + exp(-a · score)).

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
