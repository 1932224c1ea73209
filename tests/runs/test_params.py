from types import SimpleNamespace

from foldpath.estimators.blend import BlendRegressor
from foldpath.runs.provenance.params import chosen_params, params_of
from foldpath.studies.result import Child, Result


def test_params_are_what_was_set_and_what_was_typed():
    settings = {
        "study": {"name": "own", "description": "d", "trial": "own.f", "sizes": [1, 2], "z": None},
        "model": {"name": "knn", "knobs": {"k": {"low": 1, "high": 9}}, "grid": {}},
        "split": {"kind": "kfold", "folds": 5, "train": "2/3", "stratify": None},
        "formats": ["png"],
    }
    typed = ["model=knn", "model.knobs.k.high=9", "split.stratify=null", "workers=2", "+tags.a=b"]
    assert params_of(settings, typed) == {
        "study.name": "own",
        "study.sizes": "[1, 2]",
        "model": "knn",
        "model.name": "knn",
        "model.knobs.k.high": "9",
        "split.kind": "kfold",
        "split.folds": "5",
        "split.stratify": "null",
    }


def test_numbers_are_numbers_and_small_ones_sort_as_text():
    texts = [
        params_of({"g": typed}, [])["g"] for typed in ("2**-40", "2**-31", 1e-5, "1e-3", "2/3")
    ]
    assert [*map(float, texts)] == [2**-40, 2**-31, 1e-5, 1e-3, 2 / 3]
    assert texts == sorted(texts)
    assert params_of({"g": "2**-31"}, [])["g.log2"] == "-31"


def test_text_stays_text():
    settings = {"data": {"target": "1/2"}, "code": "007", "ratio": "1/0", "grid": "2**1..2**3"}
    assert [*params_of(settings, []).values()] == ["1/2", "007", "1/0", "2**1..2**3"]


def test_a_delivered_blend_is_named_with_its_weights():
    children = {"blend": Child({"model": "blend", "knn": 0.75, "tree": 0.25}, {})}
    result = Result("Q", [], children=children, model=SimpleNamespace(estimator=BlendRegressor()))
    assert chosen_params(result, {}) == {
        "chosen.model": "blend",
        "chosen.weight.knn": "0.75",
        "chosen.weight.tree": "0.25",
    }
