"""Writing a problem as a scenario file."""

import math
from collections.abc import Mapping

import tomli_w

from poisson_bandits.model.forms import PRESENT_VALUES
from poisson_bandits.model.keys import READERS_LABELS, SETTINGS
from poisson_bandits.model.odds import logit
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import FIELDS, Project
from poisson_bandits.model.study import Study
from poisson_bandits.model.terms import PAPER, PROBLEM_TERMS, PROJECT_TERMS

_PROJECT_DEFAULTS = PROJECT_TERMS | {"bad_reward": 0.0, "running": False}
_STUDY_DEFAULTS = vars(Study(1.0)) | {"duration": None}


def to_toml(problem: Problem) -> str:
    """The text of a scenario file that ``load`` reads back as an equal problem."""
    settings = {
        key: getattr(problem, key)
        for key in (*SETTINGS, *READERS_LABELS)
        if key in problem.terms | PAPER | {"discount_rate"}
        or (key not in (*PROBLEM_TERMS, "remarks") and getattr(problem, key))
    }
    settings |= {
        "correlations": [[*pair, value] for pair, value in problem.correlations.items()],
        "quoted": sorted(problem.quoted),
        "ranges": dict(problem.ranges),
    }
    parts = [tomli_w.dumps({key: x for key, x in settings.items() if x not in ([], {})})]
    for project in problem.projects:
        parts.append(f"[[projects]]\n{tomli_w.dumps(_entry(project, problem))}")
        for study in project.studies:
            fields = _unusual({"name": None} | vars(study), _STUDY_DEFAULTS)
            parts.append(f"[[projects.studies]]\n{tomli_w.dumps(fields)}")
    return "\n".join(parts)


def _unusual(fields: Mapping[str, object], defaults: Mapping[str, object]) -> dict[str, object]:
    return {key: x for key, x in fields.items() if key not in defaults or x != defaults[key]}


def _entry(project: Project, problem: Problem) -> dict[str, object]:
    defaults = dict(_PROJECT_DEFAULTS)
    if project.uncertain and not project.studies:
        del defaults["good_rate"], defaults["bad_rate"]
    entry = _unusual({key: getattr(project, key) for key in FIELDS if key != "studies"}, defaults)
    forms: dict[str, tuple[str, object]] = {}
    if project.log_odds != logit(project.prior):  # after silence, the prior has lost digits
        forms["prior"] = "log_odds", project.log_odds
    worth = problem.timing.worth(project)
    for form, (key,) in PRESENT_VALUES.items() if "npv" in problem.quoted and worth else ():
        flow = getattr(project, key)
        totals = (
            float(f"{flow * worth:.15g}"),
            flow * worth,
            *(math.nextafter(flow * worth, to) for to in (-math.inf, math.inf)),
        )
        if exact := [total for total in totals if total / worth == flow]:
            forms[key] = form, exact[0]
    return dict(forms.get(key, (key, value)) for key, value in entry.items())
