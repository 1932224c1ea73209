"""Least squares on a basis of functions of x, for many degrees at once.

With several columns the model is additive: each column has terms of its own, and none multiplies
two columns. Terms run by degree, then by column, so every degree uses a leading set of them.

One orthogonalisation of the highest degree's m terms, at O(nm²), therefore serves all the degrees.
Polynomials in one column are accurate at any degree (see `polynomial`). Other fits lose the digits
of their terms' condition number (see `nested`).
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numba import njit
from scipy.special import cosdg, sindg

from foldpath.arrays import Array, row_blocks
from foldpath.errors import FoldpathError
from foldpath.solvers.basis.nested import leading_fits
from foldpath.solvers.basis.polynomial import Polynomials, orthonormal_polynomials

type Basis = Literal["polynomial", "sine"] | Callable[[Array, int], Array]
"""A function maps x of shape (n_rows,) and a degree to a matrix of shape (n_rows, n_terms)."""

MAX_CELLS = 250_000_000
"""The most terms × rows in one fit."""

_CACHED_CELLS = 2**16
_ROUNDED_TURN = 2 * np.pi * np.finfo(float).eps


class Terms(NamedTuple):
    """The basis functions up to `degree`. Powers are replaced by orthonormal polynomials."""

    basis: Basis
    degree: int
    polynomials: Sequence[Polynomials] = ()

    def at(self, X: Array) -> Array:
        """Every term's values, of shape (n_terms, n_rows)."""
        if self.basis == "sine":
            x, values = X.T.flatten(), np.empty((self.degree, X.size))
            # In degrees, the multiples of a quarter turn are exact.
            angles = 180 * np.fmod(x, 2)
            _sines(x, cosdg(angles), sindg(angles), values)
            return values.reshape(-1, len(X))
        if callable(self.basis):
            matrices = [_evaluate(self.basis, x, self.degree).T for x in X.T]
            return np.stack(matrices, axis=1).reshape(-1, len(X))
        if len(self.polynomials) == 1:
            return self.polynomials[0].at(X[:, 0])
        values = np.zeros((1 + self.degree * X.shape[1], len(X)))
        values[0] = 1
        for column, each in enumerate(self.polynomials):
            values[self.of_column(column)] = each.at(X[:, column])[1:]
        return values

    def of_column(self, column: int) -> Array:
        """Where one column's polynomials of degree 1, 2, … stand among the terms."""
        steps = np.arange(len(self.polynomials[column].nodes) - 1)
        return 1 + column + steps * len(self.polynomials)


class BasisFits(NamedTuple):
    """The `weights` of the terms in each fit, of shape (n_fits, [n_targets,] n_terms)."""

    terms: Terms
    weights: Array

    def predict(self, X: Array) -> Array:
        """Predictions of shape (n_fits, n_rows) or (n_fits, n_rows, n_targets)."""
        predictions = np.empty((*self.weights.shape[:-1], len(X)))
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in row_blocks(len(X), 8 * self.weights.shape[-1]):
                np.matmul(self.weights, self.terms.at(X[rows]), out=predictions[..., rows])
        return predictions.swapaxes(1, -1)

    def coefficients(self) -> Array:
        """The weights of the basis as a person writes it: for polynomials, of the powers of x."""
        coefficients = self.weights.copy()
        for column, each in enumerate(self.terms.polynomials):
            own = self.terms.of_column(column)
            with np.errstate(over="ignore", invalid="ignore"):
                powers = self.weights[..., own] @ each.powers()[1:]
            coefficients[..., 0] += powers[..., 0]
            coefficients[..., own] = powers[..., 1:]
        return coefficients


def fit_basis(
    basis: Basis, degrees: Sequence[int] | Array, X: Array, y: Array, weights: Array | None = None
) -> BasisFits:
    """Minimise the weighted squared error at each of `degrees`, for the cost of the highest.

    Where the rows do not determine a fit, it is the one that uses the earliest terms. A basis
    given as a function must be nested over `degrees`; see `is_nested`.
    """
    degrees = np.asarray(degrees)
    if (cells := int(degrees.max()) * X.size) > MAX_CELLS:
        raise FoldpathError(
            f"degree × columns × rows is {cells:,}, and the limit is {MAX_CELLS:,}; "
            "lower the degree"
        )
    if weights is None:
        weights = np.ones(len(y))
    elif weights.min() < 0 or weights.max() == 0:
        raise FoldpathError("sample weights must not be negative, nor all be zero")
    else:
        X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    shares, targets = weights / weights.sum(), y.reshape(len(y), -1)
    if basis == "polynomial":
        terms, fitted = _fit_polynomials(degrees, X, targets, shares)
    else:
        terms = Terms(basis, int(degrees.max()))
        sizes = np.array([count_terms(basis, degree, X) for degree in degrees.tolist()])
        fitted = leading_fits(_blocks(terms, X, targets, shares), targets.shape[1], sizes)
    return BasisFits(terms, fitted if y.ndim > 1 else fitted[:, 0])


def count_terms(basis: Basis, degree: int, X: Array) -> int:
    """The dimension of the basis of this degree, on rows like those of `X`."""
    if callable(basis):
        return _evaluate(basis, X[:1, 0], degree).shape[1] * X.shape[1]
    return degree * X.shape[1] + (basis == "polynomial")


def is_nested(basis: Basis, degrees: Array, X: Array) -> bool:
    """Whether, on these rows, each degree's terms are the first of the highest degree's."""
    if not callable(basis):
        return True
    highest = int(degrees.max())
    for rows in row_blocks(len(X), count_terms(basis, highest, X)):
        values = Terms(basis, highest).at(X[rows])
        for degree in set(degrees.tolist()) - {highest}:
            lower = Terms(basis, degree).at(X[rows])
            if not np.array_equal(lower, values[: len(lower)]):
                return False
    return True


def _fit_polynomials(
    degrees: Array, X: Array, targets: Array, shares: Array
) -> tuple[Terms, Array]:
    means = shares @ targets
    targets = np.subtract(targets, means, order="C")
    polynomials, highest = [], int(degrees.max())
    for x in X.T:
        merged = np.zeros((2 + targets.shape[1], len(x)))
        count = _merge_ties(x.argsort(), x.copy(), shares, targets, merged)
        each, values = orthonormal_polynomials(merged[0, :count], merged[1, :count], highest)
        polynomials.append(each)
    terms = Terms("polynomial", max(len(each.nodes) for each in polynomials) - 1, polynomials)
    if X.shape[1] == 1:  # the terms are orthonormal already, so each weight is an inner product
        products = merged[2:, :count] @ values.T
        fitted = products * (np.arange(len(values)) <= degrees[:, None, None])
    else:
        sizes = 1 + degrees * X.shape[1]
        fitted = leading_fits(_blocks(terms, X, targets, shares), targets.shape[1], sizes)
    fitted[..., 0] += means
    return terms, fitted


def _blocks(terms: Terms, X: Array, targets: Array, shares: Array) -> Iterator[Array]:
    """The weighted terms beside the targets, in tall blocks that fit in the cache if they can."""
    width = count_terms(terms.basis, terms.degree, X) + targets.shape[1]
    height = max(_CACHED_CELLS // width, width, 512)
    for start in range(0, len(X), height):
        rows = slice(start, start + height)
        yield (np.vstack([terms.at(X[rows]), targets[rows].T]) * np.sqrt(shares[rows])).T


@njit(cache=True, nogil=True)
def _merge_ties(order: Array, x: Array, shares: Array, targets: Array, merged: Array) -> int:
    """Give each distinct x a column of `merged`, in rising order, and return how many there are.

    The column holds that x, the sum of its rows' shares, and the sums of their weighted targets.
    """
    last = -1
    for row in order:
        if last < 0 or x[row] != merged[0, last]:
            last += 1
            merged[0, last] = x[row]
        merged[1, last] += shares[row]
        for target in range(targets.shape[1]):
            merged[2 + target, last] += shares[row] * targets[row, target]
    return last + 1


@njit(cache=True, nogil=True)
def _sines(x: Array, cosines: Array, sines: Array, values: Array) -> None:
    """Fill row k − 1 with sin(kπx), by turning through πx again and again.

    A value that the rounding of x would explain is 0. On an even grid a whole term can be such
    errors, and a fit that ignores units would take it for a real one.
    """
    cosine, sine = np.ones(len(x)), np.zeros(len(x))
    for k in range(len(values)):
        for i in range(len(x)):
            c, s = cosine[i], sine[i]
            cosine[i], sine[i] = c * cosines[i] - s * sines[i], s * cosines[i] + c * sines[i]
            values[k, i] = sine[i] if abs(sine[i]) > _ROUNDED_TURN * (k + 1) * abs(x[i]) else 0.0


def _evaluate(function: Callable[[Array, int], Array], x: Array, degree: int) -> Array:
    matrix = np.asarray(function(x.copy(), degree), dtype=np.float64)
    if matrix.ndim != 2 or len(matrix) != len(x) or not np.isfinite(matrix).all():
        raise FoldpathError(
            "basis(x, degree) must return a finite matrix, with a row for each x "
            "and a column for each term"
        )
    return matrix
