"""foldpath as a Hydra application, in a process that may hold another.

Everything that leans on more than Hydra's documented interface is in this module, with its reason.
"""

import argparse
import copy
import io
import secrets
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import hydra
from hydra import version
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime, env_override
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf

# Hydra 1.3 warns without it, and 1.4 warns with it.
_VERSION: dict[str, Any] = {"version_base": "1.3"} if hydra.__version__.startswith("1.3") else {}
_add_resolver: Any = OmegaConf.register_new_resolver if _VERSION else OmegaConf.register_resolver
_OWN = "foldpath.conf"
_FAILURE_NOTICE = "Error executing job with overrides"

_searched_first: list[tuple[str, str]] = []


class _ConfigsFirst(SearchPathPlugin):
    """Lets a user's file replace a built-in one, and a built-in one replace Hydra's.

    A plugin cannot be unregistered, so outside `_searching` this one does nothing.
    """

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for provider, path in _searched_first:
            search_path.prepend(provider, path)


def config_loader(config_dir: Path | None) -> ConfigLoader:
    """Hydra's loader over the user's configs and the built-in ones. Use it in `own_hydra`."""
    # `hydra.initialize` would read the source of every frame on the stack, to find its caller.
    with _searching(config_dir), hydra.initialize_config_module(_OWN, "foldpath", **_VERSION):
        return GlobalHydra.instance().config_loader()


def run_hydra(
    task: Callable[[DictConfig], Any], argv: Sequence[str], config_dir: Path | None
) -> None:
    """Call `hydra.main` on a command line, and raise its errors instead of printing them."""
    with (
        _searching(config_dir),
        env_override({"HYDRA_FULL_ERROR": "1"}),
        # It takes its arguments from nowhere else.
        _replaced(sys, "argv", [sys.argv[0], *argv]),
        # Hydra 1.3 gives argparse a help text that is no string, which Python 3.14 refuses.
        _replaced(argparse._ActionsContainer, "_check_help", lambda *_: None),
    ):
        hydra.main(None, **_VERSION)(task)()


@contextmanager
def own_hydra(config: DictConfig | None = None) -> Iterator[None]:
    """Set aside Hydra's global state, which may be that of the caller's own application.

    Inside the block `${hydra:…}` refers to `config`, if that is given.
    """
    # Hydra keeps all of this in singletons, and has no call that saves and restores them.
    base = version.VersionBase.instance()
    with (
        ExitStack() as afterwards,
        _replaced(HydraConfig.instance(), "cfg", HydraConfig.instance().cfg),
        _replaced(JobRuntime(), "conf", OmegaConf.create({"name": "foldpath"})),
        _replaced(base, "version_base", base.version_base),
    ):
        afterwards.callback(GlobalHydra.set_instance, GlobalHydra.instance())
        GlobalHydra.set_instance(copy.copy(GlobalHydra.instance()))
        GlobalHydra.instance().clear()
        if _VERSION:
            version.setbase(_VERSION["version_base"])
        if config is not None:
            HydraConfig.instance().set_config(config)
        yield


@contextmanager
def without_failure_notice() -> Iterator[None]:
    """Drop the line that Hydra prints whenever a failed job's return value is read."""
    said = io.StringIO()
    try:
        with redirect_stderr(said):
            yield
    finally:
        lines = said.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.startswith(_FAILURE_NOTICE))


@contextmanager
def _searching(config_dir: Path | None) -> Iterator[None]:
    Plugins.instance().register(_ConfigsFirst)
    if not OmegaConf.has_resolver("random_suffix"):
        _add_resolver("random_suffix", _random_suffix, use_cache=True)
    _searched_first.append(("foldpath", f"pkg://{_OWN}"))
    if config_dir is not None:
        _searched_first.append(("command-line", f"file://{config_dir}"))
    try:
        with own_hydra():
            yield
    finally:
        _searched_first.clear()


@contextmanager
def _replaced(owner: object, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def _random_suffix() -> str:
    return secrets.token_hex(3)
