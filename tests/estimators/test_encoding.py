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
