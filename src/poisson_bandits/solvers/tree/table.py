"""The values of the states solved so far, in a hash table that threads share without locks.

A slot is a key and then a value. A thread claims the key first, and a value of 0 means that it has
not yet written the rest. Threads that race on one state write the same number.
"""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.compiled.memory import claim, prefetch
from poisson_bandits.model.arrays import Floats, Integers

SLOT_BYTES = 16
_GOLDEN = -0x61C8864680B583EB  # 2^64 over the golden ratio, as a signed integer
_TINY = 1e-300  # stands for a value of 0


class Table(NamedTuple):
    keys: Integers
    values: Floats
    """The same memory."""

    @classmethod
    def empty(cls, slots: int) -> Table:
        """The number of slots must be a power of two."""
        cells = np.zeros(2 * slots, np.int64)
        return cls(cells, cells.view(np.float64))

    @property
    def slots(self) -> int:
        return len(self.keys) // 2

    def enlarged(self, slots: int) -> Table:
        _copy(self, larger := Table.empty(slots))
        return larger


@formula
def _home(table: Table, key: int) -> int:
    mixed = key * _GOLDEN
    return ((mixed ^ (mixed >> 29)) * _GOLDEN >> 32) * 2 & (len(table.keys) - 1)


@formula
def expect(table: Table, key: int) -> None:
    """Say that a key will soon be looked up."""
    prefetch(table.keys, _home(table, key))


@formula
def look_up(table: Table, key: int) -> float:
    """NaN if the state has not been solved."""
    at = _home(table, key)
    while table.keys[at] != key and table.keys[at] != 0:
        at = (at + 2) & (len(table.keys) - 1)
    value: float = table.values[at + 1]
    return value * (value != _TINY) if value != 0 and table.keys[at] == key else math.nan


@formula
def store(table: Table, key: int, value: float) -> bool:
    """Returns whether the key is new. It must not be 0."""
    at = _home(table, key)
    while True:
        found = table.keys[at] or claim(table.keys, at, key)
        if found == 0 or found == key:
            table.values[at + 1] = value or _TINY
            return bool(found == 0)
        at = (at + 2) & (len(table.keys) - 1)


@kernel
def _copy(table: Table, larger: Table) -> None:
    for at in range(0, len(table.keys), 2):
        if table.values[at + 1] != 0:
            store(larger, table.keys[at], table.values[at + 1])
