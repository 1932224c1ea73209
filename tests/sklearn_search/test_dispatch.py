import os
import time

import pytest
from sklearn import config_context, get_config

from foldpath.sklearn_search import dispatch


def run(seconds):
    def work(task):
        time.sleep(seconds)
        return task, os.getpid() == parent, get_config()["working_memory"]

    parent = os.getpid()
    with config_context(working_memory=7):
        return dispatch.run_tasks(work, [0, 1, 2], 2, "all")


def test_brief_work_starts_no_process(monkeypatch):
    monkeypatch.setattr(dispatch, "_START_SECONDS", 1000)
    assert run(0) == [(0, True, 7), (1, True, 7), (2, True, 7)]


@pytest.mark.slow
def test_long_work_goes_to_processes(monkeypatch):
    monkeypatch.setattr(dispatch, "_START_SECONDS", 0.01)
    assert run(0.05) == [(0, True, 7), (1, False, 7), (2, False, 7)]
