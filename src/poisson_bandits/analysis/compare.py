"""``compare``: the built-in policies side by side, and the value of disentanglement."""

from dataclasses import dataclass, field
from typing import Any

from poisson_bandits.analysis.evaluate import POLICIES, evaluate
from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.model.text import Account, figure, percent, table, with_error
from poisson_bandits.progress import Progress
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve


@dataclass(frozen=True)
class Disentanglement(Account):
    """The optimal value at entanglement 0 less that at 1, before costs of attention.

    Attributes:
        normalised: ``value`` over the full-information value, as in the paper's section 4.2. It is
            None unless that is positive.
    """

    value: float
    error: float
    normalised: float | None
    disentangled: float
    entangled: float

    def __str__(self) -> str:
        share = (
            ""
            if self.normalised is None
            else f", or {percent(self.normalised)} of full information"
        )
        return (
            f"Value of disentanglement: {with_error(self.value, self.error)}{share}\n"
            f"  ({figure(self.disentangled, 6)} at entanglement 0 against "
            f"{figure(self.entangled, 6)} at 1, before costs of attention)"
        )

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Comparison(Account):
    """What each built-in policy is worth, between never learning and full information."""

    problem: Problem = field(repr=False)
    policies: dict[str, Evaluation]
    disentanglement: Disentanglement

    @property
    def never_learning(self) -> float:
        return self.problem.never_learning

    @property
    def full_information(self) -> float:
        return self.problem.full_information

    def __str__(self) -> str:
        results = {
            "full information": Evaluation(self.full_information, 0.0),
            **self.policies,
            "never learning": Evaluation(self.never_learning, 0.0),
        }
        rows = [("Policy", "Value", "Share of the gain from full information")]
        for name, result in results.items():
            gain, stake = result.value - self.never_learning, self.problem.stake
            share = f"{round(gain / stake, 3) + 0.0:.1%}" if stake else ""
            rows.append((name, with_error(result.value, result.error), share))
        confidence = max(result.confidence or 0 for result in results.values())
        sampled = f"\n  Sampled values are at {confidence:.2%} confidence." if confidence else ""
        parts = [self.problem.note, table(rows) + sampled, str(self.disentanglement)]
        return "\n\n".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        return {
            "policies": {name: result.to_dict() for name, result in self.policies.items()},
            "never_learning": self.never_learning,
            "full_information": self.full_information,
            "disentanglement": self.disentanglement.to_dict(),
        }


def compare(
    problem: Problem | Solution,
    *,
    tol: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Comparison:
    """Value the built-in policies and disentanglement. A solution saves solving again."""
    options: dict[str, Any] = {"threads": threads, "progress": progress}
    best = problem if isinstance(problem, Solution) else solve(problem, tol=tol, **options)
    if best.method == "approximate":  # its error covers the unknown optimum as well
        policies = {"optimal": evaluate(best.problem, best, seed=seed, **options)}
    else:
        policies = {"optimal": Evaluation(best.value, best.error)}
    policies |= {name: evaluate(best.problem, name, seed=seed, **options) for name in POLICIES[1:]}
    return Comparison(best.problem, policies, disentanglement(best, tol=tol, **options))


def disentanglement(
    problem: Problem | Solution,
    *,
    tol: float | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Disentanglement:
    """What it is worth to be free to investigate one project while running another."""
    solved = problem if isinstance(problem, Solution) else None
    given = solved.problem if solved else checked_problem(problem)
    costless = {f"{p.name}.attention_cost": 0.0 for p in given.projects if p.attention_cost}
    ends = (given.replace(costless | {"entanglement": level}) for level in (0.0, 1.0))
    free, tied = (
        solved
        if solved and end == given
        else solve(end, tol=tol, threads=threads, progress=progress)
        for end in ends
    )
    value, full = max(free.value - tied.value, 0.0), given.full_information
    normalised = value / full if full > 0 else None
    return Disentanglement(value, free.error + tied.error, normalised, free.value, tied.value)
