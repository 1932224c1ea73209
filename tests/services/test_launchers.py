"""Every launcher, and one job spread over Ray, gives the same numbers and survives a failure."""

import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.services

SWEEP = ("-m", "study=tune", "model=kernel_ridge", "seed=0,1", "tracking=false")
ERRANDS = ("-m", "study=errand", "study.x=1,2,3,4", "study.fails=[3]", "study.dies=[1]")

# Ray asks cloud metadata addresses about its host, so it gets a network of loopback alone. All of
# its processes end with the first one of their PID namespace.
ISOLATED = ("unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
CLUSTER = """
ip link set lo up
small="--object-store-memory=100000000 --disable-usage-stats"
ray start --head --node-ip-address=127.0.0.2 --port=6379 --num-cpus={head} $small \\
    --include-dashboard=false --temp-dir="$RAY_TMPDIR"
ray start --address=127.0.0.2:6379 --node-ip-address=127.0.0.3 --num-cpus={worker} $small
"$@"
"""
HEAD = "127.0.0.2:6379"


def on_ray(head, worker):
    """The prefix that runs a command beside two Ray nodes with these numbers of cores."""
    return (*ISOLATED, "sh", "-ec", CLUSTER.format(head=head, worker=worker), "sh")


@pytest.fixture
def ray_environment():
    with tempfile.TemporaryDirectory() as short:  # the path of a socket must be short
        yield {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin",
            "RAY_TMPDIR": short,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        }


@pytest.fixture(params=["joblib", "submitit_local", pytest.param("ray", marks=pytest.mark.ray)])
def launch(request, folder):
    launcher, prefix = [f"hydra/launcher={request.param}"], ()
    if request.param == "ray":
        launcher.append(f"hydra.launcher.ray.init.address={HEAD}")
        prefix = on_ray(head=0, worker=2)
        folder.environment |= request.getfixturevalue("ray_environment")

    def launch(*sweep, status=0):
        folder.run(*sweep, *launcher, "hydra.sweep.dir=sweep", prefix=prefix, status=status)
        return folder.path / "sweep"

    return launch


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


@pytest.mark.ray
def test_one_job_spreads_over_two_ray_nodes(ray_environment, tmp_path):
    script = Path(__file__).with_name("one_job_on_ray.py")
    done = subprocess.run(
        [*on_ray(head=1, worker=1), sys.executable, script],
        env=os.environ | ray_environment | {"RAY_ADDRESS": HEAD},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
