"""From a command line to a run, a sweep, or an answer about the config.

The modules that do the work are imported where it begins. Python 3.14 ignores `__lazy_modules__`,
and neither help nor a mistake should wait for the numerical libraries.
"""

from collections.abc import Sequence
from pathlib import Path

from hydra import version
from hydra._internal.hydra import Hydra
from hydra.types import RunMode

from foldpath import __version__
from foldpath.cli.arguments import Arguments, parse_arguments
from foldpath.cli.command import Command
from foldpath.cli.composer import Composer
from foldpath.cli.expansion import expand
from foldpath.cli.help import help_text
from foldpath.cli.main import COMMANDS
from foldpath.cli.request import allow_imports, read_request
from foldpath.errors import FoldpathError, unknown_name
from foldpath.tracking.tracker import tracking


def main(argv: Sequence[str]) -> int:
    """Do what the command line asks, and return the exit status."""
    return start(parse_arguments(argv))


def start(arguments: Arguments, expected_digest: str | None = None) -> int:
    """Check everything that the config alone can show, and only then import the libraries."""
    flags = arguments.flags
    if flags.version:
        print(f"foldpath {__version__}")
        return 0
    version.setbase("1.3")
    composer = Composer(arguments.config_dir, flags.config_name)
    if flags.help:
        print(help_text(composer), end="")
        return 0
    _refuse_stray_word(arguments.words, composer)
    if flags.cfg or flags.info:
        _show(composer, arguments)
        return 0
    allow_imports([folder for folder in (arguments.config_dir, Path.cwd()) if folder])
    config = None if flags.multirun else composer.compose(arguments.overrides(sweeping=False))
    if config is None or config.hydra.mode == RunMode.MULTIRUN:
        return _start_sweep(arguments, composer)
    request = read_request(composer, config)
    request.check_file()
    with tracking(request.config.get("tracking") is True) as tracker:
        from foldpath.cli.single import run_once  # noqa: PLC0415

        return run_once(Command(arguments, composer, config, tracker), request, expected_digest)


def _start_sweep(arguments: Arguments, composer: Composer) -> int:
    config, points = expand(composer, arguments.overrides(sweeping=True))
    with tracking(config.get("tracking") is True) as tracker:
        from foldpath.cli.sweep import run_sweep  # noqa: PLC0415

        return run_sweep(Command(arguments, composer, config, tracker), points)


def _refuse_stray_word(words: Sequence[str], composer: Composer) -> None:
    """A word that is no file may be a command, or a name that lacks its `study=`."""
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


def _show(composer: Composer, arguments: Arguments) -> None:
    """Of a sweep, show the first job."""
    flags = arguments.flags
    overrides = arguments.overrides(flags.multirun)
    if flags.multirun:
        overrides = list(expand(composer, overrides)[1][0].overrides)
    composer.compose(overrides)
    hydra = Hydra("foldpath", composer)
    if flags.cfg:
        hydra.show_cfg(flags.config_name, overrides, flags.cfg, flags.package, flags.resolve)
    else:
        hydra.show_info(flags.info, flags.config_name, overrides)
