"""The theory's own objects, for users: the one-safe cutoff and the Gittins index."""

from poisson_bandits.formulas.one_safe import cutoff_log_odds, run_index
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.odds import probability
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.terms import CLASSIC, require


def cutoff(problem: Problem) -> float:
    """The belief above which the one risky project is run, beside known ones (Proposition 1).

    It is 0 where the risky project is always the better one, and 1 where it never is.
    """
    require(
        checked_problem(problem).terms, CLASSIC, "The cutoff", "Read the solution's plan instead."
    )
    risky = [project for project in problem.projects if project.uncertain]
    known = [p.expected_reward for p in problem.projects if p.runnable and not p.uncertain]
    if len(risky) != 1 or not known:
        raise InputError(
            "A cutoff needs one uncertain project and at least one known one. "
            f"This problem has {len(risky)} and {len(known)}. Read the solution's plan instead."
        )
    [project], safe = risky, max(known)
    if project.needs_proof or (project.attention_cost and problem.entanglement < 1):
        raise InputError(
            f"Project {project.name!r}: the cutoff holds without attention_cost and needs_proof. "
            "Read the solution's plan instead."
        )
    return probability(
        cutoff_log_odds(
            project.reward - safe,
            safe - project.bad_reward,
            max(project.good_rate, project.bad_rate),
            problem.discount_rate,
            problem.entanglement,
        )
    )


def gittins_index(project: Project, *, discount_rate: float) -> float:
    """The known payoff that a classical bandit finds exactly as attractive as the project."""
    if not isinstance(project, Project):
        raise InputError(f"project is {project!r}. Give a Project, such as problem.project('H').")
    rate = max(project.good_rate, project.bad_rate)
    checked = Problem([project.replace(needs_proof=False)], discount_rate=discount_rate)
    return run_index(
        project.log_odds, project.reward, project.bad_reward, rate, checked.discount_rate, 1.0
    )
