"""A model family as its YAML file describes it: an estimator, a grid and what it can afford."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from inspect import signature
from itertools import product
from numbers import Real
from typing import Any, Literal, Self

from pydantic import InstanceOf, PositiveInt, model_validator
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from foldpath.arrays import Array, at_most
from foldpath.engine.parameters import invalid_value
from foldpath.engine.path import Candidate
from foldpath.engine.plan import seeded
from foldpath.errors import FoldpathError, unknown_name
from foldpath.estimators.base import MAX_ESTIMATORS
from foldpath.estimators.encoding import ColumnEncoder
from foldpath.estimators.target_scale import TargetScale
from foldpath.selection.knob import Facts, Knob
from foldpath.selection.problem import Problem
from foldpath.selection.validation import Candidates
from foldpath.settings import MAX_GRID, Settings, Values, import_named, read_number

AUTO = ("auto",)
_STEP = "model"
_signature = cache(signature)


class Limit(Settings):
    """What a family does on a table that exceeds `rows`, encoded `columns` and `classes` alike.

    It may `set` parameters of its estimator, replace parts of its `grid` that are `auto`, change
    settings of its `knobs`, learn from a `sample` of that many rows, or `leave_out` the table. The
    report quotes `why`.
    """

    rows: int = 0
    columns: int = 0
    classes: int = -1
    set: dict[str, Any] = {}
    grid: dict[str, Values] = {}
    knobs: dict[str, dict[str, Any]] = {}
    sample: PositiveInt | None = None
    leave_out: bool = False
    why: str


class Family(Settings):
    """Models that differ in the values of a few parameters.

    Attributes
    ----------
    name, description : str
    regressor, classifier : mapping, optional
        The class under `_target_`, and its fixed parameters.
    encoding : {"scaled", "unscaled", "native", "none"}
        Each fold fills gaps and encodes categories, then standardises if `scaled`. With `none`
        the estimator gets the columns as they are. With `native` it gets the gaps and the codes,
        and the positions of the categories in its parameter `categorical`, as of the time columns
        in any `clocks`. In every case a free text becomes a few numeric scores, after the rest.
    unskew : bool
        Compress the long tail of each skewed column that then follows the target more closely.
    extrapolates : bool
        False for a tree, which is flat beyond its training rows. It is then kept from resting the
        whole future on the last few rows in time.
    grid : mapping
        Each parameter's values, or `auto` for those of its knob. Candidates count as simpler by
        the first parameter, then by the second.
    knobs : mapping
        A parameter with no knob is simpler the earlier its value is listed.
    limits : sequence of Limit
    sample : int, optional
        Learn from at most this many rows, drawn at random from each training set.
    scale : TargetScale, optional
        The target's bounds and any log scale. A study sets it, not a YAML file.
    """

    name: str
    description: str = ""
    regressor: dict[str, Any] | None = None
    classifier: dict[str, Any] | None = None
    encoding: Literal["scaled", "unscaled", "native", "none"] = "scaled"
    unskew: bool = False
    extrapolates: bool = True
    grid: dict[str, Values] = {}
    knobs: dict[str, Knob] = {}
    limits: tuple[Limit, ...] = ()
    sample: PositiveInt | None = None
    scale: InstanceOf[TargetScale] | None = None

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if self.regressor is None and self.classifier is None:
            raise ValueError(f"{self.name} needs a regressor or a classifier")
        for name in self.adaptive:
            if name not in self.knobs or self.knobs[name].low is None:
                raise ValueError(f"{self.name} has no default grid for {name}; give its values")
        _check_size(self.name, list(self.grid.values()))
        return self

    @property
    def adaptive(self) -> list[str]:
        """The parameters whose grids follow the data."""
        return [name for name, values in self.grid.items() if values == AUTO]

    def label(self, parameter: str) -> str:
        """What to call a parameter on an axis."""
        return (parameter in self.knobs and self.knobs[parameter].label) or parameter

    def sampled(self, rows: Array, seed: int) -> Array:
        """Those of these training rows that it learns from."""
        return at_most(rows, self.sample, seed)

    def estimator(self, n_classes: int = 0, seed: int = 0) -> BaseEstimator:
        """The bare, unfitted estimator, after checking the grid against it."""
        config = self.classifier if n_classes else self.regressor
        if config is None:
            task = "classes" if n_classes else "regression"
            raise FoldpathError(f"model {self.name} is not for {task}; choose another model")
        estimator = _instantiate(config)
        parameters = estimator.get_params()
        for name, values in self.grid.items():
            if name not in parameters:
                raise unknown_name("parameter", name, parameters, f"model {self.name}")
            for value in values if values != AUTO else ():
                if complaint := invalid_value(estimator, {name: value}):
                    raise FoldpathError(f"grid of model {self.name}: {complaint}")
        _check_ensemble(self.name, [parameters.get("n_estimators")])
        if complaint := invalid_value(estimator, parameters):
            raise FoldpathError(f"model {self.name}: {complaint}")
        return seeded(estimator, seed)

    def pipeline(self, problem: Problem, seed: int, candidate: Candidate | None = None) -> Pipeline:
        """The unfitted encoder and estimator, set to one candidate if that is given."""
        estimator = self.estimator(problem.n_classes, seed).set_params(**(candidate or {}))
        if self.encoding == "none" and not problem.texts:
            return Pipeline([(_STEP, estimator)])
        cells = problem.text_columns
        categorical = tuple(sorted(set(problem.categorical) - set(cells)))
        numeric = self.encoding in ("scaled", "unscaled")
        encoder = ColumnEncoder(
            categorical,
            scale=self.encoding == "scaled",
            clocks=() if self.extrapolates or self.encoding == "none" else problem.clocks,
            impute=numeric,
            one_hot=numeric,
            unskew=self.unskew,
            texts=problem.texts,
            n_classes=problem.n_classes,
        )
        if self.encoding == "native":
            if not hasattr(estimator, "categorical"):
                raise FoldpathError(
                    f"encoding: native needs a parameter `categorical`, which the estimator of "
                    f"model {self.name} lacks; use encoding: unscaled"
                )
            estimator.categorical = tuple(at - bisect(cells, at) for at in categorical)
            if hasattr(estimator, "clocks"):
                estimator.clocks = tuple(at - bisect(cells, at) for at in problem.clocks)
        return Pipeline([("encoder", encoder), (_STEP, estimator)])

    def plan(self, problem: Problem, seed: int, candidates: Sequence[Candidate]) -> Candidates:
        """The candidates, ready to be fitted on paths."""
        named = [{f"{_STEP}__{k}": v for k, v in each.items()} for each in candidates]
        return Candidates(self.pipeline(problem, seed), named, scale=self.scale)

    def axes(
        self, facts: Facts, extensions: Mapping[str, tuple[int, int]] | None = None
    ) -> dict[str, list[Any]]:
        """Each parameter's values, simplest first. `extensions` go to `Knob.values`."""
        if self.scale and self.scale.offset is not None:
            facts = replace(facts, target_sd=1.0)  # a logarithm has no unit, and varies by about 1
        axes = {}
        for name, given in self.grid.items():
            knob = self.knobs.get(name)
            values = list(given)
            if knob and given == AUTO:
                values = knob.values(facts, *(extensions or {}).get(name, (0, 0)))
            if knob and all(value is None or isinstance(value, Real) for value in values):
                # None stands for no limit, as in a tree's max_depth.
                values.sort(key=lambda value: math.inf if value is None else value)
                values = values[::-1] if knob.simpler == "higher" else values
            axes[name] = values
        _check_size(self.name, list(axes.values()))
        _check_ensemble(self.name, axes.get("n_estimators", ()))
        return axes


def candidates_of(axes: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of the values, the last parameter changing fastest."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _check_size(name: str, axes: Sequence[Sequence[Any]]) -> None:
    if (size := math.prod(map(len, axes))) > MAX_GRID:
        raise FoldpathError(f"{name} has {size:,} candidates; the limit is {MAX_GRID:,}")


def _check_ensemble(name: str, sizes: Sequence[Any]) -> None:
    for size in sizes:
        if isinstance(size, int | float) and size > MAX_ESTIMATORS:
            raise FoldpathError(
                f"n_estimators of {name} is {size:,}, and the limit is {MAX_ESTIMATORS:,}"
            )


def _instantiate(config: Any) -> Any:
    if not isinstance(config, Mapping) or "_target_" not in config:
        return read_number(config)
    factory = import_named(config["_target_"])
    arguments = {key: _instantiate(value) for key, value in config.items() if key != "_target_"}
    accepted = _signature(factory).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in accepted.values()):
        for name in arguments.keys() - accepted.keys():
            raise unknown_name("parameter", name, accepted, config["_target_"])
    return factory(**arguments)
