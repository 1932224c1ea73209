"""The `voted_centres` trial: one of the random truths that the k-NN studies learn."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldpath.data.voted_centres import VotedCentres
from foldpath.plots.figure import Figure
from foldpath.plots.regions import Regions, decision_panel
from foldpath.studies.result import Result

_RESOLUTION = 500


def voted_centres(settings: VotedCentres, seed: int) -> Result:
    """Draw a hypothesis, and show its two regions under its centres."""
    hypothesis = settings.hypothesis(np.random.default_rng(seed))
    centres, labels = hypothesis.centres, hypothesis.labels.astype(int)
    voted = hypothesis.predict(centres)
    names = ["centre labelled 0", "centre labelled 1"]
    panel = decision_panel(
        hypothesis.predict, centres, labels, names, xlim=(0, 1), ylim=(0, 1), resolution=_RESOLUTION
    )
    area = next(float(mark.codes.mean()) for mark in panel.marks if isinstance(mark, Regions))
    ones, outvoted = int(labels.sum()), int(np.count_nonzero(voted != labels))
    rule = f"The vote of the nearest {settings.votes:,} of {settings.centres:,} centres"
    headline = f"{rule} gives label 1 to {area:.0%} of the square"
    caption = "Each region is tinted like the centres whose label wins there."
    figure = Figure(headline, [replace(panel, equal=True)], caption, panel_size=(5.8, 5.4))
    counts = [len(labels) - ones, ones]
    shares = pd.DataFrame({"label": [0, 1], "centres": counts, "area": [1 - area, area]})
    points = pd.DataFrame(centres, columns=["x1", "x2"]).assign(label=labels, vote=voted)
    return Result(
        title="What does a voted-centre hypothesis look like?",
        findings=[
            f"{headline}, with {ones:,} of the centres labelled 1.",
            f"The number of centres that their neighbours outvote, and so lie in the other label's "
            f"region, is {outvoted:,}.",
            "The regions have straight edges, because the voters change only where two centres "
            "are equally far.",
        ],
        metrics={"area": area, "ones": ones, "outvoted": outvoted},
        tables={"labels": shares, "centres": points},
        figures={"regions": figure},
        captions={
            "labels": "How many centres carry each label, and its share of the square.",
            "centres": "Each centre, its label, and the label that the vote gives to its place.",
        },
    )
