import json

import numpy as np
import pandas as pd
import pytest

import foldpath
from foldpath import FoldpathError, Result
from foldpath.cli.main import main


@pytest.mark.slow
def test_predict_accepts_a_saved_result(tmp_path):
    x = np.linspace(0, 1, 40)
    result = foldpath.compare(
        pd.DataFrame({"x": x}), 3 * x + 1, models=["ridge"], folds=3, explain=False, workers=1
    )
    run = result.save(tmp_path / "my run")
    (tmp_path / "new.csv").write_text("x\n0.5\n0.25\n")
    main(["predict", str(run), str(tmp_path / "new.csv"), "-o", str(tmp_path / "out.csv")])
    predicted = pd.read_csv(tmp_path / "out.csv")["prediction"]
    assert predicted.tolist() == pytest.approx([2.5, 1.75], abs=0.01)
    loaded = foldpath.load(run)
    assert loaded.metrics == result.metrics
    assert loaded.model.predict(pd.DataFrame({"x": [0.5]})) == pytest.approx([2.5], abs=0.01)


def test_saving_again_replaces_the_files_of_the_first_and_no_others(tmp_path):
    means = pd.DataFrame({"k": ["a", "a", "b"], "loss": [1, 2, 4]}).groupby("k").mean()
    first = Result("Q", ["A."], tables={"means": means}, files={"a.txt": "é", "b.bin": b"\0"})
    run = first.save(tmp_path / "run", formats=["tex"])
    assert (run / "tables" / "means.csv").read_text() == "k,loss\na,1.5\nb,4\n"
    assert r"a & {\boldmath$1.500$}" in (run / "tables" / "means.tex").read_text()
    assert (run / "files" / "a.txt").read_bytes() == b"\xc3\xa9"
    (run / "mine.txt").write_text("kept")
    Result("Q", ["B."], {"loss": 2}).save(run)
    assert json.loads((run / "run.json").read_text())["status"] == "finished"
    assert not (run / "files").exists()
    assert (run / "mine.txt").read_text() == "kept"


def test_a_commands_run_is_not_replaced(tmp_path):
    state = Result("Q", ["A."]).save(tmp_path) / "run.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"study": "compare"}))
    with pytest.raises(FoldpathError, match="holds a run of compare"):
        Result("Q", ["B."]).save(tmp_path)


def test_an_unknown_format_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(FoldpathError, match="docx"):
        Result("Q", ["A."]).save(tmp_path / "run", formats=["docx"])
    assert not (tmp_path / "run").exists()
