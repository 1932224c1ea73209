"""Configs for a sweep's jobs, composed once for each choice of groups."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

from hydra.core.config_loader import ConfigLoader
from omegaconf import DictConfig, OmegaConf

from foldpath.config.overrides import override_key, parse_override

_MOST_KEPT = 64

_composed: dict[tuple[object, tuple[str, ...]], tuple[list[str], DictConfig]] = {}


@dataclass(frozen=True)
class SharedComposition:
    """A launcher's config loader that composes once for jobs which differ in plain values alone.

    Composing would otherwise be most of a job's overhead. The configs are those that Hydra gives.
    """

    loader: ConfigLoader
    groups: frozenset[str]
    """The keys that choose from a config group."""
    sweep: object
    """Keeps one sweep's configs from another's, in a worker that serves both."""

    def load_sweep_config(
        self, master_config: DictConfig, sweep_overrides: list[str]
    ) -> DictConfig:
        """The config of the job with these overrides."""
        keys = [override_key(line) for line in sweep_overrides]
        shape = tuple(
            line.partition("=")[0] if self._is_plain(line, keys) else line
            for line in sweep_overrides
        )
        if (self.sweep, shape) not in _composed:
            if len(_composed) >= _MOST_KEPT:
                del _composed[next(iter(_composed))]
            first = self.loader.load_sweep_config(master_config, sweep_overrides)
            _composed[self.sweep, shape] = (list(sweep_overrides), first)
        lines, first = _composed[self.sweep, shape]
        config = copy.deepcopy(first)
        for key, old, new in zip(keys, lines, sweep_overrides, strict=True):
            if new != old:
                OmegaConf.update(config, key, parse_override(new).value())
        config.hydra.overrides.task = sweep_overrides
        if not OmegaConf.is_interpolation(config.hydra.job, "override_dirname"):
            config.hydra.job.override_dirname = _dirname(sweep_overrides, config)
        return config

    def _is_plain(self, line: str, keys: Sequence[str]) -> bool:
        """Whether it gives a number or a word to a key that no other override touches."""
        override, key = parse_override(line), override_key(line)
        return (
            isinstance(override.value(), int | float | str)
            and "${" not in line
            and not override.is_delete()
            and sum(f"{a}.".startswith(f"{key}.") or key.startswith(f"{a}.") for a in keys) == 1
            and override.key_or_group not in self.groups
        )


def _dirname(lines: Sequence[str], config: DictConfig) -> str:
    """Hydra 1.3 stores this as text, where 1.4 works it out when it is read."""
    style = config.hydra.job.config.override_dirname
    kept = [line for line in lines if parse_override(line).key_or_group not in style.exclude_keys]
    return style.item_sep.join(sorted(kept)).replace("=", style.kv_sep)
