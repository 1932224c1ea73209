"""`foldpath gallery`: every classic study as one sweep, with an index page."""

from collections.abc import Sequence

from foldpath.cli.start import sweep
from foldpath.config.arguments import parse_arguments
from foldpath.config.composer import Composer
from foldpath.config.overrides import override_key, parse_override
from foldpath.config.parser import Parser
from foldpath.errors import FoldpathError

_GENERAL = ("compare", "tune")


def main(argv: Sequence[str]) -> int:
    """Run the studies, and return the exit status."""
    parser = Parser("foldpath gallery", "Run every classic study, and write a linked index page.")
    examples = "such as hydra.sweep.dir=gallery, hydra/launcher=joblib or study=svm,xor"
    parser.add_argument("overrides", nargs="*", default=[], help=examples)
    given = parse_arguments(parser.read(argv).overrides).overrides(sweeping=True)
    for line in given:
        if parse_override(line).is_sweep_override() and override_key(line) != "study":
            raise FoldpathError(f"the gallery runs each study once; give {line} one value")
    composer = Composer()
    studies = ",".join(name for name in composer.names("study") if name not in _GENERAL)
    defaults = [f"study={studies}", "experiment=gallery", "hydra.sweep.subdir=${study.name}"]
    overrides = {override_key(line): line for line in [*defaults, *given]}

    from foldpath.runs.sweeps.index import index_page  # noqa: PLC0415, as in start.py

    return sweep(["gallery", *argv], list(overrides.values()), composer, pages=index_page)
