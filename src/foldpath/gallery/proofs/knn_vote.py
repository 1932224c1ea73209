"""The nearest neighbours of one query, and how they vote."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from foldpath.arrays import Array
from foldpath.estimators.neighbors import NeighborsClassifier
from foldpath.gallery.derivations import derivation_of
from foldpath.gallery.proofs.inputs import SIGN_NAMES, Coordinate, Point, list_length, list_of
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
LabelledPoint = Annotated[tuple[Coordinate, Coordinate, Label], list_of("x1", "x2", "label")]


class KnnVoteSettings(Settings):
    points: Annotated[tuple[LabelledPoint, ...], list_length(1, 200)]
    query: Point
    k: Counts


def knn_vote(settings: KnnVoteSettings, seed: int) -> Result:
    """List the points by their distance from the query, and take the vote for each k."""
    X, query = np.array([point[:2] for point in settings.points]), np.array([settings.query])
    labels = np.array([point[2] for point in settings.points])
    classes, codes = np.unique(labels, return_inverse=True)
    signed = set(classes) <= {-1, 1}
    names = [SIGN_NAMES[int(each > 0)] if signed else str(each) for each in classes]
    models = {k: NeighborsClassifier(k).fit(X, codes) for k in settings.k}
    (distances,), (order,) = NeighborSearch(X, len(X)).nearest(query)
    ranked = pd.DataFrame({"rank": np.arange(len(X)) + 1, "point": order + 1})
    ranked[["x1", "x2"]] = X[order]
    tags = [f"{at + 1} ({shorten(names[codes[at]], 8)})" for at in order]
    reach = 1.2 * distances[-1] or max(1.0, *np.abs(query[0]))
    xlim, ylim = ((centre - reach, centre + reach) for centre in query[0])

    rows, tallies, findings = [], [], []
    panels: list[Panel] = []
    for k, model in models.items():
        votes, winner = k * model.predict_proba(query)[0], model.predict(query)[0]
        predicted = names[winner]
        tied = bool((votes == votes.max()).sum() > 1)
        cast = np.flatnonzero(votes)
        tally = listing(f"{number_label(votes[code])} for {names[code]}" for code in cast)
        rows.append((k, distances[k - 1], tally, classes[winner], tied))
        tallies += [(k, classes[code], votes[code]) for code in cast]
        if len(panels) < _MOST_SHOWN:
            outcome = "the tie goes to the lowest label," if tied else "the answer is"
            findings.append(f"With k = {k} the votes are {tally}, so {outcome} {predicted}.")
            title = f"k = {k}: the answer is {shorten(predicted, 20)}" + (
                ", by a tie" if tied else ""
            )
            panel = decision_panel(
                model.predict, X[order], codes[order], names, xlim=xlim, ylim=ylim
            )
            marks = [*panel.marks, *_query_marks(query[0], distances[k - 1], X[order], tags)]
            panels.append(replace(panel, marks=marks, title=title, equal=True))
    table = pd.DataFrame(rows, columns=["k", "radius", "votes", "prediction", "tied"])
    nearest = listing([*tags[:_MOST_NUMBERED], *(["the rest"] if tags[_MOST_NUMBERED:] else [])])
    answers = table["prediction"].nunique()
    headline = f"The answer at ({', '.join(map(number_label, settings.query))}) " + (
        "depends on k" if answers > 1 else f"is {shorten(predicted, 20)} for each k that was tried"
    )
    return Result(
        "How do the query's nearest neighbours vote?",
        [
            f"{headline}.",
            *findings,
            f"From the nearest, the points and their labels are {nearest}.",
        ],
        metrics={"answers": answers, "tied_votes": int(table["tied"].sum())},
        tables={
            "votes": table,
            "neighbours": ranked.assign(label=labels[order], distance=distances),
            "tallies": pd.DataFrame(tallies, columns=["k", "label", "votes"]),
        },
        figures={
            "votes": Figure(
                headline,
                panels,
                "Each point has its index and, in brackets, its label. The circle passes through "
                "the k-th nearest. Each region is tinted like the label that a query there would "
                "get.",
                panel_size=(3.7, 3.9) if len(panels) > 1 else (5.0, 4.6),
            )
        },
        captions={
            "votes": "The radius is the k-th distance. Points that lie at it share the votes that "
            "the nearer ones leave.",
            "neighbours": "The points, by their Euclidean distance from the query. Each is "
            "named by its index in study.points, from 1.",
            "tallies": "The votes as numbers.",
        },
        notes=[f"The first {_MOST_SHOWN} values of k are drawn."]
        if len(models) > _MOST_SHOWN
        else [],
        derivation=derivation_of(__name__),
    )


def _query_marks(query: Array, radius: float, ranked: Array, tags: list[str]) -> list[Mark]:
    """The query, the circle through its k-th neighbour, and the nearest points' `tags`."""
    circle = radius * np.exp(np.linspace(0, 2j * np.pi, 200))
    places, ranks = np.unique(ranked[:_MOST_NUMBERED], axis=0, return_index=True)
    return [
        Line(query[0] + circle.real, query[1] + circle.imag, "k-th distance", BLACK, "--", width=1),
        Points(query[:1], query[1:], "query", size=130, marker="*"),
        *(
            Text(x, y, tags[rank], (0, 11), backed=True)
            for (x, y), rank in zip(places, ranks, strict=True)
        ),
    ]
