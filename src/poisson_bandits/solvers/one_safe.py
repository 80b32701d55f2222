"""The method ``one_safe``: at most one project worth learning about, and no further terms."""

from poisson_bandits.formulas.one_safe import optimal_gain
from poisson_bandits.model.arrays import Arrays
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.answer import Answer, Request


class OneSafe(Answer):
    method = "one_safe"

    @staticmethod
    def obstacle(arrays: Arrays) -> str | None:
        if len(arrays.contenders) > 1:
            return f"it has {len(arrays.contenders)} projects worth learning about, not one"
        return "it has attention_cost or needs_proof" if arrays.has_terms else None

    def __init__(self, arrays: Arrays, request: Request) -> None:
        super().__init__(arrays, request)
        self.value, self.error = arrays.baseline, arrays.rounding
        for z in arrays.contenders:
            project, safe = arrays.ranked[z], arrays.guaranteed
            if project.bad_reward < safe:
                self.value = safe + optimal_gain(
                    project.log_odds,
                    project.reward - safe,
                    safe - project.bad_reward,
                    project.good_rate,
                    project.bad_rate,
                    arrays.discount_rate,
                    arrays.entanglement,
                )
                self.error += 1e-15 * abs(safe)

    def find_policy(self) -> Policy:
        return Rule(self.arrays, "informed")
