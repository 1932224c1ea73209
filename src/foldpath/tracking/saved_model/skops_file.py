"""`model.skops`, which holds users' own estimators, and the whole of a model of format 1.

skops builds what the archive's `schema.json` describes. That description is edited in memory, so
that foldpath's classes are found where they are today, and so that trees pass through the checks of
`sklearn_state`. skops is never told to trust `Tree`, `KDTree` or `BallTree` themselves.
"""

import json
import warnings
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from foldpath.tracking.saved_model import sklearn_state
from foldpath.tracking.saved_model.stable_names import class_named, stable_name

type Node = dict[str, Any]

_SCHEMA = "schema.json"
_REGROWN = {
    "sklearn.neighbors._ball_tree.BallTree": sklearn_state.ball_tree,
    "sklearn.neighbors._kd_tree.KDTree": sklearn_state.kd_tree,
}
_INNER_TYPES = (
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",  # its owner checks it
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
)


class UntrustedTypes(Exception):
    """An archive names types that were not trusted. They are its `args`."""


def dumps(value: Any) -> bytes:
    """The archive of a value, with foldpath's classes under their stable names."""

    def rename(node: Node) -> Node:
        return {**node, "__module__": "foldpath"} if _own_name(node) else node

    return _edited(skops.io.dumps(value), rename, ZIP_DEFLATED)


def object_types(content: bytes) -> set[str]:
    """The full names of the classes of an archive's objects, and of its functions."""
    found = set()

    def note(node: Node) -> None:
        if node.get("__loader__") in ("ObjectNode", "ConstructorFromReduceNode", "FunctionNode"):
            own = _own_name(node)
            found.add(f"foldpath.{own}" if own else _path(node))

    with ZipFile(BytesIO(content)) as archive:
        json.loads(archive.read(_SCHEMA), object_hook=note)
    return found


def loads(content: bytes, trust: Iterable[str], *, trees_as_arrays: bool = False) -> Any:
    """The value in an archive. With `trees_as_arrays`, each `Tree` is only its attributes."""
    trusted = {*_INNER_TYPES, *trust}
    tree = sklearn_state.tree_arrays if trees_as_arrays else sklearn_state.tree

    def call(function: Callable[..., Any], node: Node, *arguments: Node) -> Node:
        trusted.add(f"{function.__module__}.{function.__name__}")
        tuple_node = {"__class__": "tuple", "__module__": "builtins", "__loader__": "TupleNode"}
        return {
            **{key: node[key] for key in ("__id__", "protocol", "_skops_version") if key in node},
            "__class__": function.__name__,
            "__module__": function.__module__,
            "__loader__": "ConstructorFromReduceNode",
            "content": {**tuple_node, "content": arguments},
        }

    def guard(node: Node) -> Node:
        if name := _own_name(node):
            node = {**node, "__module__": class_named(name).__module__}
            trusted.add(_path(node))
        if node["__loader__"] == "TreeNode":
            return call(tree, node, node["__reduce__"]["args"], node["content"])
        if node["__loader__"] != "ObjectNode":
            return node
        if regrow := _REGROWN.get(_path(node)):
            return call(regrow, node, node["content"])
        return call(sklearn_state.checked, node, {**node, "__id__": None})

    content = _edited(content, guard, ZIP_STORED)
    try:
        # The caller decides whether another release's estimator can be relied on.
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            return skops.io.loads(content, trusted=sorted(trusted))
    except skops.io.exceptions.UntrustedTypesFoundException:
        foreign = set(skops.io.get_untrusted_types(data=content)) - trusted
        for module in (name.rpartition(".")[0] for name in foreign):
            if module.startswith("sklearn.") and not find_spec(module):  # trust would not help
                raise ValueError(f"scikit-learn no longer has {module}") from None
        raise UntrustedTypes(*sorted(foreign)) from None


def _path(node: Node) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def _own_name(node: Node) -> str | None:
    return stable_name(node["__module__"], node["__class__"])


def _edited(content: bytes, edit: Callable[[Node], Node], compression: int) -> bytes:
    """The archive with each node of its description edited, the innermost first."""

    def visit(entry: Node) -> Node:
        return edit(entry) if isinstance(entry.get("__loader__"), str) else entry

    edited = BytesIO()
    with (
        ZipFile(BytesIO(content)) as old,
        ZipFile(edited, "w", compression, compresslevel=1) as new,
    ):
        new.writestr(_SCHEMA, json.dumps(json.loads(old.read(_SCHEMA), object_hook=visit)))
        for name in old.namelist():
            if name != _SCHEMA:
                new.writestr(name, old.read(name))
    return edited.getvalue()
