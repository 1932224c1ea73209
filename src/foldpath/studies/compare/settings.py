"""The settings of `compare`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from foldpath.data.dataset import Dataset
from foldpath.errors import unknown_name
from foldpath.selection.budget import check_family
from foldpath.selection.family import Family
from foldpath.selection.rules import Rule
from foldpath.selection.splits import Split
from foldpath.settings import Settings, Values
from foldpath.studies.amounts import AmountSettings
from foldpath.studies.compare.added_families import with_added
from foldpath.studies.compare.verdict import BASELINE
from foldpath.studies.holdout import check_holdout


def default_models[Model](study: Mapping[str, Sequence[Model]], data: Dataset) -> list[Model]:
    """Of a study's lists of families, those that suit the table."""
    if not data.classes:
        return list(study["for_regression"])
    return [*(study["for_wide_classes"] if data.problem.is_wide else ()), *study["for_classes"]]


class Size(Settings):
    """The splits for a table of more than `rows` rows, where their folds are left open.

    Its rows must also have that much `evidence`: see `Problem.evidence`.
    With `shared`, the outer splits share their inner fits where they can: see `Schedule`.
    """

    rows: int
    evidence: int = 0
    outer: Split
    inner: Split
    shared: bool = False


class CompareSettings(AmountSettings):
    """Families are listed from simplest to most complex. The baseline always takes part."""

    models: tuple[Family, ...] | None
    baseline: Family
    for_regression: tuple[Family, ...]
    for_classes: tuple[Family, ...]
    for_wide_classes: tuple[Family, ...] = ()
    grids: dict[str, dict[str, Values]]
    split: Split
    inner: Split
    sizes: tuple[Size, ...]
    rule: Rule
    explain: bool
    blend: bool = False
    last_value: bool = False
    log_models: dict[str, dict[str, Values] | None] = {}
    budget: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None

    @property
    def families(self) -> list[Family]:
        """The baseline and the families asked for, with any grids given in `grids`."""
        listed = default_models(dict(self), self.data) if self.models is None else self.models
        named = {BASELINE: self.baseline} | {family.name: family for family in listed}
        for name, grid in self.grids.items():
            if name not in named:
                raise unknown_name("model", name, named, "this comparison")
            named[name] = Family.parse({**dict(named[name]), "grid": named[name].grid | grid})
        return list(named.values())

    def compared_families(self) -> list[Family]:
        """The `families`, with those that the target calls for."""
        return with_added(self, self.families, self.log_models, naive=self.last_value)

    @model_validator(mode="after")
    def _check_families(self) -> Self:
        if len(self.families) < 2:
            raise ValueError("study.models names no family to compare with the baseline")
        for family in self.families:
            check_family(family, self.data.problem, self.scoring)
        check_holdout(self.data, self.scoring)
        return self
