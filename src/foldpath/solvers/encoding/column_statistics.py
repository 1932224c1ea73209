"""The weighted means, deviations and commonest levels of a table's columns."""

import numpy as np

from foldpath.arrays import Array, row_blocks


def common_levels(codes: Array, weights: Array | None, most: int) -> tuple[Array, Array, int]:
    """The codes that get an indicator, each one's share of the weight, and the number of levels.

    The codes are whole numbers from -1, and the weights are positive.
    """
    if codes.max() <= 8 * len(codes) + 1024:  # counting is linear where sorting is not
        slots = codes.astype(np.intp) + 1
        levels = np.arange(slots.max() + 1) - 1.0
    else:
        levels, slots = np.unique(codes, return_inverse=True)
    n_rows = np.bincount(slots)
    counts = n_rows if weights is None else np.bincount(slots, weights)
    first = np.full(len(counts), len(codes))
    np.minimum.at(first, slots, np.arange(len(codes)))
    seen = np.flatnonzero(counts)
    order = seen[np.lexsort((first[seen], -counts[seen]))]
    kept = order[1:] if len(order) <= 2 else order[:most]
    kept = kept[np.maximum(n_rows, counts)[kept] >= 2]
    return levels[kept], counts[kept] / counts.sum(), len(seen)


def moments(
    X: Array, columns: Array | slice, weights: Array | None, *, spread: bool
) -> tuple[Array, Array, Array]:
    """Each column's share of gaps, its mean, and its deviation once the mean fills its gaps.

    The second pass works on differences from the first pass's mean, so an offset costs no digits
    and a constant column's deviation is exactly 0. The weights must be positive.
    """

    def total(values: Array, rows: slice) -> Array:
        return values.sum(axis=0) if weights is None else weights[rows] @ values

    blocks, size = list(row_blocks(*X.shape)), len(X) if weights is None else weights.sum()
    sums = total(X, slice(None))[columns]
    absent, present = np.zeros(len(sums)), np.full(len(sums), float(size))
    gaps = np.isnan(sums).any()
    if gaps:
        sums, present = np.zeros((2, len(sums)))
        for block in blocks:
            missing = np.isnan(part := X[block, columns])
            absent += total(missing, block)
            present += total(~missing, block)
            sums += total(np.where(missing, 0, part), block)
    shares, counts = absent / (absent + present), np.where(present > 0, present, 1)
    means = sums / counts
    if not np.isfinite(means).all():
        raise ValueError("X holds infinity, or numbers too large to add up")
    if not spread:
        return shares, means, np.ones(len(means))
    # In units of a power of two near the mean, squares neither overflow nor vanish.
    units = np.ldexp(1.0, np.frexp(np.fmax(np.abs(means), np.abs(X[0, columns])))[1])
    drift, squares = np.zeros((2, len(means)))
    for block in blocks:
        differences = X[block, columns] - means
        differences /= units
        if gaps:
            differences[np.isnan(differences)] = 0
        drift += total(differences, block)
        weighted = differences if weights is None else differences * weights[block, None]
        squares += np.einsum("rc,rc->c", weighted, differences)
    drift /= counts
    variances = (squares - present * drift**2) / size
    variances[variances <= 1e-12 * drift**2] = 0
    return shares, means + drift * units, np.sqrt(variances) * units
