"""The method ``approximate``: a good policy, its sampled value, and an upper bound."""

import math

from poisson_bandits.evaluation.value import policy_value
from poisson_bandits.model.arrays import Arrays
from poisson_bandits.model.text import percent
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.answer import Answer, Request
from poisson_bandits.solvers.lattice.refinement import BUDGET, finest_within, states
from poisson_bandits.solvers.lattice.tables import Tables


class Approximate(Answer):
    method = "approximate"

    def __init__(self, arrays: Arrays, request: Request) -> None:
        super().__init__(arrays, request)
        achieved = policy_value(
            self.policy, paths=2**15, threads=request.threads, progress=request.progress
        )
        gain = arrays.stake
        if states(arrays, 1) <= BUDGET:
            resolution = finest_within(arrays, BUDGET)
            gain = min(gain, Tables(arrays, resolution, second_order=False).value)
        lower, upper = achieved.value - achieved.error, arrays.baseline + gain + arrays.rounding
        self.value, self.error = (lower + upper) / 2, (upper - lower) / 2
        self._confidence = achieved.confidence

    def find_policy(self) -> Policy:
        return Rule(self.arrays, "informed")

    @property
    def confidence(self) -> float | None:
        return self._confidence

    def verdict(self) -> str:
        lower, upper = (bound - self.arrays.baseline for bound in self.bounds())
        share = math.floor(1000 * max(lower, 0.0) / upper) / 1000
        return f"The plan captures at least {percent(share)} of the attainable gain from learning."
