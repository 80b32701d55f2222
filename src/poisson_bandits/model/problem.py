"""A problem: the projects, the discount rate and the entanglement, as one immutable value."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from poisson_bandits.model.checks import LARGEST, InputError, label, number, unknown
from poisson_bandits.model.project import Project
from poisson_bandits.model.terms import LABELS, PROBLEM_TERMS, Terms, used
from poisson_bandits.model.yardsticks import Yardsticks, yardsticks

MAX_PROJECTS = 200
SETTINGS = ("discount_rate", "entanglement", "time_unit", "note")


@dataclass(frozen=True, init=False)
class Problem:
    """Which of several projects to run, and which to investigate.

    Args:
        projects: The options, in any order.
        discount_rate: Continuous, per unit of time.
        entanglement: The share of attention tied to what is run: 0 is fully disentangled and 1
            is the classical bandit.
        time_unit: Such as ``"year"``. It only labels output.
        note: A remark that is printed with the results, such as the source of the figures.
    """

    projects: tuple[Project, ...]
    discount_rate: float
    entanglement: float
    time_unit: str | None
    note: str | None = field(repr=False)
    if TYPE_CHECKING:  # these follow from the fields
        ordered: ClassVar[list[Project]]
        """The projects in an order that the rows' cannot change: highest reward first."""
        terms: ClassVar[Terms]

    def __init__(
        self,
        projects: Iterable[Project],
        *,
        discount_rate: float,
        entanglement: float = 0.0,
        time_unit: str | None = None,
        note: str | None = None,
    ) -> None:
        vars(self).update(
            projects=_checked(projects),
            discount_rate=number(
                discount_rate,
                "discount_rate",
                "Give a continuous rate above 0, such as 0.05 for about 5% per unit of time.",
                low=1 / LARGEST,
            ),
            entanglement=number(
                entanglement,
                "entanglement",
                "Give a share from 0 (fully disentangled) to 1 (the classical bandit).",
                low=0,
                high=1,
            ),
            time_unit=None if time_unit is None else label(time_unit, "time_unit"),
            note=None if note is None else label(note, "note"),
        )
        vars(self).update(
            ordered=sorted(self.projects, key=_order),
            terms=used(self, PROBLEM_TERMS).union(*[project.terms for project in self.projects]),
        )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(project.name for project in self.projects)

    def project(self, name: str) -> Project:
        """The project of that name."""
        for project in self.projects:
            if project.name == name:
                return project
        raise unknown("project", name, self.names)

    @property
    def never_learning(self) -> float:
        """The value of running the best project by today's beliefs for ever."""
        return self.yardsticks.never_learning

    @property
    def full_information(self) -> float:
        """The value of knowing at once, and for nothing, which projects are good."""
        return self.never_learning + self.stake

    @property
    def stake(self) -> float:
        """The value of perfect information: the yardstick for every tolerance."""
        return self.yardsticks.stake

    @cached_property
    def yardsticks(self) -> Yardsticks:
        return yardsticks(self.ordered)

    def same_as(self, other: "Problem") -> bool:
        """Whether two problems differ in nothing but their labels and the order of their rows."""
        settings = [key for key in SETTINGS if key not in LABELS]
        return self.ordered == other.ordered and all(
            getattr(self, key) == getattr(other, key) for key in settings
        )

    def after(
        self, *, explored: Mapping[str, float] | None = None, news: Mapping[str, str] | None = None
    ) -> Self:
        """The problem after silent attention (time x share) and verdicts ("good" or "bad")."""
        updated: dict[str, Project] = {}
        for name, attention in _mapping(explored or {}, "explored", '{"H": 0.3}'):
            where = f"Project {name!r}: the attention spent"
            spent = number(attention, where, "Give time x share, 0 or more.", low=0)
            updated[name] = self.project(name).after_silence(spent)
        for name, verdict in _mapping(news or {}, "news", '{"L": "good"}'):
            updated[name] = self.project(name).after_verdict(verdict)
        return self._with(updated, {})

    def replace(self, changes: Mapping[str, Any]) -> Self:
        """A copy with changes, keyed by setting or by ``"project name.field"``."""
        settings: dict[str, Any] = {}
        by_project: dict[str, dict[str, Any]] = {}
        for key, value in _mapping(changes, "changes", '{"H.prior": 0.4}'):
            name, dot, last = str(key).rpartition(".")
            if dot:
                by_project.setdefault(name, {})[last] = value
            elif key in SETTINGS:
                settings[key] = value
            else:
                raise InputError(
                    f"{unknown('setting', key, SETTINGS)} "
                    f"A project's field is written like '{self.names[0]}.prior'."
                )
        updated = {name: self.project(name).replace(**new) for name, new in by_project.items()}
        return self._with(updated, settings)

    def _with(self, updated: Mapping[str, Project], settings: dict[str, Any]) -> Self:
        projects = [updated.get(project.name, project) for project in self.projects]
        return type(self)(projects, **{key: getattr(self, key) for key in SETTINGS} | settings)


def _order(p: Project) -> tuple[Any, ...]:
    return (
        *(-p.reward, -p.log_odds, -p.bad_reward, -p.good_rate, -p.bad_rate),
        *(p.attention_cost, p.needs_proof, p.name),
    )


def _mapping(given: object, name: str, example: str) -> Iterable[tuple[str, Any]]:
    if not isinstance(given, Mapping):
        raise InputError(f"{name} is {given!r}. Give a dict, such as {example}.")
    return given.items()


def _checked(given: Iterable[Project]) -> tuple[Project, ...]:
    projects = tuple(given) if isinstance(given, Iterable) else ()
    if not projects or not all(isinstance(project, Project) for project in projects):
        raise InputError(f"projects is {given!r}. Give a list of one or more projects.")
    if len(projects) > MAX_PROJECTS:
        raise InputError(
            f"There are {len(projects)} projects, and the limit is {MAX_PROJECTS}. "
            "Leave out the least promising ones."
        )
    names = [project.name for project in projects]
    if len(set(names)) < len(names):
        [(name, times)] = Counter(names).most_common(1)
        raise InputError(f"The name {name!r} is used by {times} projects. Give each its own name.")
    if not any(project.runnable for project in projects):
        raise InputError(
            "Nothing can be run at the start: needs_proof is true for every project "
            f"({', '.join(map(repr, names))}). Add a known option, such as doing nothing with "
            "prior 1 and reward 0."
        )
    return projects


def checked_problem(problem: object) -> Problem:
    if not isinstance(problem, Problem):
        raise InputError(f"problem is {problem!r}. Give a Problem, or read a file with load().")
    return problem
