"""Where an endless course leads while no news comes."""

from functools import cached_property

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Integers


class Silence:
    """Times count from the state in which the course begins."""

    def __init__(self, dynamics: Dynamics, course: Segments, origin: State) -> None:
        self.dynamics, self.course, self.origin = dynamics, course, origin
        self.starts = course.starts()

    @property
    def verdicts(self) -> Integers:
        verdicts: Integers = self.origin.verdicts[0]
        return verdicts

    @cached_property
    def states(self) -> State:
        """As each segment begins."""
        return self.dynamics.along(self.course, self.origin)

    @cached_property
    def end(self) -> float:
        """When a result or the horizon ends the silence, if either does."""
        if not self.dynamics.dated:
            return self.dynamics.problem.horizon - float(self.origin.time[0])
        [left] = self.dynamics.time_to_event(self.states.rows([-1]), self.course.rows([-1]))
        return float(self.starts[-1] + left)

    def segments_at(self, times: Floats) -> Integers:
        return np.searchsorted(self.starts, times, side="right") - 1

    def at(self, times: Floats) -> State:
        times = np.minimum(times, self.end)
        k = self.segments_at(times)
        lapses = times - self.starts[k]
        return self.dynamics.after_silence(self.states.rows(k), self.course.rows(k), lapses)

    def weights(self, times: Floats) -> Floats:
        """The discount factor times the probability of no news until then."""
        return self.dynamics.weights(self.origin, self.at(times))
