"""The `simulate` trial: the bias-variance decomposition of any family on a known truth."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from foldpath.errors import FoldpathError
from foldpath.plots.labels import interval_phrase, number_label
from foldpath.selection.budget import afford
from foldpath.selection.family import candidates_of
from foldpath.selection.knob import Facts
from foldpath.selection.tuning import facts_of
from foldpath.studies.repetition import Runs
from foldpath.studies.result import Result
from foldpath.studies.simulate.figures import Grid, simulation_figures
from foldpath.studies.simulate.simulation import (
    Simulation,
    SimulationSettings,
    error_columns,
    outlier_finding,
    run_simulation,
)

_PILOT_ROWS = 1000
_PARTS = ["train_mse", "test_mse", "bias_squared", "variance", "noise"]
_MOST_SUMMARISED = 30


class SimulateSettings(SimulationSettings):
    runs: Annotated[Runs, Field(ge=2)]


def simulate(settings: SimulateSettings, seed: int) -> Result:
    """Fit the family's grid to sample after sample, and decompose its test error."""
    truth, rows = settings.data, settings.rows
    soft = hasattr(settings.model.estimator(truth.n_classes), "predict_proba")
    # Default grids follow the scale of the target, and must be the same in every run.
    pilot = truth.draw(_PILOT_ROWS, np.random.default_rng(seed))
    facts = facts_of(pilot, rows)
    family, notes = afford(settings.model, facts, truth.n_classes)
    if family is None or (family.sample or rows) < rows:
        raise FoldpathError(
            f"{rows:,} rows of {truth.name} are past the limits of {settings.model.name}; "
            "lower study.rows, or lift them with 'model.limits=[]'"
        )
    axes = family.axes(facts)
    candidates = candidates_of(axes)
    sim = run_simulation(settings, family.plan(pilot, seed, candidates), seed)

    curve = pd.DataFrame(candidates).assign(**error_columns(sim))
    best = sim.best
    swept = {name: values for name, values in axes.items() if len(values) > 1}
    grid = Grid(family, swept, best)
    numbers = {f"best_{k}": v for k, v in candidates[best].items() if isinstance(v, int | float)}
    summary = curve if len(curve) <= _MOST_SUMMARISED else curve.nsmallest(10, "test_mse")
    if truth.n_classes:
        output = "probability of 1, which is the Brier score" if soft else "class: the error rate"
        notes.append(f"The classes are 0 and 1, and the MSE is that of the predicted {output}.")
    return Result(
        f"Where does the error of {family.name} come from, on {rows:,} rows of {truth.name}?",
        _findings(grid, curve, sim, facts),
        metrics=numbers
        | {name: float(curve[name][best]) for name in (*_PARTS, "test_low", "test_high")},
        tables={"curve": curve},
        figures=simulation_figures(grid, curve, sim),
        captions={
            "summary": "Means over the runs"
            + (", for the ten best candidates." if summary is not curve else "."),
            "curve": "Means over the runs, from the simplest candidate to the most complex. "
            "test_low and test_high bound the mean test MSE with 95% confidence. Where "
            "bias_resolved is false, the variance is too large for the runs to tell the bias "
            "from 0.",
        },
        summary=summary[[*axes, *_PARTS]],
        notes=[
            f"Each of the {settings.runs:,} runs trains on {rows:,} new rows. All are tested at "
            f"the same {settings.test_rows:,} inputs, with new noise.",
            *notes,
        ],
        curves={name: curve[name] for name in _PARTS[:-1]},
    )


def _findings(grid: Grid, curve: pd.DataFrame, sim: Simulation, facts: Facts) -> list[str]:
    def parts(index: int) -> str:
        row = curve.iloc[index]
        bias = number_label(row.bias_squared) if row.bias_resolved else "too small to measure"
        return f"the variance is {number_label(row.variance)} and the bias² is {bias}"

    best, last = curve.iloc[grid.best], len(curve) - 1
    where = f"least at {grid.phrase(grid.best)}, where it is " if grid.axes else ""
    findings = [
        f"The mean test MSE is {where}{number_label(best.test_mse)} (95% interval "
        f"{interval_phrase(best.test_low, best.test_high)}). The noise accounts "
        f"for {number_label(best.noise)}, {parts(grid.best)}."
    ]
    for index, end in ((0, "simplest"), (last, "most complex")):
        if index != grid.best:
            test, train = map(number_label, curve.loc[index, ["test_mse", "train_mse"]])
            findings.append(
                f"At the {end} candidate, {grid.phrase(index)}, the test MSE is {test} "
                f"against {train} in training: {parts(index)}."
            )
    if grid.axes:
        findings += outlier_finding(sim, last, grid.phrase(last))
    for name in grid.falling_at_edge(sim, facts):
        findings.append(
            f"The test MSE is still falling where the grid of {name} ends. To look further, set "
            f"model.grid.{name}."
        )
    return findings
