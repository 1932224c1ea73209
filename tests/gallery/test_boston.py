"""The six Boston studies: their known values, other tables, and settings that cannot work."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import foldpath
from foldpath import FoldpathError

SPLITTING = ["best_subset", "penalties", "stepwise"]
STUDIES = [*SPLITTING, "scatter", "kernel_ridge", "boston_table"]


@cache
def run(study, *overrides):
    return foldpath.run(f"study={study}", "workers=1", *overrides)


def run_on(frame, folder, study, *overrides):
    frame.to_csv(folder / "houses.csv", index=False)
    quick = ["study.runs=2"] * (study == "boston_table")
    table = ["data=file", f"data.path='{folder / 'houses.csv'}'", "data.target=price"]
    return foldpath.run(f"study={study}", "workers=1", *table, *quick, *overrides)


def houses(n_rows=120):
    """The price depends on the area and the district alone. The rows are sorted by it."""
    rng = np.random.default_rng(0)
    area, district = rng.uniform(30, 200, n_rows), rng.choice(["east", "north", "old"], n_rows)
    price = 2 * area + 150 * (district == "old") + rng.normal(0, 5, n_rows)
    age = np.where(rng.random(n_rows) < 0.2, np.nan, rng.uniform(0, 90, n_rows))
    columns = {"floor area": area, "district": district, "age": age, "linear": area * 10.76}
    return pd.DataFrame({**columns, "price": price}).sort_values("price")


def test_best_subset():
    tables = run("best_subset").tables
    assert tables["validation"]["features"].tolist() == [
        "none",
        "TAX",
        "AGE TAX",
        "AGE NOX TAX",
        "AGE INDUS NOX TAX",
        "AGE INDUS NOX RM TAX",
    ]
    expected = [102.227, 31.6163, 30.2067, 30.002, 31.4314, 57.6688]
    assert tables["validation"]["validation_mse"].tolist() == pytest.approx(expected, rel=5e-6)
    assert tables["cp"]["features"][:4].tolist() == ["none", "RM", "RM TAX", "AGE RM TAX"]
    expected = [84.4196, 43.744, 37.3839, 36.73, 36.8655, 37.0054]
    assert tables["cp"]["cp"].tolist() == pytest.approx(expected, rel=5e-6)
    choices = tables["choices"].set_index("chosen_by")["features"]
    assert choices.tolist() == ["AGE NOX TAX", *["AGE RM TAX"] * 3]
    assert len(tables["subsets"]) == 32
    assert any("subsets nest" in finding for finding in run("best_subset").findings)


def test_best_subset_says_when_the_subsets_do_not_nest():
    result = run("best_subset", "study.attributes=[LSTAT,PTRATIO,CHAS,ZN,INDUS,NOX,DIS]")
    assert any("from size 5 to 6 loses ZN" in finding for finding in result.findings)


def test_stepwise():
    result = run("stepwise")
    changes = result.tables["steps"].groupby("search")["change"].agg(" ".join).str.strip()
    assert changes["forward"] == "LSTAT PTRATIO CHAS ZN INDUS TAX NOX DIS CRIM AGE B RAD RM"
    assert changes["backward"] == "RM TAX AGE ZN CRIM INDUS DIS NOX CHAS RAD B PTRATIO LSTAT"
    found = [result.metrics[f"{search}_mse"] for search in ("forward", "backward", "exhaustive")]
    assert found == pytest.approx([16.5523, 16.7665, 16.5523], rel=5e-6)
    assert result.tables["best"]["features"][:2].tolist() == ["LSTAT PTRATIO CHAS", "LSTAT PTRATIO"]


@pytest.mark.parametrize(
    ("features", "scaled", "totals"),
    [
        (5, False, [31.29, 32.17]),
        (5, True, [48.93, 57.67]),
        (13, False, [23.46, 29.16]),
        (13, True, [30.07, 36.12]),
    ],
)
def test_penalties(features, scaled, totals):
    curves = run("penalties").tables["curve"].groupby(["model", "features", "scaled"])
    ridge, lasso = (curves.get_group((model, features, scaled)) for model in ("ridge", "lasso"))
    for curve, total in zip((ridge, lasso), totals, strict=True):
        assert curve["penalty"].iloc[0] == 0
        unpenalised = {5: 57.6688, 13: 37.894}[features]
        assert curve["validation_mse"].iloc[0] == pytest.approx(unpenalised, rel=1e-5)
        assert curve["total"].min() == pytest.approx(total, rel=0.01)
    assert ridge["total"].iloc[-2] < ridge["total"].iloc[0] <= ridge["total"].iloc[-1]
    assert lasso["nonzero"].iloc[-2] > lasso["nonzero"].iloc[-1] == 0


@pytest.mark.slow
def test_ridges_grid_reaches_its_least_validation_error(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 12))
    frame = pd.DataFrame(X).add_prefix("x").assign(price=X.sum(axis=1) + rng.normal(0, 5, 150))
    for seed in range(4):
        curve = run_on(frame, tmp_path, "penalties", f"seed={seed}").tables["curve"]
        for _, own in curve[curve["model"] == "ridge"].groupby(["features", "scaled"]):
            assert own["validation_mse"].iloc[-1] > own["validation_mse"].min()


def test_rescaling_the_target_moves_only_the_lassos_penalty(tmp_path):
    frames = houses(), houses().assign(price=lambda frame: 1000 * frame["price"])
    before, after = (run_on(each, tmp_path, "penalties").tables["curve"] for each in frames)
    factors = np.where(before["model"] == "lasso", 1000, 1)
    np.testing.assert_allclose(after["penalty"], before["penalty"] * factors, rtol=1e-9)
    np.testing.assert_allclose(after["total"], before["total"] * 1e6, rtol=1e-6)


def test_scatter():
    result = run("scatter")
    ranking = result.tables["ranking"].set_index("attribute")
    assert ranking.index[:3].tolist() == ["LSTAT", "RM", "PTRATIO"]
    assert ranking["r2"]["LSTAT"] == pytest.approx(0.5441, abs=1e-4)  # R's summary(lm(...))
    panels = result.figures["scatter"].panels
    assert [panel.title for panel in panels] == ranking.index.tolist()
    assert (len(panels), len({panel.ylim for panel in panels})) == (13, 1)


def test_scatter_names_the_weakest_attributes_with_the_cause_of_each():
    finding = run("scatter").findings[1]
    assert "are CHAS (0.03), DIS (0.06) and B (0.11)." in finding
    assert "CHAS is the same in 93% of the rows" in finding  # 35 of 506 tracts bound the river
    assert "At any value of DIS, MEDV still varies: a line leaves 94%" in finding
    assert "of the range of B" in finding


def test_bostons_abbreviations_are_explained_for_boston_alone(tmp_path):
    assert any("RM is the mean number of rooms" in note for note in run("best_subset").notes)
    assert not any("Boston" in note for note in run_on(houses(), tmp_path, "scatter").notes)


def test_scatter_tells_a_curved_effect_from_none(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (400, 4)), columns=[*"abun"])
    frame["price"] = frame.a + frame.b + 2 * frame.u**2
    finding = run_on(frame, tmp_path, "scatter").findings[1]
    assert "misses the shape of u's effect" in finding
    assert "At any value of n," in finding


def test_the_minimisers_stand_beside_the_model_that_cp_chooses():
    from foldpath.data.load import DataSettings, load_dataset

    result, boston = run("penalties"), load_dataset(DataSettings(name="boston_full"))
    few, every = (result.tables[f"coefficients_{k}"].set_index("attribute") for k in ("few", "all"))
    assert few.index[few["best_subset"] != 0].tolist() == ["AGE", "NOX", "TAX"]
    chosen = few["cp"][few["cp"] != 0]
    assert chosen.index.tolist() == ["AGE", "RM", "TAX"]
    X = boston.problem.X[:, [boston.features.index(name) for name in chosen.index]]
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(506)]), boston.problem.y)[0]
    np.testing.assert_allclose(chosen, expected[:3])
    assert set(every.index[every["cp"] == 0]) == {"INDUS", "AGE"}
    assert "Cp chooses AGE, RM and TAX" in result.findings[2]


def test_cp_follows_forward_search_among_many_attributes(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 30))
    y = 3 * X[:, 7] - 2 * X[:, 25] + rng.normal(0, 0.1, 200)
    result = run_on(pd.DataFrame(X).add_prefix("x").assign(price=y), tmp_path, "penalties")
    expected = np.zeros(30)
    expected[[7, 25]] = 3, -2
    np.testing.assert_allclose(result.tables["coefficients_all"]["cp"], expected, atol=0.05)


def test_scatter_ranks_attributes_for_classes():
    ranking = run("scatter", "data=iris").tables["ranking"]
    assert all("petal" in name.lower() for name in ranking["attribute"][:2])


def test_kernel_ridge_solves_the_stated_system():
    from scipy.spatial.distance import cdist

    from foldpath.data.load import DataSettings, load_dataset
    from foldpath.selection.splits import Split

    result = run("kernel_ridge")
    grid, metrics = result.tables["grid"], result.metrics
    assert np.log2(grid["gamma"].unique()) == pytest.approx(np.arange(-40, -25))
    assert np.log2(grid["sigma"].unique()) == pytest.approx(np.arange(7, 13.5, 0.5))
    best = grid.loc[grid["cv_mse"].idxmin()]
    assert (metrics["best_gamma"], metrics["best_sigma"]) == (best["gamma"], best["sigma"])
    boston = load_dataset(DataSettings(name="boston")).problem
    own, held = Split(kind="holdout", train=337).divide(boston, 0)[0]
    kernel = np.exp(-cdist(boston.X, boston.X[own], "sqeuclidean") / (2 * best["sigma"] ** 2))
    dual = np.linalg.solve(kernel[own] + best["gamma"] * 337 * np.eye(337), boston.y[own])
    losses = (kernel @ dual - boston.y) ** 2
    expected = [losses[own].mean(), losses[held].mean()]
    assert [metrics["train_mse"], metrics["test_mse"]] == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
def test_boston_table():
    result = run("boston_table")
    models = result.tables["models"].set_index("model")
    assert models.index[[0, 1, -3, -2, -1]].tolist() == [
        "baseline",
        "CRIM",
        "LSTAT",
        "linear",
        "kernel_ridge",
    ]
    assert (len(models), len(result.tables["choices"])) == (15, 20)
    ranges = {"baseline": (78, 93), "LSTAT": (35, 43), "RM": (39, 49), "linear": (22, 27.5)}
    for name, (low, high) in {**ranges, "kernel_ridge": (10.5, 15.5)}.items():
        assert low <= models["test_mean"][name] <= high
    assert 6.5 <= models["train_mean"]["kernel_ridge"] <= 9
    assert result.summary["test MSE"].str.contains("±").all()


@pytest.mark.slow
def test_boston_tables_untuned_methods_are_least_squares_on_the_shared_splits():
    from foldpath.data.load import DataSettings, load_dataset
    from foldpath.selection.splits import Split

    models = run("boston_table", "study.runs=2").tables["models"].set_index("model")
    boston = load_dataset(DataSettings(name="boston")).problem
    for name, columns in {"baseline": [], "LSTAT": [11], "linear": range(12)}.items():
        X, errors = np.column_stack([np.ones(506), boston.X[:, columns]]), []
        for own, held in Split(kind="holdout", train=337, repeats=2).divide(boston, 0):
            losses = (X @ np.linalg.lstsq(X[own], boston.y[own])[0] - boston.y) ** 2
            errors.append([losses[own].mean(), losses[held].mean()])
        found = models.loc[name, ["train_mean", "test_mean"]].tolist()
        assert found == pytest.approx(np.mean(errors, axis=0))


@pytest.mark.slow
@pytest.mark.parametrize("study", STUDIES)
def test_a_table_with_gaps_categories_and_a_copied_column(study, tmp_path):
    result = run_on(houses(), tmp_path, study)
    assert np.isfinite(list(result.metrics.values())).all()
    # The noise has variance 25. Holding out the last rows of this sorted table would be far worse.
    good = {"best_subset": "validation_mse", "stepwise": "forward_mse", "kernel_ridge": "test_mse"}
    good |= {"penalties": "lasso_all_raw_mse", "boston_table": "linear_mse"}
    if study in good:
        assert result.metrics[good[study]] < 60
    for figure in result.figures.values():
        figure.draw()


@pytest.mark.parametrize("study", SPLITTING)
def test_more_columns_than_rows(study, tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 80))
    frame = pd.DataFrame(X).add_prefix("x").assign(price=9 * X[:, 41] + X[:, 0] / 9)
    result = run_on(frame, tmp_path, study)
    assert "x41" in " ".join(result.findings)
    if study != "stepwise":
        with pytest.raises(FoldpathError, match="the limit for trying every subset"):
            run_on(frame, tmp_path, study, "study.attributes=40")
    assert any("forward search adds" in note for note in result.notes)


def test_validation_rows_do_not_choose_the_attributes_or_fill_their_gaps(tmp_path):
    frame = houses().sample(frac=1, random_state=0).reset_index(drop=True)
    changed = frame.copy()
    changed.loc[100:, "age"] = changed.loc[100:, "price"] * 100
    overrides = ("split=first", "split.train=100", "study.attributes=3")
    first, second = (
        run_on(each, tmp_path, "best_subset", *overrides).tables["subsets"].sort_values("features")
        for each in (frame, changed)
    )
    assert first["features"].tolist() == second["features"].tolist()
    assert first["train_mse"].tolist() == second["train_mse"].tolist()


def test_a_count_of_attributes_replaces_the_named_ones():
    features = run("best_subset", "study.attributes=3").tables["cp"]["features"]
    assert features.tolist() == ["none", "LSTAT", "RM LSTAT", "RM PTRATIO LSTAT"]


def test_a_category_is_named_for_all_its_levels(tmp_path):
    result = run_on(houses(), tmp_path, "best_subset", "study.attributes=district")
    assert result.tables["validation"]["features"][1] == "district = old"


def test_stepwise_claims_no_true_best_that_it_did_not_find():
    result = run("stepwise", "study.most_exhaustive=12")
    assert "exhaustive_mse" not in result.metrics
    assert any("not known" in finding for finding in result.findings)


def test_the_split_can_be_changed():
    assert "on 300 rows" in " ".join(run("stepwise", "split.train=300").notes)
    errors = {run("stepwise", "split=holdout", f"seed={s}").metrics["forward_mse"] for s in (0, 1)}
    assert len(errors) == 2


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["best_subset", "study.attributes=[AGE,TAXX]"], 'attribute "TAXX"; did you mean "TAX"'),
        (["penalties", "study.attributes=[]"], "at least one attribute"),
        (["best_subset", "study.attributes=0"], "at least 1"),
        (["boston_table", "model=knn"], "use study=compare"),
        (["stepwise", "split.train=600"], "cannot train on 600 of 506"),
        (["stepwise", "split=kfold"], "one hold-out split"),
        (["stepwise", "data=iris"], "holds classes"),
        (["boston_table", "study.inner.folds=400"], "use fewer folds"),
        (["kernel_ridge", "model.grid.gamma=[]"], "empty"),
    ],
)
def test_settings_that_cannot_work(overrides, message):
    with pytest.raises(FoldpathError, match=message):
        run(*overrides)
