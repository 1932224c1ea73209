"""Fitting an amount on the log scale, and keeping its predictions within what it can be."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array, at_most

type Bounds = tuple[float | None, float | None]
"""The least and the most that a target can be. None is no limit."""

UNBOUNDED: Bounds = (None, None)
_MOST_CORRECTING_ROWS = 2_000
_HEADROOM = np.log(2)


def clipped(values: Array, bounds: Bounds) -> Array:
    """The values, within the bounds."""
    return values if bounds == UNBOUNDED else np.clip(values, *bounds)


@dataclass(frozen=True)
class TargetScale:
    """The scale on which a regressor learns, and the way back from it.

    Attributes
    ----------
    bounds : pair of float or None
    offset : float, optional
        With one, the regressor learns log(y + offset).
    mean : bool
        Correct the bias of the exponential, which by itself gives about the median.
    """

    bounds: Bounds = UNBOUNDED
    offset: float | None = None
    mean: bool = False

    def forward(self, y: Array) -> Array:
        """What the regressor learns."""
        return y if self.offset is None else np.log(y + self.offset)

    def inverse(self, predict: Any, y: Array, weights: Array | None) -> Inverse:
        """The way back for a fit to the targets `y`, given on their own scale.

        `predict` gives the fit's outputs for some positions in `y`, with any leading axes. The
        correction is the factor with which those predictions add up to their targets.
        """
        if self.offset is None:
            return Inverse(self)
        inverse = Inverse(self, float(np.log(y.max() + self.offset) + _HEADROOM))
        if not self.mean:
            return inverse
        rows = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        rows = at_most(rows, _MOST_CORRECTING_ROWS, 0)
        shares = np.ones(len(rows)) if weights is None else weights[rows]
        totals = inverse.exponential(predict(rows)) @ shares
        return Inverse(self, inverse.bend, (y[rows] + self.offset) @ shares / totals)


@dataclass(frozen=True)
class Inverse:
    """Turns a fit's outputs into predictions.

    Attributes
    ----------
    bend : float
        Above this output the exponential goes on along its tangent, so that one far-out row cannot
        get an absurd prediction.
    factor : float or array of shape (n_candidates,)
    """

    scale: TargetScale
    bend: float = 0.0
    factor: Array | float = 1.0

    def __call__(self, outputs: Array) -> Array:
        if self.scale.offset is not None:
            factor = np.expand_dims(self.factor, -1)
            outputs = factor * self.exponential(outputs) - self.scale.offset
        return clipped(outputs, self.scale.bounds)

    def exponential(self, outputs: Array) -> Array:
        return np.exp(np.minimum(outputs, self.bend)) * (1 + np.maximum(outputs - self.bend, 0))


class TargetPipeline(Pipeline):
    """A pipeline whose steps all learn the target on a `TargetScale`.

    Attributes
    ----------
    inverse_ : Inverse
    """

    def __init__(
        self,
        steps: list[tuple[str, Any]],
        *,
        scale: TargetScale = TargetScale(),
        transform_input: Any = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(steps, transform_input=transform_input, memory=memory, verbose=verbose)
        self.scale = scale

    def fit(self, X: Array, y: Array, **params: Any) -> Self:
        """Fit the steps, and then the way back to the target's own scale."""
        super().fit(X, self.scale.forward(y), **params)
        outputs, weights = super().predict, params.get(f"{self.steps[-1][0]}__sample_weight")
        self.inverse_ = self.scale.inverse(lambda rows: outputs(X[rows]), y, weights)
        return self

    def predict(self, X: Any, **params: Any) -> Array:
        """Predictions of shape (n_rows,), on the target's own scale and within its bounds."""
        return self.inverse_(super().predict(X, **params))
