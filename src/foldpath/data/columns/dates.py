"""Dates as people write them, and the features that a model gets from one.

An instant is a float: seconds since 1970, in UTC if the text gives a zone.
"""

from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldpath.arrays import Array
from foldpath.data.columns.cells import LETTER, NO_VALUE, concatenate, is_in, matches, to_floats
from foldpath.data.options import DateOrder

DAY = 86_400.0
YEAR = 365.25 * DAY
LEVELS = {
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "month": tuple("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()),  # noqa: SIM905
}
"""The labels of the parts that are categories."""

_MONTH, _WEEKDAY = (
    "|".join(name[:3].lower() for name in LEVELS[part]) for part in ("month", "weekday")
)
DATE_LIKE = (
    r"(?i).*(?:\d[-/.]\d+[-/.]\d|\d:\d\d|\d{4}[-/ 年]?[qwm\d]|\d[-/ ]\d{4}"
    rf"|(?:{_MONTH}).*\d\d).*"
)
"""Fits every date, and few other things."""
_STAMP = (
    r"^(?P<day>.*?)(?:(?:^|[ t,:_日]+|,? at )"
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|[a-z]{2,3}t)?"
    r" ?(?:(?P<sign>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?"
    r"(?P<year> \d{4})?(?: [a-z]+| \(.*\))?)?$"
)
_CLOCK_WITHOUT_COLONS = r"(\d)(?:[t_](\d\d)-?(\d\d)-?(\d\d)| (\d\d)\.(\d\d)\.(\d\d))"
FULL_DATE = (
    rf"(?:.*\D)?(?:\d\d?\W+[{LETTER}\d]{{1,10}}\W+(?:19|20)\d\d|(?:19|20)\d\d\W\d\d?\W\d\d?)\b.*"
)
"""Fits what was surely meant as a date, whether or not it can be read."""
_REWRITES = (
    (rf"^({_MONTH})-(\d\d)$", r"1 \1 \2"),  # a spreadsheet's month and year
    (rf"^(?:{_WEEKDAY})[a-z]*", ""),
    (r"(\d)(?:st|nd|rd|th)\b", r"\1"),
    (rf"({_MONTH})[a-z]*", r" \1 "),
    *((f"q{quarter}", f" {3 * quarter - 2} ") for quarter in (1, 2, 3, 4)),
    (r"^(\d{4})m(\d\d?)$", r"\1 \2"),
    (r"^(\d{4})[- ]?w(\d\d?)$", r"\1 w\2 1"),
    (r"[-/., 年月日]+", " "),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1 \2 \3"),
)
_CERTAIN = (
    *("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"),
    *("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%G w%V %u"),
)
_ORDERS: dict[DateOrder, tuple[str, ...]] = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}
_SPREADSHEET_EPOCH = 25_569
LAST_YEAR = 2039
"""The latest that a column of two-digit years is taken to reach."""
RECENT_DAY_COUNTS = (32_874, 51_136)
"""The years 1990 to 2040 in a spreadsheet."""


def instants_of(cells: pa.Array) -> Array:
    """The instants of an array of timestamps."""
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]
    return to_floats(cells.cast(pa.int64())) / per_second


def parse_dates(texts: pa.Array, last_year: int | None = None) -> dict[DateOrder | None, Array]:
    """The best readings of the texts, by the order of day and month, with NaN for a non-date.

    The only key is None if the order does not matter. Several keys mean that it is ambiguous.
    Two-digit years fall in the hundred that end with `last_year`, which by default is inferred.
    """
    texts = pc.if_else(is_in(pc.utf8_lower(texts), NO_VALUE), None, texts)
    with suppress(pa.ArrowInvalid):
        return {None: instants_of(texts.cast("timestamp[us]"))}
    texts = pc.utf8_lower(texts)
    texts = pc.replace_substring_regex(texts, _CLOCK_WITHOUT_COLONS, r"\1 \2\5:\3\6:\4\7")
    found = pc.extract_regex(texts, _STAMP)
    parts = dict(zip(found.type.names, found.flatten(), strict=True))
    days = concatenate(parts["day"], parts["year"]).fill_null("?").dictionary_encode()
    codes, clock = days.indices.to_numpy(), _clock(parts)
    if is_in(days.dictionary, ["", "?"]).all():  # times of day alone
        return {None: np.where(matches(parts["hour"], r"\d+"), clock, np.nan)}
    readings = _read_days(days.dictionary, last_year)
    return {order: each[codes] + clock for order, each in readings.items()}


def share_of_dates(texts: pa.Array) -> float:
    return np.isfinite(next(iter(parse_dates(texts).values()))).mean()


def numbers_as_dates(numbers: Array) -> Array:
    """Read 20240131, a spreadsheet's day count, or Unix time in any unit. Others are NaN."""
    instants = np.full(len(numbers), np.nan)
    for low, high, unit, epoch in (
        (18_264, 73_051, DAY, _SPREADSHEET_EPOCH),
        *((3e8 * each, 4.2e9 * each, 1 / each, 0) for each in (1, 1e3, 1e6, 1e9)),
    ):
        inside = (low <= numbers) & (numbers < high)
        instants[inside] = np.round((numbers[inside] - epoch) * unit, 3)
    if (compact := (numbers >= 19e6) & (numbers < 21e6)).any():
        days, codes = np.unique(numbers[compact].astype(np.int64), return_inverse=True)
        instants[compact] = _parse(days.astype(str).astype(object), ("%Y%m%d",))[codes]
    return instants


def useful_parts(instants: Array) -> tuple[str, ...]:
    """The features that these dates can support.

    A cycle counts only if it comes round twice. Until then it is one more name for the trend, and
    a model that is asked about a later date has never seen its value.
    """
    known = instants[~np.isnan(instants)]
    days = np.floor(known / DAY)
    span, gaps = np.ptp(known), np.diff(np.unique(days))
    parts = ["days"]
    if span >= 2 * YEAR and gaps.min() < 360:
        parts.append("month")
    if span >= 13 * DAY and gaps.min() < 7:
        parts.append("weekday")
    if span >= 2 * DAY and np.ptp(known - days * DAY) > 0:
        parts.append("hour")
    return tuple(parts)


def last_year_around(instants: Array) -> int:
    """The end of the hundred years that have these instants in their middle."""
    first, last = 1970 + np.nanmin(instants) / YEAR, 1970 + np.nanmax(instants) / YEAR
    return int(np.clip(max(last, (first + last) / 2 + 50), 1700, 2300))


def date_part(instants: Array, part: str) -> Array:
    """One feature of each instant."""
    if part == "days":
        return instants / DAY
    if part == "hour":
        return instants % DAY / 3600
    codes, days = pd.factorize(np.floor(instants / DAY), use_na_sentinel=False)
    if part == "weekday":
        return ((days + 3) % 7)[codes]
    months = np.nan_to_num(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return np.where(np.isnan(days), np.nan, months % 12)[codes]


def _clock(parts: dict[str, pa.Array]) -> Array:
    """Seconds since midnight UTC."""
    hour, minute, second, zone_hour, zone_minute = (
        np.nan_to_num(to_floats(pc.if_else(is_in(parts[name], [""]), None, parts[name])))
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    second += to_floats(concatenate(pa.scalar("0.", parts["fraction"].type), parts["fraction"]))
    halved = is_in(parts["half"], ["am", "pm"])
    hour = np.where(halved, hour % 12 + 12 * is_in(parts["half"], ["pm"]), hour)
    zone = np.where(is_in(parts["sign"], "-"), -1, 1) * (60 * zone_hour + zone_minute)
    return 3600 * hour + 60 * (minute - zone) + second


def _read_days(texts: pa.Array, last_year: int | None) -> dict[DateOrder | None, Array]:
    dotted = pc.any(pc.match_substring_regex(texts, r"^\d\d?\.\d\d?\.\d")).as_py()
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    days = pc.utf8_trim(texts, " ").to_numpy(zero_copy_only=False)
    certain = _parse(days, _CERTAIN, last_year)
    rest = np.where(np.isnan(certain), days, "")
    readings = {
        order: np.fmax(certain, _parse(rest, each, last_year)) for order, each in _ORDERS.items()
    }
    read = {order: np.isfinite(each).sum() for order, each in readings.items()}
    best = [order for order in readings if read[order] == max(read.values())]
    if read[best[0]] == np.isfinite(certain).sum():
        return {None: certain}
    if dotted and "dmy" in best and "mdy" in best:  # nobody writes month.day.year
        best.remove("mdy")
    if "ymd" in best and len(best) > 1 and read["ymd"] > 10:
        # Days that are mistaken for two-digit years scatter the dates over decades.
        spans = {order: np.nanmax(readings[order]) - np.nanmin(readings[order]) for order in best}
        if max(spans.values()) > 20 * YEAR:
            best = [order for order in best if spans[order] <= min(spans.values()) + 10 * YEAR]
    return {order: readings[order] for order in best}


def _parse(days: Array, formats: tuple[str, ...], last_year: int | None = None) -> Array:
    """The instant of each text, whose fields are divided by spaces, by the first format to fit."""
    instants = np.full(len(days), np.nan)
    spaces = np.array([day.count(" ") if day else -1 for day in days])
    for each in formats:
        if not (open_ := np.isnan(instants) & (spaces == each.count(" "))).any():
            continue
        stamps = pd.to_datetime(days[open_], format=each, errors="coerce")
        if stamps.isna().all():
            continue
        if "%y" in each:
            years = stamps.year
            centuries = ((last_year or _latest_year(years.dropna())) - years) // 100
            for count in set(centuries.dropna()) - {0}:
                shifted = stamps + pd.DateOffset(years=100 * int(count))
                stamps = stamps.where(centuries != count, shifted)
        likely = (stamps.year >= 1600) & (stamps.year <= 2300)
        instants[open_] = np.where(likely, instants_of(pa.array(stamps)), np.nan)
    return instants


def _latest_year(years: pd.Index) -> int:
    """The latest of years whose century is unknown: the one before the longest gap among them.

    A gap that holds the present counts for more, since most dates are past.
    """
    ends = np.unique(years.to_numpy(int) % 100)
    gaps = np.diff(ends, append=ends[0] + 100)
    present = (date.today().year - ends) % 100 < gaps
    return int(LAST_YEAR - (LAST_YEAR - ends[np.argmax(np.where(present, 3, 1) * gaps)]) % 100)
