"""Writing a problem as a scenario file."""

import math

import tomli_w

from poisson_bandits.model.keys import SETTINGS
from poisson_bandits.model.odds import logit
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import FIELDS, Project
from poisson_bandits.model.terms import PAPER, PROBLEM_TERMS

_ALWAYS = ("name", "prior", "reward")


def to_toml(problem: Problem) -> str:
    """The text of a scenario file that ``load`` reads back as an equal problem."""
    settings = {
        key: value
        for key in SETTINGS
        if (value := getattr(problem, key)) is not None
        and (key not in PROBLEM_TERMS or key in problem.terms | PAPER)
    }
    tables = [f"[[projects]]\n{tomli_w.dumps(_entry(project))}" for project in problem.projects]
    return "\n".join([tomli_w.dumps(settings), *tables])


def _entry(project: Project) -> dict[str, object]:
    needed = (*_ALWAYS, "good_rate", "bad_rate") if project.uncertain else _ALWAYS
    entry = {
        key: value
        for key in FIELDS
        if (value := getattr(project, key)) not in (0, (), math.inf) or key in needed
    }
    if project.log_odds != logit(project.prior):  # after silence, the prior has lost digits
        del entry["prior"]
        entry["log_odds"] = project.log_odds
    return entry
