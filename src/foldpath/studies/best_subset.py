"""The `best_subset` trial: every subset of a few attributes, by validation and by penalty."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import GREY, Line, chosen, nth_colour
from foldpath.selection.criteria import aic, bic, mallows_cp
from foldpath.selection.rules import choose
from foldpath.solvers.least_squares import reduce_rows
from foldpath.solvers.subset_errors import (
    MAX_ENUMERATED,
    best_of_each_size,
    members,
    subset_errors,
)
from foldpath.studies.design import Design, DesignSettings
from foldpath.studies.result import Result
from foldpath.studies.subset_chain import Chain, least_size

_MOST_LISTED = 1_024
_CRITERIA = {"cp": "Cp", "aic": "AIC", "bic": "BIC"}
_SIZE = "attributes used"


class BestSubsetSettings(DesignSettings):
    """Without `attributes`, it takes the first `count` that forward search adds."""

    count: Annotated[int, Field(ge=1, le=MAX_ENUMERATED)]

    def few(self, design: Design) -> Design:
        """The attributes whose subsets are all tried."""
        if self.attributes is None:
            return design.independent(self.count)
        named = design.named(self.attributes)
        if len(named.names) > MAX_ENUMERATED:
            raise FoldpathError(
                f"study.attributes gives {len(named.names):,} columns, and the limit for trying "
                f"every subset is {MAX_ENUMERATED}; name fewer, or use study=stepwise"
            )
        return named.independent(len(named.names))


def best_subset(settings: BestSubsetSettings, seed: int) -> Result:
    """Choose a subset by validation, then by Cp, AIC and BIC on all the rows."""
    data = settings.data
    design = settings.few(Design.of(data, settings.split, seed))
    errors = subset_errors(design.reduced, design.held)
    chain = Chain.of(design, best_of_each_size(errors[1]))
    fittest, criteria = _penalised(design)
    sizes = {name: choose(criteria[name].to_numpy()) for name in ("aic", "bic")}
    sizes = {"cp": least_size(criteria["cp"].to_numpy()), **sizes}
    picks = {"validation": chain.best} | {_CRITERIA[k]: fittest[at] for k, at in sizes.items()}
    choices = pd.DataFrame(
        {
            "chosen_by": list(picks),
            "size": map(len, picks.values()),
            "features": map(design.cell, picks.values()),
        }
    )
    return Result(
        title=f"Which subset of {design.phrase(chain.subsets[-1])} best predicts {data.target} "
        f"in {data.name}?",
        findings=[
            f"Validation chooses {design.phrase(chain.best)}, with an MSE of "
            f"{number_label(chain.mse, 4)}, against {number_label(errors[1, -1], 4)} for every "
            f"attribute and {number_label(errors[1, 0], 4)} for none. It is the least of "
            f"{errors.shape[1]:,} errors on the same rows, so it is somewhat flattering.",
            _criteria_finding(design, picks),
            _nesting_finding(design, chain.subsets),
            _curves_finding(chain),
        ],
        metrics={
            "validation_mse": chain.mse,
            "validation_size": chain.size,
            **{f"{name}_size": size for name, size in sizes.items()},
            "cp": criteria["cp"][sizes["cp"]],
        },
        tables={
            "validation": chain.table(),
            "cp": criteria,
            "choices": choices,
            "subsets": _subsets_table(design, errors),
        },
        figures={
            "losses": _losses_figure(chain, data.target),
            "cp": _criteria_figure(criteria, sizes, design, picks),
        },
        captions={
            "validation": "The subset of each size with the least validation MSE.",
            "cp": "The best-fitting subset of each size on all the rows. Cp is its MSE + 2σ²i/n "
            "for i attributes, with σ² the MSE of them all.",
            "choices": "What validation and each criterion choose.",
            "subsets": f"The subsets by validation MSE, up to {_MOST_LISTED:,} of them.",
        },
        notes=design.notes,
        curves={"validation_mse": pd.Series(chain.scores.validation), "cp": criteria["cp"]},
    )


def _penalised(design: Design) -> tuple[list[Array], pd.DataFrame]:
    """The best-fitting subset of each size on all the rows, and a table of its criteria."""
    y = np.concatenate([design.y, design.y_held])
    errors = subset_errors(reduce_rows(np.vstack([design.X, design.X_held]), y))[0]
    subsets = best_of_each_size(errors)
    mse = errors[[(1 << subset).sum() for subset in subsets]]
    sizes = np.arange(len(subsets))
    return subsets, pd.DataFrame(
        {
            "size": sizes,
            "features": map(design.cell, subsets),
            "cp": mallows_cp(mse, sizes, len(y), variance=mse[-1]),
            "mse": mse,
            "aic": aic(mse, sizes + 1, len(y)),
            "bic": bic(mse, sizes + 1, len(y)),
        }
    )


def _subsets_table(design: Design, errors: Array) -> pd.DataFrame:
    numbers = np.argsort(errors[1], kind="stable")[:_MOST_LISTED]
    subsets = [members(number) for number in numbers]
    return pd.DataFrame(
        {
            "size": map(len, subsets),
            "features": map(design.cell, subsets),
            "train_mse": errors[0, numbers],
            "validation_mse": errors[1, numbers],
        }
    )


def _criteria_finding(design: Design, picks: dict[str, Array]) -> str:
    cp = picks["Cp"]
    others = [
        f"{name} agrees" if set(picks[name]) == set(cp) else f"{name} takes {design.phrase(each)}"
        for name, each in picks.items()
        if name in ("AIC", "BIC")
    ]
    choice = f"On all the rows Cp chooses {design.phrase(cp)}; {others[0]}, and {others[1]}. "
    if set(cp) == set(picks["validation"]):
        return choice + "That is validation's choice too."
    return choice + (
        "Cp differs from validation: it estimates the error at the rows that were fitted, while "
        "validation measures it on other rows, which may be of another kind."
    )


def _nesting_finding(design: Design, subsets: Sequence[Array]) -> str:
    for smaller, larger in pairwise(subsets):
        if len(lost := np.setdiff1d(smaller, larger)):
            return (
                f"Validation's best subsets do not nest: going from size {len(smaller)} to "
                f"{len(larger)} loses {design.phrase(lost)}, a step that no stepwise search takes."
            )
    return "Validation's best subsets nest: each holds the one before, though nothing forces that."


def _curves_finding(chain: Chain) -> str:
    train = chain.scores.train
    rises = np.flatnonzero(np.diff(train) > 1e-12 * train[0])
    training = (
        f"Their training loss rises from size {rises[0]} to {rises[0] + 1}, which it can because "
        "they do not nest."
        if len(rises)
        else f"Their training loss never rises, and goes from {number_label(train[0])} to "
        f"{number_label(train[-1])}."
    )
    if chain.size == chain.sizes[-1]:
        return f"{training} The validation loss is also least with every attribute."
    return (
        f"{training} The validation loss is least at size {chain.size}: what more attributes gain "
        "on the fitting rows does not carry over."
    )


def _losses_figure(chain: Chain, target: str) -> Figure:
    scores, label = chain.scores, f"MSE of {target}"
    limits = (0, 1.05 * max(scores.train.max(), (scores.validation + scores.errors).max()) or 1)
    training = [Line(chain.sizes, scores.train, "training", GREY, marker="o")]
    panels = [
        Panel(marks, _SIZE, label, f"{kind} loss - best subsets", ylim=limits, whole_x=True)
        for kind, marks in (("Training", training), ("Validation", chain.validation_marks()))
    ]
    title = f"The validation loss is least with {chain.design.phrase(chain.best)}"
    return Figure(title, panels, "Each size shows its subset with the least validation MSE.")


def _criteria_figure(
    criteria: pd.DataFrame, sizes: dict[str, int], design: Design, picks: dict[str, Array]
) -> Figure:
    panels = []
    for index, (name, label) in enumerate(_CRITERIA.items()):
        values, size = criteria[name], sizes[name]
        curve = Line(criteria["size"], values, colour=nth_colour(index), marker="o")
        marks = [curve, chosen(size, values[size], "least value")]
        panels.append(
            Panel(marks, _SIZE, label, f"{label}: {design.phrase(picks[label])}", whole_x=True)
        )
    validated = picks["validation"]
    other = "the same" if set(validated) == set(picks["Cp"]) else design.phrase(validated)
    title = f"Cp chooses {design.phrase(picks['Cp'])}; validation chooses {other}"
    return Figure(title, panels, "Each size shows its best-fitting subset on all the rows.")
