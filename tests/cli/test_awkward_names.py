"""Names and labels that mean something to HTML, Hydra, a spreadsheet, rich or matplotlib."""

import csv
import html
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf

pytestmark = pytest.mark.slow

NAMES = ["<script>", "=SUM(A1)", "Price ($) per $m", "[bold]", "${x}", "Größe"]
TARGET = " ".join(NAMES)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder in which a model was chosen and used, and what the terminal showed."""
    folder, rng = tmp_path_factory.mktemp("awkward"), np.random.default_rng(0)
    codes = np.arange(90) % 6
    table = pd.DataFrame(rng.normal(size=(90, 6)) + 4 * np.eye(6)[codes], columns=NAMES)
    table["${kind}"], table["${drop}"] = rng.choice(NAMES, 90), 1
    table[TARGET] = np.array(NAMES)[codes]
    table.to_csv(folder / "${x} [bold].csv", index=False)
    main = [sys.executable, "-c", "from foldpath.cli.main import main; raise SystemExit(main())"]
    options = ["study.models=[logistic]", "split.folds=3", "workers=1", "formats=[svg]"]
    said = ""
    for arguments in (
        ["${x} [bold].csv", "--target", TARGET, "--drop", "${drop}", *options, "hydra.run.dir=run"],
        ["predict", "run", "${x} [bold].csv", "--output", "[bold].csv"],
    ):
        done = subprocess.run(
            [*main, *arguments],
            cwd=folder,
            env={**os.environ, "COLUMNS": "400"},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        said += done.stdout + done.stderr
    return folder, said


def test_in_the_terminal(run):
    assert all(text in run[1] for text in (TARGET, "${x} [bold].csv", "to [bold].csv"))


def test_in_the_report(run):
    page = (run[0] / "run" / "report.html").read_text("utf-8")
    assert "<script" not in page
    assert html.escape(TARGET) in page


def test_in_the_figures(run):
    drawn = "".join(path.read_text("utf-8") for path in (run[0] / "run" / "figures").glob("*.svg"))
    assert "<script" not in drawn
    assert all(html.escape(name) in drawn for name in NAMES)


def test_in_csv_files(run):
    for path in [*(run[0] / "run" / "tables").glob("*.csv"), run[0] / "[bold].csv"]:
        with path.open(encoding="utf-8", newline="") as file:
            assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)
    predicted = pd.read_csv(run[0] / "[bold].csv")["prediction"]
    assert set(predicted.str.removeprefix("'")) == set(NAMES)


def test_in_the_config(run):
    data = OmegaConf.to_container(OmegaConf.load(run[0] / "run" / "config.yaml").data, resolve=True)
    assert (data["target"], data["drop"]) == (TARGET, ["${drop}"])


def test_in_mlflow(run):
    import mlflow

    client = mlflow.MlflowClient(f"sqlite:///{run[0] / 'mlflow.db'}")
    runs = client.search_runs([each.experiment_id for each in client.search_experiments()])
    assert TARGET in [each.data.params.get("data.target") for each in runs]
    model = mlflow.pyfunc.load_model(run[0] / "run" / "model")
    assert set(model.predict(pd.read_csv(run[0] / "${x} [bold].csv"))) == set(NAMES)
