"""Never learning, as a policy: the best schedule at today's beliefs, whatever comes."""

import math

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.laws import TOGETHER
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.schedules import Schedules
from poisson_bandits.policies.policy import Policy


class Schedule(Policy):
    def __init__(self, dynamics: Dynamics) -> None:
        super().__init__(dynamics)
        self._schedules = Schedules(dynamics.problem)
        self._run = self._schedules.best(self._schedules.today)

    @property
    def watched(self) -> list[int]:
        return []

    def act(self, state: State) -> Segments:
        starts = self._schedules.starts
        epochs = np.searchsorted(starts, state.time * (1 + TOGETHER), side="right")
        exploit = self._run[0, epochs - 1].astype(float)
        return Segments(
            exploit, np.zeros_like(exploit), np.append(starts, math.inf)[epochs] - state.time
        )

    def realised(self, payoffs: Floats) -> Floats:
        """Its flow equivalent in histories with those true payoffs."""
        return self._schedules.npv(payoffs, self._run) / self.dynamics.problem.annuity
