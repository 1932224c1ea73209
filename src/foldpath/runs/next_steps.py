"""The commands that end a report, filled in for its run."""

import shlex

import yaml

from foldpath.runs.failure import shown
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import CONFIG, RunDirectory


def commands_for(result: Result, run: RunDirectory) -> dict[str, str]:
    """Commands by what they do, to be typed in the folder where the run was started."""
    config = yaml.safe_load((run.path / CONFIG).read_bytes())
    place = shown(run.final_path)
    if place.startswith("-"):  # or it would be read as a flag
        place = f"./{place}"
    commands = {}
    if result.model is not None:
        predict = ["predict", place, "NEW.csv", "--output", "predictions.csv"]
        commands["Predict the rows of your file NEW.csv"] = predict
    # A sweep stores only its overrides, and a result that was saved from Python has no trial.
    overrides = config.get("overrides")
    if overrides is not None or "trial" in config["study"]:
        commands["Run it again"] = ["rerun", place]
    if config.get("tracking") if overrides is None else "tracking=false" not in overrides:
        commands["Compare runs in MLflow"] = ["ui"]
    return {purpose: shlex.join(["foldpath", *words]) for purpose, words in commands.items()}
