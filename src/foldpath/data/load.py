"""Datasets from their settings: a bundled set, a user's file, or a data frame."""

__lazy_modules__ = ["foldpath.data.read.files"]

from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldpath.data.dataset import Dataset
from foldpath.data.options import DataSettings
from foldpath.data.prepare import prepare
from foldpath.data.read.files import read_table
from foldpath.data.table import Table
from foldpath.errors import FoldpathError, unknown_name

__all__ = ["DataSettings", "dataset_from_frame", "load_dataset"]

_BUNDLED = {
    "boston": ("boston.csv", ["B"]),
    "boston_full": ("boston.csv", []),
    "ionosphere": ("ionosphere.csv", []),
    "iris": ("iris.csv", []),
}
"""Each set's file, and the columns of it that the set does not have."""


def load_dataset(settings: DataSettings) -> Dataset:
    """Read the file at `settings.path` or, without one, the bundled set called `settings.name`."""
    if settings.path is not None:
        data = _from_file(settings.path, settings)
        # Arrow would keep the memory of the cells, which is three times that of the matrix.
        pa.default_memory_pool().release_unused()
        return data
    if settings.name == "file":
        raise FoldpathError("data=file needs a file; run foldpath FILE, or set data.path")
    if settings.name not in _BUNDLED:
        raise unknown_name("bundled data set", settings.name, _BUNDLED)
    file, without = _BUNDLED[settings.name]
    with files("foldpath.data").joinpath("bundled", file).open("rb") as source:
        frame = pd.read_csv(source, dtype=str).drop(columns=without)
    # The studies split these sets at random, as the literature does.
    fixed = {
        "target": settings.target or frame.columns[-1],
        "decimal": "point",
        "group": settings.group or False,
        "time": settings.time or False,
    }
    table = Table(settings.name, frame)
    return prepare(table, settings.model_copy(update=fixed), _test_table(settings, table))


def _from_file(path: str, settings: DataSettings) -> Dataset:
    table = read_table(path, settings, [settings.target] if settings.target else [])
    return prepare(table, settings, _test_table(settings, table))


def _test_table(settings: DataSettings, training: Table) -> Table | None:
    if (path := settings.test) is None:
        return None
    if Path(path).suffix != Path(settings.path or "").suffix:
        settings = settings.model_copy(update={"sheet": None, "separator": None, "header": None})
    names = training.names if training.headed else []
    return read_table(path, settings, names, training.encoding)


def dataset_from_frame(frame: Any, settings: DataSettings, test: Any = None) -> Dataset:
    """Read a data frame, which holds the target too, as a file's rows would be read."""
    table = Table.of(frame)
    apart = None if test is None else Table.of(test, "the test set")
    data = replace(prepare(table, settings, apart), name=settings.name)
    if not data.classes:
        return data
    # Predictions are compared with the caller's own labels, in which "1" is not 1.
    firsts = data.row_numbers[np.unique(data.problem.y, return_index=True)[1]] - 1
    given = table.series(data.target).iloc[firsts].tolist()
    same = all(
        isinstance(theirs, str | int) and str(theirs) == str(ours)
        for theirs, ours in zip(given, data.classes, strict=True)
    )
    return replace(data, classes=tuple(given)) if same else data
