"""The time and peak memory of the whole default command as a table grows.

Run it as `python -m benchmarks.scale`. It prints a Markdown table.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.processes import FOLDPATH, command
from benchmarks.race import Answer


def table(n_rows, classes):
    """Friedman's function of five numbers, five of noise with gaps, and a category that matters."""
    rng = np.random.default_rng(n_rows)
    X, kind = rng.random((n_rows, 10)), rng.integers(8, size=n_rows)
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + X[:, 3:5] @ [10, 5]
    y += kind / 2 + rng.normal(size=n_rows)
    X[:, 5:][rng.random((n_rows, 5)) < 0.02] = np.nan
    frame = pd.DataFrame(X.round(5)).add_prefix("x").assign(kind=np.array(list("abcdefgh"))[kind])
    return frame.assign(y=np.where(y > 16, "high", "low") if classes else y.round(3))


def read_loss(folder, output):
    return Answer(error=json.loads((folder / "run" / "metrics.json").read_text())["test_loss"])


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[1_000, 10_000, 100_000, 1_000_000])
    sizes = parser.parse_args().rows
    print("| task | rows | seconds | peak MB | test loss |\n|---|--:|--:|--:|--:|")
    for task in ("regression", "two classes"):
        for n_rows in sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "table.csv")
                table(n_rows, task != "regression").to_csv(path, index=False)
                run = command([FOLDPATH, str(path), "hydra.run.dir=run"], read_loss)()
            cells = f"{run.seconds:.1f} | {run.peak_bytes / 1e6:,.0f} | {run.error:.3g}"
            print(f"| {task} | {n_rows:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
