"""Logistic regression for many penalties: the least of mean log loss + λ‖W‖² for each λ > 0.

The penalties are taken from the largest down, each starting from an extrapolation of the last
solutions. The steps are quasi-Newton (see `curvature`), and a solution is accepted when the
decrease that another step promises is below rounding.

On a large table one pass for each penalty is in double precision, and anchors the rest (see
`log_loss`). It comes when little is left to do, and also checks the passes before it: if they were
misled by rounding, all further ones are in double precision.

With more columns than rows, the coefficients are sought in the span of the rows.
"""

import math
import warnings
from collections.abc import Callable

import numpy as np
from scipy.linalg import LinAlgWarning

from foldpath.arrays import Array, row_blocks
from foldpath.errors import FoldpathError
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.logistic.curvature import OVERFLOW, Curvature
from foldpath.solvers.logistic.log_loss import LogLoss
from foldpath.solvers.ridge import row_span

_MOST_SPANNED = 1200
_MOST_STEPS = 3000
_ROUNDING = 1e-16
_NEAR = 1e-10
_ANCHOR, _MISLED = 1e-9, 1e-7
"""The promised shares of the objective that call for the anchor, and that it must bear out."""
_MOST_ROUGH_STEPS = 300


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
    width = len(blocks[0]) - fit_intercept
    with np.errstate(over="ignore", invalid="ignore"):
        loss = LogLoss(blocks, codes, shares)
        W = _follow(loss, np.arange(loss.shape[1]) < width, penalties)
    W = W.reshape(-1, loss.shape[1])
    coef = W[:, :width] if basis is None else W[:, :width] @ basis.T
    return LinearFit(coef, centres, W[:, width:].sum(axis=1))


def _blocks(X: Array, centres: Array, fit_intercept: bool, n_scores: int) -> list[Array]:
    """The centred rows, with a 1 for any intercept, as `LogLoss` takes them."""
    blocks, width = [], X.shape[1] + fit_intercept
    room = np.empty(len(X) * width)  # one allocation gets larger pages from the system than many
    for rows in row_blocks(len(X), min(4 * (X.shape[1] + 6 * n_scores), 2048)):
        blocks.append(room[rows.start * width : rows.stop * width].reshape(width, -1))
        np.subtract(X[rows].T, centres[:, None], out=blocks[-1][: X.shape[1]])
        blocks[-1][X.shape[1] :] = 1
    return blocks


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
    def objective(W: Array, anchor: bool = False) -> tuple[float, Array]:
        value, gradient = loss(W, anchor)
        pull = W * stiffness
        return value + float(np.vdot(pull, W)) / 2, gradient + pull

    value, gradient = objective(W)
    rough, anchored = loss.rough, False  # how `gradient` was found
    fresh = False  # whether the whole Hessian has been formed next to the minimum
    curvature.start(stiffness)
    promises: list[float] = []
    for count in range(_MOST_STEPS):
        step = curvature.step(gradient)
        promise = float(np.vdot(step, gradient))
        gaining = 0 < promise < max(promises[-3:], default=np.inf)
        if fresh or count == _MOST_ROUGH_STEPS or (promise <= _ROUNDING * value and not gaining):
            loss.sharpen()  # single precision may be what is in the way
        near = promise <= _ANCHOR * value and _small(step, W, _ANCHOR)
        if rough and (not loss.rough or (near and not anchored)):
            W = W - step if near else W
            value, gradient = objective(W, anchor=True)
            step = curvature.step(gradient)
            promise = float(np.vdot(step, gradient))
            if not (promise <= _MISLED * value and _small(step, W, _MISLED)):
                loss.sharpen()
            promises = promises if loss.rough else []
            rough, anchored, gaining = loss.rough, True, promise > 0
        # Under a tiny penalty the objective is all but level in some directions, as along a rare
        # class's coefficients. There the steps go on while they still gain anything.
        if promise <= _ROUNDING * value and (_small(step, W, _ROUNDING) or not gaining):
            return W - step
        promises.append(promise)
        if taken := len(promises) - 1:
            rate = math.log(promises[0] / promise) / taken
            if rate <= 0 and promise <= _NEAR * value and fresh:
                return W  # only rounding is left
            left = math.log(promise / (_ROUNDING * value)) / max(rate, 0.01)
            if curvature.improve(taken, left):
                promises, fresh = [], curvature.complete and promise <= _NEAR * value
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


def _small(step: Array, W: Array, share: float) -> bool:
    """Whether the step's squared length is within this share of the point's."""
    return bool(np.vdot(step, step) <= share * np.vdot(W, W))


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
