"""The chosen model on disk, in MLflow's format, with no pickle in it.

`MLmodel` names this module as its loader, and `table.json` says how to read a table. The estimator
is `estimator.json` and `arrays.npz`, with `model.skops` for a step that is the user's own. Neither
saving nor `load_model` imports MLflow, which is slow to import.
"""

__lazy_modules__ = [
    "foldpath.tracking.saved_model.format_1",
    "foldpath.tracking.saved_model.skops_file",
]

import json
from collections.abc import Iterable, Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from foldpath.data.columns.schema import Schema
from foldpath.data.model import TableModel
from foldpath.data.table import listed, quote
from foldpath.errors import FoldpathError
from foldpath.estimators.stored import stored_form
from foldpath.settings import TRUST_VARIABLE, trusted_by_environment
from foldpath.tracking.saved_model.format_1 import read_format_1
from foldpath.tracking.saved_model.mlflow_files import library_versions, write_mlflow_files
from foldpath.tracking.saved_model.plain_form import (
    Parts,
    build,
    describe,
    read_arrays,
    write_arrays,
)
from foldpath.tracking.saved_model.probe import passes_probe, probe_of
from foldpath.tracking.saved_model.skops_file import UntrustedTypes, dumps, loads, object_types

FORMAT = 2
_TABLE, _ESTIMATOR, _ARRAYS, _FOREIGN = "table.json", "estimator.json", "arrays.npz", "model.skops"


def save_model(model: TableModel, directory: Path | str) -> None:
    """Write the model into `directory`, where `mlflow.pyfunc.load_model` can find it."""
    directory = Path(directory)
    directory.mkdir(parents=True, exist_ok=True)
    for earlier in (directory / _TABLE, directory / _FOREIGN, *directory.glob("foldpath-*+h*.whl")):
        earlier.unlink(missing_ok=True)
    table: dict[str, Any] = {
        "format": FORMAT,
        "classes": model.classes,
        "schema": model.schema.model_dump(mode="json", exclude_defaults=True),
    }
    if len(model.classes) == 2:
        table |= {"positive": model.positive, "threshold": model.threshold}
    if model.bounds:
        table["bounds"] = model.bounds
    parts = Parts({} if model.residuals is None else {"residuals": model.residuals})
    fitted = {"estimator": describe(stored_form(model.estimator), parts)}
    if model.error_scale:
        fitted["error_scale"] = describe(model.error_scale, parts, "error_scale")
    packages: set[str] = set()
    if parts.foreign:
        try:
            content = dumps(parts.foreign)
        except OSError:
            raise
        except Exception as error:  # another's estimator may hold anything, and the run stands
            table["unsaved"] = f"{type(error).__name__}: {error}"
        else:
            (directory / _FOREIGN).write_bytes(content)
            packages = {name.partition(".")[0] for name in object_types(content)}
            fitted["libraries"] = library_versions(packages)
            parts.arrays |= probe_of(model)
    write_arrays(parts.arrays, directory / _ARRAYS)
    write_mlflow_files(directory, packages, FORMAT)
    # The table comes last: a folder without one is not taken for a model.
    for name, document in ((_ESTIMATOR, fitted), (_TABLE, table)):
        (directory / name).write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def load_model(directory: Path | str, trust: Iterable[str] = ()) -> TableModel:
    """Load the model of a run directory, or of the `model` folder in one.

    Only foldpath's and scikit-learn's types are built. Any other must be named in `trust`, or in
    the environment variable FOLDPATH_TRUST: nothing in the folder can add to that list.
    """
    folder = _model_folder(Path(directory).expanduser())
    trusted = [*trust, *trusted_by_environment()]
    try:
        table = json.loads((folder / _TABLE).read_text(encoding="utf-8"))
        _check_format(folder, table)
        schema, classes = Schema.parse(table["schema"], "schema"), tuple(table["classes"])
        if table["format"] == 1:
            estimator, residuals = read_format_1(folder, trusted)
            model = TableModel(schema, estimator, classes, residuals)
        else:
            model = _read(folder, table, schema, trusted)
        # An estimator that lacks an attribute loads, and fails only when it is used.
        model.answer(schema.matrix([np.ones(1)] * len(schema.columns)))
        return model
    except FoldpathError:
        raise
    except UntrustedTypes as error:
        raise FoldpathError(
            f"the model in {folder} would run {listed(error.args, most=20)}; if you trust that "
            f"code, name it with --trust or in {TRUST_VARIABLE}"
        ) from None
    except Exception as error:  # a damaged archive can fail in any way
        cure = "install it" if isinstance(error, ImportError) else "run the study again"
        raise FoldpathError(f"cannot load the model in {folder}: {quote(error)}; {cure}") from error


def _read(folder: Path, table: Mapping[str, Any], schema: Schema, trust: list[str]) -> TableModel:
    fitted = json.loads((folder / _ESTIMATOR).read_text(encoding="utf-8"))
    parts = Parts(read_arrays(folder / _ARRAYS))
    if "libraries" in fitted:
        parts.foreign = loads((folder / _FOREIGN).read_bytes(), trust)
    estimator = build(fitted["estimator"], parts)
    positive, threshold = table.get("positive", 1), table.get("threshold")
    if positive not in (0, 1):
        raise ValueError(f"the positive class is {positive}")
    residuals = parts.arrays.get("residuals")
    model = TableModel(
        schema,
        estimator,
        tuple(table["classes"]),
        residuals,
        positive,
        threshold,
        build(fitted.get("error_scale"), parts),
        tuple(table["bounds"]) if "bounds" in table else None,
    )
    model.check(threshold, None)
    libraries = fitted.get("libraries", {})
    changed = [f"{name} {then}" for name, then in libraries.items() if _installed(name) != then]
    if changed and not passes_probe(model, parts.arrays):
        raise FoldpathError(
            f"the estimator in {folder} was saved with {listed(changed)}, and cannot be shown to "
            f"predict the same numbers now; install its requirements.txt, or run the study again"
        )
    return model


def _installed(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:  # its package may be on the path all the same
        return None


class _PythonFunction:
    """What `mlflow.pyfunc.load_model` wraps."""

    def __init__(self, model: TableModel) -> None:
        self.model = model

    def predict(self, rows: Any, params: Mapping[str, Any] | None = None) -> Any:
        """An array of predictions or, with `details`, the frame of `TableModel.predict_table`."""
        given = {name: value for name, value in (params or {}).items() if value != -1}
        details = given.pop("details", False)
        answers = self.model.predict_table(rows, **given)
        return answers if details else answers["prediction"].to_numpy()

    def get_raw_model(self) -> TableModel:
        return self.model


def _load_pyfunc(path: str) -> _PythonFunction:
    return _PythonFunction(load_model(path))


def _model_folder(directory: Path) -> Path:
    for folder in (directory / "model", directory):
        if (folder / _TABLE).is_file():
            return folder
    if not directory.is_dir():
        raise FoldpathError(f"no run directory {directory}; give the folder that a run printed")
    runs = (each.parent.parent for each in directory.glob(f"[!.]*/model/{_TABLE}"))
    inside = sorted(run for run in runs if not (run / "INCOMPLETE").exists())
    cure = f"give one run, such as {inside[-1]}" if inside else "compare and tune save one"
    raise FoldpathError(f"{directory} holds no model; {cure}")


def _check_format(folder: Path, table: Mapping[str, Any]) -> None:
    if table["format"] not in range(1, FORMAT + 1):
        raise FoldpathError(
            f"the model in {folder} has format {quote(table['format'])} and this foldpath reads "
            f"formats up to {FORMAT}; install its requirements.txt, or upgrade foldpath"
        )
    if "unsaved" in table:
        raise FoldpathError(
            f"the estimator of {folder} could not be saved without pickle, because of "
            f"{quote(table['unsaved'])}; choose another family"
        )
