"""Cp, AIC and BIC against a model's complexity."""

from collections.abc import Mapping, Sequence

import pandas as pd

from foldpath.plots.figure import Mark, Panel
from foldpath.plots.marks import Line, chosen
from foldpath.selection.criteria import CRITERIA


def criteria_panels(
    values: pd.DataFrame, choices: Mapping[str, int], behind: Sequence[Mark] = ()
) -> list[Panel]:
    """A panel for each criterion with a choice. `values` has a named index of complexities."""
    panels = []
    for name, choice in choices.items():
        curve, axis = values[name], str(values.index.name)
        marks = [*behind, Line(curve.index, curve, marker="o"), chosen(choice, curve[choice])]
        title = f"{CRITERIA[name]} is least at {axis} {choice}"
        log = name == "cp" and 0 < curve.min() < curve.max() / 10
        panels.append(
            Panel(
                marks, axis, CRITERIA[name], title, yscale="log" if log else "linear", whole_x=True
            )
        )
    return panels
