"""The best-fitting subset of each size, by branch and bound.

A node of the tree has some columns fixed in the fit and the rest free, and holds the QR triangle of
the free ones with the fixed ones taken out. Fixing the first free column deletes the triangle's
first row and column. Leaving it out deletes a column, and Givens rotations restore the triangle in
O(free²) operations. All of that is orthogonal, so rounding errors do not grow along the tree.

No subset below a node fits better than all the node's columns together, and leaving out a set D of
them adds at least λ·Σ βⱼ² over D, where β are the node's coefficients and λ is the least eigenvalue
of the columns' correlation matrix. A node is skipped if that bound beats the best so far at no
size. The worst case, many columns of equal use, is still exponential.
"""

import numpy as np
from scipy.linalg import svdvals

from foldpath.arrays import Array
from foldpath.solvers.compiled import entry, inner
from foldpath.solvers.least_squares import Reduced
from foldpath.solvers.subsets.stepwise import TIE, backward_order, forward_order, triangle_of

_MOST_RANKED = 256
"""Ranking more columns than this would take longer than any search that is allowed on them."""


def best_subsets(problem: Reduced, sizes: list[int], budget: float) -> list[Array] | None:
    """For each size, the independent columns of the subset with the least training error.

    Ties go to forward search's subset, then to the first found, in an order that does not depend
    on `sizes`. The result is None if the search needs more than `budget` operations.
    """
    greedy = forward_order(problem, max(sizes) + 1)
    found = {size: greedy[:size] for size in sizes}
    open_sizes = [size for size in found if 1 < size < len(greedy)]
    if not open_sizes:
        return [found[size] for size in sizes]

    tie = TIE * float(np.linalg.norm(problem.targets))
    along = triangle_of(problem, greedy)[:, -1]
    bars = np.full(max(open_sizes) + 1, -1.0)
    for size in open_sizes:
        bars[size] = max(np.linalg.norm(along[size:]) - tie, 0) ** 2

    # With the most useful columns first, the largest branches are those that lack them.
    order = np.flatnonzero(problem.noise < 1)
    if len(order) <= _MOST_RANKED:
        ranked = backward_order(problem)
        order = np.concatenate([ranked, np.setdiff1d(order, ranked)])
    root = triangle_of(problem, order)
    triangles = np.zeros((len(bars) - 1, *root.shape))
    triangles[0] = root
    floors = np.tile(problem.noise[order] ** 2, (len(triangles), 1))
    winners = np.full((len(bars), len(bars)), -1)
    room = np.zeros(len(triangles), np.intp), np.zeros((2, root.shape[1]))
    eigenvalue = _least_eigenvalue(root)
    if not _search(triangles, floors, bars, winners, eigenvalue, tie, float(budget), *room):
        return None
    found |= {size: order[winners[size, :size]] for size in open_sizes if winners[size, 0] >= 0}
    return [found[size] for size in sizes]


def _least_eigenvalue(root: Array) -> float:
    """A little under the true value, and 0 where coefficients are too inexact to bound with."""
    count = root.shape[1] - 1
    if count > min(len(root), _MOST_RANKED):
        return 0.0
    return max(float(svdvals(root[:count, :count], check_finite=False)[-1]) ** 2 - 1e-7, 0.0)


@entry
def _search(
    triangles: Array,
    floors: Array,
    bars: Array,
    winners: Array,
    eigenvalue: float,
    tie: float,
    budget: float,
    starts: Array,
    scratch: Array,
) -> bool:
    """Walk the tree depth first, lowering `bars`, the squared error to beat at each size.

    The node with k fixed columns is `triangles[k]`, from column `starts[k]` on. A column that is
    shorter than its `floors` depends on the fixed ones.
    """
    _, n_rows, width = triangles.shape
    end = width - 1
    level, returning = starts[0], False
    while level >= 0 and budget > 0:
        node, floor = triangles[level], floors[level]
        if returning:
            _leave_out(node, starts[level], min(n_rows - level, width - starts[level]))
            starts[level] += 1
        start = starts[level]
        free = end - start
        height = min(n_rows - level, free + 1)
        budget -= 2 * (free + 8) * (height + 8)
        largest = _largest_open(node, start, height, level, bars, eigenvalue, scratch)
        returning = True
        if largest == level:
            level -= 1
            continue

        # With one size left, price every free column here instead of bringing each to the front.
        last = largest == level + 1
        stop = end if last else start + 1
        column = _improve(node, floor, start, stop, height, bars[level + 1 :], tie, scratch)
        if column >= 0:
            for fixed in range(level):
                winners[level + 1, fixed] = starts[fixed]
            winners[level + 1, level] = column
        if last:
            level -= 1
        elif node[0, start] ** 2 > floor[start]:
            _fix(node, floor, start, height, triangles[level + 1], floors[level + 1])
            level += 1
            starts[level], returning = start + 1, False
    return level < 0


@inner
def _largest_open(
    node: Array, start: int, height: int, level: int, bars: Array, eigenvalue: float, scratch: Array
) -> int:
    """The largest size at which a subset below this node might win, or `level` if there is none."""
    end = node.shape[1] - 1
    free = end - start
    bound = node[free, end] ** 2 if height > free else 0.0
    size = min(level + free, len(bars) - 1)
    while size > level and bound >= bars[size]:
        size -= 1
    if size <= level + 1 or eigenvalue == 0:
        return size
    coef, rising = scratch[0], scratch[1]
    for row in range(free - 1, -1, -1):
        value, later, known = node[row, end], node[row, start + row + 1 : end], coef[row + 1 :]
        for column in range(len(later)):
            value -= later[column] * known[column]
        coef[row] = value / node[row, start + row]
        place = free - 1 - row
        while place > 0 and rising[place - 1] > coef[row] ** 2:
            rising[place] = rising[place - 1]
            place -= 1
        rising[place] = coef[row] ** 2
    for dropped in range(free):
        if level + free - dropped <= size and bound < bars[level + free - dropped]:
            return level + free - dropped
        bound += eigenvalue * rising[dropped]
    return level


@inner
def _improve(
    node: Array,
    floor: Array,
    start: int,
    stop: int,
    height: int,
    bar: Array,
    tie: float,
    scratch: Array,
) -> int:
    """The free column before `stop` whose fixing lowers `bar[0]` the most, or -1 if none does."""
    squares, products = scratch[0], scratch[1]
    for column in range(start, stop):
        squares[column] = products[column] = 0.0
    total = 0.0
    for row in range(height):
        target = node[row, -1]
        total += target * target
        if start + row < stop:
            values = node[row, start + row : stop]
            own, shared = squares[start + row :], products[start + row :]
            for column in range(len(values)):
                own[column] += values[column] * values[column]
                shared[column] += values[column] * target
    winner = -1
    for column in range(start, stop):
        slope = products[column] / squares[column]
        estimate = total * (1 - 1e-12) - slope * products[column]
        if squares[column] > floor[column] and estimate < bar[0]:
            error = 0.0  # summed afresh, since that difference loses a close fit's digits
            for row in range(height):
                value = node[row, column] if row <= column - start else 0.0
                error += (node[row, -1] - slope * value) ** 2
            if error < bar[0]:
                bar[0], winner = max(np.sqrt(error) - tie, 0.0) ** 2, column
    return winner


@inner
def _fix(node: Array, floor: Array, start: int, height: int, child: Array, floors: Array) -> None:
    """Write the node in which the first free column is fixed."""
    for row in range(1, height):
        source, copy = node[row, start + row :], child[row - 1, start + row :]
        for column in range(len(source)):
            copy[column] = source[column]
    carried = floor[start] / node[0, start] ** 2
    for column in range(start + 1, len(floor)):
        floors[column] = floor[column] + carried * node[0, column] ** 2


@inner
def _leave_out(node: Array, start: int, height: int) -> None:
    """Make the node triangular without its first free column."""
    for row in range(height - 1):
        upper, lower = node[row, start + 1 + row :], node[row + 1, start + 1 + row :]
        length = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
        if length > 0:
            cosine, sine = upper[0] / length, lower[0] / length
            for column in range(len(upper)):
                above, below = upper[column], lower[column]
                upper[column] = cosine * above + sine * below
                lower[column] = cosine * below - sine * above
