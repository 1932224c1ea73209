"""Load a stored run's config to run it again, with only trusted code importable."""

import os
from collections.abc import Sequence
from pathlib import Path

from foldpath.config.composer import Composer
from foldpath.config.parser import EVERYTHING
from foldpath.config.request import allow_imports
from foldpath.config.stored import composer_of, read_config
from foldpath.config.trust import own_run_imports, places_of, require_trust
from foldpath.errors import FoldpathError
from foldpath.tracking.run_directory import CONFIG, RunDirectory


def stored_composer(run: RunDirectory, trusted: Sequence[str], own: Path | None) -> Composer:
    """A composer that starts from the run's config, if the code that it names is trusted.

    `own` is the folder of the user's configs and modules.
    """
    state = run.state()
    if state is None and run.looks_like_run:
        raise FoldpathError(f"{run.path} is damaged, or is from a later version of foldpath")
    if state is None:
        raise FoldpathError(f"{run.path} is not a run directory; give one from outputs/")
    if state.kind == "sweep":
        raise FoldpathError(f"{run.path} is a sweep; give the directory of one of its jobs")
    config = read_config(run.path / CONFIG)
    own = own and own.expanduser().resolve()
    allow_imports([own] if own else [])
    if EVERYTHING in trusted:
        folders = map(Path, state.imports)
        moved = [f if f.exists() else next(places_of(f, run.path), f) for f in folders]
        allow_imports([*moved, Path.cwd()])
    elif (recorded := own_run_imports(config, run.path)) is not None:
        allow_imports(recorded)
    else:
        require_trust(config, run.path, trusted, own)
        # Or a worker process would look for its libraries in the working directory first.
        os.environ["PYTHONSAFEPATH"] = "1"
    return composer_of(config, run.path, own)
