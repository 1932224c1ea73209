"""Trouble with the terminal or a pipe costs nothing but the output."""

import os
import signal

import pytest

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.slow
@pytest.mark.parametrize("sweep", [(), ("-m", "seed=0,1")], ids=["run", "sweep"])
def test_a_reader_that_has_gone_as_head_does(folder, sweep):
    reader, writer = os.pipe()
    os.close(reader)
    process = folder.start("study=errand", "workers=1", *sweep, stdout=writer)
    os.close(writer)
    assert process.wait() == 0
    assert {run.status for run in folder.runs(None)} == {"FINISHED"}
    assert len(folder.runs()) == max(1, len(sweep))
    assert not list(folder.path.rglob("INCOMPLETE"))


@pytest.mark.slow
def test_an_ascii_locale(folder):
    (folder.path / "study").mkdir()
    study = "# @package _global_\ndefaults: [errand, _self_]\nstudy: {label: Größe ± 1}\n"
    (folder.path / "study/sized.yaml").write_text(study, encoding="utf-8")
    folder.environment |= ASCII
    own = f"hydra.searchpath=[file://{folder.path}]"
    said = folder.run("study=sized", own, "tracking=false", "hydra.run.dir=run")
    assert "x is 1. Gr??e ? 1" in said
    assert "Größe ± 1" in (folder.path / "run/report.html").read_text(encoding="utf-8")
    assert "Report: again" in folder.run("rerun", "run", "hydra.run.dir=again")


@pytest.mark.slow
def test_a_closed_terminal_interrupts(folder):
    process = folder.start("study=errand", "study.waits=[1]")
    folder.until(folder.started)
    folder.kill(process, signal.SIGHUP)
    folder.finish(process, 130)
    assert [run.status for run in folder.runs()] == ["KILLED"]
