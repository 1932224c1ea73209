"""By simulation: what the number of folds changes, and how well each way of choosing does."""

from functools import partial
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from foldpath.arrays import Array
from foldpath.data.truth import Truth
from foldpath.estimators.basis import MAX_DEGREE
from foldpath.gallery.curves.curve_fitting import (
    CurveSettings,
    RisingDegrees,
    criteria_of,
    polynomials,
)
from foldpath.gallery.curves.fold_count_report import fold_count_result
from foldpath.selection.criteria import CRITERIA
from foldpath.selection.problem import Problem
from foldpath.selection.rules import choose
from foldpath.selection.splits import Fold, Split
from foldpath.selection.validation import Candidates
from foldpath.settings import Counts, Positive, read_values
from foldpath.studies.repetition import Rows, Runs, check_size, margin, repeat
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import MSE, Queries, fit_and_predict


class FoldCountSettings(CurveSettings):
    runs: Annotated[Runs, Field(ge=2)]
    truth_rows: Rows
    rows: Rows
    degree: Annotated[int, Field(ge=0, le=MAX_DEGREE)]
    folds: Counts
    sizes: Annotated[tuple[Rows, ...], BeforeValidator(read_values)]
    degrees: RisingDegrees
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
        """The ways of choosing that hold rows out. Drawn rows are in random order already."""
        return {
            "hold-out": Split(kind="holdout", train=self.holdout_train, shuffle=False),
            f"{self.choice_folds}-fold": Split(folds=self.choice_folds, shuffle=False),
        }


def fold_count(settings: FoldCountSettings, seed: int) -> Result:
    """Set estimates and choices beside the true errors, which only a simulation knows."""
    sizes = sorted(settings.sizes)
    for_queries, for_folds, *for_sizes = np.random.SeedSequence(seed).spawn(2 + len(sizes))
    queries = Queries.of(settings.data, settings.truth_rows, for_queries)
    folds = _fold_table(settings, queries, for_folds)
    choices = [
        _choice_table(settings, queries, size, each)
        for size, each in zip(sizes, for_sizes, strict=True)
    ]
    return fold_count_result(
        folds, pd.concat(choices, ignore_index=True), settings.data.noise**2, settings.runs
    )


def _folds(split: Split, rows: int) -> list[Fold]:
    """The same folds serve every run, since each run's rows are new."""
    return split.divide(Problem(np.zeros((rows, 1)), np.zeros(rows)), 0)


def _fold_table(
    settings: FoldCountSettings, queries: Queries, seed: np.random.SeedSequence
) -> pd.DataFrame:
    counts = sorted(settings.folds)
    splits = [_folds(Split(folds=count, shuffle=False), settings.rows) for count in counts]
    one = partial(
        _estimate, settings.data, settings.rows, polynomials([settings.degree]), splits, queries
    )
    estimates, spreads, true = np.stack(repeat(one, settings.runs, seed, "folds"), axis=1)
    return pd.DataFrame(
        {
            "folds": counts,
            "bias": (estimates - true).mean(axis=0),
            "fold_sd": spreads.mean(axis=0),
            "estimate_sd": estimates.std(axis=0, ddof=1),
            "bias_margin": margin(estimates - true),
            "estimate": estimates.mean(axis=0),
            "true_mse": true.mean(axis=0),
        }
    )


def _estimate(
    truth: Truth,
    rows: int,
    model: Candidates,
    splits: list[list[Fold]],
    queries: Queries,
    rng: np.random.Generator,
) -> Array:
    """For each split: its estimate, the spread of its folds, and the true error it aims at."""
    sample = truth.draw(rows, rng)
    true = queries.true_errors(model.predict(sample.X, sample.y, queries.X))[0]
    found = [model.validate(sample, folds, MSE) for folds in splits]
    return np.transpose([(each.losses[0], each.fold_losses.std(ddof=1), true) for each in found])


def _choice_table(
    settings: FoldCountSettings, queries: Queries, size: int, seed: np.random.SeedSequence
) -> pd.DataFrame:
    splits = [_folds(split, size) for split in settings.splits.values()]
    one = partial(_choose, settings, polynomials(settings.degrees), splits, queries, size)
    outcomes = repeat(one, settings.runs, seed, f"choices on {size:,} rows")
    degrees, true, tested = np.stack(outcomes, axis=1)
    ratios = tested / true
    return pd.DataFrame(
        {
            "rows": size,
            "method": [*settings.splits, *CRITERIA.values(), "test set"],
            "true_mse": true.mean(axis=0),
            "true_margin": margin(true),
            **dict(
                zip(("q25", "median", "q75"), np.percentile(true, [25, 50, 75], 0), strict=True)
            ),
            "mean_degree": degrees.mean(axis=0),
            "test_ratio": ratios.mean(axis=0),
            "test_ratio_margin": margin(ratios),
        }
    )


def _choose(
    settings: FoldCountSettings,
    candidates: Candidates,
    splits: list[list[Fold]],
    queries: Queries,
    size: int,
    rng: np.random.Generator,
) -> Array:
    """For each method: its degree and, refitted to all the rows, its true and its test error."""
    sample, test = settings.data.draw(size, rng), settings.data.draw(settings.test_rows, rng)
    mse, predictions = fit_and_predict(candidates, sample, np.vstack([test.X, queries.X]))
    tested = MSE.loss(test.y, predictions[:, : len(test)])
    true = queries.true_errors(predictions[:, len(test) :])
    scores = [candidates.validate(sample, folds, MSE).losses for folds in splits]
    scores += [*criteria_of(mse, settings.degrees, sample).values(), tested]
    return np.array([settings.degrees, true, tested])[:, [choose(each) for each in scores]]
