"""As its kernel narrows, the sign of a Gaussian interpolant becomes the 1-NN classifier."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from foldpath.arrays import Array, row_blocks
from foldpath.errors import FoldpathError
from foldpath.estimators.neighbors import NeighborsClassifier
from foldpath.gallery.derivations import derivation_of
from foldpath.gallery.proofs.inputs import (
    Coordinate,
    Point,
    SignedPoint,
    list_length,
    point_table,
    sign,
    sign_panel,
    split_xy,
)
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.labels import number_label
from foldpath.plots.marks import BLUE, GREEN, RED, Line, Rule
from foldpath.settings import Settings
from foldpath.solvers.kernel_ridge import gaussian, squared_distances
from foldpath.solvers.shifted import solve_shifted
from foldpath.studies.result import Result
from foldpath.words import counted

_MOST_ROWS, _MOST_QUERIES = 500, 5000
_MOST_CONDITION = 1e10
_BEYOND = 2
_EPS = np.finfo(float).eps


class Gaussian1nnSettings(Settings):
    points: Annotated[tuple[SignedPoint, ...], list_length(2, _MOST_ROWS)] | None
    queries: Annotated[tuple[Point, ...], list_length(1, _MOST_QUERIES)] | None
    rows: Annotated[int, Field(ge=2, le=_MOST_ROWS)]
    test_rows: Annotated[int, Field(ge=1, le=_MOST_QUERIES)]
    least_beta: Annotated[Coordinate, Field(gt=0)] | None
    steps: Annotated[int, Field(ge=2, le=200)]


def gaussian_1nn(settings: Gaussian1nnSettings, seed: int) -> Result:
    """Raise β past every test point's sufficient value, and compare the two classifiers."""
    X, y, queries = _sample(settings, np.random.default_rng(seed))
    among, distances = squared_distances(X, X), squared_distances(queries, X)
    sufficient = sufficient_betas(among, distances, queries)
    nearest = NeighborsClassifier(1).fit(X, y > 0)
    nearest_labels = np.where(nearest.predict(queries), 1, -1)

    first = settings.least_beta or 1 / among.max()
    grid = np.unique(np.geomspace(first, _BEYOND * max(sufficient.max(), first), settings.steps))
    duals = {beta: interpolate(among, y, beta) for beta in grid}
    duals = {beta: dual for beta, dual in duals.items() if np.isfinite(dual).all()}
    rows = []
    for beta, dual in duals.items():
        plain = np.exp(-beta * distances) @ dual
        agrees = sign(rescaled_values(distances, dual, beta)) == nearest_labels
        rows.append(
            (
                beta,
                agrees.mean(),
                np.mean(sufficient <= beta),
                np.mean(sign(plain) == nearest_labels),
            )
        )
    curve = pd.DataFrame(rows, columns=["beta", "agreement", "guaranteed", "plain_agreement"])
    betas, agreement = curve["beta"].to_numpy(), curve["agreement"].to_numpy()
    settled = min(int(np.flatnonzero(agreement < 1).max(initial=-1)) + 1, len(betas) - 1)
    underflows = int((plain == 0).sum())

    def regions(beta: float) -> Panel:
        def score(cells: Array) -> Array:
            blocks = (squared_distances(cells[b], X) for b in row_blocks(len(cells), len(X)))
            return np.concatenate([rescaled_values(b, duals[beta], beta) for b in blocks])

        share = number_label(agreement[betas == beta][0], 4)
        return sign_panel(score, X, y, title=f"β = {number_label(beta)}: agreement {share}")

    reference = sign_panel(lambda cells: nearest.predict(cells) - 0.5, X, y, title="1-NN")
    drawn = np.unique([*np.linspace(0, settled, 4).round().astype(int), len(betas) - 1])
    headline = (
        f"From β = {number_label(betas[settled])} to the end of the grid, the sign is the 1-NN "
        f"answer at {agrees.sum():,} of {counted(len(queries), 'test point')}"
    )
    lines = [
        Line(betas, curve["plain_agreement"], "agreement if exp underflows", RED, ":"),
        Line(betas, agreement, "agreement", BLUE, marker="o"),
        Line(betas, curve["guaranteed"], "guaranteed by the proof", GREEN, "--"),
    ]
    ending = Rule(x=sufficient.max(), label="largest sufficient β")
    singular = (
        f"The grid leaves out {counted(len(grid) - len(betas), 'value')} of β, for which the "
        "kernel matrix is too near singular to give the interpolant reliably."
    )
    return Result(
        "When does a Gaussian interpolant classify as the nearest neighbour does?",
        [
            f"{headline}.",
            f"The proof guarantees a test point from its sufficient β on. Those run from "
            f"{number_label(sufficient.min())} to {number_label(sufficient.max())}, and the grid "
            f"ends at {number_label(betas[-1])}.",
            f"There a plain exp underflows to 0 at {counted(underflows, 'test point')}, and its "
            f"agreement is {number_label(curve['plain_agreement'].iloc[-1], 4)}. Subtracting each "
            "query's least squared distance first changes no sign and cannot underflow.",
        ],
        metrics={
            "agreement": agreement[-1],
            "sufficient_beta": sufficient.max(),
            "settled_beta": betas[settled],
            "underflows": underflows,
        },
        tables={
            "curve": curve,
            "queries": point_table(
                queries, nearest_label=nearest_labels, sufficient_beta=sufficient
            ),
            "points": point_table(X, label=y.astype(int)),
        },
        figures={
            "agreement": Figure(
                headline,
                [
                    Panel(
                        [ending, *lines],
                        "β (larger is a narrower kernel)",
                        "share of the test points",
                        xscale="log",
                    )
                ],
                "The agreement is the share of test points where the sign is the 1-NN answer. It "
                "can never be below the share that the proof guarantees, unless the kernel is "
                "computed with a plain exp, which rounds to 0 at a large β.",
            ),
            "regions": Figure(
                "As β grows, the interpolant's regions become those of the nearest neighbour",
                [*map(regions, betas[drawn]), reference],
                "Each region is tinted like the label that it is given.",
                panel_size=(3.3, 3.1),
            ),
        },
        captions={
            "curve": "The shares of test points at which the sign is the 1-NN answer, at which the "
            "proof says that it must be, and at which it still is with a plain exp.",
            "queries": "Each test point, its 1-NN answer, and a β from which on the proof applies.",
            "points": "The training points.",
        },
        notes=[singular] if len(betas) < len(grid) else [],
        derivation=derivation_of(__name__),
    )


def sufficient_betas(among: Array, distances: Array, queries: Array) -> Array:
    """ln(3n) / min(δ, g) for each query, from squared distances among the points and to them.

    δ is the least among the points, and g is the gap between the query's two least.
    """
    apart = among + np.diag(np.full(len(among), np.inf))
    if apart.min() == 0:
        one, other = np.argwhere(apart == 0)[0] + 1
        raise FoldpathError(
            f"study.points: points {one} and {other} are the same, and the result needs distinct "
            "points; remove one"
        )
    least, second = np.partition(distances, 1, axis=1)[:, :2].T
    rounding = 1e-10 * second + 32 * _EPS * np.linalg.norm(queries, axis=1) * np.sqrt(second)
    for tied in queries[second - least <= rounding]:
        raise FoldpathError(
            f"the test point ({tied[0]:g}, {tied[1]:g}) is equally near two points, to within "
            "rounding, and the result needs a unique nearest one; change study.queries"
        )
    return np.log(3 * len(among)) / np.minimum(apart.min(), second - least)


def interpolate(among: Array, y: Array, beta: float) -> Array:
    """The dual coefficients α = K⁻¹y, or NaN if K is too ill-conditioned."""
    return solve_shifted(gaussian(among, beta), y[:, None], np.zeros(1), _MOST_CONDITION)[0, 0]


def rescaled_values(distances: Array, dual: Array, beta: float) -> Array:
    """The interpolant at each query, divided by the kernel of the query's nearest point."""
    return gaussian(distances - distances.min(axis=1, keepdims=True), beta) @ dual


def _sample(settings: Gaussian1nnSettings, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    if settings.points:
        X, y = split_xy(settings.points)
    else:
        X = rng.random((settings.rows, 2))
        y = rng.permutation(np.resize([1.0, -1.0], settings.rows))
    if settings.queries:
        return X, y, np.array(settings.queries)
    return X, y, rng.uniform(X.min(axis=0), X.max(axis=0), (settings.test_rows, 2))
