"""Logistic regression for many penalties: the least of mean log loss + λ‖W‖² for each λ > 0.

The penalties are taken from the largest down, each starting from an extrapolation of the last
solutions. The steps are quasi-Newton (see `curvature`), and a solution is accepted when the
decrease that another step promises is below rounding.

With more columns than rows, the coefficients are sought in the span of the rows.
"""

import math
import warnings
from collections.abc import Callable

import numpy as np
from scipy.linalg import LinAlgWarning

from foldpath.arrays import Array, row_blocks
from foldpath.errors import FoldpathError
from foldpath.solvers.curvature import OVERFLOW, Curvature
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.log_loss import LogLoss
from foldpath.solvers.ridge import row_span

_MOST_SPANNED = 1200
_MOST_STEPS = 3000
_TOLERANCE = 1e-16
_SETTLED = 1e-8
_NEAR = 1e-10


def logistic(
    X: Array, codes: Array, weights: Array | None, penalties: Array, fit_intercept: bool
) -> LinearFit:
    """For each penalty, a score function for each class or, with two classes, the log odds.

    `codes` number the classes from 0, and each class must have a row of positive weight.
    """
    n_rows, n_columns = X.shape
    if codes.max() == 0:
        zeros = np.zeros((len(penalties), n_columns))
        return LinearFit(zeros, zeros[0], zeros[:, 0])
    shares = np.full(n_rows, 1 / n_rows) if weights is None else weights / weights.sum()
    basis, centres = None, shares @ X * fit_intercept
    if n_rows < min(n_columns, _MOST_SPANNED):
        basis, triangle, order = row_span(X - centres)
        blocks = _blocks(triangle.T[np.argsort(order)], np.zeros(n_rows), fit_intercept, 1)
    else:
        blocks = _blocks(X, centres, fit_intercept, codes.max())
    loss = LogLoss(blocks, codes, shares)
    width = loss.shape[1] - fit_intercept
    W = _follow(loss, np.arange(loss.shape[1]) < width, penalties).reshape(-1, loss.shape[1])
    coef = W[:, :width] if basis is None else W[:, :width] @ basis.T
    return LinearFit(coef, centres, W[:, width:].sum(axis=1))


def _blocks(X: Array, centres: Array, fit_intercept: bool, n_scores: int) -> list[Array]:
    """The centred rows, with a 1 for any intercept, as `LogLoss` takes them."""
    blocks = []
    for rows in row_blocks(len(X), min(8 * (X.shape[1] + 3 * n_scores), 2048)):
        blocks.append(np.ones((X.shape[1] + fit_intercept, rows.stop - rows.start)))
        np.subtract(X[rows].T, centres[:, None], out=blocks[-1][: X.shape[1]])
    return blocks


@np.errstate(over="ignore", invalid="ignore")
def _follow(loss: LogLoss, penalised: Array, penalties: Array) -> Array:
    distinct, positions = np.unique(-penalties, return_inverse=True)
    logs = np.log(-distinct).tolist()
    found = np.zeros((len(distinct), *loss.shape))
    curvature = Curvature(loss)
    for at, penalty in enumerate(-distinct):
        known = range(max(0, at - 3), at)
        # The polynomial through the last solutions, unless it would reach far beyond them.
        shares = [
            math.prod(
                (logs[at] - logs[j]) / (logs[i] - logs[j] or math.inf) for j in known if j != i
            )
            for i in known
        ]
        start = found[max(0, at - 1)]
        if at > 1 and 1 < max(shares) < 8 and logs[at - 1] - logs[at] < 2.5:
            start = sum(share * found[i] for share, i in zip(shares, known, strict=True))
        found[at] = _minimise(loss, curvature, start, 2 * penalty * penalised)
    return found[positions]


def _minimise(loss: LogLoss, curvature: Curvature, W: Array, stiffness: Array) -> Array:
    def objective(W: Array) -> tuple[float, Array]:
        value, gradient = loss(W)
        pull = W * stiffness
        return value + float(np.vdot(pull, W)) / 2, gradient + pull

    value, gradient = objective(W)
    curvature.start(stiffness)
    promises: list[float] = []
    for _ in range(_MOST_STEPS):
        step = curvature.step(gradient)
        promise = float(np.vdot(step, gradient))
        if promise <= _TOLERANCE * value:
            # Under a tiny penalty the objective is all but level in some directions, as along a
            # rare class's coefficients. There the steps go on while they still gain anything.
            settled = np.vdot(step, step) <= _SETTLED**2 * np.vdot(W, W)
            if settled or promise <= 0 or promise >= max(promises[-3:], default=np.inf):
                return W - step
        promises.append(promise)
        if taken := len(promises) - 1:
            rate = math.log(promises[0] / promise) / taken
            if rate <= 0 and promise <= _NEAR * value and curvature.complete:
                return W  # only rounding is left
            left = math.log(promise / (_TOLERANCE * value)) / max(rate, 0.01)
            if curvature.improve(taken, left):
                promises = []
                continue
        moved, value, new_gradient = _advance(objective, W, value, step, promise)
        curvature.remember(moved - W, new_gradient - gradient)
        W, gradient = moved, new_gradient
    warnings.warn(
        "logistic regression did not converge; scale the columns or use a larger penalty",
        LinAlgWarning,
        stacklevel=2,
    )
    return W


def _advance(
    objective: Callable[[Array], tuple[float, Array]],
    W: Array,
    value: float,
    step: Array,
    promise: float,
) -> tuple[Array, float, Array]:
    """Go as much of the step as lowers the objective. Return the point, its value and gradient."""
    length = 1.0
    while length > 0:
        trial = W - length * step
        new_value, gradient = objective(trial)
        slope = float(np.vdot(step, gradient))
        # Near the minimum the values differ only by rounding, so the slope must judge.
        flat = length * promise < _NEAR * value and slope > -0.9 * promise
        if flat or slope >= 0 or new_value <= value - 1e-4 * length * promise:
            return trial, new_value, gradient
        length *= min(0.5, max(0.1, promise / (promise - slope)))
    raise FoldpathError(OVERFLOW)
