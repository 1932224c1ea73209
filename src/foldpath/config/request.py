"""A job's resolved config, with the checks that need no numerical library."""

import copy
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from foldpath.config.application import own_hydra
from foldpath.config.composer import Composer, Config, resolved
from foldpath.config.overrides import escaped, parse_override
from foldpath.errors import FoldpathError, unknown_name

_allowed: dict[str, None] = {}


@dataclass(frozen=True)
class Request:
    """A resolved config, and where its parts came from.

    Attributes
    ----------
    overridden : sequence of str
        The top-level keys that the user set, which the study must therefore use.
    composer : Composer, optional
        Finds the families that the config names and does not hold.
    searched : sequence of str
        Further places to look for them: `hydra.searchpath`.
    """

    config: Config
    overridden: Sequence[str] = ()
    composer: Composer | None = None
    searched: Sequence[str] = ()

    @property
    def file(self) -> Path | None:
        """The user's table, if the config names one."""
        data = self.config.get("data")
        return Path(data["path"]) if isinstance(data, dict) and data.get("path") else None

    def family(self, name: str) -> Config:
        """The definition of a model family."""
        written = self.config.get("families", {})
        if name in written or self.composer is None:
            return written[name]
        return self.composer.option("model", name, self.searched)

    def check_file(self) -> None:
        """Refuse a table that is not there, naming the nearest file beside it."""
        if (path := self.file) and not path.exists():
            folder = path.parent
            beside = sorted(each.name for each in folder.iterdir()) if folder.is_dir() else []
            raise unknown_name(
                "file", path.name, beside, "" if folder == Path.cwd() else str(folder)
            )


def compose_request(composer: Composer, composed: DictConfig) -> Request:
    """The request of a whole config that has not been through Hydra's launcher."""
    composed = copy.deepcopy(composed)
    composed.hydra.runtime.output_dir = escaped(str(Path(composed.hydra.run.dir).absolute()))
    composed.hydra.job.num, composed.hydra.job.id = 0, "0"
    with own_hydra(composed):
        return read_request(composer, composed)


def read_request(composer: Composer, composed: DictConfig) -> Request:
    """Resolve the config of Hydra's current job, and check its study and its models' names."""
    config, hydra = resolved(composed), HydraConfig.get()
    study = config.get("study")
    if not isinstance(study, dict) or not {"name", "trial"} <= study.keys():
        raise FoldpathError(
            "the config needs study.name and study.trial; "
            "a study's file starts with `# @package _global_` and sets them under `study:`"
        )
    data = config.get("data")
    if isinstance(data, dict) and data.get("path") is not None:
        # An absolute path means the same to a worker, and to a repeat from another folder.
        data["path"] = str(Path(hydra.runtime.cwd, Path(str(data["path"])).expanduser()))
    overrides = map(parse_override, task_overrides())
    keys = {re.split(r"[./]", each.package or each.key_or_group)[0]: None for each in overrides}
    # A key that the config refers to, as in `${metric}`, is used through that reference.
    raw: Any = OmegaConf.to_container(composed)
    referred = re.findall(r"\$\{(\w+)", repr([raw[key] for key in config]))
    overridden = [key for key in keys if key in config and key not in referred]
    request = Request(config, overridden, composer, tuple(hydra.searchpath))
    models = study.get("models")
    for name in models if isinstance(models, list) else [models]:
        if isinstance(name, str) and name not in config.get("families", {}):
            request.family(name)
    return request


def task_overrides() -> list[str]:
    """The overrides of Hydra's current job, as they were typed."""
    lines: Any = OmegaConf.to_container(HydraConfig.get().overrides.task)
    return lines


def allow_imports(folders: Sequence[str | Path]) -> None:
    """Let a config name the user's own modules. They come last, so they hide no library."""
    for folder in folders:
        if (path := os.fspath(Path(folder).expanduser().absolute())) not in sys.path:
            sys.path.append(path)
        _allowed[path] = None


def imports_allowed() -> list[str]:
    """The folders given to `allow_imports`, which a worker or a repeat needs as well."""
    return list(_allowed)
