"""Numbers and names written for people, in figures and in sentences."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number_label(value: Any, digits: int = 3) -> str:
    """A number to `digits` significant figures, such as 23.4, 12,000 or 2.5×10⁻⁸."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    if isinstance(value, Integral):
        return f"{int(value):,}"
    number = float(value)
    if number == 0 or not math.isfinite(number):
        return f"{number + 0.0:g}"
    if 1e-3 <= abs(number) < 1e6:
        rounded = float(f"{number:.{digits}g}")
        return f"{number:,.0f}" if abs(rounded) >= 10**digits else f"{rounded:,.{digits}g}"
    mantissa, exponent = f"{number:.{digits - 1}e}".split("e")
    power = "10" + raised(int(exponent))
    factor = f"{float(mantissa):.{digits}g}"
    return {"1": power, "-1": f"-{power}"}.get(factor, f"{factor}×{power}")


def raised(exponent: int) -> str:
    """An exponent in superscript digits."""
    return str(exponent).translate(_RAISED)


def shorten(text: str, width: int = 40) -> str:
    """`text` on one line, with its middle left out if it is longer than `width`."""
    text = " ".join(str(text).split())
    if len(text) <= width:
        return text
    return f"{text[: width - width // 3 - 1]}…{text[-(width // 3) :]}"


def listing(items: Iterable[object]) -> str:
    """The items as a phrase: "a, b and c"."""
    words = [str(item) for item in items]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)
