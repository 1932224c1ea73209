import numpy as np
import pytest
from scipy.ndimage import convolve

from foldpath.gallery.proofs.mole_board import clear

CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]])


def played(hits):
    return convolve(hits.astype(int), CROSS, mode="constant") % 2 == 1


def check(moles):
    answer = clear(moles)
    if answer.solvable:
        assert (played(answer.holes) == moles).all()
    else:
        assert not played(answer.holes).any()
        assert (answer.holes & moles).sum() % 2 == 1
    return answer


def agree_with_brute_force(n, step):
    boards = (np.arange(2 ** (n * n))[:, None] >> np.arange(n * n) & 1).reshape(-1, n, n)
    made = convolve(boards, CROSS[None], mode="constant").reshape(-1, n * n) % 2
    made = made @ 2 ** np.arange(n * n)
    fewest = np.full(len(boards), 99)
    np.minimum.at(fewest, made, boards.sum(axis=(1, 2)))
    for number in range(0, len(boards), step):
        answer = check(boards[number] == 1)
        assert (answer.holes.sum() if answer.solvable else 99) == fewest[number]
    assert 2**answer.nullity == (made == 0).sum()


@pytest.mark.parametrize(("n", "step"), [(1, 1), (2, 1), (3, 1), (4, 61)])
def test_it_agrees_with_brute_force(n, step):
    agree_with_brute_force(n, step)


@pytest.mark.slow
def test_it_agrees_with_brute_force_on_every_four_by_four_board():
    agree_with_brute_force(4, 1)


@pytest.mark.parametrize("n", [5, 8, 9, 16, 17, 30, 79, 499, 500])
def test_large_boards_get_a_solution_or_a_certificate(n):
    random = np.random.default_rng(n).random((n, n)) < 0.5
    assert check(played(random)).solvable
    # Sutner's theorem: the full board can always be cleared.
    assert check(np.ones((n, n), dtype=bool)).solvable
    check(random)
