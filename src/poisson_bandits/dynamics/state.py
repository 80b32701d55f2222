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

STANDING = np.dtype([("attention", np.float64), ("verdict", np.int8)], align=True)
"""One project's part of a state: the attention that it has had, and its verdict so far."""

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
    def blank(cls, rows: int, projects: int) -> "State":
        return cls(np.zeros((rows, projects), STANDING), np.zeros(rows))

    @classmethod
    def joined(cls, parts: "list[State]") -> "State":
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

    def rows(self, which: Rows) -> "State":
        """A copy of some of the states."""
        if not isinstance(which, np.ndarray) or which.dtype == bool:
            which = np.arange(self.size)[which]
        return State(self.standings.take(which, axis=0), self.time.take(which))

    def repeated(self, count: int) -> "State":
        """That many copies of the first state."""
        return self.rows(np.zeros(count, np.int64))

    def with_verdict(self, project: int, verdict: int) -> "State":
        changed = self.rows(slice(None))
        changed.verdicts[:, project] = verdict
        return changed
