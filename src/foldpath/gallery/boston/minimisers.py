"""The coefficients at each penalty's minimum, beside those that validation and Cp choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.gallery.boston.design import Design
from foldpath.gallery.boston.penalty_curve import PenaltyCurve
from foldpath.gallery.boston.subset_chain import Chain
from foldpath.gallery.boston.subset_criteria import cp_coefficients
from foldpath.plots.figure import Figure, Mark, Panel, window_around
from foldpath.plots.labels import number_label, shorten
from foldpath.plots.marks import BLUE, GREEN, Estimates, Rule
from foldpath.words import counted, listing

_MOST_DRAWN = 20
_MOST_ENUMERATED = 16
"""With more attributes, Cp tries every subset only if validation has."""


@dataclass(frozen=True)
class Minimisers:
    """The models on one set of attributes. `subsets` holds coefficients, by search or "cp"."""

    design: Design
    curves: Sequence[PenaltyCurve]
    searches: Mapping[str, Chain]
    subsets: Mapping[str, Array]

    @classmethod
    def of(
        cls, design: Design, curves: Sequence[PenaltyCurve], searches: Mapping[str, Chain]
    ) -> Self:
        """A search may have had only some of the attributes. Cp has those of the last."""

        def widened(searched: Design, coef: Array) -> Array:
            return pd.Series(coef, searched.names).reindex(design.names, fill_value=0).to_numpy()

        subsets = {
            search: widened(chain.design, chain.design.fit([chain.best]).coef[0])
            for search, chain in searches.items()
        }
        *_, pool = (chain.design for chain in searches.values())
        exhaustive = "best_subset" in searches or len(pool.names) <= _MOST_ENUMERATED
        subsets["cp"] = widened(pool, cp_coefficients(pool, exhaustive))
        return cls(design, curves, searches, subsets)

    def table(self) -> pd.DataFrame:
        """A row for each attribute, and a column for each model."""
        curves = {f"{curve.model}_{curve.scale}": curve for curve in self.curves}
        return pd.DataFrame(
            {"attribute": self.design.names, **self.subsets}
            | {f"{name}_total": each.coef[each.least_total] for name, each in curves.items()}
            | {f"{name}_mse": each.coef[each.least_validation] for name, each in curves.items()}
        )

    def finding(self) -> str:
        """What validation and Cp choose, and how much of each choice the lasso keeps."""
        design, search = self.design, self._best_search
        by_validation, by_cp = (np.flatnonzero(self.subsets[name]) for name in (search, "cp"))
        kept = []
        for curve in (curve for curve in self.curves if curve.model == "lasso"):
            used = np.flatnonzero(curve.coef[curve.least_total])
            what = "them all" if len(used) == len(design.names) else design.phrase(used)
            if 0 < len(used) < len(design.names):
                shared = (
                    f"{len(np.intersect1d(used, picked))} of {whose} {len(picked)}"
                    for whose, picked in (("validation's", by_validation), ("Cp's", by_cp))
                )
                what += f" ({listing(shared)})"
            kept.append(f"the {curve.scale} lasso keeps {what}")
        return (
            f"Out of {len(design.names):,}, {search.replace('_', '-')} search by validation "
            f"chooses {design.phrase(by_validation)} (MSE "
            f"{number_label(self.searches[search].mse, 4)}), and Cp chooses "
            f"{design.phrase(by_cp)}. At its least total {'; '.join(kept)}."
        )

    def figure(self, target: str) -> Figure:
        """Each model's coefficients, as effects over an attribute's range so that they compare."""
        spans, names = np.ptp(self.design.X, axis=0), self.design.names
        effects = {
            "subset by validation": self.subsets[self._best_search] * spans,
            "subset by Cp": self.subsets["cp"] * spans,
        }
        for curve in self.curves:
            coef = curve.coef[curve.least_total]
            effects[f"{curve.scale} {curve.model}"] = coef if curve.scaled else coef * spans
        largest = np.abs([*effects.values()]).max(axis=0)
        shown = np.sort(np.argsort(-largest, kind="stable")[:_MOST_DRAWN])
        limits = window_around([*effects.values(), np.zeros(1)], 0.08)
        panels = []
        for position, (model, effect) in enumerate(effects.items()):
            used = np.where(effect[shown] != 0, effect[shown], np.nan)
            colour = GREEN if position < 2 else BLUE
            bars = Estimates([names[at] for at in shown], used, 0 * used, used, colour=colour)
            marks: list[Mark] = [Rule(x=0, style="-"), bars]
            title = f"{model}: {np.count_nonzero(effect):,} used"
            panels.append(Panel(marks, f"effect on {shorten(target, 20)}", "", title, limits))
        counts = [f"{np.count_nonzero(effect):,}" for effect in effects.values()]
        caption = (
            "An effect is a coefficient times its attribute's range, so that all the panels share "
            "one scale. An attribute that is left out has no mark. Ridge and the lasso are at "
            "their least total. Cp's subset is fitted on all the rows, and the others on the "
            "fitting rows."
        )
        if len(shown) < len(names):
            caption += f" The {len(shown)} attributes with the largest effects are drawn."
        return Figure(
            f"Of {counted(len(names), 'attribute')}, validation keeps {counts[0]}, Cp {counts[1]} "
            f"and the {list(effects)[-1]} {counts[-1]}",
            panels,
            caption,
            columns=2,
            panel_size=(4.2, 1.1 + 0.17 * len(shown)),
        )

    @property
    def _best_search(self) -> str:
        return min(self.searches, key=lambda search: self.searches[search].mse)
