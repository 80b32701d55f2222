"""Actions as arrays. A segment holds constant shares for a time, and a course is a run of them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.state import Rows
from poisson_bandits.model.arrays import Floats, Integers

_SLIVER = 1e-11  # of the time


class Segments(NamedTuple):
    """Rows of constant shares: one for each state of a batch, or one after another in a course."""

    exploit: Floats
    """The share with which each project is run. They sum to 1, or to at most the run slots."""
    free: Floats
    """Free attention: at most 1 - entanglement a study slot. It is 1 throughout a dated study."""
    holds: Floats
    """How long each lasts if no news or result comes."""

    @classmethod
    def blank(cls, rows: int, projects: int) -> Segments:
        return cls(np.zeros((rows, projects)), np.zeros((rows, projects)), np.zeros(rows))

    @classmethod
    def joined(cls, parts: Iterable[Segments]) -> Segments:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.holds)

    @property
    def shares(self) -> Floats:
        """Both kinds of share, side by side."""
        return np.concatenate((self.exploit, self.free), axis=1)

    def rows(self, which: Rows | int) -> Segments:
        return Segments(self.exploit[which], self.free[which], self.holds[which])

    def put(self, which: Rows, other: Segments) -> None:
        self.exploit[which], self.free[which], self.holds[which] = other

    def starts(self) -> Floats:
        """When each segment of a course begins."""
        starts = np.zeros(self.size)
        np.add.accumulate(self.holds[:-1], out=starts[1:])
        return starts

    def endless(self) -> Segments:
        """The course with its last segment held for ever."""
        holds = self.holds.copy()
        holds[-1] = math.inf
        return Segments(self.exploit, self.free, holds)

    def until(self, time: float) -> Segments:
        """The part of an endless course before a time above 0."""
        starts = self.starts()
        part = self.rows(starts < time)
        part.holds[-1] = time - starts[part.size - 1]
        return part

    def between(self, start: float, end: float) -> Segments:
        """The part of an endless course between two times. Slivers from rounding are left out."""
        edges = np.append(self.starts(), math.inf).clip(start, end)
        holds = np.diff(edges)
        kept = holds > _SLIVER * np.minimum(edges[:-1], holds.max())
        return self._replace(holds=holds).rows(kept)

    def compacted(self) -> Segments:
        """The course with equal neighbours joined."""
        first = changes(self.shares)
        return Segments(self.exploit[first], self.free[first], np.add.reduceat(self.holds, first))

    def phase_starts(self) -> Integers:
        """The segments of a course at which the set of projects run or investigated changes."""
        return changes(self.shares > 0) if self.size > 1 else np.zeros(1, np.int64)


def changes(rows: np.ndarray) -> Integers:
    """The first row, and each that differs from the one before."""
    differs = np.empty(len(rows), bool)
    differs[:1] = True
    np.logical_or.reduce(rows[1:] != rows[:-1], axis=1, out=differs[1:])
    return differs.nonzero()[0]
