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
