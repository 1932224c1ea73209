from functools import cache

import numpy as np
import pytest
from numpy.polynomial import Legendre, Polynomial
from numpy.testing import assert_allclose
from scipy.interpolate import BarycentricInterpolator

import foldpath
from foldpath.data.truth import Truth
from foldpath.gallery.curves.curve_fitting import draw_sample
from foldpath.gallery.curves.quadratic import QuadraticSettings, quadratic
from foldpath.plots.labels import equation
from foldpath.selection.splits import Split

CUBIC = Polynomial([10, -589 / 84, 569 / 336, -11 / 112])


@cache
def run(study, *overrides):
    return foldpath.run(f"study={study}", "workers=1", *overrides)


def shared_sample(*overrides):
    return run("cubic", *overrides).tables["sample"].to_numpy().T


@pytest.mark.parametrize(
    ("coefficients", "text"),
    [
        ([0, 0], "y = 0"),
        ([0, -1, 1], "y = −x + x²"),
        ([1, 0, 0, -2e-8], "y = 1 − 2×10⁻⁸ x³"),
    ],
)
def test_equations(coefficients, text):
    assert equation(np.array(coefficients, dtype=float)) == text


def test_four_points():
    tables = run("four_points").tables
    assert_allclose(tables["fits"].mse, [3.25, 3.05, 0.8, 0], atol=1e-14)
    assert tables["fits"].equation.tolist() == [
        "y = 2.5",
        "y = 1.5 + 0.4x",
        "y = 9 − 7.1x + 1.5x²",
        "y = −5 + 15.1667x − 8.5x² + 1.33333x³",
    ]
    expected = [2.5, 1.5, 0.4, 9, -7.1, 1.5, -5, 91 / 6, -8.5, 4 / 3]
    assert_allclose(tables["coefficients"].coefficient, expected, rtol=1e-13)


def test_four_points_flags_surplus_terms_and_hides_rounding():
    result = run("four_points", "study.points=[[0.1,0.3],[0.2,0.6],[0.7,2.1]]")
    assert result.tables["fits"].underdetermined.tolist() == [False, False, False, True]
    assert result.tables["fits"].equation.tolist()[1:] == ["y = 3x"] * 3


def test_overfitting_with_polynomials():
    result = run("overfitting")
    curve = result.tables["curve"].set_index("dimension")
    assert curve.train_mse.is_monotonic_decreasing
    assert_allclose(np.log(curve.train_mse[[1, 18]]), [-2.07, -6.23], atol=0.15)
    assert np.log(curve.test_mse[18]) > 10
    assert result.metrics["best_dimension"] == 7
    assert len(result.figures["fits"].panels) == 5


def test_overfitting_with_sines():
    result = run("overfitting", "model=sine")
    assert result.tables["curve"].train_mse.is_monotonic_decreasing
    assert 5 <= result.metrics["best_dimension"] <= 8
    assert np.log(result.metrics["test_mse"]) == pytest.approx(-5, abs=0.2)


def test_overfitting_draws_the_sample_whose_errors_it_gives():
    result = run("overfitting")
    points = result.figures["sample"].panels[0].marks[-1]
    fit = Legendre.fit(points.x, points.y, 4)
    expected = np.mean((fit(points.x) - points.y) ** 2)
    assert result.tables["sample_curve"].train_mse[4] == pytest.approx(expected)


def quadratic_settings(**split):
    truth = Truth(
        name="quadratic",
        function="foldpath.data.functions.polynomial",
        arguments={"coefficients": [2, 1, -0.5]},
        low=-3,
        high=3,
        noise=0.4,
    )
    return QuadraticSettings(
        data=truth, split=Split(**split), rule="min", rows=30, degrees="0..11", drawn=[2], runs=1
    )


def test_quadratic():
    result = run("quadratic")
    curve = result.tables["curve"]
    assert curve.degree.tolist() == list(range(12))
    assert curve.r2[0] == 0
    assert curve.r2.is_monotonic_increasing
    assert result.metrics["best_degree"] == curve.cv_sse.idxmin()
    assert result.tables["coefficients"]["true"][:3].tolist() == [2, 1, -0.5]
    assert len(result.figures["fits"].panels) == 11


def test_quadratic_against_plain_loops():
    settings = quadratic_settings(folds=10, shuffle=False)
    sample, curve = draw_sample(settings.data, 30, 3), quadratic(settings, 3).tables["curve"]
    x, y, fold = sample.X[:, 0], sample.y, np.arange(30) // 3
    noise = np.sum((Legendre.fit(x, y, 11)(x) - y) ** 2) / 18
    for degree in (0, 2, 11):
        fits = [Legendre.fit(x[fold != k], y[fold != k], degree) for k in range(10)]
        sse = sum((fits[k](at) - value) ** 2 for k, at, value in zip(fold, x, y, strict=True))
        mse, terms = np.mean((Legendre.fit(x, y, degree)(x) - y) ** 2), degree + 1
        expected = [sse, 1 - mse / y.var(), mse + 2 * noise * terms / 30]
        expected += [30 * np.log(mse) + 2 * terms, 30 * np.log(mse) + np.log(30) * terms]
        found = curve.loc[degree, ["cv_sse", "r2", "cp", "aic", "bic"]].astype(float)
        assert_allclose(found, expected, rtol=1e-8, atol=1e-12)


@pytest.mark.slow
def test_quadratic_most_often_chooses_two():
    settings = quadratic_settings(folds=10)
    chosen = [quadratic(settings, seed).metrics["best_degree"] for seed in range(30)]
    assert chosen.count(2) > 15
    shares = run("quadratic").tables["choices"].set_index("degree")
    assert shares.idxmax().tolist() == [2] * 4
    assert_allclose(shares.sum(), 1)


@pytest.mark.slow
def test_rounding_never_decides_between_exact_fits():
    assert run("polynomial_order").metrics["train_degree"] == 19
    metrics = run("polynomial_order", "data.noise=0").metrics
    assert [metrics[f"{name}_degree"] for name in ("train", "validation", "truth")] == [3] * 3
    assert run("overfitting", "data=cubic", "data.noise=0").metrics["best_dimension"] == 4
    assert run("quadratic", "data.noise=0").tables["choices"].cv[2] == 1


def test_cubic():
    table = run("cubic").tables["coefficients"]
    assert table.power.tolist() == [0, 1, 2, 3]
    assert_allclose(table.coefficient, CUBIC.coef, rtol=1e-13)
    x, y = shared_sample("study.rows=20000")
    assert np.var(y - CUBIC(x)) == pytest.approx(10, rel=0.04)


@pytest.mark.parametrize("seed", ["seed=0", "seed=5"])
def test_losses(seed):
    x, y = shared_sample(seed)
    result = run("losses", seed)
    metrics, curve = result.metrics, result.tables["curve"]

    def weighted(a):
        return np.sum(np.where(y < a, (a - y) / 5, 10 * (y - a)) / (abs(x - 5) + 0.01))

    assert_allclose([metrics["mean"], metrics["mse_minimiser"]], sum(y) / 30)
    assert_allclose([metrics["median"], metrics["mae_minimiser"]], np.sort(y)[14:16].mean())
    # A convex function with corners only at the y is least at one of them.
    assert metrics["weighted_minimiser"] == min(y, key=weighted)
    assert_allclose(curve.a, np.linspace(-10, 20, 100))
    assert_allclose(curve.weighted, [weighted(a) for a in curve.a])
    assert_allclose(curve.mae, [np.abs(y - a).mean() for a in curve.a])


def test_losses_say_which_side_is_cheap():
    assert "errs on the high side" in run("losses", "seed=0").findings[2]
    assert "errs on the low side" in run("losses", "study.too_low=0.01").findings[2]


def test_polynomial_order():
    x, y = shared_sample("seed=0")
    result = run("polynomial_order")
    curve = result.tables["curve"]
    assert curve.train_mse.is_monotonic_decreasing
    assert curve.train_mse[18] > 1e-18 > curve.train_mse[19]
    assert curve.degree[curve.underdetermined].tolist() == list(range(20, 31))
    for degree, fit in (
        (3, Polynomial.fit(x[:20], y[:20], 3)),
        (30, BarycentricInterpolator(x[:20], y[:20], rng=0)),
    ):
        expected = np.mean((fit(x[20:]) - y[20:]) ** 2)
        assert curve.validation_mse[degree] == pytest.approx(expected, rel=1e-4)
    assert result.metrics["true_train_mse"] == pytest.approx(np.mean((CUBIC(x) - y)[:20] ** 2))
    assert result.metrics["true_truth_mse"] == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize("seed", range(1, 6))
def test_not_even_rounding_raises_the_training_loss(seed):
    losses = run("polynomial_order", f"seed={seed}").tables["curve"].train_mse
    assert losses.is_monotonic_decreasing
    assert losses[19] < 1e-18


def test_total_complexity():
    x, y = shared_sample("seed=0")
    result = run("polynomial_order")
    fit = Polynomial.fit(x, y, 3).convert()
    charges = {"p": 3, "l1": np.abs(fit.coef).sum(), "l2": fit.coef @ fit.coef}
    for name, charge in charges.items():
        total, weight = result.tables["curve"][f"total_{name}"], result.metrics[f"lambda_{name}"]
        assert total[0] == pytest.approx(total[30])
        assert total[3] == pytest.approx(np.mean((fit(x) - y) ** 2) + weight * charge)
    assert result.metrics["lambda_p"] == pytest.approx(y.var() / 30)
    assert 0 < result.metrics["lambda_l2"] < result.metrics["lambda_l1"] < 1e-6


def test_the_three_losses_share_their_axes():
    figures = list(run("polynomial_order").figures.values())
    assert [figure.title.partition(":")[0] for figure in figures] == [
        "Training Loss",
        "Validation Testing Loss",
        "Ground-Truth Testing Loss n = 1000",
        "Total Complexity p",
        "Total Complexity L1",
        "Total Complexity L2",
    ]
    assert len({tuple(panel.ylim for panel in figure.panels) for figure in figures[:3]}) == 1
    ticks = {tuple(figure.draw().axes[0].get_yticks()) for figure in figures[:3]}
    assert [[tick for tick in each if tick >= 0] for each in ticks] == [[0, 1, 10, 100, 1000]]


def test_the_weight_of_the_degree_is_worked_out_in_the_findings():
    _, y = shared_sample("seed=0")
    formula = f"λ = (MSE(0) − MSE(30)) / 30 = ({y.var():.3g} − 0) / 30 = {y.var() / 30:.3g}."
    assert any(formula in finding for finding in run("polynomial_order").findings)


def test_the_band_of_the_cross_validated_error_is_one_standard_error():
    result = run("quadratic", "study.runs=1")
    curve, band = result.tables["curve"], result.figures["validation"].panels[0].marks[0]
    assert_allclose([band.low, band.high], [curve.cv_sse - curve.cv_se, curve.cv_sse + curve.cv_se])


@pytest.mark.slow
def test_sample_size():
    result = run("sample_size")
    table = result.tables["coefficients"].set_index("n")
    assert table.index.tolist() == list(range(50, 5001, 50))
    assert list(result.figures) == ["truth_mse", "a0", "a2", "a4", "a6", "a8"]
    x, y = shared_sample("study.rows=5000")
    fit, grid = Legendre.fit(x[:2000], y[:2000], 30), np.linspace(0, 15, 1000)
    assert table.truth_mse[2000] == pytest.approx(np.mean((fit(grid) - CUBIC(grid)) ** 2))
    assert table.a0[2000] == pytest.approx(fit(0))
    assert table.a4[2000] == pytest.approx(fit.deriv(4)(0) / 24)
    # In theory it is near 31 terms × variance 10 / 5,000 rows.
    assert 0.02 < table.truth_mse[5000] < 0.15


@pytest.mark.parametrize(
    "arguments",
    [
        ("four_points", "study.points=[[1,1]]"),
        ("overfitting", "study.runs=1", "study.rows=6", "study.drawn=[9]", "data.noise=0"),
        ("quadratic", "study.rows=2", "split=loo", "study.drawn=[3]", "data=sine_squared"),
        ("cubic", "data.arguments.points=[[0,0],[1,0]]", "data.noise=0", "study.rows=1"),
        ("losses", "study.rows=1", "study.low=100", "study.high=101"),
        ("polynomial_order", "study.rows=2", "study.train_rows=1", "data.noise=0"),
        ("sample_size", "study.sizes=[1,9]", "study.powers=[1]", "data=sine_squared"),
        ("sample_size", "study.sizes=900", "study.degree=900", "study.powers=0"),
    ],
    ids=lambda arguments: arguments[0],
)
@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extreme_settings_still_give_a_readable_result(arguments):
    result = run(*arguments)
    assert not any(" nan" in text for text in result.findings)
    for figure in result.figures.values():
        assert all(np.isfinite(axes.get_ylim()).all() for axes in figure.draw().axes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("four_points", "study.dimensions=[0]"), "study.dimensions"),
        (("overfitting", "model=ridge"), "use study=simulate"),
        (("overfitting", "model.grid.degree=3"), "study.dimensions"),
        (("overfitting", "study.dimensions=[]"), "empty"),
        (("overfitting", "study.dimensions=[5000]"), "limit"),
        (("quadratic", "split.folds=31"), "fewer folds"),
        (("quadratic", "study.degrees=[-1]"), "study.degrees"),
        (("quadratic", "data=friedman"), "10 dimensions"),
        (("quadratic", "data=wave"), "use study=simulate"),
        (("quadratic", "data.arguments.coefficients=[3]", "data.noise=0"), "R² is undefined"),
        (("sample_size", "study.rows=600000"), "give fewer"),
        (("polynomial_order", "data=sine_squared", "data.high=1e-9"), "overflows"),
        (("cubic", "data=quadratic"), "not defined by points"),
        (("losses", "study.low=30"), "less than study.high"),
        (("polynomial_order", "study.train_rows=30"), "less than study.rows"),
        (("sample_size", "study.degree=3"), "no power 8"),
        (("sample_size", "study.sizes=[6000]"), "study.rows"),
    ],
)
def test_settings_that_cannot_work(arguments, message):
    with pytest.raises(foldpath.FoldpathError, match=message):
        run(*arguments)
