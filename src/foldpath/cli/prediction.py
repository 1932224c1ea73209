"""A file's rows, written with the predictions of a run's model beside them."""

import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from rich.console import Console

from foldpath.data.files import read_table
from foldpath.data.model import LEVEL
from foldpath.data.options import Spelling
from foldpath.data.table import distinct_names, quote
from foldpath.report.csv_file import write_csv
from foldpath.report.terminal import plain
from foldpath.tracking.saved_model import load_model
from foldpath.words import counted


def predict(flags: Namespace, spelling: Spelling, output: Path) -> None:
    """Do what `foldpath predict` was asked, and say so."""
    rows, notes = _predict(flags, spelling)
    _write(rows, output)

    for note in notes:
        Console(stderr=True).print(plain(note), soft_wrap=True)
    done = f"Wrote {counted(len(rows), 'row')} to {output}."
    Console(stderr=not output.is_file()).print(plain(done), soft_wrap=True)


def _predict(flags: Namespace, spelling: Spelling) -> tuple[pd.DataFrame, list[str]]:
    if flags.trust:  # a user's own estimator is importable from here, as it was for the run
        sys.path.append(str(Path.cwd()))
    model = load_model(flags.run, flags.trust)
    model.check(flags.threshold, flags.level)
    names = [column.name for column in model.schema.columns]
    table = read_table(flags.file, spelling, names, model.schema.encoding)
    X, notes = model.schema.encode(table, spelling)
    answers = model.answer(X, threshold=flags.threshold, level=flags.level)
    if "prediction_low" in answers and model.highest_level < (flags.level or LEVEL):
        notes.append(
            f"The model was tested on so few rows that its interval promises only "
            f"{model.highest_level:.0%} coverage."
        )
    theirs = distinct_names([*answers.columns, *table.frame.columns])[answers.shape[1] :]
    for old, new in zip(table.frame.columns, theirs, strict=True):
        notes += [f"The file's own column {quote(old)} is kept as {quote(new)}."] * (old != new)
    rows = pd.concat([table.frame.set_axis(theirs, axis=1), answers], axis=1)
    return rows, [*table.notes, *notes]


def _write(rows: pd.DataFrame, output: Path) -> None:
    """Replace an earlier output only with a complete one."""
    if output.exists() and not output.is_file():  # a pipe or a terminal
        write_csv(rows, output)
        return
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output.parent, prefix=".foldpath-") as folder:
        write_csv(rows, draft := Path(folder) / output.name)
        draft.replace(output)
