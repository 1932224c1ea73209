"""`foldpath predict`: a file's rows, with the predictions of a run's model beside them."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from foldpath.cli.parser import Parser
from foldpath.data.options import Spelling
from foldpath.errors import FoldpathError
from foldpath.words import counted

if TYPE_CHECKING:
    import pandas as pd

_NOT_CSV = (".xls", ".xlsx", ".ods", ".parquet")


def main(argv: Sequence[str]) -> int:
    """Write the predictions, and return the exit status."""
    flags = _parser().read(argv)
    spelling = Spelling.parse({"sheet": flags.sheet, **_settings(flags.settings)}, "data")
    output = Path(flags.output).expanduser()
    _check_output(output, Path(flags.file).expanduser())
    rows, notes = _predict(flags, spelling)
    _write(rows, output)

    from rich.console import Console

    from foldpath.report.terminal import plain

    for note in notes:
        Console(stderr=True).print(plain(note), soft_wrap=True)
    done = f"Wrote {counted(len(rows), 'row')} to {output}."
    Console(stderr=not output.is_file()).print(plain(done), soft_wrap=True)
    return 0


def _parser() -> Parser:
    parser = Parser(
        "foldpath predict", "Write a file's rows with the predictions of a run's model."
    )
    add = parser.add_argument
    add("run", metavar="RUN_DIRECTORY")
    add("file", metavar="FILE", help="needs the columns that the model uses, in any order")
    add("settings", nargs="*", metavar="data.KEY=VALUE", help="what settles an ambiguous file")
    add("--output", "-o", required=True, metavar="OUT.csv")
    add("--threshold", type=float, help="predict the second of two classes from this probability")
    add("--level", type=float, help="the coverage of the prediction interval, by default 0.95")
    add("--sheet", help="a workbook's sheet")
    add("--trust", action="append", default=[], metavar="TYPE", help="a class that may be loaded")
    return parser


def _settings(words: Sequence[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not (equals and key.startswith("data.")):
            raise FoldpathError(
                f'cannot use "{word}"; give one file, and settings as data.KEY=VALUE'
            )
        special = {"null": None, "false": False}.get(value, value)
        many = [each.strip() for each in value.strip("[]").split(",")]
        settings[key.removeprefix("data.")] = many if key == "data.missing" else special
    return settings


def _check_output(output: Path, source: Path) -> None:
    if output.is_dir():
        raise FoldpathError(f"{output} is a folder; give --output the name of a file")
    if output.exists() and source.exists() and output.samefile(source):
        raise FoldpathError(f"{output} is the input file; give --output another name")
    if output.suffix.lower() in _NOT_CSV:
        raise FoldpathError(f"predictions are written as CSV; use {output.with_suffix('.csv')}")


def _predict(flags: Namespace, spelling: Spelling) -> tuple["pd.DataFrame", list[str]]:
    import pandas as pd

    from foldpath.data.files import read_table
    from foldpath.data.model import LEVEL
    from foldpath.data.table import distinct_names, quote
    from foldpath.tracking.saved_model import load_model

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


def _write(rows: "pd.DataFrame", output: Path) -> None:
    """Replace an earlier output only with a complete one."""
    from foldpath.report.csv_file import write_csv

    if output.exists() and not output.is_file():  # a pipe or a terminal
        write_csv(rows, output)
        return
    output = output.resolve()
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output.parent, prefix=".foldpath-") as folder:
        write_csv(rows, draft := Path(folder) / output.name)
        draft.replace(output)
