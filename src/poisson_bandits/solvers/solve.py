"""``solve``."""

from typing import Any

from poisson_bandits.model.checks import count
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.progress import Progress
from poisson_bandits.solvers.choice import worked
from poisson_bandits.solvers.method import Task, checked_tol, error_target, out_of_reach
from poisson_bandits.solvers.solution import Solution


def solve(
    problem: Problem,
    *,
    tol: float | None = None,
    method: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Solution:
    """Find what to run, what to investigate, and what that is worth.

    Args:
        problem: The problem.
        tol: The largest error, as a share of the problem's stake. By default 1e-5 for up to two
            uncertain projects, 1e-4 for three, 1e-3 for four or five and 3e-3 for six. Above
            that, or where that does not fit, what a fixed budget of work gives. Under the wider
            terms, with a date counting as a project: 1e-4 for two, 1e-3 for three, 3e-3 for four.
        method: One of ``"one_safe"``, ``"two_risky"``, ``"gittins"``, ``"lattice"``, ``"tree"`` and
            ``"approximate"``. By default the first that covers the problem.
        threads: By default, one a core. The answer does not depend on it.
        progress: Whether a long solve shows a bar; by default on a terminal only. Or a function
            of the fraction done, which may raise to stop the solve.

    Raises:
        InputError: If the method does not cover the problem, or a ``tol`` that was given
            cannot be met.
    """
    if tol is not None:
        tol = checked_tol(tol)
    if threads is not None:
        count(threads, "threads")
    task = Task(checked_problem(problem), tol, threads, progress)
    working = worked(task, method)
    if tol is not None and working.error > error_target(problem.stake, tol, working.value):
        reason = f"the method {working.name!r} cannot meet"
        raise out_of_reach(tol, reason, working.error / problem.stake)
    return Solution(problem, working.value, working.error, working.name, working)


def solved(given: Problem | Solution, **options: Any) -> Solution:
    """The solution, unless that is what was given."""
    return given if isinstance(given, Solution) else solve(given, **options)
