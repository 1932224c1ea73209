from pathlib import Path as File

import pytest
from sklearn.linear_model import Ridge

from foldpath import Path, register_path
from foldpath.selection import path, paths
from foldpath.selection.refit import RefitPath


def test_a_built_in_path_is_in_a_file_that_names_its_estimator():
    """That is how it is found without importing them all."""
    for estimator_type, path_type in path.registered_paths().items():
        if path_type.__module__.startswith(paths.__name__):
            file = File(paths.__path__[0], path_type.__module__.rpartition(".")[2] + ".py")
            assert estimator_type.__name__ in file.read_text("utf-8")


def test_a_users_path_outlasts_a_built_in_one_that_loads_later(monkeypatch):
    built_in = path.path_for(Ridge)
    monkeypatch.setattr(path, "_registered", {})
    mine = register_path(Ridge)(type("Mine", (RefitPath,), {"__module__": "mine"}))
    register_path(Ridge)(built_in)
    assert path.path_for(Ridge) is mine


def test_a_path_must_name_what_it_sweeps():
    with pytest.raises(TypeError, match="sweeps"):
        register_path(Ridge)(type("Vague", (Path,), {}))
