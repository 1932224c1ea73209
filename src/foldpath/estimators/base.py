"""The estimators' base class, which checks their parameters and inputs.

This is the only module of the package that uses scikit-learn's private names. It has no public way
to declare the valid values of a parameter, yet searches read those to reject a bad candidate before
fitting. Nor has it a public check of `sample_weight`, whose errors its estimator checks expect.
"""

from typing import Any, ClassVar

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from foldpath.arrays import Array
from foldpath.errors import FoldpathError

__all__ = ["Estimator", "Interval", "StrOptions", "check_weights"]

MAX_ESTIMATORS = 100_000
"""The most members of an ensemble, whatever library it is from."""


class Estimator(BaseEstimator):
    """A scikit-learn estimator on dense float64 arrays.

    A subclass lists the valid values of its parameters in `constraints`, and inherits the rest.
    """

    constraints: ClassVar[dict[str, list[Any]]] = {}
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._parameter_constraints = cls._parameter_constraints | vars(cls).get("constraints", {})

    def _check_parameters(self) -> None:
        if not get_config()["skip_parameter_validation"]:
            self._validate_params()

    def _check_fit_input(
        self, X: Any, y: Any, sample_weight: Any = None, **options: Any
    ) -> tuple[Array, Array, Array | None]:
        """Check the parameters, and return `X`, `y` and the weights as arrays.

        The estimator's tags say whether `y` holds labels or numbers, and may have several columns.
        """
        self._check_parameters()
        tags = get_tags(self)
        numeric, several = tags.estimator_type == "regressor", tags.target_tags.multi_output
        X, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=numeric, multi_output=several, **options
        )
        if numeric:
            y = np.asarray(y, dtype=np.float64)
        else:
            check_classification_targets(y)
        return X, y, check_weights(sample_weight, X)

    def _check_predict_input(self, X: Any, **options: Any) -> Array:
        """Check that the estimator is fitted, and return `X` as an array with the same columns."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False, **options)


def check_weights(sample_weight: Any, X: Array) -> Array | None:
    """A non-negative float64 weight for each row of `X`, or None if none were given."""
    if sample_weight is None:
        return None
    weights: Array = _check_sample_weight(sample_weight, X, dtype=np.float64)
    if weights.min() < 0:
        raise FoldpathError("sample_weight has negative values; give a row 0 to leave it out")
    return weights
