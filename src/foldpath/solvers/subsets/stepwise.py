"""Forward and backward search among the columns of a least-squares problem.

Adding a column a to a fit takes the part along a out of the residual and out of every other column,
so one pass of modified Gram-Schmidt scores every next column. Dropping column j from a full fit is
the same operation on the dual basis, the rows w of R⁻¹: it takes the part along wⱼ out of the
fitted values. Held-out rows need no fit of their own, since they undergo the same column operations
as the fitting rows. A step costs O(rows × columns).
"""

import numpy as np
from scipy.linalg import blas, qr, solve_triangular

from foldpath.arrays import Array
from foldpath.solvers.least_squares import Reduced

TIE = 1e-11
"""Lengths that differ by less than this share of the target's are equal but for rounding."""


def forward_order(problem: Reduced, steps: int | None = None, held: Array | None = None) -> Array:
    """The columns in the order that forward search adds them, ties going to the first.

    A column that depends on those before it is never added, so the order ends at the rank. Each
    step minimises the training error, or the error on the rows `held` (see `held_out_rows`).
    """
    rows = problem.stacked(held)
    return _eliminate(rows, len(problem.columns), problem.noise, steps, prefer_large=True)


def backward_order(problem: Reduced, held: Array | None = None) -> Array:
    """The columns from the last that backward search drops to the first. Ties drop the last.

    Dependent columns can be dropped at no cost in any order, so the search starts from the
    independent ones that forward search takes.
    """
    basis = np.sort(forward_order(problem))[::-1]
    rank = len(basis)
    if rank == 0:
        return basis
    triangle = triangle_of(problem, basis)[:rank]
    inverse = solve_triangular(triangle[:, :rank], np.eye(rank))
    rows = np.hstack([inverse.T, triangle[:, rank:]])
    if held is not None:
        residuals = -held[:, basis] @ inverse @ rows
        residuals[:, -1] += held[:, -1]
        rows = np.vstack([rows, residuals])
    return basis[_eliminate(rows, rank, np.zeros(rank), None, prefer_large=False)][::-1]


def triangle_of(problem: Reduced, order: Array) -> Array:
    """The triangle R of the QR factorisation of these columns and the target."""
    stacked = np.hstack([problem.columns[:, order], problem.targets])
    return qr(stacked, mode="r", check_finite=False)[0][: len(order) + 1]


def _eliminate(
    rows: Array, n_fitting: int, noise: Array, steps: int | None, prefer_large: bool
) -> Array:
    """Choose columns in turn, taking each out of the others and out of the last, the target.

    Rows past `n_fitting` are held out. If there are any, each choice leaves the target shortest on
    them. Otherwise it takes the most, or the least, out of the target.
    """
    rows = np.asfortranarray(rows)
    fitting, held = rows[:n_fitting], rows[n_fitting:]
    tie = TIE * np.linalg.norm(rows[:, -1])
    floors = noise**2
    order: list[int] = []
    for _ in range(min(len(noise), n_fitting, len(noise) if steps is None else steps)):
        squares = np.einsum("rc,rc->c", fitting, fitting)[:-1]
        free = np.flatnonzero(squares > floors)
        if len(free) == 0:
            break
        slopes = (fitting[:, -1] @ fitting)[free] / squares[free]
        if len(held):
            losses = np.linalg.norm(held[:, -1:] - held[:, free] * slopes, axis=0)
        else:
            losses = np.abs(slopes) * np.sqrt(squares[free]) * (-1 if prefer_large else 1)
        chosen = free[np.argmax(losses <= losses.min() + tie)]
        order.append(chosen)
        multiples = fitting[:, chosen] @ fitting / squares[chosen]
        blas.dger(-1.0, rows[:, chosen].copy(), multiples, a=rows, overwrite_a=True)
        floors += multiples[:-1] ** 2 * floors[chosen]  # its rounding errors go with it
        rows[:, chosen] = 0
    return np.array(order, dtype=np.intp)
