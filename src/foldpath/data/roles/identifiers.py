"""Identifier columns: row numbers, keys and names, which are not learned from."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.columns.cells import LETTER, matches, sample
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.columns.names import (
    names_a_person,
    names_an_identifier,
    names_an_owner,
    words_of,
)

FEWEST_GROUPS = 10
"""With fewer values than this, even a column called `store_id` is an ordinary category."""
FEWEST_OWNERS = 5
"""The same for `patient_id`, since a new row is nearly always a new patient's."""
ROW_NUMBER = "it numbers the rows"

_ROW_LABEL = re.compile(
    r"unnamed 0|column 1|index|idx|index level 0|row(?: ?names?| no| number)?|(?:s[lr]? ?)?no|nr|"
)
_PATTERNS = {
    "hashes": r"[[:xdigit:]-]{16,}",
    "e-mail addresses": r"[^@ ]+@[^@ ]+\.[^@ ]+",
}


def why_identifier(reading: ParsedColumn, *, headed: bool) -> str:
    """Why the column is an identifier, or "" if it is not. `headed` is its table's."""
    if reading.parser.kind == "date" or reading.parser.unit:
        return ""
    values, labels, name = reading.values, reading.labels, reading.parser.name
    whole = labels is not None or (_whole(values[:64]) and _whole(values))
    if not whole and not words_of(name).endswith(" id"):  # ID alone may be an inner diameter
        return ""
    values = values[~np.isnan(values)]
    distinct = len(pd.unique(values)) if labels is None else len(labels)
    unique = distinct == len(values) > 2
    fewest = FEWEST_OWNERS if names_a_person(name) else FEWEST_GROUPS
    if names_an_identifier(name) and (unique or distinct >= fewest):
        return "its name marks an identifier"
    if names_an_owner(name) and distinct >= fewest:
        coded = labels is None or matches(labels[:FEWEST_GROUPS], r".*\d").all()
        if coded or distinct >= FEWEST_GROUPS:  # a few subjects may be history and physics
            return "its name marks an identifier"
    if labels is None:
        complete = unique and len(values) == len(reading.values)
        return ROW_NUMBER if complete and _numbers_rows(words_of(name), values, headed) else ""
    return _why_labels(labels, len(values))


def _why_labels(labels: pa.Array, n_rows: int) -> str:
    distinct = len(labels)
    if distinct == n_rows >= 5 or distinct > max(20, n_rows / 2):
        return "most of its labels are different"
    probe = sample(labels, 200)
    for what, pattern in _PATTERNS.items():
        if distinct >= FEWEST_GROUPS and matches(probe, pattern).all():
            return f"its labels are {what}"
    if distinct >= 20 and matches(probe, r"(?:\w+-)?\d+-\d{3,}").all():
        return "its labels are serial numbers" if len(set(map(len, probe.tolist()))) == 1 else ""
    if distinct >= 20 and matches(probe, rf"[{LETTER}]+[-_ ]?\d+").all():
        prefixes = pc.unique(pc.utf8_rtrim(probe, "0123456789"))
        return "its labels are serial numbers" if len(prefixes) == 1 else ""
    return ""


def _whole(values: Array) -> bool:
    return not (values[0] % 1 > 0 or (values != np.floor(values))[~np.isnan(values)].any())


def _numbers_rows(name: str, values: Array, headed: bool) -> bool:
    """Whether distinct whole numbers count the rows, perhaps shuffled or with some taken out."""
    low, span, rising = values.min(), np.ptp(values) + 1, (np.diff(values) > 0).all()
    if 1600 <= low <= values.max() <= 2200:  # years
        return False
    doubtful = (
        name == "index" or (name == "column 1" and not headed) or (name == "no" and not rising)
    )
    if _ROW_LABEL.fullmatch(name) and (span <= 2 * len(values) or not doubtful):
        return True
    if span == len(values):
        return bool(len(values) >= 20 or (rising and low in (0, 1) and len(values) >= 8))
    return bool(rising and len(values) >= 50 and span <= 1.5 * len(values))
