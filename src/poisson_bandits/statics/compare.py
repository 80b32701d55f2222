"""``compare``: the built-in policies side by side, and the value of disentanglement."""

from dataclasses import dataclass, field
from typing import Any

from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.model.result import Result
from poisson_bandits.progress import Progress
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve, solved
from poisson_bandits.statics.evaluate import evaluate, rules_for


@dataclass(frozen=True)
class Disentanglement(Result):
    """The optimal value at entanglement 0 less that at 1, before costs of attention.

    With dated studies, entanglement 1 makes every study a pilot.

    Attributes:
        normalised: ``value`` over the full-information value, as in the paper's section 4.2. It is
            None unless that is positive.
    """

    value: float
    error: float
    normalised: float | None
    disentangled: float
    entangled: float


@dataclass(frozen=True)
class Comparison(Result):
    """What each built-in policy is worth, between never learning and full information."""

    derived = ("never_learning", "full_information")

    problem: Problem = field(repr=False)
    policies: dict[str, Evaluation]
    disentanglement: Disentanglement | None
    """None where dated studies and random news are mixed, since they cannot be entangled."""

    @property
    def never_learning(self) -> float:
        return self.problem.never_learning

    @property
    def full_information(self) -> float:
        return self.problem.full_information

    def table(self) -> list[dict[str, Any]]:
        """A row for each policy, between the two yardsticks."""
        rounding = self.problem.yardsticks.rounding
        values = {
            "full information": Evaluation(self.full_information, rounding),
            **self.policies,
            "never learning": Evaluation(self.never_learning, rounding),
        }
        return [{"policy": name} | value.to_dict() for name, value in values.items()]


def compare(
    problem: Problem | Solution,
    *,
    tol: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Comparison:
    """Value the built-in policies and disentanglement.

    Args:
        problem: The problem, or its solution, which saves solving again.
        tol: As for ``solve``.
        seed: The seed for any value that has to be sampled.
        threads: As for ``solve``.
        progress: As for ``solve``.
    """
    options: dict[str, Any] = {"threads": threads, "progress": progress}
    best = solved(problem, tol=tol, **options)
    policies = {"optimal": best.earned}
    policies |= {
        name: evaluate(best.problem, name, seed=seed, **options) for name in rules_for(best.problem)
    }
    mixed = best.problem.has_news and "studies" in best.problem.terms
    return Comparison(
        best.problem, policies, None if mixed else disentanglement(best, tol=tol, **options)
    )


def disentanglement(
    problem: Problem | Solution,
    *,
    tol: float | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Disentanglement:
    """What it is worth to be free to investigate one project while running another.

    Args:
        problem: The problem, or its solution, which saves solving again.
        tol: As for ``solve``.
        threads: As for ``solve``.
        progress: As for ``solve``.
    """
    known = problem if isinstance(problem, Solution) else None
    given = known.problem if known else checked_problem(problem)
    costless = {f"{p.name}.attention_cost": 0.0 for p in given.projects if p.attention_cost}
    ends = (given.replace(costless | {"entanglement": level}) for level in (0.0, 1.0))
    free, tied = (
        known if known and end == given else solve(end, tol=tol, threads=threads, progress=progress)
        for end in ends
    )
    value, full = free.value - tied.value, given.full_information
    normalised = value / full if full > 0 else None
    return Disentanglement(value, free.error + tied.error, normalised, free.value, tied.value)
