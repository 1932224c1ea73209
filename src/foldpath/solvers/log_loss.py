"""The mean log loss of linear class scores, with its gradient and its curvature in three grades.

The unknowns are a row of coefficients for each class or, with two classes, one row for the log odds
of the second. Adding one vector to every class's row changes no probability, so the rows sum to 0.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from foldpath.arrays import Array, row_blocks

_MOST_EXPONENT = 40.0


class LogLoss:
    """The loss on some rows, whose `codes` number the classes from 0 and `shares` sum to 1.

    The rows come as `blocks` of shape (width, n_block_rows). One that fits in the processor's
    cache is read from memory once for both its scores and its gradient.
    """

    def __init__(self, blocks: Sequence[Array], codes: Array, shares: Array) -> None:
        n_classes = codes.max() + 1
        self.shape = (1 if n_classes == 2 else n_classes, blocks[0].shape[0])
        self.n_rows, self.blocks = len(codes), blocks
        ends = np.cumsum([block.shape[1] for block in blocks])[:-1]
        self.shares = np.split(shares, ends)
        # For two classes, the sign that makes a score an error. For more, where the own score is.
        self.truths = [
            1.0 - 2 * own if n_classes == 2 else own * len(own) + np.arange(len(own))
            for own in np.split(codes, ends)
        ]
        self.chances = [np.empty(0)] * len(blocks)

    def __call__(self, W: Array) -> tuple[float, Array]:
        """The loss and its gradient. The curvature is from now on that at `W`."""
        loss, gradient = 0.0, np.zeros_like(W)
        evaluate = _two_classes if len(W) == 1 else _many_classes
        for at, (Z, shares) in enumerate(zip(self.blocks, self.shares, strict=True)):
            losses, self.chances[at], slopes = evaluate(W @ Z, self.truths[at])
            loss += losses @ shares
            slopes *= shares
            gradient += slopes @ Z.T
        return loss, gradient

    def diagonal(self) -> Array:
        """The Hessian's diagonal, shaped as the unknowns."""
        parts = zip(self.blocks, self._variances(), strict=True)
        return sum((variances @ (Z * Z).T for Z, variances in parts), np.zeros(self.shape))

    def class_blocks(self) -> Array:
        """The Hessian's diagonal blocks, of shape (n_scores, width, width)."""
        found = np.zeros((*self.shape, self.shape[1]))
        for Z, variances in zip(self.blocks, self._variances(), strict=True):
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
        for Z, chances, shares in zip(self.blocks, self.chances, self.shares, strict=True):
            for rows in row_blocks(len(shares), min(len(found), 2048)):
                pulls = (chances[:, rows] * np.sqrt(shares[rows]))[:, None] * Z[:, rows]
                pulls = pulls.reshape(len(found), -1)
                found -= pulls @ pulls.T
        pairs, own = found.reshape(count, width, count, width), self.class_blocks()
        pairs[range(count), :, range(count)] = own
        pairs += own.mean(axis=0)[:, None] / count
        return found[None]

    def _variances(self) -> Iterator[Array]:
        for chances, own, shares in zip(self.chances, self.truths, self.shares, strict=True):
            others = 1 - chances
            if len(chances) > 1:
                others.ravel()[own] = _take_own(chances.copy(), own)
            yield chances * others * shares


def _two_classes(errors: Array, signs: Array) -> tuple[Array, Array, Array]:
    """Each row's loss, its chance of the wrong class, and the loss's slope in the log odds."""
    errors *= signs
    capped = np.minimum(errors, _MOST_EXPONENT)
    chances = np.exp(capped)
    errors -= capped
    errors += np.log1p(chances)
    chances /= chances + 1
    return errors[0], chances, chances * signs


def _many_classes(scores: Array, own: Array) -> tuple[Array, Array, Array]:
    """Each row's loss, its chance of each class, and the loss's slope in each score."""
    scores -= scores.max(axis=0)
    chances = np.exp(scores)
    totals = chances.sum(axis=0)
    losses = np.log(totals) - scores.take(own)
    chances *= 1 / totals
    slopes = scores
    slopes[:] = chances
    missed = _take_own(slopes, own)
    slopes.ravel()[own] = -missed
    return np.where(missed < 0.5, -np.log1p(-np.minimum(missed, 0.5)), losses), chances, slopes


def _take_own(chances: Array, own: Array) -> Array:
    """Zero each row's own chance p and sum the rest, which keeps the digits that 1 − p may lose."""
    chances.ravel()[own] = 0.0
    return chances.sum(axis=0)


def probabilities(scores: Array) -> Array:
    """Class probabilities from scores, along the last axis."""
    chances = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return chances / chances.sum(axis=-1, keepdims=True)


def class_scores(values: Array, n_classes: int) -> Array:
    """A score for each class along the last axis, from the values of the fitted functions."""
    return np.concatenate([np.zeros_like(values), values], axis=-1) if n_classes == 2 else values
