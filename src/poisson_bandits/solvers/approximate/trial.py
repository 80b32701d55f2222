"""Choosing among policies by what they earn on the same sampled histories."""

from collections.abc import Mapping
from typing import TypeVar

from poisson_bandits.evaluation.value import interval, sampled_regrets
from poisson_bandits.model.arrays import Floats
from poisson_bandits.policies.policy import Policy

Key = TypeVar("Key")

_SEED = 1  # the winner's value comes from other histories, so that choosing does not flatter it


class Trial:
    def __init__(self, paths: int, threads: int | None) -> None:
        self.paths, self.threads = paths, threads
        self._regrets: dict[Policy, Floats] = {}

    def best(self, policies: Mapping[Key, Policy]) -> Key:
        """The one that earns most; of equals, the first."""
        if len(policies) == 1:
            return next(iter(policies))
        return min(policies, key=lambda key: self._regret(policies[key]).mean())

    def loss(self, policy: Policy, against: Policy) -> tuple[float, float]:
        """What a policy loses against another, and the error of that."""
        return interval(self._regret(policy) - self._regret(against))

    def _regret(self, policy: Policy) -> Floats:
        if policy not in self._regrets:
            self._regrets[policy] = sampled_regrets(policy, self.paths, _SEED, self.threads)
        return self._regrets[policy]
