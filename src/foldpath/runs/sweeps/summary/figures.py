"""A metric against a sweep's settings: a curve for one, a heat map for two, a search's progress."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from foldpath.arrays import Array
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.heat_map import HeatMap
from foldpath.plots.labels import shorten
from foldpath.plots.marks import BLUE, RED, Estimates, Line, Points, chosen
from foldpath.runs.sweeps.grid import job_name
from foldpath.runs.sweeps.summary.ranking import Ranking
from foldpath.runs.sweeps.summary.tables import Rankings
from foldpath.settings import read_number

_MOST_NAMED = 30
_MOST_PANELS = 12


def sweep_figure(
    title: str, rankings: Rankings, *, ringed: bool, by_factor: bool = False
) -> Figure:
    """The panels of each ranking. With `by_factor`, two settings get a curve each."""
    panels, captions = [], []
    for problem, ranking in rankings:
        drawn, caption = _panels(ranking, ringed, by_factor)
        panels += [replace(each, title=job_name(problem) or each.title) for each in drawn]
        captions.append(caption)
        if ringed and len(ranking.ranked) > 1:
            captions.append("The marked value is optimistic, since it was picked as the best.")
        if ranking.unranked:
            captions.append("A value is left out if any of its jobs gave no finite number.")
    panels = panels[:_MOST_PANELS]
    caption = " ".join(dict.fromkeys(captions))
    return Figure(title.removesuffix("."), panels, caption, columns=min(len(panels), 2))


def _panels(ranking: Ranking, ringed: bool, by_factor: bool) -> tuple[list[Panel], str]:
    keys, seeds = ranking.keys, len(ranking.ranked[0].by_seed)
    unit = f"the mean over {seeds} seeds" if seeds > 1 else "one job"
    if not ranking.is_grid:
        panels = [_scatter(ranking, key, ringed) for key in keys]
        caption = f"Each point is {unit}. The other settings vary from point to point."
        return [*panels, _progress(ranking)] if ringed else panels, caption
    if len(keys) == 2 and not by_factor:
        return [_heat_map(ranking, ringed)], f"Each cell is {unit}."
    margins = [margin for key in keys if (margin := ranking.marginal(key)).ranked]
    if not margins:
        return [_scatter(ranking, key, ringed) for key in keys], f"Each point is {unit}."
    if len(keys) > 1:
        unit = f"the mean over the other settings{f' and {seeds} seeds' if seeds > 1 else ''}"
    spread = ", with one standard error over the seeds on each side" if seeds > 1 else ""
    return [_curve(margin, ringed) for margin in margins], f"Each point is {unit}{spread}."


def _curve(ranking: Ranking, ringed: bool) -> Panel:
    [key], objective, best = ranking.keys, ranking.objective, ranking.ranked[0]
    x = _numbers([each.setting[key] for each in ranking.estimates])
    kept = {id(each) for each in ranking.ranked[:_MOST_NAMED]}
    shown = [each for each in ranking.estimates if x is not None or id(each) in kept]
    mean, se = np.array([(each.mean, np.nan_to_num(each.se)) for each in shown]).T
    place = shown.index(best)
    if x is None:
        names = [str(each.setting[key]) for each in shown]
        cut = f"the {objective.best} {_MOST_NAMED}" if len(ranking.ranked) > _MOST_NAMED else ""
        ring = [chosen(best.mean, place, objective.best)] if ringed else []
        return Panel(
            [Estimates(names, mean, mean - se, mean + se), *ring], objective.name, key, cut
        )
    order = np.argsort(x)
    line = Line(x[order], mean[order], marker="o", low=(mean - se)[order], high=(mean + se)[order])
    ring = [chosen(x[place], best.mean, objective.best)] if ringed else []
    return _along(x, [line, *ring], key, objective.name)


def _scatter(ranking: Ranking, key: str, ringed: bool) -> Panel:
    objective, values = ranking.objective, [each.setting[key] for each in ranking.ranked]
    mean = np.array([each.mean for each in ranking.ranked])
    if (x := _numbers(values)) is not None:
        ring = [chosen(x[0], mean[0], objective.best)] if ringed else []
        return _along(x, [Points(x, mean, colour=BLUE), *ring], key, objective.name)
    names = list(dict.fromkeys(values))[:_MOST_NAMED]
    shown = [place for place, value in enumerate(values) if value in names]
    marks: list[Mark] = [
        Estimates([str(name) for name in names], [mean[values.index(name)] for name in names]),
        Points(mean[shown], [names.index(values[place]) for place in shown], colour=BLUE),
        *([chosen(mean[0], 0, objective.best)] if ringed else []),
    ]
    return Panel(marks, objective.name, key)


def _progress(ranking: Ranking) -> Panel:
    objective, mean = ranking.objective, np.array([each.mean for each in ranking.estimates])
    order = np.arange(1, mean.size + 1)
    so_far = objective.sign * np.fmin.accumulate(objective.sign * mean)
    marks: list[Mark] = [Points(order, mean, colour=BLUE), Line(order, so_far, "best so far", RED)]
    return Panel(marks, "setting, in the order tried", objective.name, whole_x=True)


def _heat_map(ranking: Ranking, ringed: bool) -> Panel:
    down, across = ranking.keys
    rows, columns = (
        {value: i for i, value in enumerate(_levels(ranking, key))} for key in (down, across)
    )
    cells = np.full((len(rows), len(columns)), np.nan)
    places = [(rows[each.setting[down]], columns[each.setting[across]]) for each in ranking.ranked]
    cells[*np.transpose(places)] = [each.mean for each in ranking.ranked]
    names = ([shorten(str(value)) for value in levels] for levels in (rows, columns))
    heat = HeatMap(cells, next(names), next(names), ranking.objective.name)
    return Panel([replace(heat, marked=places[0]) if ringed else heat], across, down)


def _levels(ranking: Ranking, key: str) -> list[Any]:
    return list(dict.fromkeys(each.setting[key] for each in ranking.estimates))


def _numbers(values: Sequence[Any]) -> Array | None:
    """The values as numbers, if they all are."""
    numbers = [read_number(value) for value in values]
    if all(isinstance(number, Real) and np.isfinite(float(number)) for number in numbers):
        return np.array(numbers, dtype=float)
    return None


def _along(x: Array, marks: Sequence[Mark], key: str, name: str) -> Panel:
    spans_decades = x.min() > 0 and x.max() > 50 * x.min() and np.median(x) < x.max() / 4
    whole = not spans_decades and bool((x % 1 == 0).all())
    return Panel(marks, key, name, xscale="log" if spans_decades else "linear", whole_x=whole)
