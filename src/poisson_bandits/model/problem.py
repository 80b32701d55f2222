"""A problem: the projects and the settings, as one immutable value."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from poisson_bandits.model import events
from poisson_bandits.model.changes import changed
from poisson_bandits.model.checks import InputError, checked_timing, label, number, slots, unknown
from poisson_bandits.model.correlations import NONE, Correlations, Pair
from poisson_bandits.model.fields import MAX_PROJECTS
from poisson_bandits.model.forms import QUOTABLE, Timing, annual_rate, value_of
from poisson_bandits.model.keys import READERS_LABELS, SETTINGS, Target, targets
from poisson_bandits.model.odds import annuity
from poisson_bandits.model.prior import Prior
from poisson_bandits.model.project import Project
from poisson_bandits.model.ranges import NO_RANGES, Range, checked_ranges, kept_ranges, later_ranges
from poisson_bandits.model.schedules import Schedules
from poisson_bandits.model.terms import CLASSIC, LABELS, MIXED, PROBLEM_TERMS, Terms, used
from poisson_bandits.model.yardsticks import Yardsticks, yardsticks

_INFERRED = 700.0  # log-odds; correlation alone never gives the certainty that counts as proof


@dataclass(frozen=True, init=False)
class Problem:
    """Which of several projects to run, and which to investigate.

    Args:
        projects: The options, in any order.
        discount_rate: Continuous, per unit of time. With a horizon it may be 0.
        entanglement: The share of attention tied to what is run: 0 is fully disentangled and 1
            is the classical bandit. With dated studies it is 0, or 1 to make them all pilots.
        horizon: When everything ends.
        run_slots: With 1, exactly one project is run. With more, up to that many are, their
            payoffs add, and an empty slot pays 0. ``math.inf`` is all.
        study_slots: How many projects can be investigated at once. ``math.inf`` is all.
        correlations: Between being good and being good, by pairs of names. The joint prior is the
            one of greatest entropy with these.
        time_unit: Such as ``"year"``. It only labels output.
        note: A remark that is printed with the results, such as the source of the figures.
        money_unit: Such as ``"$m"``. It only labels output, as ``title`` does.
        remarks: What a reader has to say, for the top of an answer.
        quoted: The forms in which inputs were given, from ``"npv"``, ``"pass_chance"``,
            ``"specificity"`` and ``"expected_reward"``, so that output can use them too.
        ranges: A low and a high for any inputs, by key of ``replace``. Solvers ignore them.

    Equality ignores ``money_unit``, ``title``, ``remarks`` and ``quoted``.
    """

    projects: tuple[Project, ...]
    discount_rate: float
    entanglement: float
    horizon: float
    run_slots: float
    study_slots: float
    correlations: Correlations
    time_unit: str | None
    note: str | None = field(repr=False)
    money_unit: str | None = field(default=None, compare=False)
    title: str | None = field(default=None, compare=False)
    remarks: tuple[str, ...] = field(default=(), compare=False)
    quoted: frozenset[str] = field(default=frozenset(), compare=False)
    ranges: Mapping[str, Range] = NO_RANGES
    if TYPE_CHECKING:  # these follow from the fields
        ordered: ClassVar[list[Project]]
        """The projects in an order that the rows' cannot change: highest reward first."""
        terms: ClassVar[Terms]
        prior: ClassVar[Prior | None]
        """The joint prior, over ``ordered``, if any projects are linked."""

    def __init__(
        self,
        projects: Iterable[Project],
        *,
        discount_rate: float,
        entanglement: float = 0.0,
        horizon: float | None = math.inf,
        run_slots: float = 1,
        study_slots: float = 1,
        correlations: Mapping[Pair, float] | Iterable[Any] | None = None,
        time_unit: str | None = None,
        note: str | None = None,
        money_unit: str | None = None,
        title: str | None = None,
        remarks: Iterable[str] | None = None,
        quoted: Iterable[str] | None = None,
        ranges: Mapping[str, Range] | None = None,
    ) -> None:
        projects = _checked(projects)
        discount_rate, horizon = checked_timing(discount_rate, horizon)
        vars(self).update(
            projects=projects,
            discount_rate=discount_rate,
            entanglement=number(
                entanglement,
                "entanglement",
                "Give a share from 0 (fully disentangled) to 1 (the classical bandit).",
                low=0,
                high=1,
            ),
            horizon=horizon,
            run_slots=slots(run_slots, "run_slots"),
            study_slots=slots(study_slots, "study_slots"),
            correlations=NONE
            if correlations is None or correlations is NONE
            else Correlations(correlations) or NONE,
            time_unit=None if time_unit is None else label(time_unit, "time_unit"),
            note=None if note is None else label(note, "note"),
            ordered=sorted(projects, key=_order),
            prior=None,
        )
        terms, running = used(self, PROBLEM_TERMS), 0
        for project in projects:
            terms, running = terms | project.terms, running + project.running
        vars(self)["terms"] = terms
        if running or "needs_proof" in terms:
            self._check_running()
        if "studies" in terms:
            self._check_dated()
        if "correlations" in terms:
            prior = Prior(self.ordered, self.correlations)
            vars(self)["prior"] = prior if prior.pairs else None
        if money_unit or title or remarks or quoted or ranges:
            vars(self).update(
                money_unit=label(money_unit, "money_unit") if money_unit else None,
                title=label(title, "title") if title else None,
                remarks=_texts(remarks, "remarks"),
                quoted=frozenset(_texts(quoted, "quoted", QUOTABLE)),
                ranges=checked_ranges(self, ranges) if ranges else NO_RANGES,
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
    def annuity(self) -> float:
        """The present value of a flow of 1 until the horizon. A value is a present value over
        it."""
        return annuity(self.discount_rate, self.horizon)

    @property
    def timing(self) -> Timing:
        return Timing(self.discount_rate, self.horizon)

    def present_value(self, flow: float) -> float:
        return flow / self.discount_rate if self.horizon == math.inf else flow * self.annuity

    @property
    def has_news(self) -> bool:
        """Whether any uncertain project is learnt about by news at random times."""
        return any(p.uncertain and (p.good_rate or p.bad_rate) for p in self.projects)

    @property
    def never_learning(self) -> float:
        """The value of the best schedule with no studies, at today's beliefs."""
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
        return yardsticks(self.ordered) if self.terms <= CLASSIC else Schedules(self).yardsticks()

    def same_as(self, other: Problem) -> bool:
        """Whether two problems differ in nothing but their labels and the order of their rows."""
        settings = [key for key in SETTINGS if key not in LABELS]
        return self.ordered == other.ordered and all(
            getattr(self, key) == getattr(other, key) for key in settings
        )

    def after(
        self,
        *,
        explored: Mapping[str, float] | None = None,
        news: Mapping[str, str] | None = None,
        signals: Mapping[str, Mapping[str, int]] | None = None,
        results: Mapping[str, str | Sequence[str]] | None = None,
        under_way: Mapping[str, float] | None = None,
        elapsed: float = 0.0,
        running: Iterable[str] | None = None,
    ) -> Self:
        """The problem that is left once something has happened. Its clock starts afresh.

        Args:
            explored: The attention (time x share) that each project has had in silence.
            news: A piece of news about each: ``"good"`` or ``"bad"``.
            signals: Counts of inconclusive news, such as ``{"A": {"good": 2, "bad": 1}}``.
            results: ``"pass"`` or ``"fail"`` for a project's next study, or a list for several.
            under_way: For every study that is now under way, the time since it started. By default
                those that were under way go on.
            elapsed: The time that has passed, which brings the horizon and expiries nearer.
            running: All that is now being run. By default, what was.
        """
        elapsed = number(elapsed, "elapsed", "Give a time from 0 on.", low=0)
        if elapsed >= self.horizon:
            raise InputError(
                f"elapsed is {elapsed:g}, and the horizon {self.horizon:g}. Nothing is left."
            )
        own = {project.name: project for project in self.projects}
        for given, keyword, example, event in (
            (explored, "explored", "0.3", events.after_silence),
            (signals, "signals", '{"good": 2}', events.after_signals),
            (news, "news", '"good"', events.after_news),
            (results, "results", '"pass"', events.after_results),
        ):
            for name, what in _mapping(given or {}, keyword, f'{{"H": {example}}}').items():
                own[name] = event(own[self.project(name).name], what)

        started = {
            name: p.studies[0].elapsed + elapsed
            for name, p in own.items()
            if p.studies and p.studies[0].elapsed is not None
        }
        going = (
            started if under_way is None else dict(_mapping(under_way, "under_way", '{"H": 0.5}'))
        )
        for name in started | going:
            own[name] = events.with_study_under_way(own[self.project(name).name], going.get(name))
        if running is not None:
            run = {
                self.project(n).name for n in ([running] if isinstance(running, str) else running)
            }
            own |= {
                n: p.replace(running=n in run) for n, p in own.items() if p.running != (n in run)
            }
        if elapsed and "expires" in self.terms:
            own = {
                name: p.replace(expires=max(p.expires - elapsed, 0.0)) for name, p in own.items()
            }

        settings: dict[str, Any] = {"horizon": self.horizon - elapsed}
        if self.prior:
            before = self.ordered
            evidence = [own[p.name].log_odds - p.log_odds if p.uncertain else 0.0 for p in before]
            log_odds, settings["correlations"] = self.prior.posterior(np.array(evidence))
            for z in self.prior.links.cliques["project"].tolist():
                if (project := own[before[z].name]).uncertain:
                    own[project.name] = project.believed(
                        float(log_odds[z].clip(-_INFERRED, _INFERRED))
                    )
        left = self._with(own.values(), settings)
        if self.ranges:
            vars(left)["ranges"] = later_ranges(self, left)
        return left

    def replace(self, changes: Mapping[str, Any]) -> Self:
        """A copy with changes, keyed by setting or like ``"A.prior"`` or ``"A.Lab test.cost"``.

        ``"*.prior"`` is that of each uncertain project, and ``"A.B.correlation"`` a correlation.
        Other forms will do too: ``"A.npv"``, ``"A.bad_npv"``, ``"A.expected_reward"``,
        ``"A.verdict_time"``, ``"A.good_time"``, ``"A.bad_time"``, ``"A.Phase I.pass_chance"``,
        ``"A.study 1.specificity"`` and ``"annual_discount"``. If ``quoted`` has ``"npv"``, the
        present values are held when the discount, the horizon, an expiry or a duration changes.
        """
        projects, settings = changed(self, _mapping(changes, "changes", '{"H.prior": 0.4}'))
        if not (self.ranges or "correlations" in self.terms):
            return self._with(projects, settings)
        names = dict(zip(self.names, (project.name for project in projects), strict=True))
        renamed = {(names[a], names[b]): x for (a, b), x in self.correlations.items()}
        new = self._with(projects, {"correlations": renamed} | settings)
        if "ranges" not in settings and any(key.endswith((".name", ".studies")) for key in changes):
            vars(new)["ranges"] = kept_ranges(self, new, names)
        return new

    def get(self, key: str) -> Any:
        """The value of the one input that a key of ``replace`` stands for."""
        target, *more = self.targets(key)
        if more:
            raise InputError(f"{key!r} stands for several inputs. Name one, as in {target.key!r}.")
        if target.project is None:
            annual = target.field == "annual_discount"
            return annual_rate(self.discount_rate, self.time_unit) if annual else getattr(self, key)
        if target.other is not None:
            return self.correlations.get((target.project, target.other), 0.0)
        return value_of(self.project(target.project), target.field, target.stage, self.timing)

    def targets(self, key: str) -> list[Target]:
        """The inputs that a key of ``replace`` stands for."""
        return targets(key, {project.name: project for project in self.projects}, self.correlations)

    def adding(self, *projects: Project) -> Self:
        """A copy with more projects."""
        return self._with([*self.projects, *projects], {})

    def without(self, *names: str) -> Self:
        """A copy that lacks those projects, and their correlations."""
        gone = {self.project(name).name for name in names}
        kept = {pair: value for pair, value in self.correlations.items() if gone.isdisjoint(pair)}
        new = self._with([p for p in self.projects if p.name not in gone], {"correlations": kept})
        vars(new)["ranges"] = kept_ranges(self, new, {})
        return new

    def __repr__(self) -> str:
        shown = [key for key in SETTINGS[:-1] if key not in PROBLEM_TERMS or key in self.terms]
        return (
            f"Problem({self.projects!r}, {', '.join(f'{k}={getattr(self, k)!r}' for k in shown)})"
        )

    def _with(self, projects: Iterable[Project], settings: dict[str, Any]) -> Self:
        own = vars(self)
        new = type(self)(projects, **{key: own[key] for key in SETTINGS} | settings)
        for key in own.keys() & READERS_LABELS:  # they need no second check
            if key not in settings:
                vars(new)[key] = own[key]
        return new

    def _check_running(self) -> None:
        if (
            self.run_slots == 1
            and "needs_proof" in self.terms
            and not any(p.runnable for p in self.projects)
        ):
            raise InputError(
                "Nothing can be run at the start: needs_proof is true for every project "
                f"({', '.join(map(repr, self.names))}). Add a known option, such as doing nothing "
                "with prior 1 and reward 0, or give more run_slots."
            )
        if len(running := [p.name for p in self.projects if p.running]) > self.run_slots:
            raise InputError(
                f"running is true for {len(running)} projects ({', '.join(map(repr, running))}), "
                f"but run_slots is {self.run_slots}. Mark fewer as running, or give more run_slots."
            )

    def _check_dated(self) -> None:
        dated = next(project.name for project in self.projects if project.studies)
        if 0 < self.entanglement < 1:
            raise InputError(
                f"entanglement is {self.entanglement:g}, but project {dated!r} has dated studies. "
                "Give 0, or 1 to make every study a pilot. Single studies can be pilots too."
            )
        begun = [
            p.name
            for p in self.projects
            if p.studies and p.studies[0].elapsed is not None
            if not (p.studies[0].pilot or self.entanglement)
        ]
        if len(begun) > self.study_slots:
            raise InputError(
                f"{len(begun)} studies are under way ({', '.join(map(repr, begun))}), but "
                f"study_slots is {self.study_slots}. Drop some, or give more study_slots."
            )
        barred = sorted(self.terms - MIXED)
        if barred and self.has_news:
            other = next(p.name for p in self.projects if p.uncertain and p.good_rate + p.bad_rate)
            raise InputError(
                f"Project {dated!r} has dated studies and {other!r} has rates of news, which "
                "cannot "
                f"be mixed in a problem with {' or '.join(barred)}. Leave that out, or give all "
                "the projects one kind of learning."
            )


def _order(p: Project) -> tuple[Any, ...]:
    payoffs = -p.reward, -p.log_odds, -p.bad_reward
    return payoffs, -p.good_rate, -p.bad_rate, p.attention_cost, p.needs_proof, p.name


def _mapping(given: object, name: str, example: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"{name} is {given!r}. Give a dict, such as {example}.")
    return given


def _texts(given: Any, name: str, choices: Sequence[str] = ()) -> tuple[str, ...]:
    listed = isinstance(given, Iterable) and not isinstance(given, str)
    texts: tuple[Any, ...] = tuple(given) if listed else (None,) * bool(given)
    if not all(isinstance(text, str) and (text in choices or not choices) for text in texts):
        of = f"any of {', '.join(map(repr, choices))}" if choices else "sentences"
        raise InputError(f"{name} is {given!r}. Give a list of {of}.")
    return texts


def _checked(given: Iterable[Project]) -> tuple[Project, ...]:
    projects = tuple(given) if hasattr(given, "__iter__") else ()
    names = [project.name for project in projects if isinstance(project, Project)]
    if not projects or len(names) < len(projects):
        raise InputError(f"projects is {given!r}. Give a list of one or more projects.")
    if len(projects) > MAX_PROJECTS:
        raise InputError(
            f"There are {len(projects)} projects, and the limit is {MAX_PROJECTS}. "
            "Leave out the least promising ones."
        )
    if len(set(names)) < len(names):
        [(name, times)] = Counter(names).most_common(1)
        raise InputError(f"The name {name!r} is used by {times} projects. Give each its own name.")
    return projects


def checked_problem(problem: object) -> Problem:
    if not isinstance(problem, Problem):
        raise InputError(f"problem is {problem!r}. Give a Problem, or read a file with load().")
    return problem
