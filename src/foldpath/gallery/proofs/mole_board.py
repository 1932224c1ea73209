"""BoardSolution an n × n board on which a hit flips a hole and its four neighbours, over GF(2).

Once the hits x₁ in the bottom row are chosen, each higher row must be hit just above the moles that
are left. That chase leaves moles only in the top row, and they are Mx₁ + c. So there are n
equations in n unknowns, and both finding M and eliminating take O(n³) operations on bits.

Boards are boolean arrays whose first row is the bottom one.
"""

from typing import NamedTuple

import numpy as np

from foldpath.arrays import Array

_MOST_COMPARED = 2**28
"""Solutions are compared if they have no more holes than this in all."""


class BoardSolution(NamedTuple):
    """The holes to hit or, if the board is not `solvable`, a certificate.

    Attributes
    ----------
    holes : array of shape (n, n)
        A certificate holds an odd number of moles, and each hit flips an even number of its holes.
    nullity : int
        A board that can be cleared has 2 to this power solutions.
    fewest : bool
        Whether every solution was looked at, so that this one has the fewest hits.
    """

    solvable: bool
    holes: Array
    nullity: int
    fewest: bool = False


def flips(hits: Array) -> Array:
    """The holes that these hits flip an odd number of times."""
    flipped = _along(hits.T).T
    flipped[1:] ^= hits[:-1]
    flipped[:-1] ^= hits[1:]
    return flipped


def clear(moles: Array) -> BoardSolution:
    """Find hits that clear `moles`, of shape (n, n), or a certificate that none do."""
    n = len(moles)
    empty = np.zeros_like(moles)
    # One chase of the empty board for each bottom hole, eight of them to a byte.
    row = np.packbits(np.eye(n, dtype=bool), axis=1)
    below = np.zeros_like(row)
    for _ in range(n):
        below, row = row, _along(row) ^ below
    matrix = np.unpackbits(row, axis=1, count=n).astype(bool)
    left = (moles ^ flips(_chase(moles, empty[0])))[-1]
    pivots, combinations = _eliminate(matrix)
    rank, targets = len(pivots), np.logical_xor.reduce(combinations & left, axis=1)
    # M is symmetric, so the combinations of its rows that vanish are also its null vectors.
    null = combinations[rank:]
    if targets[rank:].any():
        return BoardSolution(False, _chase(empty, null[targets[rank:].argmax()])[::-1], len(null))
    first = empty[0].copy()
    first[pivots] = targets[:rank]
    solutions = np.packbits(_chase(moles, first))[None]
    fewest = len(null) == 0 or 2 ** len(null) * n * n <= _MOST_COMPARED
    for vector in null if fewest else ():
        solutions = np.vstack([solutions, solutions ^ np.packbits(_chase(empty, vector))])
    best = solutions[np.bitwise_count(solutions).sum(axis=1).argmin()]
    return BoardSolution(
        True, np.unpackbits(best, count=n * n).reshape(n, n) > 0, len(null), fewest
    )


def _along(row: Array) -> Array:
    """The holes that hits flip within their own row, which runs along the first axis."""
    flipped = row.copy()
    flipped[1:] ^= row[:-1]
    flipped[:-1] ^= row[1:]
    return flipped


def _chase(moles: Array, first: Array) -> Array:
    """The hits that start with the bottom row `first`, and clear every row but the top."""
    hits = [np.zeros_like(first), first]
    for row in moles[:-1]:
        hits.append(row ^ _along(hits[-1]) ^ hits[-2])
    return np.array(hits[1:])


def _eliminate(matrix: Array) -> tuple[list[int], Array]:
    """The pivot columns of a square matrix, and the E for which E·matrix is in reduced form."""
    n = len(matrix)
    rows = np.packbits(np.hstack([matrix, np.eye(n, dtype=bool)]), axis=1)
    pivots: list[int] = []
    for column in range(n):
        rank = len(pivots)
        holding = np.flatnonzero(rows[:, column // 8] & (128 >> column % 8))
        if len(holding) and (pivot := holding[-1]) >= rank:
            rows[holding[:-1]] ^= rows[pivot]
            rows[[rank, pivot]] = rows[[pivot, rank]]
            pivots.append(column)
    return pivots, np.unpackbits(rows, axis=1)[:, n : 2 * n] > 0
