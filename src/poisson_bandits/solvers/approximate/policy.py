"""The policy of the method ``approximate``."""

import numpy as np

from poisson_bandits.model.arrays import Arrays, Floats
from poisson_bandits.policies.policy import Policy, Segments
from poisson_bandits.solvers.approximate.index import IndexRule
from poisson_bandits.solvers.approximate.smoothing import smoothed
from poisson_bandits.solvers.lattice.policy import CellPolicy
from poisson_bandits.solvers.lattice.sizes import finest_within, states
from poisson_bandits.solvers.lattice.tables import Tables

_MOST_STATES = 2_100_000  # enough for eight drifting beliefs
_COARSEST, _FINEST = 5, 256  # with fewer nodes than that, a lattice is no better than the rule


class ManyProjects(Policy):
    """Follows a coarse lattice if one is quickly solved, and otherwise the index rule.

    It needs no bounds and no sampling, and ``act`` on a state of zeros gives its first move.
    """

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self._guide: Policy = IndexRule(arrays)
        if len(arrays.contenders) > 1 and states(arrays, _COARSEST) <= _MOST_STATES:
            resolution = min(finest_within(arrays, _MOST_STATES), _FINEST)
            self._guide = CellPolicy(Tables(arrays, resolution))

    def act(self, states: Floats) -> Segments:
        return self._guide.act(states)

    def course(self, state: Floats) -> Segments:
        return smoothed(self.arrays, self._guide.course(state), state)

    @property
    def timing(self) -> Floats:
        """Nothing says how far these switches are from the optimal ones."""
        return np.append(np.full(len(self.opening.holds) - 1, np.inf), 0.0)


class Cautious(Policy):
    """Runs the highest expected payoff, pays for no attention, and changes nothing before news."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self._rule = IndexRule(arrays, cautious=True)
        self.opening = self.act(np.zeros((1, len(arrays.ranked)))).endless()

    def act(self, states: Floats) -> Segments:
        return self._rule.act(states)

    def course(self, state: Floats) -> Segments:
        return smoothed(self.arrays, self._rule.course(state), state)
