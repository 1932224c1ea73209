"""Log run directories as MLflow runs, each exactly once."""

import getpass
import json
import re
import socket
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, Metric, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from foldpath.tracking.address import Address
from foldpath.tracking.live import read_points
from foldpath.tracking.logged_model import dataset_input, logged_files
from foldpath.tracking.points import LONGEST_KEY, curve_points, final_points, key_of, live_points
from foldpath.tracking.run_directory import DIFF, LOG, MODEL, STEPS, RunDirectory, State
from foldpath.tracking.state_format_1 import recorded_metrics
from foldpath.tracking.store import all_runs, experiment_for, writable_location

PARENT, _NOTE = "mlflow.parentRunId", "mlflow.note.content"
_LONGEST_VALUE = 5000


@dataclass(frozen=True)
class Handle:
    """Where a run is in the store, and what an earlier try at logging it left there."""

    experiment_id: str
    run_id: str
    artifact_uri: str
    params: frozenset[str] = frozenset()
    model_id: str | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        info, models = run.info, run.outputs.model_outputs if run.outputs else []
        model = models[0].model_id if models else None
        params = frozenset(run.data.params)
        return cls(info.experiment_id, info.run_id, info.artifact_uri, params, model)


class RunLogger:
    """Logs the runs of one command to MLflow, inside the user's own run if `parent` is one."""

    def __init__(
        self, client: MlflowClient, experiments: Sequence[str], parent: Handle | None = None
    ) -> None:
        self.client, self.parent = client, parent
        self.experiments: dict[str, str] = {}
        self.handles: dict[str, Handle] = {}
        for name in experiments:
            self.add_experiment(name)

    def add_experiment(self, name: str) -> None:
        """Find or create an experiment. MLflow shows a child only in that of its parent."""
        if name not in self.experiments:
            self.experiments[name] = (
                self.parent.experiment_id if self.parent else experiment_for(self.client, name)
            )

    def finished(self, start: str = "") -> dict[str, list[dict[str, Any]]]:
        """By fingerprint, the finished jobs whose fingerprints start so, the oldest first."""
        found: dict[str, list[dict[str, Any]]] = {}
        for run in reversed(self._search(f"tags.foldpath.fingerprint LIKE '{start}%'", "FINISHED")):
            tags, metrics = run.data.tags, run.data.metrics
            if tags.get("foldpath.kind") == "job":
                names, modules = tags.get("foldpath.metrics", "").split(), None
                with suppress(ValueError):  # too many modules for a tag, so the code is unknown
                    modules = json.loads(tags.get("foldpath.modules", "{}"))
                own = {name: metrics[name] for name in names if name in metrics}
                job = {
                    "id": tags["foldpath.id"],
                    "directory": tags["foldpath.directory"],
                    "metrics": own
                    if tags.get("foldpath.format") != "1"
                    else recorded_metrics(own, run.data.params),
                    "modules": modules,
                }
                found.setdefault(tags["foldpath.fingerprint"], []).append(job)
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
            # A reopened run of an earlier format gets today's metrics, which need no converting.
            "foldpath.format": str(state.format),
        }
        if handle := self.handles.get(state.id):
            self._log(handle, tags=place)
            self.client.update_run(handle.run_id, "RUNNING")
            return
        tags = {
            **_origin_tags(state),
            **place,
            "foldpath.kind": state.kind,
            "foldpath.id": state.id,
            "foldpath.fingerprint": state.fingerprint,
            "foldpath.version": state.version,
            "foldpath.data_digest": state.data_digest,
        }
        if parent := self.handles.get(state.sweep or "", self.parent):
            tags[PARENT] = parent.run_id
        if state.replaces:
            self._set_aside(state.replaces)
        self.handles[state.id] = self._create(state, state.name, tags)

    def log_params(self, state: State) -> None:
        """Log a run's settings while it is still running."""
        handle = self.handles[state.id]
        self._log(handle, params=state.params)
        self.handles[state.id] = replace(
            handle, params=handle.params | {*map(key_of, state.params)}
        )

    def log_steps(self, directory: RunDirectory, state: State, offset: int) -> int:
        """Log the points in a running job's steps after `offset`, and return the next offset."""
        points, offset = read_points(directory.path / STEPS, offset)
        self._log(self.handles[state.id], live_points(points))
        return offset

    def end(self, directory: RunDirectory, state: State, offset: int = 0) -> None:
        """Log the run's metrics, tags and files. The status comes last, so FINISHED is whole.

        Its steps up to `offset` are in the store already.
        """
        handle, files = self.handles[state.id], directory.files()
        details, metrics = directory.details(), directory.metrics()
        params = state.params | details.get("params", {})
        said = [state.error] if state.error else details.get("findings", [])
        tags = {f"package.{name}": version for name, version in state.packages.items()}
        tags |= {_NOTE: "\n\n".join(map(_as_markdown, said)), "foldpath.error": state.error}
        tags["foldpath.metrics"] = " ".join(metrics)
        if state.modules:
            tags["foldpath.modules"] = json.dumps(state.modules, separators=(",", ":"))
            tags |= {"mlflow.source.git.dirty": json.dumps(DIFF in files)} if state.commit else {}
        links = {}
        if state.data_digest:
            table = dataset_input(state, details.get("dataset", {}))
            self.client.log_inputs(handle.run_id, [table])
            links = {"dataset_name": table.dataset.name, "dataset_digest": table.dataset.digest}
        model = [name for name in files if name.startswith(f"{MODEL}/")]
        if state.status == "finished" and {f"{MODEL}/MLmodel", f"{MODEL}/table.json"} <= {*model}:
            links["model_id"] = self._log_model(state, directory, model, params)
            files = [name for name in files if name not in model]
        # The points' times are the run's own, so a second try adds no copies.
        when = _milliseconds(state.ended or state.started) or 0
        live = live_points(read_points(directory.path / STEPS)[0]) if STEPS in files else []
        points = [
            *final_points(metrics, when, live, details.get("not_finite", ()), **links),
            *(live_points(read_points(directory.path / STEPS, offset)[0]) if offset else live),
            *curve_points(details.get("curves", {}), when),
        ]
        self._log(handle, points, params, tags)
        self._upload(handle, directory, [name for name in files if self._is_sent(directory, name)])
        for name, child in details.get("children", {}).items():
            self._add_part(directory, state, name, child, when)
        self._terminate(handle, state, state.status.upper() if state.has_ended else "KILLED")

    def _is_sent(self, directory: RunDirectory, name: str) -> bool:
        if name == DIFF:  # what has not been committed has not been checked for secrets either
            return Address(self.client.tracking_uri).file is not None
        return name != LOG or (directory.path / name).stat().st_size > 0

    def _log_model(
        self, state: State, directory: RunDirectory, names: Sequence[str], params: Mapping[str, str]
    ) -> str:
        """Log the run's model, where `runs:/ID/model` finds it, and return the model's id."""
        run = self.handles[state.id]
        if run.model_id:
            model = self.client.get_logged_model(run.model_id)
        else:
            chosen = {key_of(k): v[:_LONGEST_VALUE] for k, v in params.items() if "chosen." in k}
            model = self.client.create_logged_model(
                run.experiment_id, MODEL, run.run_id, _origin_tags(state), chosen
            )
            self.client.log_outputs(run.run_id, [LoggedModelOutput(model.model_id, 0)])
        place = writable_location(self.client, model)
        files = get_artifact_repository(place, self.client.tracking_uri)
        written = logged_files(directory.path / MODEL, model.model_id, run.run_id)
        for name in (name.removeprefix(f"{MODEL}/") for name in names):
            if name not in written:
                files.log_artifact(
                    str(directory.path / MODEL / name), name.rpartition("/")[0] or None
                )
        with TemporaryDirectory() as folder:
            for name, text in written.items():
                Path(folder, name).write_text(text, encoding="utf-8")
                files.log_artifact(str(Path(folder, name)))
        self.client.finalize_logged_model(model.model_id, "READY")
        return model.model_id

    def _set_aside(self, identity: str) -> None:
        """Take a job whose code has changed out of its sweep, so that none mixes old and new."""
        for run in self._search(f"tags.foldpath.id = '{identity}'"):
            if PARENT in run.data.tags:
                name = f"(earlier code) {run.info.run_name}"[:LONGEST_KEY]
                self.client.update_run(run.info.run_id, name=name)
                self.client.delete_tag(run.info.run_id, PARENT)

    def _add_part(
        self, directory: RunDirectory, state: State, name: str, part: Mapping[str, Any], when: int
    ) -> None:
        tags = {PARENT: self.handles[state.id].run_id, "foldpath.kind": "part"}
        handle = self._create(state, name, _origin_tags(state) | tags)
        points = [*final_points(part["metrics"], when), *curve_points(part["curves"], when)]
        self._log(handle, points, part["params"])
        images = {f"figures/{figure}.png" for figure in part["figures"]}
        self._upload(handle, directory, images.intersection(directory.files()))
        self._terminate(handle, state, "FINISHED")

    def _create(self, state: State, name: str, tags: Mapping[str, str]) -> Handle:
        experiment = self.experiments[state.experiment_name]
        started = _milliseconds(state.started)
        run = self.client.create_run(experiment, started, dict(tags), name[:LONGEST_KEY])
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
        by_key = {key_of(key): value[:_LONGEST_VALUE] for key, value in params.items()}
        self.client.log_batch(
            handle.run_id,
            metrics,
            [Param(key, value) for key, value in by_key.items() if key not in handle.params],
            [RunTag(key, value[:_LONGEST_VALUE]) for key, value in tags.items()],
            synchronous=True,
        )

    def _abandon(self, run: Run) -> None:
        self._delete_parts(run)
        self.client.set_terminated(run.info.run_id, "KILLED")

    def _delete_parts(self, run: Run) -> None:
        """Delete the child runs of a job that was cut short, since they are logged again."""
        parts = f"tags.{PARENT} = '{run.info.run_id}' and tags.foldpath.kind = 'part'"
        for part in self._search(parts):
            if part.info.status == "RUNNING":
                self.client.set_terminated(part.info.run_id, "KILLED")
            self.client.delete_run(part.info.run_id)

    def _search(self, condition: str, status: str | None = None) -> list[Run]:
        condition += f" and attributes.status = '{status}'" if status else ""
        return all_runs(self.client, [*{*self.experiments.values()}], condition)


def _origin_tags(state: State) -> dict[str, str]:
    """MLflow's own tags for who ran which code, and the user's, which cannot tie runs together."""
    tags = {
        "mlflow.source.type": "LOCAL",
        "mlflow.source.name": state.source or "foldpath",
        "mlflow.source.git.commit": state.commit,
        "mlflow.source.git.branch": state.branch,
    }
    with suppress(OSError):  # a container's user may have no name
        tags["mlflow.user"] = getpass.getuser()
    own = {key_of(key): value for key, value in state.tags.items()}
    own = {
        k: v for k, v in own.items() if not k.startswith(("foldpath.", PARENT, "mlflow.runName"))
    }
    tags = {key: value for key, value in tags.items() if value} | own
    return {key: value[:_LONGEST_VALUE] for key, value in tags.items()}


def _as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|~&!])", r"\\\1", text)


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else int(seconds * 1000)
