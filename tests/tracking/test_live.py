import math

import numpy as np
import pytest

import foldpath
from foldpath.tracking.live import logging_metrics_to, read_points


def test_outside_a_run_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with logging_metrics_to(tmp_path / "steps"):
        pass
    foldpath.log_metrics({"loss": 1}, 0)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("values", "step"), [({"a": 1}, 0.5), ({"a": "low"}, 1), (0.3, 1)])
def test_a_mistake_shows_in_a_test_as_it_would_in_a_run(values, step):
    with pytest.raises(foldpath.FoldpathError, match="call it as"):
        foldpath.log_metrics(values, step)


def test_each_whole_line_is_read_once(tmp_path):
    with logging_metrics_to(file := tmp_path / "steps"):
        foldpath.log_metrics({"loss": np.float32(0.5)}, np.int64(1))
        [first], offset = read_points(file)
        foldpath.log_metrics({"loss": math.inf}, 2)
    file.write_bytes(file.read_bytes() + b'{"step": 3')
    [second], end = read_points(file, offset)
    assert first[:3] == ("loss", 1, 0.5)
    assert second[1] == 2
    assert math.isnan(second[2])
    assert read_points(file, end) == ([], end)
