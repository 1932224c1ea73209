"""Solving (A + sI)x = b for many shifts s of one symmetric positive semidefinite matrix.

Householder reflections give A = QTQᵀ with T tridiagonal, in 4n³/3 operations. Then
A + sI = Q(T + sI)Qᵀ, and each shift costs O(n) to solve and O(n²) to turn back. That is the first
step of an eigendecomposition, and the rest is not needed. A few shifts are cheaper by Cholesky's
method, at n³/3 each.

Lanczos's method builds the same kind of T a row at a time, starting from b, and can stop as soon as
the residual is negligible. That takes about one step for each eigenvalue above the least
shift, which for a smooth kernel is a small part of n.

All three are backward stable. They lose the digits of the condition number of A + sI, or with
Cholesky's method only those of that matrix scaled to a unit diagonal.
"""

import numpy as np
from scipy.linalg import blas, eigh, lapack

from foldpath.arrays import Array

_EPS = np.finfo(float).eps
_MOST_FACTORED = 4
_PANEL = 16
_LEAST_FOR_LANCZOS = 200
_TOLERANCE = 1e-10
"""Lanczos's tolerance, relative to the standard deviation of b."""
_GIVE_UP = 1e9
"""Lanczos gives up if, after half its steps, the residual is this many times the tolerance."""
_WORTH_STARTING, _WORTH_FINISHING = 0.25, 0.4
"""Lanczos steps as shares of n. The whole reduction costs about as much as 0.3n of them."""


class SmoothFirst:
    """Shifted solves for a series of kernel matrices, taken from the widest kernel down.

    Lanczos's method is tried while `hopeful`. A narrower kernel needs more of its steps, so once it
    is slow the rest go straight to the full reduction.
    """

    def __init__(self, hopeful: bool = True) -> None:
        self.hopeful = hopeful

    def solve(self, A: Array, B: Array, shifts: Array, noise: float) -> Array:
        """As `solve_shifted`, but a shift below `noise` ignores the eigenvalues below that.

        One triangle of `A` may be overwritten.
        """
        clear = shifts > noise
        solutions = np.full((len(shifts), B.shape[1], len(A)), np.nan)
        found = None
        many = clear.sum() > _MOST_FACTORED and len(A) >= _LEAST_FOR_LANCZOS
        if self.hopeful and many and B.shape[1] == 1:
            found, self.hopeful = _by_lanczos(A, B[:, 0], shifts[clear])
        if found is None and (many or clear.sum() == 1):
            found = _in_place(A, B, shifts[clear])
        solutions[clear] = solve_shifted(A, B, shifts[clear]) if found is None else found
        if len(unsolved := np.flatnonzero(np.isnan(solutions[:, 0, 0]))):
            spectrum, vectors = eigh(A, driver="evd")
            vectors, spectrum = vectors[:, spectrum > noise], spectrum[spectrum > noise]
            rotated = B.T @ vectors / (spectrum + shifts[unsolved, None, None])
            solutions[unsolved] = rotated @ vectors.T
        return solutions


def solve_shifted(A: Array, B: Array, shifts: Array, most_condition: float | None = None) -> Array:
    """Solutions of shape (n_shifts, n_targets, n) for the columns of `B`. `A` is not changed.

    They are NaN where the shifted matrix is not positive definite to working precision, or where
    no method keeps the condition number below `most_condition`.
    """
    if len(shifts) > _MOST_FACTORED and len(A) > 1:
        solutions = _by_reduction(A, B, shifts, most_condition)
    else:
        solutions = np.full((len(shifts), B.shape[1], len(A)), np.nan)
    for index in np.flatnonzero(np.isnan(solutions[:, 0, 0])):
        factor = cholesky(A, shifts[index], most_condition)
        if factor is not None:
            solutions[index] = lapack.dpotrs(factor, B, lower=True)[0].T
    return solutions


def cholesky(A: Array, shift: float | Array, most_condition: float | None = None) -> Array | None:
    """L with LLᵀ = A + shift·I, or None if it fails or the scaled condition number is too large."""
    shifted = A.copy()
    shifted.flat[:: len(A) + 1] += shift
    factor, failed = lapack.dpotrf(shifted.T, lower=True, overwrite_a=True)
    if failed or not np.isfinite(factor.diagonal()).all():
        return None
    if most_condition is None:
        return factor
    # With a unit diagonal, the norm of the inverse is what magnifies the errors of the entries.
    scaled = factor / np.sqrt(A.diagonal() + shift)[:, None]
    return factor if lapack.dpocon(scaled, 1.0, "L")[0] * most_condition > 1 else None


def _in_place(A: Array, B: Array, shifts: Array) -> Array:
    """As `solve_shifted`, with no copy. The diagonal and the lower triangle of `A` are kept."""
    diagonal = A.diagonal().copy()
    if len(shifts) > 1:
        solutions = _by_reduction(A, B, shifts, None, overwrite=True)
    else:
        np.fill_diagonal(A, diagonal + shifts[0])
        factor, failed = lapack.dpotrf(A.T, lower=True, clean=False, overwrite_a=True)
        solutions = lapack.dpotrs(factor, B, lower=True)[0].T * (np.nan if failed else 1.0)
    np.fill_diagonal(A, diagonal)
    return solutions


def _by_reduction(
    A: Array, B: Array, shifts: Array, most_condition: float | None, overwrite: bool = False
) -> Array:
    """Solve by Householder tridiagonalisation. NaN for a shift past `most_condition`."""
    n = len(A)
    packed, diagonal, off_diagonal, scalars, _ = lapack.dsytrd(
        A.T, lower=True, lwork=_PANEL * n, overwrite_a=overwrite
    )
    # The reflectors start in the second row. This view skips the first without a copy.
    reflectors = packed.ravel("F")[1 : 1 + n * (n - 1)].reshape((n, n - 1), order="F")

    def reflect(vectors: Array, trans: str) -> Array:
        # With little room LAPACK takes the reflections one at a time, which suits few vectors.
        count = vectors.shape[1]
        room = count if count <= 2 * _PANEL else _PANEL * count + 65 * 64
        vectors[1:] = lapack.dormqr("L", trans, reflectors, scalars, vectors[1:], room)[0]
        return vectors

    if most_condition is not None:
        spectrum = lapack.dsterf(diagonal, off_diagonal)[0]
        usable = (spectrum[0] + shifts) * most_condition > spectrum[-1] + shifts
        shifts = np.where(usable, shifts, np.nan)
    solutions = _tridiagonal(diagonal, off_diagonal, reflect(np.array(B, order="F"), "T"), shifts)
    return reflect(solutions.reshape(-1, n).T, "N").T.reshape(solutions.shape)


def _by_lanczos(A: Array, b: Array, shifts: Array) -> tuple[Array | None, bool]:
    """The solutions (None if too slow to converge), and whether to try the next kernel too."""
    size, least, most = blas.dnrm2(b), float(shifts.min()), int(_WORTH_FINISHING * len(A))
    if size == 0:
        return np.zeros((len(shifts), 1, len(b))), True
    basis, diagonal, off_diagonal = np.empty((most + 1, len(b))), np.empty(most), np.empty(most)
    basis[0] = b / size
    rounding = _EPS * A.trace() / len(A) ** 0.5
    negligible = _TOLERANCE * len(b) ** 0.5 * float(basis[0].std())
    # For the least shift, which converges last: ‖residual‖/‖b‖, and a bound below on ‖x‖/‖b‖.
    residual, solution_norm, pivot, beta = 1.0, 0.0, 1.0, 0.0
    for k in range(most):
        known, last = basis[: k + 1].T, basis[k]
        vector = blas.dsymv(1.0, A.T, last, -beta, basis[k and k - 1])
        diagonal[k] = middle = blas.ddot(last, vector)
        blas.daxpy(last, vector, a=-middle)
        # Without this, rounding brings back the directions that are already solved.
        blas.dgemv(-1.0, known, vector @ known, 1.0, vector, overwrite_y=True)
        pivot = middle + least - beta * beta / pivot
        if not pivot > 0:
            break
        off_diagonal[k] = beta = blas.dnrm2(vector)
        solution_norm += residual * residual / pivot
        residual *= beta / pivot
        tolerance = max(rounding * solution_norm, negligible)
        if k == most // 2 and residual > _GIVE_UP * tolerance:
            break
        if residual <= tolerance:
            first = size * np.eye(k + 1, 1)
            small = _tridiagonal(diagonal[: k + 1], off_diagonal[:k], first, shifts)
            # A narrower kernel needs more steps, unless it was the least eigenvalue and not the
            # shift that ended these: that only grows.
            hopeful = k < _WORTH_STARTING * len(A) or beta > 10 * least
            return (small[:, 0] @ known.T)[:, None], hopeful
        np.divide(vector, beta, out=basis[k + 1])
    return None, False


def _tridiagonal(diagonal: Array, off_diagonal: Array, B: Array, shifts: Array) -> Array:
    """Solve (T + sI)x = b for each shift s and column b. NaN where not positive definite."""
    solutions = np.full((len(shifts), B.shape[1], len(diagonal)), np.nan)
    if len(diagonal) == 1:
        return B.T / (diagonal + shifts[:, None, None])
    for index, shifted in enumerate(diagonal + shifts[:, None]):
        *_, solution, failed = lapack.dptsv(shifted, off_diagonal, B)
        if not failed:
            solutions[index] = solution.T
    return solutions
