"""`hydra/sweeper=optuna`, on a trial whose loss is (x - 2)² + 10 z + seed."""

import pandas as pd
import pytest

from foldpath.config.composer import Composer
from foldpath.runs.sweeps.adaptive import Search, SearchSettings
from foldpath.runs.sweeps.space import Space

SEARCH = ("-m", "study=errand", "hydra/sweeper=optuna", "objective=test_loss", "workers=1")
WIDE = ("study.x=int(interval(0,200))", "study.z=range(0,50,5)", "hydra.sweeper.n_startup_trials=3")


def trials(count, directory="sweep"):
    return f"hydra.sweeper.n_trials={count}", f"hydra.sweep.dir={directory}"


def tried(directory):
    return pd.read_csv(f"{directory}/summary.csv")[["study.x", "study.z"]].to_numpy().tolist()


def searched(lines, loss, count, **changes):
    settings = {"n_trials": count, "n_jobs": 1, "sampler": "tpe", "n_startup_trials": 8, "seed": 0}
    space = Space(Composer().loader, None, lines)
    search, found = Search(space, SearchSettings(**settings | changes)), []
    for _, point in zip(range(count), search.ask([]), strict=False):
        found.append([line.partition("=")[2] for line in space.jobs(point)[0]])
        search.tell(point, loss(*found[-1]))
    return found


def test_the_search_closes_in_and_leaves_where_the_loss_diverges():
    found = searched(["a=interval(0,1)"], lambda a: float("nan" if float(a) > 0.5 else a), 40)
    late = [float(a) for [a] in found[20:]]
    assert sum(a > 0.5 for a in late) <= 4  # chance gives 10
    assert sum(a < 0.1 for a in late) >= 8  # and 2


def test_ranges_mean_what_they_do_in_hydra():
    lines = ["a=tag(log,interval(1e-8,1))", "b=int(interval(1,3))", "c=range(0,10,5)", "d=x,'y z'"]
    a, b, c, d = zip(*searched(lines, lambda *_: 0, 60, sampler="random"), strict=True)
    assert 20 < sum(float(each) < 1e-4 for each in a) < 40
    assert all(1e-8 <= float(each) <= 1 and len(each) < 11 for each in a)
    assert (set(b), set(c), set(d)) == ({"1", "2", "3"}, {"0", "5"}, {"x", "'y z'"})


@pytest.mark.slow
def test_each_setting_is_tried_once_with_every_seed(command):
    answer = command(*SEARCH, "study.x=1,2,4", "seed=0,4", "direction=max", *trials(9))
    assert answer.status == 0, answer.err
    jobs = pd.read_csv("sweep/summary.csv")[["study.x", "seed"]].to_numpy().tolist()
    assert sorted(jobs) == [[x, seed] for x in (1, 2, 4) for seed in (0, 4)]
    assert "x=4 has the highest mean test_loss: 6 ± 2" in answer.out


@pytest.mark.slow
def test_a_resumed_search_goes_on_as_if_it_had_not_stopped(command, tmp_path):
    command(*SEARCH, *WIDE, *trials(10, "whole"))
    (tmp_path / "started").unlink()
    command(*SEARCH, *WIDE, *trials(6))
    assert command(*SEARCH, *WIDE, *trials(10), "resume=true").status == 0
    assert tried("sweep") == tried("whole")
    assert len((tmp_path / "started").read_text().split()) == 10


@pytest.mark.slow
def test_resuming_after_a_failure_redoes_that_job_alone(command, tmp_path, monkeypatch):
    command("study=errand")
    import errands

    calls, result = [], errands.Result

    def second_fails(**fields):
        calls.append(1)
        if len(calls) == 2:
            raise MemoryError
        return result(**fields)

    monkeypatch.setattr(errands, "Result", second_fails)
    assert command(*SEARCH, *WIDE, *trials(8)).status == 1
    before = tried("sweep")
    assert command(*SEARCH, *WIDE, *trials(8), "resume=true").status == 0
    assert (tried("sweep"), len(calls)) == (before, 9)


@pytest.mark.slow
def test_the_search_is_the_same_under_another_launcher(command, folder):
    command(*SEARCH, *WIDE, *trials(8))
    parallel = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "tracking=false")
    folder.run(*SEARCH, *WIDE, *trials(8, "parallel"), *parallel)
    assert tried("parallel") == tried("sweep")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("seed=0,1", "nothing to search"),
        ("study.x=tag(log,interval(0,1))", "must start above 0"),
        ("study.x=interval(2,1)", "is empty"),
        ("study.x=1,2 objective=null", "has no objective"),
        ("study.x=range(50) objective=tset_loss", 'did you mean "test_loss"'),
        ("study.x=1,2 hydra.sweeper.n_trials=0", "hydra.sweeper.n_trials"),
        ("study.xx=1,2", 'did you mean "x"'),
    ],
)
def test_mistakes_are_refused_within_one_batch(command, tmp_path, line, said):
    answer = command(*SEARCH, *line.split())
    assert answer.status == 1
    assert said in answer.err
    assert len(list(tmp_path.rglob("metrics.json"))) <= 5
