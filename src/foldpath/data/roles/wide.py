"""Which columns of a wide table could mark its groups or its time order.

Among thousands of measurements some would pass any test by chance, and each test takes time.
"""

from collections.abc import Sequence

import numpy as np

from foldpath.data.columns.inference import ParsedColumn
from foldpath.data.columns.names import names_a_time

_AT_EACH_END = 100
_SAMPLED_ROWS = 200
_FEWEST_STEPS, _FEWEST_LEVELS = 4, 8


def worth_examining(columns: Sequence[ParsedColumn]) -> Sequence[ParsedColumn]:
    """The columns near either end, and those between that differ from plain measurements.

    Those are dates, labels of many levels, and numbers that are named as a time or that the rows
    are sorted by.
    """
    if len(columns) <= 2 * _AT_EACH_END:
        return columns
    middle = columns[_AT_EACH_END:-_AT_EACH_END]
    every = 1 + len(middle[0].values) // _SAMPLED_ROWS
    steps = np.diff([each.values[::every] for each in middle])
    rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
    in_order = np.abs(rises - falls) >= np.maximum(_FEWEST_STEPS, 0.7 * (rises + falls))
    unusual = [
        each
        for each, sorts in zip(middle, in_order.tolist(), strict=True)
        if sorts
        or each.parser.kind == "date"
        or (each.labels is not None and len(each.labels) >= _FEWEST_LEVELS)
        or names_a_time(each.parser.name)
    ]
    return [*columns[:_AT_EACH_END], *unusual[:_AT_EACH_END], *columns[-_AT_EACH_END:]]
