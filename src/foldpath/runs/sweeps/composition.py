"""Configs for a sweep's jobs, composed once for each choice of groups."""

import io
import pickle
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hydra.core.config_loader import ConfigLoader
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from foldpath.config.composer import Composer
from foldpath.config.overrides import override_key, parse_override
from foldpath.errors import FoldpathError
from foldpath.runs.sweeps.grid import Grid

_MOST_KEPT = 64
_SHARED = ("resume", "tracking", "objective", "direction", "experiment")


class _Template:
    """A config to be copied for each job. Unpickling takes a fifth of the time of `deepcopy`."""

    def __init__(self, config: DictConfig) -> None:
        self.config = config
        self._classes: list[type] = []
        pickler = pickle.Pickler(buffer := io.BytesIO())
        pickler.persistent_id = self._set_aside  # type: ignore[method-assign]
        pickler.dump(config)
        self._pickled = buffer.getvalue()

    def copy(self) -> DictConfig:
        unpickler = pickle.Unpickler(io.BytesIO(self._pickled))
        unpickler.persistent_load = self._classes.__getitem__  # type: ignore[method-assign]
        return unpickler.load()

    def _set_aside(self, value: object) -> int | None:
        """A plugin's schema may be a class that pickle cannot find by its name."""
        if not isinstance(value, type):
            return None
        self._classes.append(value)
        return len(self._classes) - 1


_composed: deque[tuple[object, list[str], _Template]] = deque(maxlen=_MOST_KEPT)
"""The sweep, overrides and config of recent jobs. It outlasts a loader that is pickled for each."""


def compose_sweep(composer: Composer, overrides: Sequence[str]) -> tuple[DictConfig, Grid | None]:
    """The config that holds Hydra's settings, and the jobs if the sweeper tries every one."""
    for line in overrides:
        override, key = parse_override(line), override_key(line)
        shared = override.is_hydra_override() or key in _SHARED
        if shared and override.is_sweep_override():
            raise FoldpathError(f"{key} is the same for the whole sweep; give it one value")
    # Each group takes its first option, which may be where the sweep's own settings are.
    groups = [line for line in overrides if composer.names(parse_override(line).key_or_group)]
    choices = Grid(composer.loader, None, groups)
    composer.check_groups([line for lines in choices.axes.values() for line in lines])
    others = [line for line in overrides if line not in groups]
    config = composer.compose([*choices[0], *others], RunMode.MULTIRUN)
    if config.hydra.runtime.choices.get("hydra/sweeper") != "basic":
        return config, None
    return config, Grid(composer.loader, config.hydra.sweeper.params, overrides)


@dataclass(frozen=True)
class SharedComposition:
    """A launcher's config loader that composes once for jobs which differ in plain values alone.

    Composing would otherwise be most of a job's overhead. The configs are those that Hydra gives.
    """

    loader: ConfigLoader
    sweep: object
    """Keeps one sweep's configs from another's, in a worker that serves both."""

    def load_sweep_config(
        self, master_config: DictConfig, sweep_overrides: list[str]
    ) -> DictConfig:
        """The config of the job with these overrides."""
        for sweep, lines, cached in _composed:
            if sweep == self.sweep and _differ_in_values(lines, sweep_overrides, cached.config):
                break
        else:
            lines = list(sweep_overrides)
            cached = _Template(self.loader.load_sweep_config(master_config, sweep_overrides))
            _composed.appendleft((self.sweep, lines, cached))
        config = cached.copy()
        for old, new in zip(lines, sweep_overrides, strict=True):
            if new != old:
                OmegaConf.update(config, override_key(new), parse_override(new).value())
        config.hydra.overrides.task = sweep_overrides
        if not OmegaConf.is_interpolation(config.hydra.job, "override_dirname"):
            config.hydra.job.override_dirname = _dirname(sweep_overrides, config)
        return config


def _differ_in_values(old: Sequence[str], new: Sequence[str], config: DictConfig) -> bool:
    """Whether `config`, composed from `old`, becomes that of `new` by setting a few values."""
    if [line.partition("=")[0] for line in old] != [line.partition("=")[0] for line in new]:
        return False
    changed = [line for pair in zip(old, new, strict=True) if pair[0] != pair[1] for line in pair]
    keys = [override_key(line) for line in new]
    groups = {key.partition("@")[0] for key in config.hydra.runtime.choices}
    return all(_is_plain(line, keys, groups) for line in changed)


def _is_plain(line: str, keys: Sequence[str], groups: Collection[str]) -> bool:
    """Whether it gives a number or a word to a key that no other override touches."""
    override, key = parse_override(line), override_key(line)
    return (
        isinstance(override.value(), int | float | str)
        and "${" not in line
        and not override.is_delete()
        and sum(f"{a}.".startswith(f"{key}.") or key.startswith(f"{a}.") for a in keys) == 1
        and override.key_or_group not in groups
    )


def _dirname(lines: Sequence[str], config: DictConfig) -> str:
    """Hydra 1.3 stores this as text, where 1.4 works it out when it is read."""
    style = config.hydra.job.config.override_dirname
    kept = [line for line in lines if parse_override(line).key_or_group not in style.exclude_keys]
    return style.item_sep.join(sorted(kept)).replace("=", style.kv_sep)
