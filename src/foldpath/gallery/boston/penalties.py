"""The `penalties` trial: ridge and the lasso along λ, raw and rescaled, beside subset search."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from foldpath.gallery.boston.design import Design, DesignSettings
from foldpath.gallery.boston.minimisers import Minimisers
from foldpath.gallery.boston.penalty_curve import PenaltyCurve
from foldpath.gallery.boston.subset_chain import Chain, few_of, searchable
from foldpath.plots.close_up import error_panel
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import BLUE, ORANGE, Line, Points, Rule, chosen
from foldpath.settings import Number
from foldpath.studies.result import Result
from foldpath.words import listing

_MODELS = ("ridge", "lasso")


class PenaltiesSettings(DesignSettings):
    """The grid of λ has `points` values, and reaches `margin` times past where λ matters."""

    most_attributes: PositiveInt
    points: Annotated[int, Field(ge=10, le=10_000)]
    margin: Annotated[Number, Field(gt=1, le=1e12)]


def penalties(settings: PenaltiesSettings, seed: int) -> Result:
    """Fit both models on a few attributes and on all, and find the least error and total."""
    data = settings.data
    everything = Design.of(data, settings.split, seed)
    few = few_of(everything, settings.attributes)
    pool = searchable(everything, settings.most_attributes)
    designs = {"few": few, "all": everything}
    searches = {
        "few": {"best_subset": Chain.exhaustive(few)},
        "all": {search: Chain.stepwise(pool, search) for search in ("forward", "backward")},
    }
    if len(few.names) == len(everything.names):
        designs, searches = {"all": everything}, {"all": searches["few"] | searches["all"]}
    by_set = {
        key: [
            PenaltyCurve.of(model, design, scaled, settings.points, settings.margin)
            for model in _MODELS
            for scaled in (False, True)
        ]
        for key, design in designs.items()
    }
    curves = [curve for own in by_set.values() for curve in own]
    minimisers = {key: Minimisers.of(designs[key], by_set[key], searches[key]) for key in designs}
    return Result(
        title=f"What do ridge and lasso penalties gain in predicting {data.target} in {data.name}?",
        findings=[
            f"{_total_finding(curves)} The total is the validation MSE plus the penalty term: λΣw² "
            "for ridge, and λΣ|w| for the lasso.",
            _validation_finding(curves),
            *(each.finding() for each in minimisers.values()),
            *_scale_findings(by_set["all"]),
        ],
        metrics={
            f"{curve.model}_{key}_{curve.scale}_{name}": float(value)
            for key, own in by_set.items()
            for curve in own
            for name, value in (("total", curve.total.min()), ("mse", curve.validation.min()))
        },
        tables={
            "minima": pd.DataFrame(map(_minimum, curves)),
            "curve": pd.concat([curve.table() for curve in curves], ignore_index=True),
            **{f"coefficients_{key}": each.table() for key, each in minimisers.items()},
        },
        figures={
            model: _figure(model, [curve for curve in curves if curve.model == model], data.target)
            for model in _MODELS
        }
        | {f"coefficients_{key}": each.figure(data.target) for key, each in minimisers.items()},
        captions={
            "minima": "The least total and the least validation MSE on each grid, with their λ.",
            "curve": "The total is the validation MSE plus λΣw² for ridge, or λΣ|w| for the lasso.",
            **{
                f"coefficients_{key}": "The coefficients of the subsets that validation and Cp "
                "choose, then those at the least total and the least validation MSE. A rescaled "
                "fit's are per range of the attribute, and the others' per unit. Cp's are fitted "
                "on all the rows."
                for key in designs
            },
        },
        notes=[*dict.fromkeys([*few.notes, *pool.notes]), *_wide_note(everything)],
    )


def _minimum(curve: PenaltyCurve) -> dict[str, object]:
    return {
        "model": curve.model,
        "features": curve.n_attributes,
        "scaled": curve.scaled,
        "unpenalised_mse": curve.validation[0],
        "least_total": curve.total[curve.least_total],
        "total_penalty": curve.penalties[curve.least_total],
        "least_mse": curve.validation[curve.least_validation],
        "mse_penalty": curve.penalties[curve.least_validation],
    }


def _wide_note(design: Design) -> list[str]:
    note = (
        "With as many attributes as fitting rows, many fits are exact at λ = 0. The least penalty "
        "picks another of them, so the curves can start away from that value."
    )
    return [note] if len(design.names) >= len(design.y) else []


def _validation_finding(curves: Sequence[PenaltyCurve]) -> str:
    best = min(curves, key=lambda curve: curve.validation.min())
    at = best.least_validation
    fit = f"{best.model} on {best.inputs} at λ = {number_label(best.penalties[at])}"
    return (
        f"The validation MSE alone is least, at {number_label(best.validation[at], 4)}, for "
        f"{fit if at else 'plain least squares'}. Ridge shrinks every coefficient, where the "
        "lasso sets some to 0, as subset search does."
    )


def _total_finding(curves: Sequence[PenaltyCurve]) -> str:
    dipping = [curve for curve in curves if curve.least_total]
    if not dipping:
        return (
            "No penalty brings the total below the validation MSE of plain least squares: each "
            "costs more than it gains."
        )
    best = min(dipping, key=lambda curve: curve.total.min())
    at = best.least_total
    return (
        f"A penalty brings the total below its value at λ = 0 in {len(dipping)} of the "
        f"{len(curves)} cases. The lowest is {best.model} on {best.inputs}, from "
        f"{number_label(best.total[0], 4)} to {number_label(best.total[at], 4)} at "
        f"λ = {number_label(best.penalties[at])}."
    )


def _scale_findings(curves: Sequence[PenaltyCurve]) -> list[str]:
    changes = [
        f"{number_label(raw.total.min(), 4)} raw against {number_label(scaled.total.min(), 4)} "
        f"rescaled for {raw.model}"
        for raw, scaled in zip(curves[::2], curves[1::2], strict=True)
    ]
    return [
        f"With every attribute, the least total is {listing(changes)}. Rescaling changes "
        "nothing at λ = 0. Beyond it, a raw attribute with a wide range needs only a small "
        "coefficient, and so is penalised less than the others.",
        "Multiplying the target by c multiplies every error by c² and gives the same models, at "
        "the same λ for ridge and at c times the λ for the lasso.",
    ]


def _figure(model: str, curves: Sequence[PenaltyCurve], target: str) -> Figure:
    dips = sum(curve.least_total > 0 for curve in curves)
    term = "λΣw²" if model == "ridge" else "λΣ|w|"
    return Figure(
        f"{model.capitalize()}: the total dips below plain least squares in {dips} of "
        f"{len(curves)} cases",
        [_panel(curve, term, target) for curve in curves],
        "A rescaled attribute runs from 0 to 1 on the fitting rows. A logarithmic axis has no "
        "room for λ = 0, so the dashed line shows its value, and a minimum there is marked at the "
        "left end.",
        columns=2,
        panel_size=(4.6, 2.9),
    )


def _panel(curve: PenaltyCurve, term: str, target: str) -> Panel:
    x, middle, errors = curve.penalties[1:], curve.validation[1:], curve.errors[1:]
    at, best = curve.least_total, curve.least_validation
    label = "validation MSE, ± one standard error"
    marks: list[Mark] = [
        Rule(y=curve.total[0], label="λ = 0"),
        Line(x, middle, label, BLUE, low=np.maximum(middle - errors, 0), high=middle + errors),
        Line(x, curve.total[1:], f"total: validation MSE + {term}", ORANGE),
        chosen(x[max(at - 1, 0)], curve.total[at], "least total"),
        Points(
            [x[max(best - 1, 0)]], [curve.validation[best]], "least validation MSE", BLUE, 40, "D"
        ),
    ]
    title = (
        f"{curve.inputs}\n"
        f"least total {number_label(curve.total[at], 4)} at λ = {number_label(curve.penalties[at])}"
    )
    panel = Panel(marks, "penalty λ", f"MSE of {target}", title, xscale="log")
    logarithmic = error_panel(panel, middle.min(), curve.total.max())
    return logarithmic if logarithmic.yscale == "log" else panel
