"""The mean log loss of linear class scores, with its gradient and three forms of its Hessian.

The unknowns are a row of coefficients for each class or, with two classes, one row for the log odds
of the second. Adding one vector to every class's row changes no probability, so the rows sum to 0.

Scores are linear in the coefficients, and the gradient in the residuals. So both are known from
their values at an anchor and their changes since, and only the changes need be multiplied by the
rows. In single precision that takes half the time or less, and its error is 10⁻⁷ of the change.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from foldpath.arrays import Array, row_blocks

_MOST_EXPONENT = 40.0
_LEAST_FOR_FLOAT32 = 300_000
"""The rows × unknowns below which a pass is mostly overhead, whatever its precision."""
_RANGE = 1e9
"""Columns between this and its reciprocal are safe in single precision, and so are such losses."""
_NORMAL = 1e-24
"""Added to numbers that could be subnormal in single precision, which slows arithmetic down."""


class RowLosses:
    """The log loss as a function of some rows' scores, of shape (n_scores, n_rows).

    `codes` number the rows' classes from 0, and `shares` are their weights in the mean. The slopes
    of the loss in the scores are the weighted residuals, from which its curvature follows.
    """

    def __init__(self, codes: Array, n_classes: int, shares: Array) -> None:
        self.n_scores = 1 if n_classes == 2 else n_classes
        self.shares = np.maximum(shares, np.finfo(float).tiny)
        self.evaluate = _two_classes if n_classes == 2 else _many_classes
        # For two classes, the sign that makes a score an error. For more, where the own score is.
        count = len(codes)
        self.truths = 1.0 - 2 * codes if n_classes == 2 else codes * count + np.arange(count)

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
    """The loss on some rows, whose `codes` number the classes from 0 and `shares` sum to 1.

    The rows come as `blocks` of shape (width, n_block_rows). One that fits in the processor's
    cache is read from memory once for both its scores and its gradient.

    While `single`, the Hessian and the changes since the anchor are in single precision.
    """

    def __init__(self, blocks: Sequence[Array], codes: Array, shares: Array) -> None:
        n_classes = codes.max() + 1
        self.n_rows, self.blocks = len(codes), blocks
        ends = np.cumsum([block.shape[1] for block in blocks])[:-1]
        parts = zip(np.split(codes, ends), np.split(shares, ends), strict=True)
        self.parts = [RowLosses(own, n_classes, weights) for own, weights in parts]
        self.shape = (self.parts[0].n_scores, blocks[0].shape[0])
        self.slopes = [np.empty(0)] * len(blocks)
        self.anchor, self.gradient = np.zeros((2, *self.shape))
        self.anchored: list[tuple[Array | float, Array | float]] = [(0.0, 0.0)] * len(blocks)
        self.working, self.single = blocks, False
        if self.n_rows * self.anchor.size >= _LEAST_FOR_FLOAT32:
            self.working, self.single = [Z.astype(np.float32) for Z in blocks], True
            sizes = sum(np.einsum("ij,ij->i", Z, Z) for Z in self.working) / self.n_rows
            faint = np.flatnonzero(sizes < _RANGE**-2)
            if not np.max(sizes) < _RANGE**2 or any(Z[faint].any() for Z in blocks):
                self.use_float64()

    def use_float64(self) -> None:
        """Work in double precision from now on."""
        self.working, self.single = self.blocks, False

    def __call__(self, W: Array, anchor: bool = False) -> tuple[float, Array]:
        """The loss and its gradient. Later calls for the Hessian evaluate it at this `W`."""
        single = self.single and not anchor
        loss, gradient = 0.0, self.gradient.copy() if single else np.zeros_like(W)
        move = (W - self.anchor).astype(np.float32) if single else W
        for at, Z in enumerate(self.working if single else self.blocks):
            scores = (move @ Z).astype(float, copy=False)
            if single:
                scores += self.anchored[at][0]
            value, slopes = self.parts[at](scores)
            loss += value
            self.slopes[at] = slopes
            if single:
                slopes = (slopes - self.anchored[at][1]).astype(np.float32)
                slopes += _NORMAL
            elif self.single:
                self.anchored[at] = scores, slopes
            gradient += slopes @ Z.T
        if anchor:
            self.anchor, self.gradient = W, gradient
        if single and not 1 / _RANGE < loss < _RANGE:
            self.use_float64()
            return self(W)
        return loss, gradient

    def curvature(self) -> float:
        """The sum of the rows' second derivatives, to which the Hessian is roughly proportional."""
        return sum(float(each.sum()) for each in self._variances())

    def diagonal(self) -> Array:
        """The Hessian's diagonal, shaped as the unknowns."""
        parts = zip(self.working, self._variances(), strict=True)
        return sum((variances @ (Z * Z).T for Z, variances in parts), np.zeros(self.shape))

    def class_blocks(self) -> Array:
        """The Hessian's diagonal blocks, of shape (n_scores, width, width)."""
        found = np.zeros((*self.shape, self.shape[1]))
        for Z, variances in zip(self.working, self._variances(), strict=True):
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
        for Z, slopes, part in zip(self.working, self.slopes, self.parts, strict=True):
            roots = np.sqrt(self._rounded(part.chances(slopes) ** 2 * part.shares))
            for rows in row_blocks(Z.shape[1], min(len(found), 2048)):
                pulls = (roots[:, None, rows] * Z[:, rows]).reshape(len(found), -1)
                found -= pulls @ pulls.T
        pairs, own = found.reshape(count, width, count, width), self.class_blocks()
        pairs[range(count), :, range(count)] = own
        pairs += own.mean(axis=0)[:, None] / count
        return found[None]

    def _variances(self) -> Iterator[Array]:
        for slopes, part in zip(self.slopes, self.parts, strict=True):
            yield self._rounded(part.variances(slopes))

    def _rounded(self, values: Array) -> Array:
        return (values + _NORMAL).astype(np.float32) if self.single else values


def _two_classes(scores: Array, signs: Array, shares: Array) -> tuple[Array, Array]:
    """Each row's loss, and the mean loss's slope in its log odds."""
    errors = scores * signs
    capped = np.minimum(errors, _MOST_EXPONENT)
    odds = np.exp(capped)
    errors -= capped
    errors += np.log1p(odds)
    odds /= odds + 1
    odds *= signs
    odds *= shares
    return errors[0], odds


def _many_classes(scores: Array, own: Array, shares: Array) -> tuple[Array, Array]:
    """Each row's loss, and the mean loss's slope in each of its scores."""
    odds = scores - scores.max(axis=0)
    behind = odds.take(own)
    np.exp(odds, out=odds)
    right = odds.take(own)
    # Summing the other classes apart keeps the digits that 1 − p may lose.
    odds.ravel()[own] = 0.0
    wrong = odds.sum(axis=0)
    odds.ravel()[own] = -wrong
    odds *= shares / (right + wrong)
    return np.log1p(wrong + (right - 1)) - behind, odds


def probabilities(scores: Array) -> Array:
    """Class probabilities from scores, along the last axis."""
    chances = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return chances / chances.sum(axis=-1, keepdims=True)


def class_scores(values: Array, n_classes: int) -> Array:
    """A score for each class along the last axis, from the values of the fitted functions."""
    return np.concatenate([np.zeros_like(values), values], axis=-1) if n_classes == 2 else values
