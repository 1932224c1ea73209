"""A sweep's overrides, expanded into a request for each job."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from foldpath.cli.composer import Composer
from foldpath.cli.overrides import MOST_VALUES, normalise, parse_override
from foldpath.cli.request import Request, read_request
from foldpath.errors import FoldpathError


@dataclass(frozen=True)
class Point:
    """One combination of the swept values, and its folder inside the sweep's directory."""

    swept: dict[str, Any]
    overrides: Sequence[str]
    request: Request
    folder: str

    @property
    def name(self) -> str:
        """The swept values, each under the last word of its key unless that is ambiguous."""
        last = {key: key.rpartition(".")[2] for key in self.swept}
        uses = Counter(last.values())
        words = [f"{last[k] if uses[last[k]] == 1 else k}={v}" for k, v in self.swept.items()]
        return " ".join(words) or str(self.request.config["study"]["name"])


def expand(composer: Composer, overrides: Sequence[str]) -> tuple[DictConfig, list[Point]]:
    """The first job's config, which holds Hydra's settings for all, and every job's request."""
    axes = _axes(composer, overrides)
    first = composer.compose([lines[0] for lines in axes.values()])
    if not first.hydra.sweeper._target_.endswith(".BasicSweeper"):
        raise FoldpathError("a sweep tries every combination; leave hydra/sweeper as basic")
    if params := first.hydra.sweeper.params:
        listed = normalise([f"{key}={values}" for key, values in params.items()], sweeping=True)
        axes = _axes(composer, [*listed, *overrides])
    if (size := math.prod(map(len, axes.values()))) > MOST_VALUES:
        raise FoldpathError(f"the sweep has {size:,} jobs; the limit is {MOST_VALUES:,}")
    for name in ("sweep", "run"):
        first.hydra[name].dir  # noqa: B018, to fix the time and the suffix for every job
    points = []
    for number, lines in enumerate(product(*axes.values())):
        config = composer.compose(lines)
        config.hydra.job.num = config.hydra.job.id = number
        OmegaConf.copy_cache(first, config)
        chosen = dict(zip(axes, lines, strict=True))
        swept = {key: _value(line) for key, line in chosen.items() if len(axes[key]) > 1}
        request = read_request(composer, config)
        points.append(Point(swept, lines, request, str(config.hydra.sweep.subdir)))
    folder, uses = Counter(point.folder for point in points).most_common(1)[0]
    if uses > 1:
        raise FoldpathError(
            f'{uses} jobs would share the folder "{folder}"; see hydra.sweep.subdir'
        )
    return first, points


def _axes(composer: Composer, overrides: Sequence[str]) -> dict[str, list[str]]:
    """The overrides that each key takes in turn. A later one replaces an earlier one."""
    parsed = [parse_override(line) for line in overrides]
    return {each.get_key_element().lstrip("+~"): _lines(composer, each) for each in parsed}


def _lines(composer: Composer, override: Override) -> list[str]:
    line, key = str(override.input_line), override.get_key_element()
    if not override.is_sweep_override():
        return [line]
    if override.is_hydra_override() or key in ("resume", "tracking"):
        raise FoldpathError(f"{key} is the same for the whole sweep; give it one value")
    if not override.is_discrete_sweep():
        raise FoldpathError(f"{line} has no end of values; list them, or use range(start,stop)")
    values = list(replace(override, config_loader=composer).sweep_string_iterator())
    if not values:
        raise FoldpathError(f"{line} matches nothing")
    return [f"{key}={value}" for value in values]


def _value(line: str) -> Any:
    """A number or a word as it is, and anything else as it was typed."""
    override = parse_override(line)
    value = override.value()
    plain = isinstance(value, int | float | str) and not isinstance(value, bool)
    return value if plain else override.get_value_string()
