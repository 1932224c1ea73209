"""The columns that a sparse linear family keeps, and how often the outer splits agree."""

from functools import partial

import numpy as np
import pandas as pd

from foldpath.arrays import Array
from foldpath.data.dataset import Dataset
from foldpath.estimators.logistic import SparseLogistic
from foldpath.estimators.penalised import ElasticNet, Lasso
from foldpath.parallel import map_tasks
from foldpath.plots.labels import shorten
from foldpath.selection.nested import Nested
from foldpath.selection.tuning import Tuned
from foldpath.words import counted, listing

_SPARSE = (Lasso, ElasticNet, SparseLogistic)
_STABLE = 0.8
"""The share of the splits that must keep a column for the finding to name it."""
_MOST_NAMED = 5


def kept_table(data: Dataset, nested: Nested) -> pd.DataFrame | None:
    """The columns that the best sparse family ever keeps, the most often kept first.

    Each outer split's choice is refitted on that split's training rows. A category or a date is
    kept if any of its terms is.
    """
    n_classes = nested.problem.n_classes
    sparse = [
        each
        for each in nested.tuned.values()
        if isinstance(each.family.estimator(n_classes), _SPARSE)
    ]
    if not sparse:
        return None
    name = nested.procedure.best_family(sparse)
    fits = [(nested.tuned[name], np.arange(len(nested.problem)))] + [
        (outcome.tuned, rows)
        for outcome, (rows, _) in zip(nested.outcomes[name], nested.folds, strict=True)
    ]
    long = nested.problem.is_large
    by_feature = np.array(map_tasks(partial(_sizes, nested), fits, "kept columns", long=long))
    used = np.flatnonzero(by_feature.any(axis=0))
    if not len(used):
        return None
    sources = [data.sources[at] for at in used]
    sizes = pd.DataFrame(by_feature[:, used].T).groupby(np.array(sources, object), sort=False).sum()
    kept = sizes.to_numpy() > 0
    table = pd.DataFrame(
        {
            "model": name,
            "column": sizes.index,
            "final": kept[:, 0],
            "splits": kept[:, 1:].sum(axis=1),
            "share": kept[:, 1:].mean(axis=1),
        }
    )
    order = np.lexsort([-sizes.sum(axis=1), ~table["final"], -table["splits"]])
    return table.iloc[order].reset_index(drop=True)


def kept_finding(data: Dataset, table: pd.DataFrame, n_splits: int) -> list[str]:
    """A sentence on a `kept_table`, if the family drops most of the columns."""
    n_kept, n_columns = int(table["final"].sum()), len(set(data.sources))
    if not 0 < n_kept <= n_columns / 2:
        return []
    start = f"{table['model'][0]} keeps {n_kept:,} of the {counted(n_columns, 'column')}"
    if n_splits < 3:
        return [f"{start}."]
    stable = table["column"][table["final"] & (table["share"] >= _STABLE)]
    names = [f'"{shorten(name)}"' for name in stable[:_MOST_NAMED]]
    if len(stable) > _MOST_NAMED:
        names.append(f"{len(stable) - _MOST_NAMED:,} more")
    return [
        f"{start}; {_STABLE:.0%} or more of the splits keep {listing(names) or 'none of them'}."
    ]


def _sizes(nested: Nested, fit: tuple[Tuned, Array]) -> Array:
    """The sum of the absolute coefficients of each column of `problem.X`, after one fit."""
    tuned, rows = fit
    n_features = nested.problem.X.shape[1]
    model = tuned.fit(nested.problem.take(rows), nested.procedure.seed)
    if not hasattr(model[-1], "coef_"):  # the rows hold one class
        return np.zeros(n_features)
    sizes = np.abs(np.atleast_2d(model[-1].coef_)).sum(axis=0)
    sources = getattr(model[0], "sources_", np.arange(n_features))
    return np.bincount(sources, sizes, n_features)
