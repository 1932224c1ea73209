"""The commands that end a report, filled in for its run."""

import shlex
from pathlib import Path

from hydra.core.hydra_config import HydraConfig

from foldpath.runs.failure import shown
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import RunDirectory


def commands_for(
    result: Result, run: RunDirectory, *, repeatable: bool = True, tracked: bool = False
) -> dict[str, str]:
    """Commands by what they do, to be typed in the folder where the run was started."""
    commands = {}
    if result.model is not None:
        commands["Predict the rows of your file NEW.csv"] = predict_command(run)
    if repeatable:
        commands["Run it again"] = shlex.join(["foldpath", "rerun", _place(run)])
    if tracked:
        commands["Compare runs in MLflow"] = "foldpath ui"
    return commands


def predict_command(run: RunDirectory) -> str:
    """The command that uses the run's model."""
    return shlex.join(
        ["foldpath", "predict", _place(run), "NEW.csv", "--output", "predictions.csv"]
    )


def _place(run: RunDirectory) -> str:
    # A job may work elsewhere: on a cluster, or in its own directory with `hydra.job.chdir`.
    start = Path(HydraConfig.get().runtime.cwd) if HydraConfig.initialized() else None
    place = shown(run.final_path, start)
    return f"./{place}" if place.startswith("-") else place  # or it would be read as a flag
