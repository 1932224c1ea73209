"""The task of a target, and which columns are identifiers, whatever they are called."""

import numpy as np
import pandas as pd
import pytest

from foldpath.data.load import DataSettings, dataset_from_frame

N = 240
ROW = np.arange(N)


@pytest.fixture(params=range(5))
def rng(request):
    return np.random.default_rng(request.param)


def load(**columns):
    return dataset_from_frame(pd.DataFrame(columns), DataSettings())


@pytest.mark.parametrize(
    "name", ["classroom_size", "class size", "pupils per class", "prototypes", "labels", "y"]
)
def test_amounts_are_no_classes_whatever_their_name_holds(rng, name):
    x = rng.normal(size=N)
    assert load(x=x, **{name: (23 + 3 * x + rng.normal(size=N)).round()}).classes == ()


@pytest.mark.parametrize("steps", [5, 7, 11])
def test_an_even_scale_that_follows_an_attribute_is_an_amount(rng, steps):
    x = rng.uniform(size=N)
    y = np.clip(steps * x + rng.normal(0, 0.5, N), 0, steps - 1).astype(int)
    assert load(x=x, z=rng.normal(size=N), Zufriedenheit=y).classes == ()


def test_a_measurement_that_each_person_repeats_is_an_amount(rng):
    person = rng.integers(0, 30, N)
    height, weight = rng.normal(68, 3, 30).round(), rng.normal(80, 9, 30)
    assert load(weight=weight[person], x=rng.normal(size=N), y=height[person]).classes == ()


def test_counts_are_amounts(rng):
    x = rng.normal(size=N)
    assert load(x=x, y=rng.poisson(np.exp(0.5 + 0.5 * x))).classes == ()


@pytest.mark.parametrize("name", ["fault", "discount_code", "upgrade"])
@pytest.mark.parametrize(
    "codes", [(1, 2, 3, 5, 6), (0, 1, 3), (10, 20, 30, 40, 90), (200, 301, 404, 500), range(1, 13)]
)
def test_codes_are_classes_with_holes_or_uneven_shares(rng, name, codes):
    shares = np.linspace(3, 1, len(codes))
    kinds = rng.choice(len(codes), N, p=shares / shares.sum())
    X = rng.normal(0, 2, (len(codes), 4))[kinds] + rng.normal(size=(N, 4))
    data = load(**dict(zip("abcd", X.T, strict=True)), **{name: np.array(codes)[kinds]})
    assert data.classes == tuple(codes)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ((101, 205, 310), True),
        ((4010, 4273, 5849, 7140), True),
        ((100, 250, 500), False),
        ((199, 299, 799), False),
        ((1, 8, 64, 512), False),
    ],
)
def test_scattered_codes_are_classes_and_prices_are_not(rng, values, codes):
    kinds = rng.integers(0, len(values), N)
    data = load(x=kinds + rng.normal(0, 0.5, N), y=np.array(values)[kinds])
    assert data.classes == (values if codes else ())


@pytest.mark.parametrize(
    "response",
    [
        lambda dose, noise: 0.5 * dose + noise,
        lambda dose, noise: 0.5 * dose + 0.05 * noise,
        lambda dose, noise: 10 * dose / (15 + dose) + 0.3 * noise,
        lambda dose, noise: 9 / (1 + np.exp((40 - dose) / 4)) + 0.2 * noise,
        lambda dose, noise: np.sin(dose / 6) + 0.3 * noise,
        lambda dose, noise: (dose - 40.0) ** 2,
        lambda dose, noise: np.where(dose + 15 * noise > 40, "dead", "alive"),
    ],
)
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_swept_setting_is_used(rng, response, shuffled):
    dose = rng.permutation(80) if shuffled else np.arange(1, 81)
    data = load(v=dose, room=rng.normal(size=80), y=response(dose, rng.normal(size=80)))
    assert data.features == ("v", "room")


def test_a_swept_setting_is_seen_behind_a_stronger_attribute(rng):
    x = rng.normal(size=N)
    assert load(v=ROW, x=x, y=50 * x + ROW / 50 + rng.normal(size=N)).features == ("v", "x")


@pytest.mark.parametrize(
    "target",
    [
        lambda y: y,
        np.sort,
        lambda y: np.sort(np.exp(y).round(1))[::-1],
        lambda y: np.sort(y.reshape(3, -1)).ravel(),
        lambda y: np.array(["b", "c", "a"])[ROW // 80],
        np.cumsum,
        lambda y: y[ROW // 8] + 0.2 * y,
    ],
    ids=["unrelated", "sorted", "falling", "in blocks", "by class", "a random walk", "by group"],
)
def test_a_row_number_is_left_out_however_the_rows_were_ordered(rng, target):
    assert load(v=ROW, x=rng.normal(size=N), y=target(rng.normal(size=N))).features == ("x",)


@pytest.mark.parametrize("form", ["{:04}-{:03}", "{:05}-{:04}", "LV-{:04}", "0{:04}"])
def test_repeating_postal_codes_are_a_category(rng, form):
    codes = [form.format(*pair) for pair in rng.integers(100, [9999, 999], (30, 2))]
    data = load(where=rng.permutation(codes * 8), x=rng.normal(size=N), y=rng.normal(size=N))
    assert set(data.categories[0]) == set(codes)
    assert data.problem.groups is None
