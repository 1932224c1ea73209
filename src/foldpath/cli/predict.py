"""`foldpath predict`: a file's rows, with the predictions of a run's model beside them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foldpath.config.parser import Parser
from foldpath.data.options import Dialect
from foldpath.errors import FoldpathError

_NOT_CSV = (".xls", ".xlsx", ".ods", ".parquet")


def main(argv: Sequence[str]) -> int:
    """Write the predictions, and return the exit status."""
    flags = _parser().read(argv)
    dialect = Dialect.parse({"sheet": flags.sheet, **_settings(flags.settings)}, "data")
    output = Path(flags.output).expanduser()
    _check_output(output, Path(flags.file).expanduser())
    # Here, so that help does not wait for the libraries on Python 3.14, which has no lazy imports.
    from foldpath.cli.prediction import predict  # noqa: PLC0415

    predict(flags, dialect, output)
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
    add("--force", action="store_true", help="replace a file that predict did not write")
    add("--threshold", type=float, help="predict the positive class from this probability up")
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
