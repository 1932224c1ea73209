"""The commonest race: `PathSearchCV` against `GridSearchCV` and others, on the same folds."""

from collections.abc import Sequence
from typing import Any

from sklearn.model_selection import GridSearchCV, KFold

import foldpath
from benchmarks.race import Answer, Peer, Race, Run
from foldpath.arrays import Array

Folds = list[tuple[Array, Array]]


def shuffled_folds(n_rows: int, count: int) -> Folds:
    """Training and held-out rows, to give to every contender as its `cv`."""
    return list(KFold(count, shuffle=True, random_state=0).split(range(n_rows)))


def searching(search: Any, X: Any, y: Array) -> Run:
    """A run of a grid search. Its choice is the index in the grid, its error the score's size."""

    def run() -> Answer:
        search.fit(X, y)
        return Answer(int(search.best_index_), abs(search.best_score_))

    return run


def search_race(
    estimator: Any,
    grid: Any,
    X: Any,
    y: Array,
    folds: Folds,
    *,
    target: float | None,
    scoring: str = "neg_mean_squared_error",
    tolerance: float | None = 1e-6,
    peer: tuple[Any, Any] | None = None,
    others: Sequence[Peer] = (),
    **options: Any,
) -> Race:
    """Both searches, each refitting its best candidate, and any `others`.

    `peer` is the estimator and grid for `GridSearchCV` where they are not foldpath's; its
    candidates must come in the same order. `options` go to `PathSearchCV`.
    """
    ours = foldpath.PathSearchCV(estimator, grid, cv=folds, scoring=scoring, **options)
    theirs = GridSearchCV(*(peer or (estimator, grid)), cv=folds, scoring=scoring)
    first = Peer("`GridSearchCV`", searching(theirs, X, y), target, tolerance)
    return Race(searching(ours, X, y), [first, *others])
