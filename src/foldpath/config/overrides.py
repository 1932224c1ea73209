"""Hydra's override grammar: quoting, parsing, and foldpath's two extensions to it."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import islice

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, OverrideType, Quote, QuotedString
from hydra.errors import HydraException

from foldpath.errors import FoldpathError

MOST_VALUES = 100_000
"""The most values in one range, and the most jobs in a sweep."""

NO_EFFECT = (
    "workers",
    "resume",
    "tracking",
    "formats",
    "objective",
    "direction",
    "experiment",
    "tags",
)
"""The top-level settings that change no result, and so are no part of a job's identity."""

# An estimator has more parameters than its YAML file lists. The estimator checks these names.
_OPEN = re.compile(r"(model\.(grid|regressor|classifier)|study\.grids)\.")


def escaped(text: str) -> str:
    """Text that a config gives back as it is, even if it looks like an interpolation."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def unescaped(text: str) -> str:
    """The text that `escaped` was given. An interpolation is left as it stands, unresolved."""
    return re.sub(r"(\\*)\1\\\$\{", r"\1${", text)


def quoted(text: str) -> str:
    """Any text as the value of an override."""
    return QuotedString(escaped(text), Quote.single).with_quotes()


@lru_cache(maxsize=4096)
def parse_override(line: str) -> Override:
    """Parse `key=value`. The result is shared, so it must not be changed."""
    try:
        return _parser().parse_overrides([line])[0]
    except HydraException:
        key, _, value = line.partition("=")
        cure = f'put text in inner quotes, as in "{key}={quoted(value)}"'
        message = f'cannot read "{line}"; write key=value or key=[a,b]'
        raise FoldpathError(f"{message}, and {cure}" if value else message) from None


@cache
def _parser() -> OverridesParser:
    return OverridesParser.create()


def override_key(line: str) -> str:
    """The key that an override sets, without its `+` or `~`."""
    return parse_override(line).get_key_element().lstrip("+~")


def normalise(lines: Iterable[str], sweeping: bool) -> list[str]:
    """Let overrides add an estimator's parameters and, outside a sweep, make `range()` a list."""
    normal = []
    for line in lines:
        override = parse_override(line)
        key = override.get_key_element()
        if override.is_range_sweep():
            values = list(islice(override.sweep_string_iterator(), MOST_VALUES + 1))
            if not 0 < len(values) <= MOST_VALUES:
                raise FoldpathError(f"{line} must have from 1 to {MOST_VALUES:,} values")
            if not sweeping:
                line = f"{key}=[{','.join(values)}]"
        elif override.is_sweep_override() and not sweeping:
            raise FoldpathError(
                f"{line} has several values; add -m to run a job for each, "
                f"or write {key}=[{override.get_value_string()}] for a list"
            )
        adds = override.type is OverrideType.CHANGE and _OPEN.match(key)
        normal.append(f"++{line}" if adds else line)
    return normal
