import pytest

from foldpath.data.load import DataSettings, load_dataset


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Load a file of this text or these bytes, with these settings."""
    folder = tmp_path_factory.mktemp("tables")

    def read(content, file="table.csv", **settings):
        path = folder / file
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_dataset(DataSettings.parse({"path": path, **settings}, "data"))

    return read


@pytest.fixture(scope="session")
def column(read):
    """Load a file whose first column holds these cells. Two others make it a table.

    It is not searched for groups or a time order, which would take longer than reading it.
    """

    def column(cells, name="x", separator=",", **settings):
        rows = [(name, "z", "y")] + [(c, at % 2, at * at) for at, c in enumerate(cells)]
        lines = [separator.join(f'"{cell}"' for cell in row) for row in rows]
        return read("\n".join(lines), **{"group": False, "time": False, **settings})

    return column
