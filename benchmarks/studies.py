"""The time and peak memory of each study as a whole command, with its defaults and a new store.

Run it as `python -m benchmarks.studies`. It prints a Markdown table, the slowest first.
"""

import os
import tempfile
from unittest.mock import patch

from benchmarks.processes import FOLDPATH, command
from foldpath.config.composer import Composer


def main():
    runs = {}
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        runs["`compare`, the first run after a plain `pip install`"] = command([FOLDPATH])()
    for study in Composer().names("study"):
        runs[f"`{study}`"] = command([FOLDPATH, f"study={study}"])()
    print("| study | seconds | peak MB |\n|---|--:|--:|")
    for name, run in sorted(runs.items(), key=lambda each: -each[1].seconds):
        print(f"| {name} | {run.seconds:.1f} | {run.peak_bytes / 1e6:,.0f} |")


if __name__ == "__main__":
    main()
