"""How often compare's 95% interval holds the delivered model's loss on fresh rows.

Run it as `python -m benchmarks.coverage`. It prints a Markdown table.
"""

import argparse
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import expit

from foldpath.config.binding import bind
from foldpath.config.composer import Composer
from foldpath.config.request import compose_request
from foldpath.parallel import map_tasks
from foldpath.selection.held_out import Predictions
from foldpath.selection.intervals import loss_interval, too_few
from foldpath.selection.problem import Problem
from foldpath.studies.compare import run_comparison

FRESH_ROWS = 20_000
TARGETS = {
    "Gaussian": lambda signal, rng: signal + rng.normal(size=len(signal)),
    "log-normal": lambda signal, rng: np.exp(signal / 2 + 0.85 * rng.normal(size=len(signal))),
    "balanced classes": lambda signal, rng: rng.random(len(signal)) < expit(1.5 * signal),
    "9% positives": lambda signal, rng: rng.random(len(signal)) < expit(1.5 * signal - 3.21),
}


def draw(target, n_rows, rng):
    """Five normal columns, of which three matter, one of those through a sine."""
    X = rng.normal(size=(n_rows, 5))
    y = TARGETS[target](0.8 * X[:, 0] - 0.5 * X[:, 1] + 0.7 * np.sin(2 * X[:, 2]), rng)
    if y.dtype != bool:
        return Problem(X, y)
    return Problem(X, y.astype(int), 2) if y.any() else draw(target, n_rows, rng)


@cache
def settings_for(classes, default_families):
    few = f"[{'logistic' if classes else 'ridge'},knn,tree]"
    overrides = [f"data={'iris' if classes else 'boston'}"]
    overrides += [] if default_families else [f"study.models={few}"]
    composer = Composer(None)
    return bind(compose_request(composer, composer.compose(overrides))).settings


def replicate(target, n_rows, default_families, seed):
    """One table's held-out predictions, their metric, and the final model's loss on fresh rows."""
    rng = np.random.default_rng([seed, n_rows])
    problem, fresh = draw(target, n_rows, rng), draw(target, FRESH_ROWS, rng)
    settings = settings_for(problem.n_classes > 0, default_families)
    data = replace(settings.data, problem=problem)
    nested, _ = run_comparison(settings.model_copy(update={"data": data}), seed)
    metric, model = nested.procedure.metric, nested.refitted[nested.best_family].model
    outputs = Predictions.of(model, fresh.X, fresh.n_classes, metric).scored_by(metric)
    return nested.held_out(), metric, float(metric.loss(fresh.y, outputs))


def judge(target, n_rows, default_families, seed):
    held_out, metric, truth = replicate(target, n_rows, default_families, seed)
    interval = loss_interval(held_out.losses(metric), metric)
    covered = interval.low <= truth <= interval.high
    return covered, (interval.high - interval.low) / truth, too_few(held_out, metric)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="tables for each row (default: 200)")
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--rows", type=int, nargs="+", default=[50, 200, 2000])
    parser.add_argument(
        "--default-families", action="store_true", help="not just a linear model, k-NN and a tree"
    )
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    print("| target | rows | covered | median width ÷ loss | called too few |")
    print("|---|--:|--:|--:|--:|")
    for target in TARGETS:
        for n_rows in options.rows:
            task = partial(judge, target, n_rows, options.default_families)
            covered, width, few = np.array(map_tasks(task, seeds, target)).T
            cells = f"{covered.mean():.1%} | {np.median(width):.2f} | {few.mean():.0%}"
            print(f"| {target} | {n_rows:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
