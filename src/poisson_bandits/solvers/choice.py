"""The choice among methods."""

import functools
from collections.abc import Iterator, Sequence

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.problem import Problem
from poisson_bandits.solvers.gittins import Gittins
from poisson_bandits.solvers.lattice.method import LatticeMethod
from poisson_bandits.solvers.method import Method, Preview, Task, UnsuitedError
from poisson_bandits.solvers.one_safe import OneSafe
from poisson_bandits.solvers.two_risky import TwoRisky


def methods() -> Iterator[type[Method]]:
    """Best first. Several may share a name, each for its own terms."""
    yield from (OneSafe, TwoRisky, Gittins, LatticeMethod)
    yield from _later_methods()


@functools.cache
def _later_methods() -> tuple[type[Method], ...]:
    """Those that the paper's model seldom needs load on first use."""
    from poisson_bandits.solvers.approximate.dated import DatedPortfolio
    from poisson_bandits.solvers.approximate.method import Approximate
    from poisson_bandits.solvers.approximate.news import NewsPortfolio
    from poisson_bandits.solvers.lattice.general.method import General
    from poisson_bandits.solvers.tree.method import Tree

    return General, Tree, Approximate, DatedPortfolio, NewsPortfolio


def worked(task: Task, name: str | None = None) -> Method:
    """The work of the method of that name, or else of the best that suits."""
    task.insisted, reason = name is not None, None
    for method in methods():
        if method.name == name and not method.obstacle(task) if name else method.suits(task):
            try:
                return method(task)
            except UnsuitedError as error:
                reason = str(error)
    named = [method for method in methods() if name in (None, method.name)]
    if not named:
        raise unknown("method", name, dict.fromkeys(method.name for method in methods()))
    nearest = min(named, key=lambda method: len(task.problem.terms - method.terms))
    raise InputError(
        f"The method {nearest.name!r} does not cover this problem: "
        f"{reason or nearest.obstacle(task)}."
        + " Leave the method out, and the best that applies is chosen."
        * task.insisted
    )


def preview(
    problem: Problem,
    *,
    fine: bool,
    keep: Sequence[str] = (),
    thrifty: bool = True,
    near: Method | None = None,
) -> Preview:
    """A quick look at how the best plan begins, by the best method that has one.

    If ``thrifty``, a study that cannot repay its cost may seem to lose all of that. The work on
    a problem ``near`` this one tells a method that it can afford this one too.
    """
    task = Task(problem, threads=1)
    task.thrifty, task.near = thrifty, near
    for method in methods():
        if problem.terms <= method.terms and (found := method.preview(task, fine, keep)):
            return found
    raise AssertionError(f"No method can preview {problem!r}.")
