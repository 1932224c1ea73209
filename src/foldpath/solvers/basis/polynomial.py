"""The polynomials that are orthonormal on a set of points, without ever forming powers of x."""

from typing import NamedTuple

import numpy as np
from numba import njit

from foldpath.arrays import Array
from foldpath.solvers.basis.nested import orthogonalise

_EXHAUSTED = 4 * np.finfo(float).eps
"""A new direction this short is rounding error: the points left cannot be told from the others."""
_HUGE = np.finfo(float).max
_TOUCHING = 1e-100
_ROWS_AT_ONCE = 256


class Polynomials(NamedTuple):
    """q₀ = 1, q₁, …, where qₖ has degree k and is held as its values at the first k + 1 nodes.

    In the first barycentric form, qₖ(x) = ℓₖ(x) Σⱼ wₖⱼ qₖ(xⱼ) / (x − xⱼ) with ℓₖ(x) = Πⱼ (x − xⱼ).
    The nodes of each degree include those of the last, so all the degrees share their divisions
    and products. The form is backward stable inside and outside the range of the nodes.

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
        """Every polynomial's values, of shape (n_terms, len(x)). They are always finite."""
        result = np.zeros((len(self.nodes), len(x)))
        room = np.empty((len(self.nodes) + 1, min(len(x), _ROWS_AT_ONCE)))
        _interpolate(*self, x.copy(), room, result)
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


def orthonormal_polynomials(x: Array, shares: Array, degree: int) -> tuple[Polynomials, Array]:
    """The polynomials up to `degree` with Σᵢ sharesᵢ qₖ(xᵢ) qₗ(xᵢ) = δₖₗ, and their values at `x`.

    `x` is strictly rising, and `shares` are positive and sum to 1. There are at most as many
    polynomials as points. Arnoldi's process gets qₖ₊₁ by orthogonalising x·qₖ against its
    predecessors, at O(n·degree²) in all. Its recurrence is not used to evaluate them elsewhere,
    because that can lose every digit as the degree nears the number of points.
    """
    roots = np.sqrt(shares)
    basis = np.empty((min(degree + 1, len(x)), len(x)))
    count = _arnoldi(x, roots, basis)
    square = (count, count)
    found = Polynomials(np.empty(count), np.empty(count), np.empty(square), np.zeros(square))
    _choose_nodes(x, roots, basis, *found)
    return found, basis[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def _arnoldi(x: Array, roots: Array, basis: Array) -> int:
    """Fill the rows of `basis` with the polynomials' values, and return how many there are."""
    middle = x[len(x) // 2]
    reach = max(middle - x[0], x[-1] - middle)
    for i in range(len(x)):
        basis[0, i] = roots[i]
    count = 1
    while count < len(basis):
        for i in range(len(x)):
            basis[count, i] = (x[i] - middle) / reach * basis[count - 1, i]
        if orthogonalise(basis, count) <= _EXHAUSTED:
            break
        count += 1
    for k in range(count):
        for i in range(len(x)):
            basis[k, i] /= roots[i]
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def _choose_nodes(
    x: Array,
    products: Array,
    basis: Array,
    nodes: Array,
    scales: Array,
    values: Array,
    terms: Array,
) -> None:
    """Fill in the barycentric form. `products` start as the roots of the shares, and are used up.

    Each node is the point with the greatest product of distances from those before it. At nodes
    in this, Leja's, order, interpolation hardly magnifies the rounding error in their values.
    """
    scale = 1.0
    for step in range(len(nodes)):
        best, largest = 0, 0.0
        for i in range(len(x)):
            if step:
                products[i] = products[i] / scale * abs(x[i] - nodes[step - 1])
            if products[i] > largest:
                best, largest = i, products[i]
        scale = largest
        nodes[step], scales[max(step - 1, 0)], scales[step] = x[best], scale, scale
        for k in range(len(nodes)):
            values[k, step] = basis[k, best]
    for j in range(len(nodes)):
        weight = 1.0
        for k in range(len(nodes)):
            weight *= scales[k] if k == j else scales[k] / (nodes[j] - nodes[k])
            if k >= j:
                terms[k, j] = weight * values[k, j]


@njit(cache=True, nogil=True, error_model="numpy")
def _interpolate(
    nodes: Array, scales: Array, values: Array, terms: Array, x: Array, room: Array, result: Array
) -> None:
    """Write the polynomials' values into `result`, which starts at 0, a few rows at a time."""
    products = room[-1]
    for start in range(0, len(x), _ROWS_AT_ONCE):
        block = x[start : start + _ROWS_AT_ONCE]
        for k in range(len(nodes)):
            sums, inverses = result[k, start : start + _ROWS_AT_ONCE], room[k]
            for i in range(len(block)):
                gap = block[i] - nodes[k]
                inverses[i] = 1 / gap
                products[i] = gap / scales[k] * (products[i] if k else 1.0)
            for j in range(k + 1):
                term, inverses = terms[k, j], room[j]
                for i in range(len(block)):
                    sums[i] += term * inverses[i]
            for i in range(len(block)):
                value = sums[i] * products[i] if k else 1.0
                sums[i] = value if abs(value) <= _HUGE else _repaired(nodes, values, k, block[i])


@njit(cache=True, nogil=True)
def _repaired(nodes: Array, values: Array, k: int, x: float) -> float:
    """qₖ(x) at a node, where the form divides by 0, or else a stand-in for an overflow.

    An infinity would spoil the fits of lower degree, which multiply it by 0.
    """
    for j in range(k + 1):
        if abs(x - nodes[j]) <= _TOUCHING * abs(nodes[1] - nodes[0]):
            return values[k, j]
    return _HUGE
