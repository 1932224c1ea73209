from dataclasses import replace

import numpy as np
import pytest

from foldpath.selection.nested.schedule import Schedule, sharing
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split

ROWS = Problem(np.zeros((120, 1)), np.arange(120.0))
PROBLEMS = {
    "rows": ROWS,
    "groups": replace(ROWS, groups=np.arange(120) % 30),
    "times": replace(ROWS, times=np.arange(120) // 2),
}


def schedule_of(problem, outer):
    folds = outer.divide(problem, 0, nested=True)
    return Schedule(problem, folds, Split(folds=3), 0, sharing(outer, folds, problem))


@pytest.mark.parametrize("kind", PROBLEMS)
@pytest.mark.parametrize(
    "outer", [Split(folds=10), Split(folds=7), Split(folds=3), Split(kind="loo")], ids=str
)
def test_no_choice_sees_the_rows_the_groups_or_the_times_that_test_it(kind, outer):
    problem = PROBLEMS[kind]
    schedule = schedule_of(problem, outer)
    tested = []
    for selection in schedule.selections():
        tested += selection.tests
        for train, held in selection.folds:
            seen = np.concatenate([train, held])
            assert len(set(seen)) == len(seen)
            for fold in selection.tests:
                assert set(seen) <= set(selection.rows) <= set(schedule.folds[fold][0])
            if kind == "groups":
                assert set(problem.groups[train]).isdisjoint(problem.groups[held])
            if kind == "times":
                assert problem.times[train].max() < problem.times[held].min()
    assert sorted(tested) == list(range(len(schedule.folds)))


@pytest.mark.parametrize(
    ("kind", "outer", "fits"),
    [
        ("rows", Split(folds=10), 10 + 10),
        ("rows", Split(folds=5, repeats=2), 2 * (5 + 10)),
        ("times", Split(folds=10), 10 + 3),
        ("rows", Split(folds=4), 4 + 4 * 3 + 3),
    ],
)
def test_five_or_more_outer_folds_share_their_inner_fits(kind, outer, fits):
    assert len(schedule_of(PROBLEMS[kind], outer).fit_sizes()) == fits


@pytest.mark.parametrize(
    ("changes", "enough", "n_folds"),
    [
        ({}, 24, 1),
        ({}, 25, 2),
        ({}, 1000, 4),
        ({"groups": np.arange(120) % 30}, 13, 3),
        ({"y": (np.arange(120) < 5).astype(int), "n_classes": 2}, 20, 2),
    ],
)
def test_a_choice_takes_only_the_folds_that_give_it_enough_evidence(changes, enough, n_folds):
    schedule = replace(schedule_of(replace(ROWS, **changes), Split(folds=5)), enough=enough)
    for selection in schedule.selections():
        assert len(selection.folds) == n_folds
        tested = schedule.folds[selection.tests[0]][1]
        assert not np.isin(np.concatenate(sum(selection.folds, ())), tested).any()
    if n_folds == 1:
        assert len(schedule.fit_sizes()) == 5 + 3
        assert schedule.describe().startswith("1 of the folds of 4-fold")
    assert len(schedule.final().folds) == 5
