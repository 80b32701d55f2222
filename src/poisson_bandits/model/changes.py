"""What the changes given to ``Problem.replace`` make of its projects and its settings."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from poisson_bandits.model.checks import InputError, checked_timing
from poisson_bandits.model.correlations import Correlations
from poisson_bandits.model.forms import (
    PROJECT_FORMS,
    Timing,
    check_one_form,
    continuous_rate,
    fills,
    is_staged,
    pass_chances,
    project_from,
)
from poisson_bandits.model.keys import Target
from poisson_bandits.model.project import Project

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem

Values = dict[str, Any]
_MOVING_WORTH = frozenset({"discount_rate", "annual_discount", "horizon", "expires", "duration"})
_CONVERTED = frozenset({*PROJECT_FORMS, "studies"})


def changed(problem: Problem, changes: Mapping[str, Any]) -> tuple[list[Project], Values]:
    """The projects, in their order, and the settings that differ."""
    given: dict[Target, Any] = {}
    for key in sorted(changes, key=_names_one) if len(changes) > 1 else changes:
        for target in problem.targets(str(key)):
            given[target] = changes[key]
    settings: Values = {}
    fields: dict[str, Values] = {}
    stages: dict[str, dict[int, Values]] = {}
    for target, value in given.items():
        if target.project is None:
            settings[target.field] = value
        elif target.other is not None:
            pairs = Correlations(settings.get("correlations", problem.correlations))
            settings["correlations"] = pairs | {(target.project, target.other): value}
        elif target.stage is None:
            fields.setdefault(target.project, {})[target.field] = value
        else:
            stages.setdefault(target.project, {}).setdefault(target.stage, {})[target.field] = value
    for name, own in stages.items():
        fields.setdefault(name, {})["studies"] = _studies(problem.project(name), own)

    if "annual_discount" in settings:
        check_one_form(settings)
        unit = settings.get("time_unit", problem.time_unit)
        settings["discount_rate"] = continuous_rate(settings.pop("annual_discount"), unit)
    holding = "npv" in problem.quoted and any(t.field in _MOVING_WORTH for t in given)
    projects = []
    for old in problem.projects:
        if not (own_fields := fields.get(old.name, {})) and not holding:
            projects.append(old)
            continue
        if _CONVERTED.isdisjoint(own_fields):
            new = old.replace(**own_fields) if own_fields else old
        else:
            new = project_from(own_fields, _timing(problem, settings), old)
        if holding:
            was, now = problem.timing.worth(old), _timing(problem, settings).worth(new)
            held = {"reward", "bad_reward"}.difference(*map(fills, own_fields))
            if was and now and was != now:
                new = new.replace(**{key: getattr(old, key) * was / now for key in held})
        projects.append(new)
    return projects, settings


def _names_one(key: object) -> bool:
    """Those that stand for several inputs are applied first."""
    return not str(key).startswith("*.")


def _timing(problem: Problem, settings: Values) -> Timing:
    return Timing(*checked_timing(*(settings.get(k, getattr(problem, k)) for k in Timing._fields)))


def _studies(project: Project, changes: Mapping[int, Values]) -> list[Values]:
    """Each study's fields with its changes. One pass chance moves with the others held."""
    studies = [dict(vars(study)) for study in project.studies]
    if any("pass_chance" in own for own in changes.values()):
        if not is_staged(project) or any(_sets_errors(own) for own in changes.values()):
            raise InputError(
                f"Project {project.name!r}: its pass_chance follows from its prior and its "
                "studies' error rates. Change prior, pass_if_good or pass_if_bad instead."
            )
        for study, chance in zip(studies, pass_chances(project), strict=True):
            study["pass_chance"] = chance
    for stage, own in changes.items():
        check_one_form(own)
        studies[stage] |= own
    return studies


def _sets_errors(changes: Values) -> bool:
    return not changes.keys().isdisjoint(("pass_if_good", "pass_if_bad", "specificity"))
