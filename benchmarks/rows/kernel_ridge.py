"""Gaussian kernel ridge over a grid of penalties and widths."""

from importlib.resources import files

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

import foldpath
from benchmarks.race import Answer, Peer, Race, Run, row
from benchmarks.searches import Folds, searching, shuffled_folds
from foldpath.arrays import Array

_MSE = "neg_mean_squared_error"


@row("Kernel ridge, Boston, 337 rows, 15 γ × 13 σ, 5 folds")
def kernel_ridge_boston() -> Race:
    return _boston(own=False)


@row("Kernel ridge, Boston, 337 rows, 15 γ × 13 σ, 5 folds, with `GaussianKernelRidge`")
def kernel_ridge_boston_own() -> Race:
    return _boston(own=True)


@row("Kernel ridge, 2,000 rows, 20 γ × 3 σ, 5 folds")
def kernel_ridge_2000() -> Race:
    X, y = make_friedman1(2000, noise=1, random_state=0)
    gammas, sigmas = np.geomspace(1e-8, 1e-1, 20), np.array([0.5, 1, 2])
    return _race(X, y, gammas, sigmas, targets=(10, 10), tolerance=1e-6)


def _boston(own: bool) -> Race:
    table = np.genfromtxt(files("foldpath.data") / "bundled/boston.csv", delimiter=",", names=True)
    table = np.random.default_rng(0).permutation(table)[:337]
    X = np.column_stack([table[name] for name in table.dtype.names if name not in ("B", "MEDV")])
    gammas, sigmas = 2.0 ** np.arange(-40, -25), 2.0 ** np.arange(7, 13.5, 0.5)
    # Condition numbers reach 1e12, so the solvers agree to fewer digits. Our own estimator also
    # scales its penalty by each fold's size, which is 269 or 270.
    tolerance = 1e-3 if own else 1e-4
    return _race(X, table["MEDV"], gammas, sigmas, targets=(25, 6), tolerance=tolerance, own=own)


def _race(
    X: Array,
    y: Array,
    gammas: Array,
    sigmas: Array,
    targets: tuple[float, float],
    tolerance: float,
    own: bool = False,
) -> Race:
    folds = shuffled_folds(len(y), 5)
    alphas, rates = gammas * np.mean([len(rows) for rows, _ in folds]), 0.5 / sigmas**2
    theirs = KernelRidge(kernel="rbf"), {"alpha": alphas, "gamma": rates}
    ours = foldpath.GaussianKernelRidge(fit_intercept=False), {"gamma": gammas, "sigma": sigmas}
    search = foldpath.PathSearchCV(*(ours if own else theirs), cv=folds, scoring=_MSE)
    grid_search = GridSearchCV(*theirs, cv=folds, scoring=_MSE)
    return Race(
        searching(search, X, y),
        [
            Peer("`GridSearchCV`", searching(grid_search, X, y), targets[0], tolerance),
            Peer("himalaya", _himalaya(X, y, alphas, rates, folds), targets[1], tolerance),
        ],
    )


def _himalaya(X: Array, y: Array, alphas: Array, rates: Array, folds: Folds) -> Run:
    def run() -> Answer:
        from himalaya.kernel_ridge import KernelRidgeCV

        fits = [
            KernelRidgeCV(alphas, kernel="rbf", kernel_params={"gamma": rate}, cv=folds).fit(X, y)
            for rate in rates
        ]
        best = int(np.argmax([fit.cv_scores_[0] for fit in fits]))
        penalty = int(np.abs(np.log(alphas / fits[best].best_alphas_[0])).argmin())
        return Answer(penalty * len(rates) + best, -fits[best].cv_scores_[0])

    return run
