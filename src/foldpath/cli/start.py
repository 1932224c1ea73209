"""From a command line to a run, a sweep, or an answer about the config.

The modules that do the work are imported where it begins. Python 3.14 ignores `__lazy_modules__`,
and neither help nor a mistake should wait for the numerical libraries.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from foldpath import __version__
from foldpath.cli.completion import complete
from foldpath.cli.help import help_text
from foldpath.cli.main import COMMANDS
from foldpath.config.application import run_hydra
from foldpath.config.arguments import Arguments, parse_arguments
from foldpath.config.composer import Composer, hydra_errors, is_sweep
from foldpath.config.overrides import parse_override
from foldpath.config.request import allow_imports, compose_request
from foldpath.errors import FoldpathError, unknown_name
from foldpath.runs.command import Command
from foldpath.runs.sweeps.composition import compose_sweep
from foldpath.tracking.run_directory import RunDirectory
from foldpath.tracking.tracker import tracking


def main(argv: Sequence[str]) -> int:
    """Do what the command line asks, and return the exit status."""
    arguments = parse_arguments(argv)
    flags = arguments.flags
    if flags.version:
        print(f"foldpath {__version__}")
        return 0
    if flags.shell_completion:
        complete(arguments.given)
        return 0
    run = RunDirectory(Path(flags.config_dir or "").expanduser())
    if flags.config_dir and run.looks_like_run:
        from foldpath.runs.rerun import stored_composer  # noqa: PLC0415

        return start(arguments, stored_composer(run, flags.trust, None))
    composer = Composer(flags.config_dir, flags.config_name)
    allow_imports([folder for folder in (composer.config_dir, Path.cwd()) if folder])
    return start(arguments, composer)


def start(arguments: Arguments, composer: Composer, repeated: RunDirectory | None = None) -> int:
    """Check everything that the config alone can show, and only then import the libraries."""
    flags = arguments.flags
    if flags.help:
        print(help_text(composer), end="")
        return 0
    _refuse_stray_word(arguments.words, composer)
    if flags.cfg or flags.info:
        _ask_hydra(composer, arguments)
        return 0
    overrides = arguments.overrides(flags.multirun)
    config = None if flags.multirun else composer.compose(overrides)
    if config is None or is_sweep(config):
        return sweep(arguments.argv, arguments.overrides(sweeping=True), composer)
    request = compose_request(composer, config)
    request.check_file()
    with tracking(request.config.get("tracking") is True) as tracker:
        from foldpath.runs.single import run_once  # noqa: PLC0415

        command = Command(arguments.argv, overrides, composer, config, tracker)
        return run_once(command, request, repeated)


def sweep(
    argv: Sequence[str],
    overrides: Sequence[str],
    composer: Composer,
    labels: Sequence[Mapping[str, Any]] = (),
    pages: Callable[..., Mapping[str, str]] | None = None,
) -> int:
    """Run a sweep, and return the exit status. `labels` and `pages` are those of `run_sweep`."""
    config, grid = compose_sweep(composer, overrides)
    with tracking(config.get("tracking") is True) as tracker:
        from foldpath.runs.sweeps.command import run_sweep  # noqa: PLC0415

        command = Command(argv, overrides, composer, config, tracker)
        return run_sweep(command, grid, labels, pages).status


def _refuse_stray_word(words: Sequence[str], composer: Composer) -> None:
    """Refuse a bare word that is no file, and suggest the command or override it may mean."""
    for word in words:
        if word.isidentifier() and not Path(word).exists():
            groups = ("model", "data", "study")
            meant = {name: f"{group}={name}" for group in groups for name in composer.names(group)}
            if word in meant:
                raise FoldpathError(f'no file or command "{word}"; did you mean "{meant[word]}"?')
            if word in COMMANDS:
                raise FoldpathError(f'"{word}" must come first, as in: foldpath {word} --help')
            files = [path.name for path in Path.cwd().iterdir() if path.is_file()]
            raise unknown_name("file or command", word, [*COMMANDS, *files, *meant.values()])


def _ask_hydra(composer: Composer, arguments: Arguments) -> None:
    """Pass on a question about the config. Of a sweep, it is asked about the first job."""
    flags = arguments.flags
    argv = arguments.overrides(flags.multirun)
    if flags.multirun:
        grid = compose_sweep(composer, argv)[1]
        argv = grid[0] if grid else [a for a in argv if not parse_override(a).is_sweep_override()]
    composer.compose(argv)
    named = {"cfg": flags.cfg, "package": flags.package} if flags.cfg else {"info": flags.info}
    argv += [f"--{name}={value}" for name, value in named.items() if value]
    argv += ["--resolve"] if flags.resolve and flags.cfg else []
    with hydra_errors():
        argv.insert(0, f"--config-name={composer.config_name}")
        run_hydra(lambda _: None, argv, composer.config_dir)
