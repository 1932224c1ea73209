"""Formatting of numbers, names and formulas for figures and findings."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

from foldpath.arrays import Array

_RAISED = str.maketrans("-.0123456789", "⁻·⁰¹²³⁴⁵⁶⁷⁸⁹")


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


def raised(exponent: float) -> str:
    """An exponent in superscript digits, with a raised decimal point if it has one."""
    return f"{exponent:g}".translate(_RAISED)


def shorten(text: str, width: int = 40) -> str:
    """`text` on one line, with its middle left out if it is longer than `width`."""
    text = " ".join(str(text).split())
    if len(text) <= width:
        return text
    return f"{text[: width - width // 3 - 1]}…{text[-(width // 3) :]}"


def interval_phrase(low: float, high: float) -> str:
    """The ends of an interval in words."""
    return f"{number_label(low)} to {number_label(high)}"


def formula(weights: Any, terms: Sequence[str], digits: int = 4) -> str:
    """A weighted sum as people write it: 1 − 0.5x₁ + x₂. The constant's term is empty."""
    text = ""
    for weight, term in zip(weights, terms, strict=True):
        if not weight:
            continue
        if text:
            text += " − " if weight < 0 else " + "
        elif weight < 0:
            text = "−"
        size = number_label(abs(float(weight)), digits)
        gap = " " if term and not size[-1].isdecimal() else ""  # after a power of ten
        text += term if term and size == "1" else size + gap + term
    return text or "0"


def equation(coefficients: Sequence[float] | Array, digits: int = 4) -> str:
    """A polynomial, from its coefficients by rising power: y = 9 − 7.1x + 1.5x²."""
    terms = ["", "x", *(f"x{raised(power)}" for power in range(2, len(coefficients)))]
    return f"y = {formula(coefficients, terms[: len(coefficients)], digits)}"
