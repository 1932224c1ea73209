"""Write `runs.tar.xz`: a run directory of each family and task, with its own predictions.

Run it with the Python of a foldpath that writes format 1 (commit b168d9a, scikit-learn 1.9.1).
"""

import json
import os
import tarfile
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from foldpath.cli.main import main

TARGETS = {"price": "regressor", "dear": "classifier", "band": "classifier"}
TREES = {"n_estimators": [3]}
OWN = {  # scikit-learn's estimators as a user's families: class, fixed parameters, grid
    "svr": ("svm.SVR", {"epsilon": 0.5}, {"C": [1, 10]}),
    "bagged_trees": ("ensemble.Bagging*", {}, TREES),
    "extra_trees": ("ensemble.ExtraTrees*", {}, TREES),
    "gradient_boosting": ("ensemble.GradientBoosting*", {}, TREES),
    "ada_boost": ("ensemble.AdaBoost*", {}, TREES),
    "decision_tree": ("tree.DecisionTree*", {}, {"max_depth": [3]}),
    "histogram": ("ensemble.HistGradientBoosting*", {"min_samples_leaf": 4}, {"max_iter": [3]}),
    "kd_tree": ("neighbors.KNeighbors*", {"algorithm": "kd_tree"}, {"leaf_size": [4]}),
    "ball_tree": ("neighbors.KNeighbors*", {"algorithm": "ball_tree"}, {"leaf_size": [4]}),
    "logistic_regression": ("linear_model.LogisticRegression", {}, {"C": [0.5]}),
    "raw_forest": ("ensemble.RandomForest*", {}, TREES),
}
GRIDS = {
    "boosting": "n_estimators=[4]",
    "forest": "n_estimators=[4]",
    "knn": "n_neighbors=[3]",
    "polynomial": "degree=[2]",
    "sine": "degree=[2]",
    "tree": "max_depth=[3]",
}


def table(n_rows, rng):
    size = rng.uniform(0, 1, n_rows).round(3)
    colour = rng.choice(["red", "blue", "green", None], n_rows)
    age = rng.normal(0, 1, n_rows).round(2)
    price = (3 * size + (colour == "red") - age / 2 + rng.normal(0, 0.2, n_rows)).round(3)
    return pd.DataFrame(
        {
            "size": np.where(np.arange(n_rows) % 7, size, np.nan),
            "age": age,
            "colour": colour,
            "sold": pd.to_datetime(rng.integers(19_000, 19_300, n_rows), unit="D"),
            "price": price,
            "dear": np.where(price > 1.8, "yes", "no"),
            "band": np.array(["low", "middle", "high"])[np.digitize(price, [1.3, 2.3])],
        }
    )


def own_family(name, target, fixed, grid):
    family = {"name": name, "grid": grid, "encoding": "none" if name == "raw_forest" else "scaled"}
    tasks = {"svr": ["regressor"], "logistic_regression": ["classifier"]}
    for task in tasks.get(name, ["regressor", "classifier"]):
        family[task] = {"_target_": "sklearn." + target.replace("*", task.title()), **fixed}
    return family


def foldpath(*words):
    assert main(words) == 0, words


def run(name, target, *settings):
    dropped = [word for other in TARGETS if other != target for word in ("--drop", other)]
    fixed = ["data.time=false", "data.group=false", "split.folds=2", "workers=1", "tracking=false"]
    folder = Path("runs", f"{name}-{target}")
    flags = ["--config-dir", "lab", "train.csv", "--target", target, *dropped]
    foldpath(*flags, *fixed, *settings, "formats=[svg]", f"hydra.run.dir={folder}")
    foldpath("predict", str(folder), "runs/rows.csv", "--output", str(folder / "expected.csv"))


def write_runs():
    rng = np.random.default_rng(0)
    Path("lab/model").mkdir(parents=True)
    Path("runs").mkdir()
    table(72, rng).to_csv("train.csv", index=False)
    table(24, rng).drop(columns=list(TARGETS)).to_csv("runs/rows.csv", index=False)
    families = [
        yaml.safe_load(each.read_text("utf-8"))
        for each in (files("foldpath.conf") / "model").iterdir()
    ]
    for name, described in OWN.items():
        families.append(own_family(name, *described))
        Path(f"lab/model/{name}.yaml").write_text(json.dumps(families[-1]))
    for family in families:
        name = family["name"]
        grid = [f"model.grid.{GRIDS[name]}"] if name in GRIDS else []
        for target, task in TARGETS.items():
            if task in family and (name, target) != ("svm", "band"):
                run(name, target, "study=tune", f"model={name}", *grid)
    run("compare", "price", "study.models=[linear,ridge]", "study.explain=false")


def portable(member):
    """Leave out what is large, and who made the runs."""
    if Path(member.name).name in ("figures", "report.html", ".hydra"):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name("runs.tar.xz")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_runs()
        for file in (*Path("runs").glob("*/*.json"), *Path("runs").glob("*/*.yaml")):
            file.write_text(file.read_text().replace(scratch, "/runs"))
        with tarfile.open(archive, "w:xz") as tar:
            tar.add("runs", filter=portable)
