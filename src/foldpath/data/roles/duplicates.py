"""Rows that repeat each other, exactly or nearly."""

__lazy_modules__ = ["scipy.cluster.hierarchy", "scipy.spatial.distance"]

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from foldpath.arrays import Array, at_most
from foldpath.data.roles.identifiers import FEWEST_GROUPS
from foldpath.data.roles.partitions import Structure, can_be_split, joined, row_codes
from foldpath.data.roles.probe import MATERIAL, Probe, design
from foldpath.words import counted

_MOST_LINKED = 0.15
"""The share of the rows that duplicates may join into one group."""
_BY_CHANCE = 0.25
"""Repeats are natural if shuffling each column apart leaves this share of them."""
_MARGIN = 1.3
"""The ratio of the distances between which a cluster leaves a gap."""
_BLOCK_ROWS, _MOST_COLUMNS, _PASSES = 1_000, 40, 4
_TRIAL_BLOCKS = 8


def near_duplicates(probe: Probe) -> Structure | None:
    """Small, tight clusters of rows, if a shuffled split would profit by them."""
    rows, rng = np.arange(len(probe.y)), np.random.default_rng(0)
    some = at_most(rows, 500, 0)
    numbers = [c for c in probe.columns if c.labels is None]
    numbers = numbers[:: 1 + len(numbers) // _MOST_COLUMNS]
    measured = [c for c in numbers if len(pd.unique(c.values[some])) > FEWEST_GROUPS]
    if len(measured) < 2:
        return None
    X = design(measured, rows)
    first = next(_blocks(X, rows, rng))
    distances = _distances(X[first])
    if not (kept := _repeated(X[first], distances)).all():
        X = X[:, kept]
        distances = _distances(X[first])
    if (radius := _radius(distances)) is None:
        return None
    if len(rows) > 2 * _TRIAL_BLOCKS * _BLOCK_ROWS:
        # Clustering all the rows is slow, so a few blocks must first show that it matters.
        blocks = list(_blocks(X, rows, rng, _TRIAL_BLOCKS))
        part = np.concatenate(blocks)
        clusters = pd.factorize(_clusters(X, blocks, radius)[part])[0]
        if probe.take(part).by_group(clusters).ratio < MATERIAL:
            return None
    codes = rows
    for _ in range(1 if len(first) == len(rows) else _PASSES):
        codes = joined(codes, _clusters(X, _blocks(X, rows, rng), radius))
        if np.bincount(codes).max() > min(_MOST_LINKED * len(rows), _BLOCK_ROWS / 4):
            return None
    if (flattery := probe.by_group(codes)).ratio < MATERIAL**2:
        return None
    note = (
        f"{len(rows) - codes.max() - 1:,} rows nearly repeat another, so such rows stay "
        f"together in every split ({codes.max() + 1:,} groups). "
        f"{flattery.sentence('on new groups')} Set data.group=false to split them freely."
    )
    return Structure(codes, "", note)


def _blocks(
    X: Array, rows: Array, rng: np.random.Generator, most: float = np.inf
) -> Iterator[Array]:
    """Halve the `rows` of `X` along random directions, which seldom part close ones, until few.

    With `most`, a power of two, only so many blocks are made, from all over the table.
    """
    if len(rows) <= _BLOCK_ROWS:
        yield rows
        return
    lower = np.zeros(len(rows), dtype=bool)
    lower[np.argpartition(X @ rng.normal(size=X.shape[1]), len(rows) // 2)[: len(rows) // 2]] = True
    for half in map(np.flatnonzero, (lower, ~lower) if most > 1 else (lower,)):
        # `design` stores a column after another, so this reads the memory in order.
        yield from _blocks(X.T.take(half, axis=1).T, rows[half], rng, most / 2)


def _clusters(X: Array, blocks: Iterable[Array], radius: float) -> Array:
    """For each row, one row that stands for its cluster within its block."""
    clusters = np.arange(len(X))
    for block in blocks:
        # Single linkage would chain neighbouring clusters into one.
        tree = linkage(pdist(X[block]), "average")
        clusters[block] = block[fcluster(tree, _MARGIN * radius, "distance") - 1]
    return clusters


def _distances(X: Array) -> Array:
    """The distance of each row from each other, and infinity from itself."""
    distances = squareform(pdist(X))
    np.fill_diagonal(distances, np.inf)
    return distances


def _repeated(X: Array, distances: Array) -> Array:
    """Which columns nearest neighbours agree in. Replicates may differ freely in a few."""
    nearest = distances.argmin(axis=1)
    closest = np.argsort(distances[np.arange(len(X)), nearest])[: 1 + len(X) // 2]
    gaps = np.median(np.abs(X - X[nearest])[closest], axis=0)
    kept = gaps <= 2.5 * np.median(gaps)
    # Exact agreement may be a place's, whose rows would look like copies without the rest.
    return np.asarray(kept | (kept.sum() < 3) | (gaps == 0).any())


def _radius(distances: Array) -> float | None:
    """The width of tight clusters, if the rows form any. It reorders their `distances`.

    Under any smooth density, k log(d[k + 1] / d[k]) has the same mean for every k, where d[k] is
    the distance to the k-th neighbour. It jumps at the k that leaves a cluster.
    """
    if not distances.all():
        distinct = ~np.tril(distances == 0).any(axis=1)
        distances = distances[distinct].compress(distinct, axis=1)
    if len(distances) < 3 * FEWEST_GROUPS:
        return None
    count = min(60, 2 * len(distances) // 3) - 1
    distances.partition(count)
    distances = np.sort(distances[:, :count]) + 1e-12
    jumps = np.diff(np.log(distances)).mean(axis=0) * np.arange(1, distances.shape[1])
    near, far = np.split(jumps, [len(jumps) // 2])
    if near.max() < 1.5 * far.mean():
        return None
    # The best radius gives the most rows a neighbour within it, and none just beyond.
    radii = np.geomspace(np.quantile(distances, 0.001), np.median(distances), 60)
    inside = (distances[..., None] <= radii).sum(axis=1)
    clear = (inside > 0) & (inside == (distances[..., None] <= _MARGIN * radii).sum(axis=1))
    counts = (clear & (inside <= len(near))).sum(axis=0)
    return float(np.median(radii[counts == counts.max()]))


def duplicates(X: list[Array], y: Array, groups: Array | None) -> tuple[Array | None, str]:
    """Groups that also keep identical rows together, or None, and a sentence on those rows.

    Rows that differ only in the target are replicates, and give each other away as copies do.
    """
    codes = row_codes(X)
    if codes.max() + 1 == len(y):
        return None, ""
    copies = row_codes([codes, y])
    what = "an earlier one" if copies.max() == codes.max() else "an earlier one but for the target"
    rare = codes.max() >= 0.99 * (len(y) - 1)
    if rare or not can_be_split(codes) or _natural(X, codes):
        codes, what = copies, "an earlier one"
    if not (repeats := len(y) - codes.max() - 1):
        return None, ""
    found = f"{counted(repeats, 'row')} repeat{'s' if repeats == 1 else ''} {what}"
    if codes is copies and _natural([y, *X], codes):
        return (
            None,
            f"{found}, as is natural with so few distinct values, so they are split freely.",
        )
    but = ""
    if groups is not None:
        both = joined(groups, codes)
        # Common rows can link group after group, into one that no fold has room for.
        most = max(_MOST_LINKED * len(y), float(np.bincount(groups).max()))
        large = np.bincount(both)[both] > most
        codes = pd.factorize(np.where(large, -1 - groups, both))[0]
        if large.all() or not can_be_split(codes):
            return None, f"{found}, across so many groups that they cannot also be kept together."
        but = ", except those that would link too many groups" if large.any() else ""
    return codes, (
        f"{found}, so duplicate rows stay together in every split{but}. Set data.group=false to "
        "split them freely."
    )


def _natural(columns: list[Array], codes: Array) -> bool:
    """Whether the repeats among the rows' `codes` are what so few values would give by chance."""
    by_chance = len(codes) - row_codes(columns, np.random.default_rng(0)).max() - 1
    repeats = len(codes) - codes.max() - 1
    return bool(by_chance >= _BY_CHANCE * repeats or codes.max() + 1 < FEWEST_GROUPS)
