"""Two-fold cross-validation of two given classifiers of one attribute, in exact arithmetic."""

from fractions import Fraction
from typing import Annotated

import numpy as np
import pandas as pd

from foldpath.gallery.proofs.inputs import (
    SIGN_NAMES,
    Coordinate,
    Sign,
    as_fractions,
    list_length,
    list_of,
    sign,
    split_xy,
)
from foldpath.plots.figure import Figure, Mark, Panel, window_around
from foldpath.plots.labels import formula
from foldpath.plots.marks import RED, Points
from foldpath.plots.regions import Regions, class_points
from foldpath.plots.ticks import Ticks
from foldpath.settings import Settings
from foldpath.studies.result import Result

Fold = Annotated[
    tuple[Annotated[tuple[Coordinate, Sign], list_of("x", "label")], ...], list_length(1, 1000)
]
Classifier = Annotated[tuple[Coordinate, Coordinate], list_of("slope", "intercept")]

_CELLS = 2000


class TwoFoldSettings(Settings):
    fold_1: Fold
    fold_2: Fold
    classifier_1: Classifier
    classifier_2: Classifier


def two_fold(settings: TwoFoldSettings, seed: int) -> Result:
    """Score each classifier on the fold that it was fitted on, and on the other."""
    X, y = split_xy(settings.fold_1 + settings.fold_2)
    x, folds = X[:, 0], np.repeat([1, 2], [len(settings.fold_1), len(settings.fold_2)])
    classifiers = {1: settings.classifier_1, 2: settings.classifier_2}
    points = pd.DataFrame({"fold": folds, "x": x, "label": y.astype(int)})
    rules, train, validation, panels = [], [], [], []
    for fold, weights in classifiers.items():
        slope, intercept = as_fractions(weights)
        points[f"classifier_{fold}"] = predicted = sign(slope * as_fractions(x) + intercept)
        wrong, own = predicted != y, folds == fold
        rules.append(f"sign({formula(weights, ['x', ''])})")
        train.append(Fraction(int(wrong[own].sum()), int(own.sum())))
        validation.append(Fraction(int(wrong[~own].sum()), int((~own).sum())))

        xlim, ylim = window_around([x], 0.12), (-0.6, 1.6)
        sides = np.polyval(weights, np.linspace(*xlim, _CELLS))[None] >= 0
        marks: list[Mark] = [
            Regions(sides.astype(int), xlim, ylim),
            *class_points(np.column_stack([x, own]), y > 0, SIGN_NAMES),
            Points(x[wrong], own[wrong], "wrong", RED, size=220, hollow=True),
            Ticks("y", ["validation", "training"]),
        ]
        title = f"{rules[-1]}, fitted on fold {fold}"
        panels.append(Panel(marks, "x", "", title, xlim, ylim))

    mean_train, mean_validation = (train[0] + train[1]) / 2, (validation[0] + validation[1]) / 2
    headline = f"The mean error is {mean_train} in training and {mean_validation} in validation"
    table = pd.DataFrame({"fitted_on": list(classifiers), "classifier": rules})
    table[["train_error", "validation_error"]] = np.array([train, validation], dtype=float).T
    caption = "Each side of a threshold is tinted like the label that it is given."
    return Result(
        "What are the training and validation errors of two-fold cross-validation?",
        [
            f"{headline}.",
            *(
                f"{rule} has an error of {train[i]} on fold {i + 1}, where it was fitted, and of "
                f"{validation[i]} on fold {2 - i}."
                for i, rule in enumerate(rules)
            ),
            "Only the validation error estimates the error on new points, because only it is "
            "measured on points that played no part in the fit.",
        ],
        metrics={"train_error": float(mean_train), "validation_error": float(mean_validation)},
        tables={"folds": table, "points": points},
        figures={"folds": Figure(headline, panels, caption, panel_size=(4.6, 2.5))},
        captions={
            "folds": "The share of points that each classifier gets wrong. The means count the two "
            "folds equally, whatever their sizes.",
            "points": "The label that each classifier gives each point. sign(0) is +1.",
        },
    )
