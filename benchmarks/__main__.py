"""Time foldpath beside its peers, and print a Markdown table.

Each row is saved as it finishes, and table.md beside it holds the latest run of every row. The exit
status is 1 if a row fails or a peer disagrees. A missed target or an absent peer is only reported.
"""

import argparse
import os
import sys
from fnmatch import filter as matching
from pathlib import Path


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    # The libraries read these when they load, here and in any process that a row starts.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(options.threads)
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

    from benchmarks.race import all_rows
    from benchmarks.runner import Conditions, run_rows
    from foldpath.errors import unknown_name

    rows, chosen = all_rows(), {}
    for pattern in options.rows or ["*"]:
        if not (names := matching(rows, pattern)):
            parser.error(str(unknown_name("row", pattern, rows)))
        chosen.update({name: rows[name] for name in names})
    if options.list:
        print("\n".join(f"{name:28}{row.work}" for name, row in chosen.items()))
        return 0
    conditions = Conditions(options.cpu, options.threads, options.repeats, options.budget)
    return 0 if run_rows(list(chosen), conditions, options.save, options.resume) else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="names or patterns (default: all)")
    add("--list", action="store_true", help="list the rows and stop")
    add("--threads", type=int, default=1, help="for BLAS and OpenMP (default: 1)")
    add("--repeats", type=int, default=5, help="runs of each (default: 5)")
    add("--budget", type=float, default=6, help="seconds of repeats for each (default: 6)")
    add("--cpu", action="store_true", help="count CPU time, on a busy machine")
    add(
        "--save",
        type=Path,
        default=Path("outputs/benchmark"),
        metavar="FOLDER",
        help="where the rows are saved (default: %(default)s)",
    )
    add("--resume", action="store_true", help="take rows from there, unless they went wrong")
    return parser


if __name__ == "__main__":
    sys.exit(main())
