"""Configs composed by Hydra, with each mistake told in one line."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import OverrideType
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from foldpath.config.application import config_loader, own_hydra
from foldpath.config.overrides import escaped, parse_override, quoted
from foldpath.errors import FoldpathError, unknown_name

type Config = dict[str, Any]
"""A resolved config as plain data."""

_EXTRAS = {"ray": "ray", "submitit_slurm": "slurm", "submitit_local": "slurm"}


class Composer:
    """Composes configs from a user's directory, if there is one, and the built-in files."""

    def __init__(self, config_dir: str | Path | None = None, config_name: str = "config") -> None:
        self.config_dir = None if config_dir is None else Path(config_dir).expanduser().resolve()
        if self.config_dir and not self.config_dir.is_dir():
            raise FoldpathError(f'no config directory "{config_dir}"')
        self.config_name = config_name
        self.loader = config_loader(self.config_dir)
        self._options: dict[tuple[str, str], Config] = {}

    def compose(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        """The whole config, Hydra's own part included."""
        with hydra_errors(), own_hydra():
            self.check_groups(overrides)
            try:
                return self.loader.load_configuration(self.config_name, list(overrides), mode)
            except HydraException:
                self._check_keys(overrides)
                raise

    def names(self, group: str) -> list[str]:
        """The options of a config group, or none if there is no such group."""
        # The loader's own `get_group_options` first copies every config that Hydra has registered.
        sources = [each for each in self.loader.get_sources() if each.is_group(group)]
        return sorted({name for each in sources for name in each.list(group, ObjectType.CONFIG)})

    def option(self, group: str, name: str, searched: Sequence[str] = ()) -> Config:
        """One option of a group, such as a model, composed on its own.

        `searched` are further places to look, as in `hydra.searchpath`.
        """
        if (group, name) not in self._options:
            with hydra_errors(), own_hydra():
                self._options[group, name] = resolved(self._load(group, name, searched))[group]
        return copy.deepcopy(self._options[group, name])

    def written(self, group: str, name: str) -> Config:
        """The contents of an option's YAML file, read without the cost of composing it."""
        for source in self.loader.get_sources():
            if source.scheme() != "structured" and source.is_config(f"{group}/{name}"):
                folder = files(source.path) if source.scheme() == "pkg" else Path(source.path)
                text = (folder / group / f"{name}.yaml").read_bytes()
                with hydra_errors():
                    values = yaml.load(text, yaml.CSafeLoader) or {}
                return values.get(group, values)
        return {}

    def _load(self, group: str, name: str, searched: Sequence[str]) -> DictConfig:
        path = f"{group}/{name}"
        if name in self.names(group):
            # Composing costs ten times as much as reading, and most files need none.
            source = next(each for each in self.loader.get_sources() if each.is_config(path))
            found = source.load_config(path)
            if not found.header.get("package") and "defaults" not in found.config:
                return OmegaConf.create({group: found.config})
        elif not searched:
            raise unknown_name(group, name, self.names(group))
        places = f"hydra.searchpath=[{','.join(map(quoted, searched))}]"
        return self.loader.load_configuration(None, [places, f"+{group}={name}"], RunMode.RUN)

    def check_groups(self, overrides: Sequence[str]) -> None:
        """Refuse an override that picks an option which its group lacks."""
        for override in map(parse_override, overrides):
            group = override.key_or_group
            if override.is_delete() or not (names := self.names(group)):
                continue
            name = override.value()
            if override.is_sweep_override() or isinstance(name, dict | list) or name in names:
                continue
            if group == "hydra/launcher" and (extra := _EXTRAS.get(str(name))):
                raise FoldpathError(f"the {name} launcher needs foldpath's [{extra}] extra")
            if not any(line.startswith("hydra.searchpath=") for line in overrides):
                raise unknown_name(group.removeprefix("hydra/"), str(name), names)

    def _check_keys(self, overrides: Sequence[str]) -> None:
        """Find the override that names no setting, if that is why composing failed."""
        parsed = [parse_override(line) for line in overrides]
        groups = [each for each in parsed if self.names(each.key_or_group)]
        lines = [str(each.input_line) for each in groups]
        config = self.loader.load_configuration(self.config_name, lines, RunMode.MULTIRUN)
        keys = list(_keys(OmegaConf.to_container(config)))
        own = [key for key in keys if not key.startswith("hydra")]
        for override in parsed:
            key = override.key_or_group
            if override in groups or override.type is not OverrideType.CHANGE or key in keys:
                continue
            if key.startswith("hydra/"):
                groups_of_hydra = [f"hydra/{each}" for each in self.loader.list_groups("hydra")]
                raise unknown_name("group", key, groups_of_hydra)
            # A name that is right but in the wrong place, such as folds for split.folds.
            moved = [each for each in own if each.split(".")[-1] == key.split(".")[-1]]
            if moved:
                raise FoldpathError(f'no setting "{key}"; did you mean "{min(moved, key=len)}"?')
            parent, _, name = key.rpartition(".")
            beside = [each for each in keys if each.rpartition(".")[0] == parent]
            if parent and beside:
                raise unknown_name("setting", name, [b.rpartition(".")[2] for b in beside], parent)
            raise unknown_name("setting", key, keys if key.startswith("hydra") else own)


def is_sweep(config: DictConfig) -> bool:
    """Whether a config asks to be swept, as `-m` would."""
    return config.hydra.mode == RunMode.MULTIRUN


def resolved(config: DictConfig) -> Config:
    """A config without Hydra's own part, as plain data."""
    with hydra_errors():
        return {
            str(key): OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
            if OmegaConf.is_config(value := config[key])
            else value
            for key in config
            if key != "hydra"
        }


def as_yaml(config: Config) -> str:
    """The text of a config file that resolves to exactly `config`."""
    return OmegaConf.to_yaml(literal(config))


def leaves(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The innermost values of nested mappings, each with its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _keys(config: Any, prefix: str = "") -> Iterator[str]:
    """Every dotted key, the shallowest first."""
    if isinstance(config, dict):
        yield from (f"{prefix}{key}" for key in config)
        for key, value in config.items():
            yield from _keys(value, f"{prefix}{key}.")


def literal(value: Any) -> Any:
    """Plain data with its text escaped, so that a config gives it back as it is."""
    if isinstance(value, Mapping):
        return {key: literal(each) for key, each in value.items()}
    if isinstance(value, list):
        return [literal(each) for each in value]
    return escaped(value) if isinstance(value, str) else value


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Turn the errors of Hydra and OmegaConf into one line each."""
    try:
        yield
    except MissingMandatoryValue as error:
        raise FoldpathError(f"{error.full_key} needs a value; add {error.full_key}=…") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise FoldpathError(" ".join(str(error).split("Config search path")[0].split())) from None
