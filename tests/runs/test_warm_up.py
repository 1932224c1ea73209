import os
import subprocess
import sys

import pytest

from foldpath.config.binding import bind
from foldpath.config.composer import Composer
from foldpath.config.request import compose_request
from foldpath.runs import warm_up


def trial(*overrides):
    composer = Composer()
    return bind(compose_request(composer, composer.compose(overrides)))


@pytest.fixture
def events(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(warm_up, "_marks", lambda: tmp_path / "marks")
    monkeypatch.setattr(warm_up, "_compile", seen.extend)
    monkeypatch.setattr(warm_up, "print_status", lambda _: seen.append("told"))
    return seen


@pytest.mark.slow
def test_a_family_is_compiled_before_its_first_comparison_alone(events):
    first = trial("study.models=[tree]", "workers=2")
    warm_up.before(first)
    warm_up.before(first)
    warm_up.before(trial("study.models=[knn,tree]", "workers=2"))
    assert events == ["told", ("for_regression", "tree"), "told", ("for_regression", "knn")]


def test_one_worker_is_told_why_it_waits_and_does_nothing_twice(events):
    warm_up.before(trial("study.models=[tree]", "workers=1"))
    assert events == ["told"]


def test_nothing_is_done_where_no_mark_can_be_left(events, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(warm_up, "_marks", lambda: tmp_path / "file/marks")
    warm_up.before(trial("study.models=[tree]", "workers=2"))
    assert events == []


@pytest.mark.slow
def test_after_set_up_the_default_command_compiles_nothing(tmp_path):
    cache = tmp_path / "cache"
    options = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(cache)}, "check": True}
    subprocess.run([sys.executable, "-m", "foldpath.runs.warm_up"], **options)
    compiled = set(cache.rglob("*.nbc"))
    command = "from foldpath.cli.main import main; raise SystemExit(main())"
    subprocess.run([sys.executable, "-c", command, "tracking=false"], **options)
    assert compiled
    assert set(cache.rglob("*.nbc")) == compiled
