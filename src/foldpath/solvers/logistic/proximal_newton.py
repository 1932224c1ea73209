"""The log loss with a lasso penalty, minimised over a working set of coefficients.

Each step replaces the loss by its quadratic model. With the Hessian factored as LLᵀ, and gradient
g, that is ½‖L⁻¹g + Lᵀd‖² up to a constant: a lasso in the step d, whose columns are the rows of L,
and which the lasso's active-set method solves exactly. Listing the intercepts first and the nonzero
coefficients next makes L do two more jobs. Its trailing block is the problem with the intercepts
eliminated, and the head of that block is the factor that the active-set method starts from.

The gradient always comes from the rows, so an old or damped Hessian costs steps, never accuracy.
"""

import numpy as np
from scipy.linalg import blas

from foldpath.arrays import Array
from foldpath.solvers.lasso.active_set import descend, empty_state
from foldpath.solvers.logistic.inverse_hessian import damped_factor
from foldpath.solvers.logistic.log_loss import RowLosses

_MOST_STEPS = 200
_DAMPING = 1e-13
_FAST = 0.05
"""A Hessian is kept while each step leaves under this share of the error."""
_FLAT = 1e-12
"""A gain below this share of the objective is too small for the objective to judge."""


class WorkingSet:
    """Some coefficients, of which the first `n_intercepts` are not penalised.

    Each multiplies its row of `columns`, of shape (n_coefficients, n_rows), and adds to the score
    that `scores` names.
    """

    def __init__(self, loss: RowLosses, columns: Array, scores: Array, n_intercepts: int) -> None:
        self.loss, self.columns, self.scores = loss, columns, scores
        self.n_intercepts = n_intercepts
        self.belongs = scores == np.arange(loss.n_scores)[:, None]

    def minimise(self, coef: Array, penalty: float, tolerances: Array) -> tuple[Array, Array, bool]:
        """Return the coefficients, the loss's slopes in the scores, and whether it converged.

        Each optimality condition is met to its tolerance times the size of the residuals.
        """
        l1 = penalty * (np.arange(len(coef)) >= self.n_intercepts)
        value, residuals = self._objective(coef, l1)
        model, last, flat = None, np.inf, False
        for _ in range(_MOST_STEPS):
            gradient = (residuals @ self.columns.T)[self.scores, np.arange(len(coef))]
            excess = np.where(coef, abs(gradient + l1 * np.sign(coef)), abs(gradient) - l1)
            error = (excess / tolerances).max(initial=0)
            if error <= self.loss.size(residuals) or (flat and error >= last):
                return coef, residuals, True
            fresh = model is None or error > _FAST * last
            if model is None or fresh:
                model = _Quadratic(self._hessian(residuals), coef, self.n_intercepts)
            step = model.minimum(gradient, penalty) - coef
            gain = l1 @ (abs(coef) - abs(coef + step)) - gradient @ step
            flat, last = bool(fresh and gain <= _FLAT * value), error
            for length in 0.5 ** np.arange(60):
                trial, residuals = self._objective(coef + length * step, l1)
                if trial <= value * (1 + _FLAT) - 1e-4 * length * gain:
                    break
                model = None
            else:
                break
            coef, value = coef + length * step, trial
        return coef, self._objective(coef, l1)[1], False

    def _objective(self, coef: Array, l1: Array) -> tuple[float, Array]:
        value, residuals = self.loss((self.belongs * coef) @ self.columns)
        return value + l1 @ abs(coef), residuals

    def _hessian(self, residuals: Array) -> Array:
        roots = np.sqrt(self.loss.variances(residuals))
        if len(roots) == 1:
            scaled = self.columns * roots
            return scaled @ scaled.T
        pulls = (self.loss.chances(residuals) * np.sqrt(self.loss.shares))[self.scores]
        pulls *= self.columns
        hessian = -(pulls @ pulls.T)
        for members, root in zip(self.belongs, roots, strict=True):
            scaled = self.columns[members] * root
            hessian[np.ix_(members, members)] = scaled @ scaled.T
        return hessian


class _Quadratic:
    """The lasso problem of one Hessian. It starts at `coef`, and then from its last minimum."""

    def __init__(self, hessian: Array, coef: Array, n_intercepts: int) -> None:
        self.first = first = n_intercepts
        self.order = np.concatenate([np.arange(first), first + np.argsort(coef[first:] == 0)])
        hessian = hessian[self.order][:, self.order]
        self.factor = damped_factor(hessian, _DAMPING * hessian.diagonal() + np.finfo(float).tiny)
        self.coef = coef[self.order]
        columns = np.ascontiguousarray(self.factor[first:, first:])
        self.state = empty_state(columns, np.zeros(len(columns)), len(columns))
        self.state.coef[:], self.state.signs[:] = self.coef[first:], np.sign(self.coef[first:])
        self.state.active[:], self.state.factor[:] = np.arange(len(columns)), columns
        self.k = np.count_nonzero(self.state.coef)

    def minimum(self, gradient: Array, penalty: float) -> Array:
        """The coefficients that minimise the model, given the loss's gradient at the start."""
        first, state = self.first, self.state
        target = -blas.dtrsv(self.factor, gradient[self.order], lower=True)
        state.residual[:] = target[first:]
        size = float(np.linalg.norm(state.residual))
        self.k, _ = descend(state, self.k, self.k, penalty, 0.0, size)
        if first:
            rest = target[:first] - (state.coef - self.coef[first:]) @ self.factor[first:, :first]
            self.coef[:first] += blas.dtrsv(self.factor[:first, :first], rest, lower=True, trans=1)
        self.coef[first:] = state.coef
        return self.coef[np.argsort(self.order)]
