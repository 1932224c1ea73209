"""How often planted groups and time dependence are found, and how often they are imagined.

Run it as `python -m benchmarks.dependence`. It prints a Markdown table. The tables have meaningless
column names and shuffled rows. How much a shuffled split flatters is measured apart from foldpath,
by scikit-learn's models on the planted groups or times.
"""

import argparse
import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold, KFold
from sklearn.neighbors import KNeighborsRegressor

from foldpath.data.load import DataSettings, dataset_from_frame

FLATTERING = 1.25


def signal(X, rng):
    bend = rng.choice([0, 1]) * (np.sin(2 * X[:, 1]) + 0.5 * X[:, 0] * X[:, 2])
    return rng.uniform(0, 1) * (X[:, 0] - 0.5 * X[:, 1] + bend)


def attributes(n_rows, rng):
    X = rng.normal(size=(n_rows, rng.integers(3, 11)))
    return X + rng.uniform(0, 1) * X[:, :1] * rng.normal(size=X.shape[1]) / 2


def grouped(mark, rng):
    """Subjects with an effect of their own, whose attributes are alike."""
    n_groups, size = rng.integers(30, 120), rng.integers(3, 9)
    groups = np.repeat(np.arange(n_groups), rng.integers(size - 1, size + 2, n_groups))
    X = attributes(n_groups, rng)[groups]
    X += rng.normal(size=X.shape) * rng.uniform(*(0.01, 0.15) if mark == "nothing" else (0.1, 0.8))
    y = signal(X, rng) + rng.uniform(0.5, 2) * rng.normal(size=n_groups)[groups]
    codes = rng.choice(90_000, n_groups, replace=False)[groups] + 1_000
    own = np.round(rng.normal([50, 170], [15, 9], (n_groups, 2)))[groups]
    extra = {
        "a label": [[f"K-{code}" for code in codes]],
        "a whole number": [codes],
        "a stem": [[f"k{code}_{row}" for row, code in enumerate(codes)]],
        "shared numbers": list(own.T),
        "nothing": [],
    }[mark]
    return X, extra, y + rng.normal(size=len(y)) * rng.uniform(0.3, 1), groups, None


def timed(mark, rng):
    """One series or several, each with a random walk or a slow autoregression of its own."""
    n_series, n_times = rng.choice([1, 1, 3, 8]), rng.integers(80, 400)
    n_times = {"a year": rng.integers(25, 60)}.get(mark, max(48, n_times // n_series))
    n_series = max(n_series, 3) if mark == "a year" else n_series
    times, series = np.divmod(np.arange(n_times * n_series), n_series)
    drift, memory = rng.normal(size=(n_times, n_series)), rng.choice([1, 1, 0.95, 0.85])
    for at in range(1, n_times):
        drift[at] += memory * drift[at - 1]
    X = attributes(len(times), rng)
    y = signal(X, rng) + rng.uniform(0.15, 0.8) * drift.ravel()
    days = np.cumsum(rng.integers(1, rng.choice([2, 8]), n_times))[times]
    extra = {
        "a date": [pd.Timestamp("2018-03-01") + pd.to_timedelta(days, unit="D")],
        "a year": [1960 + times],
        "a year and a month": [1990 + times // 12, 1 + times % 12],
        "a counter": [times + 1],
    }[mark]
    extra += [np.array(list("abcdefgh"))[series]] if n_series > 1 else []
    return X, extra, y + rng.normal(size=len(y)) * rng.uniform(0.2, 1), None, times


def independent(decoy, rng):
    """Independent rows, with a column that looks like a group or a time and has an effect."""
    n_rows = rng.integers(100, 700)
    X, x = attributes(n_rows, rng), rng.random(n_rows)
    curve = rng.normal(0, 2) * x + rng.normal(0, 4) * (x - 0.5) ** 2
    few, many = rng.integers(0, rng.integers(3, 13), n_rows), rng.integers(0, n_rows // 10, n_rows)
    effects, dose = rng.normal(size=n_rows), rng.permutation(n_rows) % rng.integers(10, 60)
    if decoy == "regions":
        X += rng.normal(size=X.shape)[few]
    days = partial(pd.to_timedelta, unit="D")
    extra, effect = {
        "nothing": ([], 0),
        "regions": ([[f"area {chr(65 + at)}" for at in few]], effects[few]),
        "postal codes": ([[f"SW{at + 1}" for at in many]], effects[many]),
        "dates of birth": ([pd.Timestamp("1940") + days((x * 20_000).round())], curve),
        "years of birth": ([1940 + (60 * x).round(), rng.integers(1, 13, n_rows)], curve),
        "ages": ([18 + (60 * x).round(), (170 + 9 * effects).round()], curve),
        "a swept dose": ([dose], 3 * dose / (5 + dose)),
        "idle dates": ([pd.Timestamp("2020") + days(rng.permutation(n_rows))], 0),
        "idle codes": ([[f"K{at}" for at in rng.integers(0, n_rows // 3, n_rows)]], 0),
    }[decoy]
    noise = rng.normal(size=n_rows) if rng.random() < 0.7 else rng.standard_t(3, n_rows)
    return X, extra, signal(X, rng) + effect + rng.uniform(0.2, 1) * noise, None, None


KINDS = {
    **{
        f"groups, marked by {mark}": partial(grouped, mark)
        for mark in ("a label", "a whole number", "a stem", "shared numbers", "nothing")
    },
    **{
        f"time, as {mark}": partial(timed, mark)
        for mark in ("a date", "a year", "a year and a month", "a counter")
    },
    **{
        f"neither, with {decoy}": partial(independent, decoy)
        for decoy in (
            *("nothing", "regions", "postal codes", "dates of birth", "years of birth", "ages"),
            *("a swept dose", "idle dates", "idle codes"),
        )
    },
}


def draw(kind, seed):
    """A table whose last column is the target, with its true groups and times, or None."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    X, extra, y, groups, times = KINDS[kind](rng)
    if seed % 3 == 0:
        cuts = np.quantile(y, [0.5] if seed % 2 else [0.3, 0.7])
        y = np.array(["p", "q", "r"])[np.searchsorted(cuts, y)]
    frame = pd.DataFrame({f"v{at}": each for at, each in enumerate([*extra, *X.T.round(3), y])})
    order = rng.permutation(len(y))
    return frame.iloc[order], *(None if each is None else each[order] for each in (groups, times))


def flattery(frame, groups, times):
    """The best model's loss on new groups or later rows, over the best's on shuffled rows."""
    X = frame.iloc[:, :-1].apply(lambda c: c.astype("int64") if c.dtype.kind == "M" else c)
    X = pd.get_dummies(X.loc[:, (X.dtypes != "str") | (X.nunique() < len(X))], dtype=float)
    numeric = X.columns.isin(frame.columns)
    X, Y = X.to_numpy(float, copy=True), pd.get_dummies(frame.iloc[:, -1:]).to_numpy(float)
    X[:, numeric] = (X - X.mean(axis=0))[:, numeric] / X[:, numeric].std(axis=0)
    if times is None:
        strict = list(GroupKFold(5).split(X, groups=groups))
    else:
        period = np.searchsorted(np.quantile(times, [0.5, 0.6, 0.7, 0.8, 0.9]), times)
        strict = [(period < at, period == at) for at in range(1, 6)]
    models = [
        RidgeCV(np.logspace(-1, 4, 6)),
        KNeighborsRegressor(5, weights="distance"),
        ExtraTreesRegressor(15, max_features=0.5, random_state=0),
    ]
    errors = np.full((2, len(models), len(Y)), np.nan)
    for way, folds in enumerate([strict, KFold(5, shuffle=True, random_state=0).split(X)]):
        for train, held in folds:
            for at, model in enumerate(models):
                model.fit(X[train], Y[train].squeeze())
                predicted = model.predict(X[held]).reshape(Y[held].shape)
                errors[way, at, held] = ((predicted - Y[held]) ** 2).sum(axis=1)
    honest, shuffled = errors[..., ~np.isnan(errors[0, 0])].mean(axis=2).min(axis=1)
    return honest / shuffled


def respected(problem, groups, times):
    """Whether the split follows the times, or keeps nine in ten related pairs together."""
    if times is not None:
        return problem.times is not None and np.corrcoef(problem.times, times)[0, 1] > 0.99
    if problem.groups is None:
        return False
    related = (groups[:, None] == groups) & ~np.eye(len(groups), dtype=bool)
    return (problem.groups[:, None] == problem.groups)[related].mean() >= 0.9


def outcome(kind, seed):
    """Whether the table counts, whether its split was changed rightly or at all, and the time."""
    frame, groups, times = draw(kind, seed)
    start = time.process_time()
    problem = dataset_from_frame(frame, DataSettings()).problem
    seconds = time.process_time() - start
    if groups is None and times is None:
        return True, problem.groups is not None or problem.times is not None, seconds
    return flattery(frame, groups, times) >= FLATTERING, respected(problem, groups, times), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=50, help="of each kind")
    parser.add_argument("--first-seed", type=int, default=1_000, help="tuning used those below")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.tables)
    print("| tables with | that count | split differently | median CPU ms |\n|---|--:|--:|--:|")
    for kind in KINDS:
        counts, changed, seconds = np.array([outcome(kind, seed) for seed in seeds]).T
        cells = f"{counts.sum():.0f} | {counts @ changed:.0f} | {1e3 * np.median(seconds):.0f}"
        print(f"| {kind} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
