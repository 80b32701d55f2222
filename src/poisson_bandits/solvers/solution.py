"""The answer to a problem."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.formulas.indices import cutoff
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result, as_data, flat, picked
from poisson_bandits.model.terms import is_dated
from poisson_bandits.policies.plan import Plan
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.tree import DecisionTree, Node, decision_tree, first_decision
from poisson_bandits.solvers.choice import worked
from poisson_bandits.solvers.method import Alternative, Method, Task


@dataclass(frozen=True)
class Solution(Result):
    """The optimal value, with the plan and bounds computed on first use.

    Attributes:
        value: The flow equivalent: a constant flow x is worth x.
        error: The true value lies within ``value +- error``.
        method: ``"one_safe"``, ``"two_risky"``, ``"gittins"``, ``"lattice"``, ``"tree"`` or
            ``"approximate"``.
        working: The method's own state, for the package's use.
    """

    derived = ("npv", "earned", "cutoff", "ties")
    in_prose = True

    problem: Problem = field(repr=False)
    value: float
    error: float
    method: str
    working: Method = field(repr=False, compare=False)

    @property
    def npv(self) -> float:
        """The net present value. Its error is ``error * problem.annuity``."""
        return self.problem.present_value(self.value)

    @property
    def earned(self) -> Evaluation:
        """What following the plan is worth. It is below ``value`` if the method leaves a gap."""
        return self.working.earned

    @property
    def policy(self) -> Policy:
        """The policy behind the plan, which ``evaluate`` and ``simulate`` follow."""
        return self.working.policy

    @cached_property
    def plan(self) -> Plan:
        """What to do while no news comes, and when it does."""
        return _plan_of(self.working)

    def tree(self, depth: int | None = None) -> DecisionTree:
        """The decision tree, if all learning is by dated studies.

        ``depth`` is how many results on it is shown. By default, as many as fit on a page.
        """
        if self.problem.has_news:
            raise InputError(
                "A decision tree needs dated studies alone, and this problem has news at random "
                "times. Read the solution's plan instead."
            )
        return decision_tree(self.problem, self._root, depth)

    def bounds(self) -> tuple[float, float]:
        """The value of the plan's policy, and an upper bound on that of any policy."""
        return self._bounds

    @property
    def confidence(self) -> float | None:
        """The probability with which the bounds hold where they are sampled, or else None."""
        return self.working.confidence

    @property
    def cutoff(self) -> float | None:
        """The belief above which the risky project is run, if there is one beside known ones."""
        try:
            return cutoff(self.problem)
        except InputError:
            return None

    @cached_property
    def ties(self) -> tuple[Alternative, ...]:
        """The other first moves on which a short spell loses nothing, within the error."""
        return tuple(other for other in self.working.alternatives(ties_only=True) if other.tied)

    def alternatives(self) -> tuple[Alternative, ...]:
        """What it would lose to begin otherwise: the ties, and then the nearest others."""
        others = self.working.alternatives(ties_only=False)
        return tuple(
            sorted(others, key=lambda other: (not other.tied, not other.tied and other.loss))
        )

    @property
    def verdict(self) -> str:
        """A sentence on how much of the gain from learning the plan captures."""
        return str(self._shown_as("text.solvers.captured"))

    @cached_property
    def _root(self) -> Node:
        return first_decision(self.policy)

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        lower, upper = self.working.bounds()
        return float(lower), float(upper)

    def to_dict(self) -> dict[str, Any]:
        yardsticks = picked(
            self.problem, "stake", "never_learning", "full_information", "time_unit"
        )
        tree = {"tree": self.tree().to_dict()} if is_dated(self.problem) else {}
        return super().to_dict() | yardsticks | self.plan.to_dict() | tree

    def table(self) -> list[dict[str, Any]]:
        """One row, so that several solutions stack into one table."""
        figures = picked(self, "value", "error", "npv", "method", "cutoff")
        plan = as_data(self.plan.first_move) | picked(self.plan, "switch_time")
        yardsticks = picked(self.problem, "never_learning", "full_information")
        return [flat(figures | plan | yardsticks)]

    def __getstate__(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}


def _plan_of(working: Method) -> Plan:
    return Plan(working.policy, replan=_replan)


def _replan(problem: Problem) -> Plan:
    return _plan_of(worked(Task(problem)))
