from itertools import combinations

import numpy as np
import pytest

from foldpath.errors import FoldpathError
from foldpath.solvers import subsets
from foldpath.solvers.least_squares import reduce_rows
from foldpath.solvers.subsets import select_subsets
from foldpath.solvers.subsets.errors import held_out_rows, subset_errors
from foldpath.solvers.subsets.stepwise import backward_order, forward_order

SEARCHES = ["exhaustive", "forward", "backward"]
KINDS = ["correlated", "independent", "wide", "dependent", "tied", "exact"]


def table(kind, seed):
    rng = np.random.default_rng(seed)
    n_rows = 7 if kind == "wide" else 40
    X = rng.normal(size=(n_rows, 9))
    if kind == "correlated":
        X = 0.3 * X + rng.normal(size=(n_rows, 3)) @ rng.normal(size=(3, 9))
    if kind == "tied":
        X = np.hstack([np.eye(4)[rng.integers(4, size=n_rows)], X[:, :5] > 1])
    if kind == "dependent":
        X[:, 3], X[:, 5], X[:, 8] = X[:, 0], 7.0, X[:, 1] - X[:, 2]
    if kind == "exact":
        return X, X[:, [2, 5, 7]] @ [1.0, -1.0, 1.0]
    return X, X @ rng.normal(size=9) + 2 * rng.normal(size=n_rows)


def refitted_mse(X, y, columns, X_held=None, y_held=None):
    """By NumPy's SVD, which is reliable on these columns of unit scale."""
    X_held, y_held = (X, y) if X_held is None else (X_held, y_held)
    design, queries = (np.c_[np.ones(len(each)), each[:, list(columns)]] for each in (X, X_held))
    return np.mean((queries @ np.linalg.lstsq(design, y, rcond=1e-10)[0] - y_held) ** 2)


def naive_steps(n_columns, error, adding):
    """The subsets of each size from 0, by refitting every neighbour at every step."""
    everything = set(range(n_columns))
    chain = [set() if adding else everything]
    for _ in range(n_columns):
        changes = everything - chain[-1] if adding else chain[-1]
        chain.append(min((chain[-1] ^ {column} for column in changes), key=error))
    return chain if adding else chain[::-1]


def training_errors(X, y, search):
    supports, fits = select_subsets(X, y, None, range(X.shape[1] + 1), search)
    assert supports.sum(axis=1).tolist() == list(range(X.shape[1] + 1))
    assert not fits.coef[~supports].any()
    return supports, np.mean((fits.predict(X).T - y) ** 2, axis=1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_exhaustive_search_matches_brute_force(kind, seed):
    X, y = table(kind, seed)
    least = [
        min(refitted_mse(X, y, each) for each in combinations(range(9), size)) for size in range(10)
    ]
    assert training_errors(X, y, "exhaustive")[1] == pytest.approx(least, rel=1e-9, abs=1e-18)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("search", ["forward", "backward"])
def test_stepwise_search_matches_refitting_every_step(search, seed):
    X, y = table("correlated", seed)
    expected = naive_steps(9, lambda each: refitted_mse(X, y, each), search == "forward")
    assert [set(np.flatnonzero(each)) for each in training_errors(X, y, search)[0]] == expected


@pytest.mark.parametrize("seed", range(3))
def test_steps_by_held_out_error_match_refitting(seed):
    X, y = table("correlated", seed)
    problem = reduce_rows(X[:25], y[:25])
    held = held_out_rows(problem, X[25:], y[25:])

    def error(columns):
        return refitted_mse(X[:25], y[:25], columns, X[25:], y[25:])

    for search, adding in ((forward_order, True), (backward_order, False)):
        order = search(problem, held=held)
        assert [set(order[:size]) for size in range(10)] == naive_steps(9, error, adding)


@pytest.mark.parametrize("kind", ["correlated", "dependent"])
@pytest.mark.parametrize("cached", [2**17, 500])
def test_every_subset_has_the_errors_of_its_refit(kind, cached, monkeypatch):
    monkeypatch.setattr("foldpath.solvers.subsets.errors._CACHED_CELLS", cached)
    X, y = table(kind, 0)
    problem = reduce_rows(X[:25], y[:25])
    errors = subset_errors(problem, held_out_rows(problem, X[25:], y[25:]))
    for subset, found in enumerate(errors.T):
        columns = [column for column in range(9) if subset >> column & 1]
        train = refitted_mse(X[:25], y[:25], columns)
        assert found == pytest.approx(
            [train, refitted_mse(X[:25], y[:25], columns, X[25:], y[25:])]
        )


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("kind", ["correlated", "dependent"])
def test_units_and_offsets_change_no_error(kind, search):
    X, y = table(kind, 1)
    units = 10.0 ** np.array([-150, 9, 0, 3, -7, 2, 150, -1, 5])
    moved = (X + 10.0 ** np.array([0, 6, 2, 6, 1, 3, 0, 5, 0])) * units
    expected = training_errors(X, y, search)[1]
    assert training_errors(moved, y, search)[1] == pytest.approx(expected, rel=1e-7)
    tiny = select_subsets(X, 1e-200 * y, None, [4], search)[0]
    assert (tiny == select_subsets(X, y, None, [4], search)[0]).all()


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("kind", KINDS)
def test_one_size_gets_the_subset_that_it_gets_among_all_sizes(kind, search):
    X, y = table(kind, 2)
    for size, support in enumerate(training_errors(X, y, search)[0]):
        assert (select_subsets(X, y, None, [size], search)[0][0] == support).all()


@pytest.mark.parametrize("search", SEARCHES)
def test_a_copy_or_a_constant_is_used_last(search):
    X, y = table("dependent", 0)
    support = select_subsets(X, y, None, [6], search)[0][0]
    assert np.linalg.matrix_rank(X[:, support] - X[:, support].mean(axis=0)) == 6
    assert support[0]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("X", [np.ones((5, 3)), np.array([[1.0, 2.0, 3.0]])])
def test_with_nothing_to_learn_from_it_gives_the_mean(X, search):
    y = np.arange(len(X)) + 1.0
    fits = select_subsets(X, y, None, [0, 2, 9], search)[1]
    assert fits.predict(X + 1) == pytest.approx(y.mean())


def test_a_pair_that_is_useless_apart_is_found_among_many_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 400))
    X[:, 311] = X[:, 17] + 1e-3 * rng.normal(size=30)
    y = X[:, 311] - X[:, 17]
    assert np.flatnonzero(select_subsets(X, y, None, [2], "exhaustive")[0]).tolist() == [17, 311]
    assert np.flatnonzero(select_subsets(X, y, None, [2], "forward")[0]).tolist() != [17, 311]


@pytest.mark.parametrize("shape", [(1000, 200), (30, 60)])
def test_a_hopeless_search_is_refused_before_any_work(shape, monkeypatch):
    monkeypatch.delattr(subsets, "reduce_rows")
    with pytest.raises(FoldpathError, match=r"limit of 10,000,000,000 operations.*forward"):
        select_subsets(np.zeros(shape), np.zeros(shape[0]), None, [12], "exhaustive")


def test_a_search_that_outruns_the_limit_gives_no_answer(monkeypatch):
    monkeypatch.setattr(subsets, "MAX_OPERATIONS", 10**5)
    X = np.random.default_rng(0).normal(size=(200, 30))
    with pytest.raises(FoldpathError, match="limit of 100,000 operations"):
        select_subsets(X, X.sum(axis=1), None, [15], "exhaustive")
