"""The path over the penalty and the kernel's width of Gaussian kernel ridge."""

from typing import Self

from foldpath.arrays import Array
from foldpath.engine.path import Path, check_weights, register_path
from foldpath.estimators.kernel_ridge import GaussianKernelRidge, rates_of
from foldpath.solvers.kernel_ridge import (
    gaussian_values,
)


@register_path(GaussianKernelRidge)
class GaussianKernelRidgePath(Path):
    """One matrix of distances for every σ, and one reduction of each kernel for every γ."""

    sweeps = ("gamma", "sigma")
    accepts = frozenset({"weights", "targets"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        check_weights(weights)
        gammas, sigmas = self.values("gamma"), self.values("sigma")
        self.expansion = self.estimator.expansion(X, y, weights, gammas, sigmas)
        self.rates, self.flat = rates_of(sigmas), y.ndim == 1
        return self

    def predict(self, X: Array) -> Array:
        values = gaussian_values(self.expansion, self.rates, X)
        return values[..., 0] if self.flat else values
