"""Tables for a paper, in LaTeX's booktabs style."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from foldpath.errors import FoldpathError, unknown_name
from foldpath.report.cells import flat

WITHIN = "best_within"
"""The key in a table's `attrs` of the columns that divide its rows into separate contests."""

_ERRORS = ("se", "sem", "sd", "std")
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_CHARACTERS = {
    **{each: f"\\{each}" for each in "&%$#_{}"},
    # After the end of a row, LaTeX would take a bracket or a star for an option of it.
    **{each: f"{{{each}}}" for each in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "∞": r"$\infty$",
    "√": r"$\surd$",
    "‖": r"$\|$",
    **{digit: f"$_{value}$" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{
        letter: f"$\\{name.title() if letter.isupper() else name}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
        for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
    },
}


def booktabs(
    table: pd.DataFrame,
    *,
    errors: Mapping[str, str] | None = None,
    best: Mapping[str, Literal["min", "max"]] | None = None,
    within: Sequence[str] | None = None,
    digits: int = 4,
    caption: str = "",
    label: str = "",
) -> str:
    """The table as LaTeX, for a document that uses the package booktabs. Its text is escaped.

    Parameters
    ----------
    table : DataFrame
        An index of names, as `groupby` gives, becomes its first columns.
    errors : dict of str to str, optional
        For a column of means, the column of errors to write after ±. By default `x` or `x_mean`
        takes the first there is of `x_se`, `x_sem`, `x_sd` and `x_std`. The heading says which.
    best : dict of str to {"min", "max"}, optional
        The columns whose best value is bold. By default the lowest mean of each `…_loss`.
    within : sequence of str, optional
        Columns such as the data set. Each combination of their values has its own best.
    digits : int
        Significant figures of a number with no error. One with an error is rounded to the
        error's second figure.
    caption, label : str, optional
        With either, the `tabular` stands in a `table` float.
    """
    table = flat(table)
    if within is None:
        within = [name for name in table.attrs.get(WITHIN, ()) if name in table]
    errors = _paired(table) if errors is None else errors
    best = losses_in(table) if best is None else best
    _check_columns(table, [*errors, *errors.values(), *best], within)
    contests = [table[name] for name in within] or [0] * len(table)
    if wrong := set(best.values()) - {"min", "max"}:
        raise FoldpathError(f'best takes "min" or "max" for a column, not "{wrong.pop()}"')
    header, columns, alignment = [], [], ""
    for name, values in table.items():
        if name in errors.values():
            continue
        error = errors.get(name)
        header.append(_heading(name, error))
        alignment += "r" if _is_numeric(values) else "l"
        spreads = [math.nan] * len(table) if error is None else table[error]
        cells = [_cell(*pair, digits) for pair in zip(values, spreads, strict=True)]
        if name in best:
            winning = values.groupby(contests, dropna=False, sort=False).transform(best[name])
            bold = (values == winning).fillna(False)
            cells = [
                rf"{{\boldmath{cell}}}" if is_best else cell
                for cell, is_best in zip(cells, bold, strict=True)
            ]
        columns.append(cells)
    head, *body = [" & ".join(row) + r" \\" for row in [header, *zip(*columns, strict=True)]]
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if caption or label:
        named = [rf"\label{{{label}}}"] if label else []
        top = [r"\begin{table}", r"\centering", rf"\caption{{{escaped(caption)}}}", *named]
        lines = [*top, *lines, r"\end{table}"]
    return "\n".join(lines) + "\n"


def losses_in(table: pd.DataFrame) -> dict[str, Literal["min", "max"]]:
    """The columns that are losses by their names, so that the lowest is the best."""
    names = [name for name, values in table.items() if _is_numeric(values)]
    return {name: "min" for name in names if re.search(r"(^|_)loss(_mean)?$", name)}


def escaped(text: str) -> str:
    """Text that LaTeX prints as it stands, on one line."""
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)
    line = re.sub(r"([-`',!?])(?=[-`',])", "\\1\0", line)  # which would join, as -- does
    line = line.translate(str.maketrans(_CHARACTERS | {"\0": "{}"}))
    return re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda run: f"$^{{{run[0].translate(_RAISED)}}}$", line)


def _check_columns(table: pd.DataFrame, numeric: Sequence[str], others: Sequence[str]) -> None:
    for name in [*numeric, *others]:
        if name not in table:
            raise unknown_name("column", name, table.columns, "the table")
        if name in numeric and not _is_numeric(table[name]):
            raise FoldpathError(f'column "{name}" does not hold numbers; name one that does')


def _is_numeric(values: pd.Series) -> bool:
    return values.ndim == 1 and values.dtype.kind in "iuf"


def _paired(table: pd.DataFrame) -> dict[str, str]:
    numeric = [name for name, values in table.items() if _is_numeric(values)]
    pairs: dict[str, str] = {}
    for name in numeric:
        stem = name.removesuffix("mean") if re.search("(^|_)mean$", name) else f"{name}_"
        free = [e for kind in _ERRORS if (e := stem + kind) in numeric and e not in pairs.values()]
        if free:
            pairs[name] = free[0]
    return pairs


def _heading(name: str, error: str | None) -> str:
    if error is None:
        return escaped(name)
    kind = error.rpartition("_")[2]
    return rf"{escaped(name)} $\pm$ {escaped(kind if kind in _ERRORS else error)}"


def _cell(value: Any, error: Any, digits: int) -> str:
    if pd.isna(value) is True:
        return "--"
    if not (pd.api.types.is_float(value) or pd.api.types.is_integer(value)):
        return escaped(str(value))
    if math.isinf(value):
        return r"$\infty$" if value > 0 else r"$-\infty$"
    if pd.notna(error) and 0 < error < math.inf:
        return f"${_rounded([value, error], _exponent(error, 2) - 1)}$"
    if float(value).is_integer() and abs(value) < 1e15:
        return f"${int(value)}$"
    return f"${_rounded([value], _exponent(value, digits) - digits + 1)}$"


def _exponent(number: float, digits: int) -> int:
    """The power of ten of the first figure, after rounding."""
    return int(f"{number:.{digits - 1}e}".partition("e")[2])


def _rounded(numbers: list[float], last: int) -> str:
    """A number, or a mean and its error, down to the figure that is worth 10 ** `last`."""
    first = _exponent(max(map(abs, numbers)), 6)
    power = 0 if -4 <= first < 6 else first
    places = min(15, max(0, power - last))
    text = r" \pm ".join(f"{number / 10.0**power:z.{places}f}" for number in numbers)
    if not power:
        return text
    return rf"{f'({text})' if len(numbers) > 1 else text} \times 10^{{{power}}}"
