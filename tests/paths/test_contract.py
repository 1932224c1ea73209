"""The one contract: every registered path answers as refitting does.

Each file paths/cases_*.py defines `CASES = [(estimator, param_grid), ...]`. A case may add its own
`X` and `y`.
"""

import runpy
from pathlib import Path

import pytest
from sklearn.pipeline import Pipeline

from foldpath import check_path
from foldpath.engine.path import registered_paths

CASES = {
    f"{file.stem.removeprefix('cases_')}-{number}-{type(case[0]).__name__}": case
    for file in sorted(Path(__file__).parent.glob("cases_*.py"))
    for number, case in enumerate(runpy.run_path(str(file))["CASES"])
}


def marked(name):
    """Refitting scikit-learn's ensembles takes most of a second for each."""
    is_ensemble = type(CASES[name][0]).__module__.startswith("sklearn.ensemble")
    return pytest.param(name, marks=[pytest.mark.slow] if is_ensemble else [])


@pytest.mark.parametrize("name", [*map(marked, CASES)])
def test_a_path_keeps_its_guarantee(name):
    check_path(*CASES[name])


def test_every_built_in_path_has_a_case():
    estimators = [case[0] for case in CASES.values()]
    covered = {type(each[-1] if isinstance(each, Pipeline) else each) for each in estimators}
    built_in = {
        estimator_type
        for estimator_type, path_type in registered_paths().items()
        if path_type.__module__.startswith("foldpath.")
    }
    assert built_in - covered == set()
