"""Formulas in a figure's labels. All other text is plain, so a table's "$ a $" stays as it is.

A formula is set between two Unicode noncharacters, which are reserved for a program's own use.
Unlike a subclass of `str`, they survive being joined to a column's name in an f-string.
"""

import re

_OPEN, _CLOSE, _SPACE = "\ufdd0", "\ufdd1", "\ufdd2"
_DOLLARS = re.compile(r"(?<!\\)\$(.+?)(?<!\\)\$")
_FORMULA = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")
"""Control characters, and whatever else XML forbids."""


def mathtext(label: str) -> str:
    r"""A label whose `$…$` Matplotlib typesets, such as `mathtext(r"penalty $\lambda$")`.

    Add a table's text outside the call: `f"{column} against " + mathtext(r"$\sigma^2$")`.
    """
    # With no space in it, a formula is never wrapped over two lines.
    marked = _DOLLARS.sub(lambda found: _OPEN + found[1].replace(" ", _SPACE) + _CLOSE, label)
    return marked.replace(r"\$", "$")


def has_formula(text: str) -> bool:
    """Whether any of the text came from `mathtext`."""
    return bool(_FORMULA.search(text))


def for_matplotlib(text: str, *, parse_math: bool) -> str:
    """Printable text for an artist with this `parse_math`. Without it, formulas show as typed."""
    parts = _FORMULA.split(text)
    parts[1::2] = [f"${formula.replace(_SPACE, ' ')}$" for formula in parts[1::2]]
    if parse_math:  # a backslash just before a formula would escape its dollar sign
        parts[::2] = [re.sub(r"\\$", r"\\ ", part).replace("$", r"\$") for part in parts[::2]]
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", "".join(parts))


def as_typed(text: str) -> str:
    """The text for a medium that typesets nothing."""
    return for_matplotlib(text, parse_math=False)


def printed_length(text: str) -> int:
    """About how many letters wide the text is drawn."""
    return len(_FORMULA.sub(lambda found: re.sub(r"\\[a-zA-Z]+[{}^_]*", "m", found[1]), text))
