"""Every combination of a sweep's values, counted and indexed without being listed."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hydra.core.config_loader import ConfigLoader

from foldpath.config.overrides import MOST_VALUES, normalise, override_key, parse_override
from foldpath.errors import FoldpathError


class Grid:
    """The overrides of each job, by its number. The last key changes fastest."""

    def __init__(
        self, loader: ConfigLoader, params: Mapping[str, Any] | None, overrides: Sequence[str]
    ) -> None:
        lines = lines_by_key(params, overrides)
        self.axes = {key: values_of(loader, line) for key, line in lines.items()}
        self.size = math.prod(map(len, self.axes.values()))
        if self.size > MOST_VALUES:
            raise FoldpathError(f"the sweep has {self.size:,} jobs; the limit is {MOST_VALUES:,}")

    def __getitem__(self, number: int) -> list[str]:
        lines = []
        for values in reversed(self.axes.values()):
            number, place = divmod(number, len(values))
            lines.append(values[place])
        return lines[::-1]


def lines_by_key(params: Mapping[str, Any] | None, overrides: Sequence[str]) -> dict[str, str]:
    """The `params` of `hydra.sweeper` as overrides, unless one is given for the same key."""
    listed = [f"{key}={values}" for key, values in (params or {}).items()]
    return {override_key(line): line for line in [*normalise(listed, sweeping=True), *overrides]}


def swept_values(overrides: Sequence[str], fixed: Collection[str]) -> dict[str, Any]:
    """What a job's overrides give the keys that are not `fixed` for the whole sweep."""
    return {k: override_value(line) for line in overrides if (k := override_key(line)) not in fixed}


def job_name(swept: Mapping[str, Any]) -> str:
    """The swept values, each under the last word of its key unless that is ambiguous."""
    last = {key: key.rpartition(".")[2] for key in swept}
    uses = Counter(last.values())
    return " ".join(f"{last[k] if uses[last[k]] == 1 else k}={v}" for k, v in swept.items())


def values_of(loader: ConfigLoader, line: str) -> list[str]:
    """An override for each value that `line` sweeps over."""
    override = parse_override(line)
    if not override.is_sweep_override():
        return [line]
    if not override.is_discrete_sweep():
        raise FoldpathError(
            f"{line} has no end of values; list them, use range(start,stop), "
            "or search it with hydra/sweeper=optuna"
        )
    values = list(replace(override, config_loader=loader).sweep_string_iterator())
    if not values:
        raise FoldpathError(f"{line} matches nothing")
    return [f"{override.get_key_element()}={value}" for value in values]


def override_value(line: str) -> Any:
    """A number or a word as it is, and anything else as it was typed."""
    override = parse_override(line)
    value = override.value()
    plain = isinstance(value, int | float | str) and not isinstance(value, bool)
    return value if plain else override.get_value_string()
