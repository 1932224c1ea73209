"""The tables that compare a sweep's settings."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldpath.runs.sweeps.rows import Row, metrics_table
from foldpath.runs.sweeps.summary.ranking import Ranking

type Rankings = Sequence[tuple[Mapping[str, Any], Ranking]]
"""A ranking for each problem, with the settings that define that problem."""


def settings_table(rankings: Rankings) -> pd.DataFrame:
    """A row for each combination, the best of each problem first."""
    return _table(
        [
            {**problem, **setting, **numbers}
            for problem, ranking in rankings
            for setting, numbers in _compared(ranking)
        ]
    )


def factors_table(rankings: Rankings) -> pd.DataFrame:
    """A row for each value of each swept setting, averaged over the others."""
    return _table(
        [
            {**problem, "factor": key, "value": str(setting[key]), **numbers}
            for problem, ranking in rankings
            for key in ranking.keys
            for setting, numbers in _compared(ranking.marginal(key))
        ]
    )


def over_seeds_table(rows: Sequence[Row], keys: Sequence[str]) -> pd.DataFrame:
    """Every metric's mean and spread over the finished seeds, or blanks if one of them lacks it."""
    settings = pd.DataFrame([row.swept for row in rows], dtype=object)
    by: Any = [settings[key] for key in keys] or np.zeros(len(rows))
    metrics, finished = metrics_table(rows), pd.Series([row.status == "finished" for row in rows])
    seeds, groups = finished.groupby(by, sort=False).sum(), metrics.groupby(by, sort=False)
    whole = groups.count().eq(seeds, axis=0)
    statistics = {"mean": groups.mean(), "sd": groups.std(), "se": groups.sem()}
    columns = {
        f"{name}_{kind}": table[name].where(whole[name])
        for name in metrics
        for kind, table in statistics.items()
    }
    return pd.DataFrame({"seeds": seeds, **columns}).reset_index(drop=not keys).infer_objects()


def _compared(ranking: Ranking) -> list[tuple[Mapping[str, Any], dict[str, float]]]:
    name, rows = ranking.objective.name, []
    for each in [*ranking.ranked, *ranking.unranked]:
        gap = ranking.difference(each) if each.by_seed and each is not ranking.ranked[0] else None
        numbers = {
            f"{name}_mean": each.mean,
            f"{name}_se": each.se,
            "worse_by_mean": gap.mean if gap else math.nan,
            "worse_by_se": gap.se if gap else math.nan,
            "jobs": len(each.rows),
            "diverged": each.diverged,
            "failed": each.failed,
        }
        rows.append((each.setting, numbers))
    return rows


def _table(records: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(records, dtype=object).infer_objects()
