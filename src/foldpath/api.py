"""Studies from Python: run one or a sweep, compare families on arrays, or load a stored run."""

__lazy_modules__ = [
    "foldpath.data.load",
    "foldpath.data.table",
    "foldpath.runs.embedded",
    "foldpath.runs.loading.run",
    "foldpath.runs.loading.sweep",
    "foldpath.studies.compare.own_models",
    "foldpath.studies.compare.settings",
]

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from foldpath.config.arguments import parse_arguments
from foldpath.config.binding import bind
from foldpath.config.composer import Composer, is_sweep, resolved
from foldpath.config.request import Request, allow_imports, compose_request
from foldpath.data.dataset import Dataset
from foldpath.data.load import DataSettings, dataset_from_frame
from foldpath.data.table import Table
from foldpath.errors import FoldpathError
from foldpath.parallel import using_workers
from foldpath.report.notebook import displayed
from foldpath.runs.embedded import stored_job, stored_sweep
from foldpath.runs.environment import disable_telemetry
from foldpath.runs.loading.run import load_run
from foldpath.runs.loading.source import find_run, state_of
from foldpath.runs.loading.sweep import load_sweep
from foldpath.studies.compare.own_models import implied_task, own_estimators, with_families
from foldpath.studies.compare.settings import default_models
from foldpath.studies.result import Result


def run(
    *arguments: str | Path, config_dir: str | Path | None = None, nested: bool = False
) -> Result:
    """Run a study or a sweep as the command line would, and return its result.

    One job writes no file and records nothing, unless it is `nested`. A sweep is stored and
    recorded as the command's is, and its result is that of `load`.

    Parameters
    ----------
    *arguments : str
        As on the command line: `run("study=tune", "model=knn", "seed=3")`,
        `run("houses.csv", "--target", "price")` or `run("-m", "study=tune", "seed=range(5)")`.
    config_dir : path, optional
        A folder of your own `study/`, `model/`, `data/` and `split/` files and Python modules.
    nested : bool
        Write a run directory, and record it as a child of the active MLflow run.
    """
    parsed = parse_arguments([str(each) for each in arguments])
    for flag in ("help", "version", "cfg", "info"):
        if getattr(parsed.flags, flag):
            raise FoldpathError(f"--{flag} is for the foldpath command; leave it out")
    composer = _composer(parsed.flags.config_dir or config_dir, parsed.flags.config_name)
    record = _child_recorder() if nested else None
    overrides = parsed.overrides(parsed.flags.multirun)
    composed = None if parsed.flags.multirun else composer.compose(overrides)
    if composed is None or is_sweep(composed):
        return displayed(stored_sweep(parsed.argv, parsed.overrides(True), composer, record))
    request = compose_request(composer, composed)
    if record:
        return displayed(stored_job(request, overrides, Path(composed.hydra.run.dir), record))
    return _result(request)


def load(run: str | Path, *, trust: Iterable[str] = ()) -> Result:
    """Read a stored run or sweep. None of the code that it names is run.

    Parameters
    ----------
    run : path or str
        Its directory, or its run id in the MLflow store.
    trust : iterable of str
        Classes from outside foldpath and scikit-learn that its model may hold. Without them the
        result has no `model`, and a note says why.

    Returns
    -------
    Result
        A sweep's tables are its summary's, and then its jobs' tables stacked, with the swept
        settings as their first columns.
    """
    state = state_of(directory := find_run(run))
    is_job = state.kind == "job"
    return displayed(load_run(directory, state, trust) if is_job else load_sweep(directory))


def compare(
    X: Any,
    y: Any,
    *,
    seed: int = 0,
    models: Sequence[str | Mapping[str, Any]] | Mapping[str, Any] | None = None,
    grids: Mapping[str, Mapping[str, Any]] | None = None,
    metric: str | Callable[..., float] | None = None,
    costs: Mapping[str, float] | None = None,
    positive: Any = None,
    weight: Any = None,
    test: Any = None,
    rule: str = "min",
    groups: Any = None,
    time: Any = None,
    task: str | None = None,
    folds: int | None = None,
    inner_folds: int | None = None,
    blend: bool = True,
    bounds: Sequence[float | None] | Literal["auto", False] = "auto",
    log_target: Literal["auto"] | bool = "auto",
    budget: float | None = None,
    explain: bool = True,
    workers: int | Literal["ray"] | None = None,
    config_dir: str | Path | None = None,
) -> Result:
    """Compare tuned model families by nested cross-validation, as the `foldpath` command does.

    Parameters
    ----------
    X : data frame or array of shape (n_rows, n_columns)
        It may hold text, categories, dates and missing values.
    y : array of shape (n_rows,), or the name of a column of `X`
        Rows are matched by position. The same index in another order is refused.
    seed : int
        Determines every random draw.
    models : sequence, or mapping of str to estimator, optional
        Families by name, or written out as in their YAML files, from simplest to most complex.
        By default, those that suit the task. `{"mine": estimator_or_pipeline}` joins those, and
        may also be an item of the sequence.
    grids : mapping, optional
        Values by family and parameter, such as `{"knn": {"n_neighbors": range(1, 50)}}`.
    metric : str or callable, optional
        By default `"mse"`, or `"brier"` for classes. A function of `(y_true, y_pred)` returns a
        loss that is never negative, or a score whose best is 1. It is given probabilities if its
        second parameter has a name like `y_proba` or `y_score`.
    costs : mapping, optional
        What a `false_positive` and a `false_negative` cost, for the metric `"cost"`.
    positive : label, optional
        The class that is sought, by default the rarer of two. Several others become one class.
    weight : array of shape (n_rows,), or the name of a column, optional
        How much each row counts, in every fit, loss and interval.
    test : data frame, or (X, y) or (X, y, weight), optional
        Rows kept apart, on which the delivered model is scored once.
    rule : {"min", "one_se"}
    groups, time : array of shape (n_rows,), or the name of a column, or False, optional
        Rows of a group stay on one side of every split, and held-out rows are later in `time`
        than those trained on. None infers them from the table, and False turns that off.
    task : {"regression", "classification"}, optional
        By default it is inferred from `y`.
    folds, inner_folds : int, optional
        By default 10 outer folds, or fewer on a large table, which share their inner fits.
    blend : bool
        Whether a weighted mix of the families competes with them.
    bounds : (least, most), "auto" or False
        What a numeric target can be, with None for no limit. Predictions stay within it.
    log_target : "auto" or bool
        Whether families are also fitted to the target's logarithm. "auto" tries a few of them so,
        if it is a skewed amount.
    budget : float, optional
        The seconds of wall time that the comparison may take. The notes say what that left out.
    explain : bool
        Whether to add permutation importance, partial dependence and a learning curve.
    workers : int or "ray", optional
        Processes to use. By default, one for each core. "ray" uses a running Ray cluster.
    config_dir : path, optional
        A folder of your own `model/` files.

    Returns
    -------
    Result
        It shows its report in a notebook, and its `model` predicts from rows like those of `X`.
    """
    composer = _composer(config_dir)
    config = resolved(composer.compose(["study=compare"]))
    config |= {"seed": seed, "metric": metric, "rule": rule, "budget": budget, "workers": workers}
    config["costs"] = dict(costs or {})
    listed = models if models is None or not _is_sequence(models) else list(models)
    settings = {"task": task or implied_task(own_estimators(listed)), "positive": positive}
    roles = {"target": y, "weight": weight, "group": groups, "time": time}
    data = config["data"] = _dataset(X, roles, settings, test)
    defaults = default_models(config["study"], data)
    config["study"] |= {
        "models": with_families(listed, defaults, data),
        "grids": grids or {},
        "blend": blend,
        "bounds": bounds,
        "log_target": log_target,
        "explain": explain,
    }
    config["split"]["folds"], config["study"]["inner"]["folds"] = folds, inner_folds
    return _result(Request(config, composer=composer))


def _is_sequence(models: Any) -> bool:
    return not isinstance(models, str | Mapping) and not hasattr(models, "fit")


def _child_recorder() -> Callable[[Path], str]:
    disable_telemetry()
    # Only here, since Python 3.14 has no lazy imports and MLflow takes seconds to load.
    from foldpath.tracking.active_run import active_run, record_as_child  # noqa: PLC0415

    active_run()
    return record_as_child


def _result(request: Request) -> Result:
    trial = bind(request)
    with using_workers(trial.options.workers):
        return displayed(trial())


def _composer(config_dir: str | Path | None, config_name: str = "config") -> Composer:
    allow_imports([] if config_dir is None else [config_dir])
    return Composer(config_dir, config_name)


def _dataset(X: Any, roles: Mapping[str, Any], chosen: Mapping[str, Any], test: Any) -> Dataset:
    """One table of `X` and whichever of the target, weights, groups and times came as arrays."""
    if hasattr(X, "toarray"):
        raise FoldpathError("X is a sparse matrix; pass X.toarray()")
    if len(shape := X.shape if hasattr(X, "shape") else np.array(X, dtype=object).shape) != 2:
        raise FoldpathError(f"X must have rows and columns, not the shape {shape}")
    if roles["target"] is None:
        raise FoldpathError("y is None; give the values to predict, or the name of their column")
    frame = Table.of(X).frame.reset_index(drop=True)
    settings: dict[str, Any] = {"name": "the table", "drop": [], **chosen}
    if settings["positive"] is not None:
        settings["positive"] = str(settings["positive"])
    for role, given in roles.items():
        if given is None or given is False or isinstance(given, str):
            settings[role] = given
            continue
        _check_order(X, given, role)
        column = _column(given, len(frame), role)
        name = str(role if column.name is None or isinstance(column.name, int) else column.name)
        # If X holds the same column, then that is the one meant, and it is no attribute as well.
        while name in frame and not frame[name].equals(column):
            name += "_"
        if role == "time" and name not in frame:
            settings["drop"].append(name)
        frame[name], settings[role] = column, name
    apart = None if test is None else _test_frame(test, settings)
    return dataset_from_frame(frame, DataSettings.parse(settings), apart)


def _test_frame(test: Any, names: Mapping[str, Any]) -> Any:
    """The test rows as one table, with the target and any weights under the training `names`."""
    if not isinstance(test, tuple | list):
        return test
    roles = ["target", *(["weight"] if names["weight"] else [])]
    if not 1 < len(test) <= 1 + len(roles):
        raise FoldpathError("test must be a data frame or (X, y) or, with weights, (X, y, weight)")
    frame = Table.of(test[0]).frame
    for role, given in zip(roles, test[1:], strict=False):
        _check_order(test[0], given, f"test {role}")
        frame[names[role]] = _column(given, len(frame), f"test {role}")
    return frame


def _check_order(X: Any, values: Any, role: str) -> None:
    """Refuse the index of `X` in another order, which could match by label or by position."""
    if isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame):
        ours, theirs = X.index, values.index
        if not ours.equals(theirs) and len(ours) == len(theirs) and ours.isin(theirs).all():
            raise FoldpathError(
                f"the {role} has the index of X in another order; pass it with .loc[X.index] "
                "to match the rows by label, or with .to_numpy() to match them by position"
            )


def _column(values: Any, n_rows: int, role: str) -> pd.Series:
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise FoldpathError(
            f"the {role} has the shape {np.shape(values)}; give one value for each of X's "
            f"{n_rows:,} rows"
        )
    return pd.DataFrame(values).iloc[:, 0].reset_index(drop=True)
