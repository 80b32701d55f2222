"""The answer to a problem."""

from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any

from poisson_bandits.formulas.indices import cutoff
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import Account, figure, listing, percent, with_error
from poisson_bandits.policies.plan import Plan
from poisson_bandits.policies.policy import Policy
from poisson_bandits.solvers.alternatives import Alternative, alternatives
from poisson_bandits.solvers.answer import Answer


@dataclass(frozen=True)
class Solution(Account):
    """The optimal value, with the plan and bounds computed on first use.

    Attributes:
        value: The flow equivalent: a constant flow x is worth x.
        error: The true value lies within ``value +- error``.
        method: ``"one_safe"``, ``"two_risky"``, ``"gittins"``, ``"lattice"`` or ``"approximate"``.
        answer: The method's own state, for the package's use.
    """

    problem: Problem = field(repr=False)
    value: float
    error: float
    method: str
    answer: Answer = field(repr=False, compare=False)

    @property
    def npv(self) -> float:
        """The net present value. Its error is ``error / discount_rate``."""
        return self.value / self.problem.discount_rate

    @property
    def policy(self) -> Policy:
        """The policy behind the plan, which ``evaluate`` and ``simulate`` follow."""
        return self.answer.policy

    @cached_property
    def plan(self) -> Plan:
        """What to do while no news comes, and when it does."""
        return Plan(self.problem, self.policy)

    def bounds(self) -> tuple[float, float]:
        """The value of the plan's policy, and an upper bound on that of any policy."""
        return self._bounds

    @property
    def confidence(self) -> float | None:
        """The probability with which the bounds hold where they are sampled, or else None."""
        return self.answer.confidence

    @property
    def cutoff(self) -> float | None:
        """The belief above which the risky project is run, if there is one beside known ones."""
        try:
            return cutoff(self.problem)
        except InputError:
            return None

    @cached_property
    def ties(self) -> tuple[Alternative, ...]:
        """Other ways to begin that lose less than the error."""
        return alternatives(self.answer, ties_only=True)

    def alternatives(self) -> tuple[Alternative, ...]:
        """What it would lose to begin otherwise, least costly first.

        Where losses have to be sampled, only the three most promising other studies are valued.
        """
        return alternatives(self.answer)

    @property
    def verdict(self) -> str:
        """A sentence on how much of the gain from learning the plan captures."""
        return self.answer.verdict()

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        lower, upper = self.answer.bounds()
        return float(lower), float(upper)

    def __str__(self) -> str:
        problem = self.problem
        lines = [f"Value {with_error(self.value, self.error)} (method: {self.method})"]
        if problem.stake:
            lines.append(
                f"Never learning is worth {figure(problem.never_learning, 6)} and full information "
                f"{figure(problem.full_information, 6)}. {self.verdict}"
            )
        if self.cutoff is not None and 0 < self.cutoff < 1:
            risky = next(project.name for project in problem.projects if project.uncertain)
            lines.append(f"Cutoff: run {risky} while its belief is above {percent(self.cutoff)}.")
        ties = listing([f"{tie.role} {tie.project}" for tie in self.ties], "or")
        parts = [problem.note, "\n".join(lines), str(self.plan)]
        parts.append(ties and f"A tie: within the error, it is as good to {ties} first.")
        return "\n\n".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        problem = self.problem
        return {
            **{key: getattr(self, key) for key in ("value", "error", "npv", "method", "cutoff")},
            **{
                key: getattr(problem, key)
                for key in ("stake", "never_learning", "full_information")
            },
            "time_unit": problem.time_unit,
            **self.plan.to_dict(),
            "ties": [asdict(tie) for tie in self.ties],
        }

    def __getstate__(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}
