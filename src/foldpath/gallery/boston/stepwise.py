"""The `stepwise` trial: forward and backward search by validation error, against the true best."""

from typing import Annotated

import pandas as pd
from pydantic import Field

from foldpath.gallery.boston.design import Design, DesignSettings
from foldpath.gallery.boston.subset_chain import Chain, searchable
from foldpath.plots.close_up import error_panel
from foldpath.plots.figure import Figure, Mark, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import GREY, ORANGE, Line
from foldpath.solvers.subsets.errors import MAX_ENUMERATED
from foldpath.studies.result import Result


class StepwiseSettings(DesignSettings):
    """Past `most_exhaustive` attributes, the best of all subsets is not sought."""

    most_exhaustive: Annotated[int, Field(ge=0, le=MAX_ENUMERATED)]


def stepwise(settings: StepwiseSettings, seed: int) -> Result:
    """Add attributes one at a time, drop them one at a time, and try every subset."""
    data = settings.data
    design = searchable(Design.of(data, settings.split, seed), settings.attributes)
    chains = {search: Chain.stepwise(design, search) for search in ("forward", "backward")}
    tables = {"steps": pd.concat([_steps(*each) for each in chains.items()], ignore_index=True)}
    if len(design.names) <= settings.most_exhaustive:
        chains["exhaustive"] = Chain.exhaustive(design)
        tables["exhaustive"] = chains["exhaustive"].table()
    best = pd.DataFrame([each.table().iloc[each.size] for each in chains.values()])
    best.insert(0, "search", list(chains))
    return Result(
        title=f"Does stepwise search find the best attributes for {data.target} in {data.name}?",
        findings=_findings(design, chains),
        metrics={
            **{f"{search}_mse": chain.mse for search, chain in chains.items()},
            **{f"{search}_size": chain.size for search, chain in chains.items()},
        },
        tables={**tables, "best": best.reset_index(drop=True)},
        figures={"steps": _figure(chains, data.target)},
        captions={
            "summary": "The subset with the least validation error that each search meets.",
            "steps": "Each search's subsets in the order that it meets them. The change is the "
            "attribute that was added or dropped.",
            "exhaustive": "The least validation error among all the subsets of each size.",
            "best": "The subset with the least validation error that each search meets.",
        },
        summary=best.assign(features=[design.phrase(each.best) for each in chains.values()]),
        notes=design.notes,
        curves={
            f"{search}_validation_mse": pd.Series(chain.scores.validation)
            for search, chain in chains.items()
        },
    )


def _steps(search: str, chain: Chain) -> pd.DataFrame:
    table = chain.table()
    table.insert(0, "search", search)
    names = [chain.design.names[column] for column in chain.subsets[-1]]
    if search == "forward":
        return table.assign(change=["", *names])
    return table.assign(change=[*names, ""])[::-1]


def _findings(design: Design, chains: dict[str, Chain]) -> list[str]:
    forward, backward, count = chains["forward"], chains["backward"], len(design.names)
    findings = [
        f"Forward search does best with {design.phrase(forward.best)}, at a validation MSE of "
        f"{number_label(forward.mse, 4)}. Backward search does best with "
        + (
            "the same."
            if set(forward.best) == set(backward.best)
            else f"{design.phrase(backward.best)}, at {number_label(backward.mse, 4)}."
        )
    ]
    if exhaustive := chains.get("exhaustive"):
        findings.append(
            f"The best of all {2**count:,} subsets is {design.phrase(exhaustive.best)}, at "
            f"{number_label(exhaustive.mse, 4)}, and {_finders(chains)} it. Each search tries "
            f"{count * (count + 1) // 2 + 1:,} of them."
        )
    else:
        findings.append(
            f"The {count:,} attributes are more than study.most_exhaustive, so the best of all "
            "subsets is not known. Give fewer in study.attributes to find it."
        )
    findings.append(
        f"In order, forward search adds {design.phrase(forward.subsets[-1])}. Backward search "
        f"drops {design.phrase(backward.subsets[-1][::-1])}."
    )
    same = [set(a) == set(b) for a, b in zip(forward.subsets, backward.subsets, strict=True)][1:-1]
    if all(same):
        findings.append("Backward search retraces the steps of forward search exactly.")
    else:
        findings.append(
            f"The two sequences agree at {sum(same)} of the {len(same)} sizes between none and "
            f"all, and first differ at size {same.index(False) + 1}. Forward search judges an "
            "attribute beside those already in, backward search beside all that remain, and "
            "neither takes a step back."
        )
    findings.append(
        f"With all the attributes searched the validation MSE is "
        f"{number_label(forward.scores.validation[-1], 4)}. The validation rows chose each step, "
        "so the errors of the chosen subsets are flattering: study=compare tests such a choice on "
        "rows that it never saw."
    )
    scores, size = forward.scores, forward.size
    if scores.train[size] > scores.validation[size] + 3 * scores.errors[size]:
        findings.append(
            f"Forward search's choice fits its own rows worse ({number_label(scores.train[size])}) "
            "than the validation rows: those are of another kind, or it has fitted their noise."
        )
    return findings


def _finders(chains: dict[str, Chain]) -> str:
    best = set(chains["exhaustive"].best)
    found = [search for search in ("forward", "backward") if set(chains[search].best) == best]
    if len(found) == 1:
        return f"only {found[0]} search finds"
    return "both searches find" if found else "neither search finds"


def _figure(chains: dict[str, Chain], target: str) -> Figure:
    forward, backward = chains["forward"], chains["backward"]
    lows, highs = zip(forward.error_range(), backward.error_range(), strict=True)
    panels = []
    for title, chain in (("Forward, from none", forward), ("Backward, from all", backward)):
        marks: list[Mark] = [Line(chain.sizes, chain.scores.train, "training", GREY, "--")]
        marks += chain.validation_marks()
        if exhaustive := chains.get("exhaustive"):
            floor = exhaustive.scores.validation
            marks.append(Line(exhaustive.sizes, floor, "best of all subsets", ORANGE, ":", width=2))
        panel = Panel(marks, "attributes used", f"MSE of {target}", title, whole_x=True)
        panels.append(error_panel(panel, min(lows), max(highs)))
    title = (
        f"Forward search does best at size {forward.size} (MSE {number_label(forward.mse, 4)}) and "
        f"backward search at size {backward.size} ({number_label(backward.mse, 4)})"
    )
    if "exhaustive" in chains:
        title += f"; {_finders(chains)} the best of all subsets"
    return Figure(title, panels, "Each step takes the change that leaves the least validation MSE.")
