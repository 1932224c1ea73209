"""One fit of a family's candidates, which serves every request for its losses and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from foldpath.arrays import Array
from foldpath.engine.evaluation import evaluate
from foldpath.engine.path import Candidate
from foldpath.engine.predictions import PathPredictions
from foldpath.errors import first_line
from foldpath.metrics.metric import Metric
from foldpath.selection.family import Family
from foldpath.selection.problem import Problem
from foldpath.selection.validation import NO_ROWS, loss_sums, sum_count


@dataclass(eq=False)
class Request:
    """What is wanted of some `candidates` on `rows`, once they have learned from `train`.

    Attributes
    ----------
    wanted : str or array of shape (n_rows,)
        A method such as "predict", or each row's weight in the `loss_sums`.
    values : array of shape (n_candidates, ...)
        The result, which is NaN for a candidate that failed.
    failure : str
        Why the first such candidate failed.
    """

    train: Array
    rows: Array
    candidates: Sequence[Candidate]
    wanted: str | Array
    values: Array = field(init=False)
    failure: str = ""

    def __post_init__(self) -> None:
        self.keys = [repr(each) for each in self.candidates]


def serve(
    family: Family, requests: Sequence[Request], problem: Problem, metric: Metric, seed: int
) -> list[tuple[Array, str]]:
    """The `values` and the `failure` of each of some requests with the same training rows."""
    candidates = {
        key: candidate
        for each in requests
        for key, candidate in zip(each.keys, each.candidates, strict=True)
    }
    index = {key: at for at, key in enumerate(candidates)}
    places = np.full((len(requests), len(candidates)), -1)
    for place, each in zip(places, requests, strict=True):
        place[[index[key] for key in each.keys]] = np.arange(len(each.keys))

    results = [_unanswered(each, problem.n_classes, metric) for each in requests]
    failures = [""] * len(requests)
    for fit in evaluate(
        family.plan(problem, seed, [*candidates.values()]).groups,
        problem.X,
        problem.y,
        [family.sampled(requests[0].train, seed)],
        [NO_ROWS],
        partial(_answer, requests, places >= 0, problem, metric),
        weights=problem.weights,
        row_data=problem.row_data,
        n_classes=problem.n_classes,
        scale=family.scale,
    ):
        for at, place in enumerate(places[:, fit.group.indices]):
            if (place < 0).all():
                continue
            if fit.error is None:
                results[at][place[place >= 0]] = fit.sums[0][at]
            else:
                failures[at] = failures[at] or first_line(fit.error)
    return list(zip(results, failures, strict=True))


def _answer(
    requests: Sequence[Request],
    asks: Array,
    problem: Problem,
    metric: Metric,
    found: PathPredictions,
) -> dict[int, Array]:
    """One path's part of each request. `asks` has shape (n_requests, n_candidates)."""
    parts: dict[int, PathPredictions] = {}  # so that the same rows are predicted once
    values = {}
    for at, own in enumerate(asks[:, found.fit.group.indices]):
        if not own.any():
            continue
        rows, wanted = requests[at].rows, requests[at].wanted
        if id(rows) not in parts:
            parts[id(rows)] = found.for_rows(rows, problem.X[rows])
        if isinstance(wanted, str):
            blocks = [block[own] for _, block in parts[id(rows)].blocks(wanted)]
            values[at] = np.concatenate(blocks, axis=1)
        else:
            values[at] = loss_sums(parts[id(rows)], problem, metric, wanted, spread=True).T[own]
    return values


def _unanswered(request: Request, n_classes: int, metric: Metric) -> Array:
    """The `values` of a request whose candidates have all failed."""
    shape = [sum_count(metric, spread=True)]
    if isinstance(request.wanted, str):
        shape = [len(request.rows), *([n_classes] if request.wanted == "predict_proba" else [])]
    return np.full((len(request.candidates), *shape), np.nan)
