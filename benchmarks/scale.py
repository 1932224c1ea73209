"""The time and peak memory of the whole default command as a table grows.

Run it as `python -m benchmarks.scale`. It prints a Markdown table: a base table, ten times its
rows, columns and classes, and then a million rows.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.processes import FOLDPATH, command
from benchmarks.race import Answer

SHAPES = [
    "1000x11",
    "10000x11",
    "100000x11",
    "10000x110",
    "100000x110",
    "10000x11x2",
    "100000x11x2",
    "10000x11x20",
    "1000000x11",
    "1000000x11x2",
    "1000000x11x20",
    "1000000x90",
]


def table(n_rows, n_columns=11, n_classes=0):
    """Friedman's function of five numbers, noise with gaps, and a category that matters."""
    rng = np.random.default_rng(n_rows)
    X, kind = rng.random((n_rows, n_columns - 1)), rng.integers(8, size=n_rows)
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
    y += kind / 2 + rng.normal(size=n_rows)
    X[:, 5:][rng.random((n_rows, n_columns - 6)) < 0.02] = np.nan
    frame = pd.DataFrame(X.round(5)).add_prefix("x").assign(kind=np.array(list("abcdefgh"))[kind])
    if n_classes == 2:
        return frame.assign(y=np.where(y > 16, "high", "low"))
    grades = [f"grade {each}" for each in range(n_classes)]
    return frame.assign(y=pd.qcut(y, n_classes, grades) if n_classes else y.round(3))


def read_loss(folder, output):
    return Answer(error=json.loads((folder / "run" / "metrics.json").read_text())["test_loss"])


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, metavar="ROWSxCOLUMNS[xCLASSES]")
    shapes = [[int(size) for size in each.split("x")] for each in parser.parse_args().shapes]
    print("| rows | columns | classes | seconds | peak MB | test loss |\n|--:|--:|--:|--:|--:|--:|")
    for n_rows, n_columns, *classes in shapes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            table(n_rows, n_columns, *classes).to_csv(path, index=False)
            run = command([FOLDPATH, str(path), "hydra.run.dir=run"], read_loss)()
        shape = f"{n_rows:,} | {n_columns:,} | {classes[0] if classes else ''}"
        cells = f"{run.seconds:.1f} | {run.peak_bytes / 1e6:,.0f} | {run.error:.3g}"
        print(f"| {shape} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
