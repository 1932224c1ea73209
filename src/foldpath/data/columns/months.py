"""Names of months in any official language, from the Unicode CLDR as Babel ships it."""

__lazy_modules__ = ["babel.core", "babel.dates", "babel.localedata"]

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache

import pyarrow as pa
import pyarrow.compute as pc
from babel.core import get_global
from babel.dates import get_month_names
from babel.localedata import exists

from foldpath.data.columns.cells import matches, sample
from foldpath.data.columns.dates import LEVELS

_LETTER = r"[^\d\s.,/:+()'_-]"
_WORD = re.compile(rf"({_LETTER}+)\.?")
_WORDS = rf"(?:{_LETTER}+[ .,/'-]*)"
_WITH_DAY = (
    rf"(?:{_WORDS}?\d\d?[ ./-]*{_WORDS}{{1,4}}(?:\d\d?[ ,]+{_WORDS}?)?\d\d(?:\d\d)?"
    rf"|{_WORDS}{{1,2}}\d\d?[ ,]+\d{{4}}|\d{{4}}[ ./-]*{_WORDS}{{1,2}}\d\d?)(?:\D.*)?"
)
_WITHOUT_DAY = rf"{_WORDS}{{1,2}}(?:19|20)?\d\d(?: {_WORDS})?|\d{{4}}[ ./-]+{_WORDS}"
_AFTER_WEEKDAY = rf"^{_LETTER}+[ .,]+(\d\d?[ ./-]+{_WORDS}?{_LETTER}{{3}})"
_MOST_WORDS = 60
_NUMBERED = 0
"""In place of a month, for a word that stands beside its number, as in "tháng 3"."""


def month_language(texts: pa.Array, preferred: str | None = None) -> str | None:
    """The language whose months the texts name, or None if it is English or they are no dates."""
    texts = pc.replace_substring_regex(sample(texts, 200), _AFTER_WEEKDAY, r"\1")
    dated = matches(texts, _WITH_DAY)
    texts = texts.filter(dated | matches(texts, _WITHOUT_DAY))
    phrases = Counter(tuple(map(_plain, _WORD.findall(text))) for text in texts.tolist())
    words = {word for phrase in phrases for word in phrase}
    # "Room 12" has the shape of a month and a year, so it takes several words to look further.
    fewest = 1 if preferred or dated.any() else 3
    names = [word for word in words if len(word) > 2 or not word.isascii()]
    if not fewest <= len(names) <= _MOST_WORDS:
        return None
    best, most = None, 0.4 * len(texts)
    for language in _languages(preferred):
        fit = {
            word: 1 if word in _months(language) else 0.9 if _month(word, language) else 0
            for word in words
        }
        score = sum(count * max(map(fit.__getitem__, each)) for each, count in phrases.items())
        if score > most:
            best, most = language, score
        if score == len(texts):
            break
    return None if best == "en" else best


def in_english(texts: pa.Array, language: str | None) -> pa.Array:
    """The dates with English months, and without weekdays or words such as "de" and "Uhr"."""
    if language is None:
        return texts
    return pa.array([_translate(text, language) for text in texts.tolist()], texts.type)


def _translate(text: str, language: str) -> str:
    parts = _WORD.split(text)
    months = {at: _month(_plain(parts[at]), language) for at in range(1, len(parts), 2)}
    # The last, since a weekday comes first, and "mar" may be a Tuesday.
    if not (named := [at for at, month in months.items() if month is not None]):
        return text
    for at in months:
        parts[at] = parts[at] if parts[at].lower() in ("am", "pm") and at > named[-1] else " "
    if month := months[named[-1]]:
        parts[named[-1]] = LEVELS["month"][month - 1]
    return " ".join("".join(parts).split())


def _languages(preferred: str | None) -> Iterator[str]:
    """The likeliest first, since each takes milliseconds to load."""
    yield from filter(None, [preferred, "en"])
    territories: Counter[str] = Counter(
        language
        for spoken in get_global("territory_languages").values()
        for language, facts in spoken.items()
        if facts.get("official_status") in ("official", "de_facto_official")
    )
    yield from (language for language, _ in territories.most_common() if exists(language))
    yield "de_AT"  # Jänner


@cache
def _months(language: str) -> dict[str, int]:
    """The month, from 1, of each name and abbreviation."""
    meanings = defaultdict(set)
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for month, name in get_month_names(width, context, language).items():
                for word in _WORD.findall(name):
                    meanings[_plain(word)].add(_NUMBERED if re.search(r"\d", name) else month)
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}


@lru_cache(2**12)
def _month(word: str, language: str) -> int | None:
    """The month of a name, or of a shortening that fits only one, as "Mrz" does "März"."""
    months = _months(language)
    if word in months or len(word) < 3:
        return months.get(word)
    fitting = {
        month for name, month in months.items() if name[0] == word[0] and _is_within(word, name)
    }
    return fitting.pop() if len(fitting) == 1 else None


def _is_within(word: str, name: str) -> bool:
    letters = iter(name)
    return all(letter in letters for letter in word)


@lru_cache(2**10)
def _plain(word: str) -> str:
    """Without case or accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word.upper()))
