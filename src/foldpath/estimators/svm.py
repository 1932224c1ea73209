"""A linear support vector machine for two classes."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.estimators.base import Estimator, Interval
from foldpath.solvers.svm import Descent, fit_steepness, train_svm

_LARGEST = 1e120


class LinearSVM(ClassifierMixin, Estimator):
    """Minimises ½‖w‖² + C Σ max(0, 1 - yᵢ(wᵀxᵢ + b)) by subgradient descent.

    The second of the two classes is y = +1, and a point on the boundary belongs to it. The
    intercept b is not penalised. Where a whole interval of b is best, it takes the middle.
    With more columns than rows, one step that solves the dual problem is usually enough.

    Parameters
    ----------
    C : float
        The weight of the hinge loss. A larger C regularises less.
    tol : float
        Descent ends when its steps change the objective by less than this share of ‖w‖².
        The relative error of w is then about its square root.
    max_iter : int
        The most steps. Reaching it gives a `ConvergenceWarning`.

    Attributes
    ----------
    classes_ : array of shape (2,)
    coef_ : array of shape (1, n_columns)
    intercept_ : array of shape (1,)
    objectives_ : array of shape (n_iter_ + 1,)
        The least objective up to each step. The last is that of `coef_` and `intercept_`.
    steepness_ : float
        The probability of the second class is 1 / (1 + exp(-`steepness_` · (wᵀx + b))).
    """

    constraints = {
        "C": [Interval(Real, 0, None, closed="neither")],
        "tol": [Interval(Real, 1e-15, 1, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(self, C: float = 1.0, *, tol: float = 1e-7, max_iter: int = 100_000) -> None:
        self.C = C
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `X` of shape (n_rows, n_columns) and two-valued labels of shape (n_rows,)."""
        X, y, _ = self._check_fit_input(X, y)
        self.classes_, signs, (descent,) = self.descents(X, y, [float(self.C)])
        self.coef_, self.intercept_ = descent.coef[None], np.array([descent.intercept])
        self.objectives_, self.n_iter_ = descent.objectives, len(descent.objectives) - 1
        self.steepness_ = fit_steepness(X @ descent.coef + descent.intercept, signs)
        return self

    def descents(
        self, X: Array, y: Array, costs: Sequence[float]
    ) -> tuple[Array, Array, list[Descent]]:
        """The classes, the labels as ±1 and a fit for each C, without changing the estimator."""
        classes, codes = np.unique(y, return_inverse=True)
        if (count := len(classes)) != 2:
            # scikit-learn's estimator checks look for the first sentence, word for word.
            found_classes = "1 class" if count == 1 else f"{count} classes"
            raise FoldpathError(
                f"Only binary classification is supported. The labels have {found_classes} "
                "and the linear SVM needs two; give it two-valued labels, or choose another model"
            )
        if (largest := np.abs(X).max()) > min(_LARGEST, _LARGEST / max(costs) ** 0.5):
            raise FoldpathError(
                f"values up to {largest:.3g} with C = {max(costs):.3g} would overflow the "
                "linear SVM; rescale the columns, or lower C"
            )
        signs = 2.0 * codes - 1
        found = list(train_svm(X, signs, costs, float(self.tol), int(self.max_iter)))
        if not all(each.converged for each in found):
            message = f"LinearSVM was still descending after {self.max_iter} steps; raise max_iter"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return classes, signs, found

    def decision_function(self, X: Any) -> Array:
        """wᵀx + b for each row."""
        X = self._check_predict_input(X)
        return X @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: Any) -> Array:
        """The class on each row's side of the boundary."""
        positive = self.decision_function(X) >= 0
        return self.classes_[positive.astype(np.intp)]

    def predict_proba(self, X: Any) -> Array:
        """Probabilities of shape (n_rows, 2), which are ½ on the boundary."""
        scores = self.decision_function(X)
        return expit(np.outer(scores, [-self.steepness_, self.steepness_]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
