"""Lengths of time, in seconds: 222:32:53, 4:05.2, 2 days 03:00:00, 1h 30m and PT1H30M."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.columns.cells import is_in, matches, to_floats

_AMOUNT = r"\d+(?:[.,]\d+)?"
_DAYS = rf"(?P<days>{_AMOUNT}) ?d(?:ays?)?"
_FORMS = (
    r"(?:(?P<days>\d+)(?: ?d(?:ays?)?,? |[-.:]))??(?:(?P<hours>\d+):)?"
    r"(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:[.,]\d+)?)",
    rf"p?(?:{_DAYS})?[t, ]*(?:(?P<hours>{_AMOUNT}) ?h(?:(?:ou)?rs?)?)?[., ]*"
    rf"(?:(?P<minutes>{_AMOUNT}) ?m(?:in(?:ute)?s?)?)?[., ]*"
    rf"(?:(?P<seconds>{_AMOUNT}) ?s(?:ec(?:ond)?s?)?)?\.?",
    r"(?P<hours>\d+) ?h ?(?P<minutes>[0-5]\d)",
)
_SECONDS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
DURATION_LIKE = r"-?(?:PT?\d|\d[\d.,-]*(?::\d\d| ?(?:[dhms]|[DHMS][a-z]))).*"
"""Fits every duration, and not the seat 8H."""
_HOUR_AND_MINUTE = r"(?:[01]?\d|2[0-4]):\d\d"


def parse_durations(texts: pa.Array) -> Array:
    """The seconds of each text, or NaN. Two fields, as in 4:05, are minutes and seconds."""
    signs = np.where(matches(texts, "-.*"), -1, 1)
    texts = pc.utf8_ltrim(pc.utf8_lower(texts), "-")
    seconds = np.full(len(texts), np.nan)
    for form in _FORMS:
        found = pc.extract_regex(texts, f"^{form}$")
        parts = np.array(
            [
                _SECONDS[name] * _amounts(part)
                for name, part in zip(found.type.names, found.flatten(), strict=True)
            ]
        )
        fits = np.isnan(seconds) & ~np.isnan(parts).all(axis=0)
        seconds[fits] = np.nansum(parts, axis=0)[fits]
    return signs * seconds


def could_be_times_of_day(texts: pa.Array) -> bool:
    """Whether durations all fit a clock, and nearly all have the same number of fields."""
    short, long = matches(texts, _HOUR_AND_MINUTE), matches(texts, rf"{_HOUR_AND_MINUTE}:.*")
    return bool((short | long).all() and max(short.mean(), long.mean()) > 0.98)


def _amounts(texts: pa.Array) -> Array:
    return to_floats(pc.if_else(is_in(texts, [""]), None, pc.replace_substring(texts, ",", ".")))
