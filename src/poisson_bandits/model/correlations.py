"""Correlations between projects' being good, as an immutable mapping from pairs of names."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from poisson_bandits.model.checks import InputError, number

Pair = tuple[str, str]
_FORM = 'Give a dict such as {("A", "B"): 0.4}.'


class Correlations(Mapping[Pair, float]):
    """The order of the two names does not matter. Rows of (name, name, value) will do as input."""

    def __init__(self, given: Mapping[Pair, float] | Iterable[Any] | None = None) -> None:
        self._values: dict[Pair, float] = {}
        for first, second, value in _rows(given or ()):
            field = f"The correlation of {first!r} and {second!r}"
            value = number(value, field, "Give a number from -1 to 1.", low=-1, high=1)
            if first == second:
                raise InputError(f"{field} is {value:g}. Give two different projects.")
            if self._values.setdefault(_sorted((first, second)), value) != value:
                raise InputError(f"{field} is given twice, with different values. Give it once.")
        self._values = dict(sorted(self._values.items()))

    def __getitem__(self, pair: Pair) -> float:
        return self._values[_sorted(pair)]

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and self._values == {_sorted(k): other[k] for k in other}

    def __hash__(self) -> int:
        return hash(tuple(self._values.items()))

    def __repr__(self) -> str:
        return repr(self._values)

    def __or__(self, changes: Mapping[Pair, Any]) -> Correlations:
        return Correlations(self._values | {_sorted(pair): changes[pair] for pair in changes})


def _sorted(pair: Pair) -> Pair:
    return min(pair), max(pair)


def _rows(given: Any) -> Iterator[tuple[str, str, Any]]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"correlations is {given!r}. {_FORM}")
    for entry in given:
        row = tuple(entry) if isinstance(entry, tuple | list) else ()
        row += (given[entry],) if isinstance(given, Mapping) else ()
        if len(row) != 3 or not all(isinstance(name, str) for name in row[:2]):
            raise InputError(f"correlations has the entry {entry!r}. {_FORM}")
        yield row[0], row[1], row[2]


NONE = Correlations()
