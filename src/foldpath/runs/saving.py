"""`Result.save`: a run directory for a result that was computed in Python."""

from collections.abc import Sequence
from pathlib import Path

from foldpath.errors import FoldpathError
from foldpath.report.directory import checked_formats
from foldpath.runs.job import Job, write_outputs
from foldpath.runs.replacement import complete_replacement, install, locked, working_directory
from foldpath.studies.result import Result
from foldpath.tracking.run_directory import RunDirectory

SAVED = "saved"
"""The study of such a directory, which has no trial to rerun."""


def save_result(result: Result, path: Path, formats: Sequence[str]) -> Path:
    """Write the directory. An earlier saved result in it is replaced once this one is whole."""
    kinds = checked_formats(formats)
    home = RunDirectory(path.expanduser().absolute())
    complete_replacement(home)
    if (earlier := home.state()) and earlier.study != SAVED:
        raise FoldpathError(f"{path} holds a run of {earlier.study}; save to another directory")
    home.check_free()
    with locked(home):
        directory = working_directory(home, None)
        config = {"study": {"name": SAVED}, "formats": kinds}
        Job(result.title, config).prepare(directory)
        directory.mark("running")
        with directory.writing() as draft:
            write_outputs(result, draft, directory, config, repeatable=False)
        directory.mark("finished")
        install(directory)
    return home.path
