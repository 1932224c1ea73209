"""Shattering: which labellings of a few points the classifier sign(a·xᵀx − b) can give."""

__lazy_modules__ = ["matplotlib.axes"]

from dataclasses import dataclass
from itertools import product
from typing import Annotated

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from foldpath.arrays import Array
from foldpath.gallery.derivations import derivation_of
from foldpath.gallery.proofs.inputs import SIGN_NAMES, Point, as_fractions, list_length
from foldpath.gallery.proofs.separation import separate
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import formula, number_label
from foldpath.plots.marks import ORANGE, Line
from foldpath.plots.regions import class_points, tint
from foldpath.settings import Settings
from foldpath.studies.result import Result
from foldpath.words import counted, listing

_MOST_DRAWN = 16
_ORDERS = {
    "r₁ < r₂ < r₃": (1, 2, 3),
    "r₁ = r₂ < r₃": (1, 1, 2),
    "r₁ < r₂ = r₃": (1, 2, 2),
    "r₁ = r₂ = r₃": (1, 1, 1),
}
"""Only the order of the radii decides the labellings, so these stand for all triples."""


class ShatteringSettings(Settings):
    points: Annotated[tuple[Point, ...], list_length(1, 8)]


def shattering(settings: ShatteringSettings, seed: int) -> Result:
    """Solve for a and b in sign(a·xᵀx − b) under every labelling of the points."""
    X = np.array(settings.points)
    squares = (as_fractions(X) ** 2).sum(axis=1)
    solved = solve_labellings(squares)
    labellings = pd.DataFrame(
        [
            (_written(labels), w is not None, *([np.nan] * 2 if w is None else w.astype(float)))
            for labels, w in solved.items()
        ],
        columns=["labels", "given", "a", "b"],
    ).assign(exactly=["" if w is None else f"a = {w[0]}, b = {w[1]}" for w in solved.values()])
    given = int(labellings["given"].sum())
    shattered = given == len(solved)
    most = [
        sum(w is not None for w in solve_labellings(as_fractions(order)).values())
        for order in _ORDERS.values()
    ]
    headline = (
        f"sign(a·xᵀx − b) {'shatters' if shattered else 'does not shatter'} the "
        f"{counted(len(X), 'point')}: it gives {given} of the {len(solved)} labellings"
    )
    findings = [
        f"{headline}.",
        f"It sees only xᵀx, here {listing(number_label(float(each), 6) for each in squares)}. "
        "Equal values get the same label, and as xᵀx grows the label changes at most once.",
        f"Three points get at most {max(most)} of their 8 labellings, whatever the order of their "
        "distances from the origin, so no three are shattered.",
    ]
    if not shattered:
        missing = labellings["labels"][~labellings["given"]].iloc[0]
        findings[0] += f" No a and b give {missing}."
    panels = [_panel(X, np.array(labels), solved[labels]) for labels in list(solved)[:_MOST_DRAWN]]
    caption = "Each title lists the points' labels in order. The positive side is shaded."
    if len(panels) < len(solved):
        caption += f" Only the first {len(panels)} labellings are drawn."
    return Result(
        "Can circles about the origin give the points every labelling?",
        findings,
        metrics={"shattered": int(shattered), "given": given, "labellings": len(solved)},
        tables={
            "labellings": labellings,
            "triples": pd.DataFrame({"radii": list(_ORDERS), "given": most}),
        },
        figures={
            "labellings": Figure(
                headline, panels, caption, 2 if len(panels) <= 4 else 4, (3.7, 3.4)
            )
        },
        captions={
            "labellings": "The points' labels in order, and an a and b that give them, if any do.",
            "triples": "How many of the 8 labellings three points get, by their radii's order.",
        },
        derivation=derivation_of(__name__),
    )


def solve_labellings(squares: Array) -> dict[tuple[int, ...], Array | None]:
    """(a, b), or None if there are none, for each labelling of points with these exact xᵀx."""
    features = np.column_stack([squares, np.full(len(squares), -1)])
    every = product((-1, 1), repeat=len(squares))
    return {labels: separate(features, np.array(labels)).weights for labels in every}


def _written(labels: Array | tuple[int, ...]) -> str:
    return f"({', '.join(SIGN_NAMES[int(label > 0)] for label in labels)})"


@dataclass(frozen=True)
class _Ring:
    """The shaded part of the plane between two radii."""

    inner: float
    outer: float

    def draw(self, axes: Axes) -> None:
        turn = np.exp(np.linspace(0, 2j * np.pi, 200))
        edge = np.concatenate([self.outer * turn, self.inner * turn[::-1]])
        axes.fill(edge.real, edge.imag, color=tint(ORANGE), lw=0, zorder=0, label="positive side")
        for circle in (self.inner * turn, self.outer * turn):
            Line(circle.real, circle.imag, colour=ORANGE, width=1).draw(axes)


def _panel(X: Array, labels: Array, weights: Array | None) -> Panel:
    reach = 1.2 * np.linalg.norm(X, axis=1).max() or 1.0
    marks: list[Mark] = [*class_points(X, labels > 0, SIGN_NAMES)]
    title = f"{_written(labels)}\nno a and b"
    if weights is not None:
        (a, b), far = weights, 2 * reach
        title = f"{_written(labels)}\nsign({formula([a, -b], ['xᵀx', ''])})"
        radius = min(far, max(0.0, float(b / a)) ** 0.5) if a else far * (b > 0)
        marks.append(_Ring(0, radius) if a < 0 else _Ring(radius, far))
    return Panel(marks, "x₁", "x₂", title, (-reach, reach), (-reach, reach), equal=True)
