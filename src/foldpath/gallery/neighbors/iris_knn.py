"""The `iris_knn` trial: `tune`, with the decision regions of each k."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from foldpath.estimators.neighbors import require_rows
from foldpath.plots.figure import Figure
from foldpath.plots.labels import number_label
from foldpath.plots.marks import RED, Points
from foldpath.plots.regions import decision_panel
from foldpath.settings import Counts
from foldpath.studies.result import Result
from foldpath.studies.tune import TuneSettings, Tuning, run_tuning, tuning_result

_MOST_PANELS = 6


class RegionSettings(TuneSettings):
    """`k` is the grid of a nearest-neighbour model."""

    k: Counts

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
    xlabel, ylabel = settings.data.features
    classes, panels = settings.data.classes, []
    for index in sorted({*map(int, spread), tuned.index}, key=ks.__getitem__):
        model = replace(tuned, index=index).fit(fitted, seed)
        wrong = held.X[model.predict(held.X) != held.y]
        ring = Points(wrong[:, 0], wrong[:, 1], "misclassified", RED, size=130, hollow=True)
        value = number_label(float(metric.value(tuned.losses[index], held.y)))
        mark = " (chosen)" if index == tuned.index else ""
        title = f"k = {ks[index]}{mark}: {metric.label} {value}"
        panel = decision_panel(model.predict, held.X, held.y, classes, xlabel, ylabel, title)
        panels.append(replace(panel, marks=[*panel.marks, ring]))
    return Figure(
        f"The validation rows choose k = {ks[tuned.index]}",
        panels,
        f"The regions are learned from {len(fitted):,} training rows. The points are the "
        f"{len(held):,} validation rows, of which some may coincide.",
        panel_size=(3.3, 3.2) if len(panels) > 1 else None,
        columns=min(len(panels), 3),
    )
