"""Every count that a user can set has a limit, and a target's size is one that can be squared."""

import pkgutil
from importlib import import_module
from typing import Annotated, get_args

import numpy as np
import pytest
from pydantic import ConfigDict, TypeAdapter, ValidationError

import foldpath
from foldpath.data.truth import Truth
from foldpath.errors import FoldpathError
from foldpath.selection.knob import Knob
from foldpath.selection.problem import Problem
from foldpath.selection.splits import Split
from foldpath.settings import Settings, read_values

BOUNDED_BY_THE_DATA = {
    "Split.folds",
    "LastValue.lag",
    "LastValue.series",
    "Family.sample",
    "Limit.sample",
    "DesignSettings.attributes",
    "PenaltiesSettings.most_attributes",
    "TableSettings.most_rows",
    "ScatterSettings.most_points",
    "RegionSettings.k",
    "KnnVoteSettings.k",
    "SearchSettings.n_jobs",  # a batch holds no more than the trials that are left
}
THRESHOLDS_AND_LABELS = {
    "Limit.rows",
    "Limit.columns",
    "Limit.classes",
    "Size.evidence",
    "Size.rows",
    "Column.last_year",
    "RegionSettings.positive",
    "SearchSettings.n_startup_trials",
    "SearchSettings.seed",
}
BOUNDED_BY_ANOTHER_SETTING = {
    "VotedCentres.votes": "voted_centres",
    "PolynomialOrderSettings.train_rows": "polynomial_order",
    "SampleSizeSettings.sizes": "sample_size",
    "FoldCountSettings.folds": "fold_count",
    "FoldCountSettings.choice_folds": "fold_count",
    "WhackAMoleSettings.moles": "whack_a_mole",
}
HUGE = 10**12
X = np.random.default_rng(0).normal(size=(40, 2))
Y = X[:, 0] + np.random.default_rng(1).normal(size=40)


def built_in(base=Settings):
    for each in base.__subclasses__():
        if each.__module__.startswith("foldpath."):
            yield each
        yield from built_in(each)


def holds_integers(annotation):
    return annotation is int or any(map(holds_integers, get_args(annotation)))


def accepts(field, value):
    annotation = Annotated[field.annotation, *field.metadata, None]
    adapter = TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))
    try:
        adapter.validate_python(value)
    except ValidationError:
        return False
    return True


def test_no_count_in_any_settings_is_without_a_limit():
    for module in pkgutil.walk_packages(foldpath.__path__, "foldpath."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    unbounded = {
        f"{settings.__name__}.{name}"
        for settings in built_in()
        for name, field in settings.model_fields.items()
        if name in settings.__annotations__ and holds_integers(field.annotation)
        if accepts(field, HUGE) or accepts(field, [HUGE])
    }
    assert unbounded == BOUNDED_BY_THE_DATA | THRESHOLDS_AND_LABELS | {*BOUNDED_BY_ANOTHER_SETTING}


@pytest.mark.parametrize(("setting", "study"), BOUNDED_BY_ANOTHER_SETTING.items())
def test_a_count_that_another_setting_bounds_is_refused(setting, study):
    with pytest.raises(FoldpathError, match=setting.split(".")[1].removesuffix("s")):
        foldpath.run(f"study={study}", f"study.{setting.split('.')[1]}={HUGE}")


def test_repeats_and_the_rows_that_all_folds_list_are_limited():
    with pytest.raises(FoldpathError, match=r"split\.repeats: .* 1000, not 100000000"):
        Split.parse({"repeats": 10**8}, "split")
    rows = np.arange(23_000.0)  # a time order tests only the later half
    for times in (None, rows):
        with pytest.raises(FoldpathError, match="limit is 250,000,000; use fewer folds"):
            Split(kind="loo").divide(Problem(rows[:, None], rows, times=times), 0)


@pytest.mark.parametrize("values", [range(HUGE), ["1..99999"] * 99_999])
def test_a_long_grid_is_refused_before_it_is_listed(values):
    with pytest.raises(FoldpathError, match="over 100,000 values"):
        read_values(values)


def test_a_knob_cannot_span_more_than_a_grid():
    with pytest.raises(FoldpathError, match="over 100,000 values"):
        Knob.parse({"simpler": "lower", "low": 0, "high": HUGE})


@pytest.mark.parametrize(
    "setting",
    [
        "model.grid.n_estimators=1000000000",
        "model.knobs.n_estimators.high=1000000000",
    ],
)
def test_a_forest_has_a_limit(setting):
    with pytest.raises(FoldpathError, match=r"n_estimators .* the limit is 100,000"):
        foldpath.run("study=tune", "data=iris", "model=forest", setting, "workers=1")


@pytest.mark.slow
def test_the_terms_of_a_basis_have_a_limit():
    wide = np.random.default_rng(0).normal(size=(5000, 101))
    grids = {"sine": {"degree": [1000]}}
    with pytest.raises(FoldpathError, match="limit is 250,000,000; lower the degree"):
        foldpath.compare(wide[:, 1:], wide[:, 0], models=["sine"], grids=grids, workers=1)


@pytest.mark.parametrize(("size", "cause"), [(1e-200, "small"), (1e200, "large")])
def test_a_target_that_cannot_be_squared_is_refused(size, cause):
    with pytest.raises(FoldpathError, match=f"too {cause} to square .*; rescale it"):
        foldpath.compare(X, Y * size)


def test_a_truth_that_cannot_be_squared_is_refused():
    truth = {"name": "tiny", "function": "numpy.sin", "low": 0, "high": 1e-200, "noise": 1e-201}
    with pytest.raises(FoldpathError, match="too small to square"):
        Truth.parse(truth)


@pytest.mark.slow
@pytest.mark.parametrize("size", [1e-50, 1e49])
def test_within_the_limits_a_targets_unit_changes_nothing_else(size):
    def errors(y):
        result = foldpath.compare(
            X, y, models=["ridge", "lasso"], folds=3, explain=False, workers=1
        )
        return result.tables["models"][["test_mean", "test_sd", "test_low", "test_high"]].to_numpy()

    np.testing.assert_allclose(errors(Y * size) / size**2, errors(Y), rtol=1e-3)
