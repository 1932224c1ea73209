"""Reading a table, and predicting for one.

foldpath's reader also finds the file's dialect, each column's kind and the rows' structure. pandas
is told the dialect, and is timed both alone and with the least that gives the same matrix.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldpath
from benchmarks.processes import FOLDPATH, command
from benchmarks.race import Answer, Peer, Race, row
from foldpath.data.load import DataSettings, load_dataset
from foldpath.tracking.saved_model import save_model

_EUROPEAN = {"sep": ";", "decimal": ",", "encoding": "cp1252", "date_format": "%d.%m.%Y"}
_SCRIPT = """
import sys, joblib, pandas
rows = pandas.read_csv(sys.argv[2])
rows["prediction"] = joblib.load(sys.argv[1]).predict(rows)
rows.assign(low=rows["prediction"] - 1, high=rows["prediction"] + 1).to_csv("out.csv", index=False)
"""


def _numbers(n_rows: int, n_columns: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(size=(n_rows, n_columns)).round(5)
    return pd.DataFrame(values).add_prefix("x").rename(columns={f"x{n_columns - 1}": "y"})


def _customers(n_rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    age, income = rng.integers(18, 90, n_rows), rng.lognormal(10, 1, n_rows).round(2)
    return pd.DataFrame(
        {
            "id": [f"C{number:07}" for number in range(n_rows)],
            "joined": pd.to_datetime(rng.integers(18_000, 19_500, n_rows), unit="D"),
            "city": rng.choice(["Köln", "Paris", "New York", "Oslo"], n_rows),
            "age": age,
            "income": np.where(rng.random(n_rows) < 0.1, np.nan, income),
            "y": (age / 10 + rng.normal(size=n_rows)).round(4),
        }
    )


def _reading(frame: pd.DataFrame, name: str = "table.csv", **dialect: Any) -> Race:
    folder = TemporaryDirectory()  # it lasts as long as the runs that refer to it
    excel = name.endswith(".xlsx")
    (frame.to_excel if excel else frame.to_csv)(Path(folder.name, name), index=False, **dialect)
    reader, options = (pd.read_excel, {"engine": "calamine"}) if excel else (pd.read_csv, dialect)

    def ours() -> Answer:
        return Answer(
            error=load_dataset(DataSettings(path=Path(folder.name, name))).problem.y.std()
        )

    def by_pandas(**more: Any) -> pd.DataFrame:
        # Its parser has threads of its own, which the runner's settings do not reach.
        with pd.option_context("mode.max_threads", pa.cpu_count()):
            return reader(Path(folder.name, name), **options, **more)

    def alone() -> Answer:
        return Answer(error=by_pandas()["y"].std(ddof=0))

    def prepared() -> Answer:
        read = by_pandas(parse_dates=["joined"] if "joined" in frame else [])
        for column in read.select_dtypes(exclude="number"):
            read[column] = pd.factorize(read[column])[0]
        read.duplicated()
        return Answer(error=np.ascontiguousarray(read.to_numpy(float))[:, -1].std())

    label = f"`pandas.{reader.__name__}`"
    return Race(ours, [Peer(label, alone, 2), Peer(f"{label}, codes and duplicates", prepared, 2)])


@row("Read a CSV file of 1,000 × 11 numbers")
def read_small() -> Race:
    return _reading(_numbers(1_000, 11))


@row("Read a CSV file of 1,000,000 × 11 numbers")
def read_tall() -> Race:
    return _reading(_numbers(1_000_000, 11))


@row("Read a CSV file of 200 × 5,000 numbers")
def read_wide() -> Race:
    return _reading(_numbers(200, 5_000))


@row("Read a CSV file of 100 × 20,000 numbers")
def read_very_wide() -> Race:
    return _reading(_numbers(100, 20_000))


@row(
    "Read 1,000,000 rows of identifiers, dates, labels and gaps, as a German spreadsheet saves them"
)
def read_mixed() -> Race:
    return _reading(_customers(1_000_000), **_EUROPEAN)


@row("Read a workbook of 10,000 rows of identifiers, dates, labels and gaps")
def read_workbook() -> Race:
    return _reading(_customers(10_000), "table.xlsx")


def _predicting(n_rows: int, target: float) -> Race:
    folder = TemporaryDirectory()
    model, pickled, new = (f"{folder.name}/{name}" for name in ("model", "model.pkl", "new.csv"))
    X = _customers(2_000).drop(columns=["id", "joined"])
    y = X.pop("y")
    save_model(foldpath.compare(X, y, models=["linear"], explain=False, workers=1).model, model)
    encoder = make_column_transformer(
        (OneHotEncoder(drop="first"), ["city"]),
        (SimpleImputer(add_indicator=True), ["age", "income"]),
    )
    joblib.dump(make_pipeline(encoder, LinearRegression()).fit(X, y), pickled)
    _customers(n_rows).drop(columns="y").to_csv(new, index=False)

    def first_rows(where: Path, output: str, keep: object = folder) -> Answer:
        return Answer(error=pd.read_csv(where / "out.csv", nrows=100)["prediction"].mean())

    ours = command([FOLDPATH, "predict", model, new, "--output", "out.csv"], first_rows)
    script = command([sys.executable, "-c", _SCRIPT, pickled, new], first_rows)
    return Race(ours, [Peer("a pandas script with a pickled pipeline", script, target)])


@row("`foldpath predict` for 10 rows, whole process")
def predict_few() -> Race:
    return _predicting(10, 1.5)


@row("`foldpath predict` for 1,000,000 rows, whole process")
def predict_many() -> Race:
    return _predicting(1_000_000, 3)
