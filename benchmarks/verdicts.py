"""How often a family is called worse, when its true loss is twice the best's and when it is equal.

Run it as `python -m benchmarks.verdicts`. It prints a Markdown table. The families are least
squares on sets of columns, cross-validated, so that their true losses are known.
"""

import argparse
from functools import partial

import numpy as np

from foldpath.metrics.measures import METRICS
from foldpath.parallel import map_tasks
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.paired import Verdict, against_best
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split

MSE = METRICS["mse"]
NOISES = {
    "Gaussian": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: (rng.lognormal(size=n) - np.e**0.5) / (np.e**2 - np.e) ** 0.5,
}
"""Each has mean 0 and variance 1."""
COLUMNS = 18


def twice(X, noise):
    """The judged family lacks a column that varies as much as the noise. It has seven rivals."""
    rivals = [[0, 1, spare] for spare in range(2, 9)]
    return X[:, 0] + X[:, 1] + noise, [[0, 9, 10], *rivals, []]


def equal(X, noise, families):
    """Each family has one of several columns that matter equally."""
    return X[:, :families].sum(axis=1) + noise, [[at] for at in range(families)]


def twins(X, noise):
    """Two families have the column that matters, and eight useless ones each."""
    return X[:, 0] + noise, [[0, *range(1, 9)], [0, *range(9, 17)]]


def unlike(X, noise):
    """Two equal families, of which the rival makes its errors in a tenth of the rows."""
    X[:, 1] *= (X[:, 2] > 1.28155) / 0.1**0.5
    return X[:, 0] + X[:, 1] + noise, [[1], [0]]


CASES = {
    "twice the loss, 9 families": twice,
    "equal, 2 families": partial(equal, families=2),
    "equal, 9 families": partial(equal, families=9),
    "equal, nearly the same model": twins,
    "equal, the rival's errors rare and large": unlike,
}


def cross_validated(problem, folds, columns):
    design = np.column_stack([np.ones(len(problem)), problem.X[:, columns]])
    outputs = []
    for rows, held in folds:
        known = design[rows]
        slopes = np.linalg.solve(known.T @ known, known.T @ problem.y[rows])
        outputs.append(Predictions(design[held] @ slopes))
    return HeldOut(problem, folds, outputs).losses(MSE)


def simulate(case, noise, n_rows, seed):
    """The losses of each family on one table. The first is the one to judge."""
    rng = np.random.default_rng([seed, n_rows])
    X = rng.normal(size=(n_rows, COLUMNS))
    y, families = CASES[case](X, NOISES[noise](rng, n_rows))
    problem = Problem(X, y)
    folds = Split().divide(problem, seed)
    return {str(at): cross_validated(problem, folds, each) for at, each in enumerate(families)}


def called_worse(case, noise, n_rows, seed):
    return against_best(simulate(case, noise, n_rows, seed), MSE)["0"].verdict is Verdict.WORSE


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.verdicts", description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="tables a cell (default: 1000)")
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--rows", type=int, default=200)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    print(f"| called worse | {' | '.join(NOISES)} |\n|---|--:|--:|")
    for case in CASES:
        tasks = [partial(called_worse, case, noise, options.rows) for noise in NOISES]
        shares = [f"{np.mean(map_tasks(task, seeds, case)):.1%}" for task in tasks]
        print(f"| {case} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
