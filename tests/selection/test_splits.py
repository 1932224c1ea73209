import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, StratifiedKFold

from foldpath.errors import FoldpathError
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split

SPLITS = st.builds(
    Split,
    kind=st.sampled_from(["kfold", "holdout", "loo"]),
    folds=st.integers(2, 5),
    shuffle=st.booleans(),
    stratify=st.sampled_from([None, True, False]),
)


def problem(n_rows, n_classes=0, seed=0, **structure):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_rows) if n_classes else rng.normal(size=n_rows)
    return Problem(np.zeros((n_rows, 1)), y, n_classes, **structure)


def as_lists(folds):
    return [(train.tolist(), held.tolist()) for train, held in folds]


def test_unshuffled_folds_are_scikit_learns():
    numbers, classes = problem(23), problem(61, 3)
    split = Split(folds=4, shuffle=False)
    assert as_lists(split.divide(numbers, 0)) == as_lists(KFold(4).split(numbers.X))
    expected = StratifiedKFold(4).split(classes.X, classes.y)
    assert as_lists(split.divide(classes, 0)) == as_lists(expected)


def test_a_hold_out_takes_a_share_or_the_first_rows():
    assert len(Split(kind="holdout").divide(problem(506), 0)[0][0]) == 337
    first = Split(kind="holdout", train=4, shuffle=False)
    assert as_lists(first.divide(problem(6, 2), 0)) == [([0, 1, 2, 3], [4, 5])]


def test_stratified_splits_share_out_a_rare_class():
    rare = Problem(np.zeros((100, 1)), np.repeat([0, 1], [90, 10]), 2)
    assert [rare.y[held].sum() for _, held in Split(folds=10).divide(rare, 3)] == [1] * 10
    [(_, held)] = Split(kind="holdout", train=0.7).divide(rare, 3)
    assert rare.y[held].sum() == 3


def test_repeats_differ_and_the_seed_fixes_them():
    split, rows = Split(folds=3, repeats=2), problem(30)
    folds = as_lists(split.divide(rows, 1))
    assert len(folds) == 6
    assert folds[:3] != folds[3:]
    assert folds == as_lists(split.divide(rows, 1)) != as_lists(split.divide(rows, 2))


@given(SPLITS, st.integers(0, 99), st.sampled_from([0, 3]))
def test_no_group_is_on_both_sides(split, seed, n_classes):
    groups = np.random.default_rng(seed).geometric(0.15, size=80)
    folds = split.divide(problem(80, n_classes, seed, groups=groups), seed)
    for train, held in folds:
        assert set(groups[train]).isdisjoint(groups[held])
        assert sorted([*train, *held]) == list(range(80))
        assert min(len(train), len(held)) > 0
    if split.kind != "holdout":
        assert sorted(np.concatenate([held for _, held in folds])) == list(range(80))


@given(SPLITS, st.integers(0, 99))
def test_validation_rows_are_later_than_training_rows(split, seed):
    times = np.random.default_rng(seed).geometric(0.2, size=80)
    folds = split.divide(problem(80, times=times), seed)
    assert all(times[train].max() < times[held].min() for train, held in folds)
    assert split.kind != "kfold" or len(folds) == split.folds


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        (Split(folds=6), "at least 6 rows and has 5"),
        (Split(kind="holdout", train=5), "cannot train on 5 of 5"),
        (Split(kind="loo", repeats=2), "nothing random"),
    ],
)
def test_a_split_that_cannot_work_says_why(split, cause):
    with pytest.raises(FoldpathError, match=cause):
        split.divide(problem(5), 0)


def test_one_large_group_does_not_unbalance_the_folds():
    groups = np.r_[np.zeros(40, int), 1 + np.arange(160)]
    problem = Problem(np.empty((200, 0)), np.zeros(200), groups=groups)
    assert [len(held) for _, held in Split(folds=5).divide(problem, 0)] == [40] * 5


@pytest.mark.parametrize("split", [Split(), Split(folds=3), Split(kind="loo")])
def test_forward_folds_train_on_half_the_rows_or_more_and_hold_out_the_rest(split):
    folds = split.divide(problem(80, times=np.arange(80)), 0)
    assert np.concatenate([held for _, held in folds]).tolist() == list(range(40, 80))
    assert all(train.tolist() == list(range(held[0])) for train, held in folds)
