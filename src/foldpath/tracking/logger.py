"""Log run directories as MLflow runs, each exactly once."""

import re
import socket
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from foldpath.tracking.run_directory import DETAILS, METRICS, RunDirectory, State
from foldpath.tracking.store import experiment_for

_PARENT, _NOTE = "mlflow.parentRunId", "mlflow.note.content"
_LONGEST_KEY, _LONGEST_VALUE = 250, 5000


@dataclass(frozen=True)
class Handle:
    """Where a run is in the store."""

    experiment_id: str
    run_id: str
    artifact_uri: str

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.info.experiment_id, run.info.run_id, run.info.artifact_uri)


class RunLogger:
    """Logs the runs of one command to MLflow."""

    def __init__(self, client: MlflowClient, studies: Sequence[str]) -> None:
        self.client = client
        self.experiments = {study: experiment_for(client, study) for study in studies}
        self.handles: dict[str, Handle] = {}

    def add_experiment(self, study: str) -> None:
        """Find or create the experiment of a study that was not known beforehand."""
        if study not in self.experiments:
            self.experiments[study] = experiment_for(self.client, study)

    def finished(self, start: str = "") -> dict[str, dict[str, Any]]:
        """The directory and the metrics of each finished job whose fingerprint starts so."""
        found = {}
        for run in self._search(f"tags.foldpath.fingerprint LIKE '{start}%'", "FINISHED"):
            tags, metrics = run.data.tags, run.data.metrics
            if tags.get("foldpath.kind") == "job":
                names = tags.get("foldpath.metrics", "").split()
                found[tags["foldpath.fingerprint"]] = {
                    "directory": tags["foldpath.directory"],
                    "metrics": {name: metrics[name] for name in names if name in metrics},
                }
        return found

    def mark_dead_runs(self) -> None:
        """Mark as killed the runs whose command is dead, leaving those of live ones alone."""
        for run in self._search("tags.foldpath.owner LIKE '%'", "RUNNING"):
            tags = run.data.tags
            state = RunDirectory(Path(tags["foldpath.directory"])).state()
            seen_from_here = state is not None and state.id == tags.get("foldpath.id")
            if not seen_from_here and tags["foldpath.host"] != socket.gethostname():
                continue
            owner = RunDirectory(Path(tags["foldpath.owner"]))
            if not owner.path.is_dir():
                self._abandon(run)
                continue
            with owner.locked("record", 0) as dead:
                if dead and self.client.get_run(run.info.run_id).info.status == "RUNNING":
                    self._abandon(run)

    def find_run(self, identity: str) -> str | None:
        """Find the MLflow run with this `foldpath.id`, to continue it, and return its status."""
        self.handles.pop(identity, None)
        for run in self._search(f"tags.foldpath.id = '{identity}'"):
            self.handles[identity] = Handle.of(run)
            if run.info.status != "FINISHED":
                self._delete_parts(run)
            return run.info.status
        return None

    def begin(self, directory: RunDirectory, state: State, owner: RunDirectory) -> None:
        """Create the MLflow run, or reopen it, with the status RUNNING."""
        place = {
            "foldpath.directory": str(directory.final_path),
            "foldpath.owner": str(owner.path),
            "foldpath.host": socket.gethostname(),
        }
        if handle := self.handles.get(state.id):
            self._log(handle, tags=place)
            self.client.update_run(handle.run_id, "RUNNING")
            return
        tags = place | {
            "foldpath.format": str(state.format),
            "foldpath.kind": state.kind,
            "foldpath.id": state.id,
            "foldpath.fingerprint": state.fingerprint,
            "foldpath.version": state.version,
            "foldpath.data_digest": state.data_digest,
            "mlflow.source.name": "foldpath",
        }
        if state.sweep in self.handles:
            tags[_PARENT] = self.handles[state.sweep].run_id
        self.handles[state.id] = self._create(state, state.name, tags)

    def log_params(self, state: State) -> None:
        """Log a run's settings while it is still running."""
        self._log(self.handles[state.id], params=state.params)

    def end(self, directory: RunDirectory, state: State) -> None:
        """Log the run's metrics, tags and files. The status comes last, so FINISHED is whole."""
        handle = self.handles[state.id]
        details, metrics = directory.read(DETAILS), directory.read(METRICS)
        said = [state.error] if state.error else details.get("findings", [])
        tags = {f"package.{name}": version for name, version in state.packages.items()}
        tags |= {_NOTE: "\n\n".join(map(_as_markdown, said)), "foldpath.error": state.error}
        tags["foldpath.metrics"] = " ".join(metrics)
        points = _points(metrics, details.get("curves", {}), state)
        self._log(handle, points, state.params, tags)
        if state.data_digest:
            source = Dataset(state.data[:_LONGEST_KEY], state.data_digest[:32], "foldpath", "{}")
            self.client.log_inputs(handle.run_id, [DatasetInput(source)])
        self._upload(handle, directory, directory.files())
        for name, child in details.get("children", {}).items():
            self._add_part(directory, state, name, child)
        self._terminate(handle, state, state.status.upper() if state.has_ended else "KILLED")

    def _add_part(
        self, directory: RunDirectory, state: State, name: str, part: Mapping[str, Any]
    ) -> None:
        tags = {_PARENT: self.handles[state.id].run_id, "foldpath.kind": "part"}
        handle = self._create(state, name, tags)
        self._log(handle, _points(part["metrics"], part["curves"], state), part["params"])
        images = {f"figures/{figure}.png" for figure in part["figures"]}
        self._upload(handle, directory, images.intersection(directory.files()))
        self._terminate(handle, state, "FINISHED")

    def _create(self, state: State, name: str, tags: Mapping[str, str]) -> Handle:
        experiment = self.experiments[state.study]
        started = _milliseconds(state.started)
        run = self.client.create_run(experiment, started, dict(tags), name[:_LONGEST_KEY])
        return Handle.of(run)

    def _upload(self, handle: Handle, directory: RunDirectory, names: Iterable[str]) -> None:
        """Log files as artifacts. `client.log_artifact` would fetch the whole run for each."""
        files = get_artifact_repository(handle.artifact_uri, self.client.tracking_uri)
        for name in names:
            files.log_artifact(str(directory.path / name), name.rpartition("/")[0] or None)

    def _terminate(self, handle: Handle, state: State, status: str) -> None:
        self.client.set_terminated(handle.run_id, status, _milliseconds(state.ended))

    def _log(
        self,
        handle: Handle,
        metrics: Sequence[Metric] = (),
        params: Mapping[str, str] = {},
        tags: Mapping[str, str] = {},
    ) -> None:
        """Log in one call, which the client cuts into batches that the store accepts."""
        by_key = {_key(key): value[:_LONGEST_VALUE] for key, value in params.items()}
        self.client.log_batch(
            handle.run_id,
            metrics,
            [Param(key, value) for key, value in by_key.items()],
            [RunTag(key, value[:_LONGEST_VALUE]) for key, value in tags.items()],
            synchronous=True,
        )

    def _abandon(self, run: Run) -> None:
        self._delete_parts(run)
        self.client.set_terminated(run.info.run_id, "KILLED")

    def _delete_parts(self, run: Run) -> None:
        """Delete the child runs of a job that was cut short, since they are logged again."""
        parts = f"tags.{_PARENT} = '{run.info.run_id}' and tags.foldpath.kind = 'part'"
        for part in self._search(parts):
            if part.info.status == "RUNNING":
                self.client.set_terminated(part.info.run_id, "KILLED")
            self.client.delete_run(part.info.run_id)

    def _search(self, condition: str, status: str | None = None) -> list[Run]:
        condition += f" and attributes.status = '{status}'" if status else ""
        runs, token = [], None
        while True:
            page = self.client.search_runs(
                [*self.experiments.values()], condition, page_token=token
            )
            runs += page
            if not (token := page.token):
                return runs


def _points(
    metrics: Mapping[str, float], curves: Mapping[str, Sequence[Sequence[Any]]], state: State
) -> list[Metric]:
    """Metrics and curves as MLflow points. Their time is the run's, so a retry adds no copies."""
    when = _milliseconds(state.ended or state.started) or 0
    # MLflow shows a curve's last point as its value, which must not stand in for a metric's.
    series = {f"{name}_curve" if name in metrics else name: curves[name] for name in curves}
    series |= {name: [(0, value)] for name, value in metrics.items()}
    return [
        Metric(key, value, when, step)
        for name, points in series.items()
        for key in [_key(name)]
        for step, value in points
    ]


def _key(name: str) -> str:
    return re.sub(r"[^\w\-. ]|^\.+$", "_", name)[:_LONGEST_KEY]


def _as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|~&!])", r"\\\1", text)


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else int(seconds * 1000)
