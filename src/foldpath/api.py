"""Studies from Python. Nothing here writes a file or records a run."""

from pathlib import Path

from foldpath.cli.binding import bind
from foldpath.cli.composer import Composer
from foldpath.cli.overrides import normalise
from foldpath.cli.request import allow_imports, read_request
from foldpath.studies.result import Result


def run(*overrides: str, config_dir: str | Path | None = None) -> Result:
    """Run a study as the command line would, and return its result.

    Parameters
    ----------
    *overrides : str
        As on the command line: `run("study=tune", "model=knn", "seed=3")`.
    config_dir : path, optional
        A folder of your own `study/`, `model/`, `data/` and `split/` files and Python modules.
    """
    composer = Composer(config_dir)
    allow_imports([config_dir] if config_dir is not None else [])
    composed = composer.compose(normalise(overrides, sweeping=False))
    return bind(read_request(composer, composed))()
