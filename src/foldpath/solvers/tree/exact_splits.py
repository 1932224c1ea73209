"""The compiled loops that grow one tree by trying every split of its sorted columns."""

import numpy as np
from numba import njit

from foldpath.arrays import Array

_TIE = 1e-12
"""Gains closer than this share of the node's total are equal."""
_FEATURE, _LEFT, _PARENT, _DEPTH, _START, _COUNT = range(6)

# Not `compiled.inner`: reordered sums would let rounding decide between tied splits.
_inner = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)


@njit(cache=True, nogil=True, error_model="numpy")
def grow_nodes(
    table: tuple[Array, Array, Array],
    y: Array,
    weights: Array,
    rules: tuple[bool, bool, int, int, float],
    logs: Array,
    tree: tuple[Array, Array, Array],
) -> int:
    """Fill the tree's arrays, depth first so that small nodes stay in the cache."""
    values, reach, order = table
    regression, entropy, max_depth, min_leaf, min_variance = rules
    links, threshold, value = tree
    n_columns, n_rows = order.shape
    residuals = np.empty(y.shape)
    sums = np.empty((3, value.shape[1]))
    side, spare = np.empty(n_rows, np.uint8), np.empty(n_rows, np.uint32)
    stack = np.empty(max_depth + 2, np.int64)
    links[0, _PARENT], links[0, _DEPTH], links[0, _START], links[0, _COUNT] = -1, 0, 0, n_rows
    stack[0], waiting, size = 0, 1, 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        depth, start, count = links[node, _DEPTH], links[node, _START], links[node, _COUNT]
        end = start + count
        links[node, _FEATURE] = links[node, _LEFT] = -1
        if regression:
            weight, total = _centre(order[0, start:end], y, weights, value[node], residuals)
        else:
            weight, total = _tally(order[0, start:end], y, weights, value[node], sums[2])
        pure = total <= min_variance * weight * y.shape[1]
        best, n_left = -np.inf, np.int64(0)
        for column in range(0 if pure or depth == max_depth or count < 2 * min_leaf else n_columns):
            rows, x, limit = order[column, start:end], values[column], reach[column]
            if x[rows[-1]] <= limit[rows[0]]:
                continue
            scan = (rows, x, limit, weights, weight, min_leaf, best, _TIE * total)
            if regression:
                gain, position = _scan_targets(scan, residuals, sums[0])
            else:
                gain, position = _scan_classes(scan, y, sums, entropy, logs)
            if position:
                best, n_left, links[node, _FEATURE] = gain, position, column
        if not n_left:
            continue
        rows, x = order[links[node, _FEATURE], start:end], values[links[node, _FEATURE]]
        low, high = x[rows[n_left - 1]], x[rows[n_left]]
        threshold[node] = low / 2 + high / 2 if low / 2 + high / 2 < high else low
        # Leaves need their rows listed only once.
        _divide(order, n_columns if depth + 1 < max_depth else 1, start, rows, n_left, side, spare)
        links[node, _LEFT] = size
        links[size, _START], links[size, _COUNT] = start, n_left
        links[size + 1, _START], links[size + 1, _COUNT] = start + n_left, count - n_left
        for child in (size + 1, size):
            links[child, _PARENT], links[child, _DEPTH], stack[waiting] = node, depth + 1, child
            waiting += 1
        size += 2
    return size


@_inner
def _centre(
    rows: Array, y: Array, weights: Array, mean: Array, residuals: Array
) -> tuple[float, float]:
    """Set the node's `mean` and weighted `residuals`. Return its weight and sum of squares."""
    weight = squares = 0.0
    for target in range(y.shape[1]):
        # Summing from one of the values makes the mean of equal values exact.
        origin, weight, total = y[rows[0], target], 0.0, 0.0
        for row in rows:
            weight += weights[row]
            total += weights[row] * (y[row, target] - origin)
        mean[target] = origin + total / weight
        for row in rows:
            residual = y[row, target] - origin - total / weight
            residuals[row, target] = weights[row] * residual
            squares += weights[row] * residual * residual
    return weight, squares


@_inner
def _tally(
    rows: Array, y: Array, weights: Array, shares: Array, totals: Array
) -> tuple[float, float]:
    """Set each class's `shares` and `totals`. Return the weight, and that again unless pure."""
    weight, mixed = 0.0, False
    for row in rows:
        weight += weights[row]
        shares[int(y[row, 0])] += weights[row]
        mixed |= y[row, 0] != y[rows[0], 0]
    for label in range(len(shares)):
        totals[label] = shares[label]
        shares[label] /= weight
    return weight, weight if mixed else 0.0


_Scan = tuple[Array, Array, Array, Array, float, int, float, float]


@_inner
def _scan_targets(scan: _Scan, residuals: Array, left: Array) -> tuple[float, int]:
    """The column's gain and number of left rows, or 0 rows if no split beats the best so far.

    The residuals sum to s on the left and -s on the right, so the sum of squares falls by
    ‖s‖² W / (W_left W_right).
    """
    rows, x, reach, weights, weight, min_leaf, best, tie = scan
    for target in range(len(left)):
        left[target] = 0.0
    position, on_left, first = 0, 0.0, 0.0
    for index in range(len(rows) - min_leaf):
        row = rows[index]
        on_left += weights[row]
        first += residuals[row, 0]  # in a register, since there is seldom another
        squares, product = first * first, on_left * (weight - on_left)
        for target in range(1, len(left)):
            left[target] += residuals[row, target]
            squares += left[target] * left[target]
        # Few splits beat the best, so only those pay for a division and a look at their values.
        better = squares * weight > (best + tie) * product
        if better and product > 0 and index + 1 >= min_leaf and x[rows[index + 1]] > reach[row]:
            best, position = squares * weight / product, index + 1
    return best, position


@_inner
def _scan_classes(
    scan: _Scan, y: Array, sums: Array, entropy: bool, logs: Array
) -> tuple[float, int]:
    """As `_scan_targets`, for classes.

    A side with class totals c scores Σc² / W (Gini) or Σ c ln c - W ln W (entropy). Moving a row
    changes one term of each side's sum, so the cost does not grow with the number of classes.
    """
    rows, x, reach, weights, weight, min_leaf, best, tie = scan
    position, on_left, left, right = 0, 0.0, 0.0, 0.0
    for code in range(sums.shape[1]):
        sums[0, code], sums[1, code] = 0.0, sums[2, code]
        right += _term(sums[2, code], entropy, logs)
    for index in range(len(rows) - min_leaf):
        row = rows[index]
        label, moved = np.uint32(y[row, 0]), weights[row]
        was_left, was_right = sums[0, label], sums[1, label]
        sums[0, label], sums[1, label] = was_left + moved, was_right - moved
        left += _term(was_left + moved, entropy, logs) - _term(was_left, entropy, logs)
        right += _term(was_right - moved, entropy, logs) - _term(was_right, entropy, logs)
        on_left += moved
        on_right = weight - on_left
        if entropy:
            score = left + right - _term(on_left, entropy, logs) - _term(on_right, entropy, logs)
            product = 1.0
        else:
            score, product = left * on_right + right * on_left, on_left * on_right
        better = score > (best + tie) * product
        if better and on_right > 0 and index + 1 >= min_leaf and x[rows[index + 1]] > reach[row]:
            best, position = score / product, index + 1
    return best, position


@_inner
def _term(total: float, entropy: bool, logs: Array) -> float:
    if not entropy:
        return total * total
    if len(logs):
        return logs[np.uint64(np.int64(total))]
    return total * np.log(total) if total > 0 else 0.0


@_inner
def _divide(
    order: Array, n_columns: int, start: int, rows: Array, n_left: int, side: Array, spare: Array
) -> None:
    """Move the first `n_left` of `rows` to the front of each column's list, keeping its order."""
    for index in range(len(rows)):
        side[rows[index]] = index < n_left
    for column in range(n_columns):
        listed = order[column, start : start + len(rows)]
        kept = np.uint64(0)
        for index in range(np.uint64(len(listed))):
            # Writing to both sides avoids a branch that the processor could not predict.
            listed[kept] = spare[index - kept] = row = listed[index]
            kept += side[row]
        for index in range(np.uint64(len(listed)) - kept):
            listed[kept + index] = spare[index]
