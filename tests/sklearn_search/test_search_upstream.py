"""scikit-learn's own tests of `GridSearchCV`, run from its package on `PathSearchCV`.

Their estimators mostly have no path, so each test runs a second time with stand-in paths, which
takes it through the code that scores paths. Tests that do not name `GridSearchCV` are left
out: they are of `ParameterGrid`, `ParameterSampler` and the other searches.
"""

import inspect
import sys
from importlib.util import module_from_spec, spec_from_file_location
from unittest import mock

import pytest
from sklearn.model_selection.tests import __path__ as upstream_tests
from sklearn.svm import SVC, LinearSVC

from foldpath import PathSearchCV
from foldpath.engine.path import registered_paths
from foldpath.engine.refit import RefitPath

pytestmark = pytest.mark.slow

EXCLUDED = {
    "test_unsupported_sample_weight_scorer": "its first scorer always fails, yet a candidate wins",
    "test_search_cv_results_none_param": "R² of one row is undefined, yet a candidate wins",
    "test_custom_run_search": "it allows no fitted attribute of a search's own, such as solvers_",
}

spec = spec_from_file_location("upstream_search", f"{upstream_tests[0]}/test_search.py")
upstream = sys.modules[spec.name] = module_from_spec(spec)
with mock.patch("sklearn.model_selection.GridSearchCV", PathSearchCV):
    spec.loader.exec_module(upstream)

for name, test in vars(upstream).items():
    if name.startswith("test_") and "GridSearchCV" in inspect.getsource(test):
        excluded = pytest.mark.xfail(name in EXCLUDED, reason=EXCLUDED.get(name, ""), strict=True)
        globals()[name] = excluded(test)
del test


class PenaltyPath(RefitPath):
    sweeps = ("C",)


@pytest.fixture(autouse=True, params=["as it is", "with stand-in paths"])
def _paths(request, monkeypatch):
    if request.param == "with stand-in paths":
        for estimator_type in (SVC, LinearSVC):
            monkeypatch.setitem(registered_paths(), estimator_type, PenaltyPath)
