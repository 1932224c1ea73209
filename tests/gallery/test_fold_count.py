import pytest

import foldpath


def fold_count(*overrides):
    return foldpath.run("study=fold_count", "workers=1", *overrides)


@pytest.mark.slow
def test_more_folds_cut_the_bias_and_raise_the_spread():
    result = fold_count("study.folds=[2,10]", "study.sizes=30")
    two, ten = result.tables["folds"].itertuples()
    # Each tolerance is about three standard errors of 1,000 runs.
    assert two.bias == pytest.approx(0.028, abs=0.008)
    assert ten.bias == pytest.approx(0.002, abs=0.005)
    assert two.fold_sd == pytest.approx(0.054, abs=0.006)
    assert ten.fold_sd == pytest.approx(0.136, abs=0.006)
    assert ten.estimate_sd < two.estimate_sd
    choices = result.tables["choices"].set_index("method")
    assert choices.test_ratio["test set"] < 1 - 1.5 * choices.test_ratio_margin["test set"]
    assert choices.test_ratio["10-fold"] == pytest.approx(1, abs=0.03)
    assert choices["median"]["10-fold"] < choices["median"]["hold-out"]


@pytest.mark.slow
def test_with_plenty_of_rows_every_method_reaches_the_noise():
    result = fold_count("study.runs=20")
    assert result.tables["folds"].folds.tolist() == [2, 3, 5, 10, 30]
    errors = result.tables["choices"].set_index(["rows", "method"]).true_mse
    for method in ("hold-out", "10-fold", "Cp", "AIC", "BIC"):
        assert 0.16 < errors[3000, method] < 0.161 < errors[30, method]
    assert all(figure.draw().axes for figure in result.figures.values())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("study.folds=[31]", "study.folds"),
        ("study.folds=[1]", "study.folds"),
        ("study.sizes=[5]", "too few"),
        ("study.holdout_train=30", "cannot train on 30 of 30"),
    ],
)
def test_settings_that_cannot_work(override, message):
    with pytest.raises(foldpath.FoldpathError, match=message):
        fold_count(override)
