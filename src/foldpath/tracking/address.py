"""Where the MLflow store is, and how to speak of it without giving away its password."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote

VARIABLE = "MLFLOW_TRACKING_URI"
_DEFAULT = "sqlite:///mlflow.db"
_SQLITE = "sqlite:///"
_SECRETS = re.compile(r"(?<=://)(?:[^:@/]*:)?(.*)@|\?(.*)")


@dataclass(frozen=True)
class Address:
    """A tracking URI. Its string is safe to show."""

    uri: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        """The store that MLflow's own commands would use."""
        return cls(os.environ.get(VARIABLE) or _DEFAULT)

    def __str__(self) -> str:
        return self.uri if self.file else _SECRETS.sub("", self.uri)

    @property
    def file(self) -> Path | None:
        """The database, if it is a SQLite file."""
        is_file = self.uri.startswith(_SQLITE)
        return Path(unquote(self.uri.removeprefix(_SQLITE).partition("?")[0])) if is_file else None

    @property
    def is_server(self) -> bool:
        """Whether it is an MLflow server, which has a UI of its own."""
        return self.uri.startswith(("http://", "https://"))

    @property
    def argument(self) -> str:
        """The URI as it should be typed in a shell."""
        return shlex.quote(self.uri) if str(self) == self.uri else f'"${VARIABLE}"'

    def redact(self, message: str) -> str:
        """A library's message without the password, or any piece that a parser cut from it."""
        if self.file:
            return message
        message = message.replace(self.uri, str(self))
        secrets = [text for groups in _SECRETS.findall(self.uri) for text in groups]
        pieces = re.findall(r"\w+", " ".join([*secrets, *map(unquote, secrets)]))
        for piece in sorted(pieces, key=len, reverse=True):
            message = re.sub(
                rf"(?<![^\W\d]){re.escape(piece)}(?![^\W\d])", "…", message, flags=re.I
            )
        return message


def runs_page(experiment_id: str, run_id: str | None = None) -> str:
    """The part of a link that opens a run, or an experiment's table of runs."""
    run = f"/{run_id}" if run_id else ""
    return f"/#/experiments/{experiment_id}/runs{run}?workflowType=machine_learning"
