"""Least squares on polynomials, sines or any other basis of functions."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from foldpath.arrays import Array
from foldpath.estimators.base import Estimator, Interval, StrOptions
from foldpath.solvers.basis import Basis, BasisFits, Terms, count_terms, fit_basis
from foldpath.solvers.basis.polynomial import Polynomials

MAX_DEGREE = 1000


class BasisRegressor(MultiOutputMixin, RegressorMixin, Estimator):
    """Least squares on a basis of functions, accurate at any degree and in any units of x.

    With several columns the model is a sum of one function of each. Where the rows do not
    determine the fit, it uses the earliest terms: a polynomial with more terms than there are
    distinct points is the interpolant of lowest degree.

    Parameters
    ----------
    basis : {"polynomial", "sine"} or callable
        1, x, …, x^degree; or sin(πx), …, sin(degree·πx), with no constant; or a function like
        `numpy.polynomial.legendre.legvander`, which maps x of shape (n_rows,) and the degree to a
        matrix of shape (n_rows, n_terms). Nothing is added to that matrix.
    degree : int, from 0 to 1,000

    Attributes
    ----------
    coef_ : array of shape (n_terms,) or (n_targets, n_terms)
        The coefficient of each term, by degree and then by column. For polynomials that is by
        rising power of x, the constant first. `predict` does not use them, because a sum of high
        powers cancels.
    """

    constraints = {
        "basis": [StrOptions({"polynomial", "sine"}), callable],
        "degree": [Interval(Integral, 0, MAX_DEGREE, closed="both")],
    }

    def __init__(self, basis: Basis = "polynomial", degree: int = 3) -> None:
        self.basis = basis
        self.degree = degree

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_rows, n_columns) and `y` of shape (n_rows, [n_targets])."""
        rows, targets, weights = self._check_fit_input(X, y, sample_weight)
        fits = fit_basis(self.basis, [self.degree], rows, targets, weights)
        self.n_terms_ = count_terms(self.basis, self.degree, rows)
        self.degree_ = fits.terms.degree
        self.polynomials_ = [list(each) for each in fits.terms.polynomials]
        self.weights_ = fits.weights[0]
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Predictions of shape (n_rows,) or (n_rows, n_targets)."""
        return self._fits().predict(self._check_predict_input(X))[0]

    @property
    def coef_(self) -> Array:
        found = self._fits().coefficients()[0]
        coefficients = np.zeros((*found.shape[:-1], self.n_terms_))
        coefficients[..., : found.shape[-1]] = found
        return coefficients

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self.basis == "sine"  # it has no constant and no trend
        return tags

    def _fits(self) -> BasisFits:
        check_is_fitted(self)
        polynomials = [Polynomials(*each) for each in self.polynomials_]
        return BasisFits(Terms(self.basis, self.degree_, polynomials), self.weights_[None])
