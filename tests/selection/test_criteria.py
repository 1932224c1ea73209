import numpy as np
import pytest
from scipy.stats import norm

from foldpath.selection.criteria import aic, bic, mallows_cp
from foldpath.selection.rules import choose


def test_cp_charges_twice_the_variance_for_each_parameter_in_each_row():
    assert mallows_cp([10, 4], [0, 5], 50, variance=3) == pytest.approx([10, 4.6])


def test_aic_and_bic_differ_between_fits_as_the_normal_likelihood_does():
    residuals = np.random.default_rng(0).normal(size=(2, 40)) * [[2], [1]]
    mse = np.mean(residuals**2, axis=1)
    likelihoods = norm.logpdf(residuals, scale=np.sqrt(mse)[:, None]).sum(axis=1)
    gain = -2 * np.diff(likelihoods)
    assert np.diff(aic(mse, [1, 4], 40)) == pytest.approx(gain + 2 * 3)
    assert np.diff(bic(mse, [1, 4], 40)) == pytest.approx(gain + np.log(40) * 3)


@pytest.mark.parametrize("criterion", [aic, bic])
def test_the_smallest_exact_fit_wins_but_never_an_interpolant(criterion):
    assert choose(criterion([5, 1e-29, 1e-31, 0], [1, 2, 3, 4], 10)) == 1
    assert choose(criterion([5, 1, 0], [1, 2, 4], 4)) == 1
