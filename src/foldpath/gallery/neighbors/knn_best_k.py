"""The `knn_best_k` trial: how the best k depends on the number of training points."""

import numpy as np
import pandas as pd

from foldpath.gallery.neighbors.knn_experiment import KnnSettings, error_rates, mean_line
from foldpath.plots.figure import Figure, Panel
from foldpath.studies.result import Result


def knn_best_k(settings: KnnSettings, seed: int) -> Result:
    """In each run keep the k with the least error, the smallest if several tie, and average it."""
    errors = error_rates(settings, seed)
    best_ks = np.array(settings.k)[errors.argmin(axis=2)]
    line = mean_line(settings.m, best_ks.T)
    mean, low, high = np.array([line.y, line.low, line.high])
    table = pd.DataFrame({"m": settings.m, "best_k": mean, "low": low, "high": high}).assign(
        winner_error=errors.min(axis=2).mean(axis=1),
        k_of_least_mean=np.array(settings.k)[errors.mean(axis=1).argmin(axis=1)],
        least_mean_error=errors.mean(axis=1).min(axis=1),
    )
    ends = table.iloc[[0, -1]].drop_duplicates("m")
    headline = "The mean best k is " + " and ".join(
        f"{each.best_k:.1f} at m = {each.m:,}" for each in ends.itertuples()
    )
    headline += ", on one draw for all k" if settings.shared_sample else ", on a draw for each k"
    top = 1.08 * float(np.nanmax([mean, high]))
    panel = Panel([line], "training points m", "best k", ylim=(0, top), whole_x=True)
    return Result(
        title="How does the best k depend on the number of training points?",
        findings=[f"{headline}.", *_trend(table), *_selection_bias(settings, table)],
        metrics={
            "best_k": float(mean[-1]),
            "winner_error": float(table["winner_error"].iloc[-1]),
            "mean_error": float(errors.mean()),
        },
        tables={"curve": table},
        figures={"curve": Figure(headline, [panel], settings.describe())},
        captions={
            "curve": "The mean of the runs' best k, its 95% interval and its test error; then the "
            "one k whose error is least on average, and that error."
        },
        notes=[settings.describe(), "The metrics best_k and winner_error are for the largest m."],
        curves={"best_k": pd.Series(mean, settings.m)},
    )


def _trend(table: pd.DataFrame) -> list[str]:
    if len(table) < 2:
        return []
    first, last = table.iloc[0], table.iloc[-1]
    if not last.low > first.high:
        return ["These runs do not show that it grows with m."]
    findings = [
        "It grows with m because k neighbours cover about k/m of the square. With more points, "
        "more of them can outvote the noise before they reach across a boundary."
    ]
    if last.best_k / first.best_k < last.m / first.m:
        findings.append(
            f"Yet {last.m / first.m:.3g} times the points gives only "
            f"{last.best_k / first.best_k:.2g} times the neighbours, so the neighbourhood shrinks "
            "and the boundaries sharpen too."
        )
    return findings


def _selection_bias(settings: KnnSettings, table: pd.DataFrame) -> list[str]:
    if len(settings.k) < 2 or settings.runs < 2:
        return []
    last = table.iloc[-1]
    cause = (
        "Every k meets the same hypothesis and points, so a winner's luck is only in how it suits "
        "that one sample"
        if settings.shared_sample
        else "Every k meets a hypothesis of its own, so a winner is partly the k that drew the "
        "easiest one (study.shared_sample=true removes that luck)"
    )
    return [
        f"{cause}. At m = {last.m:,.0f} the winners' mean error is {last.winner_error:.3f}, while "
        f"the best single k, {last.k_of_least_mean:.0f}, averages {last.least_mean_error:.3f}."
    ]
