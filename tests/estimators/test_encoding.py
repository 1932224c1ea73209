import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from foldpath.estimators.encoding import ColumnEncoder

nan = np.nan


def test_it_is_a_scikit_learn_transformer():
    check_estimator(ColumnEncoder())


def test_complete_numbers_are_standardised():
    X = np.random.default_rng(0).normal(3, 5, (40, 3))
    expected = StandardScaler().fit_transform(X)
    np.testing.assert_allclose(ColumnEncoder().fit_transform(X), expected, atol=1e-13)


def test_nothing_is_copied_when_nothing_changes():
    X = np.eye(3)
    assert ColumnEncoder(scale=False).fit_transform(X) is X


@pytest.mark.parametrize(("offset", "unit"), [(1e15, 1), (0, 1e200), (0, 1e-200)])
def test_offsets_and_units_cost_no_digits(offset, unit):
    u = np.tile([1.0, 1, -1, -1], 50)
    X = np.column_stack([offset + unit * u, np.full(200, 0.1 + offset)])
    np.testing.assert_allclose(ColumnEncoder().fit_transform(X), np.column_stack([u, 0 * u]))


def test_gaps_get_the_training_mean_and_an_indicator():
    encoder = ColumnEncoder(scale=False).fit(np.array([[1, 5, nan], [nan, 7, nan], [3, 9, nan]]))
    assert encoder.transform(np.full((1, 3), nan)).tolist() == [[2, 7, 0, 1]]
    assert list(encoder.get_feature_names_out(["a", "b", "c"])) == ["a", "b", "c", "a is missing"]
    assert encoder.sources_.tolist() == [0, 1, 2, 0]


def test_rare_and_unseen_levels_set_no_indicator():
    X = np.array([[1, 1, 1, 0, 0, 2, nan, nan]]).T
    encoder = ColumnEncoder([0], scale=False).fit(X)
    names = encoder.get_feature_names_out(["colour"], {0: ("blue", "green", "red")})
    assert list(names) == ["colour = green", "colour = blue", "colour is missing"]
    encoded = encoder.transform(np.array([[0, 2, 9, nan]]).T)
    assert encoded.tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("levels", [2, 5, 300])
def test_the_codes_do_not_matter_and_the_width_is_bounded(levels):
    rng = np.random.default_rng(1)
    codes = rng.permutation(np.arange(900) % levels)[:, None]
    renamed = 1000 * rng.permutation(levels)[codes]
    encoded = ColumnEncoder([0]).fit_transform(codes)
    np.testing.assert_array_equal(encoded, ColumnEncoder([0]).fit_transform(renamed))
    assert encoded.shape[1] == {2: 1, 5: 5, 300: 64}[levels]
    assert encoded.var(axis=0).sum() == pytest.approx(1)


def test_a_column_of_singletons_still_gives_a_column():
    assert ColumnEncoder([0]).fit_transform(np.arange(3.0)[:, None]).tolist() == [[0]] * 3


def test_mean_and_scale_lead_back_to_the_original_units():
    X = np.array([[1, 0], [nan, 1], [4, 1], [9, 0], [2, 0]])
    encoder = ColumnEncoder([1]).fit(X)
    restored = encoder.transform(X) * encoder.scale_ + encoder.mean_
    expected = [[1, 0, 0], [4, 1, 1], [4, 0, 1], [9, 0, 0], [2, 0, 0]]
    np.testing.assert_allclose(restored, expected, atol=1e-14)


def mixed_table(n_rows, n_levels, seed=0):
    """A number with gaps, a skewed one and a category, and a target that follows the last two."""
    random = np.random.default_rng(seed)
    gapped = np.where(random.random(n_rows) < 0.2, np.nan, random.normal(size=n_rows))
    logs, codes = random.normal(size=n_rows), random.integers(n_levels, size=n_rows)
    effects = np.random.default_rng(9).normal(size=n_levels)[codes]
    y = logs + effects + random.normal(size=n_rows) / 2
    return np.column_stack([gapped, np.exp(1.5 * logs), codes]), y, effects


def test_a_weight_counts_as_that_many_repeats():
    X, y, _ = mixed_table(200, 40)
    weights = np.random.default_rng(1).integers(4, size=200)
    weighted = ColumnEncoder([2], unskew=True).fit(X, y, weights)
    repeated = ColumnEncoder([2], unskew=True).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert weighted.bends_ is not None
    assert np.allclose(weighted.transform(X), repeated.transform(X))


def test_levels_past_the_commonest_get_their_mean_target():
    X, y, _ = mixed_table(4000, 400)
    encoder = ColumnEncoder([2], scale=False).fit(X, y)
    assert encoder.get_feature_names_out(["a", "b", "c"])[-1] == "c (rare level's mean)"
    new, _, effects = mixed_table(1000, 400, seed=1)
    encoded = encoder.transform(new)
    rare = ~encoded[:, 3:-1].any(axis=1)
    assert np.corrcoef(encoded[rare, -1], effects[rare])[0, 1] > 0.85
    assert not encoded[~rare, -1].any()
    assert encoder.transform(np.array([[0, 1, 400.0]]))[0, -1] == 0


def test_a_rows_statistic_ignores_its_own_target():
    X, y, _ = mixed_table(600, 300)
    before = ColumnEncoder([2], scale=False).fit_transform(X, y)[:, -1]
    row = np.flatnonzero(before)[0]
    y[row] += 1000
    after = ColumnEncoder([2], scale=False).fit_transform(X, y)[:, -1]
    assert after[row] == pytest.approx(before[row])
    assert not np.allclose(after, before)


@pytest.mark.parametrize("structure", ["groups", "times"])
def test_a_level_within_one_group_or_time_says_nothing_of_itself(structure):
    X, y, _ = mixed_table(1500, 300)
    given = {structure: X[:, 2].astype(int)}
    assert np.allclose(ColumnEncoder([2], scale=False).fit_transform(X, y, **given)[:, -1], 0)


def test_a_row_of_no_weight_leaves_no_trace_in_the_statistics():
    X, y, _ = mixed_table(600, 200)
    weights = (np.arange(600) >= 50) * 1.0
    encoder = ColumnEncoder([2]).fit(X[50:], y[50:])
    encoded = ColumnEncoder([2]).fit_transform(X, y, weights)
    assert np.allclose(encoded[:50], encoder.transform(X[:50]))
    assert np.allclose(encoded[50:], encoder.fit_transform(X[50:], y[50:]))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_tail_is_compressed_only_if_the_target_follows_that(sign):
    logs = np.random.default_rng(0).normal(size=500)
    X = sign * np.column_stack([np.exp(1.5 * logs), logs > 1.5])
    encoder = ColumnEncoder(scale=False, unskew=True).fit(X, logs)
    assert abs(np.corrcoef(encoder.transform(X)[:, 0], logs)[0, 1]) > 0.95
    assert [name[:5] for name in encoder.get_feature_names_out()] == ["asinh", "x1"]
    assert np.isfinite(encoder.transform(-100 * X)).all()
    assert np.array_equal(encoder.fit(X, X[:, 0]).transform(X), X)
