"""The error that all bad input raises, and the checks that the model's types share."""

import difflib
import math
import numbers
from collections.abc import Collection
from typing import Any

# Products of three such numbers stay far inside the range of a double.
LARGEST = 1e60


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


def number(
    value: Any, field: str, remedy: str, *, low: float = -LARGEST, high: float = LARGEST
) -> float:
    """Return a real number in [low, high] as a float, or raise naming the field and the remedy."""
    if type(value) is float and low <= value <= high:  # the usual case, without the slow tests
        return value
    if not _is_real(value):
        raise InputError(f"{field} is {value!r}, which is not a number. {remedy}")
    size = abs(value if isinstance(value, int) else float(value))  # an int may not fit a float
    if LARGEST < size < math.inf:
        raise InputError(f"{field} is {value}, beyond the limit of {LARGEST:g}. Use larger units.")
    if not low <= float(value) <= high:
        raise InputError(f"{field} is {value}. {remedy}")
    return float(value)


def _is_real(value: object) -> bool:
    return type(value) is int or (isinstance(value, numbers.Real) and not isinstance(value, bool))


def limit(value: Any, field: str, remedy: str, *, low: float) -> float:
    """Return a time that may be None or infinite, for never."""
    never = value is None or (isinstance(value, float) and value == math.inf)
    return math.inf if never else number(value, field, remedy, low=low)


def checked_timing(discount_rate: Any, horizon: Any) -> tuple[float, float]:
    horizon = limit(horizon, "horizon", "Give a time above 0.", low=1 / LARGEST)
    remedy = (
        "Give a continuous rate above 0, such as 0.05 for about 5% per unit of time. "
        "It may be 0 if there is a horizon."
    )
    low = 1 / LARGEST if horizon == math.inf else 0
    return number(discount_rate, "discount_rate", remedy, low=low), horizon


def slots(value: Any, field: str) -> float:
    """Return a whole number from 1 on, or infinity for all."""
    if type(value) is int and value > 0:
        return value
    if isinstance(value, str | float) and value in ("all", math.inf):
        return math.inf
    if not _is_real(value) or not 1 <= value <= LARGEST or value % 1:
        raise InputError(
            f"{field} is {value!r}. Give a whole number from 1 on, or math.inf for all."
        )
    return int(value)


def flag(value: Any, field: str) -> bool:
    if type(value) is not bool and getattr(value, "dtype", None) != "bool":
        raise InputError(f"{field} is {value!r}. Give true or false.")
    return bool(value)


def count(value: object, field: str, *, low: int = 1, high: float = math.inf) -> int:
    """Return a whole number of at least ``low``, or raise."""
    if type(value) is int and low <= value <= high:  # the usual case, without the slow tests
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < low:
        raise InputError(f"{field} is {value!r}. Give a whole number, {low} or more.")
    if int(value) > high:
        raise InputError(f"{field} is {value}, and the limit is {high:,}. Give fewer.")
    return int(value)


def label(value: object, field: str) -> str:
    """Return one line of visible text, or raise. Control codes could rewrite a terminal."""
    if not isinstance(value, str) or not value.strip() or has_control_codes(value):
        raise InputError(f"{field} is {value!r}. Give one line of text, with no control codes.")
    return str(value)


def has_control_codes(text: str) -> bool:
    return not text.isprintable() and any(c < " " or "\x7f" <= c <= "\x9f" for c in text)


def unknown(kind: str, name: object, known: Collection[str]) -> InputError:
    """The error for a mistyped name, with the nearest match or else all the choices."""
    by_lower_case = {choice.lower(): choice for choice in known}
    near = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    if near:
        return InputError(f"Unknown {kind} {name!r}. Did you mean {by_lower_case[near[0]]!r}?")
    return InputError(f"Unknown {kind} {name!r}. Choose from {', '.join(map(repr, known))}.")
