from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from foldpath.gallery.proofs.inputs import as_fractions
from foldpath.gallery.proofs.separation import separate


@pytest.mark.parametrize("seed", range(4))
def test_each_answer_checks_exactly_and_is_that_of_highs(seed):
    rng = np.random.default_rng(seed)
    answers = set()
    for _ in range(25):
        # Small whole numbers make repeated and collinear points, and so degenerate pivots.
        X = np.column_stack([np.ones(7), rng.integers(-2, 3, (7, 1 + seed))])
        y = rng.choice([-1, 1], 7)
        weights, shares = separate(as_fractions(X), y)
        feasible = linprog(0 * X[0], -X * y[:, None], -np.ones(7), bounds=(None, None)).success
        assert (weights is not None) == (shares is None) == feasible
        if feasible:
            assert min(y * (as_fractions(X) @ weights)) > 0
        else:
            assert min(shares) >= 0
            assert sum(shares[y > 0]) == sum(shares[y < 0]) == 1
            assert not any((shares * y) @ as_fractions(X))
        answers.add(feasible)
    assert answers == {True, False}


def test_it_counts_the_known_threshold_functions_of_three_inputs():
    cube = as_fractions([(1, *corner) for corner in product((0, 1), repeat=3)])
    every = product((-1, 1), repeat=8)
    assert sum(separate(cube, np.array(y)).weights is not None for y in every) == 104


def test_no_gap_is_too_small():
    y = np.array([1, -1, 1])
    assert separate(as_fractions([[1, 0, 0], [1, 1, 1e-25], [1, 2, 0]]), y).weights is not None
    assert separate(as_fractions([[1, 0, 0], [1, 0.1, 0.3], [1, 1 / 3, 1]]), y).weights is None
