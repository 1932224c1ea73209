import importlib
import os
import subprocess
import sys
import time

import pytest

from foldpath.runs.provenance import checkout
from foldpath.runs.provenance.checkout import checkout_of
from foldpath.runs.provenance.code import Module, changed_modules, imported_modules


@pytest.fixture
def source(tmp_path, monkeypatch):
    (tmp_path / "a/lab").mkdir(parents=True)
    (tmp_path / "a/lab/__init__.py").touch()
    (file := tmp_path / "a/lab/fits.py").write_text("X = 1\n")
    monkeypatch.syspath_prepend(tmp_path / "a")
    yield file
    for name in ("lab", "lab.fits"):
        sys.modules.pop(name, None)


def digests(since=None):
    return {m.name: m.digest for m in imported_modules("lab.fits.trial", since) if "lab" in m.name}


def test_libraries_are_not_the_users_code(source):
    importlib.import_module("lab.fits")
    names = {module.name.partition(".")[0] for module in imported_modules("foldpath.trials.tune")}
    assert "lab" in names
    assert not names & {"foldpath", "numpy", "json", "pytest", "__main__"}


def test_the_hash_is_of_the_code_that_runs_and_not_of_a_later_edit(source):
    module = importlib.import_module("lab.fits")
    before = digests()
    source.write_text("X = 22\n")
    assert digests() == before
    assert changed_modules(before, {}) == ["lab.fits"]
    importlib.reload(module)
    assert changed_modules(digests(), {}) == []


def test_a_module_that_was_imported_and_edited_during_the_job_matches_nothing(source):
    importlib.import_module("lab.fits")
    os.utime(source.parent / "__init__.py", (0, 0))
    assert changed_modules(digests(since=time.time() - 3600), {}) == ["lab.fits"]


def test_moving_a_project_or_changing_its_line_ends_changes_no_code(source, tmp_path, monkeypatch):
    importlib.import_module("lab.fits")
    before = digests()
    del sys.modules["lab"], sys.modules["lab.fits"]
    source.write_bytes(b"X = 1\r\n")
    (tmp_path / "a").rename(tmp_path / "b")
    assert changed_modules(before, {"lab.fits": str(source)}) == ["lab", "lab.fits"]
    monkeypatch.syspath_prepend(tmp_path / "b")
    assert changed_modules(before, {"lab.fits": str(source)}) == []
    assert "lab" not in sys.modules


def test_the_diff_has_new_modules_and_names_one_that_is_too_large(tmp_path):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    for command in (["init"], ["commit", "--allow-empty", "-m", "Start"]):
        subprocess.run(["git", *identity, *command, "-q"], cwd=tmp_path, check=True)
    (tmp_path / "table.py").write_text("#" * checkout.MOST_DIFF_BYTES)
    (tmp_path / "größe.py").write_text("X = 1\n")
    found = checkout_of(tmp_path, tuple(Module(f.stem, f, "") for f in tmp_path.glob("*.py")))
    assert found.diff.startswith(b"# The changes to table.py are too large")
    (tmp_path / "größe.py").unlink()
    subprocess.run(["git", "apply"], input=found.diff, cwd=tmp_path, check=True)
    assert (tmp_path / "größe.py").read_text() == "X = 1\n"


def test_there_is_no_commit_without_git(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert checkout_of(tmp_path, ()).commit == ""
