"""A tuned family as tables, curves and sentences, for any trial that tunes one."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from foldpath.metrics.metric import Metric
from foldpath.plots.figure import Figure
from foldpath.plots.validation import validation_figure
from foldpath.selection.nested.blending import Blend
from foldpath.selection.problem import Problem
from foldpath.selection.tuning import Tuned
from foldpath.words import listing


def grid_table(
    tuned: Tuned, metric: Metric, problem: Problem, names: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """A row for each candidate, in rising order of its parameters. `names` renames columns."""
    table = pd.DataFrame(tuned.candidates, index=range(len(tuned.losses)))
    values = problem.quote(metric, tuned.losses)
    table[f"cv_{metric.name}"] = values
    table["standard_error"] = np.abs(problem.quote(metric, tuned.losses + tuned.errors) - values)
    if tuned.train_losses is not None:
        table[f"train_{metric.name}"] = problem.quote(metric, tuned.train_losses)
    if metric.tunes_threshold:
        table["tuned_threshold"] = tuned.thresholds
    table["chosen"] = table.index == tuned.index
    if numeric := [name for name in tuned.axes if table[name].dtype.kind in "iuf"]:
        table = table.sort_values(numeric, kind="stable", ignore_index=True)
    return table.rename(columns=dict(names or {}))


def validation_loss(tuned: Tuned | Blend, metric: Metric, problem: Problem) -> float:
    """The chosen candidate's loss on the folds that chose it, which is recorded as `cv_loss`."""
    return metric.as_loss(float(problem.quote(metric, tuned.loss)))


def grid_curve(tuned: Tuned, metric: Metric, problem: Problem) -> dict[str, pd.Series]:
    """The validation curve, against the one parameter if it is whole, or else simplest first."""
    steps = next(iter(tuned.axes.values())) if len(tuned.axes) == 1 else []
    index = steps if steps and all(type(step) is int for step in steps) else None
    return {f"cv_{metric.name}": pd.Series(problem.quote(metric, tuned.losses), index).sort_index()}


def grid_figure(tuned: Tuned, metric: Metric, problem: Problem) -> Figure | None:
    """The validation curve or heat map, unless there is only one candidate."""
    return validation_figure(tuned, metric.label, partial(problem.quote, metric))


def grid_notes(tuned: Tuned) -> list[str]:
    """The `range_notes`, and one on any candidates that failed."""
    name, notes = tuned.family.name, range_notes(tuned)
    if failed := np.count_nonzero(~np.isfinite(tuned.losses)):
        cause = f": {tuned.failure.rstrip('.')}" if tuned.failure else ""
        notes.append(f"{failed} of the candidates of {name} could not be scored{cause}.")
    return notes


def range_notes(tuned: Tuned) -> list[str]:
    """Notes on a grid that was extended, or ends too soon."""
    name, notes = tuned.family.name, []
    if tuned.extended:
        parameters = listing(tuned.family.label(each) for each in tuned.extended)
        notes.append(f"The grid of {name} was extended, as its best {parameters} lay on the edge.")
    if tuned.at_edge:
        parameters = listing(tuned.family.label(each) for each in tuned.at_edge)
        notes.append(f"{name} is still improving where its grid of {parameters} ends.")
    return notes
