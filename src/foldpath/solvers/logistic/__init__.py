"""Logistic regression for many penalties: minimise mean log loss + λ‖W‖² for each λ > 0.

The penalties are taken from the largest down, each warm-started from an extrapolation of the last
solutions. The steps are quasi-Newton (see `inverse_hessian`), at O(npk) each for k classes. They
stop when the Newton decrement is below rounding, which leaves the scores right to about six digits,
or sooner if a tolerance is given.

On a large table each penalty starts in single precision, and goes on in double if it needs more
digits. Should that show that rounding had misled it, all further passes are in double precision.

With more columns than rows, the coefficients are sought in the span of the rows.
"""

import math
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import LinAlgWarning

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.logistic.inverse_hessian import OVERFLOW, InverseHessian
from foldpath.solvers.logistic.log_loss import LogLoss
from foldpath.solvers.ridge import row_span

_MOST_SPANNED = 1200
_MOST_STEPS = 3000
_ROUNDING = 1e-16
_NEAR = 1e-10
_SINGLE, _MISLED = 1e-10, 1e-7
"""The relative decrement at which single precision ends, and the most that double may then find."""
_MOST_FLOAT32_STEPS = 300
_FLAT_IN_FLOAT32 = 1e-4
_WITH_HESSIAN = 1e-3
"""With the whole Hessian further digits are cheap, so a fit goes on to this share of `tol`."""


def logistic(
    X: Array,
    codes: Array,
    weights: Array | None,
    penalties: Array,
    fit_intercept: bool,
    tol: float = 0.0,
) -> LinearFit:
    """For each penalty, a score function for each class or, with two classes, the log odds.

    `codes` number the classes from 0, and each class must have a row of positive weight. A fit may
    stop once no entry of the gradient, in the coefficients and intercepts of `X`, is over `tol`,
    and the objective is within about that share of its minimum.
    """
    n_rows, n_columns = X.shape
    if codes.max() == 0:
        zeros = np.zeros((len(penalties), n_columns))
        return LinearFit(zeros, zeros[0], zeros[:, 0])
    shares = np.full(n_rows, 1 / n_rows) if weights is None else weights / weights.sum()
    centres, wide = shares @ X * fit_intercept, n_rows < min(n_columns, _MOST_SPANNED)
    distinct, positions = np.unique(-penalties, return_inverse=True)

    def solve(rows: Array, origin: Array, tol: float, most_steps: float) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            loss = LogLoss(rows, origin, fit_intercept, codes, shares)
            return np.array([*_PathSolver(loss, tol, most_steps).follow(-distinct)])

    # Finding the span costs about a step for each row, and a loose `tol` may be met in fewer.
    budget = n_rows / math.sqrt(codes.max()) if wide else math.inf
    W = solve(X, centres, tol, budget) if tol or not wide else np.empty(0)
    if len(W) == len(distinct):
        coef, level = np.split(np.concatenate(W[positions]), [n_columns], axis=1)
    else:
        basis, triangle, order = row_span(X - centres)
        W = solve(triangle.T[np.argsort(order)], np.zeros(n_rows), 0.0, math.inf)
        spanned, level = np.split(np.concatenate(W[positions]), [n_rows], axis=1)
        coef = spanned @ basis.T
    return LinearFit(coef, centres, level.sum(axis=1))


class _PathSolver:
    """Quasi-Newton iterations for one penalty after another, for at most `budget` passes."""

    def __init__(self, loss: LogLoss, tol: float, budget: float) -> None:
        self.loss, self.tol, self.budget = loss, tol, budget
        self.inverse_hessian = InverseHessian(loss, budget)
        self.offsets = np.append(loss.centres, 0)[: loss.shape[1]]
        self.single = False
        """Whether the present penalty is still in single precision."""

    def follow(self, penalties: Array) -> Iterator[Array]:
        """Yield the solution, of shape (n_scores, width), for each of some falling penalties."""
        penalised = np.arange(self.loss.shape[1]) < len(self.loss.centres)
        logs, found = np.log(penalties).tolist(), [np.zeros(self.loss.shape)]
        for at, penalty in enumerate(penalties):
            self.l2 = 2 * penalty * penalised  # the penalty's Hessian, which is diagonal
            self.inverse_hessian.later = len(penalties) - 1 - at
            start = _extrapolated(found[-min(at, 3) :], logs[max(0, at - 3) : at + 1])
            found.append(self._minimise(start))
            if self.budget < 0:
                return
            yield found[-1]

    def _minimise(self, W: Array) -> Array:
        loss, inverse_hessian = self.loss, self.inverse_hessian
        self.single = loss.single
        value, gradient = self._objective(W)
        inverse_hessian.start(self.l2)
        fresh = False  # whether the whole Hessian has been formed next to the minimum
        decrements: list[float] = []
        for count in range(_MOST_STEPS):
            steepest, blur = self._steepest(gradient, W)
            step = inverse_hessian.step(gradient)
            decrement = float(np.vdot(step, gradient))
            goal = self.tol * value * (_WITH_HESSIAN if inverse_hessian.complete else 1)
            if (steepest + blur <= self.tol and decrement <= goal) or self.budget < 0:
                return W
            gaining = 0 < decrement < max(decrements[-3:], default=np.inf)
            if fresh or count == _MOST_FLOAT32_STEPS:
                loss.single = False  # single precision may be what is in the way
            if self.single and (
                decrement <= (_SINGLE if gaining else _MISLED) * value
                or steepest <= blur >= self.tol / 2
                or not loss.single
            ):
                W = W - step if decrement <= _SINGLE * value and _small(step, W, _MISLED) else W
                self.single = False
                value, gradient = self._objective(W)
                found = np.vdot(inverse_hessian.step(gradient), gradient)
                loss.single &= found <= max(_MISLED * value, 10 * decrement)
                decrements = decrements if loss.single else []
                continue
            # Under a tiny penalty the objective is all but level in some directions, as along a
            # rare class's coefficients. There the steps go on while they still gain anything.
            if decrement <= _ROUNDING * value and (_small(step, W, _ROUNDING) or not gaining):
                return W - step
            decrements.append(decrement)
            if taken := len(decrements) - 1:
                rate = math.log(decrements[0] / decrement) / taken
                if rate <= 0 and decrement <= _NEAR * value and fresh:
                    return W  # only rounding is left
                enough = min(goal, decrement * (self.tol / steepest) ** 2)
                left = math.log(decrement / max(enough, _ROUNDING * value)) / max(rate, 0.01)
                if inverse_hessian.improve(taken, left):
                    fresh = inverse_hessian.complete and decrement <= _NEAR * value
                    decrements = []
                    continue
            flat = _FLAT_IN_FLOAT32 if self.single else _NEAR
            moved, value, new = _line_search(self._objective, W, value, step, decrement, flat)
            inverse_hessian.update(moved - W, new - gradient)
            W, gradient = moved, new
        warnings.warn(
            "logistic regression did not converge; scale the columns or use a larger penalty",
            LinAlgWarning,
            stacklevel=2,
        )
        return W

    def _objective(self, W: Array) -> tuple[float, Array]:
        self.budget -= 1
        value, gradient = self.loss(W, self.single)
        pull = W * self.l2
        return value + float(np.vdot(pull, W)) / 2, gradient + pull

    def _steepest(self, gradient: Array, W: Array) -> tuple[float, float]:
        """The gradient's largest entry had the rows not been centred, and its rounding error."""
        if not self.tol:
            return math.inf, 0.0
        steepest = np.abs(gradient + gradient[:, -1:] * self.offsets).max()
        return float(steepest), self.loss.rounding(W) if self.single else 0.0


def _extrapolated(solutions: list[Array], logs: list[float]) -> Array:
    """The polynomial through some solutions at the next log penalty, unless that is far beyond."""
    *known, new = logs
    shares = [
        math.prod(
            (new - other) / (own - other or math.inf) for j, other in enumerate(known) if j != i
        )
        for i, own in enumerate(known)
    ]
    if len(known) > 1 and 1 < max(shares) < 8 and known[-1] - new < 2.5:
        return np.tensordot(shares, solutions, 1)
    return solutions[-1]


def _small(step: Array, W: Array, share: float) -> bool:
    """Whether the step's squared length is at most `share` times that of `W`."""
    return bool(np.vdot(step, step) <= share * np.vdot(W, W))


def _line_search(
    objective: Callable[[Array], tuple[float, Array]],
    W: Array,
    value: float,
    step: Array,
    decrement: float,
    noise: float,
) -> tuple[Array, float, Array]:
    """Backtracking line search. Return the new point, its objective and its gradient."""
    length = 1.0
    while length > 0:
        trial = W - length * step
        new_value, gradient = objective(trial)
        slope = float(np.vdot(step, gradient))
        # Near the minimum the values differ only by rounding, so the slope must judge.
        flat = length * decrement < noise * value and slope > -0.9 * decrement
        if flat or slope >= 0 or new_value <= value - 1e-4 * length * decrement:
            return trial, new_value, gradient
        length *= min(0.5, max(0.1, decrement / (decrement - slope)))
    raise FoldpathError(OVERFLOW)
