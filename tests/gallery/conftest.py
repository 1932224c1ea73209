import json

import pytest

import foldpath


@pytest.fixture
def study():
    """Run a study with some of its settings changed."""

    def run(name, seed=0, **settings):
        changes = [f"study.{key}={json.dumps(value)}" for key, value in settings.items()]
        return foldpath.run(f"study={name}", "workers=1", f"seed={seed}", *changes)

    return run
