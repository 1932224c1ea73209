"""Checks of the indices and shapes in a loaded estimator, before compiled code follows them.

Neither Numba nor scikit-learn's Cython checks bounds, so a damaged index would read stray memory or
loop for ever. Each check raises `ValueError`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from foldpath.arrays import Array


def require(holds: Any, what: str) -> None:
    """Refuse an estimator of which `what` is not as fitting leaves it."""
    if not holds:
        raise ValueError(f"damaged {what}")


def check_range(indices: Array, stop: int, what: str) -> None:
    """Require whole numbers from 0 to below `stop`."""
    require(indices.dtype.kind in "iu" and ((indices >= 0) & (indices < stop)).all(), what)


def check_nodes(splits: Array, left: Array, right: Array, feature: Array, n_columns: int) -> None:
    """Require that each split reads a column and leads to later nodes, so every descent ends."""
    require(left.ndim == 1 and len(left), "tree")
    require(splits.shape == left.shape == right.shape == feature.shape, "tree")
    at = np.flatnonzero(splits)
    for children in (left[at], right[at]):
        check_range(children, len(left), "tree nodes")
        require((children > at).all(), "tree nodes")
    check_range(feature[at], n_columns, "tree columns")


def check_own(name: str, estimator: Any) -> None:
    """Check one of foldpath's estimators, given its stable name. It may be unfitted."""
    if name in _CHECKS and any(key.endswith("_") for key in vars(estimator)):
        _CHECKS[name](estimator)


def _cut_tree(tree: Any) -> None:
    nodes = tree.nodes_
    left = nodes["left"]
    check_nodes(left >= 0, left, nodes["right"], nodes["feature"], tree.n_features_in_)
    require(all(len(each) == len(left) for each in nodes.values()), "tree")


def _forest(forest: Any) -> None:
    trees = forest.trees_
    left = trees["left"]
    check_nodes(left != -1, left, trees["right"], trees["feature"], forest.n_features_in_)
    check_range(trees["root"], len(left), "tree roots")
    require(trees["threshold"].shape == trees["missing_left"].shape == left.shape, "tree")
    require(len(trees["root"]) and len(trees["value"]) == len(left), "tree")


def _boosting(boosting: Any) -> None:
    trees = boosting.ensemble_
    n_rounds, n_leaves, n_outputs = trees["value"].shape
    require(n_leaves.bit_count() == 1 and trees["start"].shape == (n_outputs,), "tree")
    require(trees["feature"].shape == trees["threshold"].shape == (n_rounds, n_leaves), "tree")
    check_range(trees["feature"], _split_columns(boosting), "tree columns")


def _randomised_trees(estimator: Any) -> None:
    forest, n_columns = estimator.forest_, _split_columns(estimator)
    jump, starts = forest["jump"], forest["starts"]
    check_range(jump, len(jump), "tree nodes")
    left = np.arange(len(jump)) + jump
    check_nodes(jump > 0, left, left + 1, forest["feature"], n_columns)
    check_range(forest["root"], len(jump), "tree roots")
    require(forest["cut"].shape == forest["size"].shape == jump.shape, "tree")
    require(len(forest["root"]) and forest["value"].shape[:-1] == jump.shape, "tree")
    check_range(starts, len(forest["edges"]) + 1, "bins")
    require(starts.shape == (n_columns + 1,) and (starts[1:] > starts[:-1]).all(), "bins")


def _split_columns(ensemble: Any) -> int:
    """The number of columns that an ensemble's trees are given."""
    columns, count = ensemble.columns_, ensemble.n_features_in_
    if columns is None:
        return int(count)
    for name in ("numeric", "categorical"):
        check_range(columns[name], count, "tree columns")
    require(columns["fill"].shape == columns["numeric"].shape, "tree columns")
    require(len(columns["categorical"]) == len(columns["tables"]), "categories")
    lengths = [(len(levels) + 1,) for levels in columns["levels"]]
    require([table.shape[:-1] for table in columns["tables"]] == lengths, "categories")
    return len(columns["numeric"]) + sum(table.shape[1] for table in columns["tables"])


def _neighbors(neighbors: Any) -> None:
    X, y = neighbors.X_, neighbors.y_
    require(X.shape == (len(y), neighbors.n_features_in_) and np.isfinite(X).all(), "neighbours")
    require(neighbors._searches == {}, "neighbours")
    if hasattr(neighbors, "classes_"):
        require(y.ndim == 1, "classes")
        check_range(y, len(neighbors.classes_), "classes")


def _kernel_ridge(ridge: Any) -> None:
    shape = ridge.dual_coef_.shape[-1], ridge.n_features_in_
    require(ridge.centres_.shape == shape, "kernel centres")


def _weighted_kernel(kernel: Any) -> None:
    _kernel_ridge(kernel)
    require(kernel.stretches_.shape == (kernel.n_features_in_,), "kernel stretches")


def _encoder(encoder: Any) -> None:
    for scorer in encoder.scorers_:  # SciPy's sparse products trust their shapes
        require(scorer["terms"].shape == scorer["idf"].shape == scorer["coef"].shape[:1], "terms")


def _basis(basis: Any) -> None:
    for nodes, scales, values, terms in basis.polynomials_:
        count = len(nodes)
        require(nodes.shape == scales.shape == (count,), "polynomials")
        require(values.shape == terms.shape == (count, count), "polynomials")


_CHECKS: dict[str, Callable[[Any], None]] = {
    "BasisRegressor": _basis,
    "BoostingClassifier": _boosting,
    "BoostingRegressor": _boosting,
    "ColumnEncoder": _encoder,
    "CutTreeClassifier": _cut_tree,
    "CutTreeRegressor": _cut_tree,
    "ForestClassifier": _forest,
    "ForestRegressor": _forest,
    "GaussianKernelRidge": _kernel_ridge,
    "LinearBoostingRegressor": _boosting,
    "NeighborsClassifier": _neighbors,
    "NeighborsRegressor": _neighbors,
    "RandomisedTreesClassifier": _randomised_trees,
    "RandomisedTreesRegressor": _randomised_trees,
    "WeightedKernelClassifier": _weighted_kernel,
    "WeightedKernelRegressor": _weighted_kernel,
}
