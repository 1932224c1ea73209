"""One job: its identity, and its run from a prepared directory to a complete one."""

__lazy_modules__ = ["foldpath.tracking.saved_model"]

import hashlib
import json
import os
import platform
import time
import traceback
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig

from foldpath import __version__
from foldpath.config.composer import Config, as_yaml
from foldpath.config.options import tags_of
from foldpath.config.overrides import NO_EFFECT
from foldpath.config.request import imports_allowed, task_overrides
from foldpath.parallel import using_workers
from foldpath.report.directory import write_result
from foldpath.runs.failure import one_line
from foldpath.runs.next_steps import commands_for
from foldpath.runs.provenance.checkout import checkout_of
from foldpath.runs.provenance.code import changed_code, imported_modules
from foldpath.runs.provenance.details import dataset_details, details_of
from foldpath.runs.provenance.job_log import logging_to
from foldpath.runs.provenance.params import chosen_params, params_of
from foldpath.settings import read_values
from foldpath.studies.result import Result
from foldpath.tracking.live import logging_metrics_to
from foldpath.tracking.run_directory import (
    CONFIG,
    DETAILS,
    DIFF,
    ERROR,
    LOG,
    MODEL,
    STEPS,
    RunDirectory,
    State,
)
from foldpath.tracking.saved_model import save_model

_PACKAGES = ("hydra-core", "mlflow", "numba", "numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Job:
    """The settings of a job, with the digest of its data and the overrides as they were typed."""

    name: str
    config: Config
    digest: str = ""
    overrides: Sequence[str] = field(
        default_factory=lambda: task_overrides() if HydraConfig.initialized() else []
    )

    @property
    def study(self) -> str:
        """The name of its study."""
        return str(self.config["study"]["name"])

    @property
    def experiment(self) -> str:
        """The name of its MLflow experiment."""
        return str(self.config.get("experiment") or self.study)

    @property
    def settings(self) -> Config:
        """The part of the config that decides the results."""
        return {key: value for key, value in self.config.items() if key not in NO_EFFECT}

    @property
    def fingerprint(self) -> str:
        """The same for any two jobs with the same settings, data and version of foldpath."""
        settings, data = self.settings, self.config.get("data")
        if isinstance(data, dict):  # the files may move with their project
            files = {key: Path(data[key]).name for key in ("path", "test") if data.get(key)}
            settings["data"] = data | files
        return fingerprint_of([settings, self.digest, __version__])

    @property
    def params(self) -> dict[str, str]:
        """The settings to compare it on, by their dotted names."""
        return params_of(self.settings, self.overrides)

    def matches(self, state: State) -> bool:
        """Whether a stored run is of this job: the same settings, data and code."""
        return state.fingerprint == self.fingerprint and not changed_code(state)

    def prepare(self, directory: RunDirectory, identity: str = "", **place: Any) -> None:
        """Write its config, and mark the directory as waiting. `place` is its place in a sweep."""
        data, old = self.config.get("data"), directory.state()
        outdated = old and old.sweep and old.fingerprint == self.fingerprint and changed_code(old)
        state = State(
            id=identity or uuid.uuid4().hex,
            kind="job",
            name=self.name,
            study=self.study,
            fingerprint=self.fingerprint,
            data=str(data.get("path") or data.get("name"))
            if isinstance(data, dict)
            else self.study,
            data_digest=self.digest,
            imports=imports_allowed(),
            params=self.params,
            replaces=old.id if old and outdated and old.id != identity else "",
            **origin(self.config),
            **place,
        )
        directory.prepare(state, as_yaml(self.config))


def execute(
    directory: RunDirectory, work: Callable[[], Result], config: Config, cores: int | None = None
) -> Result:
    """Run the trial, write its result, and mark the directory finished, failed or killed.

    Both use `cores` processes, unless the config says how many.
    """
    directory.start(packages=_packages())
    _load_thread_pools(config)
    began = time.time()
    code: dict[str, Any] = {}
    try:
        with directory.writing() as draft, using_workers(config.get("workers") or cores):
            try:
                try:
                    with (
                        logging_to(directory.path / LOG),
                        logging_metrics_to(directory.path / STEPS),
                    ):
                        result = work()
                finally:
                    code, diff = _code(config, began)  # the trial may have imported more
                    if diff:
                        (draft / DIFF).write_bytes(diff)
                about = {
                    "params": chosen_params(result, config),
                    "dataset": dataset_details(getattr(work, "settings", None)),
                }
                write_outputs(result, draft, directory, config, about=about)
            except Exception, SystemExit:
                # If the disk is full, the error in hand says so better than a second one would.
                with suppress(OSError):
                    (draft / ERROR).write_text(traceback.format_exc(), encoding="utf-8")
                raise
    except KeyboardInterrupt:
        directory.mark("killed", **code)
        raise
    except (Exception, SystemExit) as error:
        with suppress(OSError):
            directory.mark("failed", error=one_line(error), **code)
        raise
    directory.mark("finished", **code)
    return result


def write_outputs(
    result: Result,
    draft: Path,
    directory: RunDirectory,
    config: Mapping[str, Any],
    *,
    repeatable: bool = True,
    links: Mapping[str, str] | None = None,
    about: Mapping[str, Any] | None = None,
) -> None:
    """Write every file of a directory's result into its draft. `about` joins its details."""
    text = (directory.path / CONFIG).read_text(encoding="utf-8")
    formats, tracked = read_values(config["formats"]), config.get("tracking") is True
    commands = commands_for(result, directory, repeatable=repeatable, tracked=tracked)
    write_result(result, draft, config_text=text, formats=formats, links=links, commands=commands)
    details = {**details_of(result), **(about or {})}
    (draft / DETAILS).write_text(json.dumps(details) + "\n", encoding="utf-8")
    if result.model is not None:
        save_model(result.model, draft / MODEL)


def origin(config: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a job's or a sweep's `State` that say where it belongs and what code it ran."""
    tags = config.get("tags")
    return {
        "experiment": str(config.get("experiment") or ""),
        "tags": tags_of(tags) if isinstance(tags, Mapping) else {},
        **_code(config)[0],
    }


def fingerprint_of(value: Any) -> str:
    """A hash of plain data. The order of keys counts, as that of a grid's parameters does."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


def _code(config: Mapping[str, Any], since: float | None = None) -> tuple[dict[str, Any], bytes]:
    """The fields of `State` that identify the user's code, and its uncommitted changes."""
    study = config.get("study")
    trial = str(study.get("trial", "")) if isinstance(study, Mapping) else ""
    modules = imported_modules(trial, since)
    files = {module.name: module.file for module in modules}
    source = files.get(trial.rpartition(".")[0])
    checkout = checkout_of(source.parent if source else Path.cwd(), modules)
    fields = {
        "source": str(source or trial),
        "commit": checkout.commit,
        "branch": checkout.branch,
        "modules": {module.name: module.digest for module in modules},
        "module_files": {name: str(file) for name, file in files.items()},
    }
    return fields, checkout.diff


def _load_thread_pools(config: Config) -> None:
    """Load SciPy's BLAS and scikit-learn's OpenMP, if the trial might otherwise do so too late.

    The limit of one thread reaches only the libraries that are loaded when it is set.
    """
    built_in = str(config["study"].get("trial")).startswith("foldpath.")
    if not built_in or os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import_module("scipy.linalg")
        import_module("sklearn")


@cache
def _packages() -> dict[str, str]:
    own = {"python": platform.python_version(), "foldpath": __version__}
    return own | {name: version(name) for name in _PACKAGES}
