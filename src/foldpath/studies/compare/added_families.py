"""The families that a numeric target adds to a comparison: log-scale twins and `last_value`."""

from collections.abc import Mapping, Sequence
from typing import Any

from foldpath.data.dataset import Dataset
from foldpath.data.roles.amounts import is_skewed_amount
from foldpath.data.table import listed, quote
from foldpath.selection.family import Family
from foldpath.selection.last_value import LAST_VALUE, LastValue, last_value
from foldpath.studies.amounts import AmountSettings
from foldpath.words import listing

type Grids = Mapping[str, Mapping[str, Any] | None]


def with_added(
    settings: AmountSettings, named: Sequence[Family], logged: Grids, *, naive: bool
) -> list[Family]:
    """The baselines, and then each family with any twin, all within the target's bounds.

    `named` starts with the baseline. Those in `logged` get a twin if the target suits one, with
    the values given there in place of its `auto` grids.
    """
    problem, metric = settings.data.problem, settings.scoring
    if problem.n_classes:
        return list(named)
    (baseline, *others), taken = named, {each.name for each in named}
    # The best constant under a logarithmic metric is the mean of the logs.
    families = [settings.scaled(baseline, log=metric.logarithmic)]
    if naive and problem.times is not None and LAST_VALUE not in taken:
        families.append(settings.scaled(last_value(problem)))
    if settings.log_target != "auto":
        logged = {each.name: {} for each in others} if settings.log_target else {}
    elif not (metric.logarithmic or is_skewed_amount(problem.y)):
        logged = {}
    for family in others:
        families.append(settings.scaled(family))
        name, given = f"log_{family.name}", logged.get(family.name)
        if given is not None and name not in taken:
            grid = family.grid | {key: given[key] for key in family.adaptive if key in given}
            twin = family.model_copy(update={"name": name, "grid": grid})
            families.append(settings.scaled(twin, log=True))
    return families


def added_notes(data: Dataset, families: Mapping[str, Family]) -> list[str]:
    """What the added families are, among those that were compared."""
    notes, target = [], quote(data.target)
    if isinstance(naive := families.get(LAST_VALUE), LastValue):
        series = [data.features[at] for at in naive.series]
        each = f", for each {listed(series)}" if series else ""
        how = f"repeats the last {target} before the period that it predicts{each}"
        if naive.lag is not None:
            how = f"predicts {quote(data.sources[naive.lag])}, which follows the previous {target}"
        notes.append(f"{LAST_VALUE} {how}.")
    if twins := [name for name in families if _is_twin(families[name])]:
        notes.append(
            f"For {listing(twins)}, the fit is to the logarithm of {target}, and the score is on "
            "its own scale. study.log_target=false leaves that out."
        )
    return notes


def _is_twin(family: Family) -> bool:
    logged = family.scale is not None and family.scale.offset is not None
    return logged and family.name.startswith("log_")
