"""Linear separability of labelled points, decided by a linear program in exact arithmetic.

With rows aᵢ = yᵢφ(xᵢ), maximise t subject to aᵢᵀw ≥ t for each i and −1 ≤ wⱼ ≤ 1. If t > 0, then
sign(wᵀφ) gives the labels. If t = 0, the dual solution is λ ≥ 0, not all 0, with Σλᵢaᵢ = 0, which
shows that no w makes every aᵢᵀw positive. A floating-point solver could not tell a small t from 0,
so this is the simplex method on fractions. It suits a few points.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from foldpath.arrays import Array


class Separation(NamedTuple):
    """The weights of a classifier or else a certificate that there is none, in fractions.

    Attributes
    ----------
    weights : array of shape (n_features,), or None
    certificate : array of shape (n_points,), or None
        Shares that sum to 1 in each class, and give both classes the same mean features.
    """

    weights: Array | None
    certificate: Array | None


def separate(features: Array, labels: Array) -> Separation:
    """Solve for exact `features` of shape (n_points, n_features), one of which is constant."""
    rows = features * np.asarray(labels, dtype=int)[:, None]
    count, width = rows.shape
    # The unknowns are t and the positive and negative parts of w.
    table = np.zeros((count + 2 * width + 1, 2 * width + 2), dtype=object)
    table[:count, 0], table[:count, 1:-1] = 1, np.hstack([-rows, rows])
    table[count:-1, 1:-1], table[count:-1, -1] = np.eye(2 * width, dtype=int), 1
    table[-1, 0] = -1
    primal, dual = _maximise(table + Fraction(0))
    if primal[0] > 0:
        return Separation(primal[1 : 1 + width] - primal[1 + width :], None)
    return Separation(None, 2 * dual[:count] / dual[:count].sum())


def _maximise(table: Array) -> tuple[Array, Array]:
    """The primal and dual solutions of max cᵀx, Ax ≤ b, x ≥ 0, from [[A, b], [−c, 0]] with b ≥ 0.

    The program must be bounded. Bland's rule, to pivot on the lowest variables, cannot cycle.
    """
    height, width = table.shape[0] - 1, table.shape[1] - 1
    free, basic = list(range(width)), list(range(width, width + height))
    while gains := [column for column in range(width) if table[-1, column] < 0]:
        column = min(gains, key=free.__getitem__)
        limits = np.flatnonzero(table[:-1, column] > 0)
        *_, row = min((table[i, -1] / table[i, column], basic[i], i) for i in limits)
        factors = table[:, column].copy()
        table[:, column], table[row, column] = Fraction(0), Fraction(1)
        table[row] /= factors[row]
        factors[row] = 0
        changed = np.flatnonzero(factors)
        table[changed] -= np.outer(factors[changed], table[row])
        free[column], basic[row] = basic[row], free[column]
    primal, dual = np.full((2, width + height), Fraction(0))
    primal[basic], dual[free] = table[:-1, -1], table[-1, :-1]
    return primal[:width], dual[width:]
