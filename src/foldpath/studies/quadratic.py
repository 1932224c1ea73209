"""Choosing a polynomial's degree on one sample: by R², by cross-validation and by penalty."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from foldpath.arrays import Array
from foldpath.plots.close_up import rounding_floor, with_close_up
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import listing, number_label
from foldpath.plots.marks import BLUE, ORANGE, Line, chosen
from foldpath.selection.problem import Problem
from foldpath.selection.rules import Rule, choose
from foldpath.selection.splits import Split
from foldpath.studies.curve_fitting import (
    CRITERIA,
    CurveSettings,
    DrawnDegrees,
    RisingDegrees,
    choices_of,
    count_distinct,
    criteria_of,
    drawing_grid,
    equation,
    padded,
    polynomials,
    powers_of,
    sample_of,
    sample_panel,
    shade_beyond,
    true_powers,
    without_rounding,
)
from foldpath.studies.result import Result
from foldpath.studies.simulation import MSE, Rows, check_size, fit_and_predict


class QuadraticSettings(CurveSettings):
    split: Split
    rule: Rule
    rows: Rows
    degrees: RisingDegrees
    drawn: DrawnDegrees

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        check_size(rows=self.rows, terms=max(*self.degrees, *self.drawn) + 1)
        return self


def quadratic(settings: QuadraticSettings, seed: int) -> Result:
    """Fit every degree to one sample, cross-validate them, and refit the best."""
    truth, degrees = settings.data, settings.degrees
    sample = sample_of(truth, settings.rows, seed)
    folds = settings.split.divide(sample, seed)
    candidates = polynomials(degrees)
    validated = candidates.validate(sample, folds, MSE)
    held_out = sum(len(held) for _, held in folds) / settings.split.repeats
    r2, mse, _ = _fit(sample, degrees, sample.X[:1])
    criteria = pd.DataFrame(criteria_of(mse, degrees, sample))
    curve = pd.DataFrame({"degree": degrees, "r2": r2, "cv_sse": validated.losses * held_out})
    curve = curve.assign(cv_se=validated.errors * held_out, train_mse=mse, **criteria)
    determined = min(len(rows) for rows, _ in folds) - 1
    curve["underdetermined"] = curve.degree > determined

    best = choose(validated.losses, settings.rule, validated.errors)
    by_penalty = choices_of(criteria, degrees)
    fitted = without_rounding(powers_of(sample, [degrees[best]])[0], sample.X)
    true = true_powers(truth)
    count = max(len(fitted), 0 if true is None else len(true))
    coefficients = pd.DataFrame({"power": range(count), "fitted": padded(fitted, count)})
    if true is not None:
        coefficients["true"] = padded(true, count)

    findings = [
        f"Cross-validation chooses degree {degrees[best]}: {equation(fitted, 3)}."
        + ("" if true is None else f" The truth is {equation(true, 3)}."),
        f"R² is {r2[best]:.4f} at that degree and never falls, reaching {r2[-1]:.4f} at degree "
        f"{degrees[-1]}. It is measured on the fitted points, where an extra term can always take "
        "up some of the noise.",
        "Held-out points have noise of their own, so fitting the sample's noise gains nothing "
        f"there: their summed squared error is {number_label(curve.cv_sse[best])} at degree "
        f"{degrees[best]} and {number_label(curve.cv_sse.iloc[-1])} at degree {degrees[-1]}.",
    ]
    if true is not None and len(true) - 1 in degrees and len(true) - 1 != degrees[best]:
        findings.append(
            f"The truth's own degree, {len(true) - 1}, scores "
            f"{number_label(curve.cv_sse[degrees.index(len(true) - 1)])}, and the chosen score has "
            f"a standard error of {number_label(curve.cv_se[best], 2)}. The choice rests on one "
            "sample; sweep the seed to see how it varies."
        )
    if by_penalty:
        findings.append(f"With a penalty in place of held-out points, {_chooses(by_penalty)}.")
    figures = {
        "validation": _validation_figure(curve, best, determined, rounding_floor(sample.y)),
        "fits": _fits_figure(settings, sample),
    }
    if by_penalty:
        figures["criteria"] = _criteria_figure(curve, by_penalty, count_distinct(sample) - 1)
    return Result(
        "Which degree does cross-validation choose, and why can R² not choose?",
        findings,
        {"best_degree": degrees[best], "r2": float(r2[best]), "cv_sse": float(curve.cv_sse[best])}
        | {f"{name}_degree": degree for name, degree in by_penalty.items()},
        {"curve": curve, "coefficients": coefficients},
        figures,
        {
            "curve": "cv_sse is the squared error summed over all the held-out points, and cv_se "
            "its standard error. The rest describe the fit to the whole sample. A degree is "
            "underdetermined if it has more terms than a training fold has points.",
            "summary": "R² and the criteria describe the fit to the whole sample. cv_sse is the "
            "squared error summed over all the held-out points.",
            "coefficients": "The chosen degree, fitted to the whole sample.",
        },
        summary=curve[["degree", "r2", "cv_sse", *CRITERIA]],
        notes=[f"Validated by {settings.split.describe(sample)}."],
        curves={name: curve.set_index("degree")[name] for name in ("r2", "cv_sse")},
    )


def _fit(sample: Problem, degrees: tuple[int, ...], X: Array) -> tuple[Array, Array, Array]:
    """Each degree's R², MSE and values at `X`. R² compares with degree 0, which is the mean."""
    mse, values = fit_and_predict(polynomials((0, *degrees)), sample, X)
    return 1 - mse[1:] / (mse[0] or np.nan), mse[1:], values[1:]


def _chooses(choices: dict[str, int]) -> str:
    """Such as "Cp and AIC choose degree 3; BIC chooses degree 2"."""
    phrases = []
    for degree in dict.fromkeys(choices.values()):
        names = [CRITERIA[name] for name in choices if choices[name] == degree]
        phrases.append(f"{listing(names)} choose{'s' * (len(names) == 1)} degree {degree}")
    return "; ".join(phrases)


def _fits_figure(settings: QuadraticSettings, sample: Problem) -> Figure:
    truth, drawn = settings.data, settings.drawn
    r2, _, fits = _fit(sample, drawn, drawing_grid(truth, sample))
    return Figure(
        f"R² never falls as the degree rises, and reaches {r2[-1]:.3f} at degree {drawn[-1]}",
        [
            sample_panel(truth, sample, f"degree {degree}: R² = {r2[i]:.4f}", fits[i])
            for i, degree in enumerate(drawn)
        ],
        "Each fit over the whole interval. Where it leaves its panel, the arrow says how far.",
    )


def _validation_figure(curve: pd.DataFrame, best: int, determined: int, floor: float) -> Figure:
    degrees, sse = curve.degree.tolist(), curve.cv_sse.clip(lower=floor).to_numpy()
    factor = np.exp(curve.cv_se / sse)
    marks = [
        *shade_beyond(determined, degrees),
        Line(
            degrees, sse, "held-out points", ORANGE, marker="o", low=sse / factor, high=sse * factor
        ),
        chosen(degrees[best], sse[best]),
    ]
    panel = Panel(marks, "degree", "squared error, summed over folds", yscale="log", whole_x=True)
    return Figure(
        f"Cross-validation chooses degree {degrees[best]}",
        with_close_up(panel, [sse, sse / factor], (sse[best] / 2, sse[best] * 20)),
        "The band is one standard error, from the spread between the folds.",
    )


def _criteria_figure(curve: pd.DataFrame, choices: dict[str, int], determined: int) -> Figure:
    degrees, panels = curve.degree.tolist(), []
    for name, degree in choices.items():
        values = curve.set_index("degree")[name]
        marks = [Line(degrees, values, "", BLUE, marker="o"), chosen(degree, values[degree])]
        panels.append(
            Panel(
                [*shade_beyond(determined, degrees), *marks],
                "degree",
                CRITERIA[name],
                yscale="log" if name == "cp" and values.min() > 0 else "linear",
                whole_x=True,
            )
        )
    return Figure(
        _chooses(choices),
        panels,
        "Each criterion adds a charge for every term to a measure of the training error.",
    )
