"""``solve``: the choice of method."""

from poisson_bandits.model.checks import InputError, count, number, unknown
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.progress import Progress
from poisson_bandits.solvers.answer import Answer, Request, error_target, out_of_reach
from poisson_bandits.solvers.approximate.method import Approximate
from poisson_bandits.solvers.gittins import Gittins
from poisson_bandits.solvers.lattice.method import Lattice
from poisson_bandits.solvers.one_safe import OneSafe
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.two_risky import TwoRisky

# Best first.
METHODS: dict[str, type[Answer]] = {
    m.method: m for m in (OneSafe, TwoRisky, Gittins, Lattice, Approximate)
}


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
            that, what a fixed budget of work gives.
        method: One of ``"one_safe"``, ``"two_risky"``, ``"gittins"``, ``"lattice"`` and
            ``"approximate"``. By default the first that covers the problem.
        threads: By default, one a core. The answer does not depend on it.
        progress: Whether a long solve shows a bar; by default on a terminal only. Or a function
            of the fraction done, which may raise to stop the solve.

    Raises:
        InputError: If the method does not cover the problem, or ``tol`` cannot be met.
    """
    arrays = checked_problem(problem).arrays
    if tol is not None:
        tol = number(tol, "tol", "Give a share of the stake above 0, such as 1e-4.", low=1e-300)
    if threads is not None:
        count(threads, "threads")
    if method is None:
        for chosen in METHODS.values():
            if chosen.suits(arrays):
                break
    elif method not in METHODS:
        raise unknown("method", method, METHODS)
    else:
        chosen = METHODS[method]
        if obstacle := chosen.obstacle(arrays):
            raise InputError(
                f"The method {method!r} does not cover this problem: {obstacle}. "
                "Leave the method out, and the best that applies is chosen."
            )
    answer = chosen(arrays, Request(tol, threads, progress))
    if tol is not None and answer.error > error_target(arrays, tol, answer.value):
        reason = f"the method {chosen.method!r} cannot meet"
        raise out_of_reach(tol, reason, answer.error / arrays.stake)
    return Solution(problem, answer.value, answer.error, chosen.method, answer)
