"""A quick model that measures how much a shuffled split flatters the loss.

It is ridge regression with a few extremely randomised trees on its residuals, so it follows a trend
and also memorises rows, as the compared families do between them. It only chooses the split.
"""

__lazy_modules__ = ["sklearn", "sklearn.tree"]

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, product

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from foldpath.arrays import Array, at_most
from foldpath.data.columns.inference import ParsedColumn

PROBED_ROWS = 1_000
MATERIAL = 1.1
"""The least ratio of two splits' losses that matters."""
MOST_LABELS = 10
_MOST_COLUMNS = 100
_FOLDS, _TREES = 5, 8
_NEGLIGIBLE = 0.005
"""A share of the baseline's loss."""
type _Folds = list[tuple[Array, Array]]


@dataclass(frozen=True)
class Flattery:
    """The losses of a shuffled split and of a stricter one, as shares of the baseline's."""

    shuffled: float
    strict: float

    @property
    def ratio(self) -> float:
        return (self.strict + _NEGLIGIBLE) / (self.shuffled + _NEGLIGIBLE)

    def sentence(self, strictly: str) -> str:
        return (
            f"A quick model's squared error is {self.strict:.3g} of the baseline's {strictly}, "
            f"and {self.shuffled:.3g} on shuffled rows."
        )


@dataclass(frozen=True)
class Probe:
    """The attributes and the target of the usable rows. Its methods take positions among those."""

    columns: Sequence[ParsedColumn]
    y: Array
    classes: bool

    @cached_property
    def _common_classes(self) -> Array:
        counts = np.bincount(self.y)
        return np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else MOST_LABELS]

    def take(self, rows: Array) -> Probe:
        """The probe of some of the rows."""
        columns = [replace(each, values=each.values[rows]) for each in self.columns]
        return Probe(columns, self.y[rows], self.classes)

    def targets(self, rows: Array) -> Array:
        """The centred target, or indicators of its classes, of shape (len(rows), n_outputs)."""
        Y = self.y[rows, None]
        Y = np.equal(Y, self._common_classes).astype(float) if self.classes else Y
        Y = Y - Y.mean(axis=0)
        return Y / (np.sqrt((Y**2).sum(axis=1).mean()) or 1)

    def residuals(self, rows: Array) -> Array:
        """What a linear fit leaves, without the categories that could themselves be groups."""
        plain = [c for c in self.columns if c.labels is None or len(c.labels) < MOST_LABELS]
        X, Y = design(plain, rows), self.targets(rows)
        return Y - X @ _ridge(X, Y)

    def by_group(self, codes: Array) -> Flattery:
        """Hold out whole groups, on a sample of whole groups."""
        place = np.random.default_rng(0).permutation(codes.max() + 1)[codes]
        # Of large groups a part is enough, and leaves room for more of them.
        rows = at_most(np.arange(len(codes)), max(PROBED_ROWS, 25 * (codes.max() + 1)), 0)
        rows = rows[np.argsort(place[rows], kind="stable")[:PROBED_ROWS]]
        fold = np.unique(place[rows], return_inverse=True)[1] % _FOLDS
        return self._compare(rows, [(fold != at, fold == at) for at in range(fold.max() + 1)])

    def by_time(self, times: Array, rows: Array, series: Array) -> Flattery:
        """Predict each period of the later half of `rows` from those before it.

        Some trees see only the time and each row's series, which a few among many would miss.
        """
        distinct, rank = np.unique(times[rows], return_inverse=True)
        starts = np.quantile(rank, np.linspace(0.5, 1, _FOLDS + 1)[:-1], method="higher")
        starts = np.unique(np.clip(starts, 1, None))
        periods = zip(starts, [*starts[1:], len(distinct)], strict=True)
        folds = [(rank < start, (rank >= start) & (rank < end)) for start, end in periods]
        return self._compare(rows, folds, np.column_stack([rank, series]))

    def shuffled_loss(self, rows: Array) -> float:
        return self._loss(rows, _shuffled(len(rows)), slice(None))

    def _compare(self, rows: Array, folds: _Folds, *views: Array) -> Flattery:
        scored = np.any([held for _, held in folds], axis=0)
        # Shuffled folds train on no more rows than the others, so that only the kind differs.
        sizes = cycle([train.sum() for train, _ in folds] if views else [len(rows)])
        order, shuffled = np.random.default_rng(1).permutation(len(rows)), _shuffled(len(rows))
        for (train, _), size in zip(shuffled, sizes, strict=False):
            train[order[train[order]][size:]] = False
        splits = shuffled, folds
        return Flattery(*(self._loss(rows, each, scored, *views) for each in splits))

    def _loss(self, rows: Array, folds: _Folds, scored: Array | slice, *views: Array) -> float:
        """The least held-out loss of any mixture of the line and each view's forest."""
        X, Y = design(self.columns, rows, 64), self.targets(rows)
        codes = [c.values[rows] for c in _spread(self.columns) if c.labels is not None]
        numbers = design([c for c in self.columns if c.labels is None], rows)
        views = np.nan_to_num(np.column_stack([numbers, *codes, np.ones(len(X))]), nan=-1), *views
        errors, parts = np.zeros(Y.shape), np.zeros((1 + len(views), *Y.shape))
        state = np.random.RandomState(0)
        for train, held in folds:
            centred, left = X - X[train].mean(axis=0), Y - Y[train].mean(axis=0)
            line = centred @ _ridge(centred[train], left[train])
            errors[held], parts[0, held] = left[held], line[held]
            for part, view in zip(parts[1:], views, strict=True):
                part[held] = _forest(view[train], (left - line)[train], view[held], state)
        mixtures = np.array(list(product(np.linspace(0, 1, 5), repeat=len(parts))))
        missed = errors[scored] - np.tensordot(mixtures, parts[:, scored], 1)
        return float((missed**2).sum(axis=2).mean(axis=1).min())


def _shuffled(n_rows: int) -> _Folds:
    fold = np.random.default_rng(0).permutation(n_rows) % _FOLDS
    return [(fold != at, fold == at) for at in range(_FOLDS)]


def _forest(X: Array, Y: Array, X_test: Array, state: np.random.RandomState) -> Array:
    # Unchecked single trees cost a fraction of scikit-learn's forest at this size.
    tree = ExtraTreeRegressor(max_features=min(X.shape[1], 12), random_state=state)
    X, X_test = (np.ascontiguousarray(each, dtype=np.float32) for each in (X, X_test))
    with config_context(skip_parameter_validation=True):
        fits = (tree.fit(X, Y, check_input=False) for _ in range(_TREES))
        predictions = [each.tree_.predict(X_test) for each in fits]
    return np.mean(predictions, axis=0).reshape(len(X_test), -1)


def design(columns: Sequence[ParsedColumn], rows: Array, most_labels: int = MOST_LABELS) -> Array:
    """Standardised numbers, with 0 for a gap, and centred indicators of the commonest labels."""
    columns = _spread(columns)
    room = sum(1 if each.labels is None else most_labels for each in columns)
    X, width = np.empty((room, len(rows))), 0
    for column in columns:
        values = column.values[rows]
        gaps = np.flatnonzero(np.isnan(values))
        known = np.delete(values, gaps) if len(gaps) else values
        if not len(known) or (span := np.ptp(known)) == 0:
            continue
        if column.labels is None:
            feature = np.subtract(values, known[0], out=X[width])
            feature /= span  # so that no sum or square overflows
            feature[gaps] = 0
            feature -= feature.sum() / len(known)
            feature[gaps] = 0
            feature /= np.sqrt(feature @ feature / len(known))
            width += 1
        else:
            labels, counts = np.unique(known, return_counts=True)
            for at in np.argsort(-counts)[: most_labels if width < 2 * _MOST_COLUMNS else 1]:
                X[width] = values == labels[at]
                width += 1
    X = X[:width].T
    X -= X.mean(axis=0)
    return X


def without_trend(values: Array, x: Array, degree: int, series: Array | None = None) -> Array:
    """The columns of `values`, less a polynomial in `x` for each series, and with tails clipped.

    The polynomials come from the three-term recurrence, which serves all the series at once.
    """
    codes = series if series is not None and series.any() else None

    def inner(left: Array, right: Array) -> Array:
        """The inner product within each row's series."""
        return left @ right if codes is None else np.bincount(codes, left * right)[codes]

    x, rest = (x - x.min()) / (np.ptp(x) or 1), values.T.copy()
    before, basis = np.zeros(len(x)), np.ones(len(x))
    for _ in range(degree + 1):
        norm = np.sqrt(inner(basis, basis))
        basis = basis / np.where(norm > 1e-8, norm, np.inf)
        for each in rest:
            each[:] -= basis * inner(basis, each)
        raised = x * basis
        following = raised - basis * inner(basis, raised) - before * inner(before, raised)
        before, basis = basis, following
    bound = 3 * rest.std(axis=1, keepdims=True)
    clipped = np.clip(rest, -bound, bound)
    return (clipped - clipped.mean(axis=1, keepdims=True)).T


def _spread(columns: Sequence[ParsedColumn]) -> Sequence[ParsedColumn]:
    return columns[:: 1 + len(columns) // _MOST_COLUMNS]


def _ridge(X: Array, Y: Array) -> Array:
    """Coefficients for centred arrays, at the penalty that generalised cross-validation picks."""
    variances, axes = np.linalg.eigh(X.T @ X)
    moments = axes.T @ (X.T @ Y)
    inverse = 1 / (np.maximum(variances, 0) + len(X) * np.logspace(-5, 1, 7)[:, None])
    left = (Y**2).sum() - (inverse * (2 - variances * inverse)) @ (moments**2).sum(axis=1)
    freedom = np.maximum(len(X) - 1 - 1.4 * inverse @ variances, 1e-9)
    return axes @ (inverse[np.argmin(np.maximum(left, 1e-9) / freedom**2)][:, None] * moments)
