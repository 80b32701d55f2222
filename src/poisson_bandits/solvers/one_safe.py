"""The method ``one_safe``: at most one project worth learning about, and no further terms."""

from poisson_bandits.compiled import formula
from poisson_bandits.formulas.one_safe import optimal_gain
from poisson_bandits.model.arrays import Record
from poisson_bandits.model.odds import expected_payoff
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.classic import Classic
from poisson_bandits.solvers.method import Task


class OneSafe(Classic):
    name = "one_safe"

    @classmethod
    def limit(cls, task: Task) -> str | None:
        contest = task.contest
        if len(contest.contenders) > 1:
            return f"it has {len(contest.contenders)} projects worth learning about, not one"
        return "it has attention_cost or needs_proof" if contest.has_costs else None

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        contest = self.contest
        self.value, self.error = contest.baseline, contest.rounding
        for z in contest.contenders:
            settings = contest.discount_rate, contest.entanglement
            self.value, error = beside_known(contest.ranked[z], contest.guaranteed, *settings)
            self.error += error

    def find_policy(self) -> Policy:
        return Rule(self.contest, "informed")


@formula
def beside_known(
    project: Record, safe: float, discount_rate: float, entanglement: float
) -> tuple[float, float]:
    """The value of one contender beside what is guaranteed, and what that adds to the rounding."""
    if project.bad_reward >= safe:
        return expected_payoff(project, project.prior, project.doubt), 0.0
    upside, downside = project.reward - safe, safe - project.bad_reward
    rates = project.good_rate, project.bad_rate
    gain = optimal_gain(project.log_odds, upside, downside, *rates, discount_rate, entanglement)
    return safe + gain, 1e-15 * abs(safe)
