"""Ranges of parameters: checking them, drawing from them, and finding round numbers in them."""

import math
from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from poisson_bandits.model.checks import InputError, number

_REMEDY = "Give (low, high) for an interval, a set such as {0, 1} for choices, or one number."
_MOST_DIGITS = 6


class Interval(NamedTuple):
    low: float
    high: float
    logarithmic: bool

    def draw(self, rng: np.random.Generator) -> float:
        if self.logarithmic:
            return float(self.low * (self.high / self.low) ** rng.random())
        return rng.uniform(self.low, self.high)

    def rounder(self, value: float) -> Iterator[float]:
        """Its numbers on either side of a value that have fewer digits, the roundest first."""
        for digits in range(1, _MOST_DIGITS + 1):
            if float(f"{value:.{digits}g}") == value:
                return
            step = 10.0 ** (math.floor(math.log10(abs(value))) - digits + 1)
            below = math.floor(value / step) * step
            for near in sorted([below, below + step], key=lambda x: abs(x - value)):
                if self.low <= (near := float(f"{near:.{digits}g}")) <= self.high:
                    yield near


class Choices(NamedTuple):
    values: list[Any]

    def draw(self, rng: np.random.Generator) -> Any:
        return self.values[rng.integers(len(self.values))]

    def rounder(self, value: Any) -> Iterator[Any]:
        return iter(())


def checked_ranges(ranges: object) -> dict[str, Interval | Choices]:
    """The ranges by name, sorted, so that a seed means the same however they were typed."""
    if not isinstance(ranges, Mapping) or not ranges:
        raise InputError(f"ranges is {ranges!r}. Give a dict such as {{'H.prior': (0.1, 0.9)}}.")
    return {str(name): _checked(str(name), ranges[name]) for name in sorted(ranges, key=str)}


def _checked(name: str, given: Any) -> Interval | Choices:
    field = f"The range of {name!r}"
    if isinstance(given, Set) and given:
        return Choices(sorted(given, key=repr))
    if not isinstance(given, tuple | list):
        if not isinstance(given, bool):
            number(given, field, _REMEDY)
        return Choices([given])
    if len(given) != 2:
        raise InputError(f"{field} is {given!r}. {_REMEDY}")
    low, high = (number(end, f"An end of the range of {name!r}", _REMEDY) for end in given)
    if low > high:
        raise InputError(f"{field} is {given!r}. Put the lower end first.")
    is_share = name.endswith(("prior", "entanglement", "correlation"))
    return Interval(low, high, logarithmic=0 < 10 * low <= high and not is_share)
