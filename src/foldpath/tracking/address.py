"""Where the MLflow store is, and how to speak of it without giving away its password."""

import os
import re
import shlex
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from foldpath.errors import FoldpathError

VARIABLE = "MLFLOW_TRACKING_URI"
_DEFAULT = "sqlite:///mlflow.db"
_SQLITE = "sqlite:///"
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_OTHER_SCHEMES = ("http", "https", "file", "databricks", "databricks-uc", "uc")
_BARE = ("databricks", "databricks-uc")
_SCHEME = re.compile(r"(?:([a-z][a-z\d.-]*)(?:\+\w+)?://)?")
_LOGIN_AS_PATH = re.compile(r"(?:sqlite[+\w]*|file):/*+(?![A-Za-z]:[/\\])[^/:]*:.*@", re.DOTALL)
_SECRETS = re.compile(r"(?<=://)(?:[^:@/]*:)?(.*)@|\?(.*)", re.DOTALL)
_AT_IN_QUERY = re.compile(r"\?\w+=.*@", re.DOTALL)


@dataclass(frozen=True)
class Address:
    """A tracking URI. Its string is safe to show."""

    uri: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        """The store that MLflow's own commands would use."""
        return cls(os.environ.get(VARIABLE) or _DEFAULT)

    def __str__(self) -> str:
        if self.file:
            return self.uri
        # Where it is unclear which part is the password, no part is shown.
        if not self._is_well_formed or _AT_IN_QUERY.search(self.uri):
            return f"${VARIABLE}"
        return _SECRETS.sub("", self.uri)

    def check(self) -> None:
        """Refuse a URI that MLflow would quote in an error, or take for the name of a folder."""
        if not self._is_well_formed:
            raise FoldpathError(
                f"{VARIABLE} does not start with a scheme that fits it; write it as "
                "http://HOST:PORT, https://…, postgresql://…, mysql://…, mssql://… or sqlite:///FILE"
            )

    @property
    def file(self) -> Path | None:
        """The database, if it is a SQLite file."""
        is_file = self.uri.startswith(_SQLITE) and self._is_well_formed
        return Path(unquote(self.uri.removeprefix(_SQLITE).partition("?")[0])) if is_file else None

    @property
    def is_database(self) -> bool:
        """Whether MLflow would write to a database itself, with no server in between."""
        return self._scheme in _DATABASES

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
        if str(self) == f"${VARIABLE}":
            secrets = [self.uri]
        pieces = re.findall(r"\w+", " ".join([*secrets, *map(unquote, secrets)]))
        for piece in sorted(pieces, key=len, reverse=True):
            message = re.sub(
                rf"(?<![^\W\d]){re.escape(piece)}(?![^\W\d])", "…", message, flags=re.I
            )
        return message

    @property
    def _scheme(self) -> str | None:
        return found[1] if (found := _SCHEME.match(self.uri)) else None

    @property
    def _is_well_formed(self) -> bool:
        if _LOGIN_AS_PATH.match(self.uri):
            return False
        if self._scheme in (*_DATABASES, *_OTHER_SCHEMES) or self.uri in _BARE:
            return True
        return self.uri.partition(":")[0] in entry_points(group="mlflow.tracking_store").names


def runs_page(experiment_id: str, run_id: str | None = None) -> str:
    """The part of a link that opens a run, or an experiment's table of runs."""
    run = f"/{run_id}" if run_id else ""
    return f"/#/experiments/{experiment_id}/runs{run}?workflowType=machine_learning"
