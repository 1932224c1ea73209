"""What a study of a numeric target adds: its bounds, its log scale and its prediction intervals."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from foldpath.arrays import at_most
from foldpath.data.model import LEVEL, TableModel
from foldpath.data.roles.amounts import log_offset, natural_bounds
from foldpath.data.table import quote
from foldpath.errors import FoldpathError
from foldpath.estimators.target_scale import UNBOUNDED, Bounds, TargetScale, clipped
from foldpath.parallel import single_threaded
from foldpath.plots.labels import number_label
from foldpath.selection.conformal import calibrate
from foldpath.selection.family import Family
from foldpath.selection.held_out import HeldOut
from foldpath.settings import Number
from foldpath.studies.scoring import Scored

_DESCRIBED_ROWS = 2_000


class AmountSettings(Scored):
    """`bounds` are the least and the most that the target can be, `auto`, or false for none."""

    bounds: Literal["auto", False] | tuple[Number | None, Number | None] | None = False
    log_target: Literal["auto"] | bool = False

    @property
    def target_bounds(self) -> Bounds:
        problem = self.data.problem
        if problem.n_classes or not self.bounds:
            return UNBOUNDED
        if self.bounds == "auto":
            return natural_bounds(problem.y, drifts=problem.times is not None)
        return self.bounds

    def scaled[Kind: Family](self, family: Kind, *, log: bool = False) -> Kind:
        """The family within the target's bounds and, with `log`, on the log scale."""
        scale, metric = TargetScale(self.target_bounds), self.scoring
        if log:
            offset = 1.0 if metric.logarithmic else log_offset(self.data.problem.y)
            scale = replace(scale, offset=offset, mean=metric.seeks_mean)
        return family if scale == TargetScale() else family.model_copy(update={"scale": scale})

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        data, target = self.data, quote(self.data.target)
        if data.classes:
            if self.log_target is True or isinstance(self.bounds, tuple):
                raise FoldpathError(
                    f"study.log_target and study.bounds are for amounts, and {target} has classes"
                )
            return self
        y = data.problem.y
        if (outside := y[clipped(y, self.target_bounds) != y]).size:
            raise FoldpathError(
                f"{target} has the value {outside[0]:g}, outside study.bounds; give them as "
                "[least, most], with null for no limit"
            )
        if self.log_target is True and y.min() < 0:
            raise FoldpathError(
                f"{target} goes down to {y.min():g}, which has no log; set study.log_target=false"
            )
        least = min(y.min(), data.holdout.problem.y.min(initial=0) if data.holdout else 0)
        if self.scoring.logarithmic and least < 0:
            raise FoldpathError(
                f"metric {self.scoring.name} is for amounts that are never negative, and {target} "
                f"goes down to {least:g}; choose rmse or mae"
            )
        return self


@dataclass(frozen=True)
class Delivery:
    """The model to save, and what a `Result` says of its bounds and intervals."""

    model: TableModel
    notes: list[str] = field(default_factory=list)


@single_threaded()
def deliver(settings: AmountSettings, estimator: Any, held_out: HeldOut) -> Delivery:
    """The fitted estimator as a model, with intervals from the held-out errors of an amount."""
    data, bounds = settings.data, settings.target_bounds
    model = TableModel.of(data, estimator)
    if data.classes:
        return Delivery(model)
    found = calibrate(held_out)
    model = replace(model, residuals=found.scores, error_scale=found.scale, bounds=bounds)
    notes = []
    if model.highest_level >= LEVEL:
        some = at_most(np.arange(len(held_out.rows)), _DESCRIBED_ROWS, 0)
        X, predictions = data.problem.X[held_out.rows[some]], held_out.predictions[some]
        widths = np.ptp(clipped(predictions + found.margins(X, predictions, LEVEL), bounds), axis=0)
        narrow, wide = map(number_label, np.quantile(widths, [0.1, 0.9]))
        size = narrow if narrow == wide else f"from {narrow} to {wide}"
        notes.append(f"The {LEVEL:.0%} prediction interval is {size} wide for most rows.")
    limits = [
        f"{side} {end:g}"
        for side, end in zip(("below", "above"), bounds, strict=True)
        if end is not None
    ]
    if limits and settings.bounds == "auto":
        notes.append(
            f"No {quote(data.target)} is {' or '.join(limits)}, so no prediction is; change that "
            "with study.bounds=[LEAST,MOST] or study.bounds=false."
        )
    return Delivery(model, notes)
