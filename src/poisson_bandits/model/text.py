"""How results put numbers, times and tables into plain text."""

import math
from collections.abc import Sequence

_TOLD = {"good": "is good", "bad": "is bad", "pass": "passes", "fail": "fails"}


def figure(value: float, digits: int = 4) -> str:
    """A number to that many significant digits, with no exponent at everyday sizes."""
    if 1e15 > abs(value) >= 10**digits - 0.5:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def with_error(value: float, error: float) -> str:
    """A value to the digits that its error supports, and the error rounded up."""
    if error <= 1e-9 * abs(value):
        return figure(value, 7)
    if error == math.inf:
        return f"{figure(value)} (error unknown)"
    place = math.floor(math.log10(error))
    digits = max(math.floor(math.log10(abs(value) or error)) - place + 2, 1)
    shown = math.ceil(error / 10.0 ** (place - 1) - 1e-9) * 10.0 ** (place - 1)
    return f"{figure(value, digits)} ± {figure(shown, 2)}"


def percent(share: float) -> str:
    return f"{figure(100 * share, 3)}%"


def duration(time: float, unit: str | None, digits: int = 4) -> str:
    """A length of time in the problem's unit, such as "1.5 years"."""
    amount = figure(time, digits)
    return f"{amount} {plural(unit) if amount != '1' else unit}" if unit else amount


def plural(unit: str) -> str:
    return unit if unit.endswith("s") else f"{unit}s"


def listing(words: Sequence[str], conjunction: str = "and") -> str:
    """Words as in a sentence: "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def table(rows: Sequence[Sequence[str]], indent: str = "  ") -> str:
    """Rows as left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        indent + "   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows
    )


def told(name: str, news: str, conclusive: bool = True) -> str:
    """Such as "A is good", "A looks good" or "A passes"."""
    return f"{name} {_TOLD[news] if conclusive else f'looks {news}'}"
