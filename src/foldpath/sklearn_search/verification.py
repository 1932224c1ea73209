"""A search's account of itself: which solvers ran, and whether some refits bear them out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from foldpath.engine.folds import Folds
from foldpath.engine.guarantee import Comparison
from foldpath.sklearn_search.eligibility import Service

_DEFAULT_SAMPLE = 5


def describe_solvers(
    service: Service, n_folds: int, refits: Mapping[tuple[int, int], str]
) -> list[dict[str, Any]]:
    """`solvers_`. `refits` says why a path gave up each (candidate, fold) that it did."""
    fits: dict[tuple[str, str, str], Counter[int]] = defaultdict(Counter)
    given_up = Counter(index for index, _ in refits)
    for group in service.groups:
        assert group.path_type is not None
        served = {index: n_folds - given_up[index] for index in group.indices}
        fits[group.path_type.__name__, group.path_type.guarantee, ""].update(served)
    for index, reason in service.reasons.items():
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
    service: Service, X: Any, folds: Folds, count: bool | int, best: int | None
) -> None:
    """Hold some candidates to their paths' guarantees, each on one fold, starting with the best."""
    random = np.random.default_rng(0)
    on_paths = random.permutation([index for group in service.groups for index in group.indices])
    size = _DEFAULT_SAMPLE if isinstance(count, bool | np.bool_) else count
    sample = sorted(on_paths, key=lambda index: index != best)[:size]
    fold_of = {index: rank % len(folds) for rank, index in enumerate(sample)}
    comparison = Comparison(X, service.y, folds, service.weights)
    for group in service.groups:
        chosen = defaultdict(list)
        for position, index in enumerate(group.indices):
            if index in fold_of:
                chosen[fold_of[index]].append(position)
        if chosen:
            comparison.hold(group, chosen)
