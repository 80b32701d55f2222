"""The problem that a log leaves, with remarks on what the log did."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.events import after_results, after_signals
from poisson_bandits.model.odds import drift, news_evidence
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.text import listing, percent
from poisson_bandits.readers.clock import Clock
from poisson_bandits.readers.dates import Calendar
from poisson_bandits.readers.faults import Faults, ignored_note, some
from poisson_bandits.readers.log import OF_RUNNING, Event, Log, read_events
from poisson_bandits.readers.quantities import plain
from poisson_bandits.readers.units import convert, spoken

_MOST_TOLD = 12  # projects


@dataclass
class _Course:
    """What happened to one project."""

    attention: float = 0.0
    signals: Counter[str] = field(default_factory=Counter)
    results: list[str] = field(default_factory=list)
    under_way: Event | None = None
    elapsed: float = 0.0  # the least time that all this has taken


def after_log(problem: Problem, log: Log, clock: Clock, calendar: Calendar) -> Problem:
    faults = Faults()
    events = list(read_events(log, problem, clock, calendar.today, faults))
    learning: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        if event.kind not in OF_RUNNING:
            learning[event.project.name].append(event)
    courses = {
        name: _studies(own, clock.unit, faults) if own[0].project.studies else _news(own, faults)
        for name, own in learning.items()
    }
    faults.check()

    ages = [time for event in events for time in (event.start, event.end) if time is not None]
    elapsed = max([0.0, *ages, *(course.elapsed for course in courses.values())])
    if calendar.since:
        elapsed = convert((calendar.today - calendar.since).days, "day", clock.unit)
    if elapsed >= problem.horizon:
        raise InputError(
            f"The log covers {spoken(elapsed, clock.unit)}, so nothing is left of the horizon. "
            "Give a later one, or --since with the date from which it counts."
        )
    going = {name: c.under_way for name, c in courses.items() if c.under_way}
    under_way = {name: event.length or 0.0 for name, event in going.items()}
    for p in problem.projects:
        if p.name not in courses and p.studies and p.studies[0].elapsed is not None:
            under_way[p.name] = p.studies[0].elapsed + elapsed
    left = _rescheduled(problem, courses).after(
        explored={name: course.attention for name, course in courses.items()},
        signals={name: course.signals for name, course in courses.items()},
        results={name: course.results for name, course in courses.items()},
        under_way=under_way,
        elapsed=elapsed,
    )
    left = left.replace(_running(left, events, faults))
    remarks = [*problem.remarks, *ignored_note(log.ignored, "of the log ")]
    if ages or calendar.since:
        how = " For another date, give --today." * calendar.real
        remarks.append(f"Today is taken to be {calendar.today}.{how}")
    told = [text for p in problem.projects if (text := _told(p, left, courses.get(p.name), clock))]
    if elapsed and (ending := sorted(problem.terms & {"horizon", "expires"})):
        what = listing([{"horizon": "the horizon", "expires": "each expiry"}[k] for k in ending])
        basis = f"since {calendar.since}" if calendar.since else "that the log covers"
        how = " If the scenario counts from another date, give --since." * (not calendar.since)
        told.insert(0, f"The {spoken(elapsed, clock.unit)} {basis} brought {what} nearer.{how}")
    if not told:
        why = some([*_idle(problem, events)]) or "it has no entries"
        return problem.replace({"remarks": [*remarks, f"The log changes nothing: {why}."]})
    more = [f"The log changes {len(told) - _MOST_TOLD} more."] * (len(told) > _MOST_TOLD)
    remarks += [*told[:_MOST_TOLD], *more, "Times count from now."]
    return left.replace({"remarks": remarks})


def _news(events: Sequence[Event], faults: Faults) -> _Course:
    """Random news, whose order does not matter."""
    course, project = _Course(), events[0].project
    conclusive: dict[str, str] = {}
    for event in events:
        with faults.within(event.where, event.row):
            after_signals(project, event.signals)
            for kind in +event.signals:
                if math.isinf(news_evidence(project, kind == "good")):
                    conclusive.setdefault(kind, event.where)
                    if (other := "bad" if kind == "good" else "good") in conclusive:
                        raise InputError(
                            f"the verdict is {kind}, but {conclusive[other]} says {other}. "
                            "Verdicts are conclusive, so keep one."
                        )
        course.signals += event.signals
    course.attention = math.fsum((event.length or 0.0) * event.share for event in events)
    course.elapsed = math.fsum(event.length or 0.0 for event in events)
    return course


def _studies(events: Sequence[Event], unit: str | None, faults: Faults) -> _Course:
    """A project's studies in turn. A row that starts one may be followed by one that ends it."""
    course, first = _Course(), events[0].project
    project, before, begun = first, faults.count, 0.0
    stages = {}
    for event in events:
        if "study" in event.row:
            with faults.within(event.where, event.row):
                stages[event.where] = _stage(first, event.row["study"].text())
    dated = all(event.ago is not None for event in events)
    events = sorted(events, key=lambda e: (-(e.ago or 0.0) * dated, e.kind == "open"))
    if len(stages) == len(events):
        events = sorted(events, key=lambda e: (stages[e.where], e.kind != "open" and not dated))
    for event in events:
        if faults.count > before:
            return course
        with faults.within(event.where, event.row):
            stage = len(course.results)
            if not project.studies:
                why = "a fail ended it" if first.studies[stage:] else "each has its result"
                raise InputError(f"{first.name!r} has no study left: {why}. Check its rows.")
            if stages.get(event.where, stage) != stage:
                raise InputError(
                    f"the next study of {first.name!r} is {first.study_name(stage)}. "
                    "Give each study one result, and none before those that come first."
                )
            if event.kind == "open" and course.under_way:
                raise InputError(f"{course.under_way.where} has its study under way too. Keep one.")
            started, course.under_way = course.under_way, event if event.kind == "open" else None
            if event.kind in ("good", "bad"):
                study = project.studies[0]
                length = (
                    study.duration - (study.elapsed or 0.0)
                    if event.length is None
                    else event.length
                )
                course.elapsed += length
                if event.start is None and event.end is not None and not started:
                    begun = max(begun, event.end + length)
                course.results.append("pass" if event.kind == "good" else "fail")
                project = after_results(project, course.results[-1])
    if (going := course.under_way) and faults.count == before:
        with faults.within(going.where, going.row):
            _check_under_way(
                going, first.study_name(len(course.results)), project.studies[0].duration, unit
            )
        course.elapsed += going.length or 0.0
    course.elapsed = begun if dated else course.elapsed
    return course


def _stage(project: Project, name: str) -> int:
    names = [project.study_name(k) for k in range(len(project.studies))]
    for k, own in enumerate(names):
        if plain(name) == plain(own):
            return k
    for k, study in enumerate(project.studies):
        if plain(name) in (f"study {k + 1}", str(k + 1)) or (len(names) == 1 and not study.name):
            return k
    raise unknown(f"study of {project.name!r}:", name, names)


def _check_under_way(event: Event, study: str, duration: float, unit: str | None) -> None:
    if event.end is not None and event.end >= 0:
        raise InputError(f"{study} has ended, but has no verdict. Write pass, fail or dropped.")
    if event.length is None:
        raise InputError(f"{study} is under way. Give its start date, or its duration so far.")
    if event.end is None and event.length >= duration:
        raise InputError(
            f"{study} takes {spoken(duration, unit)}, and has been under way for "
            f"{spoken(event.length, unit)}. Give its verdict, or the end date that you now expect."
        )


def _rescheduled(problem: Problem, courses: dict[str, _Course]) -> Problem:
    """A study that is under way lasts until the end date that the log expects."""
    changes = {}
    for name, course in courses.items():
        if (event := course.under_way) and event.end is not None:
            studies, stage = list(event.project.studies), len(course.results)
            duration = (event.length or 0.0) - event.end
            studies[stage] = studies[stage].replace(duration=duration, elapsed=None)
            changes[f"{name}.studies"] = studies
    return problem.replace(changes) if changes else problem


def _running(left: Problem, events: Sequence[Event], faults: Faults) -> dict[str, bool]:
    """With one slot a launch replaces what ran. A pilot that is under way has been launched."""
    moves = [event for event in events if event.kind in OF_RUNNING]
    if all(event.ago is not None for event in moves):
        moves.sort(key=lambda event: (-(event.ago or 0.0), event.kind == "launched"))
    for event in moves:
        with faults.within(event.where, event.row):
            if event.kind == "launched" and not left.project(event.project.name).runnable:
                raise InputError("it needs proof before a launch. Log each result that gave it.")
    faults.check()
    steps = [(event.project.name, event.kind == "launched") for event in moves]
    for p in left.projects:
        under_way = p.studies and p.studies[0].elapsed is not None
        if under_way and p.runnable and (p.studies[0].pilot or left.entanglement):
            steps.append((p.name, True))
    running = {p.name: p.running for p in left.projects}
    for name, launched in steps:
        running = dict.fromkeys(running, False) if launched and left.run_slots == 1 else running
        running[name] = launched
    return {f"{name}.running": flag for name, flag in running.items()}


def _told(old: Project, left: Problem, course: _Course | None, clock: Clock) -> str | None:
    new, results = left.project(old.name), course.results if course else []
    parts = [f"{result}ed {old.study_name(k)}" for k, result in enumerate(results)]
    if new.studies and old.studies:
        study, name = new.studies[0], old.study_name(len(results))
        if study.elapsed is not None and (results or study != old.studies[0]):
            parts.append(f"has {spoken(study.duration - study.elapsed, clock.unit)} left of {name}")
        elif study.elapsed is None and old.studies[0].elapsed is not None and not results:
            parts.append(f"has dropped {name}")
    if new.running != old.running:
        parts.append("is being run" if new.running else "is no longer run")
    if not math.isclose(new.log_odds, old.log_odds, rel_tol=1e-9, abs_tol=1e-9):
        parts.append(f"now has a chance of {percent(new.prior)}, from {percent(old.prior)}")
    return f"By the log, {old.name} {listing(parts)}." if parts else None


def _idle(problem: Problem, events: Sequence[Event]) -> Iterator[str]:
    """Why each project in a log that changes nothing is as it was."""
    for name, event in {event.project.name: event for event in events}.items():
        project = problem.project(name)
        if event.kind in OF_RUNNING:
            yield f"{name} was {'already' if project.running else 'not'} being run before"
        elif project.studies:
            yield f"the study of {name} has no result, and is as far on as it was"
        elif not project.uncertain:
            yield f"{name} was known already"
        elif not drift(project) and not +event.signals:
            yield f"silence says nothing of {name}, since news comes as fast if it is good or bad"
        else:
            yield f"what came of {name} adds up to no evidence either way"
