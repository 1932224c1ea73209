"""The tables and the figure that set the families of a nested comparison side by side."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from foldpath.errors import FoldpathError
from foldpath.metrics.measures import suitable_metrics
from foldpath.metrics.metric import Metric
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.marks import GREY, Estimates, Points, Rule, chosen
from foldpath.selection.held_out import HeldOut, Losses
from foldpath.selection.intervals import Interval
from foldpath.selection.nested import Nested
from foldpath.selection.nested.blending import Blend
from foldpath.selection.paired import Verdict, against_best
from foldpath.studies.held_out import loss_metrics, quoted_interval


def models_table(nested: Nested) -> pd.DataFrame:
    """Each family's training and test error. The standard deviations are between outer splits."""
    metric, rows = nested.procedure.metric, []
    for name, outcomes in nested.models.items():
        held_out = nested.held_out(name)
        losses = held_out.losses(metric)
        train = nested.problem.quote(metric, np.array([each.train_loss for each in outcomes]))
        test = quoted_interval(held_out, metric)
        rows.append(
            {
                "model": name,
                "train_mean": np.nanmean(train),
                "train_sd": pd.Series(train).std(),
                "test_mean": test.value,
                "test_sd": pd.Series(held_out.quote(metric, losses.fold_means)).std(),
                "test_low": test.low,
                "test_high": test.high,
            }
        )
    return pd.DataFrame(rows)


def family_metrics(row: pd.Series, metric: Metric) -> dict[str, float]:
    """A row of `models_table` as the metrics of a run, where the interval is that of the loss."""
    test = Interval(row["test_mean"], row["test_low"], row["test_high"])
    return {**row.to_dict(), **loss_metrics(test, metric)}


def differences_table(losses: Mapping[str, Losses], metric: Metric) -> pd.DataFrame:
    """How far each family's loss is above the least, and the verdict on it, the best first."""
    order, found = zip(*against_best(losses, metric).items(), strict=True)
    return pd.DataFrame(
        {
            "model": order,
            "difference": [each.difference.value for each in found],
            "low": [each.difference.low for each in found],
            "high": [each.difference.high for each in found],
            "clearly_worse": [each.verdict is Verdict.WORSE for each in found],
            "ratio": [each.ratio.value for each in found],
            "ratio_low": [each.ratio.low for each in found],
            "ratio_high": [each.ratio.high for each in found],
            "verdict": ["best", *(each.verdict.value for each in found[1:])],
        }
    )


def choices_table(nested: Nested) -> pd.DataFrame:
    """What each outer split chose: its model, every family's candidate and the blend's weights."""
    table = pd.DataFrame({"split": np.arange(len(nested.folds)) + 1, "model": nested.best_by_split})
    for name, outcomes in nested.models.items():
        candidates = pd.DataFrame([each.tuned.choice for each in outcomes])
        if isinstance(outcomes[0].tuned, Blend):
            candidates = candidates.reindex(columns=list(nested.outcomes)).fillna(0)
        table = table.join(candidates.add_prefix(f"{name}."))
    if nested.procedure.metric.tunes_threshold:
        best = enumerate(nested.best_by_split)
        table["threshold"] = [nested.models[name][fold].tuned.threshold for fold, name in best]
    return table


def measures(held_out: HeldOut, own: Metric) -> dict[str, float]:
    """The study's `own` metric, and every other that these predictions allow."""
    values, problem = {}, held_out.problem
    metrics = suitable_metrics(problem.n_classes, problem.positive)
    metrics.pop("cost", None)  # without prices it is the error rate
    for name, metric in (metrics | {own.name: own}).items():
        if metric.logarithmic and problem.y.min() < 0:
            continue
        if held_out.probabilities is not None or not metric.needs_probabilities:
            with suppress(FoldpathError):  # AUC, when no fold holds two classes
                values[name] = held_out.value(metric)
    return values


def models_figure(models: pd.DataFrame, marked: str, measure: str, title: str) -> Figure:
    """Each family's test error with its interval, from a table like `models_table`'s."""
    names = models["model"].tolist()
    at = names.index(marked)
    marks: list[Mark] = [
        Rule(x=models["test_mean"].iloc[at], style=":"),
        Estimates(
            names,
            models["test_mean"],
            models["test_low"],
            models["test_high"],
            "held-out rows, with a 95% interval",
        ),
        Points(models["train_mean"], np.arange(len(names)), "training rows", GREY, 30, "D", 0.6),
        chosen(models["test_mean"].iloc[at], at),
    ]
    least, most = models["test_low"].min(), models["test_high"].max()
    wide = least > 0 and most > 50 * least
    panel = Panel(
        marks,
        measure,
        xscale="log" if wide else "linear",
        xlim=(least / 2, most * 1.5) if wide else None,
    )
    return Figure(
        title,
        [panel],
        "Each family is tuned inside every outer split and tested on the rows held out. Intervals "
        "that overlap can still differ clearly, since the families share their rows: the table of "
        "differences decides that.",
        panel_size=(7.2, 1.0 + 0.34 * len(names)),
    )
