"""The default split must not flatter: what has to stay together, and what has to come later."""

import numpy as np
import pandas as pd
import pytest

from foldpath.data.load import DataSettings, dataset_from_frame
from foldpath.data.roles.partitions import row_codes
from foldpath.errors import FoldpathError
from foldpath.selection.splits import Split

N = 120
ROW = np.arange(N)
DAYS = pd.date_range("2022-01-01", periods=N)
SHUFFLED = np.random.default_rng(1).permutation(N)


def table(**columns):
    x, y = np.random.default_rng(0).normal(size=(2, N))
    return pd.DataFrame({**columns, "x": x, "y": y})


def load(frame, **settings):
    return dataset_from_frame(frame, DataSettings(**settings))


def folds(data):
    return Split(folds=4).divide(data.problem, seed=0)


def kept_whole(data, keys):
    keys = np.asarray(keys)
    return all(not set(keys[train]) & set(keys[held]) for train, held in folds(data))


def forward(data, times):
    times = np.asarray(times)
    return all(times[train].max() < times[held].min() for train, held in folds(data))


def free(data):
    return data.problem.groups is None and data.problem.times is None


def test_independent_rows_are_split_freely():
    assert free(load(table(id=SHUFFLED, born=DAYS[SHUFFLED], month=ROW % 12 + 1)))


def test_duplicates_stay_together_whatever_their_row_numbers():
    frame = table().iloc[SHUFFLED % 90].assign(id=ROW)
    data = load(frame, target="y")
    assert kept_whole(data, frame["x"])
    assert any(note.startswith("30 rows repeat") and "group=false" in note for note in data.notes)
    assert free(load(frame, target="y", group=False))


def test_repeats_of_a_few_discrete_columns_are_natural():
    data = load(pd.DataFrame(np.random.default_rng(0).integers(0, 3, (300, 4))))
    assert free(data)
    assert "natural" in data.notes[-1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", SHUFFLED % 30),
        ("PatientID", SHUFFLED % 6),
        ("subject#", ROW // 10),
        ("customer", [f"{chr(65 + at % 20)}. Smith" for at in SHUFFLED]),
        ("who", [f"{int(at % 12 + 1) * 0xABCDEF0123456789:x}" for at in SHUFFLED]),
        ("id", SHUFFLED % 110),
        *((name, SHUFFLED % 30) for name in ("USUBJID", "pat_no", "custid", "hhid", "RID", "SKU")),
        ("subject", SHUFFLED % 6),
        ("patient_id", SHUFFLED % 30 + 0.1),
        ("contact", [f"{chr(97 + at % 20)}@example.com" for at in SHUFFLED]),
    ],
)
def test_an_identifier_that_repeats_is_a_group(name, values):
    data = load(table(**{name: values}))
    assert kept_whole(data, values)
    assert data.features == ("x",)
    assert "--group" in data.notes[-1]


def test_an_identifier_in_a_frames_index_is_a_group_and_other_indexes_are_ignored():
    assert kept_whole(load(table().set_axis(pd.Index(ROW // 4, name="patient_id"))), ROW // 4)
    assert load(table().set_axis(pd.Index(ROW % 4, name="band"))).features == ("x",)
    panel = pd.MultiIndex.from_arrays([ROW % 4, DAYS[ROW // 4]], names=["shop", "day"])
    assert forward(load(table().set_axis(panel)), ROW // 4)


@pytest.mark.parametrize(
    "columns",
    [
        {"age": ROW // 4 + 20},
        {"rain": np.where(SHUFFLED < 100, 0, SHUFFLED)},
        {"dose": SHUFFLED[ROW // 4 % 10]},
        {"T": ROW * 2.5, "cooking time": ROW * 1.5},
        {"subject": np.array(["art", "law", "maths", "music", "physics"])[ROW % 5]},
    ],
    ids=", ".join,
)
def test_sorted_sparse_and_designed_columns_are_neither_groups_nor_times(columns):
    assert free(load(table(**columns)))


def test_replicates_stay_together_though_their_targets_differ():
    a, b = np.random.default_rng(2).normal(size=(2, 40))[:, SHUFFLED % 40]
    assert kept_whole(load(table(a=a, b=b), drop="x"), a)


def test_unix_times_need_no_name():
    assert forward(load(table(logged=1_700_000_000_000 + 500 * ROW)), ROW)


@pytest.mark.parametrize("way", [1, -1])
def test_times_of_day_go_on_past_midnight(way):
    stamps = pd.date_range("2024-03-01 20:00", periods=N, freq="37min")[::way]
    assert forward(load(table(Date=stamps.normalize(), Time=stamps.strftime("%H:%M"))), stamps)


def test_visits_do_not_hide_their_patients():
    assert kept_whole(load(table(visit_id=ROW // 2, patient_id=ROW // 8)), ROW // 8)


def test_crossed_identifiers_give_way_to_the_finer():
    assert kept_whole(load(table(item_id=ROW % 11, user_id=ROW // 4)), ROW // 4)


def test_duplicates_across_groups_join_them():
    frame = table(patient_id=ROW // 4)
    frame.loc[:19, ["x", "y"]] = frame.loc[100:, ["x", "y"]].to_numpy()
    data = load(frame)
    assert kept_whole(data, frame["x"])
    assert kept_whole(data, frame["patient_id"])


def test_a_given_group_is_no_attribute_and_its_case_does_not_matter():
    sites = np.array(["north", "south", "east", "west", "North"])[SHUFFLED % 5]
    data = load(table(site=sites), group="SITE")
    assert kept_whole(data, np.char.lower(sites))
    assert data.features == ("x",)


@pytest.mark.parametrize(
    "columns",
    [
        {"sold": DAYS},
        {"sold": DAYS[::-1].strftime("%d/%m/%Y")},
        {"sold": DAYS[ROW // 4]},
        {"sold": DAYS[ROW // 20]},
        {"sold": DAYS[np.r_[1, 0, 2:60, 70, 60:70, 71:N]]},
        {"sold": 44562 + ROW},
        {"Year": 2000 + ROW // 12, "Month": ROW % 12 + 1},
    ],
    ids=[
        "rising",
        "falling",
        "tied",
        "waves",
        "nearly",
        "day counts",
        "calendar",
    ],
)
def test_rows_in_date_order_are_validated_forward(columns):
    data, first = load(table(**columns)), next(iter(columns.values()))
    times = DAYS[::-1] if isinstance(first[0], str) else ROW if "Year" in columns else first
    assert forward(data, times)
    assert "data.time=false" in data.notes[-1]
    assert free(load(table(**columns), time=False))


def test_a_given_time_orders_shuffled_rows_and_drops_those_without_one():
    data = load(table(at=np.where(ROW < 5, np.nan, SHUFFLED / 7)), time="at")
    assert forward(data, SHUFFLED[5:])
    assert "Left out 5 rows without a time." in data.notes


def test_groups_that_come_and_go_are_kept_whole_and_in_order():
    data = load(table(day=DAYS, patient_id=ROW // 3))
    assert kept_whole(data, ROW // 3)
    assert forward(data, DAYS)


def test_a_panel_is_validated_forward_unless_its_groups_are_named():
    frame = table(day=DAYS[ROW // 10], store_id=ROW % 10)
    assert forward(load(frame), frame["day"])
    assert "--group is for new ones" in load(frame).notes[-1]
    assert kept_whole(load(frame, group="store_id"), frame["store_id"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group": "same"}, "has one value"),
        ({"time": "same"}, "has one value"),
        ({"time": "word"}, "needs dates or numbers"),
        ({"group": "y", "target": "y"}, "both the target and the group"),
    ],
)
def test_columns_that_cannot_order_or_group(settings, message):
    with pytest.raises(FoldpathError, match=message):
        load(table(same=1, word=["a", "b"] * 60), **settings)


def test_identical_rows_among_many_are_those_that_pandas_finds():
    values = np.random.default_rng(0).choice([*range(25), -0.0, np.nan, -1e6, 1e308], (60_000, 4))
    expected = pd.DataFrame(values + 0.0).groupby([0, 1, 2, 3], dropna=False, sort=False).ngroup()
    assert row_codes(list(values.T)).tolist() == expected.tolist()


@pytest.mark.parametrize("copied", [False, True])
def test_copies_among_many_rows_are_told_from_repeats_by_chance(copied):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 8, (60_000, 10 if copied else 6))
    X[:6_000] = X[-6_000:] if copied else X[:6_000]
    frame = pd.DataFrame(X).add_prefix("x").assign(y=rng.normal(size=len(X)))
    groups = dataset_from_frame(frame, DataSettings(time=False)).problem.groups
    assert (groups[:6_000] == groups[-6_000:]).all() if copied else groups is None


@pytest.mark.slow
def test_near_duplicates_are_found_in_a_table_that_is_first_tried_in_part():
    rng, unit = np.random.default_rng(0), np.arange(18_000) // 3
    X = rng.normal(size=(6_000, 5))[unit] + rng.normal(0, 1e-3, (18_000, 5))
    frame = pd.DataFrame(X).add_prefix("x").assign(y=X[:, 0] + rng.normal(size=6_000)[unit])
    groups = dataset_from_frame(frame, DataSettings(time=False)).problem.groups
    assert (np.ptp(groups.reshape(-1, 3), axis=1) == 0).mean() > 0.99
    assert groups.max() > 5_900
