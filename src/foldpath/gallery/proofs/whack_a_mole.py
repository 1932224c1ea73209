"""The hits that clear a board of moles, or a certificate that none do."""

__lazy_modules__ = ["matplotlib.axes", "matplotlib.colors"]

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from pydantic import Field, ValidationInfo, field_validator

from foldpath.arrays import Array
from foldpath.gallery.derivations import derivation_of
from foldpath.gallery.proofs.mole_board import BoardSolution, clear, flips
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import raised
from foldpath.plots.marks import BLUE, ORANGE, RED, Points, Text
from foldpath.settings import Settings, read_values
from foldpath.studies.result import Result
from foldpath.words import counted, listing

_MOST_STEPS = 15
_STAGES = 5
_MOST_LISTED = 16
_MOST_NUMBERED = 8


class WhackAMoleSettings(Settings):
    size: Annotated[int, Field(ge=1, le=2000)]
    moles: tuple[int, ...] | str

    @field_validator("moles", mode="before")
    @classmethod
    def _check_moles(cls, moles: Any, info: ValidationInfo) -> Any:
        if moles in ("all", "random", [], ()) or "size" not in info.data:
            return moles
        size, holes = info.data["size"], read_values(moles)
        for hole in holes:
            if type(hole) is not int:
                raise ValueError(f"{hole!r} is not a hole; give whole numbers, or all, or random")
            if not 1 <= hole <= size**2:
                raise ValueError(
                    f"hole {hole} is outside the {size} × {size} board; use 1 to {size**2}"
                )
        return holes


def whack_a_mole(settings: WhackAMoleSettings, seed: int) -> Result:
    """Solve the board by elimination, and check the answer by playing it."""
    n = settings.size
    if isinstance(settings.moles, str):
        chance = 1 if settings.moles == "all" else 0.5
        moles = np.random.default_rng(seed).random((n, n)) < chance
    else:
        moles = np.isin(np.arange(n * n) + 1, settings.moles).reshape(n, n)
    answer = clear(moles)
    holes = np.flatnonzero(answer.holes)
    table = pd.DataFrame({"hole": holes + 1, "row": holes // n + 1, "column": holes % n + 1})
    board = f"the {n} × {n} board with {counted(int(moles.sum()), 'mole')}"
    metrics = {"solvable": int(answer.solvable), "moles": int(moles.sum())}
    metrics["nullity"] = answer.nullity
    if answer.solvable:
        left = int((moles ^ flips(answer.holes)).sum())
        metrics |= {"hits": len(holes), "moles_left": left}
        tables = {"hits": table}
        headline = f"It takes {counted(len(holes), 'hit')} to clear {board}"
        if not answer.fewest:
            headline = headline.replace("takes", "takes at most")
        findings = [
            headline + (f": {listing(holes + 1)}." if 0 < len(holes) <= _MOST_LISTED else "."),
            f"Replaying the hits leaves {counted(left, 'mole')}. Their order does not matter.",
        ]
        figures = {"steps": _steps(moles, holes, headline)}
    else:
        inside, odd = int((moles & answer.holes).sum()), int(flips(answer.holes).sum())
        tables = {"certificate": table.assign(mole=moles.ravel()[holes]), "hits": table[:0]}
        headline = f"No hits clear {board}"
        findings = [
            f"{headline}.",
            f"The certificate is a set of {len(holes):,} holes with {counted(inside, 'mole')} in "
            f"it. Of the {n * n:,} possible hits, {odd} flip an odd number of its holes, so the "
            "number of moles in it stays odd and is never 0.",
        ]
        panels = [
            _panel(moles, "The board"),
            _panel(answer.holes, f"The certificate's {len(holes):,} holes", RED, "certificate"),
            _panel(moles & answer.holes, f"The {counted(inside, 'mole')} in them"),
        ]
        caption = "Each hit flips an even number of the certificate's holes."
        figures = {"certificate": Figure(headline, panels, caption, panel_size=(3.0, 3.1))}
    return Result(
        "Which hits clear the board, if any do?",
        [*findings, _how_many(answer)],
        metrics=metrics,
        tables=tables,
        figures=figures,
        captions={
            "hits": "The holes to hit, numbered row by row from the bottom left.",
            "certificate": "These holes hold an odd number of moles, whatever is hit.",
        },
        derivation=derivation_of(__name__),
    )


def _how_many(answer: BoardSolution) -> str:
    if answer.nullity == 0:
        return "Every board of this size has exactly one solution."
    count = f"{2**answer.nullity:,}" if answer.nullity <= 20 else f"2{raised(answer.nullity)}"
    return (
        f"Of the boards of this size, 1 in {count} can be cleared, each with {count} solutions."
        + (" This one has the fewest hits." if answer.fewest else "")
    )


def _steps(moles: Array, holes: Array, headline: str) -> Figure:
    each = len(holes) <= _MOST_STEPS
    stops = np.linspace(0, len(holes), (len(holes) if each else _STAGES) + 1).round().astype(int)
    hits, panels = np.zeros_like(moles), []
    for done in stops:
        hits.flat[holes[:done]] = True
        title = f"After {counted(done, 'hit')}" if done else "The board"
        hit = int(holes[done]) if each and done < len(holes) else None
        title += "" if hit is None else f": hit {hit + 1}"
        panels.append(_panel(moles ^ flips(hits), title, hit=hit))
    caption = "A hit flips its hole and those above, below and beside it, between mole and no mole."
    columns = len(panels) if len(panels) <= 4 else None
    return Figure(headline, panels, caption, columns, (2.6, 2.7) if len(holes) else (5.0, 4.0))


@dataclass(frozen=True)
class _Board:
    """Square holes, of which the `filled` ones are in `colour`."""

    filled: Array
    colour: str

    def draw(self, axes: Axes) -> None:
        shades = LinearSegmentedColormap.from_list("", ["0.93", self.colour])
        axes.imshow(self.filled, shades, vmin=0, vmax=1, origin="lower", aspect="auto")
        if (n := len(self.filled)) <= 4 * _MOST_NUMBERED:
            for lines in (axes.hlines, axes.vlines):
                lines(np.arange(n + 1) - 0.5, -0.5, n - 0.5, color="white", linewidth=8 / n)


def _panel(
    filled: Array, title: str, colour: str = BLUE, label: str = "mole", hit: int | None = None
) -> Panel:
    n = len(filled)
    marks: list[Mark] = [_Board(filled, colour), Points([], [], label, colour, 90, "s")]
    if n <= _MOST_NUMBERED:
        marks += [
            Text(hole % n, hole // n, str(hole + 1), colour="white" if full else "0.3")
            for hole, full in enumerate(filled.flat)
        ]
    if hit is not None:
        marks.append(Points([hit % n], [hit // n], "next hit", ORANGE, size=300, hollow=True))
    ends = (-0.5, n - 0.5)
    return Panel(marks, title=title, xlim=ends, ylim=ends, equal=True, frame=False)
