"""The mean log loss of linear class scores, with its gradient and three forms of its Hessian.

The unknowns are a row of coefficients for each class or, with two classes, one row for the log odds
of the second. Adding one vector to every class's row changes no probability, so the rows sum to 0.

Each pass over the rows is in single or in double precision. Single takes half the time or less.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from foldpath.arrays import Array, row_blocks

_MOST_EXPONENT = 40.0
_LEAST_EXPONENT = {"f": -40.0, "d": -600.0}
"""By precision. Smaller odds could lead to subnormal numbers, which slow arithmetic down."""
_NORMAL = 1e-24
"""Added to other numbers that could be subnormal in single precision."""
_LEAST_FOR_FLOAT32 = 100_000
"""The rows × unknowns below which a pass is mostly overhead, whatever its precision."""
_EPSILON = float(np.finfo(np.float32).eps)
_RANGE = 1e9
"""Columns between this and its reciprocal are safe in single precision, and so are such losses."""


class RowLosses:
    """The log loss as a function of some rows' scores, of shape (n_scores, n_rows).

    `codes` number the rows' classes from 0, and `shares` are their weights in the mean. The slopes
    of the loss in the scores are the weighted residuals, from which its curvature follows. The
    scores must have the precision of the `shares`.
    """

    def __init__(self, codes: Array, n_classes: int, shares: Array) -> None:
        self.n_scores = 1 if n_classes == 2 else n_classes
        self.shares = np.maximum(shares, np.finfo(shares.dtype).tiny)
        self.evaluate = _two_classes if n_classes == 2 else _many_classes
        # For two classes, the sign that makes a score an error. For more, where the own score is.
        if n_classes == 2:
            self.truths = (1 - 2 * codes).astype(shares.dtype)
        else:
            self.truths = codes * len(codes) + np.arange(len(codes))

    def __call__(self, scores: Array) -> tuple[float, Array]:
        """The loss, and its slope in each score."""
        losses, slopes = self.evaluate(scores, self.truths, self.shares)
        return float(losses @ self.shares), slopes

    def size(self, slopes: Array) -> float:
        """The root mean square of the residuals."""
        return float(np.sqrt(np.vdot(slopes, slopes / self.shares)))

    def chances(self, slopes: Array) -> Array:
        """The probabilities, for over two classes."""
        chances = slopes / self.shares
        chances.ravel()[self.truths] += 1
        return chances

    def variances(self, slopes: Array) -> Array:
        """The loss's second derivative in each score."""
        errors = np.abs(slopes)
        return errors * np.abs(1 - errors / self.shares)


class LogLoss:
    """The loss on the rows `X - centres`, with a last column of ones for any intercept.

    `codes` number the rows' classes from 0, and `shares` sum to 1. While `single`, the Hessian is
    formed in single precision, and so is any pass that asks for it.
    """

    def __init__(
        self, X: Array, centres: Array, fit_intercept: bool, codes: Array, shares: Array
    ) -> None:
        self.X, self.centres, self.codes, self.shares = X, centres, codes, shares
        self.n_rows, self.n_classes = len(X), codes.max() + 1
        self.shape = (1 if self.n_classes == 2 else self.n_classes, X.shape[1] + fit_intercept)
        self.latest: list[tuple[RowLosses, Array]] = []
        """Each block's losses and slopes in the last pass, where the Hessian is evaluated."""
        self.single = self.n_rows * self.shape[0] * self.shape[1] >= _LEAST_FOR_FLOAT32
        if self.single:
            self.sizes = np.sqrt(sum(np.vecdot(Z, Z) for Z, _ in self._singles) / self.n_rows)
            self.reach = self.sizes.max() + np.abs(centres).max()
            faint = np.flatnonzero(self.sizes < 1 / _RANGE)
            self.single = self.sizes.max() < _RANGE and (X[:, faint] == centres[faint]).all()

    def __call__(self, W: Array, single: bool) -> tuple[float, Array]:
        """The loss and its gradient."""
        single, self.latest = single and self.single, []
        loss, gradient, rounded = 0.0, np.zeros_like(W), W.astype(np.float32) if single else W
        for Z, part in self._singles if single else self._doubles:
            value, slopes = part(rounded @ Z)
            loss += value
            gradient += slopes @ Z.T
            self.latest.append((part, slopes))
        if single and not 1 / _RANGE < loss < _RANGE:
            self.single = False
            return self(W, False)
        return loss, gradient

    def rounding(self, W: Array) -> float:
        """A generous estimate of single precision's error in the gradient of the uncentred rows."""
        return float(_EPSILON * (1 + np.linalg.norm(W * self.sizes)) * self.reach)

    def curvature(self) -> float:
        """The sum of the rows' second derivatives, to which the Hessian is roughly proportional."""
        return sum(float(variances.sum()) for _, variances in self._variances())

    def diagonal(self) -> Array:
        """The Hessian's diagonal, shaped as the unknowns."""
        parts = (variances @ (Z * Z).T for Z, variances in self._variances())
        return sum(parts, np.zeros(self.shape))

    def class_blocks(self) -> Array:
        """The Hessian's diagonal blocks, of shape (n_scores, width, width)."""
        found = np.zeros((*self.shape, self.shape[1]))
        for Z, variances in self._variances():
            for total, roots in zip(found, np.sqrt(variances), strict=True):
                scaled = Z * roots
                total += scaled @ scaled.T
        return found

    def hessian(self) -> Array:
        """The whole Hessian for over two classes, of shape (1, size, size).

        The directions that change no probability get the classes' mean curvature in place of 0.
        """
        count, width = self.shape
        found = np.zeros((count * width,) * 2)
        for Z, (part, slopes) in zip(self._working(), self.latest, strict=True):
            roots = np.sqrt(self._rounded(part.chances(slopes) ** 2 * part.shares))
            for rows in row_blocks(Z.shape[1], min(len(found), 2048)):
                pulls = (roots[:, None, rows] * Z[:, rows]).reshape(len(found), -1)
                found -= pulls @ pulls.T
        pairs, own = found.reshape(count, width, count, width), self.class_blocks()
        pairs[range(count), :, range(count)] = own
        pairs += own.mean(axis=0)[:, None] / count
        return found[None]

    @cached_property
    def _singles(self) -> list[tuple[Array, RowLosses]]:
        return list(self._blocks(np.float32))

    @cached_property
    def _doubles(self) -> list[tuple[Array, RowLosses]]:
        return list(self._blocks(np.float64))

    def _blocks(self, precision: type) -> Iterator[tuple[Array, RowLosses]]:
        """Transposed blocks of rows, which stay in the cache between their scores and gradient."""
        (count, width), n_columns = self.shape, self.X.shape[1]
        # One allocation gets larger pages from the system than many.
        room: Array = np.empty(self.n_rows * width, precision)
        for rows in row_blocks(self.n_rows, min(width + 6 * count, 1024)):
            Z = room[rows.start * width : rows.stop * width].reshape(width, -1)
            np.subtract(self.X[rows].T, self.centres[:, None], out=Z[:n_columns])
            Z[n_columns:] = 1
            shares: Array = self.shares[rows].astype(precision)
            yield Z, RowLosses(self.codes[rows], self.n_classes, shares)

    def _working(self) -> list[Array]:
        return [Z for Z, _ in (self._singles if self.single else self._doubles)]

    def _variances(self) -> Iterator[tuple[Array, Array]]:
        for Z, (part, slopes) in zip(self._working(), self.latest, strict=True):
            yield Z, self._rounded(part.variances(slopes))

    def _rounded(self, values: Array) -> Array:
        return (values + _NORMAL).astype(np.float32, copy=False) if self.single else values


def _two_classes(scores: Array, signs: Array, shares: Array) -> tuple[Array, Array]:
    """Each row's loss, and the mean loss's slope in its log odds."""
    errors = np.maximum(scores * signs, _LEAST_EXPONENT[scores.dtype.char])
    capped = np.minimum(errors, _MOST_EXPONENT)
    odds = np.exp(capped)
    errors -= capped
    errors += _log1p(odds)
    odds /= odds + 1
    odds *= signs
    odds *= shares
    return errors[0], odds


def _many_classes(scores: Array, own: Array, shares: Array) -> tuple[Array, Array]:
    """Each row's loss, and the mean loss's slope in each of its scores."""
    odds = scores - scores.max(axis=0)
    behind = odds.take(own)
    np.exp(np.maximum(odds, _LEAST_EXPONENT[scores.dtype.char], out=odds), out=odds)
    right = odds.take(own)
    # Summing the other classes apart keeps the digits that 1 − p may lose.
    odds.ravel()[own] = 0.0
    wrong = odds.sum(axis=0)
    odds.ravel()[own] = -wrong
    odds *= shares / (right + wrong)
    return _log1p(wrong + (right - 1)) - behind, odds


def _log1p(values: Array) -> Array:
    """The logarithm of a rounded 1 + x, corrected. NumPy's `log1p` takes up to thrice as long."""
    sums = 1 + values
    return np.log(sums) + (values - (sums - 1)) / sums


def probabilities(scores: Array) -> Array:
    """Class probabilities from scores, along the last axis."""
    chances = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return chances / chances.sum(axis=-1, keepdims=True)


def class_scores(values: Array, n_classes: int) -> Array:
    """A score for each class along the last axis, from the values of the fitted functions."""
    return np.concatenate([np.zeros_like(values), values], axis=-1) if n_classes == 2 else values
