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
from foldpath.selection.validation import NO_ROWS, loss_sums, scored_method, sum_count


@dataclass(eq=False)
class Request:
    """What is wanted of some `candidates` on `rows`, once they have learned from `train`.

    Attributes
    ----------
    rows : rising integer array of shape (n_rows,)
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

    def reduced(self, outputs: Array, block: slice, problem: Problem, metric: Metric) -> Array:
        """What must be kept of the outputs for a block of the rows."""
        if isinstance(self.wanted, str) or metric.ranks:
            return outputs
        return loss_sums(
            outputs, self.rows[block], self.wanted[block], problem, metric, spread=True
        )

    def joined(self, parts: Sequence[Array], problem: Problem, metric: Metric) -> Array:
        """The `values`, from what was kept of each block."""
        if isinstance(self.wanted, str):
            return np.concatenate(parts, axis=1)
        if metric.ranks:
            outputs = np.concatenate(parts, axis=1)
            parts = [loss_sums(outputs, self.rows, self.wanted, problem, metric, spread=True)]
        return np.transpose(np.sum(parts, axis=0))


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
    group = found.fit.group
    asks, scored = asks[:, group.indices], scored_method(group.estimator, metric)
    by_method: dict[str, list[int]] = {}
    for at in np.flatnonzero(asks.any(axis=1)).tolist():
        wanted = requests[at].wanted
        by_method.setdefault(wanted if isinstance(wanted, str) else scored, []).append(at)
    parts: dict[int, list[Array]] = {at: [] for some in by_method.values() for at in some}
    for method, some in by_method.items():
        # Requests overlap, and predicting can cost more than fitting, so each row is done once.
        rows = np.flatnonzero(np.bincount(np.concatenate([requests[at].rows for at in some])))
        for block, outputs in found.for_rows(rows, problem.X[rows]).blocks(method):
            for at in some:
                request, here = requests[at], rows[block]
                own = slice(*np.searchsorted(request.rows, [here[0], here[-1] + 1]))
                part = outputs[asks[at]].take(np.searchsorted(here, request.rows[own]), axis=1)
                if part.size:
                    parts[at].append(request.reduced(part, own, problem, metric))
    return {at: requests[at].joined(each, problem, metric) for at, each in parts.items()}


def _unanswered(request: Request, n_classes: int, metric: Metric) -> Array:
    """The `values` of a request whose candidates have all failed."""
    shape = [sum_count(metric, spread=True)]
    if isinstance(request.wanted, str):
        shape = [len(request.rows), *([n_classes] if request.wanted == "predict_proba" else [])]
    return np.full((len(request.candidates), *shape), np.nan)
