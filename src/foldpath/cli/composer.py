"""Configs composed by Hydra, with each mistake told in one line.

The loader is built directly and not by `hydra.main`. That leaves a user's own Hydra application
alone, and lets the user's directory come first, so that a file there replaces a built-in one.
"""

import copy
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository, IConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.default_element import ResultDefault
from hydra.core.override_parser.types import Override, OverrideType
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from foldpath.cli.overrides import escaped, parse_override
from foldpath.errors import FoldpathError, unknown_name

type Config = dict[str, Any]
"""A resolved config as plain data."""

_EXTRAS = {"ray": "ray", "submitit_slurm": "slurm", "submitit_local": "slurm"}


class Composer(ConfigLoaderImpl):
    """Hydra's loader over a user's directory and the built-in configs.

    It reads each file once and merges each choice of groups once, which is most of the cost of
    composing the jobs of a sweep.
    """

    def __init__(self, config_dir: str | Path | None = None, config_name: str = "config") -> None:
        setup_globals()
        OmegaConf.register_new_resolver(
            "random_suffix", lambda: secrets.token_hex(3), use_cache=True, replace=True
        )
        search_path = create_config_search_path(None)
        search_path.prepend("main", "pkg://foldpath.conf")
        if config_dir is not None:
            if not Path(config_dir).expanduser().is_dir():
                raise FoldpathError(f'no config directory "{config_dir}"')
            search_path.prepend("command-line", f"file://{Path(config_dir).expanduser().resolve()}")
        super().__init__(search_path)
        self.config_name = config_name
        self._files = CachingConfigRepository(self.repository)
        self._merged: dict[str, DictConfig] = {}
        self._options: dict[tuple[str, str], Config] = {}

    def compose(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        """The whole config, Hydra's own part included."""
        with _one_line(), _current_hydra():
            self._check_groups(overrides)
            try:
                return self.load_configuration(self.config_name, list(overrides), mode)
            except HydraException:
                self._check_keys(overrides)
                raise

    def names(self, group: str) -> list[str]:
        """The options of a config group."""
        return self._files.get_group_options(group)

    def option(self, group: str, name: str) -> Config:
        """One option of a group, such as a model, on its own."""
        if (group, name) not in self._options:
            if name not in self.names(group):
                raise unknown_name(group, name, self.names(group))
            with _one_line(), _current_hydra():
                listed = create_defaults_list(self._files, f"{group}/{name}", [], False, False)
                config = super()._compose_config_from_defaults_list(listed.defaults, self._files)
                self._options[group, name] = resolved(config)[group]
        return copy.deepcopy(self._options[group, name])

    def description(self, group: str, name: str) -> str:
        """An option's own line about itself. Listing dozens must not cost a config for each."""
        for source in self.get_sources():
            if source.scheme() != "structured" and source.is_config(f"{group}/{name}"):
                folder = files(source.path) if source.scheme() == "pkg" else Path(source.path)
                text = (folder / group / f"{name}.yaml").read_bytes()
                with _one_line():
                    values = yaml.load(text, yaml.CSafeLoader) or {}
                return " ".join(str(values.get(group, values).get("description", "")).split())
        return ""

    def _check_groups(self, overrides: Sequence[str]) -> None:
        for override in map(parse_override, overrides):
            group = override.key_or_group
            if override.is_delete() or not self._files.group_exists(group):
                continue
            name, names = override.value(), self.names(group)
            if override.is_sweep_override() or isinstance(name, dict | list) or name in names:
                continue
            if group == "hydra/launcher" and (extra := _EXTRAS.get(str(name))):
                raise FoldpathError(f"the {name} launcher needs foldpath's [{extra}] extra")
            if not any(line.startswith("hydra.searchpath=") for line in overrides):
                raise unknown_name(group.removeprefix("hydra/"), str(name), names)

    def _check_keys(self, overrides: Sequence[str]) -> None:
        """Find the override that names no setting, if that is why composing failed."""
        parsed = [parse_override(line) for line in overrides]
        groups = [each for each in parsed if self._files.group_exists(each.key_or_group)]
        lines = [str(each.input_line) for each in groups]
        config = self.load_configuration(self.config_name, lines, RunMode.MULTIRUN)
        keys = list(_keys(OmegaConf.to_container(config)))
        own = [key for key in keys if not key.startswith("hydra")]
        for override in parsed:
            key = override.key_or_group
            if override in groups or override.type is not OverrideType.CHANGE or key in keys:
                continue
            if key.startswith("hydra/"):
                raise unknown_name("group", key, [f"hydra/{g}" for g in self.list_groups("hydra")])
            # A name that is right but in the wrong place, such as folds for split.folds.
            moved = [each for each in own if each.split(".")[-1] == key.split(".")[-1]]
            if moved:
                raise FoldpathError(f'no setting "{key}"; did you mean "{min(moved, key=len)}"?')
            parent, _, name = key.rpartition(".")
            beside = [each for each in keys if each.rpartition(".")[0] == parent]
            if parent and beside:
                raise unknown_name("setting", name, [b.rpartition(".")[2] for b in beside], parent)
            raise unknown_name("setting", key, keys if key.startswith("hydra") else own)

    def _parse_overrides_and_create_caching_repo(
        self, config_name: str | None, overrides: list[str]
    ) -> tuple[list[Override], CachingConfigRepository]:
        parsed = [parse_override(line) for line in overrides]
        self._process_config_searchpath(config_name, parsed, self._files)
        return parsed, self._files

    def _compose_config_from_defaults_list(
        self, defaults: list[ResultDefault], repo: IConfigRepository
    ) -> DictConfig:
        key = repr([(default.config_path, default.package) for default in defaults])
        if key not in self._merged:
            # Merging adopts the nodes of the files that it reads, so it must not get the kept ones.
            fresh = CachingConfigRepository(self._files.delegate)
            merged = self._merged[key] = super()._compose_config_from_defaults_list(defaults, fresh)
            merged.hydra.job.name = "foldpath"
            # A job writes its own config. Hydra's copy may hold variables of the environment.
            if merged.hydra.output_subdir == ".hydra":
                merged.hydra.output_subdir = None
        return copy.deepcopy(self._merged[key])


def resolved(config: DictConfig) -> Config:
    """A config without Hydra's own part, as plain data."""
    with _one_line():
        return {
            str(key): OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
            if OmegaConf.is_config(value := config[key])
            else value
            for key in config
            if key != "hydra"
        }


def as_yaml(config: Config) -> str:
    """The text of a config file that resolves to exactly `config`."""
    return OmegaConf.to_yaml(_literal(config))


def _keys(config: Any, prefix: str = "") -> Iterator[str]:
    """Every dotted key, the shallowest first."""
    if isinstance(config, dict):
        yield from (f"{prefix}{key}" for key in config)
        for key, value in config.items():
            yield from _keys(value, f"{prefix}{key}.")


def _literal(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _literal(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_literal(each) for each in value]
    return escaped(value) if isinstance(value, str) else value


@contextmanager
def _current_hydra() -> Iterator[None]:
    """Compose by the rules of Hydra 1.3, whichever version the caller's application asked for."""
    base = version.VersionBase.instance()
    before = base.version_base
    version.setbase("1.3")
    try:
        yield
    finally:
        base.version_base = before


@contextmanager
def _one_line() -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise FoldpathError(f"{error.full_key} needs a value; add {error.full_key}=…") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise FoldpathError(" ".join(str(error).split("Config search path")[0].split())) from None
