"""Logistic regression for many penalties: the least of mean log loss + λ‖W‖² for each λ > 0.

The penalties are taken from the largest down, each starting from an extrapolation of the last
solutions. With d unknowns the Hessian costs nd² to form and a gradient only nd. So the steps are
those of BFGS on top of an old Hessian, which is formed again only when that is the cheaper way to
finish. A solution is accepted when the decrease that another step promises is below rounding.

With more columns than rows, the coefficients are sought in the span of the rows.
"""

import math
import warnings
from collections import deque

import numpy as np
from scipy.linalg import LinAlgWarning, lapack

from foldpath.arrays import Array
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.log_loss import LogLoss
from foldpath.solvers.ridge import row_span
from foldpath.solvers.shifted import cholesky

_MOST_FACTORED = 1200
_MOST_STEPS = 3000
_MEMORY = 20
_TOLERANCE = 1e-16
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
    Z = np.ones((n_rows, n_columns + fit_intercept), order="F")
    Z[:, :n_columns] = X
    centres = np.zeros(n_columns)
    if fit_intercept:
        Z[:, :n_columns] -= X[0]
        centres = X[0] + shares @ Z[:, :n_columns]
        Z[:, :n_columns] -= centres - X[0]
    basis = None
    if n_rows < n_columns and n_rows < _MOST_FACTORED:
        basis, triangle, order = row_span(Z[:, :n_columns])
        Z = np.hstack([triangle.T[np.argsort(order)], Z[:, n_columns:]])
    loss = LogLoss(Z, codes, shares)
    width = Z.shape[1] - fit_intercept
    W = _follow(_Descent(loss, np.arange(Z.shape[1]) < width), penalties)
    W = (W if loss.binary else loss.contrasts.T @ W).reshape(-1, Z.shape[1])
    coef = W[:, :width] if basis is None else W[:, :width] @ basis.T
    return LinearFit(coef, centres, W[:, width:].sum(axis=1))


def _follow(descent: "_Descent", penalties: Array) -> Array:
    distinct, positions = np.unique(-penalties, return_inverse=True)
    logs = np.log(-distinct).tolist()
    found = np.zeros((len(distinct), *descent.loss.shape))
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
        found[at] = descent.minimise(start, penalty)
    return found[positions]


class _Descent:
    """Quasi-Newton minimisation, which carries its curvature from one penalty to the next."""

    def __init__(self, loss: LogLoss, penalised: Array) -> None:
        self.loss, self.penalised = loss, penalised
        n_scores, width = loss.shape
        self.complete = n_scores * width <= _MOST_FACTORED
        size = n_scores * width if self.complete else width if width <= _MOST_FACTORED else 1
        self.form = (
            loss.hessian if self.complete else loss.mean_block if size > 1 else loss.mean_diagonal
        )
        # What new curvature costs, in steps. The constants stand for the interpreter's time and
        # for matrix products running some twenty times faster than a pass over the rows.
        step_cost = 1e5 + len(loss.Z) * n_scores * (width + 50)
        self.price = (1e5 + len(loss.Z) * size * (size / 20 + 5) + size**3 / 30) / step_cost
        self.curvature = self.factor = np.empty(0)
        self.pairs: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)

    def minimise(self, W: Array, penalty: float) -> Array:
        stiffness = 2 * penalty * self.penalised
        value, gradient = self._objective(W, stiffness)
        self._prepare(stiffness, renew=self.price < 2 or not self.curvature.size)
        promises: list[float] = []
        for _ in range(_MOST_STEPS):
            step = self._direction(gradient)
            promise = float(np.vdot(step, gradient))
            if promise <= _TOLERANCE * value:
                return W - step
            promises.append(promise)
            if self._slow(promises, value):
                if promises[0] <= promise <= _NEAR * value:  # only rounding is left
                    return W
                self._prepare(stiffness, renew=True)
                promises = []
                continue
            length = 1.0
            while True:
                trial = W - length * step
                new_value, new_gradient = self._objective(trial, stiffness)
                slope = float(np.vdot(step, new_gradient))
                # Near the minimum the values differ only by rounding, so the slope must judge.
                flat = length * promise < _NEAR * (1 + value) and slope > -0.9 * promise
                if flat or slope >= 0 or new_value <= value - 1e-4 * length * promise:
                    break
                if not length > 0:
                    raise FloatingPointError("the log loss overflows; rescale the columns")
                length *= min(0.5, max(0.1, promise / (promise - slope)))
            if slope < promise:
                self._remember(trial - W, new_gradient - gradient, length * (promise - slope))
            W, value, gradient = trial, new_value, new_gradient
        warnings.warn(
            "logistic regression did not converge; scale the columns or use a larger penalty",
            LinAlgWarning,
            stacklevel=2,
        )
        return W

    def _objective(self, W: Array, stiffness: Array) -> tuple[float, Array]:
        value, gradient = self.loss(W)
        pull = W * stiffness
        return value + float(np.vdot(pull, W)) / 2, gradient + pull

    def _slow(self, promises: list[float], value: float) -> bool:
        """Whether finishing at the rate since the last renewal would cost more than another."""
        steps = len(promises) - 1
        if steps < (max(1, self.price / 4) if self.complete else _MEMORY + self.price):
            return False
        rate = math.log(promises[0] / promises[-1]) / steps
        return math.log(promises[-1] / (_TOLERANCE * value)) > rate * (self.price + 2)

    def _prepare(self, stiffness: Array, renew: bool) -> None:
        """Factor the curvature with this penalty, first forming it anew if asked."""
        self.pairs.clear()
        self.scale = 1.0
        if renew:
            self.curvature = self.form()
        if self.curvature.ndim == 1:
            self.factor = self.curvature + stiffness + np.finfo(float).tiny
            return
        matrix = self.curvature.copy()
        diagonal = matrix.reshape(-1)[:: len(matrix) + 1].reshape(-1, len(stiffness))
        diagonal += stiffness
        # Rounding can leave it indefinite. More damping slows the steps but not where they lead.
        for damping in 10.0 ** np.arange(-14, 3, 2):
            diagonal[:] = np.abs(diagonal) * (1 + damping) + np.finfo(float).tiny
            if (factor := cholesky(matrix, 0.0)) is not None:
                self.factor = factor
                return
        raise FloatingPointError("the log loss overflows; rescale the columns")

    def _remember(self, moved: Array, change: Array, product: float) -> None:
        self.pairs.append((moved, change, product))
        if not self.complete:
            self.scale = product / float(np.vdot(change, self._precondition(change)))

    def _precondition(self, gradient: Array) -> Array:
        if self.factor.ndim == 1:
            return gradient / self.factor
        sides = gradient.reshape(-1, len(self.factor)).T
        return lapack.dpotrs(self.factor, sides, lower=True)[0].T.reshape(gradient.shape)

    def _direction(self, gradient: Array) -> Array:
        """The two-loop recursion of limited-memory BFGS."""
        shares = []
        for moved, change, product in reversed(self.pairs):
            shares.append(np.vdot(moved, gradient) / product)
            gradient = gradient - shares[-1] * change
        step = self._precondition(gradient) * self.scale
        for moved, change, product in self.pairs:
            step += (shares.pop() - np.vdot(change, step) / product) * moved
        return step
