"""The check of each study, and its answers on other inputs."""

from itertools import product

import mpmath
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

CORNERS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])


def sign(values):
    return np.where(values >= 0, 1, -1)


def test_the_offset_gives_a_kernel_exactly_from_zero_up(study):
    table = study("kernel_offset", offsets=[-3, -1e-20, 0, 1e-20, 5]).tables["eigenvalues"]
    assert table["semidefinite"].tolist() == [False, False, True, True, True]
    # With x = 0 and x = 2 the matrix is [[-1, -1], [-1, 3]]. Without the witness it would be [[3]].
    alone = study("kernel_offset", points=[[2, 0]], offsets=-1)
    assert alone.metrics["least_eigenvalue"] == pytest.approx(1 - 5**0.5)


def test_the_offsets_size_matters_only_when_the_intercept_is_open(study):
    result = study("kernel_offset", offsets=[0, 1, 4, 96])
    fits = result.tables["fits"].set_index("sample")
    assert fits.loc["points", "intercept"].tolist() == pytest.approx([0, 1.75, 1.75, 1.75])
    assert fits.loc["points", "w1"].tolist() == pytest.approx([35.5 / 30, 0.6, 0.6, 0.6])
    # One point (2, 3) has α = 3 / (c + 4), and the intercept is cα.
    assert fits.loc["few_points", "intercept"].tolist() == pytest.approx([0, 0.6, 1.5, 2.88])
    assert "irrelevant" in result.findings[1]
    assert "sets how much" in result.findings[2]


@pytest.mark.parametrize(
    ("points", "finding"),
    [
        ([[2000, 1], [2001, 3], [2003, 2]], "irrelevant"),
        ([[1, 2, 3], [2, 4, 0], [3, 6, 1]], "irrelevant"),
        ([[1, 2, 3], [2, 1, 0]], "sets how much"),
        ([[3, 1], [3, 2], [3, 4]], "sets how much"),
    ],
)
def test_the_fits_are_those_of_the_kernel_matrix(study, points, finding):
    result = study("kernel_offset", points=points, offsets=[0.01, 7])
    fits = result.tables["fits"].query("sample == 'points'")
    with mpmath.workdps(120):
        rows = mpmath.matrix(points)
        X, y, n = rows[:, : rows.cols - 1], rows[:, rows.cols - 1], rows.rows
        for fit in fits.itertuples():
            K = X * X.T + mpmath.ones(n) * fit.c
            dual = mpmath.lu_solve(K + mpmath.eye(n) * mpmath.mpf("1e-40"), y)
            assert fit.intercept == pytest.approx(float(fit.c * sum(dual)), rel=1e-8)
            assert fit.w1 == pytest.approx(float((X.T * dual)[0]), rel=1e-8)
    assert finding in result.findings[1]


@pytest.mark.parametrize(("seed", "rows"), [(0, 20), (1, 2), (2, 100)])
def test_the_interpolant_ends_as_the_nearest_neighbour(study, seed, rows):
    result = study("gaussian_1nn", seed, rows=rows)
    curve, queries, points = (result.tables[name] for name in ("curve", "queries", "points"))
    nearest = cdist(queries[["x1", "x2"]], points[["x1", "x2"]]).argmin(axis=1)
    assert queries["nearest_label"].tolist() == points["label"][nearest].tolist()
    assert curve["beta"].iloc[-1] > queries["sufficient_beta"].max()
    assert result.metrics["agreement"] == 1
    assert (curve["agreement"] >= curve["guaranteed"]).all()
    assert result.metrics["underflows"] > 0
    assert curve["plain_agreement"].iloc[-1] < 1


def test_the_agreement_and_each_sufficient_beta_hold_in_high_precision(study):
    tables = study("gaussian_1nn", 3, rows=8, test_rows=12, steps=6).tables
    X, y = tables["points"][["x1", "x2"]], tables["points"]["label"].tolist()
    queries = tables["queries"]

    def signs(beta):
        def kernel(A):
            return mpmath.matrix(-beta * cdist(A, X, "sqeuclidean")).apply(mpmath.exp)

        values = kernel(queries[["x1", "x2"]]) * mpmath.lu_solve(kernel(X), y)
        return np.array([1 if value >= 0 else -1 for value in values])

    with mpmath.workdps(50):
        for row in tables["curve"].itertuples():
            assert row.agreement == np.mean(signs(row.beta) == queries["nearest_label"])
        for row in queries.itertuples():
            assert signs(row.sufficient_beta)[row.Index] == row.nearest_label
    assert tables["curve"]["agreement"].min() < 1


def test_a_beta_that_rounding_would_spoil_is_left_out(study):
    result = study("gaussian_1nn", least_beta=1e-6)
    assert result.tables["curve"]["beta"].min() > 0.01
    assert "too near singular" in result.notes[0]


def flipped_by(hole, n):
    row, column = divmod(hole - 1, n)
    cells = [(row + up, column + right) for up, right in product((-1, 0, 1), repeat=2)]
    near = [(r, c) for r, c in cells if (r == row or c == column) and 0 <= r < n and 0 <= c < n]
    return {r * n + c + 1 for r, c in near}


@pytest.mark.parametrize(
    ("size", "moles", "board"),
    [(4, [1, 2, 4, 8, 9, 10, 11, 14], None), (4, [], None), (7, "all", range(1, 50))],
)
def test_replaying_the_hits_clears_the_board(study, size, moles, board):
    result = study("whack_a_mole", size=size, moles=moles)
    left = set(board or moles)
    for hole in result.tables["hits"]["hole"]:
        left ^= flipped_by(hole, size)
    assert result.metrics["solvable"] == 1
    assert left == set()


def test_the_default_board_takes_three_hits(study):
    result = study("whack_a_mole")
    assert set(result.tables["hits"]["hole"]) == {10, 2, 4}
    assert "16 solutions" in result.findings[-1]


def test_a_board_with_no_solution_is_an_answer_with_a_certificate(study):
    result = study("whack_a_mole", size=5, moles=[2, 13])
    certificate = set(result.tables["certificate"]["hole"])
    assert result.metrics["solvable"] == 0
    assert result.tables["hits"]["hole"].empty
    assert len(certificate & {2, 13}) == 1
    assert all(len(certificate & flipped_by(hole, 5)) % 2 == 0 for hole in range(1, 26))


@pytest.mark.parametrize(("seed", "rows"), [(0, 100), (1, 4)])
def test_a_coefficient_and_a_correlation_differ_in_sign_both_ways(study, seed, rows):
    result = study("coefficient_sign", seed, rows=rows)
    sample = result.tables["sample"]
    design = np.column_stack([sample[["x1", "x2"]], np.ones(rows)])
    for case, direction in ((1, 1), (2, -1)):
        coefficient = np.linalg.lstsq(design, sample[f"y{case}"])[0][0]
        correlation = sample["x1"].corr(sample[f"y{case}"])
        assert direction * coefficient > 0 > direction * correlation
        assert result.metrics[f"coefficient_{case}"] == pytest.approx(coefficient)
        assert result.metrics[f"correlation_{case}"] == pytest.approx(correlation)


@pytest.mark.parametrize(("correlation", "word"), [(0.3, "positive"), (0.5, "zero")])
def test_weakly_correlated_columns_reverse_no_sign(study, correlation, word):
    result = study("coefficient_sign", correlation=correlation)
    assert result.metrics["opposite"] == 0
    assert f"is positive, and its correlation with y is {word}" in result.findings[1]


def test_xor_needs_the_product_or_the_hidden_signs(study):
    result = study("xor")
    y = -CORNERS.prod(axis=1)
    weights = result.tables["weights"].set_index(["model", "unit"])
    assert result.tables["models"]["fits"].tolist() == [False, True, True, False]
    assert result.tables["certificate"]["share"].tolist() == [0.5] * 4
    assert weights.loc["product", "output"].tolist() == [0, 0, 0, -1]
    network = weights.loc["network"].iloc[:, :3]
    hidden, output = network.loc[["h1", "h2"]].to_numpy(), network.loc["output"].to_numpy()
    inner = hidden[:, 0] + CORNERS @ hidden[:, 1:].T
    assert sign(output[0] + sign(inner) @ output[1:]).tolist() == y.tolist()
    collapsed = weights.loc["collapsed", "output"].to_numpy()
    assert collapsed[0] + CORNERS @ collapsed[1:3] == pytest.approx(output[0] + inner @ output[1:])


@pytest.mark.parametrize(
    ("points", "fits"),
    [
        ([[0, 0, -1], [0, 1, -1], [1, 0, -1], [1, 1, 1]], [1, 1, 1]),
        ([[0, 0, -1], [1, 0, 1], [2, 0, -1]], [0, 0, 1]),
        ([[x, 0, (-1) ** x] for x in range(4)], [0, 0, 0]),
    ],
)
def test_other_labels_get_other_answers(study, points, fits):
    result = study("xor", points=points)
    assert [result.metrics[f"{model}_fits"] for model in ("linear", "product", "network")] == fits
    assert [int(finding.startswith("A ")) for finding in result.findings[:3]] == fits


def test_two_fold_errors(study):
    assert study("two_fold").metrics == {"train_error": 1 / 6, "validation_error": 2 / 3}


def test_a_point_on_the_threshold_is_positive_whatever_the_rounding(study):
    assert 0.7 * 3 - 2.1 < 0
    result = study("two_fold", fold_1=[[3, 1]], classifier_1=[0.7, -2.1])
    assert result.tables["folds"]["train_error"].tolist() == [0, 0]
    assert result.tables["folds"]["validation_error"].tolist() == [0, 0]


def test_two_points_are_shattered_and_no_three(study):
    result = study("shattering")
    a, b = result.tables["labellings"][["a", "b"]].to_numpy().T
    given = sign(np.outer(a, [2, 13]) - b[:, None])
    assert given.tolist() == [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    assert result.metrics["shattered"] == 1
    assert result.tables["triples"]["given"].tolist() == [6, 4, 4, 2]


@pytest.mark.parametrize(
    ("points", "given"), [([[0.3, 0.4], [0.5, 0]], 2), ([[1, 1], [-2, -3], [0, 5]], 6)]
)
def test_points_that_are_not_shattered(study, points, given):
    result = study("shattering", points=points)
    assert (result.metrics["shattered"], result.metrics["given"]) == (0, given)
    assert "does not shatter" in result.findings[0]


@pytest.mark.parametrize(("seed", "C"), [(0, 1), (1, 0.05), (2, 100)])
def test_only_the_support_vectors_decide_the_svm(study, seed, C):
    result = study("svm", seed, C=C)
    points, metrics = result.tables["points"], result.metrics
    X, y = points[["x1", "x2"]].to_numpy(), points["label"].to_numpy()
    peer = SVC(C=C, kernel="linear", tol=1e-9).fit(X, y)
    w, margins = peer.coef_[0], y * peer.decision_function(X)
    assert len(points) == 60
    objective = w @ w / 2 + C * np.maximum(0, 1 - margins).sum()
    assert metrics["objective"] == pytest.approx(objective, rel=1e-3)
    assert metrics["margin"] == pytest.approx(2 / np.linalg.norm(w), rel=1e-4)
    assert points["support"].tolist() == (margins <= 1.01).tolist()
    assert metrics["removal_shift"] < 1e-6 < 1e-3 < points["shift"].max()
    assert metrics["gradient_gap"] < 1e-8


def test_the_svm_of_two_points_and_of_xor(study):
    two = study("svm", points=[[0, 0, -1], [3, 4, 1]])
    assert two.metrics["margin"] == pytest.approx(5)
    flat = study("svm", points=np.column_stack([CORNERS, CORNERS.prod(axis=1)]).tolist())
    assert "no boundary" in flat.findings[0]


def test_the_neighbours_are_listed_by_distance_and_vote(study):
    tables = study("knn_vote").tables
    points = tables["neighbours"]
    assert points["distance"].to_numpy() ** 2 == pytest.approx([1, 2, 4, 5, 8, 9, 10, 13])
    assert tables["votes"]["prediction"].tolist() == [-1, 1, -1]
    assert points["point"].tolist() == [4, 6, 3, 7, 2, 5, 8, 1]
    for k, prediction in tables["votes"][["k", "prediction"]].to_numpy():
        peer = KNeighborsClassifier(k).fit(points[["x1", "x2"]].to_numpy(), points["label"])
        assert peer.predict([[1, 0]]) == [prediction]


def test_points_at_the_kth_distance_share_the_vote(study):
    result = study("knn_vote", points=[[0, 0, 10], [2, 0, 9], [9, 9, 10]], k=1)
    assert result.tables["tallies"].to_numpy().tolist() == [[1, 9, 0.5], [1, 10, 0.5]]
    assert "the tie goes to the lowest label, 9" in result.findings[1]
