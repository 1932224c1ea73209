"""The commands that end a report, filled in for its run."""

import shlex
from pathlib import Path

from foldpath.studies.result import Result


def next_commands(
    result: Result, run: Path, *, rerun: bool = True, tracked: bool = True
) -> dict[str, str]:
    """Commands for the run in `run`, by what they do. They are to be typed where it was started."""
    here = Path.cwd()
    place = str(run.relative_to(here) if run.is_relative_to(here) else run)
    if place.startswith("-"):  # or it would be read as a flag
        place = f"./{place}"
    commands = {}
    if result.model is not None:
        predict = ["predict", place, "NEW.csv", "--output", "predictions.csv"]
        commands["Predict the rows of your file NEW.csv"] = predict
    if rerun:
        commands["Run it again"] = ["rerun", place]
    if tracked:
        commands["Compare runs in MLflow"] = ["ui"]
    return {purpose: shlex.join(["foldpath", *words]) for purpose, words in commands.items()}
