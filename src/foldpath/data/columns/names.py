"""What a column's name says of it."""

import re
from functools import lru_cache

_WORD, _HUMP = re.compile(r"[^\W_]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")
_PERSON = "patient|u?subj|participant|person|individual|animal|mouse|speaker"
_OWNER = (
    f"{_PERSON}|subject|respondent|student|user|customer|client|member|employee|account|household|"
    "device|session|sample|specimen|case|record|player|driver|donor|machine|sku|vin"
)
_NUMBERED = (
    f"{_OWNER}|order|invoice|serial|pat|pt|cust|emp|acct|hh|resp|family|engine|unit|store|school|"
    "kunden|patienten"
)
_IDENTIFIER = re.compile(
    rf"(?:.* )?(?:id|uuid|guid|identifier|mrn)|[eprsu]id|id .*|id\d"
    rf"|(?:{_NUMBERED})(?: code)? ?(?:id|key|no|nr|nbr|num|number|nummer|code|name|ref)"
)
_OWNER_ALONE = re.compile(f"{_OWNER}|(?:full )?name")
_PERSON_FIRST = re.compile(_PERSON)
_COUNTER = re.compile(
    r"(?:(?:fiscal|calendar|unix|epoch|utc|elapsed|event|log|year) ?)?"
    r"(?:time|timestamp|ts|epoch|elapsed|date|datetime|day|week|month|quarter|period|year|yr|"
    r"step|zeit|jahr|año|année)"
    r"(?: ?(?:stamp|step|index|no|num|number|utc)"
    r"| (?:[mnuµ]?s|secs?|seconds|mins?|minutes|h|hours))?"
)
_DATE = re.compile(r"\b(?:date|datetime|timestamp|datum|fecha|epoch|unix)\d*\b|ed at$")


@lru_cache(2**13)
def words_of(name: str) -> str:
    """`PatientID` and `patient_id` both become "patient id"."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", name).lower()))


def names_an_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(words_of(name)))


def names_an_owner(name: str) -> bool:
    """Such as `customer`, with no "id" after it."""
    return bool(_OWNER_ALONE.fullmatch(words_of(name)))


def names_a_person(name: str) -> bool:
    return bool(_PERSON_FIRST.match(words_of(name)))


def names_a_date(name: str) -> bool:
    return bool(_DATE.search(words_of(name)))


def names_a_time(name: str) -> bool:
    """Such as `week` or `Time (s)`, but not `cooking time`, nor the temperature `T`."""
    return name == "t" or bool(_COUNTER.fullmatch(words_of(name)))
