"""The lasso and the elastic net: the least of ½Σ wᵢrᵢ² + l1·‖β‖₁ + ½·l2·‖β‖² for many penalties.

The penalties are taken from the largest down, each starting from the last solution, so that a
whole path costs about as much as one Cholesky factorisation. Any rows with the same sums of
products give the same solutions. A tall table is therefore replaced by a square root of its
moments, and the work after that does not depend on its number of rows. If the chosen columns turn
out too nearly dependent for that, the rows are reduced by orthogonal transformations instead.

A solution is accepted only when it meets the optimality conditions to rounding.
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.linalg import LinAlgWarning, lapack

from foldpath.arrays import Array
from foldpath.solvers.least_squares import LinearFit, reduce_rows
from foldpath.solvers.moments import TrainingSet, training_set
from foldpath.solvers.ridge import MOST_CONDITION, ridge
from foldpath.solvers.shifted import cholesky

_FIRST_CAPACITY = 256
_LEAST_PIVOT = 1e-6
_NO_GRAM = np.empty((0, 0))


def emptying_penalty(
    X: Array, y: Array, weights: Array | None = None, fit_intercept: bool = True
) -> float:
    """The least λ at which the minimiser of MSE + λΣ|w| has no nonzero coefficient."""
    data = training_set(X, y, weights, fit_intercept)
    cells = data.centred()[0]
    cross = cells[:, : data.n_columns].T @ cells[:, data.n_columns :]
    return float(2 * np.abs(cross).max() / data.total)


def elastic_net(data: TrainingSet, l1: Array, l2: Array, relative: bool = False) -> LinearFit:
    """A function for each pair of penalties and, within it, each target.

    If `relative`, `l1` is in units of each target's root mean square about its fitted constant.
    """
    if not l1.any():
        return ridge(data, l2)
    split = data.n_columns
    coef = np.empty((len(l1), data.Y.shape[1], split))
    sparse = l1 > 0
    if not sparse.all():
        coef[~sparse] = ridge(data, l2[~sparse]).coef.reshape(-1, *coef.shape[1:])
    solve = partial(_solve, l1[sparse], l2[sparse], data.total if relative else None, split)
    if not data.tall:
        cells, origin, offset = data.centred()
        coef[sparse] = solve(cells)
        return data.functions(coef, origin, offset)
    _, origin, offset, products = data.moments
    try:
        coef[sparse] = solve(_square_root(products), np.ascontiguousarray(products[:split, :split]))
    except _Inaccurate:
        reduced = reduce_rows(*data.table())
        cells = np.hstack([reduced.columns * reduced.scales, reduced.targets])
        coef[sparse] = solve(cells * np.sqrt(data.total))
    return data.functions(coef, origin, offset)


class _Inaccurate(Exception):
    """Sums of products hold too few digits for this problem."""


def _square_root(products: Array) -> Array:
    """Rows, as many as the rank, whose sums of products are the given ones."""
    if not np.isfinite(products).all():
        raise _Inaccurate
    lengths = np.sqrt(products.diagonal())
    scales = np.where(lengths > 0, lengths, 1.0)
    factor, order, rank, _ = lapack.dpstrf((products / scales / scales[:, None]).T, lower=True)
    return (np.tril(factor[:, :rank])[np.argsort(order)] * lengths[:, None]).T


def _solve(
    l1: Array, l2: Array, total: float | None, split: int, cells: Array, gram: Array = _NO_GRAM
) -> Array:
    """Coefficients of shape (n_penalties, n_targets, n_columns) for the rows [X Y]."""
    columns = np.ascontiguousarray(cells[:, :split].T)
    coef = np.zeros((len(l1), cells.shape[1] - split, split))
    # Penalties with one ratio of l2 to l1 form a path.
    ratios = np.log(l2 / l1 + np.finfo(float).tiny).round(6)
    for target, y in enumerate(cells[:, split:].T):
        unit = 1.0 if total is None else np.sqrt(y @ y / total)
        for ratio in np.unique(ratios):
            members = np.flatnonzero(ratios == ratio)
            members = members[np.argsort(-l1[members])]
            coef[members, target] = list(_follow(columns, gram, y, unit * l1[members], l2[members]))
    return coef


def _follow(columns: Array, gram: Array, y: Array, l1: Array, l2: Array) -> Iterator[Array]:
    """The solution for each pair of penalties, starting from the last."""
    from foldpath.solvers import active_set  # Numba is slow to import

    count, squares = len(columns), np.einsum("ij,ij->i", columns, columns)
    state = active_set.State(
        columns,
        gram,
        np.sqrt(squares),
        residual=y.copy(),
        coef=np.zeros(count),
        signs=np.zeros(count),
        active=np.zeros(count, dtype=np.intp),
        factor=np.zeros((min(count, _FIRST_CAPACITY),) * 2),
        work=np.zeros((4, max(columns.shape))),
    )
    k, size = 0, float(np.sqrt(y @ y))
    least_pivots = np.sqrt(_LEAST_PIVOT * squares)
    for sparsity, shift in zip(l1.tolist(), l2.tolist(), strict=True):
        factored = _refactor(state.factor, state.active[:k], columns, gram, shift) if shift else k
        k, outcome = active_set.descend(state, k, factored, sparsity, shift, size)
        while outcome == active_set.FULL:
            state = state._replace(factor=np.pad(state.factor, (0, min(k, count - k))))
            k, outcome = active_set.descend(state, k, k, sparsity, shift, size)
        pivots = state.factor.diagonal()[:k]
        if len(gram) and (outcome or (pivots < least_pivots[state.active[:k]]).any()):
            raise _Inaccurate
        if outcome:
            warnings.warn(
                "the lasso's columns are too nearly dependent to solve it to full precision; "
                "use a larger penalty",
                LinAlgWarning,
                stacklevel=2,
            )
        yield state.coef.copy()


def _refactor(factor: Array, active: Array, columns: Array, gram: Array, shift: float) -> int:
    """Factor the active columns afresh. Return how many rows are right: all of them, or none."""
    if len(active) == 0:
        return 0
    if len(gram):
        products = gram[active].take(active, axis=1)
    else:
        chosen = columns[active]
        products = chosen @ chosen.T
    found = cholesky(products, shift)
    if found is None or (found.diagonal() ** 2 * MOST_CONDITION < products.diagonal()).any():
        return 0
    factor[: len(active), : len(active)] = found
    return len(active)
