"""`foldpath rerun`: a run or a sweep repeated from its directory alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from foldpath.cli.start import start, sweep
from foldpath.config.arguments import parse_arguments
from foldpath.config.overrides import parse_override
from foldpath.config.parser import Parser
from foldpath.errors import FoldpathError
from foldpath.report.terminal import print_error
from foldpath.runs.loading.source import find_run, state_of


def main(argv: Sequence[str]) -> int:
    """Repeat a run or a sweep, and return the exit status."""
    parser = Parser("foldpath rerun", "Repeat a run with the same settings on the same data.")
    parser.add_argument("run", help="the directory or MLflow run id of a run or a sweep")
    parser.add_argument("overrides", nargs="*", default=[], help="such as tracking=false")
    parser.add_argument("--config-dir", type=Path, help="the folder of your own modules")
    parser.add_trust()
    flags = parser.read(argv)
    run = find_run(flags.run)
    is_sweep = state_of(run).kind == "sweep"

    from foldpath.runs import rerun  # noqa: PLC0415, as in start.py

    arguments = replace(parse_arguments(["resume=false", *flags.overrides]), argv=["rerun", *argv])
    if not is_sweep:
        composer = rerun.stored_composer(run, flags.trust, flags.config_dir)
        for change in rerun.changes_since([run]):
            print_error(change)
        return start(arguments, composer, run)
    overrides = arguments.overrides(sweeping=True)
    for line in overrides:
        if parse_override(line).is_sweep_override():
            raise FoldpathError(f"rerun repeats the sweep's own jobs; give {line} one value")
    stored = rerun.stored_sweep(run, flags.trust, flags.config_dir)
    for warning in stored.warnings:
        print_error(warning)
    return sweep(arguments.argv, [stored.override, *overrides], stored.composer, stored.labels)
