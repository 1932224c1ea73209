"""The arguments that the studies demonstrate, each a Markdown file beside its trial."""

from importlib.resources import files


def derivation_of(module: str) -> str:
    """The text of NAME.md, from the package of the trial's module NAME."""
    package, _, name = module.rpartition(".")
    return files(package).joinpath(f"{name}.md").read_text(encoding="utf-8")
