"""Every number of neighbours, and both weightings, from one query of scikit-learn's k-NN.

The neighbours for k are the first k of a longer list, unless the k-th ties with the next. Which of
those scikit-learn keeps depends on k. If their targets differ, it is asked again for that query and
that k. In its brute-force search the rounding depends on the other queries too, so there such a tie
is refused unless the coordinates are whole numbers, which leave nothing to round.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics._pairwise_distances_reduction import ArgKmin
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neighbors._base import _get_weights
from sklearn.utils import check_array
from sklearn.utils._openmp_helpers import _openmp_effective_n_threads
from sklearn.utils.extmath import weighted_mode

from foldpath.arrays import Array, row_blocks
from foldpath.engine.parameters import understood
from foldpath.engine.path import Candidate, UnsupportedData, register_path
from foldpath.paths.native.neighbors import SharedSearchPath
from foldpath.solvers.neighbors.pairs import Fold
from foldpath.solvers.neighbors.search import NeighborSearch

_SPARE = 8
"""Neighbours beyond the largest k, to see where a tie with the last one ends."""
_CLOSE, _CLOSE_IN_FLOAT32 = 1e-10, 1e-5
_TRUE_METRICS = (
    *("euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev", "infinity", "minkowski", "p"),
    *("seuclidean", "mahalanobis", "haversine", "hamming", "canberra", "jaccard", "rogerstanimoto"),
)
"""Without the triangle inequality a tree misses neighbours, and which ones depends on k."""


@register_path(KNeighborsClassifier, KNeighborsRegressor)
class KNeighborsPath(SharedSearchPath):
    """Running votes, or running means, along each query's neighbours."""

    sweeps = ("n_neighbors", "weights")
    understands = understood(
        "n_neighbors leaf_size p metric_params n_jobs",
        weights="uniform distance",
        algorithm="auto ball_tree kd_tree brute",
        metric=" ".join(_TRUE_METRICS) + " braycurtis correlation cosine dice nan_euclidean "
        "precomputed pyfunc russellrao sokalmichener sokalsneath sqeuclidean yule",
    )
    accepts = frozenset({"targets", "sparse", "unconverted"})

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        if callable(candidate["weights"]):
            return "a function may weigh each number of neighbours in its own way"
        if candidate["n_neighbors"] is None:
            return "n_neighbors is not set"
        return "the distances are precomputed" if estimator.metric == "precomputed" else None

    def fit(self, X: Any, y: Array, weights: Array | None = None) -> Self:
        X, ks = _numbers(X), self.values("n_neighbors")
        if ks.max() > len(y):
            raise UnsupportedData("n_neighbors is more than the training rows")
        by_distance = np.array([each["weights"] == "distance" for each in self.candidates])
        # From half the rows up, algorithm="auto" gives up its tree.
        many = (ks >= len(y) // 2) & (self.estimator.algorithm == "auto")
        self.parts = [
            (_Part(self.estimator, X, y, ks[chosen], by_distance[chosen], self.fold), chosen)
            for chosen in (many, ~many)
            if chosen.any()
        ]
        if is_classifier(self.estimator):
            self.classes_ = self.parts[0][0].model.classes_
        return self

    def predict(self, X: Any) -> Array:
        if not is_classifier(self.estimator):
            return self._gather(_Part.means, X)
        return self._gather(_Part.labels, X)

    def predict_proba(self, X: Any) -> Array:
        return self._gather(_Part.means, X)

    def _gather(self, method: Any, X: Any) -> Array:
        X = _numbers(X)
        n_test_rows = max(self.n_test_rows, X.shape[0])
        predictions = [method(part, X, n_test_rows) for part, _ in self.parts]
        if len(predictions) == 1:
            return predictions[0]
        order = np.concatenate([np.flatnonzero(chosen) for _, chosen in self.parts])
        return np.concatenate(predictions)[order.argsort()]


class _Part:
    """The candidates for which scikit-learn would search in the same way."""

    def __init__(
        self,
        estimator: BaseEstimator,
        X: Any,
        y: Array,
        ks: Array,
        by_distance: Array,
        fold: Fold | None,
    ) -> None:
        self.ks, self.by_distance = ks, by_distance
        self.model = model = clone(estimator).set_params(n_neighbors=int(ks.max()), weights=None)
        model.fit(X, y)
        self.n_classes = len(getattr(model, "classes_", ()))
        self.shape = (self.n_classes,) if self.n_classes else y.shape[1:]
        self.targets = model._y.reshape(len(y), -1)
        self.length = min(len(y), int(ks.max()) + _SPARE)
        self.has_tree = model._fit_method != "brute"
        if self.has_tree and model.effective_metric_ not in _TRUE_METRICS:
            raise UnsupportedData("with this metric a tree's neighbours may depend on their number")
        euclidean = model.effective_metric_ in ("euclidean", "l2")
        own_search = euclidean and (self.has_tree or _is_dense_float64(X))
        self.search = (
            NeighborSearch(np.asarray(X, float), self.length, fold) if own_search else None
        )
        self.unrounded = euclidean and not self.has_tree and _is_whole(X)
        coarse = X.dtype == np.float32 and not (self.has_tree or euclidean)
        self.close = _CLOSE_IN_FLOAT32 if coarse else _CLOSE

    def means(self, X: Any, n_test_rows: int) -> Array:
        """Each class's share, or the mean target, of shape (n_candidates, n_rows, ...)."""
        width = self.n_classes or self.targets.shape[1]
        means = np.empty((len(self.ks), X.shape[0], width))
        for block in row_blocks(X.shape[0], self.length * width):
            queries, out = X[block], means[:, block]
            distances, rows = self._nearest(queries)
            if not np.isfinite(distances).all():
                raise UnsupportedData("some distances are not finite")
            for weighted in np.unique(self.by_distance):
                chosen = self.by_distance == weighted
                out[chosen] = self._running(distances, rows, self.ks[chosen], weighted)
            for k, tied in self._ties(distances, rows):
                again = self._search_again(queries[tied], k, n_test_rows)
                for each in np.flatnonzero(self.ks == k):
                    out[each, tied] = self._running(*again, np.array([k]), self.by_distance[each])
        return means.reshape(*means.shape[:2], *self.shape)

    def labels(self, X: Any, n_test_rows: int) -> Array:
        """The winning classes, of shape (n_candidates, n_rows)."""
        shares = self.means(X, n_test_rows)
        labels = self.model.classes_[shares.argmax(axis=-1)]
        for each in np.flatnonzero(self.by_distance):
            # Weighted votes this level are decided by the order in which they are added.
            leading = shares[each] >= shares[each].max(axis=-1, keepdims=True) - self.close
            if (level := leading.sum(axis=-1) > 1).any():
                distances, rows = self._search_again(X[level], int(self.ks[each]), n_test_rows)
                weights = _get_weights(distances, "distance")
                codes, _ = weighted_mode(self.targets[rows, 0], weights, axis=1)
                labels[each, level] = self.model.classes_[codes.ravel().astype(np.intp)]
        return labels

    def _nearest(self, X: Any) -> tuple[Array, Array]:
        """The distances and rows that scikit-learn would find, up to the order of ties."""
        if not (self.search and (self.has_tree or _is_dense_float64(X))):
            return self.model.kneighbors(X, self.length)
        distances, rows = self.search.nearest(X)
        if not (self.has_tree or (self.unrounded and _is_whole(X))):
            # Its brute force expands the square. Where that loses digits, only it has its answer.
            sizes = (np.linalg.norm(X, axis=1) + distances[:, -1]) ** 2
            errors = 4 * (X.shape[1] + 2) * np.finfo(float).eps * sizes
            if (rough := ~(errors < self.close * distances[:, 0] ** 2)).any():
                distances[rough], rows[rough] = self.model.kneighbors(X[rough], self.length)
        return distances, rows

    def _running(self, distances: Array, rows: Array, ks: Array, weighted: bool) -> Array:
        """The weighted mean over the first k neighbours, of shape (n_ks, n_test_rows, width)."""
        rows = rows.T[: ks.max()]
        if self.n_classes:
            values = np.zeros((*rows.shape, self.n_classes))
            np.put_along_axis(values, self.targets[rows], 1, axis=2)
        else:
            values = self.targets[rows].astype(float, order="C")
        if not weighted:
            return _totals(values, ks) / ks[:, None, None]
        weights = _get_weights(distances, "distance").T[: len(rows), :, None]
        totals = _totals(values * weights, ks)
        if self.n_classes:
            return totals / totals.sum(axis=-1, keepdims=True)
        return totals / weights.cumsum(axis=0)[ks - 1]

    def _ties(self, distances: Array, rows: Array) -> Iterator[tuple[int, Array]]:
        """Each k that cuts through a run of tied neighbours with different targets, and where."""
        linked = np.empty(distances.shape, dtype=bool)  # each neighbour, to the next
        linked[:, :-1] = np.diff(distances) <= self.close * distances[:, 1:]
        linked[:, -1] = False
        queries = np.flatnonzero(linked.any(axis=1))
        linked, targets = linked[queries], self.targets[rows[queries]]
        runs = (np.cumsum(~linked) - ~linked.ravel()).reshape(linked.shape)
        mixed = np.zeros(linked.size, dtype=bool)
        differing = linked[:, :-1] & (targets[:, 1:] != targets[:, :-1]).any(axis=-1)
        mixed[runs[:, :-1][differing]] = True
        if self.length < len(self.targets):  # the last run may go on out of sight
            mixed[runs[:, -1]] = True
        cut = linked & mixed[runs]
        for k in np.unique(self.ks).tolist():
            if cut[:, k - 1].any():
                yield k, queries[cut[:, k - 1]]

    def _search_again(self, X: Any, k: int, n_test_rows: int) -> tuple[Array, Array]:
        """The distances and rows that scikit-learn finds for `X`, as part of a larger query."""
        if self.has_tree:
            distinct, repeats = np.unique(X, axis=0, return_inverse=True)
            distances, rows = self.model._tree.query(distinct, k)
            return distances[repeats], rows[repeats]
        if not (self.unrounded and _is_whole(X)):
            raise UnsupportedData("brute force settles tied neighbours in a way that depends on k")
        points = self.model._fit_X
        if not ArgKmin.is_usable_for(X, points, "euclidean"):
            return self.model.kneighbors(X, k)
        # Its threads share out the queries if they are many, and otherwise the training rows.
        many = 4 * get_config()["pairwise_dist_chunk_size"] * _openmp_effective_n_threads()
        strategy = "parallel_on_X" if n_test_rows > min(many, len(points)) else "parallel_on_Y"
        return ArgKmin.compute(X, points, k, "euclidean", strategy=strategy, return_distance=True)


def _totals(values: Array, ks: Array) -> Array:
    """The sums of the first k `values`, which are overwritten. `cumsum` is slow along this axis."""
    for before, own in pairwise(values):
        own += before
    return values[ks - 1]


def _numbers(X: Any) -> Any:
    """`X` in the type that scikit-learn would search, since that decides how it breaks ties."""
    try:
        return check_array(X, accept_sparse="csr", order="C")
    except (TypeError, ValueError) as error:
        raise UnsupportedData("the input is not a matrix of finite numbers") from error


def _is_dense_float64(X: Any) -> bool:
    return not issparse(X) and X.dtype == np.float64


def _is_whole(X: Any) -> bool:
    """Whether every squared distance is a whole number that a float holds exactly."""
    if issparse(X) or (X[:1] % 1).any():  # the first row settles it for most tables
        return False
    X = X.astype(float, copy=False)
    return bool((X.round() == X).all() and abs(X).max() < 2**24 / X.shape[1] ** 0.5)
