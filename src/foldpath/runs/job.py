"""One job: its identity, and its run from a prepared directory to a complete one."""

__lazy_modules__ = ["foldpath.tracking.saved_model"]

import hashlib
import json
import math
import platform
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from foldpath import __version__
from foldpath.config.composer import Config, as_yaml
from foldpath.config.overrides import NO_EFFECT
from foldpath.config.request import imports_allowed
from foldpath.parallel import using_workers
from foldpath.report.directory import write_result
from foldpath.runs.failure import one_line
from foldpath.settings import read_values
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import CONFIG, DETAILS, ERROR, RunDirectory, State
from foldpath.tracking.saved_model import save_model

_PACKAGES = ("hydra-core", "mlflow", "numba", "numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Job:
    """The settings of a job, with the digest of its data."""

    name: str
    config: Config
    digest: str = ""

    @property
    def study(self) -> str:
        """The name of its study."""
        return str(self.config["study"]["name"])

    @property
    def settings(self) -> Config:
        """The part of the config that decides the results."""
        return {key: value for key, value in self.config.items() if key not in NO_EFFECT}

    @property
    def fingerprint(self) -> str:
        """The same for any two jobs with the same settings, data and version of foldpath."""
        settings, data = self.settings, self.config.get("data")
        if isinstance(data, dict) and data.get("path"):  # the table may move with its project
            settings["data"] = data | {"path": Path(data["path"]).name}
        return fingerprint_of([settings, self.digest, __version__])

    @property
    def params(self) -> dict[str, str]:
        """Its settings by their dotted names."""
        return flatten({key: value for key, value in self.settings.items() if key != "families"})

    def prepare(self, directory: RunDirectory, identity: str = "", **place: Any) -> None:
        """Write its config, and mark the directory as waiting. `place` is its place in a sweep."""
        data = self.config.get("data")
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
            **place,
        )
        directory.prepare(state, as_yaml(self.config))


def execute(
    directory: RunDirectory, work: Callable[[], Result], config: Config, cores: int | None = None
) -> Result:
    """Run the trial, write its result, and mark the directory finished, failed or killed.

    Both use `cores` processes, unless the config says how many.
    """
    directory.mark("running", packages=_packages())
    try:
        with directory.writing() as draft, using_workers(config.get("workers") or cores):
            try:
                result = work()
                write_outputs(result, draft, directory, config["formats"])
            except Exception, SystemExit:
                # If the disk is full, the error in hand says so better than a second one would.
                with suppress(OSError):
                    (draft / ERROR).write_text(traceback.format_exc(), encoding="utf-8")
                raise
    except KeyboardInterrupt:
        directory.mark("killed")
        raise
    except (Exception, SystemExit) as error:
        with suppress(OSError):
            directory.mark("failed", error=one_line(error))
        raise
    directory.mark("finished")
    return result


def write_outputs(
    result: Result,
    draft: Path,
    directory: RunDirectory,
    formats: Any,
    links: Mapping[str, str] | None = None,
) -> None:
    """Write every file of a directory's result into its draft, with the figures in `formats`."""
    text = (directory.path / CONFIG).read_text(encoding="utf-8")
    write_result(result, draft, config_text=text, formats=read_values(formats), links=links)
    children = {
        name: {
            "params": flatten(child.params),
            "metrics": {k: float(v) for k, v in child.metrics.items() if math.isfinite(v)},
            "curves": _curves(child.curves),
            "figures": [figure for figure in child.figures if figure in result.figures],
        }
        for name, child in result.children.items()
    }
    details = {
        "findings": list(result.findings),
        "curves": _curves(result.curves),
        "children": children,
    }
    (draft / DETAILS).write_text(json.dumps(details) + "\n", encoding="utf-8")
    if result.model is not None:
        save_model(result.model, draft / "model")


def fingerprint_of(value: Any) -> str:
    """A hash of plain data. The order of keys counts, as that of a grid's parameters does."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


def flatten(settings: Mapping[str, Any]) -> dict[str, str]:
    """Nested settings as text under dotted names."""

    def leaves(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
        for key, value in values.items():
            if isinstance(value, Mapping) and value:
                yield from leaves(value, f"{prefix}{key}.")
            elif value is None or isinstance(value, list | bool):
                yield f"{prefix}{key}", json.dumps(value, ensure_ascii=False, default=str)
            else:
                yield f"{prefix}{key}", str(value)

    return dict(leaves(settings, ""))


def _curves(curves: Mapping[str, pd.Series]) -> dict[str, list[tuple[int, float]]]:
    return {
        name: [(int(step), float(value)) for step, value in curve.items() if math.isfinite(value)]
        for name, curve in curves.items()
    }


@cache
def _packages() -> dict[str, str]:
    own = {"python": platform.python_version(), "foldpath": __version__}
    return own | {name: version(name) for name in _PACKAGES}
