"""Sparse logistic regression for many penalties: minimise mean log loss + λΣ|w| for each λ > 0.

The penalties are taken from the largest down, each starting from the last solution. A working set
holds the nonzero coefficients and those that the strong rule expects to join them, and
`proximal_newton` solves the problem on that set. The lasso's `screen` then checks the optimality
conditions of the rest, and any coefficient that breaks them joins the set for another round.

So a penalty costs about one product with the table, plus O(nm² + m³) for m nonzero coefficients.
"""

__lazy_modules__ = [
    "foldpath.solvers.lasso.active_set",
    "foldpath.solvers.logistic.proximal_newton",
]

import warnings

import numpy as np
from scipy.linalg import LinAlgWarning

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.solvers.lasso.active_set import screen
from foldpath.solvers.least_squares import LinearFit
from foldpath.solvers.logistic.inverse_hessian import OVERFLOW
from foldpath.solvers.logistic.log_loss import RowLosses
from foldpath.solvers.logistic.proximal_newton import WorkingSet

_TOLERANCE, _ROUGH, _TIED = 1e-10, 1e-3, 1e-12
"""For slopes, as shares of a column's root mean square times that of the residuals."""
_STRIDE = 0.4
"""A penalty below this share of the last is approached through others, which are solved roughly."""
_LEAST_ENTRANTS = 48
_MOST_ROUNDS = 200


def sparse_logistic(
    X: Array,
    codes: Array,
    weights: Array | None,
    penalties: Array,
    fit_intercept: bool,
    relative: bool = False,
) -> LinearFit:
    """For each penalty, a score function for each class or, with two classes, the log odds.

    `codes` number the classes from 0, and each class must have a row of positive weight. If
    `relative`, the penalties are shares of the least one at which every coefficient is 0.
    """
    shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
    centres = shares @ X * fit_intercept
    columns = np.empty((1 + X.shape[1], len(X)))
    columns[0] = fit_intercept
    np.subtract(X.T, centres[:, None], out=columns[1:])
    with np.errstate(over="ignore", invalid="ignore"):
        solver = _PathSolver(columns, codes, shares)
        unit = solver.penalty if relative else 1.0
        found = np.empty((len(penalties), *solver.W.shape))
        for at in np.argsort(-penalties):
            found[at] = _canonical(solver.follow(float(unit * penalties[at])))
    W = found.reshape(-1, len(columns))
    return LinearFit(np.ascontiguousarray(W[:, 1:]), centres, W[:, 0].copy())


class _PathSolver:
    """Holds the solution `W` for `penalty`. The first of the `columns` is the intercepts'."""

    def __init__(self, columns: Array, codes: Array, shares: Array) -> None:
        self.columns, self.loss = columns, RowLosses(codes, codes.max() + 1, shares)
        self.spreads = np.sqrt(np.einsum("ij,ij,j->i", columns, columns, shares))
        self.lengths = np.sqrt(np.einsum("ij,ij->i", columns, columns))
        if not np.isfinite(self.lengths).all():
            raise FoldpathError(OVERFLOW)
        # Only differences between classes matter, so the first one's intercept stays at 0.
        priors = np.log(np.bincount(codes, self.loss.shares))
        self.W = np.zeros((self.loss.n_scores, len(columns)))
        self.W[:, 0] = (priors - priors[0])[-len(self.W) :] * columns[0, 0]
        free = np.arange(len(self.W))[len(priors) != 2 :] * len(columns)
        self.intercepts = free if columns[0, 0] else free[:0]
        self.residuals = self.loss(self.W[:, :1] @ columns[:1])[1]
        self.seen, self.seen_at = np.zeros_like(self.W), np.zeros_like(self.residuals)
        self.penalty = float(self._slopes(0.0).max())

    def follow(self, penalty: float) -> Array:
        """Move to a penalty that is no larger than the last, and return `W`."""
        while self.penalty * _STRIDE > penalty:
            self._minimise(self.penalty * _STRIDE, _ROUGH)
        if penalty < self.penalty and not self._minimise(penalty, _TOLERANCE):
            warnings.warn(
                "sparse logistic regression did not converge; scale the columns or use a larger "
                "penalty",
                LinAlgWarning,
                stacklevel=2,
            )
        return self.W

    def _minimise(self, penalty: float, tolerance: float) -> bool:
        """Solve on working sets until no other coefficient would move. Return whether it did."""
        entrants = self._entrants(max(2 * penalty - self.penalty, 0.0))  # the strong rule
        self.penalty = penalty
        for _ in range(_MOST_ROUNDS):
            kept = np.flatnonzero(self.W)
            members = np.concatenate([self.intercepts, kept[kept % self.W.shape[1] > 0], entrants])
            scores, columns = np.divmod(members, self.W.shape[1])
            problem = WorkingSet(self.loss, self.columns[columns], scores, len(self.intercepts))
            self.W.flat[members], self.residuals, converged = problem.minimise(
                self.W.flat[members], penalty, tolerance * self.spreads[columns]
            )
            entrants = self._entrants(penalty, 10 * tolerance)
            if not (converged and len(entrants)):
                return converged
        return False

    def _slopes(self, least: float) -> Array:
        """The size of the loss's slope in each penalised coefficient, exact if over `least`."""
        for residual, seen, seen_at in zip(self.residuals, self.seen, self.seen_at, strict=True):
            screen(self.columns, self.lengths, residual, least, seen, seen_at)
        slopes = np.abs(self.seen)
        slopes[:, 0] = 0
        return slopes.ravel()

    def _entrants(self, threshold: float, tolerance: float = 0.0) -> Array:
        """The positions in `W` of the steepest zero coefficients with slopes over the threshold.

        They must pass it by `tolerance`, in the units of `_TOLERANCE`.

        Of several with one slope only the first is taken. If they are copies of one column the
        others are never needed, and if they are not their slopes soon part.
        """
        slopes, kept = self._slopes(threshold), self.W.ravel() != 0
        found = np.flatnonzero((slopes > threshold) | kept)
        found = found[np.argsort(-slopes[found])]
        units = self.loss.size(self.residuals) * self.spreads[found % len(self.columns)]
        gaps = -np.diff(slopes[found], prepend=np.inf)
        apart = gaps > _TIED * np.minimum(units, np.roll(units, 1))
        first = found == np.minimum.reduceat(found, np.flatnonzero(apart))[apart.cumsum() - 1]
        entrants = found[first & ~kept[found] & (slopes[found] > threshold + tolerance * units)]
        return entrants[: max(_LEAST_ENTRANTS, np.count_nonzero(kept) // 2)]


def _canonical(W: Array) -> Array:
    """Of the equally good solutions for over two classes, one that does not depend on the path.

    Adding a number to a column's coefficients changes no probability, and the penalty is least when
    their median is 0. An even number of classes has two medians: take the one that more share.
    """
    if len(W) == 1:
        return W
    W, used = W.copy(), 1 + np.flatnonzero(W[:, 1:].any(axis=0))
    W[:, 0] -= W[:, 0].mean()
    medians = np.sort(W[:, used], axis=0)[[(len(W) - 1) // 2, len(W) // 2], None]
    shifted = W[:, used] - medians
    shifted[np.abs(shifted) < 1e-8 * np.abs(medians).max(axis=0)] = 0
    lower, upper = np.count_nonzero(shifted, axis=1)
    W[:, used] = np.where(lower <= upper, *shifted)
    return W
