"""scikit-learn's objects from their stored state, checked and brought up to the installed release.

It has no public way to restore a tree, so all that foldpath knows of its private layout is here.
`skops_file` has skops call these functions in place of the types that they build.
"""

from inspect import signature
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.neighbors import BallTree, KDTree
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import NODE_DTYPE, Tree

from foldpath.tracking.saved_model.index_checks import check_nodes, check_own, check_range, require
from foldpath.tracking.saved_model.stable_names import stable_name

_NUMERIC_SPLIT, _LEAF = 0, -1
_WORDS_PER_BITSET = 8


def tree_arrays(arguments: tuple[Any, ...], state: dict[str, Any]) -> SimpleNamespace:
    """The documented attributes of a stored `Tree`, checked, without building one."""
    nodes = state["nodes"]
    left, right = nodes["left_child"], nodes["right_child"]
    check_nodes(left != _LEAF, left, right, nodes["feature"], arguments[0])
    require(state["node_count"] == len(nodes) == len(state["values"]), "tree")
    return SimpleNamespace(
        n_features=arguments[0],
        children_left=left,
        children_right=right,
        value=state["values"],
        **{name: nodes[name] for name in ("feature", "threshold", "missing_go_to_left")},
    )


def tree(arguments: tuple[Any, ...], state: dict[str, Any]) -> Any:
    """A `Tree` whose nodes have been checked."""
    checked = tree_arrays(arguments, state)
    _, n_classes, n_outputs, *_ = arguments
    require(n_classes.shape == (n_outputs,) and (n_classes > 0).all(), "tree")
    if "split_kind" not in state["nodes"].dtype.names:  # before 1.10, every split was numeric
        nodes = np.zeros(len(state["nodes"]), dtype=NODE_DTYPE)
        for name in state["nodes"].dtype.names:
            nodes[name] = state["nodes"][name]
        nodes["split_kind"] = np.where(checked.children_left == _LEAF, _LEAF, _NUMERIC_SPLIT)
        state = {**state, "nodes": nodes}
        arguments = (*arguments, np.full(checked.n_features, -1, dtype=np.intp))
    require(arguments[3].shape == (checked.n_features,), "tree")
    built = Tree(*arguments)
    built.__setstate__(state)
    return built


def kd_tree(state: tuple[Any, ...]) -> Any:
    """A `KDTree` grown again from its points, so that no stored index is used."""
    return _regrown(KDTree, state)


def ball_tree(state: tuple[Any, ...]) -> Any:
    """A `BallTree` grown again from its points."""
    return _regrown(BallTree, state)


def checked(loaded: Any) -> Any:
    """Any loaded object, once its trees are known to read only the columns that it is given."""
    kind = type(loaded)
    for base in kind.__mro__:
        if name := stable_name(base.__module__, base.__name__):
            check_own(name, loaded)
    if isinstance(loaded, BaseEstimator) and kind.__module__.startswith("sklearn."):
        # A parameter that was added since has its default, which keeps the old behaviour.
        for parameter in signature(kind).parameters.values():
            if parameter.default is not parameter.empty:
                vars(loaded).setdefault(parameter.name, parameter.default)
    if isinstance(loaded, BaseDecisionTree) and hasattr(loaded, "tree_"):
        vars(loaded).setdefault("is_categorical_", None)  # new in 1.10
    _check_trees(loaded)
    return loaded


def _check_trees(loaded: Any) -> None:
    match loaded:
        case BaseDecisionTree(tree_=grown):
            require(grown.n_features == loaded.n_features_in_, "tree columns")
        case (
            GradientBoostingClassifier(estimators_=stages)
            | GradientBoostingRegressor(estimators_=stages)
        ):
            require(stages.shape[1:] == (loaded.n_trees_per_iteration_,), "boosting stages")
            widths = {each.tree_.n_features for each in stages.flat}
            require(widths == {loaded.n_features_in_}, "tree columns")
        case (
            HistGradientBoostingClassifier(_predictors=stages)
            | HistGradientBoostingRegressor(_predictors=stages)
        ):
            for stage in stages:
                for predictor in stage:
                    _check_predictor(predictor, loaded)


def _regrown(kind: type, state: tuple[Any, ...]) -> Any:
    points, leaf_size, metric, weights = state[0], state[4], state[-2], state[-1]
    return kind(points, leaf_size=leaf_size, metric=metric, sample_weight=weights)


def _check_predictor(predictor: Any, boosting: Any) -> None:
    nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
    splits = nodes["is_leaf"] == 0
    feature = nodes["feature_idx"]
    check_nodes(splits, nodes["left"], nodes["right"], feature, boosting.n_features_in_)
    by_category = splits & (nodes["is_categorical"] != 0)
    check_range(nodes["bitset_idx"][by_category], len(bitsets), "tree categories")
    require(bitsets.shape[1:] == (_WORDS_PER_BITSET,), "tree categories")
    require(boosting._bin_mapper.is_categorical_[feature[by_category]].all(), "tree categories")
