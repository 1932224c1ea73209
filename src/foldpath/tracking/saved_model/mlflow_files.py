"""The files that make a folder an MLflow model: its description, and what to install to use it."""

import json
import platform
import sys
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distribution, packages_distributions, version
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from foldpath.tracking.saved_model.wheel import write_wheel

_LOADER = "foldpath.tracking.saved_model"
_LIBRARIES = {
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}
"""The distribution of each package that any model predicts with."""
_PARAMS = (
    {"name": "details", "type": "boolean", "default": False, "shape": None},
    {"name": "threshold", "type": "double", "default": -1.0, "shape": None},
    {"name": "level", "type": "double", "default": -1.0, "shape": None},
)
"""MLflow's parameters must have a default of their own type, so -1 stands for none."""

_installed = cache(packages_distributions)
_version = cache(version)


def library_versions(packages: Iterable[str]) -> dict[str, str]:
    """The version of each distribution that a model needs, given its own top-level packages."""
    names = [name for package in _others(packages) for name in _installed().get(package, ())]
    return {name: _version(name) for name in sorted({*_LIBRARIES.values(), *names})}


def write_mlflow_files(directory: Path, packages: Iterable[str], model_format: int) -> None:
    """Describe the model in `directory`, whose estimator also uses these top-level packages."""
    wheel = write_wheel(directory)
    lines = [f"./{wheel}", *map(_requirement, ["mlflow", *library_versions(packages)])]
    lines += [
        f"# {package} is in no installed distribution: put it on PYTHONPATH"
        for package in _others(packages)
        if package not in _installed()
    ]
    python = platform.python_version()
    flavor = {
        "loader_module": _LOADER,
        "python_version": python,
        "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
    }
    pins = [line for line in lines if not line.startswith("#")]
    documents = {
        "MLmodel": {
            "flavors": {"python_function": flavor},
            "metadata": {"foldpath_format": model_format},
            "mlflow_version": _version("mlflow"),
            "model_uuid": uuid.uuid4().hex,
            # With no schema for the inputs, MLflow passes a raw frame through as it is.
            "signature": {"inputs": None, "outputs": None, "params": json.dumps(_PARAMS)},
            "utc_time_created": datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S.%f"),
        },
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip"],
            "dependencies": ["-r requirements.txt"],
        },
        "conda.yaml": {
            "name": "foldpath",
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": pins}],
        },
    }
    for name, document in documents.items():
        (directory / name).write_text(yaml.safe_dump(document), encoding="utf-8")
    (directory / "requirements.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _others(packages: Iterable[str]) -> list[str]:
    # Looking a package up reads every distribution's list of files, so the usual ones are spared.
    # `_loss` is the name that scikit-learn's compiled losses give as their module.
    return sorted({*packages} - {"foldpath", "_loss", *_LIBRARIES} - sys.stdlib_module_names)


@cache
def _requirement(name: str) -> str:
    """A pin, unless the distribution came from no index, where its name may be a stranger's."""
    origin = distribution(name).origin
    # conda's packages record the folder that they were built in.
    if origin is None or name in ("mlflow", *_LIBRARIES.values()):
        return f"{name}=={_version(name)}"
    url = urlsplit(origin.url)
    if url.scheme == "file":
        return f"# {name} {_version(name)} was installed from a local path: install it likewise"
    # A password or a token may stand before the host or in the query. ssh needs its user.
    user = f"{url.username}@" if url.scheme == "ssh" and url.username else ""
    address = f"{url.scheme}://{user}{url.netloc.rpartition('@')[2]}{url.path}"
    if vcs := getattr(origin, "vcs_info", None):
        address = f"{vcs.vcs}+{address}@{vcs.commit_id}"
    if folder := getattr(origin, "subdirectory", None):
        address += f"#subdirectory={folder}"
    return f"{name} @ {address}"
