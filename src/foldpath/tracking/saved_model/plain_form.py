"""A fitted estimator as JSON and named arrays, which depend on no library's layout.

Each of foldpath's estimators is its stable name and its attributes. A step that cannot be written
so is set aside, for skops to store.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array
from foldpath.estimators.target_scale import Inverse, TargetPipeline, TargetScale
from foldpath.tracking.saved_model.index_checks import check_own
from foldpath.tracking.saved_model.stable_names import class_named, stable_name


class _NotPlain(Exception):
    """A value has no form in JSON and arrays."""


@dataclass
class Parts:
    """What a description refers to: arrays by name, and foreign estimators by position."""

    arrays: dict[str, Array] = field(default_factory=dict)
    foreign: list[Any] = field(default_factory=list)


def describe(estimator: Any, parts: Parts, path: str = "estimator") -> Any:
    """The JSON of an estimator. What it refers to is added to `parts`."""
    kind = type(estimator)
    if kind is Pipeline:
        steps = estimator.steps
        return {"steps": [[name, describe(step, parts, f"{path}.{name}")] for name, step in steps]}
    if kind is TargetPipeline:
        inverse = estimator.inverse_
        return {
            **describe(Pipeline(estimator.steps), parts, path),
            "target": asdict(inverse.scale),
            "bend": inverse.bend,
            "factor": float(inverse.factor),
        }
    if name := stable_name(kind.__module__, kind.__name__):
        own = Parts(foreign=[*parts.foreign])
        try:
            attributes = _plain(estimator.__getstate__(), own, path)
        except _NotPlain:  # such as a basis that is the user's function
            pass
        else:
            parts.arrays |= own.arrays
            parts.foreign = own.foreign
            return {"class": name, "attributes": attributes}
    parts.foreign.append(estimator)
    return {"foreign": len(parts.foreign) - 1}


def build(description: Any, parts: Parts) -> Any:
    """The estimator or the value that `describe` wrote, with its indices checked."""
    match description:
        case {"steps": steps, "target": target, "bend": bend, "factor": factor}:
            scale = TargetScale(tuple(target["bounds"]), target["offset"], target["mean"])
            pipeline = TargetPipeline(build({"steps": steps}, parts).steps, scale=scale)
            pipeline.inverse_ = Inverse(scale, bend, factor)
            return pipeline
        case {"steps": steps}:
            return Pipeline([(name, build(step, parts)) for name, step in steps])
        case {"class": name, "attributes": attributes}:
            estimator: Any = object.__new__(class_named(name))
            vars(estimator).update(build(attributes, parts))
            check_own(name, estimator)
            return estimator
        case {"foreign": position}:
            return parts.foreign[position]
        case {"array": name}:
            return parts.arrays[name][()]  # a scalar again, if it has no dimensions
        case {"dict": items}:
            return {key: build(value, parts) for key, value in items.items()}
        case {"tuple": items}:
            return tuple(build(items, parts))
        case list():
            return [build(each, parts) for each in description]
    return description


def write_arrays(arrays: dict[str, Array], file: Path) -> None:
    """Write what `numpy.savez_compressed` would, at a level that is several times quicker."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_arrays(file: Path) -> dict[str, Array]:
    """The arrays of an `.npz` file, which may hold no pickle."""
    with file.open("rb") as stream:
        return dict(np.load(stream, allow_pickle=False))


def _plain(value: Any, parts: Parts, path: str) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if (kind is np.ndarray or isinstance(value, np.generic)) and not value.dtype.hasobject:
        parts.arrays[path] = np.asarray(value)
        return {"array": path}
    if kind in (list, tuple):
        items = [_plain(each, parts, f"{path}.{at}") for at, each in enumerate(value)]
        return items if kind is list else {"tuple": items}
    if kind is dict and all(type(key) is str for key in value):
        return {"dict": {key: _plain(each, parts, f"{path}.{key}") for key, each in value.items()}}
    if isinstance(value, BaseEstimator):  # such as a member of a blend
        return describe(value, parts, path)
    raise _NotPlain
