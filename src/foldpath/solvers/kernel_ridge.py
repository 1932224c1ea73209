"""Kernel ridge regression for many penalties: α = (K + sI)⁻¹y for each shift s.

One reduction of K serves every shift (see `shifted`), and one matrix of squared distances serves
every width of a Gaussian kernel. An unpenalised intercept is the same problem with K and y centred.
The cost is about 4n³/3 operations for each kernel, and less for a smooth one. About log₁₀(n/s)
digits are lost, as they are by any method once K has been rounded.

Nyström's method keeps only m landmarks in the expansion. That is ridge regression on the features
L⁻¹k(landmarks, x), where LLᵀ is the landmarks' own kernel matrix, and costs O(nm²). Half
of that is the product with L⁻¹, which keeps the features' sums of products from losing digits. The
last columns of a pivoted L are often well conditioned, and their part of L⁻¹ is then applied once,
to the sums.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.spatial.distance import cdist

from foldpath.arrays import Array, row_blocks
from foldpath.errors import FoldpathError
from foldpath.solvers.moments import Moments, combine, moments_of
from foldpath.solvers.shifted import SmoothFirst

MAX_CENTRES = 30_000
"""The most rows in an expansion. Their kernel matrix takes 7 GB, and a path holds three."""

_EPS = np.finfo(float).eps
_GOLDEN = (5**0.5 - 1) / 2
_LEAST_EXPONENT = -100.0
_LEAST_PIVOT = 1e-12
_LEVEL_PIVOTS = 30.0
"""The ratio within which the last diagonal entries of L count as well conditioned."""
_MOST_DIFFERENCED = 8
_CANCELLED = 1e-4
_STRIP = 48


class Expansion(NamedTuple):
    """Functions `intercept + dual @ k(centres, x)`.

    Attributes
    ----------
    centres : array of shape (n_centres, n_columns)
    dual : array of shape (n_fits, n_targets, n_centres)
    intercept : array of shape (n_fits, n_targets)
    """

    centres: Array
    dual: Array
    intercept: Array


def squared_distances(X: Array, centres: Array) -> Array:
    """‖x − z‖² of shape (n_rows, n_centres), with small relative errors at any offset."""
    if X.shape[1] <= _MOST_DIFFERENCED:
        return cdist(X, centres, "sqeuclidean")
    middle = centres.mean(axis=0)
    left, right = X - middle, centres - middle
    sizes, own = np.einsum("ij,ij->i", left, left), np.einsum("ij,ij->i", right, right)
    left = np.column_stack([left, sizes, np.ones(len(left))])
    distances = left @ np.column_stack([-2 * right, np.ones(len(right)), own]).T
    # The product is fast, but cancels for points that are much nearer each other than the middle.
    rows, others = divmod(np.flatnonzero(distances < _CANCELLED * sizes[:, None]), len(centres))
    for block in row_blocks(len(rows), X.shape[1]):
        gaps = X[rows[block]] - centres[others[block]]
        distances[rows[block], others[block]] = np.einsum("ij,ij->i", gaps, gaps)
    return distances


def gaussian(distances: Array, rate: float, out: Array | None = None) -> Array:
    """exp(−rate·distances), kept clear of the subnormal numbers that slow arithmetic down."""
    kernel = np.multiply(distances, -rate, out=out)
    if kernel.min(initial=0) < _LEAST_EXPONENT:
        kernel.clip(_LEAST_EXPONENT, 0, out=kernel)
    return np.exp(kernel, out=kernel)


def kernel_ridge(
    K: Array,
    Y: Array,
    weights: Array | None,
    shifts: Array,
    fit_intercept: bool,
    solver: SmoothFirst,
) -> tuple[Array, Array]:
    """The `dual` and `intercept` that minimise Σ wᵢrᵢ² + shift·‖f‖². `K` is overwritten.

    `K` must be positive semidefinite. A shift lost in its rounding gives the shortest interpolant.
    """
    shares = np.full(len(K), 1 / len(K)) if weights is None else weights / weights.sum()
    noise = rounding_of(K.diagonal(), weights)
    if fit_intercept:
        means, level = K @ shares, Y[0] + shares @ (Y - Y[0])
        K -= means
        K -= (means - means @ shares)[:, None]
        Y = Y - level
    if weights is not None:
        roots = np.sqrt(weights)
        K *= roots
        K *= roots[:, None]
        Y = Y * roots[:, None]
    dual = solver.solve(K, Y, shifts, noise)
    if weights is not None:
        dual *= roots
    if not fit_intercept:
        return dual, np.zeros(dual.shape[:2])
    # The coefficients sum to 0, but a small shift magnifies the rounding in just that direction.
    dual -= dual.sum(axis=-1, keepdims=True) * shares
    return dual, level - dual @ means


def rounding_of(diagonal: Array, weights: Array | None) -> float:
    """How far rounding may move the eigenvalues of a kernel matrix with this diagonal."""
    return 4 * _EPS * (diagonal.sum() if weights is None else weights @ diagonal)


def gaussian_ridge(
    X: Array,
    Y: Array,
    weights: Array | None,
    shifts: Array,
    rates: Array,
    fit_intercept: bool,
    landmarks: int | None = None,
) -> Expansion:
    """A fit for each pair of a shift and a rate, by Nyström's method past `landmarks` rows."""
    if weights is not None:
        X, Y, weights = X[weights > 0], Y[weights > 0], weights[weights > 0]
    centres = X if landmarks is None or len(X) <= landmarks else X[landmark_rows(len(X), landmarks)]
    if len(centres) > MAX_CENTRES:
        raise FoldpathError(
            f"a kernel matrix of {len(centres):,} rows is past the limit of {MAX_CENTRES:,}; "
            "set landmarks to a few hundred or thousand"
        )
    distances = squared_distances(centres, centres)
    dual = np.zeros((len(shifts), Y.shape[1], len(centres)))
    intercept = np.zeros(dual.shape[:2])
    solver = SmoothFirst()
    K = np.empty_like(distances)
    for rate, members in sharing(rates):
        # The last kernel takes the distances' place, so one fit touches a matrix less.
        K = _symmetric_gaussian(distances, rate, out=distances if rate == rates.max() else K)
        if centres is X:
            found = kernel_ridge(K, Y, weights, shifts[members], fit_intercept, solver)
        else:
            found = _nystrom(K, centres, rate, X, Y, weights, shifts[members], fit_intercept)
        dual[members], intercept[members] = found
    return Expansion(centres, dual, intercept)


def gaussian_values(expansion: Expansion, rates: Array, X: Array) -> Array:
    """Each fit's predictions, of shape (n_fits, n_rows, n_targets)."""
    centres, dual, intercept = expansion
    values = np.empty((len(dual), len(X), dual.shape[1]))
    groups = sharing(rates)
    for block in row_blocks(len(X), len(centres)):
        distances = squared_distances(X[block], centres)
        for rate, members in groups:
            values[members, block] = expand(gaussian(distances, rate), dual[members])
    return values + intercept[:, None]


def expand(kernel: Array, dual: Array) -> Array:
    """The products of shape (n_fits, n_rows, n_targets) of a kernel matrix with coefficients."""
    products = dual.reshape(-1, dual.shape[-1]) @ kernel.T
    return products.reshape(*dual.shape[:2], -1).transpose(0, 2, 1)


def sharing(values: Array) -> Sequence[tuple[float, Array]]:
    """Group equal values: each distinct one, ascending, with its positions."""
    return [(value, np.flatnonzero(values == value)) for value in np.unique(values)]


def landmark_rows(n_rows: int, count: int) -> Array:
    """Landmarks: one row from each of `count` equal runs, at offsets that follow no period."""
    edges = np.arange(count + 1) * n_rows // count
    return edges[:-1] + (np.diff(edges) * (np.arange(count) * _GOLDEN % 1)).astype(np.intp)


def _symmetric_gaussian(distances: Array, rate: float, out: Array) -> Array:
    """`gaussian` for a symmetric matrix, with little over half the exponentials."""
    for start in range(0, len(out), _STRIP):
        strip = slice(start, start + _STRIP)
        out[strip, start:] = values = gaussian(distances[strip, start:], rate)
        out[start:, strip] = values.T
    return out


def _nystrom(
    K: Array,
    centres: Array,
    rate: float,
    X: Array,
    Y: Array,
    weights: Array | None,
    shifts: Array,
    fit_intercept: bool,
) -> tuple[Array, Array]:
    """Ridge regression on the features of the landmarks, built a block of rows at a time."""
    factor, order, rank, _ = lapack.dpstrf(K.T, _LEAST_PIVOT, lower=True, overwrite_a=True)
    kept = order[:rank] - 1
    factor, pivots = np.tril(factor[:rank, :rank]), factor.diagonal()[:rank]
    inverse = lapack.dtrtri(factor, lower=True)[0]
    steep = int(np.count_nonzero(pivots > _LEVEL_PIVOTS * pivots[-1]))
    first, rest = slice(steep), slice(steep, rank)
    sums: list[Moments] = []
    for block in row_blocks(len(X), max(rank, X.shape[1])):
        cells = np.empty((rank + Y.shape[1], block.stop - block.start))
        gaussian(squared_distances(centres[kept], X[block]), rate, out=cells[:rank])
        cells[rank:] = Y[block].T
        if steep:
            head, tail = cells[first].T, cells[rest].T
            blas.dtrmm(1.0, inverse[first, first].T, head, side=1, overwrite_b=True)
            blas.dgemm(-1.0, head, factor[rest, first].T, 1.0, tail, overwrite_c=True)
        own = None if weights is None else weights[block]
        sums = [combine([*sums, moments_of(cells.T, own, fit_intercept)])]
    total, origin, offset, products = sums[0]
    means = origin + offset
    for each in (products, products.T, means[:, None]):
        each[rest] = blas.dtrmm(1.0, inverse[rest, rest], each[rest], lower=True)
    coef = SmoothFirst(hopeful=False).solve(
        products[:rank, :rank], products[:rank, rank:], shifts, 4 * _EPS * total
    )
    dual = np.zeros((*coef.shape[:2], len(centres)))
    dual[..., kept] = coef @ inverse
    return dual, means[rank:] - coef @ means[:rank]
