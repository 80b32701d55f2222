"""The choice among methods."""

from collections.abc import Sequence

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.problem import Problem
from poisson_bandits.solvers.approximate.method import Approximate
from poisson_bandits.solvers.gittins import Gittins
from poisson_bandits.solvers.lattice.method import LatticeMethod
from poisson_bandits.solvers.method import Method, Preview, Task
from poisson_bandits.solvers.one_safe import OneSafe
from poisson_bandits.solvers.two_risky import TwoRisky

# Best first. Several may share a name, each for its own terms.
METHODS: tuple[type[Method], ...] = (OneSafe, TwoRisky, Gittins, LatticeMethod, Approximate)


def chosen_method(task: Task, name: str | None = None) -> type[Method]:
    """The method of that name, or else the best that suits."""
    for method in METHODS:
        if (
            method.suits(task)
            if name is None
            else method.name == name and not method.obstacle(task)
        ):
            return method
    named = [method for method in METHODS if name in (None, method.name)]
    if not named:
        raise unknown("method", name, dict.fromkeys(method.name for method in METHODS))
    raise InputError(
        f"The method {named[-1].name!r} does not cover this problem: {named[-1].obstacle(task)}."
        + " Leave the method out, and the best that applies is chosen." * (name is not None)
    )


def preview(problem: Problem, *, fine: bool, keep: Sequence[str] = ()) -> Preview:
    """A quick look at how the best plan begins, by the best method that has one."""
    task = Task(problem, threads=1)
    for method in METHODS:
        if problem.terms <= method.terms and (found := method.preview(task, fine, keep)):
            return found
    raise AssertionError(f"No method can preview {problem!r}.")
