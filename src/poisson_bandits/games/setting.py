"""The setting of both games: one safe project, and one risky project with pure good news."""

from poisson_bandits.model.checks import LARGEST, InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.terms import CLASSIC, require
from poisson_bandits.model.text import listing

TERMS = CLASSIC  # of which the checks below allow less for the risky project


def safe_and_risky(problem: Problem, game: str) -> tuple[Project, Project]:
    """The two projects, or an error that names all that does not fit the game."""
    if not isinstance(problem, Problem):
        raise InputError(f"problem is {problem!r}. Give a Problem; load() reads one from a file.")
    needs = f"{game} needs one safe project and one risky project with pure good news"
    require(problem.terms, TERMS, game, "Leave that out.")
    if len(problem.projects) != 2:
        raise InputError(f"{needs}, so two in all. This problem has {len(problem.projects)}.")
    safe, risky = sorted(problem.projects, key=_riskiness)
    if safe.uncertain:
        both = listing([repr(name) for name in problem.names])
        raise InputError(f"{needs}. {both} are both uncertain: give the safe one prior 1.")
    if _riskiness(safe) == _riskiness(risky):
        both = listing([repr(name) for name in problem.names])
        raise InputError(f"{needs}. {both} are both known: give one a prior between 0 and 1.")
    if faults := _faults(safe, risky):
        raise InputError(f"{needs}. {' '.join(faults)}")
    return safe, risky


def _riskiness(project: Project) -> tuple[bool, bool]:
    # The risky project keeps its rate when its prior is 0 or 1, as at the ends of a range.
    return project.uncertain, project.good_rate > 0


def _faults(safe: Project, risky: Project) -> list[str]:
    checks = [
        (risky.good_rate < 1 / LARGEST, risky, "good_rate", "give a rate well above 0"),
        (risky.bad_rate > 0, risky, "bad_rate", "set it to 0"),
        (risky.attention_cost > 0, risky, "attention_cost", "set it to 0"),
        (risky.reward < risky.bad_reward, risky, "bad_reward", "keep it at or below reward"),
        (risky.needs_proof, risky, "needs_proof", "leave it out"),
        (not safe.runnable, safe, "needs_proof", "leave it out"),
    ]
    return [
        f"Project {project.name!r} has {field} {getattr(project, field)}: {remedy}."
        for failed, project, field, remedy in checks
        if failed
    ]
