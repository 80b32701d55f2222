"""The one idea of a policy: in any state, constant shares and how long to hold them absent news."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.laws import TOGETHER
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError

MAX_SEGMENTS = 100_000
ENDLESS_NEWS = 1e-7
"""The ``negligible`` of a policy that could listen to inconclusive news for ever."""
SHORT_COURSE = 8  # segments; so few are kept, however far off their switches are


class Policy(ABC):
    """What to run and what to investigate in every state of one problem.

    It follows its ``opening`` until the first news, and ``act`` from then on. Plans, values and
    simulations all read it in that way.
    """

    negligible = 1e-14
    """The opening is followed until the future has no more than this weight."""
    compiled = True
    """Whether acting is cheap, safe on several threads, and sure to end in an endless hold."""
    stationary = True
    """Whether it is known not to heed the time in a problem with no dates."""
    alternates = False
    """Whether ``act`` takes short turns where the ideal is to share."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics

    @abstractmethod
    def act(self, state: State) -> Segments:
        """The next segment in each state of a batch."""

    @property
    def watched(self) -> list[int]:
        """The projects whose news can change what the policy earns."""
        return np.flatnonzero(self.dynamics.audible).tolist()

    @cached_property
    def opening(self) -> Segments:
        """The course from the start. If it has an end, ``act`` takes over there."""
        return self.course(self.dynamics.start(), self.negligible)

    @property
    def timing(self) -> Floats:
        """How far the end of each segment of the opening may be from where it should be."""
        return np.zeros(self.opening.size)

    def values(self, state: State) -> Floats:
        """The present value of following it from each state, as of then; NaN if it cannot say."""
        return np.full(state.size, math.nan)

    def course(self, origin: State, negligible: float = 0.0) -> Segments:
        """The endless course from one state while no news comes, up to a negligible weight.

        Its last segment is the one that a result or the horizon cuts short, if any does.
        """
        state, segments = origin, []
        bounded = self.dynamics.dated or self.dynamics.problem.horizon < math.inf
        for step in range(MAX_SEGMENTS):
            segments.append(segment := self.act(state))
            remote = step > SHORT_COURSE and self.dynamics.weights(origin, state)[0] < negligible
            last = self.dynamics.time_to_event(state, segment)[0] if bounded else math.inf
            if remote or segment.holds[0] >= (1 - TOGETHER) * last:
                return Segments.joined(segments).compacted().endless()
            state = self.dynamics.after_silence(state, segment, segment.holds)
        raise endless_course()


class Scripted(Policy):
    """A given opening, and another policy after the first news or the opening's end."""

    def __init__(self, opening: Segments, then: Policy, timing: Floats | None = None) -> None:
        super().__init__(then.dynamics)
        self.opening, self.then, self._timing = opening, then, timing
        self.negligible, self.compiled = then.negligible, then.compiled
        self.alternates, self.stationary = then.alternates, then.compiled

    def act(self, state: State) -> Segments:
        return self.then.act(state)

    def course(self, origin: State, negligible: float = 0.0) -> Segments:
        return self.then.course(origin, negligible)

    def values(self, state: State) -> Floats:
        return self.then.values(state)

    @property
    def watched(self) -> list[int]:
        return self.then.watched

    @property
    def timing(self) -> Floats:
        return super().timing if self._timing is None else self._timing


def endless_course() -> InputError:
    return InputError(
        f"The policy was asked to act {MAX_SEGMENTS:,} times with no news in between. "
        "Hold each action for longer, or for math.inf once it will not change."
    )
