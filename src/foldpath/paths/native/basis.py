"""Every degree of a basis from one orthogonalisation."""

from typing import Self

from foldpath.arrays import Array
from foldpath.engine.path import Path, UnsupportedData, register_path
from foldpath.estimators.basis import BasisRegressor
from foldpath.solvers.basis import fit_basis, is_nested


@register_path(BasisRegressor)
class BasisPath(Path):
    """Each degree uses the first terms of the highest, so it shares that fit's factorisation."""

    sweeps = ("degree",)
    accepts = frozenset({"weights", "targets"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        basis, degrees = self.estimator.basis, self.values("degree")
        if not is_nested(basis, degrees, X):
            raise UnsupportedData("the terms of one degree are not the first terms of the next")
        self.fits = fit_basis(basis, degrees, X, y, weights)
        return self

    def predict(self, X: Array) -> Array:
        return self.fits.predict(X)
