import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from foldpath.report.csv_file import write_csv
from foldpath.report.directory import write_result
from foldpath.runs.sweeps.objective import Objective, direction_of
from foldpath.runs.sweeps.rows import Row, jobs_table, read_rows
from foldpath.runs.sweeps.summary import summarise
from foldpath.tracking.run_directory import RunDirectory, State


def rows_of(points, name="test_loss", place=Path("job")):
    return [Row("", swept, "finished", {name: value}, place) for swept, value in points]


def summary(points, objective=None):
    name = objective.name if objective else "test_loss"
    return summarise("", rows_of(points, name), Path(), objective)


def by_seed(**values):
    return [({"m": m, "seed": seed}, v) for m, own in values.items() for seed, v in enumerate(own)]


def test_the_margin_is_that_of_a_paired_t_test():
    a, b, c = [10, 20, 31, 45], [11.2, 20.9, 32, 46.3], [8, 29, 30, 48]
    result = summary(by_seed(c=c, b=b, a=a))
    table = result.tables["settings"]
    assert table["m"].tolist() == ["a", "b", "c"]
    assert table["test_loss_se"].tolist() == pytest.approx([stats.sem(each) for each in (a, b, c)])
    test = stats.ttest_rel(b, a)
    assert table["worse_by_mean"][1] / table["worse_by_se"][1] == pytest.approx(test.statistic)
    low, high = test.confidence_interval()
    assert result.findings[0].startswith("m=a has the lowest mean test_loss: 26.5 ± 7.5")
    assert f"interval {low:.3g} to {high:.3g}), more than the seeds explain" in result.findings[1]
    assert "do not separate the best from m=c" in result.findings[1]
    assert "optimistic" in result.findings[2]


def test_a_factor_has_the_seed_as_its_unit():
    values = np.random.default_rng(0).normal(size=(2, 3, 5))
    points = [({"a": a, "b": b, "seed": s}, values[a, b, s]) for a, b, s in np.ndindex(2, 3, 5)]
    table = summary(points).tables["factors"].query("factor == 'b'").sort_values("value")
    means = values.mean(axis=0)
    assert table["test_loss_mean"].tolist() == pytest.approx(means.mean(axis=1))
    assert table["test_loss_se"].tolist() == pytest.approx(stats.sem(means, axis=1))
    gaps = means - means[means.mean(axis=1).argmin()]
    assert table["worse_by_se"].fillna(0).tolist() == pytest.approx(stats.sem(gaps, axis=1))


@pytest.mark.parametrize("lost", [math.nan, -math.inf, "absent", "failed", "waiting"])
def test_a_setting_cannot_win_on_its_survivors(lost):
    rows = rows_of(by_seed(steady=[5, 6, 7], wild=[1, 1]))
    status = lost if lost in ("failed", "waiting") else "finished"
    metrics = {} if isinstance(lost, str) else {"test_loss": lost}
    rows.append(Row("wild 2", {"m": "wild", "seed": 2}, status, metrics, None, "out of memory"))
    result = summarise("", rows, Path())
    assert result.findings[0].startswith("m=steady has the lowest")
    wild = result.tables["settings"].iloc[1]
    assert math.isnan(wild["test_loss_mean"])
    assert (wild["diverged"], wild["failed"]) == (status == "finished", status == "failed")
    said = " ".join(result.findings)
    assert ("1 of 3 diverged" in said) == (status == "finished")
    assert ("wild 2 failed: out of memory" in said) == (status == "failed")
    seeds = result.tables["over_seeds"].iloc[1]
    assert seeds["seeds"] == 2 or not np.isfinite(seeds["test_loss_mean"])


def test_the_highest_score_is_ringed():
    points = [({"a": "2**3"}, 0.1), ({"a": 2}, 0.9), ({"a": 0.5}, 0.2)]
    result = summary(points, Objective.named("test_r2", None))
    line, ring = result.figures["sweep"].panels[0].marks
    assert (line.x.tolist(), line.y.tolist(), ring.x) == ([0.5, 2, 8], [0.2, 0.9, 0.1], [2])
    assert result.summary["worse_by"].tolist()[1:] == pytest.approx([0.7, 0.8])
    assert result.best["test_r2"] == "max"


def test_directions_follow_the_ends_of_names():
    names = ["loss", "cv_mse", "val_accuracy", "test_auc", "terror", "best_penalty", "loss_rate"]
    assert [*map(direction_of, names)] == ["min", "min", "max", "max", None, None, None]


def test_a_hyperparameter_is_never_the_headline():
    rows = rows_of([({"k": 1}, 3), ({"k": 2}, 1)], "best_penalty")
    result = summarise("", rows, Path())
    assert result.findings == ["2 of 2 jobs finished."]
    assert len(result.figures["sweep"].panels[0].marks) == 1


def test_losses_on_different_tables_are_not_ranked_together():
    losses = {("x", "knn"): 1, ("x", "tree"): 2, ("y", "knn"): 40, ("y", "tree"): 30}
    found = summary([({"data": d, "model": m}, v) for (d, m), v in losses.items()]).findings
    assert found[0].startswith("For data=x: model=knn has the lowest")
    assert found[1].startswith("For data=y: model=tree has the lowest")


def test_seeds_on_one_table_are_not_passed_off_as_sampling_error(tmp_path):
    RunDirectory(tmp_path).prepare(State("1", "job", "", "", "", data_digest="abc"), "")
    rows = rows_of(by_seed(a=[1, 2], b=[3, 5]), place=tmp_path)
    assert "It is not sampling error" in " ".join(summarise("", rows, tmp_path).findings)


def test_two_settings_give_a_heat_map_of_the_means_over_seeds():
    grid = [(a, b, seed) for a in (2, 1) for b in ("x", "yyy") for seed in (0, 2)]
    result = summary([({"a": a, "b": b, "seed": s}, 10 * a + len(b) + s) for a, b, s in grid])
    [heat] = result.figures["sweep"].panels[0].marks
    assert (heat.rows, heat.columns, heat.marked) == (["2", "1"], ["x", "yyy"], (1, 0))
    assert heat.values.tolist() == [[22, 24], [12, 14]]
    assert result.figures["sweep"].caption.startswith("Each cell is the mean over 2 seeds.")


def test_a_metric_that_repeats_another_or_that_some_jobs_lack_is_not_drawn():
    jobs = [
        ({"k": 1}, {"test_loss": 3, "test_mse": 3, "best_k": 1, "size": 5, "best_depth": 2}),
        ({"k": 2}, {"test_loss": 4, "test_mse": 4, "best_k": 2, "size": 6, "best_depth": 3}),
        ({"k": 3}, {"test_loss": 1, "test_mse": 1, "best_k": 3, "size": 9}),
    ]
    rows = [Row("", swept, "finished", metrics, Path()) for swept, metrics in jobs]
    figures = summarise("", rows, Path()).figures.values()
    assert [panel.ylabel for each in figures for panel in each.panels] == ["test_loss", "size"]


@pytest.mark.parametrize(
    "points",
    [
        [({}, 1)],
        [({"seed": 0}, 1), ({"seed": 1}, 2)],
        [({"data": "a"}, 1), ({"data": "b"}, 2)],
        [({"model": "knn"}, 1), ({"model": 3}, 1)],
        [({"a": 0.1, "b": "x"}, 1), ({"a": 0.3, "b": "y"}, 2), ({"a": 0.2, "b": "y"}, math.nan)],
        [({"a": a, "b": b}, 1 if a == b else math.nan) for a in (0, 1) for b in (0, 1)],
        [({"a": a, "b": b, "c": c}, a + b + c) for a, b, c in np.ndindex(2, 2, 2)],
        by_seed(a=[1, math.nan], b=[math.nan, 1]),
    ],
)
def test_any_shape_of_sweep_is_summarised(points):
    result = summary(points)
    np.testing.assert_equal(result.tables["jobs"]["test_loss"].tolist(), [v for _, v in points])
    assert all(figure.draw().axes for figure in result.figures.values())


def test_the_rows_are_read_back_as_they_were(tmp_path):
    values = ["007", "NA", "=1+1", "2**-3", "[1,2]", 0.1 + 0.2, 1e-31, 5]
    rows = [Row("", {"a": a}, "finished", {"status": 1 / 3}, tmp_path / "0") for a in values]
    write_csv(jobs_table(rows, tmp_path), tmp_path / "summary.csv")
    read = read_rows(RunDirectory(tmp_path))
    assert [(row.swept, row.metrics) for row in read] == [(row.swept, row.metrics) for row in rows]


def test_latex_marks_the_best_of_each_factor_in_each_problem(tmp_path):
    rows = [
        Row("", {"data": data, "a": a, "b": b}, "finished", {"r2": top - a - b}, None)
        for data, top in (("x", 10), ("y", 50))
        for a in (1, 2)
        for b in (4, 3)
    ]
    summary = summarise("Sweep", rows, tmp_path, Objective("r2", "max"))
    write_result(replace(summary, figures={}), tmp_path, formats=["tex"])

    def bold(name):
        lines = (tmp_path / f"tables/{name}.tex").read_text().splitlines()
        return [" ".join(line.split(" & ")[:3]) for line in lines if "boldmath" in line]

    assert bold("summary") == ["x 1 3", "y 1 3"]
    assert bold("factors") == ["x a 1", "x b 3", "y a 1", "y b 3"]
