"""Run by `test_launchers.py`, beside two Ray nodes of one core each."""

import os

import pandas as pd
import pytest
import ray

import foldpath
from foldpath import parallel, progress

FOLDS = ("data=iris", "study.models=[logistic,tree]", "split.folds=4")
REPETITIONS = ("study=simulate", "study.runs=200")

parallel._WORTH_SPAWNING = 0
expected = {study: foldpath.run(*study, "workers=1") for study in (FOLDS, REPETITIONS)}
remote_maps, steps = [], []
map_pickled = parallel._map_pickled
parallel._map_pickled = lambda *arguments: remote_maps.append(1) or map_pickled(*arguments)

with parallel.using_workers("ray"):
    with progress.listening(lambda _, done, total: steps.append(done)):
        nodes = parallel.map_tasks(lambda _: ray.get_runtime_context().get_node_id(), range(5), "")
    assert set(nodes[1:]) == {node["NodeID"] for node in ray.nodes()}
    assert len(ray.nodes()) == 2
    assert sorted(set(steps)) == [0, 1, 2, 3, 4, 5]

    for study, alone in expected.items():
        remote_maps.clear()
        spread = foldpath.run(*study)
        assert remote_maps
        assert spread.metrics == alone.metrics
        for name, table in alone.tables.items():
            pd.testing.assert_frame_equal(spread.tables[name], table, check_exact=True)

    with pytest.raises(ZeroDivisionError):
        parallel.map_tasks(lambda item: 1 / (item - 2), range(4), "")
    with pytest.raises(foldpath.FoldpathError, match="worker process died"):
        parallel.map_tasks(lambda item: item and os._exit(9), range(4), "")
