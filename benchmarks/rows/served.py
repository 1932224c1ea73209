"""A saved model as MLflow serves it, against a scikit-learn pipeline in MLflow's own flavour.

Both are called through `mlflow.pyfunc`, which is what a scoring server does with each request.
"""

from tempfile import TemporaryDirectory

from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import foldpath
from benchmarks.race import Answer, Peer, Race, row
from benchmarks.scale import table
from foldpath.tracking.saved_model import save_model


def _serving(n_requests: int, n_rows: int) -> Race:
    import mlflow.pyfunc
    import mlflow.sklearn

    X = table(2_000 + n_rows)
    y = X.pop("y")
    new, X, y = X[2_000:], X[:2_000], y[:2_000]
    model = foldpath.compare(X, y, models=["boosting"], folds=2, explain=False, workers=1).model
    booster = model.estimator[-1]
    pipeline = make_pipeline(
        make_column_transformer((OrdinalEncoder(), ["kind"]), remainder="passthrough"),
        HistGradientBoostingRegressor(
            learning_rate=booster.learning_rate,
            max_iter=booster.n_estimators,
            max_depth=booster.max_depth,
            categorical_features=[0],
        ),
    )
    with TemporaryDirectory() as folder:
        save_model(model, f"{folder}/ours")
        mlflow.sklearn.save_model(
            pipeline.fit(X, y),
            f"{folder}/theirs",
            serialization_format="cloudpickle",
            pip_requirements=["scikit-learn"],
        )
        ours, theirs = (mlflow.pyfunc.load_model(f"{folder}/{name}") for name in ("ours", "theirs"))

    def requests(served: mlflow.pyfunc.PyFuncModel) -> Answer:
        for _ in range(n_requests):
            served.predict(new)
        return Answer()

    peer = Peer("`HistGradientBoostingRegressor` in a pipeline", lambda: requests(theirs), 2, None)
    return Race(lambda: requests(ours), [peer])


@row("A served boosting model: 100 requests of one row of 11 columns")
def serve_one_row() -> Race:
    return _serving(100, 1)


@row("A served boosting model: one request of 100,000 rows")
def serve_many_rows() -> Race:
    return _serving(1, 100_000)
