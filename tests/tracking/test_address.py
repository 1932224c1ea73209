from pathlib import Path

import pytest

from foldpath.tracking.address import Address


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("https://ann:tiger@host:5000/base", "https://host:5000/base"),
        ("https://ann:t@iger/lily?#@host", "https://host"),
        ("https://tiger@host", "https://host"),
        ("postgresql+psycopg2://ann:tiger%2Flily@db/runs", "postgresql+psycopg2://db/runs"),
        ("postgresql://db/runs?user=ann&password=tiger", "postgresql://db/runs"),
    ],
)
def test_no_piece_of_a_password_is_shown(uri, shown):
    address = Address(uri)
    assert str(address) == shown
    assert address.argument == '"$MLFLOW_TRACKING_URI"'
    said = repr(address) + address.redact(f"failed: {uri}/api, then {uri.upper()[8:]}")
    assert "iger" not in said.lower()
    assert "lily" not in said.lower()


def test_the_default_is_mlflows_own_file():
    address = Address.from_environment()
    assert (address.file, address.argument) == (Path("mlflow.db"), "sqlite:///mlflow.db")
    assert Address("sqlite:////a%20b/c.db?timeout=3").file == Path("/a b/c.db")
