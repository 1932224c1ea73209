import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import foldpath
from foldpath.data.load import DataSettings, dataset_from_frame
from foldpath.selection.nested.diagnostics import mean_responses, most_used
from foldpath.selection.problem import Problem
from foldpath.studies.compare.partial_dependence import dependence_of

N = 120


def flats(**others):
    rng = np.random.default_rng(0)
    area, town = rng.lognormal(4, 0.4, N).round(1), rng.choice(["Bern", "Graz", "$Ulm$"], N)
    price = 3 * area + 80 * (town == "Graz") + rng.normal(0, 5, N)
    columns = {"area": [f"{each} m2" for each in area], "town": town, "noise": rng.normal(size=N)}
    return pd.DataFrame({**columns, "price": price, **others})


def dataset(frame):
    return dataset_from_frame(frame, DataSettings(target="price", group=False, time=False))


def traced(data, model, *names):
    columns = {
        name: [at for at, source in enumerate(data.sources) if source == name] for name in names
    }
    return dependence_of(data, model.fit(data.problem.X, data.problem.y), "it", columns, 0)


def theirs(model, X, at, values):
    return partial_dependence(model, X, [at], custom_values={at: values}, method="brute")["average"]


def test_partial_dependence_is_scikit_learns_in_the_tables_own_units_and_labels():
    data, tree = dataset(flats()), DecisionTreeRegressor(max_depth=5, random_state=0)
    table, figure = traced(data, tree, "area", "town")
    area, town = (table[table["column"] == name] for name in ("area", "town"))
    X = data.problem.X
    assert len(area) == 20
    assert set(area["value"]) < set(X[:, 0])
    assert area["prediction"].tolist() == pytest.approx(theirs(tree, X, 0, area["value"])[0])
    assert town["label"].tolist() == ["$Ulm$", "Bern", "Graz"]
    assert town["prediction"].tolist() == pytest.approx(theirs(tree, X, 1, [0.0, 1.0, 2.0])[0])
    assert (figure.panels[0].xlabel, figure.panels[0].ylabel) == ("area (m2)", "predicted price")


@pytest.mark.parametrize("labels", [["cheap", "dear"], ["a", "b", "c"]])
def test_partial_dependence_of_classes_is_scikit_learns(labels):
    frame = flats()
    data = dataset(frame.assign(price=pd.qcut(frame["price"], len(labels), labels).astype(str)))
    model = make_pipeline(StandardScaler(), LogisticRegression())
    table, _ = traced(data, model, "area")
    shown = table.iloc[:, 3:]
    assert list(shown) == [f"probability_{each}" for each in labels[len(labels) == 2 :]]
    assert shown.T.to_numpy() == pytest.approx(theirs(model, data.problem.X, 0, table["value"]))


def test_of_two_classes_the_positive_one_is_shown():
    frame = flats()
    data = dataset(frame.assign(price=np.where(frame["price"] > 280, "dear", "usual")))
    model = make_pipeline(StandardScaler(), LogisticRegression())
    table, figure = traced(data, model, "area")
    usual = theirs(model, data.problem.X, 0, table["value"])[0]
    assert table["probability_dear"].tolist() == pytest.approx(1 - usual)
    assert 'probability of "dear"' in figure.title


def test_partial_dependence_weighs_the_rows_and_needs_no_probabilities():
    X = np.array([[0.0, -3], [0, -1], [0, 1], [0, 3], [0, 4]])
    problem = Problem(X, np.array([0, 0, 1, 1, 1]), 2, weights=np.array([1.0, 2, 3, 4, 0]))
    shares = mean_responses(LinearSVC().fit(X, problem.y), problem, [([0], 0.0)], 0)
    assert shares[0] == pytest.approx([0.3, 0.7])


def test_a_date_is_shown_as_dates_and_a_column_that_moves_nothing_is_not_shown():
    days = pd.Timestamp("2021-03-01") + pd.to_timedelta(np.arange(N), "D")
    data = dataset(flats(sold=days, price=np.arange(N) * 2.5))
    table, _ = traced(data, DecisionTreeRegressor(max_depth=2), "sold", "noise")
    assert set(table["column"]) == {"sold"}
    assert pd.to_datetime(table["label"]).isin(days).all()
    assert traced(data, DecisionTreeRegressor(max_depth=2), "noise") is None


def test_a_column_that_is_nearly_always_zero_still_gets_a_curve():
    debt = np.zeros(1_000)
    debt[:24] = np.arange(1, 25)
    data = dataset(pd.DataFrame({"debt": debt, "price": 2.5 * debt + 0.1}))
    table, _ = traced(data, LinearRegression(), "debt")
    assert (table["value"].min(), table["value"].max()) == (0, 24)
    assert table["prediction"].tolist() == pytest.approx(2.5 * table["value"] + 0.1)


def test_the_search_among_many_columns_finds_curves_and_interactions():
    class Known:
        def predict(self, X):
            return X[:, 7] ** 2 + X[:, 400] * X[:, 998] + X.sum(axis=1) / 200

    problem = Problem(np.random.default_rng(0).normal(size=(30, 1_000)), np.zeros(30))
    found = most_used(Known(), problem, [[at] for at in range(1_000)], 8, 0)
    assert len(found) == 8
    assert {7, 400, 998} < set(found)


@pytest.mark.slow
def test_kept_columns_are_those_of_scikit_learns_lasso_on_each_split():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(40, 320))).add_prefix("g")
    y = 3 * X["g5"] - 3 * X["g300"] + rng.normal(size=40)
    grids = {"lasso": {"penalty": [0.8]}}
    result = foldpath.compare(X, y, models=["lasso"], grids=grids, folds=4, workers=1)

    def kept(rows):
        peer = make_pipeline(StandardScaler(), Lasso(0.4, tol=1e-10, max_iter=10_000))
        return pd.Series(peer.fit(X[rows], y[rows])[-1].coef_ != 0, X.columns)

    split = result.tables["predictions"].sort_values("row")["split"].to_numpy()
    counts, final = sum(kept(split != each) for each in set(split)), kept(split == split)
    table = result.tables["kept_columns"].set_index("column")
    assert table["splits"].to_dict() == counts[final | (counts > 0)].to_dict()
    assert set(table.index[table["final"]]) == set(X.columns[final])
    planted = {"g5", "g300"}
    assert set(table.index[:2]) == set(result.tables["importance"]["column"][:2]) == planted
    assert set(result.tables["partial_dependence"]["column"]) >= planted
    assert set(result.tables["coefficients"]["term"]) == {"intercept", *X.columns[final]}
    assert any(f"lasso keeps {final.sum()} of the 320" in each for each in result.findings)


@pytest.mark.slow
def test_a_wide_table_of_noise_is_no_better_than_the_baseline():
    rng = np.random.default_rng(0)
    result = foldpath.compare(rng.normal(size=(60, 5_001)), np.arange(60) % 2, folds=5, workers=1)
    assert "sparse_logistic" in result.tables["models"]["model"].tolist()
    assert result.metrics["test_loss"] > 0.95 * result.metrics["baseline_loss"]
    assert not any("leans most" in each or " keeps " in each for each in result.findings)


@pytest.mark.slow
@pytest.mark.parametrize("n_rows", [12_000, 60_000])
def test_a_large_tables_importances_are_those_of_its_true_coefficients(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3))
    y = X @ [2, 1, 0] + rng.normal(size=len(X))
    tables = foldpath.compare(X, y, models=["linear"], workers=1).tables
    # Shuffling a column of variance 1 adds twice its squared coefficient to the MSE.
    assert tables["importance"]["rise"].tolist() == pytest.approx([8, 2, 0], rel=0.06, abs=0.01)
    assert tables["learning_curve"]["rows"].tolist() == [n_rows // 10 * k for k in (1, 2, 4, 8)]
    assert 0 < tables["importance"]["standard_error"][0] < 0.3
