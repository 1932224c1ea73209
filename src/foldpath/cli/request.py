"""What one job is asked to do, checked as far as that needs no heavy library."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from foldpath.cli.composer import Composer, Config, resolved
from foldpath.cli.overrides import parse_override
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
    """

    config: Config
    overridden: Sequence[str] = ()
    composer: Composer | None = None

    def family(self, name: str) -> Config:
        """The definition of a model family."""
        written = self.config.get("families", {})
        if name in written or self.composer is None:
            return written[name]
        return self.composer.option("model", name)

    def check_file(self) -> None:
        """Refuse a table that is not there, naming the nearest file beside it."""
        data = self.config.get("data")
        if (
            isinstance(data, dict)
            and data.get("path")
            and not (path := Path(data["path"])).exists()
        ):
            folder = path.parent
            beside = sorted(each.name for each in folder.iterdir()) if folder.is_dir() else []
            raise unknown_name("file", path.name, beside, str(folder) * (folder != Path.cwd()))


def read_request(composer: Composer, composed: DictConfig) -> Request:
    """Resolve a composed config and check its study and the names of its models."""
    config = resolved(composed)
    study = config.get("study")
    if not isinstance(study, dict) or not {"name", "trial"} <= study.keys():
        raise FoldpathError(
            "the config needs study.name and study.trial; "
            "a study's file starts with `# @package _global_` and sets them under `study:`"
        )
    data = config.get("data")
    if isinstance(data, dict) and data.get("path") is not None:
        # An absolute path means the same to a worker, and to a repeat from another folder.
        data["path"] = str(Path(str(data["path"])).expanduser().absolute())
    # A key that the config refers to, as in `${metric}`, is used through that reference.
    raw = {key: composed._get_node(key) for key in config}
    referred = re.findall(r"\$\{(\w+)", repr(raw))
    lines = OmegaConf.to_container(composed.hydra.overrides.task)
    overrides = [parse_override(str(line)) for line in lines or ()]
    keys = [re.split(r"[./]", each.package or each.key_or_group)[0] for each in overrides]
    request = Request(config, [k for k in keys if k in config and k not in referred], composer)
    models = study.get("models")
    for name in models if isinstance(models, list) else [models]:
        if isinstance(name, str) and name not in config.get("families", {}):
            request.family(name)
    return request


def allow_imports(folders: Sequence[str | Path]) -> None:
    """Let a config name the user's own modules. They come last, so they hide no library."""
    for folder in folders:
        if (path := os.fspath(Path(folder).expanduser().absolute())) not in sys.path:
            sys.path.append(path)
        _allowed[path] = None


def imports_allowed() -> list[str]:
    """The folders given to `allow_imports`, which a worker or a repeat needs as well."""
    return list(_allowed)
