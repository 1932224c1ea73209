"""The `best_subset` trial: every subset of a few attributes, by validation and by penalty."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.gallery.boston.design import Design, DesignSettings
from foldpath.gallery.boston.subset_chain import Chain, few_of
from foldpath.gallery.boston.subset_criteria import fittest_subsets
from foldpath.plots.close_up import error_panel
from foldpath.plots.criteria import criteria_panels
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import GREY, Line
from foldpath.selection.criteria import CRITERIA, least_mse
from foldpath.selection.rules import choose
from foldpath.solvers.subsets.errors import (
    best_of_each_size,
    members,
    subset_errors,
)
from foldpath.studies.result import Result
from foldpath.words import listing

_MOST_LISTED = 1_024


def best_subset(settings: DesignSettings, seed: int) -> Result:
    """Choose a subset by validation, then by Cp, AIC and BIC on all the rows."""
    data = settings.data
    design = few_of(Design.of(data, settings.split, seed), settings.attributes)
    errors = subset_errors(design.reduced, design.held)
    chain = Chain.of(design, best_of_each_size(errors[1]))
    fittest, criteria = fittest_subsets(design)
    sizes = {name: choose(criteria[name].to_numpy()) for name in ("aic", "bic")}
    sizes = {"cp": least_mse(criteria["cp"], design.y), **sizes}
    picks = {"validation": chain.best} | {CRITERIA[k]: fittest[at] for k, at in sizes.items()}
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
            _validation_finding(chain),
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
            "cp": Figure(
                f"Cp chooses {design.phrase(picks['Cp'])}",
                criteria_panels(criteria.set_index("size"), sizes),
                "Each size shows its best-fitting subset on all the rows. Each criterion adds a "
                "charge for every attribute to a measure of the training error, and lower is "
                "better.",
            ),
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


def _validation_finding(chain: Chain) -> str:
    errors, count = chain.scores.validation, len(chain.design.names)
    ends = {0: "none", count: "all of them"}
    others = [f"{number_label(errors[k], 4)} for {ends[k]}" for k in ends if k != chain.size]
    return (
        f"Validation chooses {chain.design.phrase(chain.best)}, with an MSE of "
        f"{number_label(chain.mse, 4)}, against {listing(others)}. It is the least of "
        f"{2**count:,} errors on the same rows, so it is somewhat flattering."
    )


def _criteria_finding(design: Design, picks: dict[str, Array]) -> str:
    def choice(name: str) -> str:
        same = set(picks[name]) == set(picks["Cp"])
        return "agrees with Cp" if same else f"chooses {design.phrase(picks[name])}"

    why = (
        ", unlike validation. Cp estimates the error at the rows that were fitted, and validation "
        "measures it on others, which may be few or of another kind."
    )
    return (
        f"On all the rows Cp chooses {design.phrase(picks['Cp'])}"
        + (", as validation does." if set(picks["validation"]) == set(picks["Cp"]) else why)
        + f" AIC {choice('AIC')}, and BIC {choice('BIC')}."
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
        return f"{training} The validation loss is least with all the attributes."
    return (
        f"{training} The validation loss is least at size {chain.size}: what more attributes gain "
        "on the fitting rows does not carry over."
    )


def _losses_figure(chain: Chain, target: str) -> Figure:
    scores, label = chain.scores, f"MSE of {target}"
    training = [Line(chain.sizes, scores.train, "training", GREY, marker="o")]
    panels = [
        error_panel(
            Panel(marks, "attributes used", label, f"{kind} loss - best subsets", whole_x=True),
            *chain.error_range(),
        )
        for kind, marks in (("Training", training), ("Validation", chain.validation_marks()))
    ]
    title = f"The validation loss is least with {chain.design.phrase(chain.best)}"
    return Figure(title, panels, "Each size shows its subset with the least validation MSE.")
