"""Real file systems that are full or read-only, each in a mount namespace of its own."""

import pytest

pytestmark = pytest.mark.services


def on_disk(folder, options, *arguments, place="."):
    """Run in `place` with a new file system at disk/, then list what is marked incomplete."""
    (folder.path / "disk").mkdir()
    script = f"""
    mount -t tmpfs -o {options} tmpfs disk && cd {place} || exit 2
    "$@"; status=$?
    find . -name INCOMPLETE; exit $status
    """
    return folder.run(*arguments, prefix=("unshare", "--mount", "sh", "-c", script, "sh"), status=1)


@pytest.mark.parametrize("arguments", [(), ("-m", "seed=0,1")], ids=["run", "sweep"])
def test_a_read_only_folder(folder, arguments):
    output = on_disk(folder, "ro", "study=errand", *arguments, place="disk")
    assert "read-only file system" in output.lower()
    assert output.count("\n") == 1
    assert folder.started() == []


def test_a_disk_that_fills_with_results(folder):
    output = on_disk(
        folder, "size=200k", "study=errand", "study.ballast=100000", "hydra.run.dir=disk/run"
    )
    assert "no space left on device; free some space" in output
    assert "./disk/run/INCOMPLETE" in output
    assert [run.status for run in folder.runs()] in (["FAILED"], ["KILLED"])


def test_a_disk_too_small_for_the_store(folder):
    output = on_disk(folder, "size=200k", "study=errand", "hydra.run.dir=run", place="disk")
    assert "disk is full" in output
    assert "The results are in run" in output
    assert "INCOMPLETE" not in output
