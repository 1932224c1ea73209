"""The `knn_error` trial: how k-NN's test error depends on k."""

import pandas as pd
from pydantic import field_validator

from foldpath.gallery.neighbors.knn_experiment import KnnSettings, error_rates, mean_line
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.marks import Rule, chosen
from foldpath.studies.result import Result


class ErrorSettings(KnnSettings):
    """The experiment at a single training size."""

    @field_validator("m")
    @classmethod
    def _one_size(cls, sizes: tuple[int, ...]) -> tuple[int, ...]:
        if len(sizes) > 1:
            raise ValueError("give one size, and sweep several with -m study.m=100,500")
        return sizes


def knn_error(settings: ErrorSettings, seed: int) -> Result:
    """Average each k's test error over the runs."""
    line = mean_line(settings.k, error_rates(settings, seed)[0])
    curve = pd.Series(line.y, settings.k)
    best, least = int(curve.idxmin()), float(curve.min())
    headline = (
        f"With {settings.m[0]:,} training points, the mean test error is least at k = {best}, "
        f"where it is {least:.3f}"
    )
    floor = Rule(y=settings.floor, label="floor set by the noise")
    marks: list[Mark] = [line, floor, chosen(best, least, "least")]
    panel = Panel(marks, "neighbours k", "test error rate", whole_x=True)
    table = pd.DataFrame({"k": settings.k, "test_error": line.y})
    return Result(
        title="How does the error of k-NN depend on k?",
        findings=[f"{headline}.", *_shape(curve, best), _floor(settings, least)],
        metrics={"best_k": best, "test_error": least, "floor": settings.floor},
        tables={"curve": table.assign(low=line.low, high=line.high)},
        figures={"curve": Figure(headline, [panel], settings.describe())},
        captions={"curve": "Each k's mean test error over the runs, with its 95% interval."},
        notes=[settings.describe()],
        curves={"test_error": curve},
    )


def _shape(curve: pd.Series, best: int) -> list[str]:
    """Findings on the curve's fall, rise and odd-even steps, where it has them."""
    first, last = curve.index[0], curve.index[-1]
    findings = []
    if curve[first] > curve[best]:
        findings.append(
            f"It falls to there from {curve[first]:.3f} at k = {first}: more neighbours are better "
            "at outvoting a wrong label."
        )
    if curve[last] > curve[best]:
        findings.append(
            f"It rises again to {curve[last]:.3f} at k = {last}: a wider neighbourhood reaches "
            "across more boundaries and smooths small regions away."
        )
    steps = [
        curve[k] - (curve[k - 1] + curve[k + 1]) / 2
        for k in curve.index
        if k % 2 == 0 and k - 1 in curve and k + 1 in curve
    ]
    if steps and (step := sum(steps) / len(steps)) > 0:
        findings.append(
            f"An even k is on average {step:.2g} worse than the odd k on either side. Its last "
            "neighbour can only make a tie, which a coin settles, so it reaches further and "
            "outvotes no more noise."
        )
    return findings


def _floor(settings: ErrorSettings, least: float) -> str:
    gap = least - settings.floor
    where = f"{gap:.3f} above it" if gap > 0 else "no higher than that, by the luck of its samples"
    return (
        f"No classifier can expect an error under {settings.floor:.3g}, since a coin sets "
        f"{1 - settings.fidelity:.0%} of the test labels and half of those are guessed wrongly. "
        f"The best k is {where}."
    )
