"""The top-level settings that every study has."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from foldpath.config.composer import leaves
from foldpath.settings import Settings, read_values
from foldpath.studies.result import Format

MOST_WORKERS = 1024

type Direction = Literal["min", "max"]

_TAG = re.compile(r"\w[\w\-./ ]{0,249}")
_LONGEST_TAG = 5000


def _name(value: Any) -> Any:
    """Hydra reads a name such as 2026 as a number."""
    return str(value) if isinstance(value, int | float) else value


def tags_of(tags: Mapping[str, Any]) -> dict[str, str]:
    """The user's tags as text under dotted keys, since `+tags.a.b=1` nests."""
    return {
        key: value if isinstance(value, str) else json.dumps(value, default=str)
        for key, value in leaves(tags)
        if value not in (None, {})
    }


def _tags(value: Any) -> Any:
    if not isinstance(value, Mapping):
        raise ValueError("write each tag as +tags.KEY=VALUE")
    tags = tags_of(value)
    for key, text in tags.items():
        if not _TAG.fullmatch(key):
            raise ValueError(f'MLflow refuses the key "{key}"; use letters, digits, _, - and .')
        if key.startswith("foldpath."):
            raise ValueError(f'"{key}" is among the tags that foldpath sets; use another key')
        if len(text) > _LONGEST_TAG:
            raise ValueError(f'"{key}" is longer than {_LONGEST_TAG:,} characters; shorten it')
    return tags


type _Name = Annotated[str, BeforeValidator(_name), Field(min_length=1, max_length=250)]


class Options(Settings):
    """The top-level settings. Those with a default may be missing from a stored config."""

    seed: Annotated[int, Field(ge=0, lt=2**32)]
    formats: Annotated[tuple[Format, ...], BeforeValidator(read_values)]
    workers: Annotated[int, Field(ge=1, le=MOST_WORKERS)] | Literal["ray"] | None
    resume: bool
    tracking: bool
    objective: _Name | None = None
    direction: Direction | None = None
    experiment: _Name | None = None
    tags: Annotated[dict[str, str], BeforeValidator(_tags)] = Field(default_factory=dict)
