"""List the solvers that a search used, and check its paths against refits of a few candidates."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from foldpath.engine.folds import Folds
from foldpath.engine.guarantee import Comparison
from foldpath.sklearn_search.eligibility import Eligibility

_DEFAULT_SAMPLE = 5


def describe_solvers(
    eligible: Eligibility, n_folds: int, refits: Mapping[tuple[int, int], str]
) -> list[dict[str, Any]]:
    """`solvers_`. `refits` says why a path gave up each (candidate, fold) that it did."""
    fits: dict[tuple[str, str, str], Counter[int]] = defaultdict(Counter)
    given_up = Counter(index for index, _ in refits)
    for group in eligible.groups:
        assert group.path_type is not None
        on_paths = {index: n_folds - given_up[index] for index in group.indices}
        fits[group.path_type.__name__, group.path_type.guarantee, ""].update(on_paths)
    for index, reason in eligible.reasons.items():
        fits["refit", "exact", reason][index] += n_folds
    for (index, _), reason in refits.items():
        fits["refit", "exact", reason][index] += 1
    return [
        {
            "solver": solver,
            "guarantee": guarantee,
            "reason": reason,
            "candidates": sorted(+counts),
            "fits": counts.total(),
        }
        for (solver, guarantee, reason), counts in fits.items()
        if counts.total()
    ]


def verify_sample(
    eligible: Eligibility, X: Any, folds: Folds, count: bool | int, best: int | None
) -> None:
    """Compare `count` candidates with ordinary refits, each on one fold, the best first."""
    random = np.random.default_rng(0)
    on_paths = random.permutation([index for group in eligible.groups for index in group.indices])
    size = _DEFAULT_SAMPLE if isinstance(count, bool | np.bool_) else count
    sample = sorted(on_paths, key=lambda index: index != best)[:size]
    fold_of = {index: rank % len(folds) for rank, index in enumerate(sample)}
    comparison = Comparison(X, eligible.y, folds, eligible.weights)
    for group in eligible.groups:
        chosen = defaultdict(list)
        for position, index in enumerate(group.indices):
            if index in fold_of:
                chosen[fold_of[index]].append(position)
        if chosen:
            comparison.check(group, chosen)
