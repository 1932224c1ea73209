"""A second command in the directory of a first, which may be stopped at any moment."""

import errno
import json
import os
import random
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from foldpath.cli.main import main
from foldpath.plots.figure import Figure
from foldpath.runs.replacement import locked, working_directory
from foldpath.tracking.run_directory import RunDirectory
from foldpath.tracking.tracker import Tracker, TrackingError

RUN = ("study=errand", "study.drawn=true", "workers=1", "hydra.run.dir=home")
SWEEP = ("-m", "study=errand", "workers=1", "hydra.sweep.dir=home")
# The earlier command, the later one, and the loss, (x - 2)², of each job of the later one.
SCENES = {
    "first run": (None, (*RUN, "study.x=7"), {".": 25}),
    "run over run": ((*RUN, "study.x=5"), (*RUN, "study.x=7"), {".": 25}),
    "first sweep": (None, (*SWEEP, "study.x=7,8"), {"0": 25, "1": 36}),
    "sweep over sweep": ((*SWEEP, "study.x=3,4,5"), (*SWEEP, "study.x=7,8"), {"0": 25, "1": 36}),
}
MINE = ("notes.txt", "tables/mine.csv", "figures/mine.png", "model/card.md", "2/notes.txt")
TABLE = "a,b\n" + "".join(f"{i % 7}.5,{i * i}.25\n" for i in range(30))

# The other threads are idle pools of the numerical libraries.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def _undrawn(monkeypatch):
    """Drawing would be most of the cost, and no test here looks at a figure."""
    monkeypatch.setattr(Figure, "render", lambda figure, kind: figure.title.encode())


def files(folder):
    """The contents of each file that is not hidden."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    shown = {name: path for name, path in paths.items() if "/." not in f"/{name}"}
    return {name: path.read_bytes() for name, path in shown.items() if path.is_file()}


def add_own_files(home, names=MINE):
    for name in names:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(name)
    return {name: name.encode() for name in names}


def is_whole(folder, losses):
    """Whether it holds a finished run or sweep, with exactly these jobs and all their files."""
    found = files(folder)
    finished = {
        Path(name).parent.as_posix()
        for name, text in found.items()
        if name.endswith("run.json") and json.loads(text)["status"] == "finished"
    }
    if finished != {".", *losses} or any(name.endswith("INCOMPLETE") for name in found):
        return False
    needed = ("config.yaml", "report.html", "tracked.json", "metrics.json")
    return (
        all(found.get(Path(run, name).as_posix()) for run in finished for name in needed)
        and {
            job: json.loads((folder / job / "metrics.json").read_text())["test_loss"]
            for job in losses
        }
        == losses
    )


def in_child(work, before_each_change):
    """Do the work in a fork, with a call before each change that it makes to a file."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    numbers, busy, status = count(), False, 70
    changes = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.utime")

    def audit(event, arguments):
        nonlocal busy
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in changes) and not busy and "home" in Path(str(arguments[0])).parts:
            busy = True
            try:
                before_each_change(next(numbers), event, arguments)
            finally:
                busy = False

    try:
        sys.addaudithook(audit)
        status = work()
    finally:
        os._exit(status)


class Scene:
    """A directory with the user's files and perhaps an earlier run, and the command to come."""

    def __init__(self, name, command, root):
        first, self.second, self.losses = SCENES[name]
        self.command, self.home, self.saved = command, root / "home", root / "saved"
        if first:
            assert command(*first).status == 0
        else:
            command(*self.second[:-2], "hydra.run.dir=other")  # so that no fork has to import
        self.mine = add_own_files(self.home, MINE if first else ["notes.txt"])
        self.before, self.replaces = files(self.home), bool(first)
        shutil.copytree(self.home, self.saved)

    def work(self):
        return self.command(*self.second).status

    def restore(self, source):
        shutil.rmtree(self.home)
        shutil.copytree(source, self.home)

    def moments(self):
        """A copy of the directory as a kill would leave it before each change, in order."""
        album = self.home.with_name("album")

        def photograph(number, event, arguments):
            shutil.copytree(self.home, album / f"{2 * number:04}")
            if event == "open" and arguments[2] & os.O_TRUNC:  # opened, but not yet written
                copy = shutil.copytree(self.home, album / f"{2 * number + 1:04}")
                (copy / Path(arguments[0]).absolute().relative_to(self.home)).write_bytes(b"")

        assert in_child(self.work, photograph) == 0
        return sorted(album.iterdir())

    def check_nothing_is_lost(self, folder):
        found = files(folder)
        assert self.mine.items() <= found.items(), folder
        if self.replaces:
            new_is_whole = any(is_whole(f, self.losses) for f in (folder, folder / ".replacement"))
            assert found == self.before or new_is_whole, folder
        elif "run.json" in found and "INCOMPLETE" not in found:
            assert is_whole(folder, self.losses), folder

    def check_the_next_command_can_start(self, folder):
        with locked(home := RunDirectory(folder)):
            if self.replaces:
                assert files(folder) == self.before or is_whole(folder, self.losses), folder
            working_directory(home, None).check_free()
        assert self.mine.items() <= files(folder).items(), folder

    def check_recovery(self, *overrides):
        answer = self.command(*self.second, *overrides)
        assert answer.status == 0, answer.err
        assert is_whole(self.home, self.losses)
        assert self.mine.items() <= files(self.home).items()


@pytest.fixture(
    params=[pytest.param(s, marks=pytest.mark.slow if "sweep" in s else ()) for s in SCENES]
)
def scene(request, command, tmp_path):
    return Scene(request.param, command, tmp_path)


@pytest.mark.slow
def test_no_moment_of_a_command_is_without_the_users_files_and_a_whole_run(scene):
    moments = scene.moments()
    assert len(moments) > 30
    for moment in moments:
        scene.check_nothing_is_lost(moment)
        scene.check_the_next_command_can_start(moment)
    assert is_whole(scene.home, scene.losses)
    assert not list(scene.home.glob(".replacement*"))


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["kill", "ctrl-c", "full disk"])
def test_a_command_stopped_at_many_points_loses_nothing_and_can_be_given_again(scene, stop):
    tally = scene.home.with_name("tally")
    assert in_child(scene.work, lambda number, *_: tally.write_text(str(number))) == 0
    n_changes = int(tally.read_text()) + 1
    for point in random.Random(stop).sample(range(n_changes), 3):

        def strike(number, event, arguments, point=point):
            if stop == "full disk" and number >= point and event == "open":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), arguments[0])
            if stop == "kill" and number == point:
                os.kill(os.getpid(), signal.SIGKILL)
            if stop == "ctrl-c" and number == point:
                raise KeyboardInterrupt

        scene.restore(scene.saved)
        status = in_child(scene.work, strike)
        assert status in {"kill": [-9], "ctrl-c": [130], "full disk": [0, 1]}[stop], point
        scene.check_nothing_is_lost(scene.home)
        scene.check_recovery(f"resume={point % 2 == 0}")


@pytest.mark.slow
def test_resume_installs_a_replacement_that_had_finished(command, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    command(*RUN, "study.x=5")
    with monkeypatch.context() as patch:
        patch.setattr("foldpath.runs.single.install", interrupt)
        assert command(*RUN, "study.x=7").status == 130
    assert "has finished: home\n" in command(*RUN, "study.x=7", "resume=true").out
    assert is_whole(tmp_path / "home", {".": 25})


@pytest.mark.slow
def test_a_second_run_keeps_the_users_files_and_its_own_input(command, tmp_path):
    command(*RUN)
    home = tmp_path / "home"
    mine = add_own_files(home)
    (home / "tables/input.csv").write_text(TABLE)
    assert command("home/tables/input.csv", "--target=b", "study=count", RUN[-1]).status == 0
    found = files(home)
    assert mine.items() <= found.items()
    assert found["tables/input.csv"] == TABLE.encode()
    assert not {"tables/rows.csv", "figures/curve.png"} & found.keys()


@pytest.mark.slow
def test_a_run_does_not_replace_the_table_that_it_reads(command, tmp_path):
    command(*RUN, "study.ballast=30")
    (tmp_path / "home/tables/rows.csv").write_text(TABLE)
    before = files(tmp_path / "home")
    answer = command("home/tables/rows.csv", "--target=b", "study=count", RUN[-1])
    assert "is part of the run that this one would replace" in answer.err
    assert files(tmp_path / "home") == before


@pytest.mark.slow
def test_a_users_file_under_a_name_that_the_new_run_needs_is_kept(command, tmp_path):
    command(*RUN, "study.drawn=false")
    add_own_files(tmp_path / "home", ["figures/curve.png"])
    before = files(tmp_path / "home")
    answer = command(*RUN)
    assert answer.status == 1
    assert "The new results are in home/.replacement" in answer.err
    assert files(tmp_path / "home") == before


@pytest.mark.slow
@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (ValueError, 1)])
@pytest.mark.parametrize("line", [RUN, SWEEP], ids=["run", "sweep"])
def test_a_replacement_that_is_cut_short_keeps_the_earlier_run(
    command, tmp_path, monkeypatch, line, error, status
):
    def stop(**_):
        raise error

    command(*line)
    before = files(tmp_path / "home")
    monkeypatch.setattr(sys.modules["errands"], "Result", stop)
    answer = command(*line, "study.x=4")
    assert answer.status == status
    assert "the earlier run in home is kept" in answer.err
    assert files(tmp_path / "home") == before


@pytest.mark.slow
def test_a_smaller_sweep_leaves_no_job_of_the_larger_but_a_users_copy(command, tmp_path):
    home = tmp_path / "home"
    command(*SWEEP, "study.x=1,2,3,4")
    copy = files(shutil.copytree(home / "3", home / "best"))
    assert command(*SWEEP, "study.x=5,6").status == 0
    assert sorted(path.parent.name for path in home.glob("*/run.json")) == ["0", "1", "best"]
    assert not (home / "3").exists()
    assert files(home / "best") == copy
    assert pd.read_csv(home / "summary.csv")["test_loss"].tolist() == [9, 16]


@pytest.mark.slow
@pytest.mark.parametrize("sweep", [(), ("-m", "seed=0,1")], ids=["run", "sweep"])
def test_a_disk_too_full_for_the_model_promises_no_results(
    command, tmp_path, monkeypatch, capsys, sweep
):
    def no_room(model, folder):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))

    def store_is_full(tracker, method, *_):
        if method == "close":
            raise TrackingError("the store's disk is full")

    monkeypatch.setattr("foldpath.runs.job.save_model", no_room)
    monkeypatch.setattr(Tracker, "ask", store_is_full)
    answer = command("study=tune", "split.folds=2", "workers=1", "hydra.run.dir=home", *sweep)
    assert answer.status == 1
    assert "no space left on device; free some space" in answer.err
    assert "the store's disk is full" in answer.err
    assert "The results are in" not in answer.err
    assert main(["predict", "home", "rows.csv", "-o", "out.csv"]) == 1
    assert (tmp_path / "home/INCOMPLETE").exists()
