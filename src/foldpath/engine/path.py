"""`Path`, which predicts for many candidates of an estimator from one fit, and its registry."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, Literal, Self

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from foldpath.arrays import Array
from foldpath.engine.parameters import Understood
from foldpath.errors import FoldpathError, first_line

type Candidate = Mapping[str, Any]
type Guarantee = Literal["exact", "converged", "ties"]
type Input = Literal["weights", "targets", "missing", "sparse", "unconverted"]

_BUILT_IN = "foldpath.paths"
_TESTED_SKLEARN = "1.10."
"""In another release the private names that paths use may be gone, which is no fault of theirs."""


class UnsupportedData(Exception):
    """Raised by `Path.fit` for data on which it would not match refitting. Says why."""


class UnsupportedKind(UnsupportedData):
    """A refusal of the kind of input, which other folds would meet too, so they are not tried."""


class Path(ABC):
    """Every candidate of one estimator, fitted to one training set at once.

    Parameters
    ----------
    estimator : estimator
        Unfitted, and holding the parameters that all the candidates share. Do not change it.
    candidates : sequence of mappings
        For each candidate, a valid value of every parameter in `sweeps`. They come in any order
        and may repeat.

    Attributes
    ----------
    sweeps : tuple of str
        The parameters that one fit covers. All others are looped around the path.
    guarantee : {"exact", "converged", "ties"}
        How the predictions relate to refitting each candidate: equal to rounding, equal to a refit
        that is run to convergence, or equal up to the breaking of ties. A "ties" path is taken
        only when the estimator has a `random_state` of None, or on request.
    accepts : set of {"weights", "targets", "missing", "sparse", "unconverted"}
        The input it takes beyond a finite float64 matrix and one unweighted target. With
        "unconverted" it gets data frames and arrays of any type as they are, and unchecked, to
        pass to the estimator's own `fit`.
    understands : mapping or None
        For a path of another library's estimator, the parameters that it sweeps, honours or may
        ignore. A candidate that sets any other is refitted. None stands for all.
    divisible : bool
        Whether workers may each take some of the folds although `fit_folds` shares work between
        them, because no prediction depends on that sharing.
    classes_ : array of shape (n_classes,)
        For a classifier, the sorted labels of the training rows. Set by `fit`.
    n_test_rows : int
        The number of rows being scored, of which `predict` may get a block at a time, or 0.
    """

    sweeps: ClassVar[tuple[str, ...]]
    guarantee: ClassVar[Guarantee] = "exact"
    accepts: ClassVar[frozenset[Input]] = frozenset()
    understands: ClassVar[Understood | None] = None
    divisible: ClassVar[bool] = False
    classes_: Array
    n_test_rows = 0

    def __init__(self, estimator: BaseEstimator, candidates: Sequence[Candidate]) -> None:
        self.estimator = estimator
        self.candidates = candidates

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        """Why this candidate must be refitted instead, or None if the path reproduces it."""
        return None

    @classmethod
    def convergence(cls, estimator: BaseEstimator) -> Candidate:
        """The parameters that run a refit to convergence, to check a "converged" path against."""
        tight = {"tol": 1e-12, "max_iter": 1_000_000}
        return {name: value for name, value in tight.items() if hasattr(estimator, name)}

    @abstractmethod
    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        """Fit all the candidates, without changing `X` or `y`. May raise `UnsupportedData`."""

    def fit_folds(
        self, X: Array, y: Array, weights: Array | None, trains: Sequence[Array]
    ) -> Iterator[Self]:
        """Yield a fitted path for each set of training rows. Override it to share work."""
        for rows in trains:
            own = None if weights is None else weights[rows]
            yield copy(self).fit(take_rows(X, rows), y[rows], own)

    def leave_one_out(self, X: Array, y: Array, weights: Array | None = None) -> Array:
        """Each row's prediction by the fit to all the others. Override it with a closed form."""
        raise UnsupportedData("the path has no closed form for leaving out a row")

    def predict(self, X: Array) -> Array:
        """Predictions of shape (n_candidates, n_rows) or (n_candidates, n_rows, n_targets).

        Unless overridden, the most probable class.
        """
        return self.classes_[self.predict_proba(X).argmax(axis=-1)]

    def predict_proba(self, X: Array) -> Array:
        """Probabilities of shape (n_candidates, n_rows, n_classes), ordered as `classes_`."""
        raise NotImplementedError

    def decision_function(self, X: Array) -> Array:
        """The estimator's decision values, with a leading axis of candidates."""
        raise NotImplementedError

    def solution(self, position: int) -> Mapping[str, Any]:
        """One candidate's fitted attributes, from which the estimator's `warm_start` carries on.

        A "converged" path gives them, so that a refit which runs out of iterations can be finished.
        """
        return {}

    def values(self, name: str) -> Array:
        """Each candidate's value of one swept parameter, of shape (n_candidates,)."""
        return np.array([candidate[name] for candidate in self.candidates])


def take_rows(X: Any, rows: Array | slice) -> Any:
    """Select rows of an array, data frame, sparse matrix or list."""
    return X[rows] if type(X) is np.ndarray else _safe_indexing(X, rows)


def check_weights(weights: Array | None) -> None:
    """Refuse weights that no solver can use."""
    if weights is not None and not (weights.min() >= 0 and weights.any()):
        raise UnsupportedData("the sample weights are negative, or all zero")


def is_fault(path_type: type[Path] | None, error: Exception) -> bool:
    """Whether an error is a bug in a built-in path, unless an ordinary fit fails too.

    Refusals are not, nor is anything that a user's path raises.
    """
    if path_type is None or isinstance(error, UnsupportedData | FoldpathError | MemoryError):
        return False
    return _is_built_in(path_type) and (path_type.understands is None or _sklearn_is_tested())


def refit_reason(error: Exception) -> str:
    """An error as the reason for refitting."""
    deliberate = isinstance(error, UnsupportedData | FoldpathError)
    return first_line(error) if deliberate else f"{type(error).__name__}: {first_line(error)}"


@contextmanager
def as_bad_input() -> Iterator[None]:
    """For running the user's objects and settings alone, whose errors are no fault of a path."""
    try:
        yield
    except Exception as error:
        raise FoldpathError(first_line(error)) from error


def _is_built_in(path_type: type[Path]) -> bool:
    return path_type.__module__.startswith(_BUILT_IN)


def _sklearn_is_tested() -> bool:
    return bool(sklearn.__version__.startswith(_TESTED_SKLEARN))


_registered: dict[type, type[Path]] = {}


def register_path[PathType: type[Path]](*estimator_types: type) -> Callable[[PathType], PathType]:
    """Class decorator that makes a `Path` the solver for these exact estimator types.

    A subclass of the estimator does not inherit the path, because it may fit differently.
    """

    def register(path_type: PathType) -> PathType:
        if not issubclass(path_type, Path) or not hasattr(path_type, "sweeps"):
            raise TypeError(f"{path_type.__name__} must subclass Path and name its `sweeps`")
        built_in = _is_built_in(path_type)
        for each in estimator_types:
            if not (built_in and each in _registered):  # a user's path replaces a built-in one
                _registered[each] = path_type
        return path_type

    return register


def path_for(estimator_type: type) -> type[Path] | None:
    """The path registered for an estimator type, if any."""
    _import_paths(estimator_type.__name__)
    return _registered.get(estimator_type)


def registered_paths() -> Mapping[type, type[Path]]:
    """The path for each estimator type that has one."""
    _import_paths(None)
    return _registered


@cache
def _import_paths(name: str | None) -> None:
    """Import the built-in paths for estimators of this name or, with None, all of them."""
    for module, names in import_module(_BUILT_IN).MODULES.items():
        if name is None or name in names:
            try:
                import_module(f"{_BUILT_IN}.{module}")
            except ImportError as error:
                if _sklearn_is_tested() or not (error.name or "").startswith("sklearn."):
                    raise
