"""A solution as text."""

import math

from poisson_bandits.model.terms import is_dated
from poisson_bandits.model.text import figure, listing, percent, with_error
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.views.text.decisions import step
from poisson_bandits.views.text.phrases import capital, difference, move
from poisson_bandits.views.text.units import present

_MOST_TIES = 5
_NOTICEABLE = 1e-6  # of the stake
_LOOSE = 0.98  # of the gain


def describe(solution: Solution) -> str:
    problem = solution.problem
    lines = [f"Value {with_error(solution.value, solution.error)} (method: {solution.method})"]
    if solution.method == "approximate":
        lines.append(f"That is the best plan's value. This plan earns {solution.earned}.")
    if problem.stake:
        lines.append(
            f"Never learning is worth {figure(problem.never_learning, 6)} and full information "
            f"{figure(problem.full_information, 6)}. {captured(solution)}"
        )
    if solution.cutoff is not None and 0 < solution.cutoff < 1:
        risky = next(project.name for project in problem.projects if project.uncertain)
        lines.append(f"Cutoff: run {risky} while its belief is above {percent(solution.cutoff)}.")
    ties = listing([f"{tie.role} {tie.project or 'nothing'}" for tie in solution.ties], "or")
    steps: object = solution.plan
    if is_dated(problem):
        lines.insert(1, f"Net present value {present(solution.value, problem, solution.error)}")
        today, steps = solution.plan.first_move, solution.tree()
        ties = "; or ".join(
            difference(tie.move, today, problem) for tie in solution.ties[:_MOST_TIES]
        )
    parts = [*problem.remarks, problem.note, "\n".join(lines), str(steps)]
    parts.append(ties and f"A tie: within the error, it is as good to {ties} first.")
    return "\n\n".join(filter(None, parts))


def headline(solution: Solution) -> str:
    if is_dated(solution.problem) and "studies" in solution.problem.terms:
        return f"{step(solution.tree(0).root, solution.problem, first=True)}."
    return capital(f"{move(solution.plan.first_move, solution.problem)}.")


def captured(solution: Solution) -> str:
    """How much of the gain from learning the plan captures."""
    problem = solution.problem
    if solution.method != "approximate":
        share = (solution.value - problem.never_learning) / (problem.stake or math.inf)
        return f"The plan gains {percent(round(share, 3))} of the difference."
    sure, attainable = (bound - problem.never_learning for bound in solution.bounds())
    if attainable <= _NOTICEABLE * problem.stake + 20 * problem.yardsticks.rounding:
        return "No plan can gain noticeably from learning."
    share = math.trunc(1000 * sure / attainable) / 1000
    odds = f" (at {solution.confidence:.2%} confidence)" if solution.confidence else ""
    loose = " With correlations that bound is loose." * bool(problem.prior and share < _LOOSE)
    return (
        f"The best plan gains at most {percent(attainable / problem.stake)} of the "
        f"difference, and this one is sure to capture {percent(share)} of that{odds}.{loose}"
    )
