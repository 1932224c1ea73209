"""The polynomials that are orthonormal on a set of points, without ever forming powers of x."""

from typing import NamedTuple

import numpy as np

from foldpath.arrays import Array
from foldpath.solvers.nested import orthogonalise

_EXHAUSTED = 4 * np.finfo(float).eps
"""A new direction this short is rounding error: the points left cannot be told from the others."""


class Polynomials(NamedTuple):
    """q₀ = 1, q₁, …, where qₖ has degree k and is held as its values at the first k + 1 nodes.

    In the first barycentric form, qₖ(x) = ℓₖ(x) Σⱼ wₖⱼ qₖ(xⱼ) / (x − xⱼ) with ℓₖ(x) = Πⱼ (x − xⱼ).
    The nodes of each degree include those of the last, so one matrix product evaluates all the
    degrees. The form is backward stable inside and outside the range of the nodes.

    Attributes
    ----------
    nodes : array of shape (n_terms,)
    scales : array of shape (n_terms,)
        Each factor x − xⱼ is divided by its scale, which keeps the products within range.
    values : array of shape (n_terms, n_terms)
        qₖ(xⱼ), in row k and column j.
    terms : array of shape (n_terms, n_terms)
        wₖⱼ qₖ(xⱼ), which is 0 for j > k.
    """

    nodes: Array
    scales: Array
    values: Array
    terms: Array

    def at(self, x: Array) -> Array:
        """Every polynomial's values, of shape (n_terms, len(x))."""
        gaps = x - self.nodes[:, None]
        with np.errstate(all="ignore"):
            inverses = 1 / gaps
            node, row = np.nonzero(np.isinf(inverses))
            inverses[node, row] = 0
            gaps /= self.scales[:, None]
            result = self.terms @ inverses
            result *= _running_product(gaps)
        if len(row):
            result[:, row] = np.where(
                self._degrees[:, None] >= node, self.values[:, node], result[:, row]
            )
        result[0] = 1
        return result

    def powers(self) -> Array:
        """In row k, the coefficients of qₖ by rising power of x, by way of its Newton form."""
        table = self.values.copy()
        last = len(self.nodes) - 1
        for order in range(1, last + 1):
            steps = np.diff(table[:, order - 1 :])
            table[:, order:] = steps / (self.nodes[order:] - self.nodes[:-order])
        table = np.tril(table)
        for order in reversed(range(last)):
            table[:, order:-1] -= self.nodes[order] * table[:, order + 1 :]
        return table

    @property
    def _degrees(self) -> Array:
        return np.arange(len(self.nodes))


def orthonormal_polynomials(x: Array, shares: Array, degree: int) -> tuple[Polynomials, Array]:
    """The polynomials up to `degree` with Σᵢ sharesᵢ qₖ(xᵢ) qₗ(xᵢ) = δₖₗ, and their values at `x`.

    `x` is strictly rising, and `shares` are positive and sum to 1. There are at most as many
    polynomials as points. Arnoldi's process gets qₖ₊₁ by orthogonalising x·qₖ against its
    predecessors, at O(n·degree²) in all. Its recurrence is not used to evaluate them elsewhere,
    because that can lose every digit as the degree nears the number of points.
    """
    roots = np.sqrt(shares)
    centred = x - x[len(x) // 2]
    centred /= max(-centred[0], centred[-1]) or 1
    basis = np.empty((min(degree + 1, len(x)), len(x)))
    basis[0] = roots
    for count in range(1, len(basis)):
        new, length = orthogonalise(centred * basis[count - 1], basis[:count])
        if length <= _EXHAUSTED:
            basis = basis[:count]
            break
        np.divide(new, length, out=basis[count])
    basis /= roots
    order, scales = _leja_order(x, roots, int(np.abs(centred * roots).argmax()), len(basis))
    nodes, values = x[order], basis[:, order]
    gaps = nodes - nodes[:, None]
    np.fill_diagonal(gaps, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        terms = np.tril(np.cumprod(scales[:, None] / gaps, axis=0) * values)
    return Polynomials(nodes, scales, values, terms), basis


def _leja_order(x: Array, roots: Array, first: int, count: int) -> tuple[list[int], Array]:
    """Pick points in turn, each with the greatest product of distances from those before it.

    Interpolation at such nodes hardly magnifies the rounding error in their values. Also returns
    the factor by which that greatest product grows at each step.
    """
    order, scales = [first], np.full(count, x[-1] - x[0] or 1)
    products = roots.copy()
    for step in range(count - 1):
        products *= np.abs(x - x[order[-1]])
        order.append(int(products.argmax()))
        scales[step] = products[order[-1]]
        products /= scales[step]
    return order, scales


def _running_product(rows: Array) -> Array:
    """`np.cumprod` down the rows and in place, which NumPy itself does a column at a time."""
    if rows.shape[1] < 256:
        return np.cumprod(rows, axis=0, out=rows)
    for index in range(1, len(rows)):
        rows[index] *= rows[index - 1]
    return rows
