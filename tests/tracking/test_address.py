from pathlib import Path

import pytest

from foldpath.errors import FoldpathError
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


@pytest.mark.parametrize(
    "uri",
    [
        "ann:tiger@host:5000",
        "ann:tiger@host/db",
        "//ann:tiger@host",
        "ann:ti://tiger@host",
        "htp://ann:tiger@host",
        "postgres://ann:tiger@host/db",
        "http:/ann:tiger@host",
        "http//ann:tiger@host",
        " http://ann:tiger@host",
        "file://ann:tiger@host",
        "sqlite:///ann:tiger@host/db",
        "host/db?password=tiger",
        "host=db password=tiger",
    ],
)
def test_a_uri_without_its_scheme_is_refused_and_never_shown(uri):
    address = Address(uri)
    with pytest.raises(FoldpathError, match="write it as http://HOST:PORT") as refusal:
        address.check()
    assert address.file is None
    assert "tiger" not in f"{refusal.value} {address} {address.argument} {address.redact(uri[3:])}"


@pytest.mark.parametrize(
    "uri",
    ["databricks", "sqlite:////home/ann@lab/12:00/a@b.db", "sqlite:///C:/ann@lab/mlflow.db"],
)
def test_an_unusual_uri_is_accepted_as_it_is(uri):
    Address(uri).check()
    assert str(Address(uri)) == uri


def test_a_password_in_the_query_may_hold_an_at_sign():
    assert "lily" not in str(Address("postgresql://db/runs?password=tiger@lily"))
