"""The compiled inner loop of the lasso: an active-set method that ends at the exact minimum.

It minimises ½‖y − Xβ‖² + l1·‖β‖₁ + ½·l2·‖β‖². With the signs s of the nonzero coefficients fixed,
that is a quadratic, whose minimum one Cholesky solve finds. The method walks towards it, drops a
column whose coefficient reaches 0 on the way, and on arriving admits the columns that break the
optimality conditions. Every walk lowers the objective, so no set of signs comes back.

The factor is updated in O(k²) as a column comes or goes. The gradient is taken from the residual,
not from XᵀX, so each walk also corrects the rounding errors of the last.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from foldpath.arrays import Array

SOLVED, FULL, STALLED = range(3)

TOLERANCE = 2e-14
"""The optimality conditions hold to a few times this share of ‖column‖·‖y‖."""
CANCELLED = 1e-6
"""A pivot below this share of its column's squared length is recomputed from the columns."""
_DEPENDENT = 1e-23
_MOST_CORRECTIONS = 12

_compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
_inner = njit(
    fastmath={"reassoc", "contract"},
    error_model="numpy",
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)


class State(NamedTuple):
    """A point on the path. The first k entries of `active` and rows of `factor` are in use.

    Attributes
    ----------
    columns : array of shape (n_columns, n_rows)
    gram : array of shape (n_columns, n_columns), or empty if its entries are to be computed
    lengths : array of shape (n_columns,)
    residual : array of shape (n_rows,)
    coef, signs : arrays of shape (n_columns,)
        A column is active exactly if its sign is not 0.
    active : array of int, of shape (n_columns,)
    factor : array of shape (capacity, capacity)
        Its lower triangle L has LLᵀ = XᵀX + l2·I on the active columns.
    work : array of shape (4, max(n_rows, n_columns))
    """

    columns: Array
    gram: Array
    lengths: Array
    residual: Array
    coef: Array
    signs: Array
    active: Array
    factor: Array
    work: Array


@_compiled
def descend(
    state: State, k: int, factored: int, l1: float, l2: float, size: float
) -> tuple[int, int]:
    """Move `state` to the minimum. Return the number of active columns and the outcome.

    `factor` must be right for the first `factored` of the `k` active columns. `size` is ‖y‖.
    """
    columns, _, lengths, residual, coef, signs, active, factor, work = state
    step, excess = work[0], work[1]
    for at in range(factored, k):
        if not _append(state, at, active[at], l2):
            return k, STALLED
    noise = TOLERANCE * size
    corrections = 0
    for _ in range(200 + 50 * len(coef)):
        settled = True
        for at in range(k):
            j = active[at]
            step[at] = _dot(columns[j], residual, len(residual)) - l1 * signs[j] - l2 * coef[j]
            settled &= abs(step[at]) <= noise * lengths[j] + TOLERANCE * l2 * abs(coef[j])
        if not settled:
            _forward(factor, step, k)
            _backward(factor, step, k)
            before = k
            k = _walk(state, k, 1.0)
            corrections = corrections + 1 if k == before else 0
            if corrections > _MOST_CORRECTIONS:
                break
            continue
        corrections = 0
        for j in range(len(coef)):
            excess[j] = 0.0
            if signs[j] == 0 and lengths[j] > 0:
                slope = _dot(columns[j], residual, len(residual))
                over = (abs(slope) - l1) / lengths[j]
                if over > 4 * noise:
                    excess[j] = over if slope > 0 else -over
        admitted = 0
        while admitted <= k // 4:
            j, worst = -1, 0.0
            for other in range(len(coef)):
                # The margin gives a tie to the first column, however the two were rounded.
                if abs(excess[other]) > worst:
                    j, worst = other, abs(excess[other]) * (1 + 1e-9) + noise
            if j < 0:
                break
            if k == len(factor):
                return k, FULL
            sign = 1.0 if excess[j] > 0 else -1.0
            excess[j] = 0.0
            if _append(state, k, j, l2):
                signs[j] = sign
                k += 1
                admitted += 1
            elif admitted:
                break
            elif _exchange(state, k, j, sign):
                if not _append(state, k - 1, j, l2):
                    return k, STALLED
                admitted = 1
                break
        if not admitted:
            return k, SOLVED
    return k, STALLED


@_inner
def _append(state: State, k: int, j: int, l2: float) -> bool:
    """Make column j row k of the factor, unless it depends on the first k active columns.

    In that case its coefficients on them are left in `work[0]`.
    """
    columns, gram, lengths, residual, _, _, active, factor, work = state
    row, n_rows = factor[k], len(residual)
    for at in range(k):
        i = active[at]
        row[at] = gram[j, i] if len(gram) else _dot(columns[j], columns[i], n_rows)
    _forward(factor, row, k)
    square = lengths[j] * lengths[j] + l2
    pivot = square - _dot(row, row, k)
    if pivot < CANCELLED * square:
        shares, rest, change = work[0], work[2], work[3]
        for i in range(n_rows):
            rest[i] = columns[j, i]
        for at in range(k):
            shares[at], row[at] = 0.0, 0.0
        for _ in range(3):
            for at in range(k):
                change[at] = _dot(columns[active[at]], rest, n_rows) - l2 * shares[at]
            _forward(factor, change, k)
            _add(row, 1.0, change, k)
            _backward(factor, change, k)
            _add(shares, 1.0, change, k)
            for at in range(k):
                _add(rest, -change[at], columns[active[at]], n_rows)
        pivot = _dot(rest, rest, n_rows) + l2 * (1 + _dot(shares, shares, k))
        if pivot < _DEPENDENT * square:
            return False
    row[k] = np.sqrt(pivot)
    active[k] = j
    return True


@_inner
def _exchange(state: State, k: int, j: int, sign: float) -> bool:
    """Let column j take over from those that it depends on, if the same fit then costs less."""
    step, signs, active = state.work[0], state.signs, state.active
    saved = 0.0
    for at in range(k):
        step[at] *= -sign
        saved -= step[at] * signs[active[at]]
    if saved < 1 + 1e-9:
        return False
    # One coefficient changes by a known share of the distance, which `_walk` does not report.
    witness = 0
    for at in range(k):
        if -step[at] * signs[active[at]] > -step[witness] * signs[active[witness]]:
            witness = at
    i, rate = active[witness], step[witness]
    start = state.coef[i]
    _walk(state, k, np.inf)
    state.coef[j], signs[j] = sign * (state.coef[i] - start) / rate, sign
    _add(state.residual, -state.coef[j], state.columns[j], len(state.residual))
    active[k - 1] = j
    return True


@_inner
def _walk(state: State, k: int, distance: float) -> int:
    """Go `distance` along `work[0]`, or until a coefficient reaches 0 and its column leaves."""
    columns, _, _, residual, coef, signs, active, factor, work = state
    step, leaving = work[0], -1
    for at in range(k):
        j = active[at]
        if step[at] * signs[j] < 0 and abs(coef[j]) <= distance * abs(step[at]):
            distance, leaving = abs(coef[j] / step[at]), at
    for at in range(k if distance > 0 else 0):
        coef[active[at]] += distance * step[at]
        _add(residual, -distance * step[at], columns[active[at]], len(residual))
    if leaving < 0:
        return k
    coef[active[leaving]], signs[active[leaving]] = 0.0, 0.0
    # Without its row the factor has one diagonal too many, which plane rotations remove.
    cosines, sines = work[2], work[3]
    for at in range(leaving, k - 1):
        active[at] = active[at + 1]
        row, old = factor[at], factor[at + 1]
        for i in range(leaving):
            row[i] = old[i]
        carried = old[leaving]
        for i in range(leaving, at):
            row[i] = cosines[i] * carried + sines[i] * old[i + 1]
            carried = cosines[i] * old[i + 1] - sines[i] * carried
        row[at] = np.hypot(carried, old[at + 1])
        cosines[at], sines[at] = carried / row[at], old[at + 1] / row[at]
    return k - 1


@_inner
def _forward(factor: Array, vector: Array, k: int) -> None:
    for at in range(k):
        vector[at] = (vector[at] - _dot(factor[at], vector, at)) / factor[at, at]


@_inner
def _backward(factor: Array, vector: Array, k: int) -> None:
    for at in range(k - 1, -1, -1):
        vector[at] /= factor[at, at]
        _add(vector, -vector[at], factor[at], at)


@_inner
def _dot(left: Array, right: Array, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += left[i] * right[i]
    return total


@_inner
def _add(target: Array, multiple: float, source: Array, count: int) -> None:
    for i in range(count):
        target[i] += multiple * source[i]
