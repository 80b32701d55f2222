"""A state: all that has happened that can still matter.

Policies and the simulator work on a batch of states at once, one to a row. Columns are projects,
in the order of ``Problem.ordered``. Kernels of ``poisson_bandits.compiled`` read the constants
here.
"""

from typing import NamedTuple

import numpy as np

from poisson_bandits.model.arrays import Flags, Floats, Integers, Records

GOOD, OPEN, BAD = 1, 0, -1
VERDICTS = {"good": GOOD, "bad": BAD}

STANDING = np.dtype(
    [
        ("attention", np.float64),  # all that it has had or, if dated, what its present study has
        ("evidence", np.float64),  # what its inconclusive news and results add to the log-odds
        ("good_signals", np.int32),
        ("bad_signals", np.int32),
        ("fails", np.int16),  # a bit for each study that failed
        ("stage", np.int8),  # the number of results so far
        ("verdict", np.int8),  # OPEN until its own news or results settle it
        ("under_way", bool),
        ("running", bool),
    ],
    align=True,
)
"""One project's part of a state."""

_DIGITS = 11
Rows = slice | list[int] | Integers | Flags


class State(NamedTuple):
    """A batch of states.

    Attributes:
        standings: A ``STANDING`` for each state and project.
        time: The time since the problem's start.
    """

    standings: Records
    time: Floats

    @classmethod
    def blank(cls, rows: int, projects: int) -> State:
        return cls(np.zeros((rows, projects), STANDING), np.zeros(rows))

    @classmethod
    def joined(cls, parts: list[State]) -> State:
        standings, times = zip(*parts, strict=True)
        return cls(np.concatenate(standings, dtype=STANDING), np.concatenate(times))

    @property
    def size(self) -> int:
        return len(self.time)

    @property
    def attention(self) -> Floats:
        return self.standings["attention"]

    @property
    def verdicts(self) -> Integers:
        return self.standings["verdict"]

    def rows(self, which: Rows) -> State:
        """A copy of some of the states."""
        if not isinstance(which, np.ndarray) or which.dtype == bool:
            which = np.arange(self.size)[which]
        return State(self.standings.take(which, axis=0), self.time.take(which))

    def fingerprints(self) -> Floats:
        """A row of numbers for each state, which is the same for states that are."""
        # Sums of durations differ in their last bits with the order in which they are taken.
        fields = [self.standings[name] for name in STANDING.names or ()]
        mantissas, exponents = np.frexp(np.column_stack([*fields, self.time]).astype(float))
        keys: Floats = np.ldexp(mantissas.round(_DIGITS), exponents)
        return keys

    def repeated(self, count: int) -> State:
        """That many copies of the first state."""
        return self.rows(np.zeros(count, np.int64))
