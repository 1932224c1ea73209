"""Wording that messages and findings in every layer share."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """Such as "1 point" or "1,200 points"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[object], last: str = "and") -> str:
    """The items as a phrase: "a, b and c"."""
    words = [str(item) for item in items]
    return f" {last} ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)
