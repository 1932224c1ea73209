"""Logistic regression for many penalties: minimise mean log loss + λ‖W‖² for each λ > 0.

The penalties are taken from the largest down, each warm-started from an extrapolation of the last
solutions. The steps are quasi-Newton (see `inverse_hessian`), at O(npk) each for k classes. They
stop when the Newton decrement is below rounding, which leaves the scores right to about six digits.

On a large table most passes are in single precision, relative to one double-precision pass for each
penalty, the anchor (see `log_loss`). The anchor comes near the minimum and also checks the earlier
passes: if rounding misled them, all further ones are in double precision.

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
from foldpath.solvers.logistic.inverse_hessian import OVERFLOW, InverseHessian
from foldpath.solvers.logistic.log_loss import LogLoss
from foldpath.solvers.ridge import row_span

_MOST_SPANNED = 1200
_MOST_STEPS = 3000
_ROUNDING = 1e-16
_NEAR = 1e-10
_ANCHOR, _MISLED = 1e-9, 1e-7
"""The relative decrement that triggers the anchor pass, and the most that this pass may find."""
_MOST_FLOAT32_STEPS = 300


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
        W = _solve_path(loss, np.arange(loss.shape[1]) < width, penalties)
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


def _solve_path(loss: LogLoss, penalised: Array, penalties: Array) -> Array:
    """The solution for each penalty, of shape (n_penalties, n_scores, width)."""
    distinct, positions = np.unique(-penalties, return_inverse=True)
    logs = np.log(-distinct).tolist()
    found = np.zeros((len(distinct), *loss.shape))
    inverse_hessian = InverseHessian(loss)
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
        inverse_hessian.later = len(distinct) - 1 - at
        found[at] = _minimise(loss, inverse_hessian, start, 2 * penalty * penalised)
    return found[positions]


def _minimise(loss: LogLoss, inverse_hessian: InverseHessian, W: Array, l2: Array) -> Array:
    """Quasi-Newton iterations from `W`. `l2` is the diagonal Hessian of the penalty."""

    def objective(W: Array, anchor: bool = False) -> tuple[float, Array]:
        value, gradient = loss(W, anchor)
        pull = W * l2
        return value + float(np.vdot(pull, W)) / 2, gradient + pull

    value, gradient = objective(W)
    single, anchored = loss.single, False  # how `gradient` was found
    fresh = False  # whether the whole Hessian has been formed next to the minimum
    inverse_hessian.start(l2)
    decrements: list[float] = []
    for count in range(_MOST_STEPS):
        step = inverse_hessian.step(gradient)
        decrement = float(np.vdot(step, gradient))
        gaining = 0 < decrement < max(decrements[-3:], default=np.inf)
        if (
            fresh
            or count == _MOST_FLOAT32_STEPS
            or (decrement <= _ROUNDING * value and not gaining)
        ):
            loss.use_float64()  # single precision may be what is in the way
        near = decrement <= _ANCHOR * value and _small(step, W, _ANCHOR)
        if single and (not loss.single or (near and not anchored)):
            W = W - step if near else W
            value, gradient = objective(W, anchor=True)
            step = inverse_hessian.step(gradient)
            decrement = float(np.vdot(step, gradient))
            if not (decrement <= _MISLED * value and _small(step, W, _MISLED)):
                loss.use_float64()
            decrements = decrements if loss.single else []
            single, anchored, gaining = loss.single, True, decrement > 0
        # Under a tiny penalty the objective is all but level in some directions, as along a rare
        # class's coefficients. There the steps go on while they still gain anything.
        if decrement <= _ROUNDING * value and (_small(step, W, _ROUNDING) or not gaining):
            return W - step
        decrements.append(decrement)
        if taken := len(decrements) - 1:
            rate = math.log(decrements[0] / decrement) / taken
            if rate <= 0 and decrement <= _NEAR * value and fresh:
                return W  # only rounding is left
            left = math.log(decrement / (_ROUNDING * value)) / max(rate, 0.01)
            if inverse_hessian.improve(taken, left):
                decrements, fresh = [], inverse_hessian.complete and decrement <= _NEAR * value
                continue
        moved, value, new_gradient = _line_search(objective, W, value, step, decrement)
        inverse_hessian.update(moved - W, new_gradient - gradient)
        W, gradient = moved, new_gradient
    warnings.warn(
        "logistic regression did not converge; scale the columns or use a larger penalty",
        LinAlgWarning,
        stacklevel=2,
    )
    return W


def _small(step: Array, W: Array, share: float) -> bool:
    """Whether the step's squared length is at most `share` times that of `W`."""
    return bool(np.vdot(step, step) <= share * np.vdot(W, W))


def _line_search(
    objective: Callable[[Array], tuple[float, Array]],
    W: Array,
    value: float,
    step: Array,
    decrement: float,
) -> tuple[Array, float, Array]:
    """Backtracking line search. Return the new point, its objective and its gradient."""
    length = 1.0
    while length > 0:
        trial = W - length * step
        new_value, gradient = objective(trial)
        slope = float(np.vdot(step, gradient))
        # Near the minimum the values differ only by rounding, so the slope must judge.
        flat = length * decrement < _NEAR * value and slope > -0.9 * decrement
        if flat or slope >= 0 or new_value <= value - 1e-4 * length * decrement:
            return trial, new_value, gradient
        length *= min(0.5, max(0.1, decrement / (decrement - slope)))
    raise FoldpathError(OVERFLOW)
