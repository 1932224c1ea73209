"""The chosen model on disk, in MLflow's format, with no pickle in it.

`MLmodel` names this module as its loader, `table.json` says how to read a table, and `model.skops`
holds the estimator. Neither saving nor `load_model` imports MLflow, which is slow to import.
"""

import json
import os
import platform
import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np
import skops.io
import yaml

import foldpath
from foldpath.data.model import TableModel
from foldpath.data.schema import Schema
from foldpath.data.table import listed, quote
from foldpath.errors import FoldpathError

FORMAT = 1
TRUST_VARIABLE = "FOLDPATH_TRUST"
_TABLE, _ESTIMATOR = "table.json", "model.skops"
_REQUIRED = ("mlflow", "numpy", "pandas", "scikit-learn", "skops")
_INNER_TYPES = (
    "foldpath.estimators.encoding.ColumnEncoder",
    "scipy.spatial._ckdtree.cKDTree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
)
"""What fitted pipelines hold, besides the public estimators and the types that skops trusts."""
_PARAMS = (
    {"name": "details", "type": "boolean", "default": False, "shape": None},
    {"name": "threshold", "type": "double", "default": -1.0, "shape": None},
    {"name": "level", "type": "double", "default": -1.0, "shape": None},
)
"""MLflow's parameters must have a default of their own type, so -1 stands for none."""


def save_model(model: TableModel, directory: Path | str) -> None:
    """Write the model into `directory`, where `mlflow.pyfunc.load_model` can find it."""
    directory = Path(directory)
    directory.mkdir(parents=True, exist_ok=True)
    table: dict[str, Any] = {
        "format": FORMAT,
        "classes": model.classes,
        "schema": model.schema.model_dump(mode="json", exclude_defaults=True),
    }
    fitted = {"estimator": model.estimator, "residuals": model.residuals}
    try:
        content = skops.io.dumps(fitted, compression=ZIP_DEFLATED, compresslevel=1)
    except Exception as error:  # another's estimator may hold anything, and the run still stands
        table["unsaved"] = f"{type(error).__name__}: {error}"
    else:
        (directory / _ESTIMATOR).write_bytes(content)
    (directory / _TABLE).write_text(json.dumps(table, indent=1) + "\n", encoding="utf-8")
    for name, text in _mlflow_files().items():
        (directory / name).write_text(text, encoding="utf-8")


def load_model(directory: Path | str, trust: Iterable[str] = ()) -> TableModel:
    """Load the model of a run directory, or of the `model` folder in one.

    Only foldpath's and scikit-learn's types are built. Any other must be named in `trust`, or in
    the environment variable FOLDPATH_TRUST: nothing in the folder can add to that list.
    """
    folder = _model_folder(Path(directory).expanduser())
    trusted = [*_own_types(), *trust, *os.environ.get(TRUST_VARIABLE, "").replace(",", " ").split()]
    try:
        table = json.loads((folder / _TABLE).read_text(encoding="utf-8"))
        _check_format(folder, table)
        content = (folder / _ESTIMATOR).read_bytes()
        try:
            fitted = skops.io.loads(content, trusted=trusted)
        except skops.io.exceptions.UntrustedTypesFoundException:
            foreign = sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted))
            raise FoldpathError(
                f"the model in {folder} would run {listed(foreign, most=20)}; if you trust that "
                f"code, name it with --trust or in {TRUST_VARIABLE}"
            ) from None
        schema = Schema.parse(table["schema"], "schema")
        classes = tuple(table["classes"])
        model = TableModel(schema, fitted["estimator"], classes, fitted["residuals"])
        # An estimator from another version of its library loads, and fails only when it is used.
        model.answer(schema.matrix([np.ones(1)] * len(schema.columns)))
        return model
    except FoldpathError:
        raise
    except Exception as error:  # a damaged archive can fail in any way
        cure = "install it" if isinstance(error, ImportError) else "run the study again"
        raise FoldpathError(f"cannot load the model in {folder}: {quote(error)}; {cure}") from error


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
    inside = sorted(each.parent.parent for each in directory.glob(f"*/model/{_TABLE}"))
    cure = f"give one run, such as {inside[-1]}" if inside else "compare and tune save one"
    raise FoldpathError(f"{directory} holds no model; {cure}")


def _check_format(folder: Path, table: Mapping[str, Any]) -> None:
    if table["format"] != FORMAT:
        raise FoldpathError(
            f"the model in {folder} has format {quote(table['format'])} and this foldpath reads "
            f"format {FORMAT}; use the version in its requirements.txt, or run the study again"
        )
    if "unsaved" in table:
        raise FoldpathError(
            f"the estimator of {folder} could not be saved without pickle, because of "
            f"{quote(table['unsaved'])}; choose another family"
        )


def _own_types() -> list[str]:
    public = foldpath._PUBLIC.items()
    own = [f"foldpath.{home}.{name}" for name, home in public if home.startswith("estimators.")]
    return [*own, *_INNER_TYPES]


def _mlflow_files() -> dict[str, str]:
    python = platform.python_version()
    pins = [f"foldpath=={foldpath.__version__}", *(f"{n}=={version(n)}" for n in _REQUIRED)]
    flavor = {
        "loader_module": __name__,
        "python_version": python,
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
    }
    documents = {
        "MLmodel": {
            "flavors": {"python_function": flavor},
            "metadata": {"foldpath_format": FORMAT},
            "mlflow_version": version("mlflow"),
            "model_uuid": uuid.uuid4().hex,
            # With no schema for the inputs, MLflow passes a raw frame through as it is.
            "signature": {"inputs": None, "outputs": None, "params": json.dumps(_PARAMS)},
            "utc_time_created": datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f"),
        },
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip"],
            "dependencies": ["-r requirements.txt"],
        },
        "conda.yaml": {
            "name": "foldpath",
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": pins}],
        },
    }
    texts = {name: yaml.safe_dump(document) for name, document in documents.items()}
    return {**texts, "requirements.txt": "\n".join(pins) + "\n"}
