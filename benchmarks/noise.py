"""How often `compare`, with its default families and the blend, reports a gain on pure noise.

Run it as `python -m benchmarks.noise`. It prints a Markdown table.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.coverage import settings_for
from foldpath.parallel import map_tasks
from foldpath.selection.problem import Problem
from foldpath.studies.compare.blend import gain
from foldpath.studies.compare.comparison import run_comparison
from foldpath.studies.compare.leaderboard import differences_table
from foldpath.studies.compare.verdict import BASELINE

KINDS = ("numbers", "classes", "groups", "time order")
COLUMNS, GROUP_SIZE = 10, 4


def draw(kind, n_rows, rng):
    """A target that the columns say nothing about, though they give away a row's group."""
    X, y = rng.normal(size=(n_rows, COLUMNS)), rng.normal(size=n_rows)
    if kind == "classes":
        return Problem(X, (y > 0).astype(int), 2)
    if kind == "groups":
        groups = np.arange(n_rows) // GROUP_SIZE
        X, y = (each / 3 + rng.normal(size=each.shape)[groups] for each in (X, y))
        return Problem(X, y, groups=groups)
    return Problem(X, y, times=np.arange(n_rows) if kind == "time order" else None)


def judge(kind, n_rows, seed):
    """The tested loss over the baseline's, and whether each of two gains is called sure."""
    problem = draw(kind, n_rows, np.random.default_rng([seed, KINDS.index(kind)]))
    settings = settings_for(problem.n_classes > 0, True)
    data = replace(settings.data, problem=problem)
    nested, _ = run_comparison(settings.model_copy(update={"data": data}), seed)
    metric = nested.procedure.metric
    losses = {name: nested.held_out(name).losses(metric) for name in nested.models}
    worse = differences_table(losses, metric).set_index("model")["clearly_worse"]
    ratio = nested.held_out().losses(metric).mean / losses[BASELINE].mean
    return ratio, worse[BASELINE], gain(nested, losses)[1] > 0


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.noise", description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="tables a row (default: 100)")
    parser.add_argument("--rows", type=int, default=100)
    options = parser.parse_args()
    print("| noise | test loss ÷ baseline's | baseline called worse | blend's gain called sure |")
    print("|---|--:|--:|--:|")
    for kind in KINDS:
        tables = map_tasks(partial(judge, kind, options.rows), range(options.runs), kind)
        ratios, beaten, blended = np.array(tables).T
        ratio = f"{ratios.mean():.3f} ± {ratios.std(ddof=1) / len(ratios) ** 0.5:.3f}"
        print(f"| {kind} | {ratio} | {beaten.sum():.0f} | {blended.sum():.0f} |", flush=True)


if __name__ == "__main__":
    main()
