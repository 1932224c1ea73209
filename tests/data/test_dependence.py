"""Groups and time order are measured in shuffled rows, whatever the columns are called."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import foldpath
from foldpath.data.load import DataSettings, dataset_from_frame, load_dataset
from foldpath.data.roles.giveaways import giveaways

N = 240
ROW = np.arange(N)
GROUP = ROW // 4
DAYS = pd.Timestamp("2021-03-01") + pd.to_timedelta(ROW, unit="D")
MONTHS = {
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "en": "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
}


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(params=["numbers", "classes"])
def target(request):
    if request.param == "numbers":
        return lambda y: y
    return lambda y: np.where(y > np.median(y), "high", "low")


def frame_of(columns, X, y):
    return pd.DataFrame({**columns, **{f"x{at}": x for at, x in enumerate(X.T)}, "y": y})


def load(columns, X, y, **settings):
    """The dataset of the shuffled table, and the place that each of its rows had."""
    order = np.random.default_rng(1).permutation(len(y))
    return dataset_from_frame(frame_of(columns, X, y).iloc[order], DataSettings(**settings)), order


def subjects(rng, spread, groups=GROUP):
    own = rng.normal(size=(groups.max() + 1, 6))[groups]
    noise = rng.normal(size=own.shape)
    return own[:, 1:] + spread * noise[:, 1:], own[:, 0] + 0.2 * noise[:, 0]


def together(data, groups):
    """The share of the groups that are kept whole."""
    return (pd.Series(data.problem.groups).groupby(groups).nunique() == 1).mean()


def free(data):
    return data.problem.groups is None and data.problem.times is None


@pytest.mark.parametrize(
    "labels",
    [
        [f"s{at // 4}_{'abcd'[at % 4]}" for at in ROW],
        [f"{at // 4}{'abcd'[at % 4]}" for at in ROW],
        [f"Probe {at // 4} (Wdh. {at % 4})" for at in ROW],
        [f"img/猫{at // 4}/{at}.png" for at in ROW],
        [f"rep{at % 4}-m{at // 4}" for at in ROW],
        [f"img{at}_P{at // 4}_{'LR'[at % 2]}.png" for at in ROW],
        [f"{at // 4 + 1}.{at % 4 + 1}" for at in ROW],
        1_001 + 10 * GROUP + ROW % 4,
        [f"P{at}" for at in GROUP],
        [f"QX-{at * 7919 % 9973}" for at in GROUP],
        GROUP + 1,
        GROUP * 7919 % 9973,
    ],
    ids=lambda labels: str(labels[5]),
)
def test_a_code_or_its_stem_is_the_group_and_no_attribute(rng, target, labels):
    X, y = subjects(rng, 0.4)
    data, order = load({"v": labels}, X, target(y))
    assert together(data, GROUP[order]) == 1
    assert len(set(data.problem.groups)) == 60
    assert "v" not in data.features
    assert any("on shuffled rows" in note and "data.group=false" in note for note in data.notes)


def test_the_settings_overrule_a_measured_group(rng):
    X, y = subjects(rng, 0.4)
    for settings in ({"group": False}, {"categorical": "v"}):
        assert "v" in load({"v": GROUP + 1}, X, y, **settings)[0].features
    assert free(load({"v": GROUP + 1}, X, y, group=False)[0])


def test_numbers_that_a_subject_repeats_mark_groups_and_stay_attributes(rng, target):
    X, y = subjects(rng, 3)
    age, height = rng.integers(20, 60, 60)[GROUP], rng.normal(170, 9, 60).round(1)[GROUP]
    data, order = load({"a": age, "h": height}, X, target(y))
    assert together(data, GROUP[order]) == 1
    assert {"a", "h"} <= set(data.features)


@pytest.mark.parametrize("n_rows", [N, 6_000])
def test_near_duplicates_stay_together(rng, target, n_rows):
    groups = np.arange(n_rows) // 3
    X, y = subjects(rng, 0.02, groups)
    data, order = load({}, X, target(y))
    assert together(data, groups[order]) > 0.97
    assert len(set(data.problem.groups)) > 0.3 * n_rows


def test_near_duplicates_may_differ_freely_in_a_few_columns(rng, target):
    X, y = subjects(rng, 0.05)
    data, order = load({"u": rng.normal(size=N), "v": rng.normal(size=N)}, X, target(y))
    assert together(data, GROUP[order]) > 0.95


def test_the_tracts_of_a_town_are_no_near_duplicates():
    problem = load_dataset(DataSettings(name="boston")).problem
    assert free(load({}, problem.X, problem.y)[0])


def test_a_few_subjects_that_show_in_every_measurement_are_groups(rng):
    data, order = load({"v": [f"L{at // 20}" for at in ROW]}, *subjects(rng, 0.3, ROW // 20))
    assert together(data, ROW[order] // 20) == 1


def test_names_that_mark_groups_are_still_learned_from(rng):
    names = ["".join(rng.choice(list("aeioklmnrst"), 7)) for _ in range(60)]
    data, order = load({"v": np.array(names)[GROUP]}, *subjects(rng, 0.4))
    assert together(data, GROUP[order]) == 1
    assert "v" in data.features


def test_groups_are_found_in_a_table_that_has_to_be_sampled(rng):
    groups = np.arange(30_000) // 3
    data, order = load({"v": groups}, *subjects(rng, 0.2, groups))
    assert together(data, groups[order]) == 1


@pytest.mark.slow
def test_triplicates_with_random_labels_cannot_be_learned(rng):
    X, y = subjects(rng, 0.05, ROW // 3)
    table = frame_of({"v": [f"s{at // 3}_{at % 3}" for at in ROW]}, X, y)
    table["y"] = rng.choice(["wild", "mutant"], 80)[ROW // 3]
    shuffled = table.sample(frac=1, random_state=0)
    result = foldpath.compare(shuffled, "y", models=["knn"], explain=False, workers=1)
    assert result.metrics["test_loss"] > 0.8 * result.metrics["baseline_loss"]


@pytest.mark.parametrize(("form", "levels"), [("SW{}", 25), ("{}0-100", 30), ("region {}", 6)])
def test_a_category_that_new_rows_will_share_is_learned_from(rng, target, form, levels):
    X, effect = rng.normal(size=(N, 3)), rng.normal(size=levels)[ROW % levels]
    labels = [form.format(at % levels + 1) for at in ROW]
    data, _ = load({"v": labels}, X, target(effect + 0.2 * X[:, 0]))
    assert free(data)
    assert "v" in data.features
    assert any("--group" in note for note in data.notes) == (levels > 6)


def test_postal_codes_with_a_few_rows_each_are_a_category(rng):
    place, X = rng.integers(0, 25, 110), rng.normal(size=(110, 2))
    data, _ = load({"v": [f"SW{at + 1}" for at in place]}, X, rng.normal(size=25)[place] + X[:, 0])
    assert free(data)
    assert "v" in data.features


def test_codes_whose_rows_are_unrelated_change_nothing(rng):
    X = rng.normal(size=(N, 3))
    assert free(load({"v": [f"P{at // 3}" for at in ROW]}, X, X[:, 0] + rng.normal(size=N))[0])


@pytest.mark.parametrize(
    "columns",
    [
        {"v": DAYS},
        {"v": DAYS.strftime("%d.%m.%Y")},
        {"v": DAYS.strftime("%Y%m%d").astype(int)},
        {"v": 44_000 + ROW},
        {"v": 1_700_000_000 + 60 * ROW},
        {"v": 1900 + ROW // 2},
        {"v": 2000 + ROW / 12},
        {"v": 200_001 + ROW // 12 * 100 + ROW % 12},
        {"m": ROW % 12 + 1, "v": 2000 + ROW // 12},
        *({"v": 2000 + ROW // 12, "m": names.split() * 20} for names in MONTHS.values()),
        {"v": 2019 + ROW // 52, "w": ROW % 52 + 1},
        {"v": 70 + ROW // 12, "m": ROW % 12 + 1},
        {"v": DAYS.year, "m": DAYS.month, "d": DAYS.day},
        {"week": ROW + 1},
        {"Time (s)": ROW / 2},
    ],
    ids=lambda columns: " ".join(str(each[0]) for each in columns.values()),
)
def test_a_random_walk_is_validated_forward_in_any_order(rng, target, columns):
    X = rng.normal(size=(N, 2))
    data, order = load(columns, X, target(rng.normal(size=N).cumsum() + X[:, 0]))
    times = data.problem.times[np.argsort(order)]
    assert (np.diff(times) >= 0).all()
    assert len(set(times)) >= N / 2
    assert any("on shuffled rows" in note and "data.time=false" in note for note in data.notes)


def test_a_random_walk_is_found_along_a_counter_of_many_rows(rng):
    step = np.arange(120_000) // 3
    y = rng.normal(size=40_000).cumsum()[step] + rng.normal(size=len(step))
    data, order = load({"step": step}, rng.normal(size=(len(y), 1)), y, group=False)
    np.testing.assert_array_equal(data.problem.times, step[order])


@pytest.mark.parametrize("n_series", [3, 40])
def test_each_of_several_series_may_wander_alone(rng, target, n_series):
    day, series = np.divmod(np.arange(80 * n_series), n_series)
    y = rng.normal(size=(80, n_series)).cumsum(axis=0).ravel()
    columns = {"v": DAYS[day], "w": [f"shop {at}" for at in series]}
    data, order = load(columns, rng.normal(size=(len(y), 2)), target(y))
    assert np.corrcoef(data.problem.times, day[order])[0, 1] > 0.999
    assert "w" in data.features


@pytest.mark.parametrize("in_order", [False, True])
def test_a_date_of_birth_is_no_time_order(rng, target, in_order):
    age, X = rng.uniform(20, 80, N), rng.normal(size=(N, 2))
    born = pd.Timestamp("2020") - pd.to_timedelta((365 * age).round(), unit="D")
    table = frame_of({"v": born}, X, target(-((age - 35) ** 2) / 100 + rng.normal(size=N)))
    assert free(dataset_from_frame(table.sort_values("v") if in_order else table, DataSettings()))


def test_the_date_of_birth_of_a_patient_with_several_visits_marks_a_group(rng):
    born = pd.Timestamp("1940") + pd.to_timedelta(rng.permutation(20_000)[GROUP], unit="D")
    data, order = load({"v": born}, *subjects(rng, 0.5))
    assert data.problem.times is None
    assert together(data, GROUP[order]) == 1


@pytest.mark.parametrize("curve", [np.sqrt, lambda x: np.sin(x / 15), lambda x: x > 100])
def test_a_swept_setting_is_no_time_order(rng, curve):
    y = curve(ROW) + 0.05 * rng.normal(size=N)
    assert free(load({"v": ROW / 10}, rng.normal(size=(N, 1)), y)[0])


def test_only_a_column_that_restates_the_target_gives_it_away(rng):
    X = rng.normal(size=(N, 2))
    y = 10 * X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=N)
    assert giveaways(load({}, X, y)[0]) == []
    assert giveaways(load({"v": np.exp(y / 20).round(2)}, X, y)[0]) == ["v"]
    ill = X[:, 0] + rng.normal(size=N) > 0
    assert giveaways(load({"v": np.where(ill, rng.random(N), np.nan)}, X, ill)[0]) == ["v"]
    X, species = load_iris(return_X_y=True)
    assert giveaways(load({}, X, species)[0]) == giveaways(load({}, X, species == 0)[0]) == []
