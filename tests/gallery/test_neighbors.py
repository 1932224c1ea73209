import numpy as np
import pytest
from scipy.spatial.distance import cdist

import foldpath
from foldpath import FoldpathError, parallel
from foldpath.data.voted_centres import NoisyCentres
from foldpath.plots.regions import Hatched, Regions

FRESH = [7, 10, 12, 13.5, 14, 15, 15.5, 16.5, 16.5]
SHARED = [3.0, 6.1, 7.4, 8.1, 8.8, 9.3, 9.4, 9.8, 10.3]
SMALL = "study.runs=3", "study.test_rows=200"


def run(study, *settings):
    return foldpath.run(f"study={study}", "workers=1", *settings)


def regions(panel):
    return next(mark for mark in panel.marks if isinstance(mark, Regions))


def test_a_hypothesis_is_the_majority_of_the_three_nearest_centres():
    result = run("voted_centres")
    centres, codes = result.tables["centres"], regions(result.figures["regions"].panels[0]).codes
    cells = np.random.default_rng(0).integers(len(codes), size=(2000, 2))
    nearest = cdist((cells + 0.5) / len(codes), centres[["x1", "x2"]]).argsort()[:, :3]
    majority = centres["label"].to_numpy()[nearest].sum(axis=1) >= 2
    assert len(centres) == 100
    np.testing.assert_array_equal(codes[cells[:, 1], cells[:, 0]], majority)


def test_training_and_test_labels_are_equally_noisy():
    truths = NoisyCentres(centres=100, votes=3, fidelity=0.8)
    X, y = truths.draw(40_000, 40_000, np.random.default_rng(0))
    wrong = truths.hypothesis(np.random.default_rng(0)).predict(X) != y
    assert wrong.reshape(2, -1).mean(axis=1) == pytest.approx([0.1, 0.1], abs=0.005)


@pytest.mark.slow
def test_the_error_falls_and_then_rises_with_k():
    curve = run("knn_error", "study.k=[1,2,9,49]").tables["curve"]
    assert curve["test_error"].tolist() == pytest.approx([0.204, 0.210, 0.144, 0.168], abs=0.005)


@pytest.mark.slow
def test_the_best_k_grows_with_m_and_more_so_on_fresh_draws():
    settings = "study.m=[100,2000]", "study.runs=25"  # a quarter of the runs doubles the range
    fresh = run("knn_best_k", *settings).tables["curve"]["best_k"].tolist()
    shared = run("knn_best_k", *settings, "study.shared_sample=true").tables["curve"]["best_k"]
    assert fresh == pytest.approx([FRESH[0], FRESH[4]], abs=7)
    assert shared.tolist() == pytest.approx([SHARED[0], SHARED[4]], abs=3.6)
    assert shared[0] < shared[1] < fresh[1]


@pytest.mark.slow
def test_the_full_error_curve():
    result = run("knn_error")
    errors = result.tables["curve"].set_index("k")["test_error"]
    assert errors.index.tolist() == list(range(1, 50))
    assert 5 <= result.metrics["best_k"] <= 15
    found = [errors[1], errors[2], errors.min(), errors[49]]
    assert found == pytest.approx([0.204, 0.210, 0.144, 0.168], abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shared", "expected", "margin"), [(False, FRESH, 3.5), (True, SHARED, 1.8)]
)
def test_the_full_curves_of_the_best_k(shared, expected, margin):
    curve = foldpath.run("study=knn_best_k", f"study.shared_sample={shared}").tables["curve"]
    assert curve["m"].tolist() == [100, *range(500, 4001, 500)]
    assert curve["best_k"].tolist() == pytest.approx(expected, abs=margin)


@pytest.mark.slow
def test_the_jobs_of_a_sweep_find_what_one_long_study_does():
    whole = run("knn_error", "study.k=1..4", *SMALL).tables["curve"]["test_error"]
    assert run("knn_error", "study.k=4", *SMALL).metrics["test_error"] == whole[3]
    whole = run("knn_best_k", "study.m=[60,90]", *SMALL).tables["curve"]["best_k"]
    assert run("knn_best_k", "study.m=90", *SMALL).metrics["best_k"] == whole[1]


@pytest.mark.slow
def test_the_number_of_workers_changes_nothing(monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_FORKING", 0)
    one, two = (
        foldpath.run("study=knn_best_k", "study.m=[60,300]", *SMALL, f"workers={count}")
        for count in (1, 2)
    )
    assert one.tables["curve"].equals(two.tables["curve"])


def test_iris_chooses_three_neighbours():
    result = run("iris_knn")
    curve = result.tables["curve"]
    assert curve["k"].tolist() == [1, 2, 3]
    assert curve["validation_error"].tolist() == pytest.approx([0.08, 0.12, 0.02])
    assert [result.metrics["best_k"], result.metrics["test_error"]] == pytest.approx([3, 0.08])
    assert [len(panel.marks[-1].x) for panel in result.figures["each_k"].panels] == [4, 6, 1]


def test_the_iris_regions_show_where_two_neighbours_disagree():
    one, two, three = run("iris_knn").figures["each_k"].panels
    (tied,) = (mark.inside for mark in two.marks if isinstance(mark, Hatched))
    nearest, both = regions(one).codes == 1, regions(two).codes == 1
    # A tie goes to −1, so that is the only way for k = 2 to overrule a nearest +1.
    assert (nearest & ~both).any()
    assert tied[nearest & ~both].all()
    assert not tied[both].any()
    assert tied.mean() > 10 * sum(m.inside.mean() for m in three.marks if isinstance(m, Hatched))


@pytest.mark.parametrize("model", ["logistic", "tree", "boosting"])
def test_any_classifier_on_two_attributes_has_its_regions_drawn(model):
    result = run("tune", f"model={model}", "data=iris", "data.use=[petal_length,petal_width]")
    codes = regions(result.figures["regions"].panels[0]).codes
    assert codes.diagonal()[[20, 125, -20]].tolist() == [0, 1, 2]  # petals grow with the species


def test_the_ionosphere_tree():
    result = run("ionosphere_tree")
    curve = result.tables["curve"]
    errors = curve["cv_error"].round(9)
    assert curve["depth"].tolist() == [1, 2, 3, 4, 5]
    assert errors[:2].tolist() == [0.155, 0.140]
    assert 0.135 <= errors[2] <= 0.140
    assert errors[3:].between(0.115, 0.140).all()
    assert result.metrics["best_depth"] in (4, 5)
    assert 12 <= round(151 * result.metrics["test_error"]) <= 20
    assert result.figures["tree"].panels[0].marks[0].texts[-1].endswith("200 rows")


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        ("voted_centres", "study.centres=1", "study.votes=1"),
        ("knn_error", "study.runs=1", "study.k=2", "study.votes=2"),
        ("knn_best_k", "study.runs=1", "study.m=50"),
        ("iris_knn", "study.k=1..50"),
        ("ionosphere_tree", "model.grid.max_depth=0"),
        ("ionosphere_tree", "data=boston", "split=kfold", "metric=mse", "model.grid.max_depth=9"),
    ],
    ids=" ".join,
)
def test_other_settings_still_give_a_figure(settings):
    figures = run(*settings).figures
    assert figures.get("tree", next(iter(figures.values()))).render().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (("knn_error", "study.m=30"), "k = 49 is larger than the training set of 30"),
        (("knn_best_k", "study.k=1..101"), "k = 101 is larger than the training set of 100"),
        (("iris_knn", "study.k=51"), "k = 51 is larger than the training set of 50"),
        (("knn_error", "study.m=[100,500]"), "give one size"),
        (("knn_best_k", "study.runs=100000"), "the limit is 10,000,000"),
        (("voted_centres", "study.votes=101"), "cannot be more than centres"),
        (("iris_knn", "data.use=[petal_width]"), "two numeric attributes"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(FoldpathError, match=cause):
        run(*settings)
