"""What a sweep found, in sentences: which setting is best, by how much, and how surely."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from foldpath.plots.labels import interval_phrase, number_label, shorten
from foldpath.runs.sweeps.grid import job_name
from foldpath.runs.sweeps.objective import Objective
from foldpath.runs.sweeps.rows import Row
from foldpath.runs.sweeps.summary.ranking import Estimate, Ranking, rank
from foldpath.runs.sweeps.summary.tables import Rankings
from foldpath.words import counted, listing

_MOST_PROBLEMS = 12
_MOST_NAMED = 3
_TEST = "test_loss"


def ranking_findings(rankings: Rankings, on_table: bool) -> list[str]:
    """The winner of each problem, then what its figures do not mean."""
    findings = []
    for problem, ranking in rankings[:_MOST_PROBLEMS]:
        said = [headline(ranking), *_margin(ranking), *_left_out(ranking)]
        findings += [f"For {job_name(problem)}: {' '.join(said)}"] if problem else said
    if len(rankings) > _MOST_PROBLEMS:
        findings.append(f"The table has {len(rankings) - _MOST_PROBLEMS:,} more.")
    if contested := [ranking for _, ranking in rankings if len(ranking.ranked) > 1]:
        findings.append(_optimism(contested, on_table))
    if any(len(each.by_seed) > 1 for _, ranking in rankings for each in ranking.ranked):
        findings.append(
            "± is a standard error over seeds that all reuse one table. It is not sampling error: "
            "other rows could change the values and their order, however many seeds are run."
            if on_table
            else "± is a standard error over the seeds. It includes sampling error only if the "
            "trial draws new data for each seed."
        )
    elif contested:
        findings.append(
            "With one seed, chance cannot be told from a real difference; sweep seed too."
        )
    return findings


def headline(ranking: Ranking) -> str:
    """The best setting with its value."""
    objective, ranked = ranking.objective, ranking.ranked
    if not ranked:
        return f"No setting has a finite {objective.name} in all its jobs, so none is ranked."
    best, seeds = ranked[0], len(ranked[0].by_seed)
    value = _value(best) + (f" over {seeds} seeds" if seeds > 1 else "")
    if not ranking.keys:
        return f"{objective.name} is {value}."
    if len(ranked) > 1 and all(each.by_seed == best.by_seed for each in ranked):
        return f"{objective.name} is {value} for every ranked setting."
    mean = "mean " if seeds > 1 else ""
    return f"{job_name(best.setting)} has the {objective.best} {mean}{objective.name}: {value}."


def status_findings(rows: Sequence[Row]) -> list[str]:
    """How many jobs finished, and why the others failed."""
    counts = Counter(row.status for row in rows)
    others = [f"{count} {status}" for status, count in counts.items() if status != "finished"]
    rest = f" ({listing(others)})" if others else ""
    findings = [f"{counts['finished']} of {len(rows)} jobs finished{rest}."]
    by_error: dict[str, list[str]] = {}
    for row in rows:
        if row.status == "failed":
            by_error.setdefault(row.error, []).append(row.name)
    for error, names in list(by_error.items())[:_MOST_NAMED]:
        findings.append(f"{_some(names)} failed: {shorten(error, 300)}")
    return findings


def _margin(ranking: Ranking) -> list[str]:
    if len(ranking.ranked) < 2 or ranking.ranked[0].by_seed == ranking.ranked[-1].by_seed:
        return []
    second, *rest = ranking.ranked[1:]
    gap, name = ranking.difference(second), job_name(second.setting)
    if gap.mean == 0:
        return [f"{name} ties with it."]
    said = f"The next, {name}, is worse by {number_label(gap.mean)}"
    if math.isnan(gap.se):
        return [f"{said}."]
    interval = interval_phrase(gap.mean - gap.margin, gap.mean + gap.margin)
    pairing = "paired by seed" if gap.paired else "on other seeds"
    verdict = (
        "more than the seeds explain" if gap.is_clear else "which the seeds alone could explain"
    )
    said += f" ± {number_label(gap.se, 2)} ({pairing}; 95% interval {interval}), {verdict}."
    close = [job_name(each.setting) for each in rest if not ranking.difference(each).is_clear]
    return [f"{said} The seeds do not separate the best from {_some(close)}." if close else said]


def _left_out(ranking: Ranking) -> list[str]:
    if not (ranking.unranked and (ranking.keys or ranking.unranked[0].diverged)):
        return []
    named = [f"{job_name(each.setting)} ({_losses(each)})".strip() for each in ranking.unranked]
    return [f"Not ranked, since some jobs gave no finite {ranking.objective.name}: {_some(named)}."]


def _losses(each: Estimate) -> str:
    counts: Mapping[str, Any] = {"diverged": each.diverged, "failed": each.failed}
    said = [f"{count} of {len(each.rows)} {what}" for what, count in counts.items() if count]
    return ", ".join(said) or "unfinished"


def _optimism(rankings: Sequence[Ranking], on_table: bool) -> str:
    ranking, name = rankings[0], rankings[0].objective.name
    said = (
        f"The winner's {name} is optimistic, since it was picked as the best of "
        f"{counted(len(ranking.ranked), 'setting')} by that same number."
    )
    test = rank(ranking.ranked[0].rows, [], Objective(_TEST)).ranked
    if test and len(rankings) == 1 and not name.startswith("test_"):
        return f"{said} Its {_TEST}, which was not ranked, is {_value(test[0])}."
    fresh = "rows that the sweep never saw" if on_table else "new seeds"
    return f"{said} For a figure to quote, run it on {fresh}."


def _value(each: Estimate) -> str:
    error = "" if math.isnan(each.se) else f" ± {number_label(each.se, 2)}"
    return f"{number_label(each.mean, 4)}{error}"


def _some(names: Sequence[str]) -> str:
    more = [f"{len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
    return listing([*names[:_MOST_NAMED], *more])
