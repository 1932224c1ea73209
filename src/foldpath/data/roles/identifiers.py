"""Identifier columns: row numbers, keys and names, which are not learned from."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from foldpath.arrays import Array
from foldpath.data.columns.cells import LETTER, matches, sample
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.columns.names import names_an_identifier, names_an_owner, words_of

FEWEST_GROUPS = 10
"""With fewer values than this, even a column called `store_id` is an ordinary category."""
_FEWEST_OWNERS = 5
"""The same for `patient_id`, since a new row is nearly always a new patient's."""
_NAMED = "its name marks an identifier"
ROW_NUMBER = "it numbers the rows"
COUNTER = "it counts the rows"
"""The reason for a column that may as well be a setting that was swept, as a dose is."""

_ROW_LABEL = re.compile(r"unnamed 0|column 1|index(?: level 0)?|row(?: ?names?| no| number)?|")
_SERIAL = rf"(?:(?:\w+-)?\d+-\d\d|[{LETTER}]+[-_ ]?)\d+"
_PATTERNS = {
    "hashes": r"[[:xdigit:]-]{16,}",
    "e-mail addresses": r"[^@ ]+@[^@ ]+\.[^@ ]+",
}
KEYS = (_NAMED, *(f"its labels are {what}" for what in _PATTERNS))
"""The reasons that leave no doubt that a value stands for one thing or person."""


def why_identifier(column: ParsedColumn, *, headed: bool) -> str:
    """Why the column is an identifier, or "" if it is not. `headed` is its table's."""
    if column.parser.kind == "date" or column.parser.unit:
        return ""
    values, labels, name = column.values, column.labels, column.parser.name
    whole = labels is not None or (_whole(values[:64]) and _whole(values))
    if not whole and not words_of(name).endswith(" id"):  # ID alone may be an inner diameter
        return ""
    values = values[~np.isnan(values)] if column.n_gaps else values
    distinct = len(pd.unique(values)) if labels is None else len(labels)
    unique = distinct == len(values) > 2
    fewest = _FEWEST_OWNERS if names_an_owner(name) else FEWEST_GROUPS
    if names_an_identifier(name) and (unique or distinct >= fewest):
        return _NAMED
    if names_an_owner(name) and distinct >= fewest:
        coded = labels is None or matches(labels[:FEWEST_GROUPS], r".*\d").all()
        if coded or distinct >= FEWEST_GROUPS:  # a few subjects may be history and physics
            return _NAMED
    if labels is None:
        complete = unique and len(values) == len(column.values)
        return _why_numbers(words_of(name), values, headed) if complete else ""
    return _why_labels(labels, len(values))


def _why_labels(labels: pa.Array, n_rows: int) -> str:
    distinct = len(labels)
    if distinct == n_rows >= 5 or distinct > max(20, n_rows / 2):
        return "most of its labels are different"
    probe = sample(labels, 200)
    for what, pattern in _PATTERNS.items():
        if distinct >= FEWEST_GROUPS and matches(probe, pattern).all():
            return f"its labels are {what}"
    # Codes with more rows each may be postal codes, and their rows decide.
    serial = distinct >= 20 and n_rows < 4 * distinct and matches(probe, _SERIAL).all()
    return "its labels are serial numbers" if serial else ""


def _whole(values: Array) -> bool:
    return not (values[0] % 1 > 0 or (values != np.floor(values))[~np.isnan(values)].any())


def _why_numbers(name: str, values: Array, headed: bool) -> str:
    """The reason if distinct whole numbers count the rows, even shuffled or with some missing."""
    low, span, rising = values.min(), np.ptp(values) + 1, (np.diff(values) > 0).all()
    if 1600 <= low <= values.max() <= 2200:  # years
        return ""
    if headed and _ROW_LABEL.fullmatch(name) and (span <= 2 * len(values) or name != "index"):
        return ROW_NUMBER
    if span == len(values):
        counts = len(values) >= 20 or (rising and low in (0, 1) and len(values) >= 5)
    else:
        counts = rising and len(values) >= 50 and span <= 1.5 * len(values)
    return COUNTER if counts else ""
