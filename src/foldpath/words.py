"""Wording that messages and findings in every layer share."""


def counted(count: int, noun: str) -> str:
    """Such as "1 point" or "1,200 points"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
