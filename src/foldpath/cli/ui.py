"""`foldpath ui`: MLflow's UI on loopback, with a link to the latest runs."""

import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Sequence
from contextlib import suppress

from foldpath.config.parser import Parser
from foldpath.errors import FoldpathError
from foldpath.tracking.address import Address, runs_page
from foldpath.tracking.tracker import tracking

_HOST, _USUAL_PORT = "127.0.0.1", 5000
_START_SECONDS = 180


def main(argv: Sequence[str]) -> int:
    """Serve the UI until interrupted, and return the exit status."""
    parser = Parser("foldpath ui", "Browse the runs of this folder, or of MLFLOW_TRACKING_URI.")
    parser.add_argument("--port", type=int, help=f"by default {_USUAL_PORT}, or else any free one")
    wanted, address = parser.read(argv).port, Address.from_environment()
    address.check()
    if address.file and not address.file.exists():
        raise FoldpathError(f"no {address.file} here; run foldpath ui in the folder of your runs")
    port = 0 if address.is_server else _free_port(wanted)
    with tracking(True) as tracker:
        page = runs_page(tracker.ask("latest_experiment"))
    if address.is_server:
        print(f"The runs are at {str(address).rstrip('/')}{page}")
        return 0
    server = _serve(address, port)
    try:
        _wait_for(server, port, address)
        print(f"The runs are at http://{_HOST}:{port}{page}\nCtrl-C stops the server.", flush=True)
        return server.wait()
    except KeyboardInterrupt:
        return 0
    finally:
        server.terminate()
        server.wait()


def _serve(address: Address, port: int) -> subprocess.Popen[bytes]:
    # In the environment, a password does not show in the list of processes.
    settings = {
        "MLFLOW_BACKEND_STORE_URI": address.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        # Showing runs needs no other program, and a server that finds Docker tidies its containers.
        "PATH": "",
    }
    program = [sys.executable, "-P", "-m", "mlflow"]
    return subprocess.Popen(
        [*program, "ui", f"--host={_HOST}", f"--port={port}", "--workers=1"],
        env=os.environ | settings,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _free_port(wanted: int | None) -> int:
    for port in (_USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError, OverflowError), socket.create_server((_HOST, port)) as listener:
            return listener.getsockname()[1]
    raise FoldpathError(f"port {wanted} is not free; choose another with --port")


def _wait_for(server: subprocess.Popen[bytes], port: int, address: Address) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(f"http://{_HOST}:{port}/health", timeout=5):
            return
        time.sleep(0.2)
    raise FoldpathError(
        f"the server did not start; to see why: mlflow ui --backend-store-uri {address.argument}"
    )
