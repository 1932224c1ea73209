"""The blend's weights, and what it gains over one family, as a table, a figure and sentences."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from foldpath.plots.figure import Figure, Panel
from foldpath.plots.marks import Estimates
from foldpath.plots.validation import choice_phrase
from foldpath.selection.held_out import Losses
from foldpath.selection.nested import Nested
from foldpath.selection.nested.blending import BLEND, Blend
from foldpath.selection.paired import compare_losses
from foldpath.words import listing


def weights_phrase(blend: Blend) -> str:
    """Such as "60% boosting and 40% ridge"."""
    return listing(f"{weight:.0%} {name}" for name, weight in blend.choice.items())


def weights_table(blend: Blend) -> pd.DataFrame:
    """A row for each member, the heaviest first."""
    return pd.DataFrame(
        [
            (tuned.family.name, choice_phrase(tuned) if tuned.axes else "", weight)
            for tuned, weight in blend.members
        ],
        columns=["model", "candidate", "weight"],
    )


def weights_figure(nested: Nested, blend: Blend) -> Figure:
    """Each family's weight, with its range over the outer splits."""
    weights = pd.DataFrame([blend.choice, *(each.tuned.choice for each in nested.blends)]).fillna(0)
    final = weights.iloc[0]
    label = "weight from all the rows, and its range over the outer splits"
    marks = Estimates(list(weights), final, weights.min(), weights.max(), label)
    return Figure(
        f"{final.idxmax()} has the most weight in the blend, {final.max():.0%}",
        [Panel([marks], "weight in the blend", xlim=(-0.02, 1.02))],
        "Families that predict alike can trade weight at little cost, so a wide range is no fault.",
        panel_size=(7.2, 1.0 + 0.3 * len(final)),
    )


def gain(nested: Nested, losses: Mapping[str, Losses]) -> tuple[float, float, float]:
    """The share of the best family's held-out loss that the blend saves, with a 95% interval."""
    ratio = compare_losses(losses[BLEND], losses[nested.best_family], nested.procedure.metric).ratio
    return 1 - ratio.value, 1 - ratio.high, 1 - ratio.low


def gain_finding(nested: Nested, losses: Mapping[str, Losses]) -> str:
    """What the blend gains over the best single family, and whether that is sure."""
    value, low, high = gain(nested, losses)
    loss = nested.procedure.metric.loss_label
    if not np.isfinite([value, low]).all() or abs(value) < 5e-4:
        return f"These rows show no gain for the blend over {nested.best_family}."
    doubt = "" if low > 0 or high < 0 else ", which may be chance"
    return (
        f"On held-out rows the blend's {loss} is {_change(value)} that of {nested.best_family} "
        f"(95% interval {_change(high)} to {_change(low)}){doubt}."
    )


def _change(saved: float) -> str:
    return f"{abs(saved):.1%} {'below' if saved > 0 else 'above'}"
