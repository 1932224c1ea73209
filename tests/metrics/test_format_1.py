"""metrics_0.1.0.json holds what version 0.1.0 gave for each list of overrides."""

import json
from pathlib import Path

import pytest

import foldpath
from foldpath.metrics.format_1 import upgraded_metrics

STORED = json.loads((Path(__file__).parent / "metrics_0.1.0.json").read_text())


@pytest.mark.parametrize("run", STORED, ids=lambda run: " ".join(run["overrides"][:3]))
def test_a_stored_run_converts_to_what_the_same_command_gives_today(run):
    given = dict(each.split("=") for each in run["overrides"])
    trial = given.get("study", "compare")
    config = {"study": {"trial": f"foldpath.studies.{trial}.{trial}"}, "metric": given["metric"]}
    today = foldpath.run(*run["overrides"], "workers=1")
    pairs = [(run["metrics"], today.metrics)]
    pairs += [(old, today.children[name].metrics) for name, old in run["children"].items()]
    for old, new in pairs:
        found = upgraded_metrics(old, config)
        assert found.keys() >= old.keys() | {"test_loss"}
        low, high = found.pop("test_low"), found.pop("test_high")
        assert low <= found["test_loss"] <= high
        assert high - low == pytest.approx(old["test_high"] - old["test_low"])
        assert found == pytest.approx({name: new[name] for name in found})


def test_the_default_metric_follows_the_task():
    config = {"study": {"trial": "foldpath.studies.tune.tune"}, "metric": None}
    assert upgraded_metrics({"cv_brier": 0.1, "classes": 3}, config)["cv_loss"] == 0.1
    assert upgraded_metrics({"cv_mse": 7, "classes": 0}, config)["cv_loss"] == 7


def test_a_users_own_metrics_are_left_alone():
    metrics = {"test_loss": 0.9, "test_r2": 0.9, "test_low": 0.8, "test_high": 0.95}
    config = {"study": {"trial": "mine.compare"}, "metric": "r2"}
    assert upgraded_metrics(metrics, config) == metrics
