"""Choosing a polynomial's degree on one sample: by R², by cross-validation and by penalty."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.gallery.curves.coefficients import (
    drop_negligible,
    fit_coefficients,
    padded,
    true_coefficients,
    truth_note,
)
from foldpath.gallery.curves.curve_fitting import (
    Curve,
    DrawnDegrees,
    SortedDegrees,
    best_degrees,
    count_distinct,
    draw_sample,
    polynomials,
    score_criteria,
    values_at,
)
from foldpath.gallery.curves.curve_panels import drawing_grid, sample_panel, shade_underdetermined
from foldpath.plots.close_up import with_close_up
from foldpath.plots.criteria import criteria_panels
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import equation, number_label
from foldpath.plots.marks import ORANGE, Line, chosen
from foldpath.selection.criteria import CRITERIA, least_mse, rounding_floor
from foldpath.selection.problem import Problem
from foldpath.selection.rules import Rule
from foldpath.selection.splits import Fold, Split
from foldpath.selection.validation import Candidates
from foldpath.settings import Settings
from foldpath.studies.repetition import Rows, Runs, check_size, repeat
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import MSE, fit_and_predict
from foldpath.words import listing


class QuadraticSettings(Settings):
    data: Curve
    split: Split
    rule: Rule
    rows: Rows
    degrees: SortedDegrees
    drawn: DrawnDegrees
    runs: Runs

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        check_size(rows=self.rows, terms=max(*self.degrees, *self.drawn) + 1)
        return self


def quadratic(settings: QuadraticSettings, seed: int) -> Result:
    """Fit every degree to one sample, cross-validate them, and refit the best."""
    truth, degrees = settings.data, settings.degrees
    sample = draw_sample(truth, settings.rows, seed)
    folds = settings.split.divide(sample, seed)
    if np.ptp(sample.y) == 0:
        raise FoldpathError("every y is the same, so R² is undefined; raise data.noise")
    candidates = polynomials(degrees)
    validated = candidates.validate(sample, folds, MSE)
    held_out = sum(len(held) for _, held in folds) / settings.split.repeats
    r2, mse, _ = _fit(sample, degrees, sample.X[:1])
    criteria = score_criteria(mse, degrees, sample)
    curve = pd.DataFrame({"degree": degrees, "r2": r2, "cv_sse": validated.losses * held_out})
    curve = curve.assign(cv_se=validated.errors * held_out, train_mse=mse, **criteria)
    determined = min(len(rows) for rows, _ in folds) - 1
    curve["underdetermined"] = curve.degree > determined

    best = least_mse(validated.losses, sample.y, settings.rule, validated.errors)
    by_penalty = best_degrees(criteria, degrees, sample.y)
    fitted = drop_negligible(fit_coefficients(sample, [degrees[best]])[0], sample.X)
    true = true_coefficients(truth)
    count = max(len(fitted), 0 if true is None else len(true))
    coefficients = pd.DataFrame({"power": range(count), "fitted": padded(fitted, count)})
    if true is not None:
        coefficients["true"] = padded(true, count)

    shares = _shares(settings, candidates, folds, seed)
    usual = shares.cv.idxmax()
    by_degree, ends = curve.set_index("degree"), [degrees[best], degrees[-1]]
    findings = [
        f"Cross-validation chooses degree {degrees[best]}: {equation(fitted, 3)}."
        + ("" if true is None else f" The truth is {equation(true, 3)}."),
        f"The choice depends on the sample. On {settings.runs:,} more it is most often degree "
        f"{shares.degree[usual]} ({shares.cv[usual]:.0%})"
        + ("." if usual == best else f", and {shares.cv[best]:.0%} choose degree {degrees[best]}."),
        f"R² never falls, and is {values_at(by_degree.r2, ends, 'degree', 4)}. It is measured on "
        "the fitted points, where an extra term can always take up some of the noise.",
        "Held-out points have noise of their own, so a needless term helps there only by luck. "
        f"Their summed squared error is {values_at(by_degree.cv_sse, ends, 'degree')}.",
    ]
    if true is not None and (own := len(true) - 1) in degrees and own != degrees[best]:
        findings.append(
            f"The truth's own degree, {own}, scores {number_label(by_degree.cv_sse[own])}, and the "
            f"chosen score has a standard error of {number_label(curve.cv_se[best], 2)}."
        )
    if by_penalty:
        findings.append(f"With a penalty in place of held-out points, {_chooses(by_penalty)}.")
    figures = {
        "validation": _validation_figure(curve, best, determined, rounding_floor(sample.y)),
        "fits": _fits_figure(settings, sample),
    }
    if by_penalty:
        shade = shade_underdetermined(count_distinct(sample) - 1, degrees)
        panels = criteria_panels(by_degree, by_penalty, shade)
        caption = (
            "For k terms on n points, Cp is MSE + 2σ²k/n, where σ² estimates the noise's variance. "
            "AIC and BIC add 2k and k ln n to n ln MSE. Lower is better."
        )
        figures["criteria"] = Figure(_chooses(by_penalty), panels, caption)
    return Result(
        "Which degree does cross-validation choose, and why can R² not choose?",
        findings,
        metrics={
            "best_degree": degrees[best],
            "r2": float(r2[best]),
            "cv_sse": float(curve.cv_sse[best]),
        }
        | {f"{name}_degree": degree for name, degree in by_penalty.items()},
        tables={"curve": curve, "coefficients": coefficients, "choices": shares},
        figures=figures,
        captions={
            "curve": "cv_sse is the squared error summed over all the held-out points, and cv_se "
            "its standard error. The rest describe the fit to the whole sample. A degree is "
            "underdetermined if it has more terms than a training fold has points.",
            "summary": "R² and the criteria describe the fit to the whole sample. cv_sse is the "
            "squared error summed over all the held-out points.",
            "coefficients": "The chosen degree, fitted to the whole sample.",
            "choices": f"The share of {settings.runs:,} other samples on which cross-validation "
            "and each criterion choose each degree.",
        },
        summary=curve[["degree", "r2", "cv_sse", *CRITERIA]],
        notes=[truth_note(truth), f"Validated by {settings.split.describe(sample)}."],
        curves={name: by_degree[name] for name in ("r2", "cv_sse")},
    )


def _shares(
    settings: QuadraticSettings, candidates: Candidates, folds: Sequence[Fold], seed: int
) -> pd.DataFrame:
    """The share of fresh samples on which each selection method chooses each degree."""
    degrees = settings.degrees

    def run(seed: np.random.SeedSequence) -> dict[str, int]:
        sample = settings.data.draw(settings.rows, np.random.default_rng(seed))
        validated = candidates.validate(sample, folds, MSE)
        best = least_mse(validated.losses, sample.y, settings.rule, validated.errors)
        mse, _ = fit_and_predict(candidates, sample, sample.X[:0])
        criteria = score_criteria(mse, degrees, sample)
        return {"cv": degrees[best], **best_degrees(criteria, degrees, sample.y)}

    # The seed's first child drew the study's own sample.
    seeds = np.random.SeedSequence(seed).spawn(2)[1].spawn(settings.runs)
    choices = pd.DataFrame(repeat(run, seeds, "other samples"))
    shares = choices.apply(lambda each: [np.mean(each == degree) for degree in degrees])
    shares.insert(0, "degree", degrees)
    return shares


def _fit(sample: Problem, degrees: tuple[int, ...], X: Array) -> tuple[Array, Array, Array]:
    """Each degree's R², MSE and values at `X`. R² compares with degree 0, which is the mean."""
    mse, values = fit_and_predict(polynomials((0, *degrees)), sample, X)
    return 1 - mse[1:] / mse[0], mse[1:], values[1:]


def _chooses(choices: dict[str, int]) -> str:
    """Such as "Cp and AIC choose degree 3; BIC chooses degree 2"."""
    phrases = []
    for degree in dict.fromkeys(choices.values()):
        names = [CRITERIA[name] for name in choices if choices[name] == degree]
        verb = "chooses" if len(names) == 1 else "choose"
        phrases.append(f"{listing(names)} {verb} degree {degree}")
    return "; ".join(phrases)


def _fits_figure(settings: QuadraticSettings, sample: Problem) -> Figure:
    truth, drawn = settings.data, settings.drawn
    r2, _, fits = _fit(sample, drawn, drawing_grid(truth, sample))
    return Figure(
        f"R² never falls as the degree rises, and reaches {r2[-1]:.3f} at degree {drawn[-1]}",
        [
            sample_panel(truth, sample, f"degree {degree}: R² = {r2[i]:.4f}", fits[i], degree + 1)
            for i, degree in enumerate(drawn)
        ],
        "Each fit over the whole interval. Where it leaves its panel, the arrow says how far.",
    )


def _validation_figure(curve: pd.DataFrame, best: int, determined: int, floor: float) -> Figure:
    degrees, sse = curve.degree.tolist(), curve.cv_sse.clip(lower=floor).to_numpy()
    low, high = np.maximum(sse - curve.cv_se, floor), sse + curve.cv_se
    label = "held-out points, ± one standard error"
    line = Line(degrees, sse, label, ORANGE, marker="o", low=low, high=high)
    marks = [*shade_underdetermined(determined, degrees), line, chosen(degrees[best], sse[best])]
    panel = Panel(marks, "degree", "squared error, summed over folds", yscale="log", whole_x=True)
    return Figure(
        f"Cross-validation chooses degree {degrees[best]}",
        with_close_up(panel, [high, sse / 1.5], (sse[best] / 2, sse[best] * 20)),
        "The band is the sum plus and minus its standard error, cv_se. That comes from the spread "
        "between the folds, or between the rows of a single fold. It is not a 95% interval, and "
        "folds share training points, so it is a rough guide. The axis is logarithmic, so the band "
        "looks lopsided, and reaches the bottom where one fold makes nearly all the error.",
    )
