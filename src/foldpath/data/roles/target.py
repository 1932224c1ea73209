"""The target column: which rows have one, and whether it holds numbers or classes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldpath.arrays import Array
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.magnitude import LARGEST, SMALLEST
from foldpath.data.options import DataSettings
from foldpath.data.table import listed, match_name, quote
from foldpath.errors import FoldpathError, unknown_name
from foldpath.words import counted

MAX_CLASSES = 100
_BOUND = re.compile(r"\W*\d.*")
_CLASS_NAME = re.compile(r"class|label|categor|species|type|kind|cluster|digit|cultivar|variety")
_AMOUNT_NAME = re.compile(r"count|number|num_|rating|score|quality|stars|grade|price|amount")


@dataclass(frozen=True)
class Target:
    """The numbers or class codes of the rows that have a target, and a sentence on the task."""

    y: Array
    classes: tuple[Any, ...]
    note: str


def check_strays(reading: ParsedColumn) -> None:
    """Refuse a censored target, such as "<0.05" or "100+": dropping those rows biases a model."""
    amounts = [text for text in reading.parser.strays if _BOUND.fullmatch(text)]
    if amounts and reading.n_strays > max(1, 0.01 * len(reading.values)):
        raise FoldpathError(
            f"the target {quote(reading.parser.name)} holds {listed(amounts[:3])} among its "
            "numbers, and leaving those rows out would bias the model; write them as plain "
            "numbers, or set data.task=regression to leave them out"
        )


def read_target(reading: ParsedColumn, rows: Array, settings: DataSettings) -> Target:
    """The target of `rows`, none of which lacks one."""
    name, values = quote(reading.parser.name), reading.values[rows]
    if reading.parser.kind == "date":
        raise FoldpathError(f"the target {name} holds dates; choose another with --target")
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    task = "classification" if settings.positive is not None else settings.task
    numeric = reading.labels is None
    if len(distinct) == 1:
        what = "is constant at" if numeric and task != "classification" else "has the single class"
        gaps = np.isnan(reading.values).sum()
        fill = (
            f"if its {counted(gaps, 'gap')} mean something, write that in, or " if gaps > 1 else ""
        )
        raise FoldpathError(
            f"the target {name} {what} {quote(_labels(reading, distinct)[0])}, so there is nothing "
            f"to learn; {fill}choose another with --target"
        )
    if numeric and task != "classification":
        if task == "regression" or not _are_classes(reading.parser.name, distinct, counts):
            return _regression(name, values, distinct, inferred=task is None)
    elif settings.positive is not None:
        return _one_against_the_rest(name, _labels(reading, distinct), codes, settings)
    if len(distinct) > MAX_CLASSES or len(distinct) > max(10, len(rows) / 2):
        raise FoldpathError(
            f"the target {name} has {len(distinct):,} classes in {len(rows):,} rows, such as "
            f"{listed(_labels(reading, distinct[:3]))}; the limit is {MAX_CLASSES}, and half the "
            "rows. Choose another with --target or, for numbers, set data.task=regression"
        )
    labels = _labels(reading, distinct)
    note = f"The task is classification: {name} has the {len(labels)} classes {listed(labels)}."
    override = " Set data.task=regression to predict it as a number."
    return Target(codes, labels, note + override if numeric and task is None else note)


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
    doubtful = inferred and len(distinct) <= 30 and 2 * len(distinct) <= len(values)
    override = " Set data.task=classification if they are classes."
    return Target(values, (), note + override if doubtful else note)


def _one_against_the_rest(
    name: str, labels: tuple[Any, ...], codes: Array, settings: DataSettings
) -> Target:
    if settings.task == "regression":
        raise FoldpathError("data.positive makes two classes, so data.task cannot be regression")
    texts = [str(label) for label in labels]
    if (label := match_name(str(settings.positive), texts)) is None:
        raise unknown_name("class", str(settings.positive), texts, f"the target {name}")
    y = (codes == texts.index(label)).astype(np.intp)
    note = (
        f"The task is classification: class +1 is the {counted(y.sum(), 'row')} whose {name} is "
        f"{quote(label)}, and class -1 is the rest."
    )
    return Target(y, ("-1", "+1"), note)


def _labels(reading: ParsedColumn, distinct: Array) -> tuple[Any, ...]:
    if reading.labels is None:
        whole = (distinct == np.round(distinct)).all()
        return tuple(int(value) if whole else value for value in distinct.tolist())
    labels = tuple(reading.labels.take(distinct.astype(np.intp)).tolist())
    return (False, True) if labels == ("false", "true") else labels


def _are_classes(name: str, distinct: Array, counts: Array) -> bool:
    """Whether numbers are codes. Scores and counts have a hump or a tail, and codes need not."""
    if len(distinct) == 2:
        return bool(counts.sum() > 2)
    if (distinct != np.round(distinct)).any() or counts.mean() < 4:
        return False
    if _AMOUNT_NAME.search(name.lower()):
        return False
    if _CLASS_NAME.search(name.lower()):
        return len(distinct) <= 30
    from_the_start = distinct[0] in (-1, 0, 1) and np.ptp(distinct) == len(distinct) - 1
    level = len(distinct) <= 10 and 2 * counts.min() >= counts.max()
    return bool(from_the_start and (len(distinct) == 3 or level))
