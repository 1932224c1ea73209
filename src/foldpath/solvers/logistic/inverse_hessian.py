"""L-BFGS for the penalised log loss, preconditioned by as much of the Hessian as repays its cost.

With n rows, p columns and k classes a gradient costs npk. So does the Hessian's diagonal, while its
block for each class costs np²k and the whole of it np²k². One of those three, formed at some
earlier point and scaled to the present curvature, is the initial matrix of limited-memory BFGS. The
choice affects only the number of steps, never the solution.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.solvers.logistic.log_loss import LogLoss
from foldpath.solvers.shifted import cholesky

OVERFLOW = "the log loss overflows; rescale the columns"

_MOST_CELLS = 2**24
_MEMORY = 16
_CHEAP, _NEARLY_FREE = 3.0, 1.5
"""Costs, in steps, below which a preconditioner is used at once, and redone each penalty."""
_SAVED = 0.5
"""The share of the last penalty's steps that a fresh preconditioner may save on the next."""
_MOST_LATER = 8
"""The most later penalties that one preconditioner is expected to serve."""
_LEAST_FLOAT32_PIVOT = 1e-5
"""The share of its diagonal entry below which single precision leaves a pivot too few digits."""
_TINY = np.finfo(float).tiny


class _Preconditioner(NamedTuple):
    form: Callable[[], Array]
    cost: float
    """What forming and factoring it costs, in steps."""


class InverseHessian:
    """An estimate of the inverse Hessian. Its preconditioner starts cheap and is only upgraded."""

    def __init__(self, loss: LogLoss) -> None:
        self.loss, self.choices = loss, _preconditioners(loss)
        self.choice = max(
            at for at, each in enumerate(self.choices) if each.cost < _CHEAP or not at
        )
        self.formed: Array | None = None
        self.curvature = 1.0
        self.later = 0
        """The number of penalties still to come."""
        self.steps = 0
        self.moves, self.changes = np.zeros((2, _MEMORY, loss.shape[0] * loss.shape[1]))
        self.count, self.products = 0, np.zeros(_MEMORY)
        self.inverse = np.zeros((_MEMORY, _MEMORY))
        """The inverse of the triangle of products of each move with its own and later changes."""

    @property
    def cost(self) -> float:
        return self.choices[self.choice].cost

    @property
    def complete(self) -> bool:
        """Whether the preconditioner is the whole Hessian."""
        return self.factors.ndim == 3 and len(self.factors) == 1

    def start(self, l2: Array) -> None:
        """Begin a new penalty, whose Hessian is the diagonal `l2`."""
        self.l2, self.patience = l2, _MEMORY + self.cost
        self.renewed = False
        self._factor(renew=self.cost < max(_NEARLY_FREE, _SAVED * self.steps))
        self.steps = 0

    def improve(self, steps_taken: int, steps_left: float) -> bool:
        """Recompute or upgrade the preconditioner if that should pay. Return whether it did."""
        # A part of the Hessian is slow until BFGS has learned the rest, which renewal forgets.
        if steps_taken < max(self.cost / 4, 1 if self.complete else 4):
            return False
        better, wanted = self.choice + 1, steps_left >= self.cost + 3
        gain = steps_left
        if not self.choice:  # the later penalties gain from leaving the diagonal too
            gain += _SAVED * (self.steps + steps_left) * min(self.later, _MOST_LATER)
        if better < len(self.choices) and gain > self.choices[better].cost + 5:
            # Slow progress may only mean that the blocks were formed far from here.
            self.choice += self.renewed or not self.choice
        elif wanted and (self.complete or steps_taken > self.patience):
            self.patience *= 2
        else:
            return False
        self.renewed = self.choice < better
        self._factor(renew=True)
        return True

    def update(self, move: Array, change: Array) -> None:
        """Add a BFGS correction pair: a move, and the change in the gradient over it."""
        if not (product := float(np.vdot(move, change))) > 0:
            return
        at, self.count = self.count % _MEMORY, self.count + 1
        self.moves[at], self.changes[at], self.products[at] = move.ravel(), change.ravel(), product
        used = slice(self.count)
        inverse = self.inverse[used, used]
        inverse[at] = inverse[:, at] = 0
        inverse[:, at] = inverse @ (self.moves[used] @ self.changes[at]) / -product
        inverse[at, at] = 1 / product
        if not self.complete:
            self.scale = product / float(np.vdot(change, self._solve(change)))

    def step(self, gradient: Array) -> Array:
        """The quasi-Newton step, by L-BFGS's two-loop recursion written as triangular solves."""
        self.steps += 1
        if not self.count:
            return self._solve(gradient)
        used = slice(self.count)
        moves, changes, inverse = self.moves[used], self.changes[used], self.inverse[used, used]
        shares = inverse @ (moves @ gradient.ravel())
        step = self._solve(gradient - (shares @ changes).reshape(gradient.shape)).ravel()
        step *= self.scale
        step += (shares * self.products[used] - changes @ step) @ inverse @ moves
        return step.reshape(gradient.shape)

    def _factor(self, renew: bool) -> None:
        self.count, self.scale = 0, 1.0
        curvature = self.loss.curvature() + _TINY
        if renew or self.formed is None:
            self.formed, self.single = self.choices[self.choice].form(), self.loss.single
        else:
            self.formed *= curvature / self.curvature
        self.curvature = curvature
        if self.formed.ndim == 2:
            self.factors = self.formed + (self.l2 + _TINY)
            return
        l2 = np.resize(self.l2, self.formed.shape[1])
        factors = [damped_factor(each, l2) for each in self.formed]
        pivots = np.square([each.diagonal() for each in factors])
        if self.single and (pivots < _LEAST_FLOAT32_PIVOT * self.formed.diagonal(0, 1, 2)).any():
            self.loss.use_float64()
            self._factor(renew=True)
        elif len(factors) == 1:
            self.factors = factors[0].T[None]
        else:  # one product with all the inverses is quicker than a solve with each factor
            self.factors = np.array([lapack.dtrtri(each, lower=True)[0] for each in factors])

    def _solve(self, gradient: Array) -> Array:
        if self.factors.ndim == 2:
            step = gradient / self.factors
        elif self.complete:
            half = blas.dtrsv(self.factors[0].T, gradient.ravel(), lower=True)
            step = blas.dtrsv(self.factors[0].T, half, lower=True, trans=True)
            step = step.reshape(gradient.shape)
        else:
            step = np.vecmat(np.matvec(self.factors, gradient), self.factors)
        if len(step) > 1:
            step -= step.sum(axis=0) / len(step)
        return step


def damped_factor(matrix: Array, l2: Array) -> Array:
    """Rounding can leave the matrix indefinite, which a slightly larger diagonal cures."""
    diagonal = np.abs(matrix.diagonal()) + l2
    for damping in (1e-14, 1e-12, 1e-10, 1e-7, 1e-3, 1e3):
        if (factor := cholesky(matrix, l2 + damping * diagonal + _TINY)) is not None:
            return factor
    raise FoldpathError(OVERFLOW)


def _preconditioners(loss: LogLoss) -> list[_Preconditioner]:
    """The preconditioners that fit in memory. The constants are rough times, in nanoseconds."""
    (count, width), n_rows = loss.shape, loss.n_rows
    size = count * width
    step = 5e4 + n_rows * (width / 7 + size / 22 + 6 * count) + 30 * size
    blocks = count * (3e4 + n_rows * width * (0.4 + width / 90) + width**3 / 40)
    # Twice over, since it also makes each step and each later penalty dearer.
    whole = 2 * (blocks + n_rows * size * (0.4 + size / 90) + size**3 / 40)
    choices = [_Preconditioner(loss.diagonal, 2.0)]
    if size * width <= _MOST_CELLS:
        choices.append(_Preconditioner(loss.class_blocks, blocks / step))
    if count > 1 and size**2 <= _MOST_CELLS // 4:
        choices.append(_Preconditioner(loss.hessian, whole / step))
    return choices
