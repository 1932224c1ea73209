"""The findings and figures of the study `fold_count`."""

import numpy as np
import pandas as pd

from foldpath.plots.figure import Figure, Mark, Panel, window_around
from foldpath.plots.labels import number_label
from foldpath.plots.marks import BLUE, GREEN, ORANGE, PURPLE, Estimates, Line, Rule
from foldpath.studies.result import Result
from foldpath.words import listing


def fold_count_result(
    folds: pd.DataFrame, choices: pd.DataFrame, noise: float, runs: int
) -> Result:
    """Report the two tables. At each size, the methods run from hold-out to the test set."""
    few, many = folds.iloc[0], folds.iloc[-1]
    sizes = {int(size): rows for size, rows in choices.groupby("rows")}
    smallest = sizes[min(sizes)]
    validated, tested = smallest.iloc[1], smallest.iloc[-1]

    def change(column: str) -> str:
        ends = (f"{number_label(row[column], 2)} with {row.folds:.0f} folds" for row in (few, many))
        return listing(dict.fromkeys(ends))

    def ratio(row: pd.Series) -> str:
        return f"{row.test_ratio:.1%} ± {row.test_ratio_margin:.1%}"

    findings = [
        f"The bias of cross-validation's estimate is {change('bias')} "
        f"(± {number_label(many.bias_margin, 1)}). Each fold's fit has fewer rows than the final "
        "one, and more folds narrow that gap.",
        f"The deviation between one run's folds is {change('fold_sd')}, since a smaller fold "
        "averages fewer rows. That is not the uncertainty of the estimate, whose deviation between "
        f"runs is {change('estimate_sd')}.",
        f"On {min(sizes):,} rows, a degree chosen on the test set reports {ratio(tested)} of its "
        f"true error there. One chosen by {validated.method} validation reports {ratio(validated)}"
        ": a test is fair only to a choice that has not seen it.",
    ]
    for size, rows in sizes.items():
        fair = rows.iloc[:-1]
        each = zip(fair.method, fair["median"], strict=True)
        errors = listing(f"{number_label(value, 4)} for {name}" for name, value in each)
        share = fair["median"].iloc[0] / fair["median"].iloc[1]
        findings.append(
            f"On {size:,} rows, the median true MSE of the chosen degree is {errors}. A single "
            f"hold-out's is {share:.1%} of {validated.method} validation's."
        )
    by_folds = folds.set_index("folds")
    metrics = {f"{m}_{k}": by_folds[m][k].item() for k in folds.folds for m in ("bias", "fold_sd")}
    metrics["test_ratio_chosen_on_test"] = float(tested.test_ratio)
    metrics["test_ratio_chosen_by_folds"] = float(validated.test_ratio)
    return Result(
        "How many folds, and when is cross-validation needed at all?",
        findings,
        metrics=metrics,
        tables={"folds": folds, "choices": choices},
        figures={
            "folds": _folds_figure(folds, change("bias"), runs),
            "choices": _choices_figure(sizes, noise),
            "test_set": _test_figure(sizes, tested),
        },
        captions={
            "folds": "bias is the mean of the estimate less the true error of the fit to all the "
            "rows. fold_sd is the deviation between one run's folds, averaged over the runs, and "
            "estimate_sd is the deviation of the estimate between runs. A margin is half the width "
            "of a 95% interval.",
            "choices": "The true MSE of each method's degree, refitted to all the rows: its mean "
            "and its quartiles over the runs. test_ratio is the mean of its MSE on the test set "
            "divided by its true MSE.",
        },
        curves={name: by_folds[name] for name in ("bias", "fold_sd", "estimate_sd")},
    )


def _folds_figure(folds: pd.DataFrame, biases: str, runs: int) -> Figure:
    x, margin = [str(count) for count in folds.folds], folds.bias_margin
    low, high = folds.bias - margin, folds.bias + margin
    bias = Line(x, folds.bias, "bias", BLUE, marker="o", low=low, high=high)
    within = Line(x, folds.fold_sd, "between one run's folds", ORANGE, marker="o")
    between = Line(x, folds.estimate_sd, "of the estimate, between runs", PURPLE, marker="s")
    panels = [
        Panel([bias, Rule(y=0)], "folds", "estimated MSE − true MSE"),
        Panel([within, between, Rule(y=0)], "folds", "standard deviation of the MSE"),
    ]
    caption = (
        "The bias is how far cross-validation overstates the error of the fit to all the rows, on "
        f"average over {runs:,} runs. Its band is a 95% interval."
    )
    return Figure(f"The estimate's bias is {biases}", panels, caption)


def _choices_figure(sizes: dict[int, pd.DataFrame], noise: float) -> Figure:
    right = max(rows.q75.iloc[:-1].max() for rows in sizes.values())
    room = 0.06 * (right - noise)
    panels, gaps = [], []
    for size, rows in sizes.items():
        fair = rows.iloc[:-1]
        names = fair.method.tolist()
        errors = Estimates(names, fair["median"], fair.q25, fair.q75, "median, quartiles")
        marks: list[Mark] = [Rule(x=noise, label="noise alone", colour=GREEN), errors]
        limits = (noise - room, right + room)
        panels.append(Panel(marks, "true MSE of the chosen degree", "", f"{size:,} rows", limits))
        gaps.append(f"{fair['median'].max() / fair['median'].min() - 1:.1%} on {size:,} rows")
    return Figure(
        f"The ways of choosing differ by {listing(gaps)}",
        panels,
        "Medians, because a few wild fits dominate the means on small samples.",
    )


def _test_figure(sizes: dict[int, pd.DataFrame], tested: pd.Series) -> Figure:
    every = pd.concat(sizes.values())
    ends = [100 * (every.test_ratio + side * every.test_ratio_margin) for side in (-1, 1)]
    panels, limits = [], window_around([*ends, np.array([100])], 0.06)
    for size, rows in sizes.items():
        ratios, margin = 100 * rows.test_ratio, 100 * rows.test_ratio_margin
        marks: list[Mark] = [
            Rule(x=100, label="a fair test", colour=GREEN),
            Estimates(rows.method.tolist(), ratios, ratios - margin, ratios + margin, "mean"),
        ]
        panels.append(
            Panel(marks, "test MSE, as % of the true MSE", "chosen by", f"{size:,} rows", limits)
        )
    return Figure(
        f"Chosen on the test set, a fit to {tested.rows:,} rows reports {tested.test_ratio:.0%} of "
        "its true error",
        panels,
        "Means over the runs, with 95% intervals. Below 100%, the test set flatters the choice.",
    )
