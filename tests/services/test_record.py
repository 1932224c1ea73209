"""Studies on a tracking server that proxies their files, as a browser and a client see them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foldpath.tracking.saved_model import load_model

pytestmark = pytest.mark.services

GRID = ("model.grid.gamma=2**-31,2**-27,2**-35", "model.grid.sigma=2**7,2**10")
FAMILIES = ["tree", "logistic", "knn"]
_ASCENDING = """metric => {
    const cells = [...document.querySelectorAll(`[role=gridcell][col-id*="${metric}"]`)];
    const top = cell => cell.getBoundingClientRect().top;
    cells.sort((a, b) => top(a) - top(b));
    const values = cells.map(cell => +cell.innerText).filter(Number.isFinite);
    return values.length > 1 && values.every((value, at) => !at || values[at - 1] <= value);
}"""
FLOWERS = pd.DataFrame(
    [[5, 3.5, 1, 0.2], [6, 2.7, 4, 1.2], [7, 3.0, 6, 2.2]],
    columns=["sepal_length", "sepal_width", "petal_length", "petal_width"],
)


@pytest.fixture(scope="module")
def client(_server, module_folder):
    from mlflow import MlflowClient

    _server.serve()
    module_folder.environment["MLFLOW_TRACKING_URI"] = _server.url
    sweep = ("-m", "study=kernel_ridge", *GRID, "experiment=widths", "+tags.paper=icml")
    module_folder.run(*sweep, "hydra.sweep.dir=sweep", "workers=1")
    families = f"study.models=[{','.join(FAMILIES)}]"
    module_folder.run(
        "data=iris", families, "study.explain=false", "hydra.run.dir=iris", "workers=1"
    )
    return MlflowClient(_server.url, _server.url)


def top_run(client, experiment):
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    [run] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    return run


def open_children(page, server, run):
    page.goto(
        f"{server.url}/#/experiments/{run.info.experiment_id}/runs?workflowType=machine_learning"
    )
    page.get_by_role("button", name="Close").click()  # the assistant's panel
    page.get_by_role("gridcell", name=run.info.run_name).get_by_role("button").click()


def sorted_column(page, metric, names):
    """Sort the table by a metric, and return the value shown for each name, from the top."""
    page.get_by_role("button", name=re.compile("^Sort")).click()
    page.get_by_role("menuitemcheckbox", name=metric, exact=True).click()
    page.get_by_role("button", name=f"Sort: {metric}").click()
    with page.expect_response(re.compile("runs/search")):
        page.get_by_role("button", name="Sort ascending").click()
    page.keyboard.press("Escape")
    page.wait_for_function(_ASCENDING, arg=metric)
    shown = {}
    for name in names:
        row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))
        index = row.get_attribute("row-index")
        cell = page.locator(f'[row-index="{index}"] [col-id="metrics.`{metric}`"]')
        shown[int(index)] = name, float(cell.inner_text())
    return dict(shown[index] for index in sorted(shown))


def report_rows(page, directory):
    """The cells of each row of the report's first table."""
    page.goto((directory / "report.html").as_uri())
    rows = page.locator("table").first.locator("tbody tr").all()
    return [[cell.strip() for cell in row.locator("th, td").all_text_contents()] for row in rows]


def test_sorting_a_sweep_by_its_objective_gives_the_reports_order(
    client, server, module_folder, page
):
    rows = report_rows(page, module_folder.path / "sweep")
    names = ["gamma={} sigma={}".format(*[c for c in row if c.startswith("2**")]) for row in rows]
    sweep = top_run(client, "widths")
    assert sweep.data.tags["paper"] == "icml"
    open_children(page, server, sweep)
    shown = sorted_column(page, "cv_loss", names)
    assert list(shown) == names
    stored = pd.read_csv(module_folder.path / "sweep/summary.csv")["cv_loss"]
    assert list(shown.values()) == pytest.approx(sorted(stored), rel=1e-3)


def test_sorting_the_families_gives_the_reports_order(client, server, module_folder, page):
    rows = report_rows(page, module_folder.path / "iris")
    reported = {row[0]: float(row[1]) for row in rows}
    assert {*FAMILIES} < reported.keys()
    open_children(page, server, top_run(client, "compare"))
    shown = sorted_column(page, "test_loss", reported)
    assert list(shown) == list(reported)
    assert shown == pytest.approx(reported, rel=2e-3)


def test_parallel_coordinates_take_gamma_and_sigma_as_numbers(client, server, page):
    sweep = top_run(client, "widths")
    open_children(page, server, sweep)
    jobs = page.get_by_role("row").filter(has=page.get_by_role("link", name=re.compile("^gamma=")))
    for at in range(6):
        jobs.nth(at).get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    page.get_by_role("button", name="Clear All").click()
    axes = ["model.grid.gamma", "model.grid.gamma.log2", "model.grid.sigma", "cv_loss"]
    for name in axes:
        label = page.get_by_text("Metrics:" if name == "cv_loss" else "Parameters:", exact=True)
        label.first.locator("xpath=following::input[1]").click(force=True)
        page.keyboard.type(name)
        page.get_by_title(name, exact=True).last.click()
        page.keyboard.press("Escape")
    page.locator(".parcoords .axis-title").nth(3).wait_for(state="attached")
    drawn = page.locator(".js-plotly-plot").first.evaluate("plot => plot.data[0].dimensions")
    values = {axis["label"]: {*axis["values"]} for axis in drawn}
    assert values["model.grid.gamma"] == {2**-35, 2**-31, 2**-27}
    assert values["model.grid.gamma.log2"] == {-35, -31, -27}
    assert values["model.grid.sigma"] == {128, 1024}


def test_the_model_is_registered_from_the_ui_and_served(
    client, server, page, model_server, monkeypatch
):
    from mlflow.artifacts import download_artifacts

    run = top_run(client, "compare")
    open_children(page, server, run)
    link = page.get_by_role("link", name="model", exact=True).get_attribute("href")
    page.goto(f"{server.url}/{link}")
    page.get_by_role("button", name="Register model").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox").click()
    page.get_by_text("Create New Model").last.click()
    dialog.get_by_role("textbox", name="Model Name").fill("flowers")
    with page.expect_response(re.compile("model-versions/create")):
        dialog.get_by_role("button", name="Register").click()
    assert client.get_model_version("flowers", "1").status == "READY"

    served = model_server("models:/flowers/1", server)
    rows = json.dumps({"dataframe_records": FLOWERS.to_dict("records")}).encode()
    assert served.post("/invocations", rows) == {
        "predictions": ["setosa", "versicolor", "virginica"]
    }
    uri = f"runs:/{run.info.run_id}/model"
    # MLflow looks for a run's logged model in the global store, even if given another.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
    folder = download_artifacts(uri, dst_path=str(served.path / "copy"))
    example = Path(folder, "serving_input_example.json").read_bytes()
    assert len(served.post("/invocations", example)["predictions"]) == 1


def test_a_run_id_leads_to_a_whole_copy_on_another_machine(
    client, server, module_folder, monkeypatch
):
    from foldpath.tracking.lookup import directory_of

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
    home, aside = module_folder.path / "sweep", module_folder.path / "aside"
    shutil.move(home, aside)
    try:
        copy = directory_of(top_run(client, "widths").info.run_id)
    finally:
        shutil.move(aside, home)
    for name in ("summary.csv", *(f"{job}/metrics.json" for job in range(6))):
        assert (copy / name).read_bytes() == (home / name).read_bytes()
    models = [load_model(folder / "5") for folder in (copy, home)]
    rows = pd.DataFrame({column.name: column.span for column in models[1].schema.columns})
    np.testing.assert_array_equal(*(model.predict(rows) for model in models))
