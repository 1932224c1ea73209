"""`tracked.json`: what MLflow is told of a result, besides its metrics."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from foldpath.data.dataset import Dataset
from foldpath.runs.loading.description import description_of
from foldpath.runs.provenance.params import flatten
from foldpath.studies.result import Result

_TYPES = {"number": "double", "date": "datetime"}


def details_of(result: Result) -> dict[str, Any]:
    """The result's findings, curves and children, as plain data."""
    children = {
        name: {
            "params": flatten(child.params),
            "metrics": {k: float(v) for k, v in child.metrics.items() if math.isfinite(v)},
            "curves": _curves(child.curves),
            "figures": [figure for figure in child.figures if figure in result.figures],
        }
        for name, child in result.children.items()
    }
    return {
        "findings": list(result.findings),
        "description": description_of(result),
        "curves": _curves(result.curves),
        "children": children,
        "not_finite": [name for name, value in result.metrics.items() if not math.isfinite(value)],
    }


def dataset_details(settings: object) -> dict[str, Any]:
    """The size and the columns of the table in a trial's settings, and none of its values."""
    values = getattr(settings, "__dict__", {}).values()
    if (data := next((each for each in values if isinstance(each, Dataset)), None)) is None:
        return {}
    columns = {column.name: _TYPES.get(column.kind, "string") for column in data.schema.columns}
    columns[data.target] = "string" if data.classes else "double"
    return {"rows": len(data.problem), "columns": columns}


def _curves(curves: Mapping[str, pd.Series]) -> dict[str, list[tuple[float | str, float]]]:
    return {
        name: [(_position(at), float(value)) for at, value in curve.items() if math.isfinite(value)]
        for name, curve in curves.items()
    }


def _position(label: Any) -> float | str:
    if not isinstance(label, Real) or not math.isfinite(label):
        return str(label)
    return int(float(label)) if float(label).is_integer() else float(label)
