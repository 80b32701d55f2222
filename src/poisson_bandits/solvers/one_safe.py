"""The method ``one_safe``: at most one project worth learning about, and no further terms."""

from poisson_bandits.compiled import formula
from poisson_bandits.formulas.one_safe import optimal_gain
from poisson_bandits.model.arrays import Arrays, Record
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
            settings = arrays.discount_rate, arrays.entanglement
            self.value, error = beside_known(arrays.ranked[z], arrays.guaranteed, *settings)
            self.error += error

    def find_policy(self) -> Policy:
        return Rule(self.arrays, "informed")


@formula
def beside_known(
    project: Record, safe: float, discount_rate: float, entanglement: float
) -> tuple[float, float]:
    """The value of one contender beside what is guaranteed, and what that adds to the rounding."""
    if project.bad_reward >= safe:
        return project.prior * project.reward + project.doubt * project.bad_reward, 0.0
    upside, downside = project.reward - safe, safe - project.bad_reward
    rates = project.good_rate, project.bad_rate
    gain = optimal_gain(project.log_odds, upside, downside, *rates, discount_rate, entanglement)
    return safe + gain, 1e-15 * abs(safe)
