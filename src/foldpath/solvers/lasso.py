"""The lasso and the elastic net: the least of ½Σ wᵢrᵢ² + l1·‖β‖₁ + ½·l2·‖β‖² for many penalties.

The penalties are taken from the largest down, each starting from the last solution, so that a
whole path costs about as much as one Cholesky factorisation. Any rows with the same sums of
products give the same solutions. A tall table is therefore replaced by a square root of its
moments, and the work after that does not depend on its number of rows. If the chosen columns turn
out too nearly dependent for that, the rows are reduced by orthogonal transformations instead.

A solution is accepted only when it meets the optimality conditions to rounding.
"""

import warnings

import numpy as np
from scipy.linalg import LinAlgWarning, lapack

from foldpath.arrays import Array
from foldpath.solvers.least_squares import LinearFit, reduce_rows
from foldpath.solvers.moments import TrainingSet, training_set
from foldpath.solvers.ridge import MOST_CONDITION, ridge
from foldpath.solvers.shifted import cholesky

_FIRST_CAPACITY = 256
_NO_GRAM = np.empty((0, 0))


def emptying_penalty(
    X: Array, y: Array, weights: Array | None = None, fit_intercept: bool = True
) -> float:
    """The least λ at which the minimiser of MSE + λΣ|w| has no nonzero coefficient."""
    data = training_set(X, y, weights, fit_intercept)
    cells = data.centred()[0]
    cross = cells[:, : data.n_columns].T @ cells[:, data.n_columns :]
    return float(2 * np.abs(cross).max() / data.total)


def elastic_net(data: TrainingSet, l1: Array, l2: Array) -> LinearFit:
    """A function for each pair of penalties and, within it, each target."""
    if not l1.any():
        return ridge(data, l2)
    split = data.n_columns
    coef = np.empty((len(l1), data.Y.shape[1], split))
    sparse = l1 > 0
    if not sparse.all():
        coef[~sparse] = ridge(data, l2[~sparse]).coef.reshape(-1, *coef.shape[1:])
    l1, l2 = l1[sparse], l2[sparse]
    found = None
    if data.tall:
        _, origin, offset, products = data.moments
        if np.isfinite(products).all():
            gram = np.ascontiguousarray(products[:split, :split])
            found = _solve(_square_root(products), split, gram, l1, l2, squared=True)
        if found is None:
            reduced = reduce_rows(*data.table())
            cells = np.hstack([reduced.columns * reduced.scales, reduced.targets])
            cells *= np.sqrt(data.total)
    else:
        cells, origin, offset = data.centred()
    coef[sparse] = _solve(cells, split, _NO_GRAM, l1, l2) if found is None else found
    return data.functions(coef, origin, offset)


def _square_root(products: Array) -> Array:
    """Rows, as many as the rank, whose sums of products are the given ones."""
    lengths = np.sqrt(products.diagonal())
    scales = np.where(lengths > 0, lengths, 1.0)
    factor, order, rank, _ = lapack.dpstrf((products / scales / scales[:, None]).T, lower=True)
    return (np.tril(factor[:, :rank])[np.argsort(order)] * lengths[:, None]).T


def _solve(
    cells: Array, split: int, gram: Array, l1: Array, l2: Array, squared: bool = False
) -> Array | None:
    """Coefficients of shape (n_penalties, n_targets, n_columns) for the rows [X Y].

    If the rows come from `squared` data, None where that may have cost too many digits.
    """
    from foldpath.solvers import active_set  # Numba is slow to import

    columns = np.ascontiguousarray(cells[:, :split].T)
    squares = np.einsum("ij,ij->i", columns, columns)
    coef = np.zeros((len(l1), cells.shape[1] - split, split))
    # Penalties with one ratio of l2 to l1 form a path.
    order = np.lexsort((-l1, (l2 / l1).astype(np.float32)))
    for target, y in enumerate(cells[:, split:].T):
        size = float(np.sqrt(y @ y))
        state = active_set.State(
            columns,
            gram,
            np.sqrt(squares),
            residual=y.copy(),
            coef=np.zeros(split),
            signs=np.zeros(split),
            active=np.zeros(split, dtype=np.intp),
            factor=np.zeros((min(split, _FIRST_CAPACITY),) * 2),
            work=np.zeros((4, max(columns.shape))),
        )
        k, shift = 0, 0.0
        for index in order:
            factored = k
            if l2[index] != shift and k:
                factored = _refactor(state.factor, state.active[:k], columns, gram, l2[index])
            shift = l2[index]
            while True:
                k, outcome = active_set.descend(state, k, factored, l1[index], shift, size)
                if outcome != active_set.FULL:
                    break
                state = state._replace(factor=np.pad(state.factor, (0, min(k, split - k))))
                factored = k
            pivots = state.factor.diagonal()[:k] ** 2 * MOST_CONDITION / 100
            if squared and (outcome or (pivots < squares[state.active[:k]]).any()):
                return None
            if outcome:
                warnings.warn(
                    "the lasso's columns are too nearly dependent to solve it to full precision; "
                    "use a larger penalty",
                    LinAlgWarning,
                    stacklevel=2,
                )
            coef[index, target] = state.coef
    return coef


def _refactor(factor: Array, active: Array, columns: Array, gram: Array, shift: float) -> int:
    """Factor the active columns afresh. Return how many rows are right: all of them, or none."""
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
