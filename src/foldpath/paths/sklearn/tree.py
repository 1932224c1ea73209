"""Every depth of scikit-learn's trees."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import check_array, check_random_state

from foldpath.arrays import Array
from foldpath.engine.parameters import understood
from foldpath.engine.path import Candidate, register_path
from foldpath.paths.native.tree import DepthPath
from foldpath.solvers.tree import Criterion, find_leaves, grow_tree

# The values with which scikit-learn's tree of depth d is, up to ties, a deeper one cut at d.
_CUTTABLE = {
    "splitter": "best",
    "max_features": None,
    "max_leaf_nodes": None,
    "ccp_alpha": 0.0,
    "monotonic_cst": None,
}
# With these too, it is the tree that `grow_tree` grows several times sooner.
_PLAIN = {
    "min_samples_split": 2,
    "min_weight_fraction_leaf": 0.0,
    "min_impurity_decrease": 0.0,
    "class_weight": None,
}
_CRITERIA: dict[str, Criterion] = {
    "squared_error": "squared_error",
    "gini": "gini",
    "entropy": "entropy",
    "log_loss": "entropy",
}
_SKLEARN_RESOLUTION = 1e-7
_LARGEST_OFFSET = 1e3
"""scikit-learn does not centre the target, so a mean of more deviations than this moves splits."""


@register_path(DecisionTreeRegressor, DecisionTreeClassifier)
class DecisionTreePath(DepthPath):
    """scikit-learn's trees. Each cut is a tree that a fit could give, as its ties might fall."""

    understands = understood(
        "max_depth min_samples_split min_samples_leaf min_weight_fraction_leaf random_state "
        "max_leaf_nodes min_impurity_decrease ccp_alpha monotonic_cst",
        criterion="gini entropy log_loss squared_error absolute_error poisson",
        splitter="best random",
        max_features="sqrt log2",
        class_weight="balanced",
    )
    guarantee = "ties"
    accepts = frozenset({"weights", "targets", "missing", "sparse"})

    @classmethod
    def unsupported(cls, estimator: BaseEstimator, candidate: Candidate) -> str | None:
        if name := _departure(estimator, _CUTTABLE):
            return f"with this {name}, a shallow tree is not a cut of a deep one"
        return None

    def _grow(self, X: Any, y: Array, weights: Array | None, depth: int | None) -> None:
        if not is_classifier(self.estimator) and y.shape[1:] == (1,):
            self.target_shape = ()
        self.model = None
        if weights is not None or not self._is_plain(X, y):
            self.model = clone(self.estimator).set_params(max_depth=depth)
            tree = self.model.fit(X, y, sample_weight=weights).tree_
            splits = np.flatnonzero(tree.children_left >= 0)
            self.parent = np.full(tree.node_count, -1)
            self.parent[tree.children_left[splits]] = splits
            self.parent[tree.children_right[splits]] = splits
            self.depth = tree.compute_node_depths() - 1
            self.value = tree.value.reshape(tree.node_count, -1)
            return
        nodes = grow_tree(
            check_array(X, dtype=np.float32),
            self._coded(y),
            None,
            _CRITERIA[self.estimator.criterion],
            max_depth=depth,
            min_leaf=self.estimator.min_samples_leaf,
            # A fixed order would flatter a table whose useful columns come first.
            columns=check_random_state(self.estimator.random_state).permutation(X.shape[1]),
            resolution=_SKLEARN_RESOLUTION,
            min_variance=float(np.finfo(float).eps),
        )
        self._keep(nodes)

    def _is_plain(self, X: Any, y: Array) -> bool:
        tree = self.estimator
        return bool(
            tree.criterion in _CRITERIA
            and isinstance(tree.min_samples_leaf, int | np.integer)
            and not _departure(tree, _PLAIN)
            and not issparse(X)
            and np.isfinite(X).all()
            and (is_classifier(tree) or (abs(y.mean(0)) <= _LARGEST_OFFSET * y.std(0)).all())
        )

    def _leaves(self, X: Any) -> Array:
        if self.model is not None:
            return self.model.apply(X)
        return find_leaves(self.nodes, check_array(X, dtype="f4", ensure_all_finite="allow-nan"))


def _departure(estimator: BaseEstimator, expected: Candidate) -> str | None:
    """The first parameter that does not have its expected value."""
    different = (k for k, v in expected.items() if not np.array_equal(getattr(estimator, k), v))
    return next(different, None)
