"""How often compare's 95% interval holds the delivered model's loss on fresh rows.

Run it as `python -m benchmarks.coverage`. It prints a Markdown table. By default a light stand-in
does the nested selection; `--procedure compare` runs the real one, a hundred times as slowly.
"""

import argparse
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import expit

from benchmarks import light_selection
from foldpath.config.binding import bind
from foldpath.config.composer import Composer
from foldpath.config.request import compose_request
from foldpath.metrics.measures import metric_for
from foldpath.parallel import map_tasks
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.intervals import loss_interval, too_few
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split
from foldpath.studies.compare.comparison import run_comparison

FRESH_ROWS = 1_500
"""They measure only the distance from the true mean. The noise's part of the loss is known."""
SPREAD = 0.85
LOG_ODDS = {"balanced classes": 0, "9% positives": -3.21}
TARGETS = ("Gaussian", "log-normal", *LOG_ODDS)


def signal_of(X):
    """Of five normal columns three matter, one of those through a sine."""
    return 0.8 * X[:, 0] - 0.5 * X[:, 1] + 0.7 * np.sin(2 * X[:, 2])


def moments(target, X):
    """The target's mean and variance in each row."""
    signal = signal_of(X)
    if target == "Gaussian":
        return signal, np.ones(len(X))
    if target == "log-normal":
        mean = np.exp(signal / 2 + SPREAD**2 / 2)
        return mean, mean**2 * np.expm1(SPREAD**2)
    chance = expit(1.5 * signal + LOG_ODDS[target])
    return chance, chance * (1 - chance)


@cache
def noise_of(target):
    return moments(target, np.random.default_rng(0).normal(size=(2_000_000, 3)))[1].mean()


def draw(target, X, rng):
    if target == "Gaussian":
        return Problem(X, signal_of(X) + rng.normal(size=len(X)))
    if target == "log-normal":
        return Problem(X, np.exp(signal_of(X) / 2 + SPREAD * rng.normal(size=len(X))))
    y = rng.random(len(X)) < moments(target, X)[0]
    return Problem(X, y.astype(int), 2) if y.any() else draw(target, X, rng)


@cache
def settings_for(classes, default_families):
    few = f"[{'logistic' if classes else 'ridge'},knn,tree]"
    overrides = [f"data={'iris' if classes else 'boston'}"]
    overrides += [] if default_families else [f"study.models={few}"]
    composer = Composer(None)
    return bind(compose_request(composer, composer.compose(overrides))).settings


def by_compare(problem, fresh, seed, default_families):
    """The held-out predictions, and the final model's predicted means for the fresh rows."""
    settings = settings_for(problem.n_classes > 0, default_families)
    data = replace(settings.data, problem=problem)
    nested, _ = run_comparison(settings.model_copy(update={"data": data}), seed)
    metric, model = nested.procedure.metric, nested.fit(nested.delivered)
    outputs = Predictions.of(model, fresh, problem.n_classes, metric).scored_by(metric)
    return nested.held_out(), outputs[:, 1] if problem.n_classes else outputs


def by_stand_in(problem, fresh, seed, neighbors):
    """The same as `by_compare`, from `light_selection`."""
    folds, fold_of = Split().divide(problem, seed), np.empty(len(problem), dtype=int)
    for fold, (_, held) in enumerate(folds):
        fold_of[held] = fold
    ends = (0.0, 1.0) if problem.n_classes else (-np.inf, np.inf)
    means, final = light_selection.select(
        problem.X, problem.y.astype(float), fold_of, neighbors[0], fresh, neighbors[1], *ends
    )
    parts = [means[held] for _, held in folds]
    outputs = [
        Predictions((p > 0.5).astype(int), np.column_stack([1 - p, p]))
        if problem.n_classes
        else Predictions(p)
        for p in parts
    ]
    return HeldOut(problem, folds, outputs), final


def replicate(n_rows, procedure, seed, targets=TARGETS):
    """For each target and metric: held-out predictions, and the final model's true loss."""
    rng = np.random.default_rng([seed, n_rows])
    X, fresh = rng.normal(size=(n_rows, 5)), rng.normal(size=(FRESH_ROWS, 5))
    if procedure == "light":
        run = partial(by_stand_in, neighbors=light_selection.neighbors_of(X, fresh))
    else:
        run = partial(by_compare, default_families=procedure == "default")
    cells = {}
    for target in targets:
        held_out, final = run(draw(target, X, rng), fresh, seed)
        mean = moments(target, fresh)[0]
        squared = noise_of(target) + np.mean((final - mean) ** 2)
        cells[target, "brier" if target in LOG_ODDS else "mse"] = held_out, squared
        if target == "balanced classes":
            # Each fresh row stands for both classes, weighted by their chances.
            y, weights = np.repeat([0, 1], FRESH_ROWS), np.concatenate([1 - mean, mean])
            p = np.tile(final, 2)
            for name, outputs in (("error", p > 0.5), ("auc", np.column_stack([1 - p, p]))):
                cells[target, name] = held_out, metric_for(name, 2).loss(y, outputs, weights)
    return cells


def judge(n_rows, procedure, seed, targets=TARGETS):
    judged = {}
    for (target, name), (held_out, truth) in replicate(n_rows, procedure, seed, targets).items():
        metric = metric_for(name, held_out.problem.n_classes)
        found = loss_interval(held_out.losses(metric), metric)
        covered, width = found.low <= truth <= found.high, (found.high - found.low) / truth
        judged[target, name] = covered, width, too_few(held_out, metric)
    return judged


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="tables a cell (default: 2000)")
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--rows", type=int, nargs="+", default=[50, 200, 2000])
    parser.add_argument(
        "--procedure",
        choices=["light", "compare", "default"],
        default="light",
        help="compare has a linear model, k-NN and a tree; default has all the default families",
    )
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    print("| target | metric | rows | covered | median width ÷ loss | called too few |")
    print("|---|---|--:|--:|--:|--:|")
    for n_rows in options.rows:
        task = partial(judge, n_rows, options.procedure, targets=options.targets)
        tables = map_tasks(task, seeds, f"{n_rows} rows")
        for cell in tables[0]:
            covered, width, few = np.array([each[cell] for each in tables]).T
            figures = f"{covered.mean():.1%} | {np.median(width):.2f} | {few.mean():.0%}"
            print(f"| {' | '.join(cell)} | {n_rows:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
