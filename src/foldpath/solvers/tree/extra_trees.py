"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006) on binned columns.

A node draws some columns, draws one cut in each between its rows' lowest and highest bins, and
keeps the cut that most lowers the squared error. For classes that is the error of their indicators,
or the Gini impurity.

A node's random numbers come from its parent's alone. So the forest that stops at nodes of m rows is
any finer forest cut there, and one descent predicts for every m.
"""

from typing import TypedDict

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.compiled import entry, inner
from foldpath.solvers.tree.bins import Bins, encode

_NODE, _START, _END, _SEED = range(4)
_TIE = 1e-10
"""Gains this close are equal, so that rounding does not choose between two columns."""


class Forest(TypedDict):
    """The nodes of all the trees, one tree after another, and the index of each tree's `root`.

    A row goes `jump` nodes on if its bin in column `feature` is at most `cut`, and otherwise one
    further. A leaf's `jump` is 0. `size` is the weight of a node's training rows, and `value`, of
    shape (n_nodes, n_outputs), is their mean less `centre`, over `scale`. `starts` and `edges` are
    those of the `Bins`.
    """

    starts: Array
    edges: Array
    centre: float
    scale: float
    root: Array
    jump: Array
    feature: Array
    cut: Array
    size: Array
    value: Array


def grow_forest(
    bins: Bins,
    y: Array,
    n_classes: int,
    weights: Array,
    *,
    n_trees: int,
    n_tried: int,
    min_split: int,
    seed: int,
) -> Forest:
    """Grow trees that try `n_tried` columns in each node whose weight is at least `min_split`."""
    codes, (n_rows, n_columns) = bins.codes.T.copy(), bins.codes.shape
    centre = 0.0 if n_classes else float(np.average(y, weights=weights))
    scale = 1.0 if n_classes else float(np.abs(y - centre).max()) or 1.0
    most, y = 2 * n_rows, (y - centre) / scale
    nodes = (
        np.empty(most, np.uint32),
        np.empty(most, np.uint32),
        np.empty(most, np.uint8),
        np.empty(most, np.float32),
        np.empty((most, max(1, n_classes)), np.float32),
    )
    space = (
        np.empty((n_rows + 1, 4), np.int64),
        np.empty((2, n_rows), np.uint32),
        np.empty((3, n_rows)),
        np.zeros((2, max(1, n_classes))),
        np.empty((2, n_columns), np.uint32),
    )
    trees = []
    for own_seed in np.random.default_rng(seed).integers(2**62, size=n_trees).tolist():
        count = _grow(codes, y, n_classes, weights, n_tried, min_split, own_seed, *space, *nodes)
        trees.append([each[:count].copy() for each in nodes])
    jump, feature, cut, size, value = map(np.concatenate, zip(*trees, strict=True))
    return Forest(
        starts=bins.starts,
        edges=bins.edges[: bins.starts[-1]],
        centre=centre,
        scale=scale,
        root=np.cumsum([0, *(len(tree[0]) for tree in trees[:-1])]),
        jump=jump,
        feature=feature,
        cut=cut,
        size=size,
        value=value,
    )


def forest_means(forest: Forest, X: Array, sizes: Array, min_splits: Array) -> Array:
    """The means of the first trees, cut at small nodes: (n_sizes, n_splits, n_rows, n_outputs).

    Both `sizes` and `min_splits` must rise.
    """
    codes, sizes = encode(X, forest["starts"], forest["edges"]), sizes.clip(0, len(forest["root"]))
    nodes = forest["jump"], forest["feature"], forest["cut"], forest["size"], forest["value"]
    sums = np.zeros((len(sizes), len(X), len(min_splits), forest["value"].shape[1]))
    for own, roots in zip(sums, np.split(forest["root"], sizes), strict=False):
        _add_nodes(roots, *nodes, codes, min_splits.astype(float), own)
    means = sums.cumsum(axis=0).swapaxes(1, 2) / sizes[:, None, None, None]
    return forest["centre"] + forest["scale"] * means


@inner
def _next(state: int) -> int:
    """The next state of a linear congruential generator, whose high bits are the random ones."""
    return state * 6364136223846793005 + 1442695040888963407


@inner
def _below(state: int, count: int) -> int:
    return ((state >> 33) & 0x7FFFFFFF) * count >> 31


@entry
def _grow(
    codes: Array,
    y: Array,
    n_classes: int,
    weights: Array,
    n_tried: int,
    min_split: int,
    seed: int,
    stack: Array,
    lists: Array,
    amounts: Array,
    by_class: Array,
    columns: Array,
    jump: Array,
    feature: Array,
    cut: Array,
    size: Array,
    value: Array,
) -> int:
    """Write one tree's nodes, and return their number. `codes` has a row for each column."""
    rows, spare, totals = lists[0], lists[1], by_class[0]
    for row in range(len(rows)):
        rows[row] = row
    for column in range(len(codes)):
        columns[0, column] = column
    stack[0, _NODE], stack[0, _START], stack[0, _END], stack[0, _SEED] = 0, 0, len(rows), seed
    top, count = 0, 1
    while top >= 0:
        node, start, end = stack[top, _NODE], stack[top, _START], stack[top, _END]
        own, state = rows[start:end], stack[top, _SEED]
        total, weight, mixed = _gather(own, y, weights, amounts, totals[:n_classes])
        for output in range(len(totals)):
            value[node, output] = (totals[output] if n_classes else total) / weight
        size[node], jump[node], feature[node], cut[node] = weight, 0, 0, 0
        column = -1
        if mixed and size[node] >= min_split:
            column, last, state = _draw_split(
                codes, own, amounts, by_class, total, weight, n_tried, state, columns, spare
            )
        if column < 0:
            top -= 1
            continue
        jump[node], feature[node], cut[node] = count - node, column, last
        kept, bins = np.uint64(0), codes[column]
        for index in range(np.uint64(len(own))):
            own[kept] = spare[index - kept] = row = own[index]
            kept += np.uint64(bins[row] <= last)
        for index in range(np.uint64(len(own)) - kept):
            own[kept + index] = spare[index]
        middle = start + np.int64(kept)
        stack[top, _NODE], stack[top, _START], stack[top, _SEED] = count + 1, middle, state
        top += 1
        stack[top, _NODE], stack[top, _START], stack[top, _END] = count, start, middle
        stack[top, _SEED] = _next(state ^ (state >> 29))
        count += 2
    return count


@inner
def _gather(
    rows: Array, y: Array, weights: Array, amounts: Array, totals: Array
) -> tuple[float, float, bool]:
    """Copy a node's weighted targets, weights and targets to `amounts`, and total each class.

    Return the sums of the first two, and whether the targets differ.
    """
    total, weight, mixed = 0.0, 0.0, False
    for label in range(len(totals)):
        totals[label] = 0.0
    for index in range(len(rows)):
        target, share = y[rows[index]], weights[rows[index]]
        mixed |= target != y[rows[0]]
        if len(totals):
            totals[np.uint32(target)] += share
        amounts[0, index], amounts[1, index], amounts[2, index] = share * target, share, target
        total, weight = total + share * target, weight + share
    return total, weight, mixed


@inner
def _draw_split(
    codes: Array,
    rows: Array,
    amounts: Array,
    by_class: Array,
    total: float,
    weight: float,
    n_tried: int,
    state: int,
    columns: Array,
    bins: Array,
) -> tuple[int, int, int]:
    """The best drawn column, or -1 if all are constant; its last bin on the left; the new state."""
    order, swaps, drawn = columns[0], columns[1], 0
    best, found, last = -1.0, -1, 0
    while n_tried and drawn < len(order):
        state = _next(state)
        swaps[drawn] = other = drawn + _below(state, len(order) - drawn)
        order[drawn], order[other] = order[other], order[drawn]
        column, low, high = order[drawn], 255, 0
        drawn += 1
        for index in range(len(rows)):
            bins[index] = code = codes[column, rows[index]]
            low, high = min(low, code), max(high, code)
        if low == high:
            continue
        state, n_tried = _next(state), n_tried - 1
        limit, left, share = low + _below(state, high - low), 0.0, 0.0
        for index in range(len(rows)):
            left += amounts[0, index] * (bins[index] <= limit)
            share += amounts[1, index] * (bins[index] <= limit)
        gain = (left * weight - total * share) ** 2
        if by_class.shape[1] > 2:  # with two, the target is itself an indicator
            gain, lefts = 0.0, by_class[1]
            for index in range(len(rows)):
                lefts[np.uint32(amounts[2, index])] += amounts[1, index] * (bins[index] <= limit)
            for label in range(len(lefts)):
                gain += (lefts[label] * weight - by_class[0, label] * share) ** 2
                lefts[label] = 0.0
        gain /= max(share * (weight - share), 1e-300)
        if gain > best:
            best, found, last = gain * (1 + _TIE) + (_TIE * weight) ** 2, column, limit
    for index in range(drawn - 1, -1, -1):  # so that no node's draws depend on another's
        order[index], order[swaps[index]] = order[swaps[index]], order[index]
    return found, last, state


@entry
def _add_nodes(
    roots: Array,
    jump: Array,
    feature: Array,
    cut: Array,
    size: Array,
    value: Array,
    codes: Array,
    min_splits: Array,
    sums: Array,
) -> None:
    for root in roots:
        for row in range(len(codes)):
            node = np.uint64(root)
            for index in range(len(min_splits) - 1, -1, -1):
                while jump[node] and size[node] >= min_splits[index]:
                    node += np.uint64(jump[node]) + np.uint64(codes[row, feature[node]] > cut[node])
                for output in range(value.shape[1]):
                    sums[row, index, output] += value[node, output]
