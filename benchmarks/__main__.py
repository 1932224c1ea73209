"""Time foldpath beside its peers, and print a Markdown table.

The exit status is 1 if a row fails or a peer disagrees. A missed target is only reported.
"""

import argparse
import os
import sys
import time
import traceback
from fnmatch import filter as matching


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="names or patterns (default: all)")
    parser.add_argument("--list", action="store_true", help="list the rows and stop")
    parser.add_argument("--threads", type=int, default=1, help="for BLAS and OpenMP (default: 1)")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each (default: 5)")
    parser.add_argument(
        "--budget", type=float, default=15, help="seconds of repeats for each (default: 15)"
    )
    parser.add_argument(
        "--cpu", action="store_true", help="count this process's CPU time, on a busy machine"
    )
    options = parser.parse_args()
    # The libraries read these when they load, here and in any process that a row starts.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(options.threads)
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

    from benchmarks import table
    from benchmarks.measure import measure
    from benchmarks.race import all_rows
    from foldpath.errors import unknown_name

    rows, chosen = all_rows(), {}
    for pattern in options.rows or ["*"]:
        if not (names := matching(rows, pattern)):
            parser.error(str(unknown_name("row", pattern, rows)))
        chosen.update({name: rows[name] for name in names})
    if options.list:
        print("\n".join(f"{name:28}{row.work}" for name, row in chosen.items()))
        return 0
    clock = time.process_time if options.cpu else time.perf_counter
    print(table.HEADER, flush=True)
    failed = False
    for name, row in chosen.items():
        try:
            race = row.prepare()
            timings = measure(race, clock, options.repeats, options.budget)
        except Exception:
            print(f"row {name} failed:\n{traceback.format_exc()}", file=sys.stderr)
            failed = True
            continue
        for line in table.lines(row.work, race.peers, timings):
            print(line, flush=True)
            failed |= table.DISAGREES in line
    print("\n" + table.hardware(options.threads, "CPU" if options.cpu else "wall"))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
