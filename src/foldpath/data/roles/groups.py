"""Groups of related rows, from a column, a stem or shared numbers whose rows are alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from foldpath.arrays import Array, at_most
from foldpath.data.columns.cells import are_ascii, matches
from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.roles.partitions import Structure, can_be_split, group_codes, repeated, row_codes
from foldpath.data.roles.probe import MATERIAL, Probe, design, without_trend
from foldpath.data.table import listed

OTHER_GROUPS = "Name another column with --group, or set data.group=false."
_MOST_PROBES = 3
_STEMS = (
    "[^LN]+[LN]*$",
    "(?:[^LN]+[LN]*){2}$",
    "[^LN].*",
    "[L]+[N]*$",
    "^[LN]*[^LN]+",
    "^[LN]*[^LN]+|[^LN].*",
)
"""What is cut from a label to leave a stem: last parts, a suffix as in 12b, the first, or both.

L stands for the letters, and N for the digits.
"""


@dataclass(frozen=True)
class _Candidate:
    """Values that may mark groups, and the z-score of the resemblance of their rows' targets."""

    kind: Literal["identifier", "stem", "category", "number"]
    columns: list[ParsedColumn]
    values: list[Array]
    strength: float = 0


def find_groups(probe: Probe, columns: Sequence[ParsedColumn]) -> tuple[Structure | None, str]:
    """The groups that a shuffled split would profit by, and a note on any doubtful category."""
    # Among so many rows, even groups of two leave some hundreds of pairs.
    some = at_most(np.arange(len(probe.y)), max(2_000, int(25 * np.sqrt(len(probe.y)))), 0)
    # Copies of a row share all their numbers, and are kept together by another rule.
    copies = row_codes([probe.y[some], *(each.values[some] for each in probe.columns)])
    samples = some, some[np.unique(copies, return_index=True)[1]]
    errors = [np.hstack([probe.targets(rows), probe.residuals(rows)]) for rows in samples]
    screened = (
        _screened(each, errors[each.kind == "number"], samples[each.kind == "number"], probe)
        for each in _candidates(columns)
    )
    ranked = sorted(filter(None, screened), key=lambda each: -each.strength)
    doubt, probed = "", 0
    for candidate in ranked[: 4 * _MOST_PROBES]:
        kind, column = candidate.kind, candidate.columns[0]
        name, codes = column.parser.name, _codes(candidate.values)
        names = listed([each.parser.name for each in candidate.columns])
        others = [c for c in probe.columns if c is not column]
        needed = _needed_ratio(candidate, codes, others, some)
        doubtful = not probed and _levels(codes) >= 10 and (kind == "category" or needed < np.inf)
        if not can_be_split(codes) or not (needed < np.inf or doubtful):
            continue
        if (probed := probed + 1) > _MOST_PROBES:
            break
        if (flattery := probe.by_group(codes)).ratio < needed:
            if doubtful and flattery.ratio >= MATERIAL**2:
                doubt = (
                    f"Rows with the same {names} are alike, but new rows are taken to share those "
                    f"values, as with a region. {flattery.sentence('for new values')} If they "
                    "will be new, name a column with --group."
                )
            continue
        is_code = len(others) < len(probe.columns) and _is_code(
            candidate, replace(probe, columns=others), codes, flattery.strict
        )
        note = (
            f"Rows with the same {'stem of ' if kind == 'stem' else ''}{names} are alike, so they "
            f"stay together in every split ({codes.max() + 1:,} groups). "
            f"{flattery.sentence('on new groups')} {OTHER_GROUPS}"
        )
        return Structure(codes, name, note, takes_column=is_code and bool(others)), ""
    return None, doubt


def _candidates(columns: Sequence[ParsedColumn]) -> Iterator[_Candidate]:
    for column in columns:
        if column.labels is None and (numbered := _numbered(column.values)) is not None:
            yield _Candidate("stem", [column], [numbered])
        if column.parser.kind != "identifier":
            kind: Literal["category", "number"] = "number" if column.labels is None else "category"
            yield _Candidate(kind, [column], [column.values])
            continue
        yield _Candidate("identifier", [column], [column.values])
        if column.labels is None:
            continue
        known, seen = ~np.isnan(column.values), {1, len(column.labels)}
        # Arrow takes milliseconds to compile Unicode's classes.
        letters, digits = ("A-Za-z", "0-9") if are_ascii(column.labels) else (r"\pL", r"\pN")
        for stem in _STEMS:
            pattern = stem.translate({ord("L"): letters, ord("N"): digits})
            first = column.labels[:2_000]
            if len(pc.unique(pc.replace_substring_regex(first, pattern, ""))) in (1, len(first)):
                continue
            stems = pc.replace_substring_regex(column.labels, pattern, "").dictionary_encode()
            if len(stems.dictionary) not in seen:
                seen.add(len(stems.dictionary))
                values = np.full(len(known), np.nan)
                values[known] = stems.indices.to_numpy()[column.values[known].astype(np.intp)]
                yield _Candidate("stem", [column], [values])


def _numbered(values: Array) -> Array | None:
    """The stems of distinct numbers whose last digit counts replicates, as in 12.1 or 1203."""
    for scale in (1, 10):
        first = scale * values[:200]
        if not (np.abs(first - first.round()) < 1e-6).all():
            continue
        last = np.unique(first.round() % 10)
        counts = 2 <= len(last) <= 8 and last[0] <= 1 and np.ptp(last) < len(last)
        distinct = counts and len(np.unique(first)) == len(first)
        return (scale * values).round() // 10 if distinct else None
    return None


def _screened(candidate: _Candidate, errors: Array, some: Array, probe: Probe) -> _Candidate | None:
    """The candidate with its strength, if its rows' targets or residuals resemble each other.

    `errors` holds those side by side.
    """
    values = candidate.values[0][some]
    if len(repeated(values)) < 5:
        return None
    codes = group_codes(values)
    number = candidate.kind == "number"
    fewest = 4 if candidate.kind == "identifier" else 8
    if _levels(codes) < fewest:
        return None
    # An amount's rows are alike because of its effect, which is smooth.
    ranks = np.unique(values, return_inverse=True)[1] if number else codes
    left = np.hsplit(without_trend(errors, ranks, 3 if number else 0), 2)

    def resemblance(codes: Array) -> tuple[float, float]:
        return max(_resemblance(each, codes) for each in left)

    z, correlation = resemblance(codes)
    if z < (4 if number else 2.5):
        return None
    # Several patients are of one age, and a height that goes with it tells them apart.
    for other in _partners(codes, probe.columns, some) if number else []:
        finer = row_codes([codes, other.values[some]])
        if (found := resemblance(finer))[0] > z:
            codes, (z, correlation) = finer, found
            candidate = _Candidate(
                "number", [*candidate.columns, other], [*candidate.values, other.values]
            )
    # Of columns that mark the same groups, the one that is most like a code comes first.
    weight = 1.2 if not number else 1 if (values % 1 > 0).any() else 1.1
    return replace(candidate, strength=weight * z) if correlation > 0.1 else None


def _partners(codes: Array, columns: Sequence[ParsedColumn], some: Array) -> list[ParsedColumn]:
    """The columns that agree, far more often than by chance, between rows with the same code."""
    order = np.argsort(codes, kind="stable")
    tied = np.diff(codes[order]) == 0
    first, second = some[order[:-1][tied]], some[order[1:][tied]]
    partners = []
    for column in columns[:100]:
        agree = (column.values[first] == column.values[second]).mean()
        if 0.25 < agree < 1 and agree > 3 / _levels(group_codes(column.values[some])):
            partners.append(column)
    return partners


def _resemblance(values: Array, codes: Array) -> tuple[float, float]:
    """The z-score and the value of the intraclass correlation of centred columns."""
    sizes, squares = np.bincount(codes), (values**2).sum()
    if not (pairs := sizes @ (sizes - 1)) or squares < 1e-9 * len(codes):
        return 0, 0
    products = sum((np.bincount(codes, each) ** 2).sum() for each in values.T) - squares
    correlation = products / pairs / (squares / len(codes))
    return correlation * np.sqrt(pairs / 2), correlation


def _needed_ratio(
    candidate: _Candidate, codes: Array, others: Sequence[ParsedColumn], some: Array
) -> float:
    """How much a shuffled split must flatter for these to be groups, or infinity for a category.

    Groups are tiny, or else many and small with rows that are alike in the other columns too.
    """
    if candidate.kind in ("identifier", "stem"):  # no attribute is lost, so little is at stake
        return 0 if candidate.kind == "identifier" else MATERIAL
    levels = _levels(codes)
    size, sizes = len(codes) / levels, np.bincount(codes)
    # Subjects are measured about equally often, while places differ much in size.
    planned, uneven = sizes.var() < 0.4 * sizes.mean(), len(sizes) > 1.3 * levels
    if levels >= (20 if planned else 30) and size <= 5.5:
        return MATERIAL if candidate.kind == "category" or candidate.values[1:] else MATERIAL**2
    X = design([each for each in others if each.labels is None], some)
    alike = np.array([_resemblance(each[:, None], codes[some])[1] for each in X.T] or [0])
    if levels < 14 or (levels < 30 and size > 1.5 * levels):
        # A few subjects show in most of the measurements, without fixing them as a design would.
        measured = ((alike > 0.7) & (alike < 0.999)).sum() >= max(3, 0.6 * len(alike))
        return 2 if measured and not uneven else np.inf
    if alike.max() < 0.5 and alike.mean() < 0.25:
        return np.inf
    return 2 if uneven and (candidate.kind == "number" or np.median(alike) < 0.5) else MATERIAL


def _is_code(candidate: _Candidate, without: Probe, codes: Array, loss: float) -> bool:
    """Whether an attribute only numbers the groups, or says nothing about a new one.

    Names without digits may be those of countries or makes that come again, so they are kept.
    """
    column, *more = candidate.columns
    if column.labels is not None:
        return bool(matches(column.labels, r".*\d.*").mean() > 0.5)
    if candidate.kind == "stem":
        return True
    if more or column.parser.kind != "number" or (column.values % 1 > 0).any():
        return False
    counts = np.nanmax(column.values) - np.nanmin(column.values) <= codes.max()
    return bool(counts or without.by_group(codes).strict < MATERIAL * loss)


def _levels(codes: Array) -> float:
    """The number of equal levels in which two rows would meet as often."""
    return float(len(codes) ** 2 / (np.bincount(codes) ** 2).sum())


def _codes(values: list[Array]) -> Array:
    codes = group_codes(values[0])
    return row_codes([codes, *values[1:]]) if values[1:] else codes
