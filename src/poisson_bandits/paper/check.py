"""A check: one statement of the paper, set against a method that does not assume it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from poisson_bandits.paper.families import Family
from poisson_bandits.paper.methods import TOL
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.statics.conjectures import find_counterexample

Statement = Callable[..., Any]

LATTICE_ERROR = 2 * TOL
"""What the errors of two values can add up to, as a share of the stake."""


@dataclass(frozen=True)
class Outcome:
    """How a check went. ``counterexample`` has the parameters of a confirmed failure."""

    result: str
    checked: str
    against: str
    cases: int
    worst_discrepancy: float
    allowed: float
    passed: bool
    counterexample: dict[str, Any] | None


@dataclass(frozen=True)
class Check:
    """A result of the paper, as a conjecture to be searched.

    Attributes:
        result: Its name in the paper.
        checked: What it says, in a few words.
        family: Its hypothesis.
        statement: Its conclusion, as a function that only ``measure`` calls.
        measure: How far the statement is from the truth, given a problem's lattice solution.
        allowed: The largest discrepancy that the method's own error explains. It is 0 where the
            measure counts violations.
        against: The independent method.
    """

    result: str
    checked: str
    family: Family
    statement: Statement
    measure: Callable[[Solution, Statement], float]
    cases: int
    allowed: float = LATTICE_ERROR
    against: str = "lattice"

    def run(self, seed: int = 0) -> Outcome:
        discrepancies = []

        def claim(solution: Solution) -> bool:
            discrepancies.append(float(self.measure(solution, self.statement)))
            return discrepancies[-1] <= self.allowed

        search = find_counterexample(
            claim,
            self.family.build,
            self.family.ranges,
            where=self.family.where,
            cases=self.cases,
            seed=seed,
            tol=TOL,
            method="lattice",
            progress=False,
        )
        return Outcome(
            self.result,
            self.checked,
            self.against,
            cases=search.passed + search.undecided + bool(search),
            worst_discrepancy=max(discrepancies),
            allowed=self.allowed,
            passed=search.passed == self.cases,
            counterexample=search.parameters,
        )


def distance(solution: Solution, value: float) -> float:
    """From the optimal value, as a share of the stake."""
    return abs(solution.value - value) / solution.problem.stake
