"""The compiled inner loop of the lasso: an active-set method that ends at the exact minimum.

It minimises ½‖y − Xβ‖² + l1·‖β‖₁ + ½·l2·‖β‖². With the signs s of the nonzero coefficients fixed,
that is a quadratic, whose minimum one Cholesky solve finds. The method walks towards it, drops a
column whose coefficient reaches 0 on the way, and on arriving admits the columns that break the
optimality conditions. Every walk lowers the objective, so no set of signs comes back.

The factor is updated in O(k²) as a column comes or goes. The gradient is taken from the residual,
not from XᵀX, so each walk also corrects the rounding errors of the last. After a walk that stops
at a fraction t of its length, the gradient is simply 1 − t times what it was.
"""

from typing import NamedTuple

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.compiled import entry, inner

SOLVED, FULL, STALLED = range(3)

_TOLERANCE = 2e-14
"""The optimality conditions hold to a few times this share of ‖column‖·‖y‖."""
_CANCELLED = 1e-6
"""A pivot below this share of its column's squared length is recomputed from the columns."""
_DEPENDENT = 1e-23
_MOST_CORRECTIONS = 12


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
    work : array of shape (5, max(n_rows, n_columns))
    slopes, owed : arrays of shape (n_columns,)
        The active columns' downhill gradient, and the changes not yet applied to `residual`.
    seen, seen_at : arrays of shapes (n_columns,) and (n_rows,)
        What `screen` last found, and for which residual.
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
    slopes: Array
    owed: Array
    seen: Array
    seen_at: Array


def empty_state(columns: Array, y: Array, capacity: int, gram: Array | None = None) -> State:
    """The point where every coefficient is 0, with room for `capacity` active columns."""
    count = len(columns)
    return State(
        columns,
        np.empty((0, 0)) if gram is None else gram,
        lengths=np.sqrt(np.einsum("ij,ij->i", columns, columns)),
        residual=y.copy(),
        coef=np.zeros(count),
        signs=np.zeros(count),
        active=np.zeros(count, dtype=np.intp),
        factor=np.zeros((capacity, capacity)),
        work=np.zeros((5, max(columns.shape))),
        slopes=np.zeros(count),
        owed=np.zeros(count),
        seen=np.zeros(count),
        seen_at=np.zeros(len(y)),
    )


@entry
def descend(
    state: State, k: int, factored: int, l1: float, l2: float, size: float
) -> tuple[int, int]:
    """Move `state` to the minimum. Return the number of active columns and the outcome.

    `factor` must be right for the first `factored` of the `k` active columns. `size` is ‖y‖.
    """
    columns, _, lengths, residual, coef, signs, active, factor, work, slopes, _, _, _ = state
    step, noise, corrections = work[0], _TOLERANCE * size, 0
    waiting, k = k, factored
    for at in range(factored, waiting):
        j = active[at]
        if _append(state, k, j, l2):
            k += 1
        else:
            _add(residual, coef[j], columns[j], len(residual))
            coef[j], signs[j] = 0.0, 0.0
    for _ in range(200 + 50 * len(coef)):
        settled = True
        for at in range(k):
            j = active[at]
            slopes[j] = _dot(columns[j], residual, len(residual)) - l1 * signs[j] - l2 * coef[j]
            settled &= abs(slopes[j]) <= noise * lengths[j] + _TOLERANCE * l2 * abs(coef[j])
        if settled:
            corrections = 0
            k, changed = _admit(state, k, l1, l2, noise)
            if not changed:
                return k, FULL if k == len(factor) < len(coef) else SOLVED
            continue
        before, walked, left = k, -1, 1.0
        while walked != k:
            for at in range(k):
                step[at] = left * slopes[active[at]]
            _forward(factor, step, k)
            _backward(factor, step, k)
            walked = k
            k, gone = _walk(state, k, 1.0)
            left *= 1 - gone
        _follow(state)
        corrections = corrections + 1 if k == before else 0
        if corrections > _MOST_CORRECTIONS:
            break
    return k, STALLED


@entry
def screen(
    columns: Array, lengths: Array, residual: Array, least: float, seen: Array, seen_at: Array
) -> None:
    """Set `seen` to each column's product with the residual, or to a bound that is at most `least`.

    It must hold such values for the residual `seen_at`, which is updated too; both may start at 0.
    If r = a·r₀ + e, then |xᵀr| ≤ |a|·|xᵀr₀| + ‖x‖‖e‖. Along a path the residual shrinks more than
    it turns, so this spares reading most columns of a wide table.
    """
    n_rows = len(residual)
    square = _dot(seen_at, seen_at, n_rows)
    share, turn = _dot(residual, seen_at, n_rows) / square if square > 0 else 0.0, 0.0
    for i in range(n_rows):
        turn += (residual[i] - share * seen_at[i]) ** 2
        seen_at[i] = residual[i]
    turn = np.sqrt(turn) + _TOLERANCE * np.sqrt(_dot(residual, residual, n_rows))
    for j in range(len(seen)):
        seen[j] = abs(share * seen[j]) + turn * lengths[j]
    for j in range(len(seen)):  # apart from the first loop, which can then use vector instructions
        if seen[j] > least:
            seen[j] = _dot(columns[j], residual, n_rows)


@inner
def _admit(state: State, k: int, l1: float, l2: float, noise: float) -> tuple[int, bool]:
    """Activate, at 0, the columns that most violate the optimality conditions."""
    columns, _, lengths, residual, _, signs, _, factor, work, _, _, seen, seen_at = state
    excess, violators, count, before = work[1], work[4], 0, k
    screen(columns, lengths, residual, l1, seen, seen_at)
    for j in range(len(signs)):
        slope = seen[j]
        if abs(slope) > l1 + 4 * noise * lengths[j] and signs[j] == 0:
            excess[count] = (slope - l1 if slope > 0 else slope + l1) / lengths[j]
            violators[count] = j
            count += 1
    while k <= before + before // 4 and k < len(factor):
        at = _largest(excess, count, noise)
        if at < 0:
            break
        j, sign = int(violators[at]), 1.0 if excess[at] > 0 else -1.0
        excess[at] = 0.0
        if _append(state, k, j, l2):
            signs[j] = sign
            k += 1
        elif k > before:
            break
        elif _exchange(state, k, j, sign):
            _append(state, k - 1, j, l2)
            return k, True
    return k, k > before


@inner
def _largest(values: Array, count: int, noise: float) -> int:
    """The position of the largest absolute value, or -1 if all are 0."""
    found, largest = -1, 0.0
    for at in range(count):
        # The margin gives a tie to the first, however the two were rounded.
        if abs(values[at]) > largest:
            found, largest = at, abs(values[at]) * (1 + 1e-9) + noise
    return found


@inner
def _append(state: State, k: int, j: int, l2: float) -> bool:
    """Write column j as row k of the factor. False if it depends on the first k active columns.

    In that case its coefficients on them are left in `work[0]`.
    """
    columns, gram, lengths, residual, _, _, active, factor, work, _, _, _, _ = state
    row, n_rows = factor[k], len(residual)
    for at in range(k):
        i = active[at]
        row[at] = gram[j, i] if len(gram) else _dot(columns[j], columns[i], n_rows)
    _forward(factor, row, k)
    square = lengths[j] * lengths[j] + l2
    pivot = square - _dot(row, row, k)
    if pivot < _CANCELLED * square:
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
    row[k] = np.sqrt(max(pivot, _DEPENDENT * square))
    active[k] = j
    return pivot > _DEPENDENT * square


@inner
def _exchange(state: State, k: int, j: int, sign: float) -> bool:
    """Swap a dependent column j into the active set, if the same fit then has a lower penalty."""
    step, signs, active = state.work[0], state.signs, state.active
    saved = 0.0
    for at in range(k):
        step[at] *= -sign
        saved -= step[at] * signs[active[at]]
    if saved < 1 + 1e-9:
        return False
    state.coef[j], signs[j] = sign * _walk(state, k, np.inf)[1], sign
    state.owed[j] = state.coef[j]
    _follow(state)
    return True


@inner
def _walk(state: State, k: int, distance: float) -> tuple[int, float]:
    """Go `distance` along `work[0]`, or until a coefficient reaches 0 and its column leaves.

    Return the number of active columns and the distance gone.
    """
    _, _, _, _, coef, signs, active, factor, work, _, owed, _, _ = state
    step, leaving = work[0], -1
    for at in range(k):
        j = active[at]
        if step[at] * signs[j] < 0 and abs(coef[j]) <= distance * abs(step[at]):
            distance, leaving = abs(coef[j] / step[at]), at
    for at in range(k if distance > 0 else 0):
        coef[active[at]] += distance * step[at]
        owed[active[at]] += distance * step[at]
    if leaving < 0:
        return k, distance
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
    return k - 1, distance


@inner
def _follow(state: State) -> None:
    """Apply the pending coefficient changes, `owed`, to the residual."""
    columns, residual, owed = state.columns, state.residual, state.owed
    for j in range(len(owed)):
        if owed[j] != 0:
            _add(residual, -owed[j], columns[j], len(residual))
            owed[j] = 0.0


@inner
def _forward(factor: Array, vector: Array, k: int) -> None:
    for at in range(k):
        vector[at] = (vector[at] - _dot(factor[at], vector, at)) / factor[at, at]


@inner
def _backward(factor: Array, vector: Array, k: int) -> None:
    for at in range(k - 1, -1, -1):
        vector[at] /= factor[at, at]
        _add(vector, -vector[at], factor[at], at)


@inner
def _dot(left: Array, right: Array, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += left[i] * right[i]
    return total


@inner
def _add(target: Array, multiple: float, source: Array, count: int) -> None:
    for i in range(count):
        target[i] += multiple * source[i]
