"""`foldpath rerun`: a run repeated from its directory alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from foldpath import __version__
from foldpath.cli.arguments import parse_arguments
from foldpath.cli.parser import Parser
from foldpath.cli.request import allow_imports
from foldpath.cli.start import start
from foldpath.errors import FoldpathError
from foldpath.report.terminal import print_error
from foldpath.tracking.run_directory import RunDirectory


def main(argv: Sequence[str]) -> int:
    """Repeat a run, and return the exit status."""
    parser = Parser("foldpath rerun", "Repeat a run with the same settings on the same data.")
    parser.add_argument("directory", type=Path, help="a run directory, or one job's in a sweep")
    parser.add_argument("overrides", nargs="*", default=[], help="such as tracking=false")
    flags = parser.read(argv)
    state = RunDirectory(flags.directory).state()
    if state is None:
        raise FoldpathError(f"{flags.directory} is not a run directory; give one from outputs/")
    if state.kind == "sweep":
        raise FoldpathError(f"{flags.directory} is a sweep; give the directory of one of its jobs")
    if state.version != __version__:
        print_error(f"the run was made by version {state.version}, and this is {__version__}")
    allow_imports(state.imports)
    arguments = parse_arguments(
        [f"--config-dir={flags.directory}", "resume=false", *flags.overrides]
    )
    return start(replace(arguments, argv=["rerun", *argv]), state.data_digest)
