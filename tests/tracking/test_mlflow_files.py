"""A model folder installs from what it carries, and never asks an index for a name it lacks."""

import base64
import csv
import hashlib
import json
from importlib.metadata import PathDistribution, requires, version
from zipfile import Path as ZipPath
from zipfile import ZipFile

import pytest
import yaml

from foldpath.tracking.saved_model import mlflow_files
from foldpath.tracking.saved_model.mlflow_files import write_mlflow_files


def requirements(folder, *packages):
    write_mlflow_files(folder, packages, 2)
    return (folder / "requirements.txt").read_text().splitlines()


def test_foldpath_is_installed_from_a_whole_wheel_in_the_folder(tmp_path):
    wheel, *others = requirements(tmp_path)
    assert not any("foldpath" in line for line in others)
    conda = yaml.safe_load((tmp_path / "conda.yaml").read_text())
    assert conda["dependencies"][-1] == {"pip": [wheel, *others]}
    with ZipFile(tmp_path / wheel) as archive:
        names = set(archive.namelist())
        info = next(name for name in names if name.endswith("/RECORD")).removesuffix("RECORD")
        carried = PathDistribution(ZipPath(archive, info))
        assert wheel == f"./foldpath-{carried.version}-py3-none-any.whl"
        assert carried.requires == requires("foldpath")
        assert carried.entry_points.names == {"foldpath"}
        record = list(csv.reader(carried.read_text("RECORD").splitlines()))
        assert {row[0] for row in record} == names
        for path, digest, _ in record[:-1]:
            found = base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=")
            assert found == hashlib.sha256(archive.read(path)).digest()
    assert {"foldpath/tracking/store.py", "foldpath/conf/model/ridge.yaml"} < names
    assert not any(name.endswith((".pyc", ".nbi")) for name in names)


def test_an_estimators_packages_are_listed_by_distribution(tmp_path):
    lines = requirements(tmp_path, "yaml", "functools", "sklearn", "shrunk")
    assert f"pyyaml=={version('pyyaml')}" in map(str.lower, lines)
    assert f"scikit-learn=={version('scikit-learn')}" in lines
    assert [line.split()[1] for line in lines if line.startswith("#")] == ["shrunk"]


@pytest.mark.parametrize(
    ("name", "origin", "line"),
    [
        (
            "by_git",
            {"url": "https://u:secret@example.com/r", "vcs_info": {"vcs": "git", "commit_id": "a"}},
            "by_git @ git+https://example.com/r@a",
        ),
        (
            "by_ssh",
            {"url": "ssh://git@example.com/r", "vcs_info": {"vcs": "git", "commit_id": "a"}},
            "by_ssh @ git+ssh://git@example.com/r@a",
        ),
        (
            "by_url",
            {"url": "https://secret@example.com/a.whl?token=secret", "archive_info": {}},
            "by_url @ https://example.com/a.whl",
        ),
        (
            "by_path",
            {"url": "file:///secret", "dir_info": {"editable": True}},
            "# by_path 1.0 was installed from a local path: install it likewise",
        ),
    ],
)
def test_a_package_from_no_index_is_not_pinned_by_name(name, origin, line, tmp_path, monkeypatch):
    (info := tmp_path / f"{name}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.4\nName: {name}\nVersion: 1.0\n")
    (info / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(mlflow_files, "_installed", lambda: {name: [name]})
    lines = requirements(tmp_path, name)
    assert [each for each in lines if name in each] == [line]


def test_models_share_one_wheel_unless_it_was_changed_or_removed(tmp_path):
    def wheel(name):
        (folder := tmp_path / name).mkdir()
        return folder / requirements(folder)[0]

    first, second = wheel("first"), wheel("second")
    content = first.read_bytes()
    assert first.samefile(second)
    second.write_bytes(b"")
    third = wheel("third")
    assert third.read_bytes() == content
    third.unlink()
    assert wheel("fourth").read_bytes() == content
