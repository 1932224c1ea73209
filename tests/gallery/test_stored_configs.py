from pathlib import Path

import pytest
import yaml

from foldpath.config.binding import bind
from foldpath.config.request import compose_request
from foldpath.config.stored import composer_of, read_config

TEXT = Path(__file__).with_name("configs_0.1.0.yaml").read_text(encoding="utf-8")
STORED = {config["study"]["name"]: config for config in yaml.safe_load_all(TEXT)}


@pytest.mark.parametrize("name", STORED)
def test_a_config_stored_by_the_first_release_binds_to_its_trial(name, tmp_path):
    stored, file = STORED[name], tmp_path / "config.yaml"
    file.write_text(yaml.safe_dump(stored, sort_keys=False), encoding="utf-8")
    composer = composer_of(read_config(file), tmp_path, None)
    trial = bind(compose_request(composer, composer.compose([])))
    assert trial.function.__name__ == stored["study"]["trial"].rpartition(".")[2]
    assert stored["study"].keys() <= trial.config["study"].keys()
