"""The bias and variance of k-fold cross-validation, and rival selection methods, by simulation."""

from functools import partial
from typing import Annotated, Self

import numpy as np
import pandas as pd
from numpy.random import SeedSequence
from pydantic import BeforeValidator, Field, model_validator

from foldpath.arrays import Array
from foldpath.gallery.curves.curve_fitting import (
    Curve,
    Degree,
    SortedDegrees,
    polynomials,
    score_criteria,
)
from foldpath.gallery.curves.fold_count_report import fold_count_result
from foldpath.selection.criteria import CRITERIA
from foldpath.selection.problem import Problem
from foldpath.selection.rules import choose
from foldpath.selection.splits import Fold, Split
from foldpath.settings import Counts, Positive, Settings, read_values
from foldpath.studies.repetition import Rows, Runs, check_size, margin, repeat
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import MSE, EvaluationSet, fit_and_predict


class FoldCountSettings(Settings):
    data: Curve
    runs: Annotated[Runs, Field(ge=2)]
    truth_rows: Rows
    rows: Rows
    degree: Degree
    folds: Counts
    sizes: Annotated[tuple[Rows, ...], BeforeValidator(read_values)]
    degrees: SortedDegrees
    choice_folds: Annotated[int, Field(ge=2)]
    holdout_train: Positive
    test_rows: Rows

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if min(self.folds) < 2 or max(self.folds) > self.rows:
            raise ValueError(f"study.folds must be from 2 to study.rows, which is {self.rows:,}")
        if self.data.noise == 0:
            raise ValueError("without noise there is nothing to choose; raise data.noise")
        if min(self.sizes) <= max(self.choice_folds - 1, self.degrees[0] + 1):
            raise ValueError(
                f"{min(self.sizes)} rows are too few for study.choice_folds and study.degrees; "
                "raise study.sizes"
            )
        rows = max(self.rows, *self.sizes) + self.truth_rows + self.test_rows
        check_size(rows=rows, terms=max(self.degree, *self.degrees) + 1)
        for split in self.splits.values():
            _folds(split, min(self.sizes))
        return self

    @property
    def splits(self) -> dict[str, Split]:
        """The validation methods to compare. Simulated rows need no shuffling."""
        return {
            "hold-out": Split(kind="holdout", train=self.holdout_train, shuffle=False),
            f"{self.choice_folds}-fold": Split(folds=self.choice_folds, shuffle=False),
        }


def fold_count(settings: FoldCountSettings, seed: int) -> Result:
    """Compare cross-validated estimates, and each method's chosen degree, with the true errors."""
    sizes = sorted(settings.sizes)
    for_points, for_folds, *for_sizes = SeedSequence(seed).spawn(2 + len(sizes))
    points = EvaluationSet.of(settings.data, settings.truth_rows, for_points)
    folds = _fold_table(settings, points, for_folds)
    choices = map(partial(_choice_table, settings, points), sizes, for_sizes, strict=True)
    table = pd.concat(choices, ignore_index=True)
    return fold_count_result(folds, table, settings.data.noise**2, settings.runs)


def _folds(split: Split, rows: int) -> list[Fold]:
    """The same folds serve every run, since each run's rows are new."""
    return split.divide(Problem(np.zeros((rows, 1)), np.zeros(rows)), 0)


def _fold_table(
    settings: FoldCountSettings, points: EvaluationSet, seed: SeedSequence
) -> pd.DataFrame:
    counts, model = sorted(settings.folds), polynomials([settings.degree])
    splits = [_folds(Split(folds=count, shuffle=False), settings.rows) for count in counts]

    def run(seed: SeedSequence) -> Array:
        """For each split: its estimate, the deviation of its folds, and the true error."""
        sample = settings.data.draw(settings.rows, np.random.default_rng(seed))
        true = points.true_errors(model.predict(sample.X, sample.y, points.X))[0]
        scored = [model.validate(sample, folds, MSE) for folds in splits]
        return np.transpose([(cv.losses[0], cv.fold_losses.std(ddof=1), true) for cv in scored])

    estimates, spreads, true = np.stack(repeat(run, seed.spawn(settings.runs), "folds"), axis=1)
    return pd.DataFrame({"folds": counts}).assign(
        bias=(estimates - true).mean(axis=0),
        fold_sd=spreads.mean(axis=0),
        estimate_sd=estimates.std(axis=0, ddof=1),
        bias_margin=margin(estimates - true),
        estimate=estimates.mean(axis=0),
        true_mse=true.mean(axis=0),
    )


def _choice_table(
    settings: FoldCountSettings, points: EvaluationSet, size: int, seed: SeedSequence
) -> pd.DataFrame:
    candidates = polynomials(settings.degrees)
    splits = [_folds(split, size) for split in settings.splits.values()]

    def run(seed: SeedSequence) -> Array:
        """For each method: its degree and, refitted to all the rows, its true and test error."""
        rng = np.random.default_rng(seed)
        sample, test = settings.data.draw(size, rng), settings.data.draw(settings.test_rows, rng)
        mse, predictions = fit_and_predict(candidates, sample, np.vstack([test.X, points.X]))
        tested = MSE.loss(test.y, predictions[:, : len(test)])
        true = points.true_errors(predictions[:, len(test) :])
        scores = [candidates.validate(sample, folds, MSE).losses for folds in splits]
        scores += [*score_criteria(mse, settings.degrees, sample).values(), tested]
        return np.array([settings.degrees, true, tested])[:, [choose(each) for each in scores]]

    outcomes = repeat(run, seed.spawn(settings.runs), f"choices on {size:,} rows")
    degrees, true, tested = np.stack(outcomes, axis=1)
    methods = [*settings.splits, *CRITERIA.values(), "test set"]
    return pd.DataFrame({"rows": size, "method": methods}).assign(
        true_mse=true.mean(axis=0),
        true_margin=margin(true),
        **dict(zip(("q25", "median", "q75"), np.percentile(true, [25, 50, 75], 0), strict=True)),
        mean_degree=degrees.mean(axis=0),
        test_ratio=(tested / true).mean(axis=0),
        test_ratio_margin=margin(tested / true),
    )
