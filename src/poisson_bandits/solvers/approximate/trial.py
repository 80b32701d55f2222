"""Choosing among policies by what they earn on the same sampled histories."""

from collections.abc import Mapping, Sequence

import numpy as np

from poisson_bandits.evaluation.value import REPLICATES, enumerated, interval, sampled_regrets
from poisson_bandits.model.arrays import Floats
from poisson_bandits.policies.policy import Policy

_SEED = 1  # the winner's value comes from other histories, so that choosing does not flatter it
# A tie with an error over this share of the stake is tried on so many times more histories.
_VAGUE, _CLOSER = 3e-3, 8
_STATES_A_PATH, _LEEWAY = 1, 3  # so that listing costs about as much as sampling


class Trial:
    """Where the first policy's histories are few enough, all are listed, and not sampled."""

    def __init__(self, paths: int, threads: int | None) -> None:
        self.paths, self.threads = paths, threads
        self.exact = True
        self._regrets: dict[Policy, Floats] = {}
        self._closer_regrets: dict[Policy, Floats] = {}

    def best[Key](self, policies: Mapping[Key, Policy]) -> Key:
        """The one that earns most; of equals, the first."""
        if len(policies) == 1:
            return next(iter(policies))
        return min(policies, key=lambda key: self._regret(policies[key]).mean())

    def winner[Candidate: Policy](self, policies: Sequence[Candidate]) -> Candidate:
        return policies[self.best(dict(enumerate(policies)))]

    def loss(self, policy: Policy, against: Policy) -> tuple[float, float]:
        """What a policy loses against another, and the error of that."""
        loss, error = interval(self._regret(policy) - self._regret(against))
        if abs(loss) <= error > _VAGUE * policy.dynamics.problem.stake and not self.exact:
            return interval(self._closer(policy) - self._closer(against))
        return loss, error

    def _closer(self, policy: Policy) -> Floats:
        if policy not in self._closer_regrets:
            paths = _CLOSER * self.paths
            self._closer_regrets[policy] = sampled_regrets(policy, paths, _SEED, self.threads)
        return self._closer_regrets[policy]

    def _regret(self, policy: Policy) -> Floats:
        if policy not in self._regrets:
            self._regrets[policy] = self._measured(policy)
        return self._regrets[policy]

    def _measured(self, policy: Policy) -> Floats:
        states = _STATES_A_PATH * self.paths * (_LEEWAY if self._regrets else 1)
        if self.exact and (found := enumerated(policy, states)):
            return np.full(REPLICATES, policy.dynamics.problem.full_information - found.value)
        self.exact &= bool(self._regrets)
        return sampled_regrets(policy, self.paths, _SEED, self.threads)
