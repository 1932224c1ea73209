"""The `boston_table` trial: the mean, each attribute alone, all of them, and a tuned family."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt, model_validator

from foldpath.arrays import at_most
from foldpath.gallery.boston.design import RegressionData
from foldpath.metrics.measures import METRICS
from foldpath.parallel import map_tasks
from foldpath.plots.labels import interval_phrase, number_label, shorten
from foldpath.selection.budget import afford_alone, check_family, settle
from foldpath.selection.family import Family
from foldpath.selection.nested import Nested, Procedure, compare_nested, untuned_outcomes
from foldpath.selection.paired import compare_losses
from foldpath.selection.rules import Rule
from foldpath.selection.splits import Split
from foldpath.settings import Repeats
from foldpath.studies.compare import leaderboard
from foldpath.studies.compare.verdict import BASELINE
from foldpath.studies.held_out import loss_metrics, quoted_interval
from foldpath.studies.result import Child, Result
from foldpath.studies.tune.one_family import OneFamily
from foldpath.words import counted

_MSE = METRICS["mse"]
_MOST_SHOWN = 25
_ON_ONES = Family(
    name=BASELINE,
    regressor={"_target_": "foldpath.LeastSquares", "fit_intercept": False},
    encoding="none",
)


class TableSettings(OneFamily):
    """`model` is tuned by `inner` within each of the splits. `linear` has nothing to tune."""

    data: RegressionData
    linear: Family
    runs: Repeats
    split: Split
    inner: Split
    rule: Rule
    most_rows: PositiveInt

    @model_validator(mode="after")
    def _check_families(self) -> Self:
        check_family(self.model, self.data.problem, _MSE)
        if self.linear.grid or self.linear.name == BASELINE:
            raise ValueError("study.linear must be a family with nothing to tune, such as linear")
        return self


def boston_table(settings: TableSettings, seed: int) -> Result:
    """Test every method on the same splits."""
    data = settings.data
    problem = data.problem.take(at_most(np.arange(len(data.problem)), settings.most_rows, seed))
    notes = []
    if len(problem) < len(data.problem):
        notes.append(f"It uses {len(problem):,} random rows (study.most_rows).")
    family, cuts = afford_alone(settings.model, problem)
    split = settings.split
    if problem.times is not None and split.repeats > 1:  # time allows no random splits
        split = settle(Split(), Split(folds=split.repeats), [problem], settings.inner.n_folds + 1)
    folds = split.divide(problem, seed, nested=True)
    procedure = Procedure(settings.inner, _MSE, settings.rule, seed)
    nested = compare_nested([family], problem, folds, procedure)

    fixed = partial(untuned_outcomes, folds=folds, procedure=procedure)
    columns = map(problem.column, range(len(data.features)))
    singles = map_tasks(partial(fixed, settings.linear), columns, "attributes")
    methods = (BASELINE, settings.linear.name, family.name)
    names = [f"{name} (attribute)" if name in methods else name for name in data.features]
    ones = replace(problem, X=np.ones((len(problem), 1)), categorical=())
    outcomes = {
        BASELINE: fixed(_ON_ONES, ones),
        **dict(zip(names, singles, strict=True)),
        settings.linear.name: fixed(settings.linear, problem),
        **nested.outcomes,
    }
    notes.append(
        f"Tested by {split.describe(problem)}. Inside each split, {family.name} is tuned by "
        f"{settings.inner.describe(problem)}."
    )
    table = _Table(replace(nested, outcomes=outcomes), names, *methods[1:])
    return table.result(data.target, data.name, [*data.notes, *notes, *cuts])


@dataclass(frozen=True)
class _Table:
    """The outcomes, with the names of the attributes, the linear model and the tuned one."""

    nested: Nested
    attributes: list[str]
    linear: str
    tuned: str

    def result(self, target: str, source: str, notes: list[str]) -> Result:
        models = leaderboard.models_table(self.nested)
        by_name = models.set_index("model")
        ranked = by_name["test_mean"][self.attributes].sort_values(kind="stable").index
        keys = {"baseline": BASELINE, "attribute": ranked[0], "linear": self.linear}
        keys["tuned"] = self.tuned
        shown = models[~models["model"].isin(ranked[_MOST_SHOWN:])]
        if len(shown) < len(models):
            notes = [*notes, f"The summary and the figure show the best {_MOST_SHOWN} attributes."]
        best = by_name["test_mean"].idxmin()
        title = (
            f"{shorten(best)} has the least test MSE, {number_label(by_name['test_mean'][best])}"
        )
        figure = leaderboard.models_figure(
            shown.sort_values("test_mean"), best, f"MSE of {target}", title
        )
        choices = pd.DataFrame(
            {"split": split, **each.tuned.choice, "cv_mse": each.tuned.losses[each.tuned.index]}
            for split, each in enumerate(self.nested.outcomes[self.tuned], 1)
        )
        return Result(
            title=f"How well do one attribute, all attributes and {self.tuned} predict {target} "
            f"in {source}?",
            findings=self._findings(by_name, ranked[0], choices),
            metrics={
                **{f"{key}_mse": by_name["test_mean"][name] for key, name in keys.items()},
                "baseline_loss": by_name["test_mean"][BASELINE],
                "cv_loss": choices["cv_mse"].mean(),
                **loss_metrics(quoted_interval(self.nested.held_out(self.tuned), _MSE), _MSE),
            },
            tables={"models": models, "choices": choices},
            figures={"models": replace(figure, caption="Every method has the same splits.")},
            captions={
                "summary": "MSE as mean ± standard deviation over the splits.",
                "models": "Each method's MSE. The sd is between splits, and the 95% interval "
                "allows for the splits sharing their rows.",
                "choices": f"The candidate of {self.tuned} that each split chose.",
            },
            summary=pd.DataFrame(
                {
                    "model": shown["model"],
                    "training MSE": map(
                        _spread, shown["train_mean"], shown["train_sd"], strict=True
                    ),
                    "test MSE": map(_spread, shown["test_mean"], shown["test_sd"], strict=True),
                }
            ),
            notes=notes,
            children={
                name: Child({"model": name}, leaderboard.family_metrics(by_name.loc[name], _MSE))
                for name in shown["model"]
            },
        )

    def _findings(self, models: pd.DataFrame, attribute: str, choices: pd.DataFrame) -> list[str]:
        test = {name: _spread(*row) for name, row in models[["test_mean", "test_sd"]].iterrows()}
        losses = [self.nested.held_out(name).losses(_MSE) for name in (self.linear, self.tuned)]
        ratio = compare_losses(losses[0], losses[1], _MSE).ratio
        verdict = "is clearly worse than" if ratio.high < 1 else "cannot be told apart from"
        distinct = len({repr(each.tuned.choice) for each in self.nested.outcomes[self.tuned]})
        splits = counted(len(choices), "split")
        return [
            f"Over {splits} the test MSE is {test[self.tuned]} for {self.tuned}, "
            f"{test[self.linear]} for all attributes in a linear model, {test[attribute]} for the "
            f"best single attribute, {shorten(attribute)}, and {test[BASELINE]} for the mean.",
            f"{self.tuned} {'clearly beats' if ratio.low > 1 else verdict} the linear model: on "
            f"the same rows, the linear model's MSE is {number_label(ratio.value)} times its own "
            f"(95% interval {interval_phrase(ratio.low, ratio.high)}). Its training MSE is "
            f"{number_label(models['train_mean'][self.tuned])}, and the splits chose "
            + (f"{distinct} different candidates." if distinct > 1 else "one candidate."),
            "The best attribute is picked by these same test errors, so its figure is flattering "
            "if others come close.",
            "The baseline is a regression on a column of ones. Its normal equation is n·w = Σy, "
            "so its one coefficient is the training mean.",
        ]


def _spread(mean: float, deviation: float) -> str:
    spread = f" ± {number_label(deviation, 2)}" if np.isfinite(deviation) else ""
    return number_label(mean) + spread
