"""A decision tree, drawn from the root down."""

__lazy_modules__ = ["foldpath.solvers.tree", "matplotlib.axes"]

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from foldpath.arrays import Array
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import GREY, nth_colour
from foldpath.plots.regions import tint
from foldpath.solvers.tree import Nodes
from foldpath.words import counted

_MOST_ENDS = 16
_MOST_LEVELS = 8
_MOST_LETTERS = 14
_INCHES_PER_LETTER = 0.075


@dataclass(frozen=True)
class Branches:
    """Boxes of `texts` at (`x`, `y`), each joined to the box `parents` names, or -1 for none."""

    x: Array
    y: Array
    parents: Sequence[int]
    texts: Sequence[str]
    colours: Sequence[str | None]

    def draw(self, axes: Axes) -> None:
        for x, y, parent, text, colour in zip(
            self.x, self.y, self.parents, self.texts, self.colours, strict=True
        ):
            if parent >= 0:
                fork, side = self.x[parent], "yes" if x < self.x[parent] else "no"
                axes.plot([fork, fork, x, x], [y + 1, y + 0.55, y + 0.55, y], color=GREY, lw=1)
                axes.text(x, y + 0.57, side, ha="center", va="bottom", fontsize=7, color="0.3")
            fill = tint(colour) if colour else "white"
            box = {"boxstyle": "round,pad=0.35", "facecolor": fill, "edgecolor": colour or GREY}
            axes.text(x, y, text, ha="center", va="center", fontsize=8, bbox=box)


def tree_figure(
    nodes: Nodes, features: Sequence[str], classes: Sequence[object], title: str
) -> Figure:
    """As many levels of a tree as can be read. `classes` is empty for a regression tree."""
    depth, leaf = nodes["depth"], nodes["left"] < 0
    deepest = max(
        level
        for level in range(min(int(depth.max()), _MOST_LEVELS) + 1)
        if np.count_nonzero((depth == level) | (leaf & (depth < level))) <= _MOST_ENDS
    )
    places: dict[int, float] = {}
    ends: list[int] = []

    def place(node: int) -> float:
        if leaf[node] or depth[node] == deepest:
            places[node] = len(ends)
            ends.append(node)
        else:
            places[node] = (place(nodes["left"][node]) + place(nodes["right"][node])) / 2
        return places[node]

    place(0)
    shown, texts, colours = list(places), [], []
    for node in shown:
        value, rows = nodes["value"][node], int(nodes["count"][node])
        if not leaf[node]:
            name = shorten(features[nodes["feature"][node]], _MOST_LETTERS)
            test = f"{name}\n≤ {nodes['threshold'][node]:.6g}"
            texts.append(f"{test}\n{'…' if node in ends else counted(rows, 'row')}")
        elif classes:
            label = shorten(str(classes[value.argmax()]), _MOST_LETTERS)
            texts.append(f"{label}\n{round(value.max() * rows):,} of {rows:,}")
        else:
            texts.append(f"{number_label(value[0])}\n{counted(rows, 'row')}")
        colours.append(nth_colour(int(value.argmax())) if leaf[node] else None)
    parents = [shown.index(nodes["parent"][node]) if node else -1 for node in shown]
    branches = Branches(np.array([*places.values()]), -depth[shown], parents, texts, colours)
    letters = max(len(line) for text in texts for line in text.split("\n"))
    size = max(6.0, len(ends) * (0.2 + letters * _INCHES_PER_LETTER)), 0.95 * (deepest + 1)
    limits = (-0.6, len(ends) - 0.4), (-deepest - 0.4, 0.4)
    caption = "A row goes left where the test holds. A tinted box is a leaf, with its prediction"
    caption += " and how many of its training rows agree." if classes else "."
    if deepest < depth.max():
        caption += f" The branches marked … go on, to a depth of {depth.max()}."
    panel = Panel([branches], xlim=limits[0], ylim=limits[1], frame=False)
    return Figure(title, [panel], caption, panel_size=size)
