"""Free text as a few numeric scores: ridge regression on TF-IDF, cross-fitted.

A text travels in the table's matrix as the hashes of its words, two to a cell. The cells are
negative, so whatever reads them as category codes finds one missing level and ignores it.

The terms are weighted as by scikit-learn's `TfidfVectorizer(min_df=2)`, with row weights. One ridge
regression on all the texts and the table's other columns is fitted without each fold in turn, by
conjugate gradients on all the folds at once. A text's score is its own part of the prediction. The
held-out error chooses the penalty, and whether pairs of adjacent words count as terms.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from scipy.sparse import csr_array, hstack

from foldpath.arrays import Array, at_most, row_blocks
from foldpath.solvers.encoding.target_statistics import FOLDS

HASHES = 2**26
"""A word's hash is below this, and 0 stands for no word. Two fit exactly in a float."""
MOST_TERMS = 50_000
MOST_CLASSES = 32

_MOST_PRODUCTS = 4_000_000
"""Words times targets in the rows that are learned from."""
_PENALTIES = 3.0 ** np.arange(3, -5, -1)
_TOLERANCE = 0.1
"""A bound on the relative error of the terms' coefficients, whose sampling error is far larger."""
_MOST_STEPS = 40


class Scorer(TypedDict):
    """One text column's scores: its rows of TF-IDF times `coef`, less `offset`.

    `terms` are sorted. One from `HASHES` up is a pair of words.
    """

    terms: Array
    idf: Array
    coef: Array
    offset: Array


class _Fit(NamedTuple):
    """A held-out error, and its coefficients of shape (n_features, n_folds, n_targets)."""

    loss: float
    coef: Array


def pack(words: Array) -> Array:
    """The cells, of shape (n_rows, n), for hashes of shape (n_rows, 2n)."""
    return -1.0 - (words[:, ::2] * float(HASHES) + words[:, 1::2])


def text_scores(scorer: Scorer, cells: Array) -> Array:
    """The scores of new rows, of shape (n_rows, n_targets)."""
    terms, scores = scorer["terms"], np.empty((len(cells), len(scorer["offset"])))
    pairs = terms.max(initial=0) >= HASHES
    for block in row_blocks(*cells.shape):
        rows, found = _terms(cells[block], pairs)
        at = np.searchsorted(terms, found)
        known = np.append(terms, 0)[at] == found
        counts = _counts(rows[known], at[known], (block.stop - block.start, len(terms)))
        scores[block] = _tf_idf(counts, scorer["idf"]) @ scorer["coef"]
    return scores - scorer["offset"]


def rows_to_learn(texts: Sequence[Array], n_targets: int) -> Array:
    """As many of the rows as can be afforded. The others are scored as new rows are."""
    n_rows = len(texts[0])
    words = sum(2 * int(np.count_nonzero(each < -1)) for each in texts) + 10 * n_rows
    return at_most(np.arange(n_rows), max(1, n_rows * _MOST_PRODUCTS // (words * n_targets)), 0)


def learn_texts(
    texts: Sequence[Array], others: Array, targets: Array, weights: Array, folds: Array
) -> tuple[list[Scorer], Array]:
    """A scorer for each text, and the cross-fitted scores of shape (n_rows, n_texts · n_targets).

    `others` are the table's other columns, standardised. The weights must be positive.
    """
    weights = weights / weights.mean()
    shares = weights / len(weights)
    beside = others / math.sqrt(max(1, others.shape[1]))  # together as long as one text
    options = []
    for pairs in (False, True):
        tables = [_vectorise(each, pairs, weights) for each in texts]
        design = hstack([matrix for *_, matrix in tables], format="csr")
        options.append((_best_ridge(design, beside, targets, weights, folds), tables))
    fit, tables = min(options, key=lambda option: option[0].loss)
    scorers, scores, start = [], [], 0
    for terms, idf, matrix in tables:
        coef = fit.coef[start : start + len(terms)]
        start += len(terms)
        offsets = np.tensordot(shares @ matrix, coef, 1)
        own = np.empty(targets.shape)
        for fold in range(FOLDS):
            own[folds == fold] = matrix[folds == fold] @ coef[:, fold] - offsets[fold]
        # The mean of the folds' models scores new rows on the same scale as those.
        scorers.append(Scorer(terms=terms, idf=idf, coef=coef.mean(1), offset=offsets.mean(0)))
        scores.append(own)
    return scorers, np.hstack(scores)


def _terms(cells: Array, pairs: bool) -> tuple[Array, Array]:
    """The row and the identity of every word and, with `pairs`, of every two adjacent words."""
    packed = np.fmax(-1 - cells, 0).astype(np.int64)
    terms = np.stack([packed // HASHES, packed % HASHES], axis=-1).reshape(len(cells), -1)
    if pairs:
        terms = np.hstack([terms, (terms[:, :-1] * HASHES + terms[:, 1:]) * (terms[:, 1:] > 0)])
    present = terms > 0
    return np.nonzero(present)[0], terms[present]


def _counts(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def _tf_idf(counts: csr_array, idf: Array) -> csr_array:
    """Weigh the counts, and give each row a length of 1, in place."""
    counts.data *= idf[counts.indices]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    counts.data /= np.sqrt(np.bincount(rows, counts.data**2))[rows]
    return counts


def _vectorise(cells: Array, pairs: bool, weights: Array) -> tuple[Array, Array, csr_array]:
    """The commonest terms of those in two rows or more, their IDF, and the rows' TF-IDF."""
    blocks = [(block.start, *_terms(cells[block], pairs)) for block in row_blocks(*cells.shape)]
    terms, columns = np.unique(np.concatenate([each for *_, each in blocks]), return_inverse=True)
    rows = np.concatenate([start + each for start, each, _ in blocks])
    counts = _counts(rows, columns, (len(cells), len(terms)))
    n_rows = np.bincount(counts.indices, minlength=len(terms))
    commonest = np.argsort(-n_rows, kind="stable")[:MOST_TERMS]
    kept = np.sort(commonest[n_rows[commonest] > 1])
    counts = counts[:, kept]
    idf = 1 + np.log((1 + weights.sum()) / (1 + weights @ counts.sign()))
    return terms[kept], idf, _tf_idf(counts, idf)


def _best_ridge(
    sparse: csr_array, dense: Array, targets: Array, weights: Array, folds: Array
) -> _Fit:
    """Lower the penalty, from warm starts, until the held-out error rises."""
    n_rows, n_terms = sparse.shape
    transposed, n_targets = sparse.T.tocsr(), targets.shape[1]
    held = np.repeat(folds[:, None] == np.arange(FOLDS), n_targets, axis=1)
    Y, own = np.tile(targets, FOLDS), weights[:, None] * ~held
    shares = own / np.maximum(own.sum(axis=0), 1e-300)

    def centred(values: Array) -> Array:
        """Taking out each fold's training mean fits its intercept."""
        return values - _dots(shares, values)

    def predict(coef: Array) -> Array:
        return centred(sparse @ coef[:n_terms] + dense @ coef[n_terms:])

    def correlate(residuals: Array) -> Array:
        weighted = own * residuals
        return np.vstack([transposed @ weighted, dense.T @ weighted])

    residuals = centred(Y)
    slopes = correlate(residuals)
    coef = np.zeros_like(slopes)
    best = _Fit(math.inf, coef)
    for penalty in _PENALTIES:
        direction = gradient = slopes - penalty * coef
        size = _dots(gradient, gradient)
        for _ in range(_MOST_STEPS):
            change = predict(direction)
            curvature = _dots(own * change, change) + penalty * _dots(direction, direction)
            step = size / np.where(curvature > 0, curvature, 1)
            coef = coef + step * direction
            residuals -= step * change
            slopes = correlate(residuals)
            gradient = slopes - penalty * coef
            size, last = _dots(gradient, gradient), size
            if (size <= (_TOLERANCE * penalty) ** 2 * _dots(coef[:n_terms], coef[:n_terms])).all():
                break
            direction = gradient + size / np.where(last > 0, last, 1) * direction
        loss = float((weights @ (held * residuals**2)).sum()) / n_rows
        if loss >= best.loss:
            break
        best = _Fit(loss, coef.reshape(len(coef), FOLDS, n_targets))
    return best


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("rc,rc->c", left, right)
