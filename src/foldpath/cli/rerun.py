"""`foldpath rerun`: a run repeated from its directory alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from foldpath import __version__
from foldpath.cli.start import start
from foldpath.config.arguments import parse_arguments
from foldpath.config.parser import Parser
from foldpath.report.terminal import print_error
from foldpath.tracking.run_directory import RunDirectory


def main(argv: Sequence[str]) -> int:
    """Repeat a run, and return the exit status."""
    parser = Parser("foldpath rerun", "Repeat a run with the same settings on the same data.")
    parser.add_argument("directory", type=Path, help="a run directory, or one job's in a sweep")
    parser.add_argument("overrides", nargs="*", default=[], help="such as tracking=false")
    parser.add_argument("--config-dir", type=Path, help="the folder of your own modules")
    parser.add_trust()
    flags = parser.read(argv)

    from foldpath.runs.rerun import stored_composer  # noqa: PLC0415, as in start.py

    run = RunDirectory(flags.directory)
    composer = stored_composer(run, flags.trust, flags.config_dir)
    if (state := run.state()) and state.version != __version__:
        print_error(f"the run was made by version {state.version}, and this is {__version__}")
    arguments = parse_arguments(["resume=false", *flags.overrides])
    return start(replace(arguments, argv=["rerun", *argv]), composer, run)
