"""A Matérn kernel that weighs its columns, as features for any linear solver.

The kernel is k = (1 + d)·exp(−d), where d is the distance between two rows once each column has
been stretched. The stretches come from the training rows: fit a small kernel ridge regression,
measure its mean squared slope along each column, stretch the column by a root of that, and repeat.
A column that the fit ignores shrinks in each round, and stops blurring the distances.

The features are Nyström's, L⁻¹k(landmarks, x) with LLᵀ the landmarks' own kernel matrix, so a
penalty on their squared coefficients is one on ‖f‖². They cost O(nm(m + p)) for m landmarks.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from foldpath.arrays import Array, row_blocks
from foldpath.solvers.kernel_ridge import landmark_rows, squared_distances
from foldpath.solvers.moments import moments_of
from foldpath.solvers.shifted import solve_shifted

_ROUNDS = 3
_POWER = 0.3
"""Of the mean squared slope. At 1/2 the stretches would overfit a small table."""
_PILOT_ROWS, _PILOT_LANDMARKS = 2000, 120
_PILOT_PENALTY = 3e-4
_LEAST_PIVOT = 1e-10
_FARTHEST = 100.0
"""Beyond this distance the kernel would be one of the subnormal numbers that slow arithmetic."""


class Basis(NamedTuple):
    """Stretched landmarks, and the lower triangle L⁻¹ that turns their kernels into features."""

    centres: Array
    inverse: Array


def column_stretches(X: Array, targets: Array, weights: Array) -> Array:
    """A factor for each column, which leaves the columns a total variance of 1.

    `targets` has shape (n_rows, n_targets) and a weighted mean of 0. The weights are positive.
    """
    shares = weights / weights.sum()
    X = X - X[0]
    variances = shares @ (X - shares @ X) ** 2
    if not variances.any():
        return np.zeros(X.shape[1])
    stretches = np.full(X.shape[1], variances.sum() ** -0.5)
    rows = landmark_rows(len(X), min(len(X), _PILOT_ROWS))
    X, targets, shares = X[rows], targets[rows], shares[rows] / shares[rows].sum()
    targets = targets / (np.abs(targets).max() or 1)
    for _ in range(_ROUNDS):
        found = (_squared_slopes(X * stretches, targets, shares) * stretches**2) ** _POWER
        if not (total := variances @ found**2) > 0:  # as with a constant target
            break
        stretches = found / np.sqrt(total)
    return stretches


def basis_of(X: Array, landmarks: int) -> Basis:
    """The basis on at most `landmarks` of the stretched rows. Repeated ones are left out."""
    centres = X[landmark_rows(len(X), min(len(X), landmarks))]
    K = _matern(centres, centres)[0]
    factor, order, rank, _ = lapack.dpstrf(K.T, _LEAST_PIVOT, lower=True, overwrite_a=True)
    inverse = lapack.dtrtri(np.tril(factor[:rank, :rank]), lower=True)[0]
    return Basis(centres[order[:rank] - 1], inverse)


def features(basis: Basis, X: Array) -> Array:
    """The features of stretched rows, of shape (n_rows, n_centres)."""
    found = np.empty((len(X), len(basis.centres)))
    for block in row_blocks(len(X), 16 * len(basis.centres)):
        found[block] = _matern(X[block], basis.centres)[0]
    return _whitened(basis, found)


def kernel_sums(centres: Array, dual: Array, X: Array) -> Array:
    """Σ αᵢ·k(centreᵢ, x) for each row of `dual` and each stretched row: (n_functions, n_rows)."""
    sums = np.empty((len(dual), len(X)))
    for block in row_blocks(len(X), 16 * len(centres)):
        sums[:, block] = dual @ _matern(X[block], centres)[0].T
    return sums


def _matern(X: Array, centres: Array) -> tuple[Array, Array]:
    """The kernel matrix, and exp(−d): the kernel's gradient is that times (centre − x)."""
    distances = squared_distances(X, centres)
    np.sqrt(np.minimum(distances, _FARTHEST**2, out=distances), out=distances)
    decay = np.negative(distances)
    np.exp(decay, out=decay)
    distances += 1
    distances *= decay
    return distances, decay


def _whitened(basis: Basis, kernel: Array) -> Array:
    return blas.dtrmm(1.0, basis.inverse, kernel.T, lower=True, overwrite_b=True).T


def _squared_slopes(X: Array, targets: Array, shares: Array) -> Array:
    """The mean squared slope of a small kernel ridge regression along each column."""
    basis = basis_of(X, _PILOT_LANDMARKS)
    kernel, decay = _matern(X, basis.centres)
    rank = len(basis.centres)
    products = moments_of(np.hstack([_whitened(basis, kernel), targets]), shares, True).products
    penalty = np.array([_PILOT_PENALTY])
    coef = solve_shifted(products[:rank, :rank], products[:rank, rank:], penalty)[0]
    squares = [
        shares @ (decay @ (dual[:, None] * basis.centres) - (decay @ dual)[:, None] * X) ** 2
        for dual in coef @ basis.inverse
    ]
    return np.sum(squares, axis=0)
