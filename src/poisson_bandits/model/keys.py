"""How one input of a problem is named, in ``replace``, in sweeps and on the command line.

| Key | Stands for |
|---|---|
| ``horizon`` | a setting |
| ``A.prior`` | a project's field |
| ``A.Lab test.cost``, ``A.study 1.cost`` or ``A.studies[0].cost`` | a study's field |
| ``A.duration`` | the same, if the project has one study |
| ``A.B.correlation`` | a correlation; ``correlation`` alone is every one that is listed |
| ``*.prior`` | that of each uncertain project; ``*.launch_cost`` and the like, of every project |

A field may also be given in another form, such as ``A.npv``: see ``forms``.
"""

from collections.abc import Mapping
from typing import NamedTuple

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.correlations import Pair
from poisson_bandits.model.fields import RATES, TIMES
from poisson_bandits.model.forms import PROJECT_FORMS, STUDY_FORMS
from poisson_bandits.model.project import FIELDS, Project
from poisson_bandits.model.study import STUDY_FIELDS

SETTINGS = (
    *("discount_rate", "entanglement", "horizon", "run_slots", "study_slots", "correlations"),
    *("time_unit", "note"),
)
READERS_LABELS = ("money_unit", "title", "remarks", "quoted", "ranges")
PROBLEM_KEYS = (*SETTINGS, *READERS_LABELS, "annual_discount")
PROJECT_KEYS = (*FIELDS, *PROJECT_FORMS)
STUDY_KEYS = (*STUDY_FIELDS, *STUDY_FORMS)
OF_NEWS = (*RATES, *TIMES, "attention_cost")
_OF_EVERY_PROJECT = ("launch_cost", "expires", "running")


class Target(NamedTuple):
    """One input. A setting has no project, and a correlation has two."""

    field: str
    project: str | None = None
    stage: int | None = None
    other: str | None = None

    @property
    def key(self) -> str:
        stage = None if self.stage is None else f"study {self.stage + 1}"
        return ".".join(filter(None, [self.project, stage, self.other, self.field]))


def targets(key: str, projects: Mapping[str, Project], pairs: Mapping[Pair, float]) -> list[Target]:
    """The inputs that a key stands for."""
    owner, dot, field = key.rpartition(".")
    if not dot:
        if key == "correlation" and pairs:
            return [Target(key, a, other=b) for a, b in pairs]
        if key not in PROBLEM_KEYS:
            raise InputError(
                f"{unknown('setting', key, PROBLEM_KEYS)} "
                f"A project's field is written like '{next(iter(projects))}.prior'."
            )
        return [Target(key)]
    if owner in projects:
        return [_of_project(projects[owner], field)]
    if owner == "*":
        return _of_all(projects, field)
    for name in sorted(projects, key=len, reverse=True):  # a name may hold dots
        if owner.startswith(f"{name}."):
            return [_of_part(projects[name], owner[len(name) + 1 :], field, projects)]
    raise unknown("project", owner, projects)


def _of_project(project: Project, field: str) -> Target:
    if field in PROJECT_KEYS:
        return Target(field, project.name)
    if field not in STUDY_KEYS:
        known = PROJECT_KEYS + STUDY_KEYS * bool(project.studies)
        raise InputError(f"Project {project.name!r}: {unknown('field', field, known)}")
    if not project.studies:
        raise InputError(f"Project {project.name!r} has no study, and so no {field}.")
    if project.studies[1:]:
        raise InputError(
            f"Project {project.name!r} has {len(project.studies)} studies. Say whose {field} is "
            f"meant, as in '{project.name}.{project.study_name(0)}.{field}'."
        )
    return Target(field, project.name, 0)


def _of_all(projects: Mapping[str, Project], field: str) -> list[Target]:
    if field in PROJECT_KEYS:
        found = [
            Target(field, name)
            for name, p in projects.items()
            if (p.uncertain or field in _OF_EVERY_PROJECT) and not (p.studies and field in OF_NEWS)
        ]
        lack = "is uncertain" + " and learns by random news" * (field in OF_NEWS)
    elif field in STUDY_KEYS:
        found = [Target(field, n, k) for n, p in projects.items() for k in range(len(p.studies))]
        lack = "has a study"
    else:
        raise unknown("field", field, PROJECT_KEYS + STUDY_KEYS)
    if not found:
        raise InputError(f"'*.{field}' stands for no project: none {lack}.")
    return found


def _of_part(project: Project, part: str, field: str, projects: Mapping[str, Project]) -> Target:
    if field == "correlation":
        if part not in projects:
            raise unknown("project", part, projects)
        return Target(field, project.name, other=part)
    stages = range(len(project.studies))
    names = {
        form: k for k in stages for form in (f"studies[{k}]", f"studies.{k}", f"study {k + 1}")
    }
    own = {project.study_name(k): k for k in reversed(stages)}
    if part not in names | own:
        problem = (
            unknown("study", part, own) if own else f"it has no study {part!r}, nor any other."
        )
        raise InputError(f"Project {project.name!r}: {problem}")
    if field not in STUDY_KEYS:
        raise InputError(
            f"Project {project.name!r}: {unknown('field of a study', field, STUDY_KEYS)}"
        )
    return Target(field, project.name, (names | own)[part])
