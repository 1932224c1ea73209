import pytest
from sklearn.linear_model import Ridge

from foldpath import Path, paths, register_path
from foldpath.engine import path
from foldpath.engine.refit import RefitPath


def test_the_table_of_paths_lists_what_each_module_registers():
    registered = {
        (path_type.__module__.removeprefix("foldpath.paths."), estimator_type.__name__)
        for estimator_type, path_type in path.registered_paths().items()
        if path_type.__module__.startswith("foldpath.paths.")
    }
    assert registered == {
        (module, name) for module in paths.MODULES for name in paths.MODULES[module]
    }


def test_a_users_path_outlasts_a_built_in_one_that_loads_later(monkeypatch):
    built_in = path.path_for(Ridge)
    monkeypatch.setattr(path, "_registered", {})
    mine = register_path(Ridge)(type("Mine", (RefitPath,), {"__module__": "mine"}))
    register_path(Ridge)(built_in)
    assert path.path_for(Ridge) is mine


def test_a_path_must_name_what_it_sweeps():
    with pytest.raises(TypeError, match="sweeps"):
        register_path(Ridge)(type("Vague", (Path,), {}))
