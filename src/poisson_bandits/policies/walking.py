"""A silent course taken in compiled code, for policies of the classic terms that act in a kernel.

A lattice's course can have a thousand steps, and a call from Python costs more than any of them.
So such a kernel takes a ``Trail``, and after each step calls ``follow`` to record it and move on.
"""

import math
from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.laws import chances, silence
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import OPEN, State
from poisson_bandits.model.arrays import Records
from poisson_bandits.policies.policy import MAX_SEGMENTS, SHORT_COURSE, endless_course
from poisson_bandits.policies.survey import ContestPolicy

_PROGRESS = np.dtype(
    [
        *((name, np.float64) for name in ("discount_rate", "entanglement", "negligible")),
        ("weight", np.float64),  # the discount factor times the probability of silence so far
        *((name, np.int64) for name in ("steps", "steps_left", "short_course", "rows", "ended")),
    ]
)
_FIRST_ROWS = 32


class Trail(NamedTuple):
    """The course so far, with equal neighbours joined, and one record of its progress."""

    course: Segments
    progress: Records

    @property
    def taken(self) -> Segments:
        return self.course.rows(slice(self.progress[0]["rows"]))


NO_TRAIL = Trail(Segments.blank(0, 0), np.zeros(0, _PROGRESS))
"""With this, a kernel acts once in each state."""


class Walking(ContestPolicy):
    @abstractmethod
    def walk(self, state: State, trail: Trail) -> Segments | None:
        """Move one state on, in place, until the trail ends or is full.

        If the rest of the course must be found in another way, it is returned.
        """

    def course(self, origin: State, negligible: float = 0.0) -> Segments:
        contest, state = self.contest, State(origin.standings.copy(), origin.time)
        settings = contest.discount_rate, contest.entanglement, negligible
        progress = np.array([(*settings, 1.0, 0, MAX_SEGMENTS, SHORT_COURSE, 0, 0)], _PROGRESS)
        trail = Trail(Segments.blank(_FIRST_ROWS, self.dynamics.size), progress)
        while (rest := self.walk(state, trail)) is None:
            if progress[0]["ended"]:
                return trail.taken
            if not progress[0]["steps_left"]:
                raise endless_course()
            room = Segments.blank(3 * trail.course.size, self.dynamics.size)
            trail = Trail(Segments.joined([trail.course, room]), progress)
        return Segments.joined([trail.taken, rest]).compacted()


@formula
def follow(trail: Trail, projects: Records, standings: Records, step: Segments) -> bool:
    """Add the one segment of ``step`` to the trail, and clear it. Returns whether to go on."""
    if not len(trail.progress):
        return False
    course, progress, hold = trail.course, trail.progress[0], step.holds[0]
    remote = progress.steps > progress.short_course and progress.weight < progress.negligible
    last, same = progress.rows - 1, progress.rows > 0
    for z in range(len(projects) if same else 0):
        same &= course.exploit[last, z] == step.exploit[0, z]
        same &= course.free[last, z] == step.free[0, z]
    last += not same
    progress.rows, progress.ended = last + 1, remote or hold == math.inf
    course.holds[last] += math.inf if progress.ended else hold
    for z in range(len(projects)):
        course.exploit[last, z], course.free[last, z] = step.exploit[0, z], step.free[0, z]
        attention = progress.entanglement * step.exploit[0, z] + step.free[0, z]
        step.exploit[0, z] = step.free[0, z] = 0.0
        if attention > 0 and not progress.ended:
            if standings[z].verdict == OPEN:
                good, bad = chances(projects[z], standings[z])
                progress.weight *= silence(projects[z], good, bad, attention * hold)
            standings[z].attention += attention * hold
    step.holds[0] = 0.0
    progress.weight *= math.exp(-progress.discount_rate * hold)
    progress.steps, progress.steps_left = progress.steps + 1, progress.steps_left - 1
    return bool(not progress.ended and progress.rows < len(course.holds) and progress.steps_left)
