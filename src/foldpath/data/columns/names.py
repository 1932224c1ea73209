"""What a column's name says of it."""

import re
from functools import lru_cache

_WORD, _HUMP = re.compile(r"[^\W_]+"), re.compile(r"(?<=[a-z])(?=[A-Z])")
_OWNER = "patient|subject|participant|person|animal|customer|user|sample|specimen|device|name"
_NUMBER = " ?(?:id|key|no|nr|number|code)"
_IDENTIFIER = re.compile(
    rf"(?:.* )?(?:id|uuid|guid|identifier)|id .*|id\d|[eprsu]id|sku"
    rf"|(?:{_OWNER}|order|serial|u?subj|pat|cust|hh){_NUMBER}"
)
_TIME = re.compile(r"t|(?:time|timestamp|elapsed|day|week|month|period|step)\b.*")
_OWNER_FIRST = re.compile(rf"(?:{_OWNER})(?:{_NUMBER})?")
_DATE = re.compile(r"\b(?:date|datetime|timestamp|datum|fecha|epoch|unix)\d*\b|ed at$")


@lru_cache(2**17)
def words_of(name: str) -> str:
    """`PatientID` and `patient_id` both become "patient id"."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", name).lower()))


def names_an_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(words_of(name)))


def names_an_owner(name: str) -> bool:
    """Such as `customer` or `patient_id`."""
    return bool(_OWNER_FIRST.fullmatch(words_of(name)))


def names_a_date(name: str) -> bool:
    return bool(_DATE.search(words_of(name)))


def names_a_time(name: str) -> bool:
    """Such as `week` or `Time (s)`, but not `cooking time`, nor the temperature `T`."""
    return name != "T" and bool(_TIME.fullmatch(words_of(name)))
