import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# scikit-learn's trees ask for every core whatever the limit, and a spinning thread holds one.
os.environ["OMP_WAIT_POLICY"] = "passive"
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Looking for garbage among the libraries' objects would take a tenth of the tests' time."""
    gc.freeze()
    gc.set_threshold(100_000, 20, 20)


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tests run side by side, and thread pools that share cores spend their time waiting."""
    import sklearn  # noqa: F401  (loads the pools that are to be limited)

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def own_runs_apart(tmp_path_factory):
    """The record of the user's own runs is in their home, where tests have no business."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def shared_tables():
    """Published tables that are kept beside the checkout, not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "tables"
    if not folder.is_dir():
        pytest.skip("the published tables are not beside the checkout")
    return folder
