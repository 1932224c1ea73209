"""The `ionosphere_tree` trial: `tune`, with each fold's errors and a drawing of the tree."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from foldpath.data.dataset import Dataset
from foldpath.estimators.tree import CutTreeClassifier, CutTreeRegressor
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.heat_map import HeatMap
from foldpath.plots.labels import number_label
from foldpath.plots.tree import tree_figure
from foldpath.studies.result import Result
from foldpath.studies.tune import TuneSettings, Tuning, run_tuning, tuning_result


class TreeSettings(TuneSettings):
    """The model is a tree whose grid is its depth."""

    @model_validator(mode="after")
    def _check_tree(self) -> Self:
        estimator = self.model.estimator(self.data.problem.n_classes)
        is_tree = isinstance(estimator, CutTreeClassifier | CutTreeRegressor)
        if not is_tree or list(self.model.grid) != ["max_depth"]:
            raise ValueError("this study varies only a tree's depth; for others use study=tune")
        return self


def ionosphere_tree(settings: TreeSettings, seed: int) -> Result:
    """Choose the depth by cross-validation, test that tree, and draw it."""
    tuning = run_tuning(settings, seed)
    result = tuning_result(settings, tuning)
    figures = {"folds": _folds(tuning, seed), "tree": _tree(settings.data, tuning)}
    findings, metrics = list(result.findings), dict(result.metrics)
    if settings.test and settings.data.classes:
        held_out = tuning.held_out
        wrong = metrics["test_wrong"] = int(np.count_nonzero(held_out.predictions != held_out.y))
        findings.append(f"The tree is wrong on {wrong:,} of the {len(held_out.y):,} test rows.")
    return replace(result, findings=findings, metrics=metrics, figures=figures | {**result.figures})


def _folds(tuning: Tuning, seed: int) -> Figure:
    tuned, metric, training = tuning.tuned, tuning.metric, tuning.training
    candidates = tuned.family.plan(training, seed, tuned.candidates)
    by_fold = candidates.validate(training, tuning.folds, metric).fold_losses
    values = metric.value(np.column_stack([by_fold, tuned.losses]), training.y)
    depths = [str(depth) for depth in tuned.axes["max_depth"]]
    folds = [*map(str, range(1, len(tuning.folds) + 1)), "all"]
    marked = tuned.index, len(tuning.folds)
    heat = HeatMap(values, depths, folds, f"validation {metric.label}", marked)
    return Figure(
        f"Depth {depths[tuned.index]} is chosen, with a validation {metric.label} of "
        f"{number_label(values[marked])} over all the folds",
        [Panel([heat], "fold", "depth")],
        "Each cell scores one depth on one fold's held-out rows. The last column pools the folds.",
        panel_size=(8.0, 3.2),
    )


def _tree(data: Dataset, tuning: Tuning) -> Figure:
    *encoders, tree = (step for _, step in tuning.model.steps)
    names = encoders[0].get_feature_names_out(data.features, data.categories) if encoders else None
    classes = [data.classes[code] for code in getattr(tree, "classes_", ())]
    leaves = np.count_nonzero(tree.nodes_["left"] < 0)
    title = f"The chosen tree has depth {tree.nodes_['depth'].max()} and {leaves:,} leaves"
    return tree_figure(tree.nodes_, [*(data.features if names is None else names)], classes, title)
