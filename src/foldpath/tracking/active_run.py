"""Record a run directory inside the MLflow run that the user's own program has started."""

from pathlib import Path

import mlflow

from foldpath.errors import FoldpathError
from foldpath.tracking.logger import Handle, RunLogger
from foldpath.tracking.run_directory import RunDirectory, runs_under
from foldpath.tracking.store import Client


def active_run() -> Handle:
    """The active run. Call this before the work, to refuse early if there is none."""
    if (run := mlflow.active_run()) is None:
        raise FoldpathError(
            "there is no active MLflow run to record under; "
            "call it inside `with mlflow.start_run():`"
        )
    return Handle.of(run)


def record_as_child(path: Path) -> str:
    """Log an ended run, or a sweep with its jobs, as a child of the active run. Return its id."""
    parent, home = active_run(), RunDirectory(path.absolute())
    if (state := home.state()) is None:
        raise FoldpathError(f"{path} is not a run directory; give one from outputs/")
    logger = RunLogger(Client(mlflow.get_tracking_uri()), [state.experiment_name], parent)
    # The lock tells another command that these runs are not dead.
    with home.locked("record"):
        logger.begin(home, state, home)
        for job, its in runs_under(home.path):
            if its.sweep == state.id and home.path / its.folder == job.path:
                logger.add_experiment(its.experiment_name)
                logger.begin(job, its, home)
                logger.end(job, its)
        logger.end(home, state)
    return logger.handles[state.id].run_id
