"""From flicker to phases, where there is no cheap value to judge by.

Where the best course slides along a boundary, a grid or a rule takes short turns on either side of
it. Each round of turns is replaced by its average, which keeps every project's total attention.
"""

from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments, changes
from poisson_bandits.dynamics.state import OPEN, State
from poisson_bandits.model.arrays import Floats, Integers

# Lengths are falls in the cube root of the share still riding, in which turns are about equal.
_LONGEST_GAP = 0.2  # an action that comes back sooner is part of a slide
_PIECE = 0.03  # longer segments are cut, so that a round need not take all of one


class Ahead(NamedTuple):
    """As each segment of a course begins, and with a 0 for after the last.

    Attributes:
        weights: The discount factor times the probability of silence.
        riding: That times a bound on the value of information.
    """

    weights: Floats
    riding: Floats

    @classmethod
    def of(cls, dynamics: Dynamics, course: Segments, origin: State) -> Ahead:
        projects, states = dynamics.projects, dynamics.along(course, origin)
        good, bad = dynamics.chances(states)
        spans = np.where(
            projects["needs_proof"],
            projects["reward"] - projects["bad_reward"].min(),
            bad * (projects["reward"] - projects["bad_reward"]),
        )
        weights = dynamics.weights(origin, states)
        riding = weights * ((good * spans) @ (dynamics.audible & (origin.verdicts[0] == OPEN)))
        return cls(np.append(weights, 0), np.maximum.accumulate(np.append(riding, 0)[::-1])[::-1])

    @property
    def progress(self) -> Floats:
        progress: Floats = np.cbrt(self.riding / (self.riding[0] or 1.0))
        return progress


def phased(dynamics: Dynamics, course: Segments, origin: State) -> Segments:
    """An endless course from a state, with a slide for each flicker."""
    if course.size <= 3:  # too few to come back and go on
        return course
    lengths = -np.diff(Ahead.of(dynamics, course, origin).progress)
    pieces = np.append(np.ceil(lengths[:-1] / _PIECE).clip(1), 1).astype(int)
    course = course._replace(holds=course.holds / pieces).rows(
        np.repeat(range(course.size), pieces)
    )
    return blended(dynamics, course, Ahead.of(dynamics, course, origin).progress)


def blended(dynamics: Dynamics, course: Segments, progress: Floats) -> Segments:
    """The same for any rows, given a measure that falls from 1 to 0 along them."""
    blocks = dynamics.commitments(course)
    exploit, free = (_averaged(shares, blocks, course.holds, progress) for shares in course[:2])
    return Segments(exploit, free, course.holds).compacted()


def _averaged(shares: Floats, blocks: Integers, holds: Floats, progress: Floats) -> Floats:
    """The shares of one role, averaged over each full round of a flicker within one block."""
    actions = np.unique(np.column_stack([shares, blocks]), axis=0, return_inverse=True)[1].ravel()
    firsts = changes(actions[:, None])
    stops = np.append(firsts[1:], len(holds))
    waiting: list[set[int]] = [set() for _ in holds]  # the actions due back after each segment
    for action in np.unique(actions):
        spells = np.flatnonzero(actions[firsts] == action)
        left, back = stops[spells[:-1]], firsts[spells[1:]]
        soon = progress[left] - progress[back] < _LONGEST_GAP
        for start, stop in zip(left[soon], back[soon], strict=True):
            for segment in range(start, stop):
                waiting[segment].add(action)

    averaged, start, seen = shares.copy(), 0, set()
    for segment in range(len(holds) - 1):
        seen.add(actions[segment])
        if waiting[segment] <= seen or segment == len(holds) - 2:
            cycle = slice(start, segment + 1)
            if len(seen) > 1:
                averaged[cycle] = np.average(shares[cycle], axis=0, weights=holds[cycle])
            start, seen = segment + 1, set()
    return averaged
