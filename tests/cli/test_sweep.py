import json
import re
from pathlib import Path
from statistics import stdev

import pandas as pd
import pytest

from foldpath.runs.sweeps.summary import Row, summarise

SWEEP = ("-m", "study=errand", "hydra.sweep.dir=sweep")


def started(tmp_path):
    return [int(x) for x in (tmp_path / "started").read_text().split()]


def test_a_sweep_goes_on_past_failures_and_is_summarised(command, tmp_path):
    answer = command(*SWEEP, "study.x=-1,1,2,3", "seed=0,4", "study.fails=[3]")
    assert answer.status == 1
    assert "job x=3 seed=4 failed: ZeroDivisionError: x is 3" in answer.err
    assert "4 of 8 jobs failed" in answer.err
    summary = pd.read_csv(tmp_path / "sweep/summary.csv")
    assert summary["study.x"].tolist() == [-1, -1, 1, 1, 2, 2, 3, 3]
    assert summary["status"].tolist() == ["failed"] * 2 + ["finished"] * 4 + ["failed"] * 2
    assert summary["test_loss"].dropna().tolist() == [1, 5, 0, 4]
    assert "greater than or equal to 0" in summary["error"][0]
    seeds = pd.read_csv(tmp_path / "sweep/tables/over_seeds.csv").set_index("study.x")
    assert seeds["seeds"].tolist() == [0, 2, 2, 0]
    assert seeds.loc[[1, 2], "test_loss_mean"].tolist() == [3, 2]
    assert seeds.loc[1, "test_loss_sd"] == pytest.approx(stdev([1, 5]))
    assert (tmp_path / "sweep/figures/sweep.png").exists()
    links = re.findall(r'href="([^"#]+)"', (tmp_path / "sweep/report.html").read_text())
    assert links == [f"{number}/report.html" for number in (2, 3, 4, 5)]
    incomplete = sorted(path.parent.name for path in tmp_path.glob("sweep/*/INCOMPLETE"))
    assert incomplete == ["0", "1", "6", "7"]


def test_a_longer_sweep_resumed_in_the_same_directory_loses_nothing(command, tmp_path):
    command(*SWEEP, "study.x=2,3")
    assert command(*SWEEP, "study.x=1,2,3,4", "resume=true").status == 0
    assert started(tmp_path) == [2, 3, 1, 4]
    summary = pd.read_csv(tmp_path / "sweep/summary.csv")
    for folder, loss in zip(summary["directory"], [1, 0, 1, 4], strict=True):
        metrics = json.loads((tmp_path / "sweep" / folder / "metrics.json").read_text())
        assert metrics["test_loss"] == loss


def test_a_sweep_may_be_written_in_a_config(command, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/planned.yaml").write_text(
        """# @package _global_
study: {name: planned, trial: errands.count}
hydra:
  mode: MULTIRUN
  sweeper: {params: {seed: "1,2"}}
  sweep: {dir: sweep, subdir: "seed-${seed}"}
"""
    )
    command("study=count")  # makes the trial's module importable
    assert command("--config-dir", ".", "study=planned", "data=iris").status == 0
    summary = pd.read_csv(tmp_path / "sweep/summary.csv")
    assert summary[["directory", "total"]].to_numpy().tolist() == [["seed-1", 151], ["seed-2", 152]]


def rows_of(points):
    place = Path("job")
    return [Row("", swept, "finished", {"test_loss": loss}, place) for swept, loss in points]


def test_two_settings_give_a_heat_map_of_the_means_over_seeds():
    points = [
        ({"a": a, "b": b, "seed": seed}, 10 * a + len(b) + seed)
        for a in (2, 1)
        for b in ("x", "yyy")
        for seed in (0, 2)
    ]
    result = summarise("", rows_of(points), Path())
    [heat] = result.figures["sweep"].panels[0].marks
    assert (heat.rows, heat.columns) == (["2", "1"], ["x", "yyy"])
    assert heat.values.tolist() == [[22, 24], [12, 14]]
    assert "lowest at a=1 b=x (12) and highest at a=2 b=yyy (24)" in result.findings[1]


def test_a_metric_that_repeats_another_or_that_some_jobs_lack_is_not_drawn():
    jobs = [
        ({"k": 1}, {"test_loss": 3, "test_mse": 3, "best_k": 1, "size": 5, "best_depth": 2}),
        ({"k": 2}, {"test_loss": 4, "test_mse": 4, "best_k": 2, "size": 6, "best_depth": 3}),
        ({"k": 3}, {"test_loss": 1, "test_mse": 1, "best_k": 3, "size": 9}),
    ]
    rows = [Row("", swept, "finished", metrics, Path()) for swept, metrics in jobs]
    panels = summarise("", rows, Path()).figures["sweep"].panels
    assert [panel.ylabel for panel in panels] == ["test_loss", "size"]


def test_one_setting_gives_a_curve_in_numeric_order():
    result = summarise("", rows_of([({"a": "2**3"}, 1), ({"a": 2}, 3), ({"a": 0.5}, 2)]), Path())
    line, ring = result.figures["sweep"].panels[0].marks
    assert (line.x.tolist(), line.y.tolist(), ring.x) == ([0.5, 2, 8], [2, 3, 1], [8])


@pytest.mark.parametrize(
    "points",
    [
        [({}, 1)],
        [({"seed": 0}, 1), ({"seed": 1}, 2)],
        [({"model": "knn"}, 1), ({"model": 3}, 1)],
        [({"a": a, "b": b, "c": c}, a + b + c) for a in (0, 1) for b in (0, 1) for c in (0, 1)],
    ],
)
def test_any_shape_of_sweep_is_summarised(points):
    result = summarise("", rows_of(points), Path())
    assert result.tables["jobs"]["test_loss"].tolist() == [loss for _, loss in points]
    assert all(figure.draw().axes for figure in result.figures.values())
