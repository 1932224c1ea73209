"""The mean log loss of linear class scores, with its gradient and curvature.

Adding one vector to every class's coefficients changes no probability, so k classes have k − 1
rows of unknowns, which orthonormal contrasts turn into scores. Two classes have the usual one row:
the log odds of the second.
"""

import numpy as np
from scipy.linalg import helmert

from foldpath.arrays import Array, row_blocks

_MOST_EXPONENT = 40.0


class LogLoss:
    """The loss on the rows `Z`, whose `codes` number the classes from 0 and `shares` sum to 1."""

    def __init__(self, Z: Array, codes: Array, shares: Array) -> None:
        self.Z, self.shares = Z, shares
        n_classes = codes.max() + 1
        self.binary = n_classes == 2
        self.contrasts = np.array([[-0.5, 0.5]]) if self.binary else helmert(n_classes)
        self.shape = (n_classes - 1, Z.shape[1])
        self.signs = 1.0 - 2 * codes
        self.signed_shares = self.signs * shares
        self.own = codes * len(Z) + np.arange(len(Z))
        self.chances = np.empty(0)

    def __call__(self, W: Array) -> tuple[float, Array]:
        """The loss and its gradient. The curvature is from now on that at `W`."""
        if self.binary:
            errors = self.Z @ W[0] * self.signs
            capped = np.minimum(errors, _MOST_EXPONENT)
            odds = np.exp(capped)
            totals = odds + 1
            self.chances = np.divide(odds, totals, out=odds)
            errors -= capped
            loss = (errors + np.log(totals, out=totals)) @ self.shares
            return loss, ((self.chances * self.signed_shares) @ self.Z)[None]
        scores = self.contrasts.T @ W @ self.Z.T
        scores -= scores.max(axis=0)
        chances = np.exp(scores)
        totals = chances.sum(axis=0)
        loss = (np.log(totals) - scores.take(self.own)) @ self.shares
        chances /= totals
        self.chances = chances
        # The other classes' sum keeps the digits that 1 − p loses when a row is all but certain.
        residuals = chances * self.shares
        residuals.put(self.own, 0.0)
        residuals.put(self.own, -residuals.sum(axis=0))
        return loss, self.contrasts @ (residuals @ self.Z)

    def hessian(self) -> Array:
        """The second derivatives with respect to the flattened unknowns."""
        if self.binary:
            return self.mean_block()
        n_rows, width = self.shape
        per_class = np.zeros((n_rows + 1, width, width))
        hessian = np.zeros((n_rows * width,) * 2)
        for block in row_blocks(len(self.Z), len(hessian)):
            Z, chances = self.Z[block].T * np.sqrt(self.shares[block]), self.chances[:, block]
            spread = np.sqrt(chances)[:, None] * Z
            per_class += spread @ spread.transpose(0, 2, 1)
            means = ((self.contrasts @ chances)[:, None] * Z).reshape(len(hessian), -1)
            hessian -= means @ means.T
        pairs = (self.contrasts[:, None] * self.contrasts).reshape(-1, n_rows + 1)
        blocks = (pairs @ per_class.reshape(n_rows + 1, -1)).reshape(n_rows, n_rows, width, width)
        return hessian + blocks.transpose(0, 2, 1, 3).reshape(hessian.shape)

    def mean_block(self) -> Array:
        """The mean of the Hessian's diagonal blocks, one for each row of unknowns."""
        width = self.shape[1]
        roots, total = np.sqrt(self._row_curvatures()), np.zeros((width, width))
        for block in row_blocks(len(self.Z), min(16 * width, 1024)):
            scaled = self.Z[block] * roots[block, None]
            total += scaled.T @ scaled
        return total

    def mean_diagonal(self) -> Array:
        """The diagonal of `mean_block`."""
        return np.einsum("i,ij,ij->j", self._row_curvatures(), self.Z, self.Z)

    def _row_curvatures(self) -> Array:
        variances = self.chances * (1 - self.chances)
        return self.shares * (variances if self.binary else variances.sum(axis=0) / self.shape[0])


def probabilities(scores: Array) -> Array:
    """Class probabilities from scores, along the last axis."""
    chances = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return chances / chances.sum(axis=-1, keepdims=True)


def class_scores(values: Array, n_classes: int) -> Array:
    """A score for each class along the last axis, from the values of the fitted functions."""
    return np.concatenate([np.zeros_like(values), values], axis=-1) if n_classes == 2 else values
