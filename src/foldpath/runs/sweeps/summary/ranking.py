"""Each setting's mean over the seeds, and its difference from the best.

The seed is the unit of every standard error here. Jobs that share a seed share their splits or
draws, so they are not independent, and their differences are taken seed by seed.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import fmean
from typing import Any

import numpy as np
from scipy.special import stdtrit

from foldpath.runs.sweeps.objective import Objective
from foldpath.runs.sweeps.rows import SEED, Row


@dataclass(frozen=True)
class Estimate:
    """A metric's mean over the jobs that share a setting.

    Attributes
    ----------
    by_seed : mapping
        The mean for each seed. It is empty unless every job gave a finite value, since the mean of
        those that survived would flatter the setting.
    """

    setting: Mapping[str, Any]
    rows: Sequence[Row]
    by_seed: Mapping[Any, float]
    diverged: int

    @cached_property
    def mean(self) -> float:
        return fmean(self.by_seed.values()) if self.by_seed else math.nan

    @cached_property
    def se(self) -> float:
        return standard_error(self.by_seed.values())

    @property
    def failed(self) -> int:
        return sum(row.status == "failed" for row in self.rows)


@dataclass(frozen=True)
class Difference:
    """How much worse one setting is than another, with the half-width of its 95% interval."""

    mean: float
    se: float
    margin: float
    paired: bool

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.mean > self.margin


@dataclass(frozen=True)
class Ranking:
    """The estimates of an objective, in the order of the sweep."""

    objective: Objective
    keys: Sequence[str]
    estimates: Sequence[Estimate]

    @cached_property
    def ranked(self) -> list[Estimate]:
        """Those that have a mean, the best first."""
        whole = [each for each in self.estimates if each.by_seed]
        return sorted(whole, key=lambda each: self.objective.sign * each.mean)

    @property
    def unranked(self) -> list[Estimate]:
        return [each for each in self.estimates if not each.by_seed]

    @property
    def is_grid(self) -> bool:
        """Whether every combination of the values was tried."""
        levels = [{each.setting[key] for each in self.estimates} for key in self.keys]
        return math.prod(map(len, levels)) == len(self.estimates)

    def difference(self, other: Estimate) -> Difference:
        """How much worse `other` is than the best."""
        best = self.ranked[0]
        if paired := best.by_seed.keys() == other.by_seed.keys():
            se = standard_error(other.by_seed[seed] - best.by_seed[seed] for seed in best.by_seed)
        else:
            se = math.hypot(best.se, other.se)
        margin = se * _quantile(min(len(best.by_seed), len(other.by_seed)) - 1)
        return Difference(self.objective.sign * (other.mean - best.mean) + 0.0, se, margin, paired)

    def marginal(self, key: str) -> Ranking:
        """The values of one setting, each averaged over the others."""
        return rank([row for each in self.estimates for row in each.rows], [key], self.objective)


def rank(rows: Sequence[Row], keys: Sequence[str], objective: Objective) -> Ranking:
    """Compare the combinations of `keys`."""
    groups = grouped(rows, keys)
    sizes = {
        values: len({tuple(row.swept.items()) for row in own}) for values, own in groups.items()
    }
    estimates, most = [], max(sizes.values())
    for values, own in groups.items():
        lacking = [row for row in own if math.isnan(row.value(objective.name))]
        seeds = {} if lacking or sizes[values] < most else grouped(own, [SEED])
        by_seed = {
            seed: fmean(r.value(objective.name) for r in same) for seed, same in seeds.items()
        }
        diverged = sum(row.status == "finished" for row in lacking)
        estimates.append(Estimate(dict(zip(keys, values, strict=True)), own, by_seed, diverged))
    return Ranking(objective, keys, estimates)


def grouped(rows: Sequence[Row], keys: Sequence[str]) -> dict[tuple[Any, ...], list[Row]]:
    """The rows by their values of `keys`, in the order of the sweep."""
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.swept.get(key) for key in keys)].append(row)
    return groups


def standard_error(values: Iterable[float]) -> float:
    """Of their mean. NaN for fewer than two."""
    array = np.fromiter(values, float)
    with np.errstate(over="ignore"):
        return float(array.std(ddof=1) / math.sqrt(array.size)) if array.size > 1 else math.nan


@cache
def _quantile(degrees_of_freedom: int) -> float:
    return float(stdtrit(degrees_of_freedom, 0.975))
