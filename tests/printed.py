"""Whether the output that a page shows is the output that was printed."""

import functools
import re
from decimal import Decimal

NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
ROUNDING = Decimal("1e-9")
MANY_DIGITS = 4


def same_number(shown, real):
    """Whether another processor's rounding could explain any difference."""
    if shown == real:
        return True
    if shown.isdigit() and real.isdigit():
        return False
    shown, real = Decimal(shown), Decimal(real)
    larger = max(shown, real)
    _, digits, last_place = min(shown.as_tuple(), real.as_tuple(), key=lambda n: n.exponent)
    tipped = Decimal(1).scaleb(last_place) if len(digits) >= MANY_DIGITS else 0
    return larger < ROUNDING or abs(shown - real) <= max(tipped, ROUNDING * larger)


def same_line(shown, real):
    shown, real = (NUMBER.split(" ".join(line.split())) for line in (shown, real))
    return shown[::2] == real[::2] and all(map(same_number, shown[1::2], real[1::2], strict=True))


def same_output(shown, real):
    """A line ``...`` stands for any lines, or none. The width of columns does not count."""
    shown, real = shown.strip().splitlines(), real.strip().splitlines()

    @functools.cache
    def agree_from(i, j):
        if i == len(shown):
            return j == len(real)
        if shown[i].strip() == "...":
            return any(agree_from(i + 1, k) for k in range(j, len(real) + 1))
        return j < len(real) and same_line(shown[i], real[j]) and agree_from(i + 1, j + 1)

    return agree_from(0, 0)
