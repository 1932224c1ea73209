"""Made-up rows and an estimator's predictions for them, to show whether an upgrade changed it."""

import warnings

import numpy as np

from foldpath.arrays import Array
from foldpath.data.columns.schema import Column
from foldpath.data.model import TableModel

_ROWS = 64
_YEARS = np.array(["2000-01-01", "2030-01-01"], dtype="datetime64[s]").astype(float)


def probe_of(model: TableModel) -> dict[str, Array]:
    """Rows drawn from the schema alone and their predictions, or nothing if the model refuses."""
    rng = np.random.default_rng(0)
    rows = model.schema.matrix([_draw(column, rng) for column in model.schema.columns])
    try:
        return {"probe.rows": rows, "probe.predictions": _predictions(model, rows)}
    except Exception:  # another's estimator may fail in any way on rows unlike its own
        return {}


def passes_probe(model: TableModel, arrays: dict[str, Array]) -> bool:
    """Whether the model still predicts what `probe_of` stored, up to rounding."""
    if "probe.rows" not in arrays:
        return False
    then, now = arrays["probe.predictions"], _predictions(model, arrays["probe.rows"])
    # Some libraries predict in single precision.
    slack = 1e-6 * np.abs(then[np.isfinite(then)]).max(initial=0)
    return then.shape == now.shape and np.allclose(now, then, rtol=0, atol=slack, equal_nan=True)


def _draw(column: Column, rng: np.random.Generator) -> Array:
    if column.kind == "category":
        return rng.integers(max(1, len(column.labels)), size=_ROWS).astype(float)
    if column.kind == "text":
        return np.zeros(_ROWS)
    low, high = _YEARS if column.kind == "date" else column.span or (0, 1)
    shares = rng.random(_ROWS)
    return low * (1 - shares) + high * shares


def _predictions(model: TableModel, rows: Array) -> Array:
    with warnings.catch_warnings(action="ignore"):  # they would be about rows that nobody gave
        answers = model.answer(rows)
    if model.classes:
        answers["prediction"] = [model.classes.index(label) for label in answers["prediction"]]
    return answers.to_numpy(dtype=float)
