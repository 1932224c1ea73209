"""The settings of a study that tunes one family."""

from typing import Any

from pydantic import ValidationInfo, field_validator

from foldpath.selection.family import Family
from foldpath.settings import Settings


class OneFamily(Settings):
    """A study's `model`. A config that sets one family's parameters names it as `written_for`."""

    written_for: str | None = None
    model: Family

    @field_validator("model", mode="before")
    @classmethod
    def _check_name(cls, family: Any, info: ValidationInfo) -> Any:
        # Before the family's own checks, which would blame parameters that the user never set.
        own = info.data.get("written_for")
        if own and (name := dict(family).get("name")) != own:
            raise ValueError(
                f"this study is written for {own}; use study=tune model={name}, or use "
                f"study=compare 'study.models=[{name}]'"
            )
        return family
