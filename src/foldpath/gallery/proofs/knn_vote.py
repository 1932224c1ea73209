"""The nearest neighbours of one query, and how they vote."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from foldpath.arrays import Array
from foldpath.estimators.neighbors import NeighborsClassifier
from foldpath.gallery.proofs.inputs import Coordinate, Point, between, written_as
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import BLACK, Line, Points, Text
from foldpath.plots.regions import decision_panel
from foldpath.settings import Counts, Settings
from foldpath.solvers.neighbors.search import NeighborSearch
from foldpath.studies.result import Result
from foldpath.words import listing

_MOST_SHOWN = 6
_MOST_NUMBERED = 20


def _label(value: Any) -> Any:
    if not isinstance(value, int | str):
        raise ValueError(f"{value} is not a label; give a whole number or a word")
    return value


Label = Annotated[int | str, BeforeValidator(_label)]
LabelledPoint = Annotated[tuple[Coordinate, Coordinate, Label], written_as("x1", "x2", "label")]


class KnnVoteSettings(Settings):
    points: Annotated[tuple[LabelledPoint, ...], between(1, 200)]
    query: Point
    k: Counts


def knn_vote(settings: KnnVoteSettings, seed: int) -> Result:
    """List the points by their distance from the query, and take the vote for each k."""
    X, query = np.array([point[:2] for point in settings.points]), np.array([settings.query])
    labels = np.array([point[2] for point in settings.points])
    classes, codes = np.unique(labels, return_inverse=True)
    models = {k: NeighborsClassifier(k).fit(X, codes) for k in settings.k}
    (distances,), (order,) = NeighborSearch(X, len(X)).nearest(query)
    ranked = pd.DataFrame({"rank": np.arange(len(X)) + 1, "x1": X[order, 0], "x2": X[order, 1]})

    rows, tallies, findings = [], [], []
    panels: list[Panel] = []
    for k, model in models.items():
        votes, winner = k * model.predict_proba(query)[0], classes[model.predict(query)[0]]
        tied = bool((votes == votes.max()).sum() > 1)
        cast = [(label, count) for label, count in zip(classes, votes, strict=True) if count]
        tally = listing(f"{number_label(count)} for {label}" for label, count in cast)
        rows.append((k, distances[k - 1], tally, winner, tied))
        tallies += [(k, *each) for each in cast]
        if len(panels) < _MOST_SHOWN:
            outcome = "the tie goes to the lowest label," if tied else "the answer is"
            findings.append(f"With k = {k} the votes are {tally}, so {outcome} {winner}.")
            title = f"k = {k}: {shorten(str(winner), 20)}" + ", by a tie" * tied
            panels.append(
                _panel(model, X[order], codes[order], classes, query[0], distances, title)
            )
    table = pd.DataFrame(rows, columns=["k", "radius", "votes", "prediction", "tied"])
    answers = table["prediction"].nunique()
    headline = f"The answer at ({', '.join(map(number_label, settings.query))}) " + (
        "depends on k"
        if answers > 1
        else f"is {shorten(str(winner), 20)} for each k that was tried"
    )
    return Result(
        "How do the query's nearest neighbours vote?",
        [f"{headline}.", *findings],
        {"answers": answers, "tied_votes": int(table["tied"].sum())},
        {
            "votes": table,
            "neighbours": ranked.assign(label=labels[order], distance=distances),
            "tallies": pd.DataFrame(tallies, columns=["k", "label", "votes"]),
        },
        {
            "votes": Figure(
                headline,
                panels,
                "The circle passes through the k-th nearest point, and the numbers are the ranks. "
                "Each region is tinted like the label that a query there would get.",
                panel_size=(3.5, 3.5) if len(panels) > 1 else (5.0, 4.6),
            )
        },
        {
            "votes": "The radius is the k-th distance. Points that lie at it share the votes that "
            "the nearer ones leave.",
            "neighbours": "The points, by their Euclidean distance from the query.",
            "tallies": "The votes as numbers.",
        },
        notes=[f"The first {_MOST_SHOWN} values of k are drawn."] * (len(models) > _MOST_SHOWN),
    )


def _panel(
    model: NeighborsClassifier,
    ranked: Array,
    codes: Array,
    classes: Array,
    query: Array,
    distances: Array,
    title: str,
) -> Panel:
    reach = 1.15 * distances[-1] or max(1.0, *np.abs(query))
    circle = distances[model.n_neighbors - 1] * np.exp(np.linspace(0, 2j * np.pi, 200))
    places, ranks = np.unique(ranked[:_MOST_NUMBERED], axis=0, return_index=True)
    marks: list[Mark] = [
        Line(query[0] + circle.real, query[1] + circle.imag, "k-th distance", BLACK, "--", width=1),
        Points(query[:1], query[1:], "query", size=130, marker="*"),
        *(Text(x, y, str(rank + 1), (7, 7)) for (x, y), rank in zip(places, ranks, strict=True)),
    ]
    xlim, ylim = ((centre - reach, centre + reach) for centre in query)
    return decision_panel(
        model.predict,
        ranked,
        codes,
        list(classes),
        "x₁",
        "x₂",
        title,
        xlim=xlim,
        ylim=ylim,
        marks=marks,
        equal=True,
    )
