"""The path along the penalty of logistic regression."""

from typing import ClassVar, Self

from foldpath.arrays import Array
from foldpath.engine.path import Path, check_weights, register_path
from foldpath.estimators.logistic import Logistic, SparseLogistic
from foldpath.paths.native.penalised import filled_in
from foldpath.solvers.logistic.log_loss import class_scores, probabilities


@register_path(Logistic, SparseLogistic)
class LogisticPath(Path):
    """Warm starts from the largest penalty down."""

    sweeps: ClassVar[tuple[str, ...]] = ("penalty",)
    accepts = frozenset({"weights"})

    def fit(self, X: Array, y: Array, weights: Array | None = None) -> Self:
        return self._fit(self.estimator, X, y, weights, self.values("penalty").astype(float))

    def decision_function(self, X: Array) -> Array:
        scores = self._scores(X)
        return scores[..., 1] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Array) -> Array:
        return probabilities(self._scores(X))

    def predict(self, X: Array) -> Array:
        return self.classes_[self._scores(X).argmax(axis=-1)]

    def _fit(
        self,
        model: Logistic | SparseLogistic,
        X: Array,
        y: Array,
        weights: Array | None,
        penalties: Array,
    ) -> Self:
        check_weights(weights)
        self.classes_, self.functions = model.functions(X, y, weights, penalties)
        return self

    def _scores(self, X: Array) -> Array:
        X, (coef, centres, level) = filled_in(X, training=False), self.functions
        values = (coef @ (X - centres).T + level[:, None]).reshape(len(self.candidates), -1, len(X))
        return class_scores(values.transpose(0, 2, 1), len(self.classes_))
