"""The `iris_knn` trial: `tune`, with the decision regions of each k."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array
from foldpath.estimators.neighbors import require_rows
from foldpath.plots.figure import Figure, Mark, Panel, window_around
from foldpath.plots.labels import number_label
from foldpath.plots.marks import RED, Points, Text
from foldpath.plots.regions import Hatched, cell_centres, decision_panel
from foldpath.selection.problem import Problem
from foldpath.settings import Counts
from foldpath.studies.result import Result
from foldpath.studies.tune import TuneSettings, Tuning, run_tuning, tuning_result

_MOST_PANELS = 6
_RESOLUTION = 240


class RegionSettings(TuneSettings):
    """`k` is the grid of a nearest-neighbour model, and `positive` the name of the class +1."""

    k: Counts
    positive: str | int | float | None = None

    @model_validator(mode="after")
    def _check_neighbours(self) -> Self:
        problem = self.data.problem
        if not problem.n_classes or problem.X.shape[1] != 2 or problem.categorical:
            raise ValueError("regions need classes and two numeric attributes; set data.use")
        if list(self.model.grid) != ["n_neighbors"]:
            raise ValueError("this study varies only n_neighbors; for other grids use study=tune")
        training = problem.take(self.test.divide(problem, 0)[0][0]) if self.test else problem
        require_rows(max(self.k), min(len(rows) for rows, _ in self.split.divide(training, 0)))
        return self


def iris_knn(settings: RegionSettings, seed: int) -> Result:
    """Choose k on the validation rows, and draw each k's decision regions under them."""
    tuning = run_tuning(settings, seed)
    result = tuning_result(settings, tuning)
    figures = {"each_k": _each_k(settings, tuning, seed), **result.figures}
    return replace(result, figures=figures)


def _each_k(settings: RegionSettings, tuning: Tuning, seed: int) -> Figure:
    tuned, metric = tuning.tuned, tuning.metric
    fitted, held = (tuning.training.take(rows) for rows in tuning.folds[0])
    ks = tuned.axes["n_neighbors"]
    spread = np.linspace(0, len(ks) - 1, _MOST_PANELS - (len(ks) > _MOST_PANELS)).round()
    names, panels = settings.data.classes, []
    if settings.positive is not None:
        names = ("−1: the rest", f"+1: {settings.positive}")
    for index in sorted({*map(int, spread), tuned.index}, key=ks.__getitem__):
        model = replace(tuned, index=index).fit(fitted, seed)
        value = number_label(float(metric.value(tuned.losses[index], held.y)))
        mark = " (chosen)" if index == tuned.index else ""
        title = f"k = {ks[index]}{mark}: {metric.label} {value}"
        panels.append(replace(_regions(model, held, names, settings.data.features), title=title))
    return Figure(
        f"The validation rows choose k = {ks[tuned.index]}",
        panels,
        f"The regions are learned from {len(fitted):,} training rows, and the points are the "
        f"{len(held):,} validation rows. Where the vote is tied, the tint under the hatching shows "
        "which class is given. A number counts the misclassified rows that coincide in one ring.",
        panel_size=(3.7, 4.0) if len(panels) > 1 else None,
        columns=min(len(panels), 3),
    )


def _regions(
    model: Pipeline, held: Problem, names: tuple[object, ...], features: tuple[str, ...]
) -> Panel:
    """The model's regions, hatched where its vote is tied, with its mistakes on `held` ringed."""
    xlim, ylim = (window_around([column], 0.06) for column in held.X.T)
    shares = model.predict_proba(cell_centres(xlim, ylim, _RESOLUTION))
    tied = np.isclose(shares, shares.max(axis=1, keepdims=True)).sum(axis=1) > 1
    marks: list[Mark] = []
    if tied.any():
        marks.append(Hatched(tied.reshape(_RESOLUTION, -1), xlim, ylim, "tied vote"))
    marks += _mistakes(held.X[model.predict(held.X) != held.y])
    xlabel, ylabel = features
    return decision_panel(
        model.predict, held.X, held.y, names, xlabel, ylabel, xlim=xlim, ylim=ylim, marks=marks
    )


def _mistakes(wrong: Array) -> list[Mark]:
    places, counts = np.unique(wrong, axis=0, return_counts=True)
    return [
        *(
            Text(x, y, f"×{count}", (-16, 0), backed=True)
            for (x, y), count in zip(places, counts, strict=True)
            if count > 1
        ),
        Points(wrong[:, 0], wrong[:, 1], "misclassified", RED, size=110, hollow=True),
    ]
