"""No sentence of a comparison's findings may contradict its table."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldpath.metrics.measures import METRICS
from foldpath.selection.held_out import HeldOut, Predictions
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split
from foldpath.studies.compare.leaderboard import differences_table
from foldpath.studies.compare.verdict import baseline_finding, ranking_findings

NAMES = ["baseline", "ridge", "knn", "boosting", "lasso"]
OPENINGS = {
    "about as good": "About as good",
    "not shown to be worse": "Not shown to be worse",
    "worse": "Worse",
}


@st.composite
def comparisons(draw):
    """Families whose errors have any size and any tail, on rows with any structure."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    rows, classes = draw(st.sampled_from([12, 60, 400])), draw(st.booleans())
    kinds = {"groups": np.arange(rows) % 6, "times": np.arange(rows), "weights": rng.random(rows)}
    structure = {key: kinds[key] for key in draw(st.sets(st.sampled_from([*kinds]), max_size=1))}
    y = np.arange(rows) % 2 if classes else rng.normal(size=rows)
    problem = Problem(np.empty((rows, 0)), y, 2 * classes, **structure)
    folds, metric = Split(folds=3).divide(problem, 0), METRICS["error" if classes else "mse"]
    shared, losses = rng.normal(size=rows) * draw(st.sampled_from([0, 1])), {}
    for name in NAMES[: draw(st.integers(2, 5))]:
        size, tail = draw(st.sampled_from([0, 0.02, 0.4, 1, 9])), draw(st.sampled_from([0, 2]))
        errors = shared + size * rng.normal(size=rows) * rng.lognormal(0, tail, rows)
        guess = np.where(abs(errors) > 1, 1 - y, y) if classes else y + errors
        outputs = [Predictions(guess[held]) for _, held in folds]
        losses[name] = HeldOut(problem, folds, outputs).losses(metric)
    return losses, metric


def named(text):
    return set(re.findall("|".join(NAMES), text))


@pytest.mark.slow
@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(comparisons())
def test_every_sentence_agrees_with_the_table(comparison):
    losses, metric = comparison
    table = differences_table(losses, metric)
    rows, best = table.set_index("model"), table["model"][0]
    means = {name: each.mean for name, each in losses.items()}
    assert means[best] == min(means.values())
    for name, row in rows[1:].iterrows():
        assert row["difference"] == pytest.approx(means[name] - means[best], rel=1e-6, abs=1e-9)
        assert row["low"] <= row["difference"] <= row["high"]
        assert (row["verdict"] == "worse") == row["clearly_worse"] == (row["low"] > 0)
        assert (row["verdict"] == "worse") == (row["ratio_low"] > 1)
        if row["verdict"] == "about as good":
            assert means[name] <= 1.05 * means[best]

    standing, *others = ranking_findings(table, metric)
    assert standing.startswith(f"On held-out rows {best} has the best")
    for verdict, opening in OPENINGS.items():
        sentence = "".join(re.findall(rf"\. {opening}[^.]*", standing))
        assert named(sentence) == set(rows.index[rows["verdict"] == verdict])
    # A family that is spared, though one with no more loss is called worse, is accounted for.
    worse = rows["clearly_worse"]
    least = min((means[name] for name in rows.index[worse]), default=np.inf)
    assert {name for name in rows.index[~worse] if means[name] > least} <= named("".join(others))

    doubt = baseline_finding(losses, table, metric)
    assert (doubt is None) == worse["baseline"]
    if doubt and doubt.startswith("No model"):
        assert means["baseline"] <= 1.25 * means[best]
