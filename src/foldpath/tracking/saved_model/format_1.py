"""Reading a model of format 1, in which skops stored the whole pipeline. No file is changed."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from foldpath.arrays import Array
from foldpath.errors import FoldpathError
from foldpath.estimators.stored import stored_form
from foldpath.tracking.saved_model import skops_file
from foldpath.tracking.saved_model.plain_form import Parts, build, describe

_FOREST = re.compile(r"sklearn\.ensemble\._forest\.RandomForest(Classifier|Regressor)")
_BUILT_IN = re.compile(
    rf"foldpath\.\w+|sklearn\.(pipeline\.Pipeline|tree\._classes\.DecisionTree\w+)|{_FOREST.pattern}"
)
_COMPARED_RELEASES = ("1.9.", "1.10.")
"""Releases of scikit-learn between which its estimators were found to predict the same numbers.

Format 1 has no probe rows, so nothing else shows it. Add a release once the fixtures pass on it.
"""


def read_format_1(folder: Path, trust: Iterable[str]) -> tuple[Any, Array | None]:
    """The estimator, as it would be had it been saved in today's format, and the residuals."""
    content = (folder / "model.skops").read_bytes()
    types = skops_file.object_types(content)
    # The built-in forest goes straight to arrays, whatever has become of scikit-learn's `Tree`.
    forest = any(map(_FOREST.fullmatch, types)) and all(map(_BUILT_IN.fullmatch, types))
    fitted = skops_file.loads(content, trust, trees_as_arrays=forest)
    parts = Parts()
    description = describe(stored_form(fitted["estimator"]), parts)
    libraries = {name.partition(".")[0] for name in types - {"sklearn.pipeline.Pipeline"}}
    if parts.foreign and "sklearn" in libraries:
        _check_release(folder)
    return build(description, parts), fitted["residuals"]


def _check_release(folder: Path) -> None:
    pins = (folder / "requirements.txt").read_text(encoding="utf-8")
    installed = version("scikit-learn")
    for saved in re.findall(r"^scikit-learn==([\w.+]+)", pins, re.MULTILINE):
        compared = all(each.startswith(_COMPARED_RELEASES) for each in (saved, installed))
        if saved != installed and not compared:
            raise FoldpathError(
                f"the estimator in {folder} was saved with scikit-learn {saved}, and may predict "
                f"other numbers with {installed}; install scikit-learn 1.10, or run the study again"
            )
