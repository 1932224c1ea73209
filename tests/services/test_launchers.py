"""Every launcher gives the same numbers, and survives a job that fails."""

import os
import secrets
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.services

SWEEP = ("-m", "study=tune", "model=kernel_ridge", "seed=0,1", "tracking=false")
ERRANDS = ("-m", "study=errand", "study.x=1,2,3,4", "study.fails=[3]", "study.dies=[1]")

# Ray asks cloud metadata addresses about its host, so it gets a network of loopback alone. All of
# its processes end with the first one of their PID namespace. The head has no core to run jobs on.
ISOLATED = ("unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
CLUSTER = """
ip link set lo up
small="--object-store-memory=100000000 --disable-usage-stats"
ray start --head --node-ip-address=127.0.0.2 --port=6379 --num-cpus=0 $small \\
    --include-dashboard=false --temp-dir="$RAY_TMPDIR"
ray start --address=127.0.0.2:6379 --node-ip-address=127.0.0.3 --num-cpus=2 $small
"$@" hydra.launcher.ray.init.address=127.0.0.2:6379
"""


@pytest.fixture(params=["joblib", "submitit_local", pytest.param("ray", marks=pytest.mark.ray)])
def launch(request, folder):
    launcher, prefix = f"hydra/launcher={request.param}", ()
    with tempfile.TemporaryDirectory() as short:  # the path of a socket must be short
        if request.param == "ray":
            prefix = (*ISOLATED, "sh", "-ec", CLUSTER, "sh")
            path = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"
            folder.environment |= {"PATH": path, "RAY_TMPDIR": short}
            folder.environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}

        def launch(*sweep, status=0):
            folder.run(*sweep, launcher, "hydra.sweep.dir=sweep", prefix=prefix, status=status)
            return folder.path / "sweep"

        yield launch


@pytest.fixture(scope="module")
def in_one_process(module_folder):
    module_folder.run(*SWEEP, "hydra.sweep.dir=sweep")
    return module_folder.path / "sweep"


def test_the_numbers_are_the_same_to_the_last_digit(launch, in_one_process):
    def numbers(sweep):
        files = [*sweep.rglob("*.csv"), *sweep.rglob("metrics.json")]
        return {path.relative_to(sweep): path.read_text() for path in files}

    expected = numbers(in_one_process)
    assert expected[Path("0/metrics.json")] != expected[Path("1/metrics.json")]
    assert numbers(launch(*SWEEP)) == expected


def test_jobs_keep_to_one_core_and_a_failure_stops_no_other(launch, folder):
    summary = pd.read_csv(launch(*ERRANDS, status=1) / "summary.csv").set_index("study.x")
    assert summary["status"].tolist() == ["failed", "finished", "failed", "finished"]
    assert "its process died" in summary.loc[1, "error"]
    assert summary.loc[3, "error"] == "ZeroDivisionError: x is 3"
    assert summary.loc[[2, 4], ["workers", "threads"]].to_numpy().tolist() == [[1, 1], [1, 1]]
    assert [status for _, status in folder.statuses()] == ["FAILED", "FINISHED"] * 2
    assert folder.started().count(1) == 2
