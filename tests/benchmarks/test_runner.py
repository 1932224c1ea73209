import os
import sys
from importlib import import_module
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2]))

from benchmarks import runner
from benchmarks.race import Answer, Peer, Race, Row
from benchmarks.table import agreement

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only a forked process sees these rows"),
    pytest.mark.filterwarnings("ignore:This process"),
]


def ours():
    return Answer(3, 2.0, seconds=0.5, peak_bytes=4e6)


def steady():
    tenth = Peer("slow", lambda: Answer(3, 2.0, seconds=3, peak_bytes=9e6), target=100, share=0.1)
    return Race(ours, [Peer("absent", lambda: import_module("no_such_peer")), tenth])


@pytest.fixture
def run(monkeypatch, tmp_path):
    def run(rows, names, resume=False):
        monkeypatch.setattr(runner, "all_rows", lambda: {k: Row("w", v) for k, v in rows.items()})
        sound = runner.run_rows(names, runner.Conditions(), tmp_path, resume)
        return sound, (tmp_path / "wall-threads-1/table.md").read_text("utf-8").splitlines()[2:-2]

    return run


def test_an_absent_peer_leaves_the_others_and_is_no_failure(run):
    sound, (absent, slow) = run({"a": steady}, ["a"])
    assert sound
    assert absent == "| `a`: w | absent | 0.500 |  |  |  | a peer is not installed | 4 |  |"
    assert slow.endswith("| 0.500 | 30.0 | 60.0× | 100× **missed** | yes | 4 | 9 |")


def test_a_row_that_fails_or_crashes_costs_no_other(run):
    rows = {"raises": lambda: 1 / 0, "crashes": lambda: os._exit(1), "steady": steady}
    sound, lines = run(rows, list(rows))
    assert not sound
    assert ["**failed**" in line for line in lines] == [True, True, False, False]


def test_resuming_runs_only_what_went_wrong(run):
    run({"a": steady, "b": lambda: 1 / 0}, ["a", "b"])
    sound, lines = run({"a": lambda: 1 / 0, "b": steady}, ["a", "b"], resume=True)
    assert sound
    assert len(lines) == 4


@pytest.mark.parametrize(
    ("theirs", "verdict"),
    [
        (Answer(4, 2.0), "**no**: chose 3, not 4"),
        (Answer(3, 2.002), "**no**: errors differ by 1e-03"),
        (Answer(3, float("nan")), "**no**: errors differ by nan"),
        (Answer(3, 2 + 2e-8), "yes, to 1e-08"),
        (Answer(), "not compared"),
    ],
)
def test_answers_are_compared(theirs, verdict):
    assert agreement(ours(), theirs, 1e-6) == verdict
