"""Headers of several rows, in which "inlet" above "temp" names the column "inlet temp"."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from foldpath.data.table import distinct_names


def stack_names(rows: Sequence[Sequence[str]], main: int) -> tuple[list[str], list[str]]:
    """Each column's name, and its full name, from the header rows of which `main` is one.

    A name in the main row that is unique stands as it is. The others get their full names, provided
    that those tell them all apart.
    """
    rows = [list(row) for row in rows]
    own = list(rows[main])
    for upper, lower in reversed(list(pairwise(rows))):
        for at in range(1, len(upper)):  # a merged cell is saved in its first column alone
            if not upper[at] and lower[at]:
                upper[at] = upper[at - 1]
    full = [" ".join(dict.fromkeys(filter(None, cells))) for cells in zip(*rows, strict=True)]
    counts = Counter(rows[main])
    names = [
        name if name and counts[name] == 1 else whole for name, whole in zip(own, full, strict=True)
    ]
    written = list(filter(None, names))
    return names if len(set(written)) == len(written) else own, full


def aliases_of(names: Sequence[str], *others: Sequence[str]) -> dict[str, str]:
    """The name that each of the other names stands for. Repeated ones are numbered in turn."""
    return {
        alias: name
        for each in reversed(others)
        for alias, name in zip(distinct_names(each), names, strict=True)
        if alias != name
    }
