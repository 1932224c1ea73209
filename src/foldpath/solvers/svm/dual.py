"""An active-set solver of the linear SVM's dual, for tables with more columns than rows.

Then w = Σ βᵢxᵢ, where β minimises ½βᵀKβ − yᵀβ with K = XXᵀ, Σβᵢ = 0 and each yᵢβᵢ in [0, C]. Once
it is known which βᵢ lie at a bound, the rest solve a linear system. A projected gradient step
guesses which, and the guesses usually settle in a few rounds of O(n³). They need not, and K may be
singular, so the caller must judge the answer by its duality gap.
"""

import numpy as np
from scipy.linalg import lapack

from foldpath.arrays import Array
from foldpath.solvers.shifted import cholesky

_MOST_ROUNDS = 40
_DAMPING = 1e-12


def guess_multipliers(products: Array, signs: Array, C: float) -> Array:
    """A feasible β, which is optimal if the active set has converged.

    `products` is K for the centred rows.
    """
    size = products.diagonal().mean() or 1.0
    # As Σβᵢ = 0 this changes nothing, but it gives back the rank that centring took.
    K = products + size / len(products)
    low, high = np.minimum(C * signs, 0), np.maximum(C * signs, 0)
    shares, before = np.zeros(len(K)), np.empty(0)
    for _ in range(_MOST_ROUNDS):
        feasible = _project(shares + (signs - K @ shares) / size, low, high)
        sides = np.sign(feasible - low) + np.sign(feasible - high)
        if np.array_equal(sides, before):
            break
        shares, before, free = feasible.copy(), sides, np.flatnonzero(sides == 0)
        if len(free) and (factor := cholesky(K[free][:, free], _DAMPING * size)) is not None:
            sought = np.column_stack([(signs - K @ shares)[free], np.ones(len(free))])
            step, level = lapack.dpotrs(factor, sought, lower=True)[0].T
            shares[free] += step - level * (step.sum() / level.sum())
    return feasible


def _project(point: Array, low: Array, high: Array) -> Array:
    """The nearest point within the bounds whose sum is 0, which is `point` shifted and clipped."""
    corners = np.concatenate([low - point, high - point])
    order = corners.argsort()
    corners, slopes = corners[order], np.where(order < len(point), 1, -1).cumsum()
    sums = np.append(0, (slopes[:-1] * np.diff(corners)).cumsum()) + low.sum()
    shift = np.interp(0, sums, corners)
    moved = np.clip(point + shift, low, high)
    # Under a large C the sums are of large numbers, and their rounding must be taken out.
    free = (low < moved) & (moved < high)
    return np.clip(moved - free * moved.sum() / max(1, free.sum()), low, high)
