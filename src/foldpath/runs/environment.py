"""The defaults that foldpath gives to the environment, before it starts MLflow or Ray."""

import os

_QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "RAY_USAGE_STATS_ENABLED": "0"}


def disable_telemetry() -> None:
    """Keep those libraries from reporting their use, unless the user has said otherwise."""
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
