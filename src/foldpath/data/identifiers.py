"""Columns that name a row or its owner, and say nothing about the next one."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.cells import matches, spread
from foldpath.data.kinds import Reading

FEWEST_GROUPS = 10
"""With fewer values than this, even a column called `store_id` is an ordinary category."""
FEWEST_OWNERS = 5
"""The same for `patient_id`, since a new row is nearly always a new patient's."""
ROW_NUMBER = "it numbers the rows"

_OWNER = (
    "patient|subject|participant|person|individual|respondent|student|user|customer|client|member|"
    "employee|account|household|animal|mouse|speaker|device|session|sample|specimen|case|record|"
    "subj|player|driver"
)
_IDENTIFIER = re.compile(
    rf"(?:.* )?(?:id|uuid|guid|identifier|mrn)|pid|id .*"
    rf"|(?:{_OWNER}|order|invoice|serial) ?(?:id|key)"
    rf"|(?:{_OWNER}|order|invoice|serial)(?: code)? (?:no|nr|nbr|num|number|code|name)"
)
_OWNER_ALONE = re.compile(_OWNER)
_PERSON_FIRST = re.compile("patient|subj|participant|person|individual|animal|mouse|speaker")
_ROW_LABEL = re.compile(r"unnamed 0|column 1|index|idx|index level 0|row(?: ?names?| no| number)?|")


def why_identifier(reading: Reading) -> str:
    """Why the column is an identifier, or "" if it is not."""
    if reading.column.kind == "date" or reading.column.unit:
        return ""
    values, labels = reading.values, reading.labels
    if labels is None and not (_whole(values[:64]) and _whole(values)):
        return ""
    values = values[~np.isnan(values)]
    distinct = len(pd.unique(values)) if labels is None else len(labels)
    unique = distinct == len(values) > 2
    name = _words(reading.column.name)
    fewest = FEWEST_OWNERS if _PERSON_FIRST.match(name) else FEWEST_GROUPS
    if _IDENTIFIER.fullmatch(name) and (unique or distinct >= fewest):
        return "its name marks an identifier"
    if _OWNER_ALONE.fullmatch(name) and distinct >= FEWEST_GROUPS:
        return "its name marks an identifier"
    if labels is None:
        complete = unique and len(values) == len(reading.values)
        return ROW_NUMBER if complete and _numbers_rows(name, values) else ""
    if (unique and distinct >= 5) or distinct > max(20, len(values) / 2):
        return "most of its labels are different"
    probe = spread(labels, 200)
    if distinct >= FEWEST_GROUPS and matches(probe, r"[[:xdigit:]-]{16,}").all():
        return "its labels are hashes"
    if distinct >= 20 and matches(probe, r"\pL+[-_ ]?\d+").all():
        prefixes = pc.unique(pc.utf8_rtrim(probe, "0123456789"))
        return "its labels are serial numbers" if len(prefixes) == 1 else ""
    return ""


def names_an_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(_words(name)))


def _words(name: str) -> str:
    """`PatientID` and `patient_id` both become "patient id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _whole(values: Array) -> bool:
    return not (np.abs(values - np.round(values)) > 0).any()


def _numbers_rows(name: str, values: Array) -> bool:
    """Whether distinct whole numbers count the rows, perhaps shuffled or with some taken out."""
    low, span, rising = values.min(), np.ptp(values) + 1, (np.diff(values) > 0).all()
    if 1600 <= low <= values.max() <= 2200:  # years
        return False
    if _ROW_LABEL.fullmatch(name) and (
        span <= 2 * len(values) or name not in ("column 1", "index")
    ):
        return True
    if span == len(values):
        return bool(len(values) >= 20 or (rising and low in (0, 1) and len(values) >= 8))
    return bool(rising and len(values) >= 50 and span <= 1.5 * len(values))
