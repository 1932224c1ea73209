"""XOR, or any other labelling of a few points, by a line, a product feature and a network."""

from collections.abc import Callable
from itertools import combinations_with_replacement, product
from typing import Annotated

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.gallery.derivations import derivation_of
from foldpath.gallery.proofs.inputs import (
    SIGN_NAMES,
    SignedPoint,
    as_fractions,
    list_length,
    point_table,
    sign,
    sign_panel,
    split_xy,
)
from foldpath.gallery.proofs.separation import separate
from foldpath.plots.figure import Figure, Mark, Panel, window_around
from foldpath.plots.labels import formula, number_label
from foldpath.plots.marks import Line, chosen, nth_colour
from foldpath.plots.regions import class_points
from foldpath.settings import Settings
from foldpath.studies.result import Result

type Score = Callable[[Array], Array]

_TERMS = ("", "x₁", "x₂", "x₁x₂")
_TITLES = {
    "linear": "A line",
    "product": "With the feature x₁x₂",
    "network": "Two hidden sign units",
    "collapsed": "Without its hidden signs",
}


class XorSettings(Settings):
    points: Annotated[tuple[SignedPoint, ...], list_length(2, 8)]


def xor(settings: XorSettings, seed: int) -> Result:
    """Solve for a classifier of each kind, and check those that exist on the points."""
    X, y = split_xy(settings.points)
    points, y = as_fractions(X), y.astype(int)
    line, certificate = separate(_affine(points), y)
    curve = separate(_with_product(points), y).weights
    network = find_network(points, y)

    scores: dict[str, Score] = {}
    rules: dict[str, str] = {}
    weights = []

    def add(model: str, w: Array, features: Score) -> None:
        scores[model] = lambda X: features(X) @ w.astype(X.dtype)
        rules[model] = f"sign({formula(w, _TERMS[: len(w)])})"
        weights.append((model, "output", *w.astype(float)))

    if line is not None:
        add("linear", line, _affine)
    if curve is not None:
        add("product", curve, _with_product)
    if network is not None:
        hidden, output = network[:2], network[2]
        weights += [("network", f"h{i + 1}", *w.astype(float)) for i, w in enumerate(hidden)]
        add("network", output, lambda X: _affine(sign(_affine(X) @ hidden.T.astype(X.dtype))))
        first, second = (f"sign({formula(w, _TERMS[:3])})" for w in hidden)
        rules["network"] = f"sign({formula(output, ['', 'h₁', 'h₂'])}), h₁ = {first}, h₂ = {second}"
        add("collapsed", output @ np.vstack([[1, 0, 0], hidden]), _affine)
    predictions = {model: sign(score(points)) for model, score in scores.items()}
    errors = {model: int((each != y).sum()) for model, each in predictions.items()}
    metrics = {f"{model}_fits": int(errors.get(model) == 0) for model in _TITLES}
    metrics |= {f"{model}_errors": count for model, count in errors.items()}

    models = pd.DataFrame(
        [(model, errors.get(model) == 0, rules.get(model, "none")) for model in _TITLES],
        columns=["model", "fits", "classifier"],
    )
    replay = point_table(X, label=y, **predictions)
    names = ["model", "unit", "constant", "w1", "w2", "w12"]
    tables = {
        "models": models,
        "weights": pd.DataFrame(
            [dict(zip(names, w, strict=False)) for w in weights], columns=names
        ),
        "points": replay,
    }
    findings = _findings(rules, errors, len(y))
    marks: dict[str, list[Mark]] = {m: [*class_points(X, y > 0, SIGN_NAMES)] for m in _TITLES}
    if certificate is not None:
        tables["certificate"] = replay.iloc[:, :3].assign(share=certificate.astype(float))
        common = (certificate @ points / 2).astype(float)
        findings[0] += (
            f" The linear program certifies it: ({', '.join(map(number_label, common))}) is an "
            "average of points labelled +1 and also of points labelled −1."
        )
        marks["linear"] += _certificate_marks(X, y, certificate, common)
    xlim, ylim = window_around([X[:, 0]]), window_around([X[:, 1]])
    panels = [
        sign_panel(scores[m], X, y, title=f"{title}: {errors[m]} wrong", xlim=xlim, ylim=ylim)
        if m in scores
        else Panel(marks[m], "x₁", "x₂", f"{title}: none exists", xlim, ylim)
        for m, title in _TITLES.items()
    ]
    headline = f"{'No' if line is None else 'A'} linear classifier gives these labels"
    if line is None and scores:
        headline += ", but a richer one does"
    caption = "Each region is tinted like the label that it is given."
    if certificate is not None:
        caption += " No line can work, since the ringed point would have to lie on both its sides."
    return Result(
        "Which classifiers can give these labels?",
        findings,
        metrics=metrics,
        tables=tables,
        figures={"regions": Figure(headline, panels, caption, panel_size=(3.9, 3.4))},
        captions={
            "models": "A classifier of each kind, and whether it gives every label.",
            "weights": "w1 and w2 weigh a unit's two inputs, and w12 their product.",
            "points": "The label that each classifier gives each point.",
            "certificate": "Weighted by these shares, the two classes have the same mean.",
        },
        derivation=derivation_of(__name__),
    )


def find_network(points: Array, y: Array) -> Array | None:
    """The weights of two hidden units and of the output, a row each, or None if there are none.

    Every way for a line to split the points is tried for each hidden unit. Its sign is left to the
    output unit, so the first point can be put on the positive side.
    """
    splits = [np.array([1, *rest]) for rest in product((1, -1), repeat=len(y) - 1)]
    solved = [(split, separate(_affine(points), split).weights) for split in splits]
    units = [(split, weights) for split, weights in solved if weights is not None]
    for (h1, w1), (h2, w2) in combinations_with_replacement(units, 2):
        if len(set(zip(h1, h2, y, strict=True))) == len(set(zip(h1, h2, strict=True))):
            output = separate(_affine(as_fractions(np.column_stack([h1, h2]))), y).weights
            if output is not None:
                return np.array([w1, w2, output])
    return None


def _affine(X: Array) -> Array:
    return np.column_stack([np.ones(len(X), dtype=int), X])


def _with_product(X: Array) -> Array:
    return np.column_stack([_affine(X), X[:, 0] * X[:, 1]])


def _findings(rules: dict[str, str], errors: dict[str, int], count: int) -> list[str]:
    kinds = {
        "linear": "linear classifier",
        "product": "classifier that is linear in x₁, x₂ and x₁x₂",
        "network": "network with two hidden sign units",
    }
    findings = [
        f"A {kind} gives these labels: {rules[model]}."
        if model in rules
        else f"No {kind} gives these labels."
        for model, kind in kinds.items()
    ]
    if "collapsed" in rules:
        findings.append(
            f"Without its hidden signs the network is the linear classifier {rules['collapsed']}, "
            f"which is wrong on {errors['collapsed']} of the {count} points."
        )
    return findings


def _certificate_marks(X: Array, y: Array, certificate: Array, common: Array) -> list[Mark]:
    """A point in both classes' convex hulls, joined to the points that it averages."""
    marks: list[Mark] = []
    for point, label in zip(X[certificate > 0], y[certificate > 0], strict=True):
        x1, x2 = np.column_stack([point, common])
        marks.append(Line(x1, x2, colour=nth_colour(int(label > 0))))
    return [*marks, chosen(common[0], common[1], "an average of each class")]
