"""A run directory's config, read as data: nothing in it is resolved, and Hydra obeys none of it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore

from foldpath.config.composer import Composer, Config, hydra_errors, literal
from foldpath.config.overrides import NO_EFFECT, unescaped
from foldpath.config.trust import places_of
from foldpath.errors import FoldpathError

_NAME = "foldpath_stored_run"
_JOBS = "stored_job"
_FOR_HYDRA = ("hydra", "defaults")
_SINCE_FORMAT_2: Config = {"objective": None, "direction": None, "experiment": None, "tags": {}}
_FORMAT_1_TRIAL = re.compile(r"foldpath\.(?:studies|proofs)\.(\w+)\.\1")


def read_config(file: Path) -> Config:
    """The settings in a stored `config.yaml`."""
    text = file.read_bytes()
    with hydra_errors():
        # A few lines of aliases can stand for billions of values, and foldpath writes none.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.CSafeLoader)):
            raise FoldpathError(f"{file} has YAML aliases, so it is not as a run wrote it")
        config = yaml.load(text, yaml.CSafeLoader)
    if not isinstance(config, dict):
        raise FoldpathError(f"{file} holds no settings")
    study = config.get("study")
    if isinstance(study, dict) and (old := _FORMAT_1_TRIAL.fullmatch(str(study.get("trial")))):
        study["trial"] = f"foldpath.trials.{old[1]}"
    return _as_written({key: value for key, value in config.items() if key not in _FOR_HYDRA})


def composer_of(config: Config, run: Path, config_dir: Path | None) -> Composer:
    """A composer that starts from a stored config. A table that moved with the run is followed."""
    ConfigStore.instance().store(_NAME, literal(as_of_now(config, run)))
    return Composer(config_dir, _NAME)


def composer_of_jobs(configs: Sequence[Config], config_dir: Path | None) -> tuple[Composer, str]:
    """A composer over configs from `as_of_now`, and the override that sweeps over them."""
    store, names = ConfigStore.instance(), [f"job{number}" for number in range(len(configs))]
    # Hydra composes the sweep's own config without any job's.
    store.store(_NAME, literal({key: configs[0].get(key) for key in NO_EFFECT}))
    for name, config in zip(names, configs, strict=True):
        store.store(name, literal(config), group=_JOBS, package="_global_")
    return Composer(config_dir, _NAME), f"+{_JOBS}={','.join(names)}"


def as_of_now(config: Config, run: Path) -> Config:
    """A stored config with today's top-level settings, and its table where that is now."""
    data = config.get("data")
    if isinstance(data, dict) and data.get("path") and not (path := Path(data["path"])).exists():
        moved = next((place for place in places_of(path, run) if place.is_file()), path)
        config = config | {"data": data | {"path": str(moved)}}
    return config | {key: value for key, value in _SINCE_FORMAT_2.items() if key not in config}


def _as_written(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_written(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_written(each) for each in value]
    return unescaped(value) if isinstance(value, str) else value
