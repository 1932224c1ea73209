from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

import foldpath
from foldpath import FoldpathError, parallel
from foldpath.selection.splits import Split

QUICK = {"models": ["linear", "knn"], "folds": 5}
PLAIN = {**QUICK, "explain": False, "workers": 1}


def table(n_rows=120, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)) * [1, 1000, 1], columns=["a", "b", "c"])
    return X, 5 + 2 * X["a"] + X["b"] / 1000 + rng.normal(size=n_rows)


def said(result, words):
    return any(words in sentence for sentence in result.findings)


@pytest.fixture(scope="module")
def boston():
    return foldpath.run("study.models=[linear,kernel_ridge]", "split.folds=5")


def test_on_boston_kernel_ridge_beats_linear_which_beats_the_baseline(boston):
    models = boston.tables["models"].set_index("model")
    assert list(models) == [
        "train_mean",
        "train_sd",
        "test_mean",
        "test_sd",
        "test_low",
        "test_high",
    ]
    assert models["test_mean"].drop("blend").sort_values().index.tolist() == [
        "kernel_ridge",
        "linear",
        "baseline",
    ]
    assert boston.metrics["baseline_loss"] == pytest.approx(84.4196, rel=0.02)  # MEDV's variance
    assert [boston.metrics[name] for name in ("rows", "features", "classes")] == [506, 12, 0]
    assert boston.metrics["test_low"] < boston.metrics["test_loss"] < boston.metrics["test_high"]
    assert list(boston.children) == ["baseline", "linear", "kernel_ridge", "blend"]


@pytest.mark.slow
def test_the_seed_alone_fixes_the_numbers_on_any_number_of_workers(monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_FORKING", 0)
    monkeypatch.setattr(parallel, "_WORTH_SPAWNING", 0)
    settings = "data=iris", "study.models=[knn,tree]", "split.folds=5"
    one, two = (foldpath.run(*settings, f"workers={count}") for count in (1, 2))
    assert one.metrics == two.metrics != foldpath.run(*settings, "seed=1", "workers=1").metrics
    for name, each in one.tables.items():
        pd.testing.assert_frame_equal(each, two.tables[name], check_exact=True)


def test_predictions_losses_and_coefficients_are_those_of_a_plain_refit():
    X, y = table()
    result = foldpath.compare(X, y, models=["linear"], folds=5)
    rows = result.tables["predictions"]
    folds = [
        (np.flatnonzero(rows["split"] != fold), np.flatnonzero(rows["split"] == fold))
        for fold in range(1, 6)
    ]
    expected = cross_val_predict(LinearRegression(), X, y, cv=folds)
    assert rows["prediction"].to_numpy() == pytest.approx(expected)
    assert result.metrics["test_loss"] == pytest.approx(np.mean((expected - y) ** 2))
    whole = LinearRegression().fit(X, y)
    coefficients = result.tables["coefficients"]
    assert coefficients["term"].tolist() == ["intercept", "a", "b", "c"]
    assert coefficients["coefficient"].tolist() == pytest.approx([whole.intercept_, *whole.coef_])
    # Swapping a column whose term has variance v adds 2v to the MSE.
    importance = result.tables["importance"].set_index("column")["rise"]
    assert importance[["a", "b", "c"]].tolist() == pytest.approx([8, 2, 0], rel=0.45, abs=0.2)


def test_no_group_is_on_both_sides_of_any_split_inner_or_outer(monkeypatch):
    X, y = table()
    divide, sizes = Split.divide, []

    def watched(split, problem, seed, **options):
        folds = divide(split, problem, seed, **options)
        subject = problem.X[:, 2]
        assert all(set(subject[rows]).isdisjoint(subject[held]) for rows, held in folds)
        sizes.append(len(problem))
        return folds

    monkeypatch.setattr(Split, "divide", watched)
    subjects = np.arange(120) // 4
    with parallel.single_threaded():
        foldpath.compare(X.assign(c=np.sqrt(subjects)), y, groups=subjects, inner_folds=3, **QUICK)
    assert set(sizes) == {120, 96}


@pytest.mark.slow
def test_the_verdict_says_when_nothing_beats_the_baseline_or_families_are_level():
    X, y = table()
    noise = foldpath.compare(X, np.random.default_rng(1).normal(size=120), **QUICK)
    assert noise.findings[0].startswith("No model clearly beats the baseline")
    assert not said(noise, "leans")
    level = foldpath.compare(X, y, models=["linear", "ridge"], folds=5, blend=False)
    assert level.tables["differences"]["verdict"].tolist() == ["best", "about as good", "worse"]
    assert not said(level, "No model clearly beats")
    assert said(level, "it clearly beats the baseline")
    assert not said(level, "gives away")


@pytest.mark.slow
def test_a_column_that_gives_away_the_target_is_named():
    X, y = table()
    taxed = foldpath.compare(X.assign(tax=np.exp(y)), y, **PLAIN)
    assert said(taxed, '"tax" all but gives away')
    labels = np.where(y > 5, "high", "low")
    told = foldpath.compare(X.assign(c=y), labels, **PLAIN | {"models": ["knn"]})
    assert said(told, '"c" all but gives away')


@pytest.mark.slow
def test_a_class_of_one_row_keeps_its_column_and_is_called_too_rare():
    X, y = table()
    labels = np.where(y > 5, "high", "low")
    labels[7] = "odd"
    result = foldpath.compare(X, labels, models=["logistic", "knn", "tree"], folds=5)
    probabilities = result.tables["predictions"].filter(like="probability_")
    assert list(probabilities) == ["probability_high", "probability_low", "probability_odd"]
    assert probabilities.sum(axis=1).to_numpy() == pytest.approx(1)
    assert probabilities["probability_odd"][7] == 0
    assert len(result.tables["models"]) == 5
    assert said(result, '"odd" (1 row) is too rare to judge')


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["log_loss", "error", "balanced_error", "auc"])
def test_each_metric_for_classes_puts_a_real_model_ahead_of_the_baseline(metric):
    X, y = table()
    result = foldpath.compare(X, y > 6, models=["logistic"], metric=metric, folds=5).metrics
    value = result[f"test_{metric}"]
    assert result["test_loss"] == (1 - value if metric == "auc" else value)
    assert max(result["test_loss"], result["cv_loss"]) < result["baseline_loss"]
    assert result["test_low"] < result["test_loss"] < result["test_high"]


@pytest.mark.slow
def test_one_unusual_last_day_does_not_become_the_whole_future():
    days = pd.Series(pd.date_range("2020-01-01", periods=200).repeat(3))
    sales = np.where(days < "2020-04-01", 50.0, 100.0) + np.random.default_rng(0).normal(size=600)
    sales[-3:] = 0
    result = foldpath.compare(days.to_frame("day"), sales, models=["tree"], explain=False)
    later = pd.DataFrame({"day": pd.date_range("2020-08-01", periods=7)})
    # A whole week, as a deep tree may still blame the unusual day's weekday.
    assert result.model.predict(later).mean() == pytest.approx(100, rel=0.15)


@pytest.mark.parametrize("counts", [[60] + [1] * 60, [100, 10, 10], [40, 40, 40]])
def test_rows_that_crowd_into_the_first_time_can_still_be_split_twice(counts):
    times = np.repeat(np.arange(len(counts)), counts)
    result = foldpath.compare(*table(), time=times, models=["linear"], explain=False)
    assert times[result.tables["predictions"]["row"] - 1].min() >= 2


def test_leaving_out_each_time_in_turn_starts_half_way(tmp_path):
    X, y = table(15)
    X.assign(day=pd.date_range("2020-01-01", periods=15), y=y).to_csv(path := tmp_path / "t.csv")
    result = foldpath.run(str(path), "split=loo", "study.models=[linear]")
    assert result.tables["predictions"]["row"].tolist() == list(range(8, 16))


@pytest.mark.parametrize("role", ["groups", "time"])
def test_two_groups_or_times_are_too_few(role):
    with pytest.raises(FoldpathError, match="three are needed"):
        foldpath.compare(*table(), **{role: np.arange(120) // 60})


def test_a_target_in_another_order_is_not_matched_by_guesswork():
    X, y = table()
    with pytest.raises(FoldpathError, match="another order"):
        foldpath.compare(X.sort_values("a"), y)


@pytest.mark.slow
def test_one_se_chooses_a_simpler_model():
    X, y = table()
    chosen = {
        rule: foldpath.compare(X, y, models=["ridge"], rule=rule, folds=3, explain=False)
        .children["ridge"]
        .params
        for rule in ("min", "one_se")
    }
    assert chosen["one_se"]["penalty"] > chosen["min"]["penalty"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("split.folds=600", "at least 600 rows and has 506"),
        ("study.inner.folds=500", "at least 500 rows"),
        ("study.models=[logistic]", "not for regression"),
        ("study.models=[]", "no family"),
        ("metric=auc", "not for regression"),
        ("+study.grids.knnn.n_neighbors=3", 'did you mean "knn"'),
    ],
)
def test_settings_that_cannot_work_are_refused(setting, cause):
    with pytest.raises(FoldpathError, match=cause):
        foldpath.run(setting)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(20, 3), (20, 60)], ids=["small", "wide"])
@pytest.mark.parametrize("classes", [False, True])
def test_every_default_family_copes_with_twenty_rows(shape, classes):
    X = np.random.default_rng(0).normal(size=shape)
    result = foldpath.compare(X, np.arange(20) < 2 if classes else X[:, 0] + X[:, 1] ** 2)
    study = yaml.safe_load((files("foldpath.conf") / "study" / "compare.yaml").read_text())["study"]
    for_classes = study["for_wide_classes"] + study["for_classes"]
    default = for_classes if classes else study["for_regression"]
    assert len(result.tables["models"]) == 2 + len(default)
    assert not any("left out" in note for note in result.notes)
    assert np.isfinite(result.tables["models"]["test_mean"]).all()


@pytest.mark.slow
def test_duplicate_wines_do_not_flatter_boosting(shared_tables):
    wine = shared_tables / "winequality-red.decimal-comma.csv"
    result = foldpath.run(str(wine), "--target", "quality", "study.models=[linear,boosting]")
    errors = result.tables["models"].set_index("model")["test_mean"]
    # scikit-learn's subsampled boosting has 0.398 with the duplicates together, and 0.357 without.
    assert errors[["linear", "boosting"]].tolist() == pytest.approx([0.43, 0.40], abs=0.025)


def test_common_rows_do_not_link_repeated_patients_into_one_group(shared_tables):
    cancer = shared_tables / "breast-cancer-wisconsin.with-header.data"
    found = foldpath.run(str(cancer), "study.models=[logistic]", "study.explain=false").metrics
    assert found["baseline_loss"] == pytest.approx(458 * 241 / 699**2, rel=0.01)
    assert found["test_high"] < 3 * found["test_loss"]


@pytest.mark.slow
def test_a_time_series_is_validated_forward(shared_tables):
    bikes = shared_tables / "SeoulBikeData.resaved.csv"
    settings = "--target", "Rented Bike Count", "study.models=[boosting]", "metric=rmse"
    result = foldpath.run(str(bikes), *settings, "split.folds=5")
    assert result.metrics["test_loss"] == pytest.approx(340, rel=0.15)
    assert said(result, "approximate")


@pytest.mark.slow
def test_the_earliest_rows_do_not_swamp_the_error_of_a_model_that_has_them_all():
    rng = np.random.default_rng(0)
    found = []
    for _ in range(5):
        X = pd.DataFrame(rng.normal(size=(150, 20))).add_prefix("x")
        y = X.sum(axis=1) + rng.normal(size=150)
        result = foldpath.compare(X, y, time=np.arange(150), models=["linear"], explain=False)
        found.append(result.metrics["test_loss"])
    # Least squares on n rows and p normal columns errs by (1 + 1/n)(n - 2) / (n - p - 2).
    assert np.mean(found) == pytest.approx(151 / 150 * 148 / 128, rel=0.25)


def test_the_count_of_splits_is_said_to_be_of_the_family():
    result = foldpath.compare(*table(), models=["knn"], folds=5, explain=False)
    assert said(result, ". 5 of 5 outer splits chose knn, each tuning it afresh.")


@pytest.mark.slow
@pytest.mark.parametrize(("positives", "tested"), [(5_000, 10_001), (4_999, 50_005)])
def test_a_large_table_keeps_its_folds_while_a_class_is_rare(positives, tested):
    X = np.random.default_rng(0).normal(size=(50_005, 1))
    y = np.random.default_rng(1).permutation(len(X)) < positives
    given = {"models": ["tree"], "grids": {"tree": {"max_depth": [1]}}, "explain": False}
    assert len(foldpath.compare(X, y, workers=1, **given).tables["predictions"]) == tested
