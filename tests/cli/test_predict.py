"""`foldpath predict`, on files that differ from the one that the model learned from."""

import csv
import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from foldpath.cli.main import main
from foldpath.data.load import DataSettings, load_dataset
from foldpath.data.model import TableModel
from foldpath.estimators.encoding import ColumnEncoder
from foldpath.tracking.run_directory import RunDirectory, State
from foldpath.tracking.saved_model import save_model

# price = 2 size + 10 if red, and the residuals are -50 to 50, so that both are known by hand.
TRAINING = "size,colour,price\n1.5,red,13\n2,blue,4\n4,red,18\n3.5,blue,7\n8,red,26\n6,blue,12\n"
EARLIER = "size,prediction,prediction_low,prediction_high\n1,2,0,4\n"
RESIDUALS = np.delete(np.arange(-50.0, 51), [49, 51])


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def train(text=TRAINING, estimator=None, encoding="utf-8", **settings):
        (tmp_path / "old.csv").write_text(text, encoding)
        named = None if encoding == "utf-8" else encoding
        data = load_dataset(DataSettings(path="old.csv", encoding=named, **settings))
        encoder = ColumnEncoder(data.problem.categorical, scale=False)
        fitted = make_pipeline(encoder, estimator or LinearRegression())
        fitted.fit(data.problem.X, data.problem.y)
        save_model(TableModel.of(data, fitted, None if data.classes else RESIDUALS), "run/model")
        return fitted

    return train


@pytest.fixture
def predict(tmp_path, capsys):
    """The rows that are written, or None if the command fails, and all that it says."""

    def predict(text, *options, encoding="utf-8", output="out.csv"):
        (tmp_path / "new.csv").write_text(text, encoding)
        status = main(["predict", "run", "new.csv", "--output", output, *options])
        said = capsys.readouterr()
        assert status == 0 or said.err.count("\n") == 1
        return None if status else pd.read_csv(output), said.err

    return predict


@pytest.mark.parametrize(
    "text",
    [
        "size,colour\n2.5,red\n",
        "|size|colour|\n|---|:--|\n|2.5|red|\n",
        "COLOUR ;Size\r\nRED;2,5\r\n",
        "Offers\n\nnote\tprice\tcolour\tsize\nTotal\t\tred\t2.5\n\n",
    ],
)
def test_one_row_however_it_is_saved(train, predict, text):
    train()
    rows, _ = predict(text)
    assert rows.iloc[:, -3:].round(9).to_dict("records") == [
        {"prediction": 15, "prediction_low": 15 - 49, "prediction_high": 15 + 49}
    ]


def test_every_row_and_cell_is_kept_as_written(train, predict, tmp_path):
    train()
    lines = ["who,size,colour", "007,1.50,red", '"a, b",,blue', "Average,2,red", "Acme Ltd,,"]
    predict("\n".join(lines))
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        assert [row[:3] for row in csv.reader(file)] == list(csv.reader(lines))


def test_gaps_strays_and_unseen_labels_are_predicted_and_said(train, predict):
    train()
    rows, said = predict("size,colour\n,blue\nsoon,blue\n3,green\n3000,blue\n")
    mean = (1.5 + 2 + 4 + 3.5 + 8 + 6) / 6
    assert rows["prediction"][[0, 1, 3]].tolist() == pytest.approx([2 * mean, 2 * mean, 6000])
    assert np.isfinite(rows["prediction"][2])
    assert all(word in said for word in ('"soon"', '"green"', "far outside the 1.5 to 8"))


def test_a_blank_is_said_where_training_had_none(train, predict):
    train(TRAINING + "5,,15\n")
    _, said = predict("size,colour\n,blue\nNA,red\nsoon,red\n2,\n")
    assert '"size" is blank in 2 rows and never was in training' in said
    assert "colour" not in said


def test_formulas_without_a_value_are_said(train, capsys):
    train()
    pd.DataFrame({"size": ["=1+1", 3], "colour": "red"}).to_excel("new.xlsx", index=False)
    assert main(["predict", "run", "new.xlsx", "--output", "out.csv"]) == 0
    assert "1 formula with no stored value" in capsys.readouterr().err


@pytest.mark.parametrize(
    "labels",
    [
        ("01", "02", "03"),
        ("1.0", "2.0", "3.0"),
        ("0.50", "1"),
        ("-1", "+1"),
        ("FALSE", "TRUE"),
        ("false", "true"),
        ("5%", "10%"),
        ("0,5", "1,5"),
        ("a  b", "c"),
    ],
    ids=" ".join,
)
def test_labels_come_back_as_they_were_written(train, predict, tmp_path, labels):
    rows = [f'{10 * at + step},"{label}"\n' for at, label in enumerate(labels) for step in range(5)]
    train("x,y\n" + "".join(rows), LogisticRegression())
    predict("x\n" + "".join(f"{10 * at + 2}\n" for at in range(len(labels))))
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert tuple(written["prediction"]) == labels
    assert {f"probability_{label}" for label in labels} < set(written)


def test_the_level_sets_the_interval_and_an_impossible_one_is_said(train, predict):
    train()
    rows, said = predict("size,colour\n2,blue\n", "--level", "0.8")
    assert (rows["prediction_high"][0], said) == (pytest.approx(4 + 41), "")
    assert "only 98% coverage" in predict("size,colour\n2,blue\n", "--level", "0.999")[1]


def test_probabilities_and_a_threshold(train, predict):
    fitted = train("x,y\n1,no\n2,no\n3,yes\n4,no\n5,yes\n7,yes\n", LogisticRegression())[-1]
    chances = expit(fitted.intercept_ + fitted.coef_[0] * [1, 3, 7])
    assert chances[0] < 0.2 < chances[1] < 0.5 < chances[2]
    rows, _ = predict("x\n1\n3\n7\n")
    assert list(rows) == ["x", "prediction", "probability_no", "probability_yes"]
    assert rows["probability_yes"].tolist() == pytest.approx(chances)
    assert rows["prediction"].tolist() == ["no", "no", "yes"]
    rows, _ = predict("x\n1\n3\n7\n", "--threshold", "0.2")
    assert rows["prediction"].tolist() == ["no", "yes", "yes"]


def test_what_one_row_cannot_show_comes_from_the_training_file(train, predict):
    train("day;x;y\n13/01/2024;1,5;14,5\n14/01/2024;9;23\n17/01/2024;2;19\n15/01/2024;0;15\n")
    rows, _ = predict("day;x\n02/01/2024;1,250\n")
    assert rows["prediction"][0] == pytest.approx(2 + 1.25)
    rows, _ = predict("day,x\n2024-01-02,1.250\n")
    assert rows["prediction"][0] == pytest.approx(2 + 1.25)


def test_a_mark_that_the_training_file_cannot_settle_is_asked_about(train, predict):
    train()
    assert "data.decimal=comma" in predict("size;colour\n1,250;blue\n")[1]
    rows, _ = predict("size;colour\n1,250;blue\n", "data.decimal=comma")
    assert rows["prediction"][0] == pytest.approx(2.5)


def test_the_training_files_encoding_gaps_and_zeros_carry_over(train, predict):
    text = "цена,zip,y\n1,01234,11\n3,01234,13\n-999,90210,2\n1,90210,1\n3,90210,3\n"
    train(text, encoding="cp1251", missing=-999)
    for encoding in ("cp1251", "utf-8"):
        rows, _ = predict("цена,zip\n-999,1234\n", encoding=encoding)
        assert rows["prediction"][0] == pytest.approx(12)


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("Yes", "No"), ("Y", "N")])
def test_yes_and_no_in_another_programs_words(train, predict, yes, no):
    train(TRAINING.replace("red", "TRUE").replace("blue", "FALSE"))
    rows, said = predict(f"size,colour\n2.5,{yes}\n2.5,{no}\n")
    assert rows["prediction"].round(9).tolist() == [15, 5]
    assert not said


def test_shares_are_not_taken_for_percentages(train, predict):
    train("rate,y\n10%,1\n30%,3\n25%,2.5\n")
    assert "write them with %" in predict("rate\n0.2\n")[1]
    assert predict("rate\n20%\n")[0]["prediction"][0] == pytest.approx(2)


def test_without_headers_columns_go_by_position(train, predict):
    train(TRAINING.partition("\n")[2])
    for text in ("2.5,red\n3,blue\n", "2.5,red,0\n3,blue,0\n"):
        assert predict(text)[0]["prediction"].tolist() == pytest.approx([15, 6])


def test_an_earlier_prediction_column_is_kept(train, predict):
    train()
    rows, said = predict("size,colour,prediction\n2,blue,77\n")
    assert rows[["prediction", "prediction (2)"]].round(9).iloc[0].tolist() == [4, 77]
    assert "prediction (2)" in said


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("width,y\n1,2\n", [], '2 columns that the model needs: "size" and "colour"'),
        ("2.5,red\n3,red\n", [], "has no header"),
        ("size,colour\n", [], "a header and no rows"),
        ("size,colour\nbig,red\n", [], 'should hold a number and holds "big"'),
        (TRAINING, ["--threshold", "0.3"], "this model predicts a number"),
        (TRAINING, ["--level", "95"], "between 0 and 1"),
        (TRAINING, ["--levle", "0.9"], 'did you mean "--level"'),
        (TRAINING, ["data.decimals=comma"], 'did you mean "decimal"'),
        (TRAINING, ["other.csv"], "give one file"),
        (TRAINING, ["--output", "new.csv"], "is the input file"),
        (TRAINING, ["--output", "run"], "is a folder"),
        (TRAINING, ["--output", "out.xlsx"], "use out.csv"),
    ],
)
def test_a_fault_is_named_and_nothing_is_overwritten(
    train, predict, tmp_path, text, options, message
):
    train()
    (tmp_path / "out.csv").write_text(EARLIER)
    rows, said = predict(text, *options)
    assert rows is None
    assert message in said
    assert [(tmp_path / n).read_text() for n in ("out.csv", "new.csv")] == [EARLIER, text]


@pytest.mark.parametrize(
    "theirs",
    [
        TRAINING.encode(),
        b"size,colour,prediction\n2,blue,77\n",
        b"size,prediction,colour\n2,4,blue\n",
        b"size,prediction,prediction_low,prediction_high,checked\n1,2,0,4,yes\n",
        b"\n",
        b"\xff\xfe\0",
    ],
)
def test_another_file_is_replaced_only_by_force(train, predict, theirs):
    train()
    Path("out.csv").write_bytes(theirs)
    assert "--force" in predict("not even a table")[1]
    assert Path("out.csv").read_bytes() == theirs
    assert predict("size,colour\n2,blue\n", "--force")[0]["prediction"][0] == pytest.approx(4)


@pytest.mark.parametrize("estimator", [LinearSVC(), LogisticRegression()])
def test_an_earlier_output_is_replaced(train, predict, estimator):
    train("x,y\n1,no\n2,no\n3,no\n7,yes\n8,yes\n9,yes\n", estimator)
    for earlier in ("", EARLIER):
        Path("out.csv").write_text(earlier)
        assert predict("x\n1\n9\n")[0]["prediction"].tolist() == ["no", "yes"]
    assert predict("x\n8\n")[0]["prediction"].tolist() == ["yes"]


def test_a_training_table_that_looks_like_an_output_is_kept(train, predict):
    text = "x,prediction\n1,no\n2,no\n3,no\n7,yes\n8,yes\n9,yes\n"
    train(text, LinearSVC())
    assert "--force" in predict("x\n1\n", output="old.csv")[1]
    assert Path("old.csv").read_text() == text


def test_a_runs_own_files_are_kept_and_an_incomplete_run_is_refused(train, predict, capsys):
    run = RunDirectory(Path("run"))
    run.path.mkdir()
    run.prepare(State("id", "job", "name", "study", "fingerprint"), "")
    train()
    for given in ("run", "run/model"):
        assert main(["predict", given, "old.csv", "-o", "out.csv"]) == 1
        assert "marked INCOMPLETE" in capsys.readouterr().err
    run.mark("finished", files=["model/table.json", "tables/predictions.csv"])
    Path("run/tables").mkdir()
    Path("run/tables/predictions.csv").write_text(EARLIER)
    Path("link.csv").symlink_to("run/tables/predictions.csv")
    for own in ("run/model/table.json", "run/config.yaml", "link.csv"):
        assert "a run's own files" in predict(TRAINING, output=own)[1]
    for _ in range(2):
        assert len(predict(TRAINING, output="run/mine.csv")[0]) == 6


def test_permissions_and_a_link_are_kept(train, predict):
    train()
    usual = os.umask(0o027)
    try:
        predict(TRAINING, output="real.csv")
    finally:
        os.umask(usual)
    real = Path("real.csv")
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    real.chmod(0o600)
    Path("out.csv").symlink_to(real)
    predict("size,colour\n2,blue\n")
    assert Path("out.csv").is_symlink()
    assert (stat.S_IMODE(real.stat().st_mode), len(pd.read_csv(real))) == (0o600, 1)


def test_a_blank_row_keeps_its_place(train, predict):
    train()
    rows, said = predict("size,colour\n2,blue\n,\n4,red\n")
    assert rows["prediction"].tolist() == pytest.approx([4, np.nan, 18], nan_ok=True)
    assert rows.iloc[1].isna().all()
    assert "1 blank row" in said
    train("x,y\n1,0\n2,0\n3,0\n7,1\n8,1\n9,1\n", LinearSVC())
    predict("x,z\n1,a\n,\n9,b\n")
    assert Path("out.csv").read_text() == "x,z,prediction\n1,a,0\n,,\n9,b,1\n"


def test_a_folder_without_a_model(train, predict, tmp_path):
    assert "no run directory run" in predict(TRAINING)[1]
    train()
    (tmp_path / "run" / "3").mkdir()
    shutil.move("run/model", "run/3/model")
    assert "give one run, such as run/3" in predict(TRAINING)[1]


def test_the_interval_covers_new_rows():
    """Residuals and the new error are exchangeable, so the share is at least the level."""
    draws = np.random.default_rng(0).lognormal(size=(400, 41))
    nothing = LinearRegression().fit([[0], [1]], [0, 0])
    covered = 0
    for *residuals, new in draws:
        model = TableModel(None, nothing, residuals=np.sort(residuals))
        _, low, high = model.answer(np.zeros((1, 1)), level=0.9).iloc[0]
        covered += low <= new <= high
    assert 0.86 < covered / len(draws) < 0.95
