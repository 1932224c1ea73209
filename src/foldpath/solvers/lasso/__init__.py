"""The lasso and elastic net for many penalties: minimise ½Σ wᵢrᵢ² + l1·‖β‖₁ + ½·l2·‖β‖².

The penalties are taken from the largest down, each starting from the last solution, so that a
whole path costs about as much as one Cholesky factorisation. Any rows with the same sums of
products give the same solutions. A tall table is therefore replaced by a square root of its
moments, and the work after that does not depend on its number of rows. If the chosen columns turn
out too nearly dependent for that, the rows are reduced by orthogonal transformations instead.
One fit to a table that is nearly square works on its rows, and needs only the products it keeps.

A solution is accepted only when it meets the optimality conditions to rounding.
"""

__lazy_modules__ = ["foldpath.solvers.lasso.active_set"]

import warnings
from functools import partial

import numpy as np
from scipy.linalg import LinAlgWarning, lapack

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.solvers.lasso.active_set import FULL, descend, empty_state
from foldpath.solvers.lasso.dual_newton import DualNewton
from foldpath.solvers.least_squares import LinearFit, reduce_rows
from foldpath.solvers.moments import TrainingSet, training_set
from foldpath.solvers.ridge import ridge
from foldpath.solvers.shifted import cholesky

_FIRST_CAPACITY = 128
_SQUARISH = 3
"""Within this ratio of sides, a path repays all the sums of products, and a single fit does not."""
_LEAST_PIVOT = 1e-3
_NO_GRAM = np.empty((0, 0))
_RANGE = 1e140
"""Sums of products of numbers beyond this, or below its reciprocal, overflow or vanish."""


def emptying_penalty(
    X: Array, y: Array, weights: Array | None = None, fit_intercept: bool = True
) -> float:
    """λ_max: the least λ at which every coefficient of the minimiser of MSE + λΣ|w| is 0."""
    data = training_set(X, y, weights, fit_intercept)
    cells = data.centred()[0]
    cross = cells[:, : data.n_columns].T @ cells[:, data.n_columns :]
    return float(2 * np.abs(cross).max() / data.total)


def elastic_net(data: TrainingSet, l1: Array, l2: Array, relative: bool = False) -> LinearFit:
    """The fits for each pair of penalties and, within it, each target.

    If `relative`, `l1` is in units of each target's root mean square about its fitted constant.
    """
    l1, l2 = l1.astype(float), l2.astype(float)
    if not l1.any():
        return ridge(data, l2)
    split = data.n_columns
    coef = np.empty((len(l1), data.Y.shape[1], split))
    sparse = l1 > 0
    if not sparse.all():
        coef[~sparse] = ridge(data, l2[~sparse]).coef.reshape(-1, *coef.shape[1:])
    solve = partial(_solve, l1[sparse], l2[sparse], data.total if relative else None, split)
    n_rows, single = len(data.rows), coef.size == split
    if not data.tall or (single and n_rows < _SQUARISH * split):
        cells, origin, offset = data.centred()
        gram = _NO_GRAM
        if not single and split < _SQUARISH * n_rows:
            with np.errstate(over="ignore", invalid="ignore"):
                gram = cells[:, :split].T @ cells[:, :split]
        coef[sparse] = solve(cells, gram)
        return data.functions(coef, origin, offset)
    _, origin, offset, products = data.moments
    try:
        gram = np.ascontiguousarray(products[:split, :split])
        coef[sparse] = solve(_square_root(products), gram, squared=True)
    except _Inaccurate:
        reduced = reduce_rows(*data.table())
        cells = np.hstack([reduced.columns * reduced.scales, reduced.targets])
        coef[sparse] = solve(cells * np.sqrt(data.total))
    return data.functions(coef, origin, offset)


class _Inaccurate(Exception):
    """The Gram matrix is too ill-conditioned for this problem, which needs the rows."""


def _square_root(products: Array) -> Array:
    """A matrix R, with as many rows as the rank, whose RᵀR is the given Gram matrix."""
    if not np.isfinite(products).all():
        raise _Inaccurate
    lengths = np.sqrt(products.diagonal())
    scales = np.where(lengths > 0, lengths, 1.0)
    factor, order, rank, _ = lapack.dpstrf((products / scales / scales[:, None]).T, lower=True)
    return (np.tril(factor[:, :rank])[np.argsort(order)] * lengths[:, None]).T


def _solve(
    l1: Array,
    l2: Array,
    total: float | None,
    split: int,
    cells: Array,
    gram: Array = _NO_GRAM,
    squared: bool = False,
) -> Array:
    """Coefficients of shape (n_penalties, n_targets, n_columns) for the rows [X Y].

    If `squared`, the rows were made from sums of products, and hold no more digits than those.
    """
    if max(cells.max(initial=0), -cells.min(initial=0), 1 / l1.min()) > _RANGE:
        raise FoldpathError(
            f"the lasso takes values up to {_RANGE:g} and penalties down to {1 / _RANGE:g}; "
            "rescale the columns or the target"
        )
    columns = np.ascontiguousarray(cells[:, :split].T)
    coef = np.zeros((len(l1), cells.shape[1] - split, split))
    # Penalties with one ratio of l2 to l1 form a path.
    ratios = np.log(l2 / l1 + np.finfo(float).tiny).round(6)
    for target, y in enumerate(cells[:, split:].T):
        unit = 1.0 if total is None else np.sqrt(y @ y / total)
        for ratio in np.unique(ratios):
            members = np.flatnonzero(ratios == ratio)
            follower = _PathSolver(columns, gram, y, squared)
            for index in members[np.argsort(-l1[members])]:
                coef[index, target] = follower.minimise(unit * l1[index], l2[index])
    return coef


class _PathSolver:
    """Solves along a path of penalties, warm-starting each from the last solution."""

    def __init__(self, columns: Array, gram: Array, y: Array, squared: bool) -> None:
        self.y, self.size, self.k = y, float(np.sqrt(y @ y)), 0
        self.squared = squared
        self.dual: DualNewton | None = None
        self.state = empty_state(columns, y, min(len(columns), _FIRST_CAPACITY), gram)

    def minimise(self, l1: float, l2: float) -> Array:
        if self.dual and (coef := self.dual.minimise(l1, l2)) is not None:
            return coef
        factored = self._refactor(l2) if l2 and self.k else self.k
        self.k, outcome = descend(self.state, self.k, factored, l1, l2, self.size)
        while outcome == FULL:
            columns, k = self.state.columns, self.k
            wide = len(columns) > 1.5 * len(self.y)
            if l2 and k > len(self.y) / 2 and wide and not self.dual:
                self.dual = DualNewton(columns, self.y, self.state.residual)
                return self.minimise(l1, l2)
            more = min(k // 2, len(columns) - k)
            self.state = self.state._replace(factor=np.pad(self.state.factor, (0, more)))
            self.k, outcome = descend(self.state, k, k, l1, l2, self.size)
        self._check(stalled=bool(outcome))
        return self.state.coef.copy()

    def _check(self, stalled: bool) -> None:
        state = self.state
        pivots = state.factor.diagonal()[: self.k] / state.lengths[state.active[: self.k]]
        if self.squared and (stalled or pivots.min(initial=1) < _LEAST_PIVOT):
            raise _Inaccurate
        if stalled:
            warnings.warn(
                "the lasso's columns are too nearly dependent to solve it to full precision; "
                "use a larger penalty",
                LinAlgWarning,
                stacklevel=2,
            )

    def _refactor(self, shift: float) -> int:
        """Factor the active columns afresh. Return how many rows are right: all, or none."""
        state, active = self.state, self.state.active[: self.k]
        if len(state.gram):
            products = state.gram[active].take(active, axis=1)
        else:
            chosen = state.columns[active]
            products = chosen @ chosen.T
        found = cholesky(products, shift)
        if found is None or (found.diagonal() < _LEAST_PIVOT * state.lengths[active]).any():
            return 0
        state.factor[: self.k, : self.k] = found
        return self.k
