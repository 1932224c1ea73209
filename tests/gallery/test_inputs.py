"""Every study refuses what it cannot answer, and can report on whatever it accepts."""

import json

import pytest

from foldpath import FoldpathError
from foldpath.report.directory import write_result


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("whack_a_mole", {"moles": [3, 17]}, "hole 17 is outside the 4 × 4 board"),
        ("whack_a_mole", {"moles": 0}, "hole 0 is outside"),
        ("whack_a_mole", {"moles": "some"}, "'some' is not a hole"),
        ("whack_a_mole", {"size": 10**6}, "study.size.*2000"),
        ("knn_vote", {"k": 9}, "k = 9 is larger than the training set of 8"),
        ("knn_vote", {"query": [1, 2, 3]}, r"not of the form \[x1, x2\]"),
        ("knn_vote", {"points": [[1, 2, 0.5]]}, "0.5 is not a label"),
        ("svm", {"points": [[0, 0, 1], [1, 1, 2]]}, "two-valued"),
        ("svm", {"points": [[0, 0, 1], [1, 1, 1]]}, "two-valued"),
        ("svm", {"C": 1e-20}, "lost in rounding"),
        ("gaussian_1nn", {"points": [[0, 0, 1], [1, 1, 1], [0, 0, -1]]}, "points 1 and 3"),
        (
            "gaussian_1nn",
            {"points": [[0.1, 0, 1], [0.7, 0, -1]], "queries": [[0.4, 0]]},
            "unique nearest",
        ),
        ("xor", {"points": [[x, 0, 1] for x in range(9)]}, "2 to 8 points"),
        ("shattering", {"points": [[1, 1e200]]}, "out of range"),
        ("two_fold", {"fold_2": [[1, 0]]}, "study.fold_2: the labels must be"),
        ("kernel_offset", {"points": [[1, 2], [1, 2, 3]]}, "differ in length"),
        ("coefficient_sign", {"weights": [[0, 0]], "noise": 0}, "y is constant"),
    ],
)
def test_bad_input_is_refused_with_its_cause(study, name, settings, message):
    with pytest.raises(FoldpathError, match=message):
        study(name, **settings)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("kernel_offset", {}),
        ("kernel_offset", {"offsets": 0, "points": [[1, 2, 3]]}),
        ("gaussian_1nn", {}),
        ("whack_a_mole", {}),
        ("whack_a_mole", {"moles": []}),
        ("whack_a_mole", {"moles": 1}),
        ("whack_a_mole", {"size": 500, "moles": "random"}),
        ("coefficient_sign", {}),
        ("xor", {}),
        ("xor", {"points": [[0, 0, 1], [0, 0, -1]]}),
        ("two_fold", {}),
        ("shattering", {}),
        ("shattering", {"points": [[0, 0], [0, 0]]}),
        ("svm", {}),
        ("svm", {"centre": [0, 0], "sd": 0}),
        ("knn_vote", {}),
        ("knn_vote", {"points": [[1, 0, "$x$"]], "k": 1}),
    ],
)
def test_the_run_directory_is_written(study, tmp_path, name, settings):
    result = study(name, **settings)
    write_result(result, tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())
    assert {path.stem for path in tmp_path.glob("figures/*.png")} == set(result.figures) != set()
    assert set(result.tables) <= set(result.captions)
