"""Free text, from a table's column to a saved model's predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict

import foldpath
from foldpath.data.columns.text import MOST_WORDS
from foldpath.data.options import DataSettings
from foldpath.data.prepare import prepare
from foldpath.data.table import Table
from foldpath.estimators.encoding import ColumnEncoder
from foldpath.tracking.saved_model import load_model, save_model


def words(count, random, letters="abcdefghiklmnoprstuvw", length=6):
    return np.array(["".join(random.choice(list(letters), length)) for _ in range(count)])


def zipf(count):
    shares = 1 / np.arange(3, count + 3)
    return shares / shares.sum()


def topics(n_rows, random, n_classes=4):
    """Each class favours its own words a little."""
    vocabulary, y = words(1500, random), random.integers(n_classes, size=n_rows)
    shares = zipf(1500) * np.exp(0.5 * random.normal(size=(n_classes, 1500)))
    shares /= shares.sum(axis=1, keepdims=True)
    texts = [random.choice(vocabulary, random.integers(8, 40), p=shares[each]) for each in y]
    return [*map(" ".join, texts)], np.array([*"abcdefgh"])[y]


def amounts(n_rows, random):
    """One word in five moves a number."""
    vocabulary, effects = words(800, random), random.normal(size=800) * (random.random(800) < 0.2)
    drawn = [random.choice(800, random.integers(8, 25), p=zipf(800)) for _ in range(n_rows)]
    y = np.array([effects[each].sum() for each in drawn]) + random.normal(size=n_rows)
    return [" ".join(vocabulary[each]) for each in drawn], y


def sentiments(n_rows, random):
    texts, y = amounts(n_rows, random)
    return texts, np.where(random.random(n_rows) < expit(2 * (y - np.median(y))), "good", "bad")


def negations(n_rows, random):
    """Every row has "not", and only the word after it tells."""
    filler, y = words(200, random), random.integers(2, size=n_rows)
    texts = []
    for good in np.where(random.random(n_rows) < 0.1, 1 - y, y):
        phrases = ["not slow", "cheap"] if good else ["not cheap", "slow"]
        texts.append(" ".join(random.permutation([*random.choice(filler, 8), *phrases])))
    return texts, np.array(["bad", "good"])[y]


def prepared(settings=None, **columns):
    return prepare(Table.of(pd.DataFrame(columns)), DataSettings(**settings or {}))


def kind_of(column, name="x", **settings):
    noise = np.random.default_rng(0).normal(size=(2, len(column)))
    data = prepared(settings, **{name: column, "other": noise[0], "y": noise[1]})
    return data.columns["kind"].iloc[0]


@pytest.mark.slow
@pytest.mark.parametrize("generate", [topics, sentiments, negations, amounts])
def test_text_scores_within_two_percent_of_a_tuned_tf_idf_pipeline(generate, tmp_path):
    texts, y = generate(5500, np.random.default_rng(0))
    rows = pd.DataFrame({"review": texts, "y": y})
    train, test = rows[:1500], rows[1500:]
    save_model(foldpath.compare(train, "y", workers=1, explain=False).model, tmp_path)
    assert not (tmp_path / "model.skops").exists()
    model, vectoriser = load_model(tmp_path), TfidfVectorizer().fit(train["review"])
    X, new = (vectoriser.transform(each["review"]) for each in (train, test))
    if generate is amounts:
        peer = GridSearchCV(Ridge(), {"alpha": np.geomspace(0.03, 30, 7)}).fit(X, train["y"])
        truth, ours, theirs = test["y"].to_numpy(), model.predict(test), peer.predict(new)
    else:
        grid = {"alpha": np.geomspace(0.01, 10, 7)}
        peer = GridSearchCV(LogisticRegression(max_iter=1000), grid, scoring="neg_log_loss")
        theirs, ours = peer.fit(X, train["y"]).predict_proba(new), model.predict_proba(test)
        truth = test["y"].to_numpy()[:, None] == peer.classes_
    assert np.mean((ours - truth) ** 2) < 1.02 * np.mean((theirs - truth) ** 2)


def test_the_terms_are_weighed_as_by_scikit_learn():
    texts, y = amounts(200, np.random.default_rng(0))
    problem = prepared(review=texts, y=y).problem
    encoder = ColumnEncoder(scale=False, texts=problem.texts).fit(problem.X, y)
    (scorer,), peer = encoder.scorers_, TfidfVectorizer(min_df=2).fit(texts)
    assert np.allclose(np.sort(scorer["idf"]), np.sort(peer.idf_))
    scorer["coef"], scorer["offset"] = scorer["idf"][:, None], np.zeros(1)
    assert np.allclose(encoder.transform(problem.X)[:, 0], peer.transform(texts) @ peer.idf_)


def test_a_rows_score_does_not_show_its_own_target():
    random = np.random.default_rng(0)
    problem = prepared(review=amounts(600, random)[0], y=random.normal(size=600)).problem
    encoder = ColumnEncoder(texts=problem.texts)
    crossed = encoder.fit_transform(problem.X, problem.y)[:, 0]
    assert abs(np.corrcoef(crossed, problem.y)[0, 1]) < 0.12
    assert np.corrcoef(encoder.transform(problem.X)[:, 0], problem.y)[0, 1] > 0.3


def test_a_strong_column_does_not_drown_the_text():
    random = np.random.default_rng(0)
    (texts, effect), size = amounts(800, random), random.normal(size=800)
    problem = prepared(review=texts, size=size, y=effect + 30 * size).problem
    scores = ColumnEncoder(texts=problem.texts).fit_transform(problem.X, problem.y)[:, 1]
    alone = cross_val_predict(Ridge(), TfidfVectorizer().fit_transform(texts), effect)
    assert np.corrcoef(scores, effect)[0, 1] > 0.95 * np.corrcoef(alone, effect)[0, 1]


def test_later_rows_are_read_as_the_training_rows_were():
    texts, y = amounts(100, np.random.default_rng(0))
    rows = pd.DataFrame({"review": [None, "N/A", *texts[2:]], "size": y % 1, "y": y})
    data = prepare(Table.of(rows), DataSettings())
    shouted = rows.assign(review=rows["review"].str.upper().str.replace(" ", ",\n"))
    X, notes = data.schema.encode(Table.of(shouted))
    assert np.array_equal(X, data.problem.X)
    assert not notes


def test_only_the_start_of_a_very_long_text_is_read():
    texts, y = amounts(40, np.random.default_rng(0))
    data = prepared(review=[f"{texts[0]} " * 20_000, *texts[1:]], y=y)
    assert data.problem.X.shape == (40, MOST_WORDS // 2)


@pytest.mark.slow
def test_prose_is_text_in_any_case_or_script():
    random = np.random.default_rng(0)
    texts = amounts(200, random)[0]
    characters = [chr(0x4E00 + at) for at in range(40)]
    phrases = [" ".join(random.choice(words(60, np.random.default_rng(1)), 3)) for _ in texts]
    chinese = [
        "".join(random.choice(words(60, np.random.default_rng(1), characters, 2), 8)) for _ in texts
    ]
    for column in (texts, [each.upper() for each in texts], phrases, chinese):
        assert kind_of(column) == "text"
    assert kind_of(texts, categorical="x") == "category"
    assert kind_of(texts[:10] * 20) == "category"


def test_names_addresses_and_codes_are_still_left_out():
    random = np.random.default_rng(0)
    first, middle, last = random.choice(np.char.title(words(80, random)), (3, 200))
    names = [f"{c}, Mr. {a} {b}" for a, b, c in zip(first, middle, last, strict=True)]
    streets = [f"{at} {a} high street" for at, a in enumerate(last)]
    codes = [f"ab {at:04} cd {at % 7} x-{at}" for at in range(200)]
    for column in (names, [each.upper() for each in names], streets, codes):
        assert kind_of(column) == "identifier"
    assert kind_of([each.lower() for each in names], "full_name") == "identifier"
