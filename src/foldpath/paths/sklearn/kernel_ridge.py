"""The path over `alpha` and `gamma` of scikit-learn's kernel ridge."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import pairwise_kernels

from foldpath.arrays import Array, row_blocks
from foldpath.engine.parameters import understood
from foldpath.engine.path import Candidate, Path, UnsupportedData, check_weights, register_path
from foldpath.solvers.kernel_ridge import (
    Expansion,
    expand,
    gaussian_ridge,
    gaussian_values,
    kernel_ridge,
    rounding_of,
    sharing,
)
from foldpath.solvers.shifted import SmoothFirst


@register_path(KernelRidge)
class SklearnKernelRidgePath(Path):
    """One reduction of the kernel matrix of each `gamma`, for every `alpha`."""

    sweeps = ("alpha", "gamma")
    understands = understood(
        "alpha gamma degree coef0 kernel_params",
        kernel="linear rbf laplacian cosine chi2 poly polynomial additive_chi2 sigmoid precomputed",
    )
    accepts = frozenset({"weights", "targets"})

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        kernel = estimator.kernel
        if kernel in ("poly", "polynomial"):
            if estimator.degree % 1 or estimator.coef0 < 0:
                return "this polynomial kernel is not positive semidefinite"
        elif kernel not in ("linear", "rbf", "laplacian", "cosine", "chi2"):
            return f"kernel={kernel!r} is not known to be positive semidefinite"
        if np.ndim(candidate["alpha"]):
            return "alpha is an array"
        if candidate["gamma"] is None and kernel == "chi2":
            return "the chi2 kernel has no default gamma"
        return (
            "without a penalty the solution may not be unique" if not candidate["alpha"] else None
        )

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        check_weights(weights)
        Y, self.flat = y.reshape(len(X), -1), y.ndim == 1
        alphas = self.values("alpha").astype(float)
        gammas = [1 / X.shape[1] if each is None else each for each in self.values("gamma")]
        self.gammas = np.array(gammas, dtype=float)
        if self.estimator.kernel in ("linear", "cosine"):
            self.gammas[:] = 0
        if self.estimator.kernel == "rbf":
            _check_alphas(alphas, np.ones(len(X)), weights)
            self.expansion = gaussian_ridge(X, Y, weights, alphas, self.gammas, False)
            return self
        dual, solver = np.empty((len(alphas), Y.shape[1], len(X))), SmoothFirst()
        for gamma, members in sharing(self.gammas):
            K = self._kernel(X, X, gamma)
            _check_alphas(alphas[members], K.diagonal(), weights)
            dual[members] = kernel_ridge(K, Y, weights, alphas[members], False, solver)[0]
        self.expansion = Expansion(X, dual, np.zeros(dual.shape[:2]))
        return self

    def predict(self, X: Array) -> Array:
        centres, dual, _ = self.expansion
        if self.estimator.kernel == "rbf":
            values = gaussian_values(self.expansion, self.gammas, X)
        else:
            values = np.empty((len(dual), len(X), dual.shape[1]))
            for block in row_blocks(len(X), len(centres)):
                for gamma, members in sharing(self.gammas):
                    kernel = self._kernel(X[block], centres, gamma)
                    values[members, block] = expand(kernel, dual[members])
        return values[..., 0] if self.flat else values

    def _kernel(self, X: Array, centres: Array, gamma: float) -> Array:
        own = self.estimator
        return pairwise_kernels(
            X,
            centres,
            own.kernel,
            filter_params=True,
            gamma=gamma,
            degree=own.degree,
            coef0=own.coef0,
        )


def _check_alphas(alphas: Array, diagonal: Array, weights: Array | None) -> None:
    if not alphas.min() > rounding_of(diagonal, weights):
        raise UnsupportedData("an alpha is lost in the rounding of the kernel matrix")
