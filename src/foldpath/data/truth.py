"""A known function and its noise, from which any number of samples can be drawn."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, field_validator, model_validator

from foldpath.arrays import Array
from foldpath.data.magnitude import LARGEST, SMALLEST
from foldpath.errors import FoldpathError
from foldpath.selection.problem import Problem
from foldpath.settings import NonNegative, Number, Settings, import_named, read_number

_MOST_DIMENSIONS = 5000
_PROBES = 7


class Truth(Settings):
    """x is uniform on a box, and y is a function of x plus normal noise, or else a class.

    Attributes
    ----------
    name, description : str
    function : str
        The dotted name of a function. It is called with one array for each dimension of x,
        followed by `arguments`, and returns the noise-free y.
    arguments : mapping
    low, high : float
        The range of x, in every dimension.
    dimensions : int
    task : {"regression", "classification"}
        For classification y is 0 or 1, and the function gives the probability of 1.
    noise : float
        The standard deviation of the noise, or the chance that a fair coin replaces a class.
    """

    name: str
    description: str = ""
    function: str
    arguments: dict[str, Any] = {}
    low: Number
    high: Number
    dimensions: PositiveInt = Field(default=1, le=_MOST_DIMENSIONS)
    task: Literal["regression", "classification"] = "regression"
    noise: NonNegative

    @field_validator("arguments")
    @classmethod
    def _read_numbers(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: _numbers_in(value) for name, value in arguments.items()}

    @model_validator(mode="after")
    def _try_function(self) -> Self:
        if self.low >= self.high:
            raise ValueError(f"low ({self.low:g}) must be less than high ({self.high:g})")
        if self.noise > (most := 1 if self.n_classes else LARGEST):
            raise ValueError(f"noise must be at most {most:g} for {self.task}")
        means = self.mean(self.inputs(_PROBES, np.random.default_rng(0)))
        if not self.n_classes and 0 < max(np.abs(means).max(), self.noise) < SMALLEST:
            raise ValueError(f"y is below {SMALLEST:g}, which is too small to square; rescale it")
        return self

    @property
    def n_classes(self) -> int:
        return 2 if self.task == "classification" else 0

    def inputs(self, n_rows: int, rng: np.random.Generator) -> Array:
        """Random values of x, of shape (n_rows, dimensions)."""
        return rng.uniform(self.low, self.high, (n_rows, self.dimensions))

    def covering(self, n_rows: int, rng: np.random.Generator) -> Array:
        """Like `inputs`, but with one value in each of `n_rows` equal slices of every dimension.

        An average over these is nearer to the average over the whole box. The rows are in rising
        order of the first dimension.
        """
        slices = rng.permuted(np.tile(np.arange(n_rows), (self.dimensions, 1)), axis=1).T
        slices[:, 0] = np.arange(n_rows)
        return self.low + (self.high - self.low) * (slices + rng.random(slices.shape)) / n_rows

    def mean(self, X: Array) -> Array:
        """The expected y at the rows of `X`, of shape (n_rows,)."""
        function = import_named(self.function)
        if isinstance(function, np.ufunc) and function.nin != self.dimensions:
            # It would take an array too many as the place for its output, and say nothing.
            raise FoldpathError(
                f"cannot call {self.function} with {self.dimensions} array(s) of x; "
                f"set dimensions to {function.nin}"
            )
        try:
            with np.errstate(all="ignore"):
                y = np.asarray(function(*X.T.copy(), **self.arguments), dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise FoldpathError(
                f"cannot call {self.function} with {self.dimensions} array(s) of x and the "
                f"arguments {self.arguments}: {error}"
            ) from error
        if y.shape != (len(X),):
            raise FoldpathError(f"{self.function} must return one number for each value of x")
        least, most = (0, 1) if self.n_classes else (-LARGEST, LARGEST)
        if not (least <= y.min() and y.max() <= most):
            raise FoldpathError(
                f"{self.function} must be finite, and from {least:g} to {most:g}, for every x "
                f"from {self.low:g} to {self.high:g}; change it, or low and high"
            )
        return y + self.noise * (0.5 - y) if self.n_classes else y

    def variances(self, means: Array) -> Array:
        """The variance of y where its expected values are `means`."""
        return means * (1 - means) if self.n_classes else np.full(len(means), self.noise**2)

    def targets(self, means: Array, rng: np.random.Generator) -> Array:
        """Random values of y with these expected values."""
        if self.n_classes:
            return (rng.random(len(means)) < means).astype(np.intp)
        return means + rng.normal(0, self.noise, len(means))

    def draw(self, n_rows: int, rng: np.random.Generator) -> Problem:
        """A sample of `n_rows` independent rows."""
        X = self.inputs(n_rows, rng)
        return Problem(X, self.targets(self.mean(X), rng), self.n_classes)


def _numbers_in(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_numbers_in(each) for each in value]
    return read_number(value)
