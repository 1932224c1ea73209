"""The settings that say how predictions on a table are scored."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field

from foldpath.data.dataset import Dataset
from foldpath.errors import FoldpathError
from foldpath.metrics.decisions import binary_metrics
from foldpath.metrics.function import function_metric
from foldpath.metrics.measures import metric_for
from foldpath.metrics.metric import Metric
from foldpath.settings import Positive, Settings

type _Cost = Annotated[Positive, Field(ge=1e-50, le=1e50)]


class Costs(Settings):
    """What each kind of mistake costs, in any one unit."""

    false_positive: _Cost | None = None
    false_negative: _Cost | None = None


class Scored(Settings):
    """A table and its metric, which is a name or a function of `(y_true, y_pred)`.

    With `tune_threshold`, a metric of decisions between two classes tunes the probability from
    which the positive one is predicted.
    """

    data: Dataset
    metric: str | Callable[..., Any] | None
    costs: Costs = Costs()
    tune_threshold: bool = False

    @cached_property
    def scoring(self) -> Metric:
        """The metric that these settings describe."""
        problem, costs = self.data.problem, self.costs
        priced = costs != Costs()
        if callable(self.metric):
            classes = self.data.classes
            metric = function_metric(
                self.metric, problem.y, classes, problem.positive, problem.weights
            )
        else:
            name = self.metric or ("cost" if priced else None)
            metric = metric_for(name, problem.n_classes, problem.positive)
        if metric.name == "cost":
            if costs.false_positive is None or costs.false_negative is None:
                raise FoldpathError(
                    "metric cost needs the cost of each mistake, as in +costs.false_positive=1 "
                    "+costs.false_negative=20"
                )
            both = costs.false_positive, costs.false_negative
            metric = binary_metrics(problem.positive, both)["cost"]
        elif priced:
            raise FoldpathError(f"costs are for metric=cost, and the metric is {metric.name}")
        tunes = self.tune_threshold and problem.n_classes == 2 and metric.of_counts is not None
        return replace(metric, tunes_threshold=tunes, positive=problem.positive)
