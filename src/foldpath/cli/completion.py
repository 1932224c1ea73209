"""Shell completion: Hydra's own, over a command line that may hold flags which it does not know."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hydra.core.utils import env_override

from foldpath.cli.main import COMMANDS
from foldpath.config.application import run_hydra
from foldpath.config.arguments import parse_arguments
from foldpath.config.composer import Composer, hydra_errors
from foldpath.errors import FoldpathError
from foldpath.tracking.run_directory import RunDirectory

_ACTIONS = [
    f"{action}={shell}"
    for action in ("install", "uninstall", "query")
    for shell in ("bash", "zsh", "fish")
]


def complete(request: Sequence[str]) -> None:
    """Answer `-sc install=SHELL`, `-sc uninstall=SHELL`, or the shell's `-sc query=SHELL`."""
    if len(request) != 1 or request[0] not in _ACTIONS:
        raise FoldpathError("-sc takes install=bash, install=zsh or install=fish, or uninstall=…")
    if not request[0].startswith("query="):
        run_hydra(lambda _: None, ["-sc", *request], None)
        return
    # A half-typed line need not make sense. Given no suggestion, the shell offers file names.
    with suppress(FoldpathError), hydra_errors():
        _suggest(request[0], os.environ.get("COMP_LINE", ""))


def _suggest(query: str, line: str) -> None:
    finished, _, word = line.rpartition(" ")
    try:
        argv = shlex.split(finished)[1:]
    except ValueError:  # the cursor is inside quotes
        return
    if word.startswith("-") or (argv and argv[0] in COMMANDS):
        return
    if not argv:
        print(*(name for name in COMMANDS if name.startswith(word)), end=" ")
    typed = parse_arguments(argv)
    folder = typed.flags.config_dir
    if folder and RunDirectory(Path(folder).expanduser()).looks_like_run:
        return
    composer = Composer(folder, typed.flags.config_name)
    # Hydra splits the line at spaces. Only the choices of groups decide which keys exist.
    choices = [each for each in typed.overrides(True) if composer.names(each.partition("=")[0])]
    with env_override({"COMP_LINE": " ".join(["foldpath", "-m", *choices, word])}):
        argv = [f"--config-name={composer.config_name}", "-sc", query]
        run_hydra(lambda _: None, argv, composer.config_dir)
