"""A file's rows, written with the predictions of a run's model beside them."""

import csv
import shutil
import sys
from argparse import Namespace
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from rich.console import Console

from foldpath.arrays import Array
from foldpath.data.columns.cells import is_blank
from foldpath.data.model import LEVEL, TableModel
from foldpath.data.options import Dialect
from foldpath.data.read.files import read_table
from foldpath.data.table import Table, distinct_names, quote
from foldpath.errors import FoldpathError
from foldpath.report.csv_file import write_csv
from foldpath.report.terminal import plain
from foldpath.tracking.run_directory import RunDirectory
from foldpath.tracking.saved_model import load_model
from foldpath.words import counted

_SAMPLED_ROWS = 200


def predict(flags: Namespace, dialect: Dialect, output: Path) -> None:
    """Do what `foldpath predict` was asked, and say so."""
    _refuse_incomplete(Path(flags.run).expanduser())
    if flags.trust:  # a user's own estimator is importable from here, as it was for the run
        sys.path.append(str(Path.cwd()))
    model = load_model(flags.run, flags.trust)
    model.check(flags.threshold, flags.level)
    if not flags.force and output.is_file():
        _refuse_to_replace(output, model)
    rows, notes = _predict(model, flags, dialect)
    _write(rows, output)

    for note in notes:
        Console(stderr=True).print(plain(note), soft_wrap=True)
    done = f"Wrote {counted(len(rows), 'row')} to {output}."
    Console(stderr=not output.is_file()).print(plain(done), soft_wrap=True)


def _refuse_incomplete(given: Path) -> None:
    folder = given.resolve()
    run = folder.parent if folder.name == "model" and not (folder / "model").is_dir() else folder
    if (run / "INCOMPLETE").exists():
        raise FoldpathError(
            f"the run in {run} is marked INCOMPLETE; let it finish, or repeat its command with "
            "resume=true"
        )


def _refuse_to_replace(output: Path, model: TableModel) -> None:
    if _belongs_to_a_run(output.resolve()):
        cause = "is one of a run's own files"
    elif output.stat().st_size and not _is_earlier_output(output, model):
        cause = "exists, and does not look like an earlier output of predict"
    else:
        return
    raise FoldpathError(f"{output} {cause}; give --output another name, or replace it with --force")


def _belongs_to_a_run(file: Path) -> bool:
    """Whether a run wrote it. Other files in a run directory are the user's."""
    return any(
        file.relative_to(folder).as_posix() in RunDirectory(folder).files()
        for folder in file.parents
    )


def _is_earlier_output(file: Path, model: TableModel) -> bool:
    """Whether it is a CSV file whose last columns are ones that `predict` added."""
    try:
        with file.open(encoding="utf-8", newline="") as text:
            header, *rows = islice(csv.reader(text), 1 + _SAMPLED_ROWS)
    except UnicodeError, csv.Error:
        return False
    if "prediction" not in header[1:] or any(len(row) != len(header) for row in rows):
        return False
    added = header[header.index("prediction") :]
    # An output renames the table's own columns, so these are the training table's.
    theirs = {name for name in added if f"{name} (2)" not in header}
    if any(column.name in theirs for column in model.schema.columns):
        return False
    if rest := added[1:]:
        probabilities = len(rest) > 1 and all(name.startswith("probability_") for name in rest)
        return probabilities or rest == ["prediction_low", "prediction_high"]
    # Anyone's table may end in a column of that name, so its values must be this model's.
    if model.schema.target in theirs:
        return False
    return _reproduces(model, pd.DataFrame([row for row in rows if any(row)], columns=header))


def _reproduces(model: TableModel, rows: pd.DataFrame) -> bool:
    if rows.empty:
        return False
    try:
        X, _ = model.schema.encode(Table.of(rows.iloc[:, :-1]))
    except FoldpathError:
        return False
    answers, written = model.answer(X), rows.iloc[:, -1]
    if answers.shape[1] > 1:
        return False
    if model.classes:
        return answers["prediction"].astype(str).tolist() == written.tolist()
    numbers = pd.to_numeric(written, errors="coerce")
    return np.allclose(numbers, answers["prediction"], rtol=1e-9, atol=0)


def _predict(
    model: TableModel, flags: Namespace, dialect: Dialect
) -> tuple[pd.DataFrame, list[str]]:
    names = [column.name for column in model.schema.columns]
    table = read_table(
        flags.file, dialect, names, model.schema.legacy_encoding, keep_blank_rows=True
    )
    blank = _blank_rows(table)
    filled = replace(table, columns=table.frame[~blank]) if blank.any() else table
    X, notes = model.schema.encode(filled, dialect)
    answers = model.answer(X, threshold=flags.threshold, level=flags.level).set_axis(filled.index)
    if blank.any():
        if model.classes:  # or a gap would turn whole numbers into floats
            answers = answers.astype({"prediction": object})
        answers = answers.reindex(table.index)
        notes.append(
            f"The output keeps {counted(int(blank.sum()), 'blank row')}, with no prediction."
        )
    if (threshold := model.threshold if flags.threshold is None else flags.threshold) is not None:
        notes.append(
            f"A row is {quote(model.classes[model.positive])} from a probability of "
            f"{threshold:g} up."
        )
    if "prediction_low" in answers and model.highest_level < (flags.level or LEVEL):
        notes.append(
            f"The model was tested on so few rows that its interval promises only "
            f"{model.highest_level:.0%} coverage."
        )
    theirs = distinct_names([*answers.columns, *table.names])[answers.shape[1] :]
    for old, new in zip(table.names, theirs, strict=True):
        if old != new:
            notes.append(f"The file's own column {quote(old)} is kept as {quote(new)}.")
    rows = pd.concat([table.frame.set_axis(theirs, axis=1), answers], axis=1)
    return rows, [*table.notes, *notes]


def _blank_rows(table: Table) -> Array:
    blank = np.ones(len(table.index), dtype=bool)
    for name in table.names:
        blank &= is_blank(table.cells(name))
        if not blank.any():
            break
    return blank


def _write(rows: pd.DataFrame, output: Path) -> None:
    """Replace an earlier output only with a complete one."""
    if output.exists() and not output.is_file():  # a pipe or a terminal
        write_csv(rows, output)
        return
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output.parent, prefix=".foldpath-") as folder:
        write_csv(rows, draft := Path(folder) / output.name)
        if output.exists():
            shutil.copymode(output, draft)
        draft.replace(output)
