import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_is_listed_for_the_wheel():
    """An editable install finds a package that is left out, so nothing else would notice."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    source = ROOT / "src"
    found = {".".join(file.parent.relative_to(source).parts) for file in source.rglob("*.py")}
    assert set(settings["tool"]["setuptools"]["packages"]) == found | {"foldpath.conf"}
