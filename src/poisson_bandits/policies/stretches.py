"""A grid's course cut into phases, with each flicker offered to a reader that can value it."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.segments import Segments, changes
from poisson_bandits.model.arrays import Flags, Integers

_MOST_KNOTS = 48
_CYCLES = 3  # an action flickers if it comes back within this many rounds of all the actions
_LONGEST_ROUND = 5  # actions; more in a whole course are mostly in different slides
_LIKE_TURNS = 6  # a segment this many times as long as its twins is a phase of its own
_FIRST_TURNS = 4
_TRACE = 1e-12  # keeps every project of a slide in every knot, so that it stays one phase


class Stretch(NamedTuple):
    """The segments of one phase."""

    segments: Segments
    blur: float = 0.0
    """For a slide, the time that its first turns took."""

    @property
    def length(self) -> float:
        return math.fsum(self.segments.holds.tolist())

    @property
    def projects(self) -> bytes:
        """Which projects it runs, and which it investigates."""
        exploit, free, _ = self.segments
        return bytes(map(bool, exploit[0].tolist() + free[0].tolist()))

    def scaled(self, factor: float) -> Stretch:
        exploit, free, holds = self.segments
        return Stretch(Segments(exploit, free, holds * factor), self.blur)


class Flicker(NamedTuple):
    """Some turns, with the number of each one's action from 0 on, and what surrounds them."""

    turns: Segments
    actions: Integers
    before: list[Stretch]
    after: Segments

    def slide(self, least: float = 0.0) -> Stretch:
        """Each knot is a local average of the actions with that share of the most turns."""
        holds, count = self.turns.holds, self.turns.size
        firsts = np.linspace(0, count, min(count // 2, _MOST_KNOTS), endpoint=False).astype(int)
        centres = (firsts + np.append(firsts[1:], count) - 1) / 2
        width = max(self.actions.max() + 1, count / _MOST_KNOTS)
        distances = (np.arange(count) - centres[:, None]) / width
        weights = np.maximum(np.exp(-(distances**2) / 2) * holds, _TRACE * holds.min())
        times_taken = np.bincount(self.actions)[self.actions]
        weights *= times_taken >= least * times_taken.max()
        weights /= weights.sum(axis=1, keepdims=True)
        # Measured from the least, a share that never changes keeps every digit.
        exploit, free = (
            shares.min(axis=0) + weights @ (shares - shares.min(axis=0))
            for shares in self.turns[:2]
        )
        smooth = Segments(exploit, free, np.add.reduceat(holds, firsts))
        return Stretch(smooth, blur=float(holds[:_FIRST_TURNS].sum()))

    def in_turn(self) -> list[Stretch]:
        """Each action once, for all its time."""
        holds, actions = self.turns.holds, self.actions
        lengths = np.bincount(actions, holds).astype(float)
        middles = np.bincount(actions, holds * np.arange(len(actions))) / lengths
        return [
            Stretch(self.turns.rows([int(np.argmax(actions == k))])._replace(holds=lengths[[k]]))
            for k in np.argsort(middles)
        ]


Reader = Callable[[Flicker], list[Stretch] | None]
"""The phases that a flicker stands for, or None if it must be read in halves."""


def stretches(course: Segments, blocks: Integers, read: Reader) -> list[Stretch]:
    """The phases of a course, with each flicker within a block as the reader has it."""
    seen: dict[bytes, int] = {}
    rows = np.column_stack([course.shares, blocks])
    actions = np.array([seen.setdefault(bytes(row), len(seen)) for row in rows])
    if len(seen) == course.size:  # no action comes back
        return merged([Stretch(course.rows(slice(k, k + 1))) for k in range(course.size)])
    flickers = _flickers(course, actions)
    done: list[Stretch] = []
    firsts = changes(np.column_stack([flickers, blocks]))
    pending = list(itertools.pairwise([*firsts, course.size]))[::-1]
    while pending:
        start, stop = pending.pop()
        turns = course.rows(slice(start, stop))
        kinds, kind = np.unique(actions[start:stop], return_inverse=True)
        if not flickers[start] or len(kinds) == turns.size:
            done += [Stretch(turns.rows(slice(k, k + 1))) for k in range(turns.size)]
            continue
        edge = _change_of_projects(turns, len(kinds))
        if not edge and (found := read(Flicker(turns, kind, done, course.rows(slice(stop, None))))):
            done += found
        else:
            middle = start + (edge or turns.size // 2)
            pending += [(middle, stop), (start, middle)]
    return merged(done)


def merged(parts: list[Stretch]) -> list[Stretch]:
    """Join neighbours that run and investigate the same projects."""
    joined = []
    for _, group in itertools.groupby(parts, lambda part: part.projects):
        first, *rest = group
        if rest:
            segments = Segments.joined(part.segments for part in (first, *rest))
            first = first._replace(segments=segments.compacted())
        joined.append(first)
    return joined


def _flickers(course: Segments, actions: Integers) -> Flags:
    """The segments whose action comes again nearby, and lasts about as long there."""
    holds, longest_twin = course.holds, np.zeros(course.size)
    for gap in range(2, _CYCLES * min(int(actions.max()) + 1, _LONGEST_ROUND) + 1):
        same = actions[gap:] == actions[:-gap]
        longest_twin[gap:] = np.maximum(longest_twin[gap:], np.where(same, holds[:-gap], 0))
        longest_twin[:-gap] = np.maximum(longest_twin[:-gap], np.where(same, holds[gap:], 0))
    flickers: Flags = holds < _LIKE_TURNS * longest_twin
    return flickers


def _change_of_projects(turns: Segments, cycle: int) -> int:
    """Where a project joins a flicker late or leaves it early, given its own rhythm; or else 0."""
    edge = longest = 0
    for shares in turns.shares.T:
        if len(own := np.flatnonzero(shares)):
            rhythm = np.diff(own).max(initial=cycle)
            for absence, at in ((own[0], own[0]), (turns.size - 1 - own[-1], own[-1] + 1)):
                if absence > max(2 * rhythm, longest):
                    edge, longest = int(at), absence
    return edge
