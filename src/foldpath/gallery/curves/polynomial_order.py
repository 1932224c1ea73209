"""Choosing a polynomial's degree by training loss, by validation and by total complexity."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt, model_validator

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.gallery.curves.coefficients import fit_coefficients, true_coefficients, truth_note
from foldpath.gallery.curves.curve_fitting import (
    Curve,
    SortedDegrees,
    best_degrees,
    count_distinct,
    draw_sample,
    polynomials,
    score_criteria,
    values_at,
)
from foldpath.gallery.curves.polynomial_order_figures import PENALTIES, DegreeScores, order_figures
from foldpath.gallery.derivations import derivation_of
from foldpath.plots.labels import number_label
from foldpath.selection.criteria import CRITERIA, is_exact, least_mse
from foldpath.selection.problem import Problem
from foldpath.settings import Settings
from foldpath.studies.repetition import Rows, check_size
from foldpath.studies.result import Result
from foldpath.studies.simulate.simulation import MSE, fit_and_predict
from foldpath.words import listing

_METHODS = {
    "train_mse": "training loss",
    "validation_mse": "validation",
    **{f"total_{name}": f"total complexity {label}" for name, label in PENALTIES.items()},
    **CRITERIA,
    "truth_mse_all": "hindsight",
}


class PolynomialOrderSettings(Settings):
    data: Curve
    rows: Rows
    train_rows: PositiveInt
    test_rows: Rows
    degrees: SortedDegrees

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if self.train_rows >= self.rows:
            raise ValueError("study.train_rows must be less than study.rows, to leave some out")
        if len(self.degrees) < 2:
            raise ValueError("study.degrees needs at least two values to choose from")
        check_size(rows=self.rows + self.test_rows, terms=self.degrees[-1] + 1)
        return self


def polynomial_order(settings: PolynomialOrderSettings, seed: int) -> Result:
    """Fit every degree to part of one sample and to all of it, and compare ways to choose."""
    truth, degrees = settings.data, settings.degrees
    sample = draw_sample(truth, settings.rows, seed)
    train, held = map(sample.take, np.split(np.arange(settings.rows), [settings.train_rows]))
    fresh = draw_sample(truth, settings.test_rows, seed, 1)

    with np.errstate(over="ignore", invalid="ignore"):
        train_mse, of_part = _fits(degrees, train, np.vstack([held.X, fresh.X]))
        mse, of_all = _fits(degrees, sample, fresh.X)
        penalties = _penalties(sample, degrees)
        if not np.isfinite(penalties["l2"]).all():
            first = degrees[np.isfinite(penalties["l2"]).argmin()]
            raise FoldpathError(f"Σa² overflows at degree {first}; lower study.degrees")
        lambdas = {name: _penalty_weight(mse, each) for name, each in penalties.items()}
        curve = pd.DataFrame(
            {
                "degree": degrees,
                "train_mse": train_mse,
                "validation_mse": MSE.loss(held.y, of_part[:, : len(held)]),
                "truth_mse": MSE.loss(fresh.y, of_part[:, len(held) :]),
                **{f"total_{name}": mse + lambdas[name] * penalties[name] for name in penalties},
                "train_mse_all": mse,
                "truth_mse_all": MSE.loss(fresh.y, of_all),
                **score_criteria(mse, degrees, sample),
                "underdetermined": np.greater_equal(degrees, count_distinct(train)),
                "underdetermined_all": np.greater_equal(degrees, count_distinct(sample)),
            }
        )
    parts = {"train_mse": train, "validation_mse": held, "truth_mse": fresh}
    true_mse = {name: float(MSE.loss(each.y, truth.mean(each.X))) for name, each in parts.items()}
    choices = best_degrees(
        {k: curve[k].to_numpy() for k in (*_METHODS, "truth_mse")}, degrees, sample.y
    )
    order = DegreeScores(curve.set_index("degree"), choices, true_mse, lambdas, sample, parts)
    picks = {label: choices[name] for name, label in _METHODS.items() if name in choices}
    outcomes = pd.DataFrame(picks.items(), columns=["chosen_by", "degree"])
    outcomes["truth_mse_all"] = outcomes.degree.map(order.curve.truth_mse_all)
    refitted = "Each choice, and its MSE on the fresh points when it is fitted to the whole sample."
    return Result(
        "Which degree do the training loss, validation and a complexity penalty choose?",
        [*_loss_findings(order, true_coefficients(truth)), *_penalty_findings(order, penalties)],
        metrics={f"{name.replace('_mse', '')}_degree": degree for name, degree in choices.items()}
        | {f"lambda_{name}": weight for name, weight in lambdas.items()}
        | {f"true_{name}": value for name, value in true_mse.items()},
        tables={"curve": curve, "choices": outcomes},
        figures=order_figures(order),
        captions={
            "summary": refitted,
            "curve": "The first three losses are of fits to the training rows; the totals, the "
            "criteria and the columns ending in _all are of fits to the whole sample. A fit with "
            "more terms than points is underdetermined, and is the interpolant of lowest degree.",
            "choices": refitted,
        },
        summary=outcomes,
        notes=[truth_note(truth)],
        curves={name: order.curve[name] for name in curve.columns[1:7]},
        derivation=derivation_of(__name__),
    )


def _fits(degrees: tuple[int, ...], sample: Problem, X: Array) -> tuple[Array, Array]:
    """`fit_and_predict`, fitting the interpolant once for all the degrees that reach it."""
    reached = np.minimum(degrees, count_distinct(sample) - 1)
    distinct, shared = np.unique(reached, return_inverse=True)
    mse, values = fit_and_predict(polynomials(distinct.tolist()), sample, X)
    return mse[shared], values[shared]


def _penalties(sample: Problem, degrees: tuple[int, ...]) -> dict[str, Array]:
    powers = fit_coefficients(sample, degrees)
    return {
        "p": np.array(degrees, dtype=float),
        "l1": np.array([np.abs(each).sum() for each in powers]),
        "l2": np.array([each @ each for each in powers]),
    }


def _penalty_weight(mse: Array, penalty: Array) -> float:
    """The λ that makes the first and last totals equal, or 0 if no positive one does."""
    rise = penalty[-1] - penalty[0]
    return float(max(mse[0] - mse[-1], 0) / rise) if rise > 0 else 0.0


def _loss_findings(order: DegreeScores, true: Array | None) -> list[str]:
    curve, chosen, best = order.curve, order.choices["validation_mse"], order.choices["truth_mse"]
    train, held, fresh = (len(part) for part in order.parts.values())
    first, last = curve.index[0], curve.index[-1]

    own = len(true) - 1 if true is not None and len(true) - 1 in curve.index[1:] else None
    places = [first, own or last]
    training = (
        f"The training loss never rises: it is {values_at(curve.train_mse, places, 'degree')}"
    )
    if own:
        training += (
            ", the truth's own degree. Up to there a term can remove part of the curve, so the "
            "loss falls steeply; then it flattens, as only noise is left to remove"
        )
    if last >= (exact := count_distinct(order.parts["train_mse"]) - 1):
        training += (
            f". From degree {exact} the fit passes through all {train:,} points, with loss 0"
        )
    ranks = curve.validation_mse.rank(), curve.truth_mse.rank()
    alike = ""
    if min(map(np.ptp, ranks)) > 0:
        alike = f" Their rank correlation over the degrees is {ranks[0].corr(ranks[1]):.2f}."
    return [
        f"Validation on {held:,} points chooses degree {chosen}, and the {fresh:,} fresh points "
        f"choose {'the same' if best == chosen else f'degree {best}'}. On those, validation's "
        f"choice has an MSE of {number_label(curve.truth_mse[chosen])} and the truth "
        f"{number_label(order.true_mse['truth_mse'])}.",
        f"{training}.",
        "The validation loss can rise, because a fit that bends to reach its own points swings "
        "between and beyond them. It is "
        f"{values_at(curve.validation_mse, [chosen, last], 'degree')}.",
        f"The {held:,} points are a noisy guide to the level of the {fresh:,}: at degree {chosen} "
        f"they give {number_label(curve.validation_mse[chosen])} against "
        f"{number_label(curve.truth_mse[chosen])}.{alike}",
    ]


def _degree_penalty_findings(order: DegreeScores) -> list[str]:
    """How λ is found when the penalty is the degree, and the shape that it gives the total."""
    curve, weight = order.curve, order.lambdas["p"]
    if not weight:
        return []
    mse, best = curve.train_mse_all, order.choices["total_p"]
    first, last = curve.index[0], curve.index[-1]
    ends = np.where(is_exact(mse, order.sample.y), 0, mse)[[0, -1]]
    findings = [
        f"With the degree as the penalty, λ = (MSE({first}) − MSE({last})) / {last - first} = "
        f"({' − '.join(map(number_label, ends))}) / {last - first} = {number_label(weight)}."
    ]
    if not first < best < last:
        return findings
    before = (mse[first] - mse[best]) / (best - first)
    after = (mse[best] - mse[last]) / (last - best)
    findings[0] += (
        f" Up to degree {best} a term lowers the MSE by {number_label(before)} on average, which "
        f"is more than λ, so the total falls. Later terms gain only {number_label(after, 2)}, so "
        f"it climbs back to where it began, {number_label(curve.total_p[last])} at degree {last}."
    )
    others = {"validation loss": "validation_mse", "loss on the fresh points": "truth_mse_all"}
    courses = (
        f"the {name} is least at degree {curve.index[least_mse(curve[column], order.sample.y)]} "
        f"and ends at {number_label(curve[column][last])}"
        for name, column in others.items()
    )
    return [
        *findings,
        f"Beside that total, {'; '.join(courses)}. The total can rise by no more than λ a degree, "
        "while they measure how far the fit swings, which has no limit. So it can point to a "
        "degree, but does not estimate the error there.",
    ]


def _penalty_findings(order: DegreeScores, penalties: dict[str, Array]) -> list[str]:
    def outcome(name: str) -> str:
        degree = order.choices[name]
        error = number_label(order.curve.truth_mse_all[degree])
        return f"{_METHODS[name]} chooses degree {degree} ({error})"

    totals = [name for name in order.choices if name.startswith("total")]
    findings = [
        "Fitted to the whole sample, and with the MSE on the fresh points in brackets, "
        f"{listing(map(outcome, totals))}, where {outcome('validation_mse')}.",
        *_degree_penalty_findings(order),
    ]
    last, lambdas = order.curve.index[-1], order.lambdas
    if 0 < max(lambdas["l1"], lambdas["l2"]) < lambdas["p"] / 1000:
        findings.append(
            f"λ is only {number_label(lambdas['l1'])} for L1 and {number_label(lambdas['l2'])} for "
            f"L2. The fit of degree {last} needs huge coefficients that cancel, with Σ|a| = "
            f"{number_label(penalties['l1'][-1])}. A λ scaled to those leaves much smaller "
            "coefficients almost free, so until they grow these totals follow the training loss."
        )
    if free := [PENALTIES[name] for name, weight in lambdas.items() if weight == 0]:
        findings.append(f"No positive λ makes the two ends equal for {listing(free)}, so it is 0.")
    if criteria := [name for name in CRITERIA if name in order.choices]:
        findings.append(f"Likewise {listing(map(outcome, criteria))}.")
        if max(order.choices[name] for name in criteria) >= len(order.sample) / 2:
            findings[-1] += (
                " AIC and BIC take the logarithm of the training loss, which falls without limit "
                "as the terms near the points in number."
            )
    return findings
