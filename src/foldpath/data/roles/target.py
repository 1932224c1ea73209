"""The target column: which rows have one, and whether it holds numbers or classes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import gcd
from typing import Any

import numpy as np
import pyarrow as pa

from foldpath.arrays import Array
from foldpath.data.columns.cells import is_text
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.columns.names import words_of
from foldpath.data.magnitude import LARGEST, SMALLEST
from foldpath.data.options import DataSettings
from foldpath.data.roles.trends import target_scale
from foldpath.data.table import listed, match_name, quote
from foldpath.errors import FoldpathError, unknown_name
from foldpath.words import counted

MAX_CLASSES = 100
_BOUND = re.compile(r"\W*\d.*")
_MOST_CODES = 30
_CLASS_NAMES, _AMOUNT_NAMES = ("class", "label", "type"), ("rating", "score", "count")


@dataclass(frozen=True)
class Target:
    """The numbers or class codes of the rows that have a target, and a sentence on the task."""

    y: Array
    classes: tuple[Any, ...]
    note: str


def check_strays(column: ParsedColumn) -> None:
    """Refuse a censored target, such as "<0.05" or "100+": dropping those rows biases a model."""
    amounts = [text for text in column.parser.strays if _BOUND.fullmatch(text)]
    if amounts and column.n_strays > max(1, 0.01 * len(column.values)):
        raise FoldpathError(
            f"the target {quote(column.parser.name)} holds {listed(amounts[:3])} among its "
            "numbers, and leaving those rows out would bias the model; write them as plain "
            "numbers, or set data.task=regression to leave them out"
        )


def read_target(
    column: ParsedColumn,
    cells: pa.Array,
    attributes: Sequence[ParsedColumn],
    rows: Array,
    settings: DataSettings,
) -> Target:
    """The target of `rows`, none of which lacks one. `cells` are as the table has them."""
    name, values = quote(column.parser.name), column.values[rows]
    if column.parser.kind == "date":
        raise FoldpathError(f"the target {name} holds dates; choose another with --target")
    distinct, counts = np.unique(values, return_counts=True)
    task = "classification" if settings.positive is not None else settings.task
    numeric = column.labels is None
    if len(distinct) == 1:
        what = "is constant at" if numeric and task != "classification" else "has the single class"
        gaps = column.n_gaps
        fill = (
            f"if its {counted(gaps, 'gap')} mean something, write that in, or " if gaps > 1 else ""
        )
        raise FoldpathError(
            f"the target {name} {what} {quote(_labels(column, distinct)[0])}, so there is nothing "
            f"to learn; {fill}choose another with --target"
        )
    inferred = numeric and task is None
    if (numeric and task == "regression") or (inferred and not _could_be_codes(distinct, counts)):
        return _regression(name, values, distinct, inferred=inferred)
    plain, codes = _labels(column, distinct), np.searchsorted(distinct, values)
    labels = _as_written(plain, cells.take(rows), codes)
    if inferred and len(distinct) > 2:
        scale = partial(target_scale, codes, attributes, rows)
        if not _are_classes(column.parser.name, labels, distinct, counts, scale):
            return _regression(name, values, distinct, inferred=True)
    if settings.positive is not None:
        return _one_against_the_rest(name, labels, plain, codes, settings)
    if len(distinct) > MAX_CLASSES or len(distinct) > max(10, len(rows) / 2):
        raise FoldpathError(
            f"the target {name} has {len(distinct):,} classes in {len(rows):,} rows, such as "
            f"{listed(labels[:3])}; the limit is {MAX_CLASSES}, and half the "
            "rows. Choose another with --target or, for numbers, set data.task=regression"
        )
    note = f"The task is classification: {name} has the {len(labels)} classes {listed(labels)}."
    override = " Set data.task=regression to predict it as a number."
    return Target(codes, labels, note + override if inferred else note)


def _regression(name: str, values: Array, distinct: Array, *, inferred: bool) -> Target:
    if np.abs(distinct).max() > LARGEST:
        raise FoldpathError(
            f"the target {name} reaches {np.abs(distinct).max():.3g}, which is too large to "
            f"square (the limit is {LARGEST:g}); rescale it or, if that marks a gap, list it in "
            "data.missing"
        )
    if np.ptp(distinct) < SMALLEST:
        raise FoldpathError(
            f"the target {name} varies by only {np.ptp(distinct):.3g}, which is too small to "
            f"square (the limit is {SMALLEST:g}); rescale it"
        )
    note = f"The task is regression: {name} holds numbers, with {len(distinct):,} distinct values."
    doubtful = inferred and len(distinct) <= _MOST_CODES and 2 * len(distinct) <= len(values)
    override = " Set data.task=classification if they are classes."
    return Target(values, (), note + override if doubtful else note)


def _one_against_the_rest(
    name: str, labels: tuple[Any, ...], plain: tuple[Any, ...], codes: Array, settings: DataSettings
) -> Target:
    if settings.task == "regression":
        raise FoldpathError("data.positive makes two classes, so data.task cannot be regression")
    texts = [str(label) for label in labels]
    # A config reads 01 as 1, so a class is known by its value too.
    for names in (texts, [str(label) for label in plain]):
        if (label := match_name(str(settings.positive), names)) is not None:
            break
    else:
        raise unknown_name("class", str(settings.positive), texts, f"the target {name}")
    code = names.index(label)
    y = (codes == code).astype(np.intp)
    classes = (f"not {texts[code]}", texts[code])
    if len(labels) == 2:
        classes = (labels[1 - code], labels[code])
    note = (
        f"The task is classification: {name} is {quote(classes[1])} in {counted(y.sum(), 'row')}, "
        f"and {quote(classes[0])} in the rest."
    )
    return Target(y, classes, note)


def positive_class(
    target: Target, weights: Array | None, settings: DataSettings
) -> tuple[int, list[str]]:
    """The code of the class that is sought, and with two classes a note that names it."""
    if len(target.classes) != 2:
        return 1, []
    if settings.positive is not None:
        return 1, [f"The positive class is {quote(target.classes[1])}."]
    first, second = np.bincount(target.y, weights)
    code = int(second <= first)
    why = "the second of two that are as common" if first == second else "the rarer one"
    return code, [
        f"The positive class is {quote(target.classes[code])}, {why}; name the other with "
        "--positive."
    ]


def _labels(column: ParsedColumn, distinct: Array) -> tuple[Any, ...]:
    if column.labels is None:
        whole = (distinct == np.round(distinct)).all()
        return tuple(int(value) if whole else value for value in distinct.tolist())
    labels = tuple(column.labels.take(distinct.astype(np.intp)).tolist())
    return (False, True) if labels == ("false", "true") else labels


def _as_written(labels: tuple[Any, ...], cells: pa.Array, codes: Array) -> tuple[Any, ...]:
    """Each class in its commonest spelling: as text, unless its value is printed in that way."""
    if not is_text(cells):
        return labels
    spellings = cells.dictionary_encode()
    kinds = spellings.indices.to_numpy()
    counts = np.bincount(kinds)
    classes = np.empty(len(counts), np.intp)
    classes[kinds] = codes
    order = np.lexsort((-counts, classes))
    usual = order[np.unique(classes[order], return_index=True)[1]]
    written = [text.strip() for text in spellings.dictionary.take(usual).tolist()]
    return labels if written == list(map(str, labels)) else tuple(written)


def _could_be_codes(distinct: Array, counts: Array) -> bool:
    if len(distinct) == 2:
        return bool(counts.sum() > 2)
    whole = (distinct == np.round(distinct)).all()
    return bool(whole and len(distinct) <= _MOST_CODES and counts.mean() >= 4)


def _are_classes(
    name: str,
    labels: tuple[Any, ...],
    distinct: Array,
    counts: Array,
    measure_scale: Callable[[], str | None],
) -> bool:
    """Whether whole numbers that repeat are class codes, and not amounts.

    `measure_scale` gives what the attributes show. Where they show nothing, the counts decide:
    amounts have a hump or a tail, and codes need not.
    """
    steps = np.diff(distinct)
    # An amount skips a value only where values are rare, or by the step that it always takes.
    holes = (steps > steps.min()) & (np.minimum(counts[1:], counts[:-1]) >= 8)
    from_the_start = distinct[0] in (-1, 0, 1) and steps.min() == 1
    dense = np.ptp(distinct) < 2 * len(distinct) - 1
    padded = any(re.fullmatch(r"0\d+", str(label)) for label in labels)
    head = words_of(name).rpartition(" ")[2]
    named = head in _CLASS_NAMES and (distinct[0] <= 1 or holes.any() or len(distinct) <= 5)
    level = 2 * counts.min() >= counts.max()
    # Heights and years fill a stretch far from 1, and a class has more than a few rows.
    codelike = counts.min() >= 5 and (from_the_start or level or not dense)
    if padded or named:
        return True
    scale = measure_scale() if codelike or len(distinct) <= 10 else None
    if scale == "nominal" and codelike:
        return True
    if head in _AMOUNT_NAMES or len(distinct) > 10:
        return False
    # A few amounts lie on a coarse grid, as 100, 250 and 500 do, or grow by factors.
    grid = np.ptp(distinct) / gcd(*map(int, steps))
    one_width = len({len(str(label)) for label in labels}) == 1
    if codelike and one_width and grid >= 10 * len(distinct):
        return True
    if from_the_start and dense and holes.any() and (level or scale is None):
        return True
    consecutive = from_the_start and steps.max() == 1
    return bool(scale is None and consecutive and (len(distinct) == 3 or level))
