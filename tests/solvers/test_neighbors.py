from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from foldpath.solvers.neighbors import Voters
from foldpath.solvers.neighbors.order import put_in_order
from foldpath.solvers.neighbors.search import NeighborSearch


def by_definition(X, values, queries, k):
    """The shared vote, which is exact if the coordinates are small whole numbers."""
    squares = cdist(queries, X, "sqeuclidean")
    kth = np.sort(squares, axis=1)[:, [k - 1]]
    nearer, tied = squares < kth, squares == kth
    weights = nearer + tied * ((k - nearer.sum(axis=1)) / tied.sum(axis=1))[:, None]
    return weights @ values / k


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(1, 5), st.sampled_from([2, 5, 40]))
def test_votes_follow_the_definition_on_tied_data(seed, rows, columns, levels):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(rows, columns))
    queries = rng.integers(-levels, 2 * levels, size=(40, columns))
    labels, targets = rng.integers(3, size=rows), rng.normal(size=(rows, 2))
    ks = rng.integers(1, rows + 1, size=4)
    for y, n_classes, values in ((labels, 3, np.eye(3)[labels]), (targets, 0, targets)):
        expected = [by_definition(X, values, queries, k) for k in ks]
        np.testing.assert_allclose(
            Voters(X, y, n_classes, ks).shares(queries), expected, atol=1e-13
        )


def test_sharing_is_the_mean_over_every_order_of_the_rows():
    x, y = np.array([0.0, 1, -1, 1, 2]), np.array([1.0, 2, 4, 8, 16])
    orders = [np.array(order) for order in permutations(range(5))]
    ranked = np.array([y[order][np.argsort(abs(x[order]), kind="stable")] for order in orders])
    expected = ranked.cumsum(axis=1).mean(axis=0) / np.arange(1, 6)
    found = Voters(x[:, None], y, 0, range(1, 6)).shares(np.zeros((1, 1)))
    np.testing.assert_allclose(found[:, 0], expected)


@pytest.mark.parametrize("columns", [1, 2, 3, 12])
@pytest.mark.parametrize(("unit", "offset"), [(0.1, 0), (0.1, 1e6), (1e200, 0), (3e-200, 0)])
def test_distances_that_differ_by_rounding_alone_tie(columns, unit, offset):
    rng = np.random.default_rng(0)
    X, queries = rng.integers(12, size=(200, columns)), rng.integers(12, size=(50, columns))
    y = rng.normal(size=200)
    found = Voters(X * unit + offset, y, 0, [1, 2, 7]).shares(queries * unit + offset)
    np.testing.assert_allclose(found, [by_definition(X, y, queries, k) for k in (1, 2, 7)])


def test_a_huge_column_does_not_blur_the_others():
    X = np.array([[1e18, 0, 0], [1e18, 1, 0], [1e18, 3, 0], [0, 0, 0]])
    found = Voters(X, np.arange(4.0), 0, [1]).shares(np.array([[1e18, 0.6, 0], [1e18, 2.1, 0]]))
    assert found.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("shape", "levels", "proposer"),
    [((3000, 2), 70, "grid"), ((9000, 3), 40, "_tree"), ((3000, 9), 3, "_product")],
)
def test_every_proposer_finds_all_the_tied_points(shape, levels, proposer):
    rng = np.random.default_rng(1)
    X, y = rng.integers(levels, size=shape), rng.normal(size=shape[0])
    queries = rng.integers(-3, levels + 3, size=(400, shape[1]))
    voters = Voters(X, y, 0, [1, 6])
    found = voters.shares(queries)
    assert vars(voters.search)[proposer] is not None
    np.testing.assert_allclose(found, [by_definition(X, y, queries, k) for k in (1, 6)])


@pytest.mark.slow
@pytest.mark.parametrize("queries", [1, 2000])
def test_thousands_of_distinct_points_share_one_vote(queries):
    angles = np.linspace(0, 2 * np.pi, 6000, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    voters = Voters(ring, np.arange(6000) % 4 // 3, 2, [1, 5])
    assert (voters.shares(np.zeros((queries, 2))) == [0.75, 0.25]).all()


def test_repeated_rows_are_searched_once():
    rng = np.random.default_rng(2)
    X, y = rng.integers(2, size=(50_000, 3)).astype(float), rng.integers(2, size=50_000)
    voters = Voters(X, y, 2, [3])
    assert len(voters.search.points) < 50
    expected = y[(X == 1).all(axis=1)].mean()
    assert voters.shares(np.ones((1, 3)))[0, 0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("columns", [1, 2, 4, 60])
@pytest.mark.parametrize("draw", ["random", "standard_normal", "standard_cauchy"])
def test_the_nearest_are_those_of_a_full_sort(columns, draw):
    rng = np.random.default_rng(3)
    X, queries = getattr(rng, draw)((2500, columns)), rng.standard_cauchy((250, columns))
    distances = cdist(queries, X)
    for k in (1, 20, 900):
        found, rows = NeighborSearch(X, k).nearest(queries)
        np.testing.assert_allclose(found, np.sort(distances)[:, :k], rtol=1e-13)
        np.testing.assert_allclose(np.take_along_axis(distances, rows, 1), found, rtol=1e-13)


@pytest.mark.parametrize("columns", [2, 3])
def test_a_query_too_far_to_tell_the_points_apart_gets_their_mean(columns):
    X = np.random.default_rng(4).random((30, columns)) * 1e-9
    found = Voters(X, np.arange(30.0), 0, [2]).shares(np.full((1, columns), 1e308))
    assert found[0, 0] == pytest.approx(14.5)


def test_a_tied_vote_is_drawn_fairly_among_the_leaders():
    voters = Voters(np.zeros((7, 1)), np.array([0, 0, 1, 2, 2, 3, 3]), 4, [7])
    queries = np.arange(6000.0)[:, None]
    drawn = voters.winners(queries, seed=0)[0]
    np.testing.assert_allclose(np.bincount(drawn) / 6000, [1 / 3, 0, 1 / 3, 1 / 3], atol=0.02)
    assert np.mean(drawn == voters.winners(queries, seed=1)[0]) == pytest.approx(1 / 3, abs=0.02)
    assert (voters.winners(queries[::-7], seed=0)[0] == drawn[::-7]).all()
    assert not voters.winners(queries).any()


@pytest.mark.parametrize("litter", [-1.0, -np.nan, 0.0])
def test_what_lies_past_the_last_proposal_is_ignored(litter):
    squares = np.array([4, 1, 3, 2, 9, 8, *[litter] * 10])
    bounds, rows = np.array([0, 4, 6], dtype=np.uint32), np.arange(16, dtype=np.uint32)
    bounds, rows, _ = put_in_order(bounds, rows, squares, 2)
    assert (bounds.tolist(), rows[:4].tolist()) == ([0, 2, 4], [1, 3, 5, 4])


def test_correlated_columns_get_a_tree_and_independent_ones_do_not():
    rng = np.random.default_rng(5)
    independent = rng.normal(size=(5300, 12))
    for X, by_tree in ((independent, False), (independent[:, :2] @ rng.random((2, 12)), True)):
        search = NeighborSearch(X[300:], 3)
        found, _ = search.nearest(X[:300])
        assert ("_tree" in vars(search)) == by_tree
        np.testing.assert_allclose(found, np.sort(cdist(X[:300], X[300:]))[:, :3], rtol=1e-13)


@pytest.mark.parametrize("spread", [1e-2, 1e-4, 1e-9, 1e-25])
def test_single_precision_loses_no_neighbour_in_a_tight_cluster(spread):
    rng = np.random.default_rng(6)
    X = rng.normal(size=(1500, 30))
    X[:40] = (spread > 1e-20) + spread * X[:40]
    X[700:] *= spread
    queries = np.r_[X[:40], X[-40:]] + spread * rng.normal(size=(80, 30))
    found, _ = NeighborSearch(X, 4).nearest(queries)
    np.testing.assert_allclose(found, np.sort(cdist(queries, X))[:, :4], rtol=1e-13)
