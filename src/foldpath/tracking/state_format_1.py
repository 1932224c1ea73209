"""What a run directory of format 1 does not record, worked out from its files."""

__lazy_modules__ = ["yaml"]

import csv
import html
import re
from base64 import b64encode
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

_ALWAYS = ("metrics.json", "tracked.json", "report.html", "error.txt")
_MODEL = (
    "MLmodel",
    "conda.yaml",
    "model.skops",
    "python_env.yaml",
    "requirements.txt",
    "table.json",
)


def upgraded_state(path: Path, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of `run.json`, with the files that the run wrote and its place in its sweep."""
    files = [*_ALWAYS, *_shown_in_report(path, fields["params"].get("formats", ""))]
    if fields["kind"] == "sweep":
        files.append("summary.csv")
    if (path / "model" / "table.json").exists():
        files += [f"model/{name}" for name in _MODEL]
    return fields | {"files": files, "folder": _folder(path) if fields["sweep"] else ""}


def stored_metrics(metrics: Mapping[str, float], config: Path) -> dict[str, float]:
    """A run's or a child's metrics under today's names, given the run's config file."""
    settings = yaml.safe_load(config.read_bytes()) if config.is_file() else None
    return _upgraded(metrics, settings if isinstance(settings, dict) else {})


def recorded_metrics(metrics: Mapping[str, float], params: Mapping[str, str]) -> dict[str, float]:
    """The same for a run that only MLflow still holds, whose params are its whole config."""
    metric = params.get("study.metric", params.get("metric", "null"))
    study = {"trial": params.get("study.trial"), "metric": None if metric == "null" else metric}
    return _upgraded(metrics, {"study": study})


def _upgraded(metrics: Mapping[str, float], config: Mapping[str, Any]) -> dict[str, float]:
    # Python 3.14 has no lazy imports, and there help would wait for scikit-learn.
    return import_module("foldpath.metrics.format_1").upgraded_metrics(metrics, config)


def _shown_in_report(path: Path, formats: str) -> list[str]:
    """The report names each of the run's tables, and holds a copy of each of its figures."""
    if not (path / "report.html").is_file():
        return []
    report = (path / "report.html").read_text(encoding="utf-8", errors="replace")
    tables = re.findall(r'<summary>(.*)</summary>\n<p class="aside">', report)
    images = set(re.findall(r'src="data:image/png;base64,([^"]*)"', report))
    figures = [
        image.stem
        for image in path.glob("figures/*.png")
        if b64encode(image.read_bytes()).decode() in images
    ]
    kinds = ["png", *re.findall("svg|pdf", formats)]
    return [
        *(f"tables/{html.unescape(name)}.csv" for name in tables),
        *(f"figures/{name}.{kind}" for name in figures for kind in kinds),
    ]


def _folder(path: Path) -> str:
    """Jobs were numbered, unless the sweep's summary lists them under other names."""
    if re.fullmatch(r"\d+(-\d+)?", path.name):
        return path.name
    for sweep in path.parents:
        if (sweep / "run.json").exists() and (sweep / "summary.csv").exists():
            with (sweep / "summary.csv").open(encoding="utf-8", newline="") as summary:
                listed = {row.get("directory") for row in csv.DictReader(summary)}
            folder = path.relative_to(sweep).as_posix()
            return folder if folder in listed else ""
    return ""
