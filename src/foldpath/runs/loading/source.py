"""Find a stored run from its directory or its MLflow run id."""

import re
from pathlib import Path

from foldpath.errors import FoldpathError
from foldpath.runs.environment import disable_telemetry
from foldpath.tracking.run_directory import RunDirectory, State

_RUN_ID = re.compile(r"[0-9a-f]{32}")


def find_run(where: str | Path) -> RunDirectory:
    """The directory of that name or, for a run id, the one that the store names or gives."""
    path = Path(where).expanduser()
    if path.exists() or not _RUN_ID.fullmatch(str(where)):
        return RunDirectory(path)
    disable_telemetry()
    # Only here, since Python 3.14 has no lazy imports and MLflow takes seconds to load.
    from foldpath.tracking.lookup import directory_of  # noqa: PLC0415

    return RunDirectory(directory_of(str(where)))


def state_of(run: RunDirectory) -> State:
    """Its state, or an error that says why it has none."""
    if state := run.state():
        return state
    if run.looks_like_run:
        raise FoldpathError(f"{run.path} is damaged, or is from a later version of foldpath")
    raise FoldpathError(
        f"{run.path} is not a run directory; give one from outputs/, or an MLflow run id"
    )
