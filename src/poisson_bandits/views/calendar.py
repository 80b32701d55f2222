"""A calendar of what is studied and what is run: the likeliest course, or the plan in silence."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from poisson_bandits.advice.advice import Advice
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import is_dated
from poisson_bandits.model.text import figure, plural
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.tree import Node, likeliest_course
from poisson_bandits.views.colours import colour
from poisson_bandits.views.pictures import round_step
from poisson_bandits.views.text.decisions import study_name
from poisson_bandits.views.text.phrases import capital, chance, deadline
from poisson_bandits.views.text.units import date, on_calendar

_TICKS = 6
_BEYOND = 1.2  # the calendar goes on this far, to show what the last decision leads to
_MOST_PHASES = 12


class Stretch(NamedTuple):
    """Its start and end are shares of the calendar's width."""

    role: str
    start: float
    end: float


class Row(NamedTuple):
    name: str
    colour: str
    text: str
    stretches: list[Stretch]


class Calendar(NamedTuple):
    title: str
    caption: str
    unit: str
    ticks: dict[str, float]
    rows: list[Row]


class _Step(NamedTuple):
    time: float
    move: Move
    node: Node | None = None


def calendar(advice: Advice) -> Calendar | None:
    """None if nothing is studied and nothing changes."""
    problem, solution = advice.problem, advice.solution
    if is_dated(problem):
        course = likeliest_course(solution.tree(0).root)
        steps = [_Step(node.time, node.move, node) for node in course]
        title, end = "The likeliest course", _BEYOND * steps[-1].time
        caption = (
            "This follows the likeliest result at each step. The chance that all goes so is "
            f"{chance(course[-1].chance, 2)}."
        )
    else:
        title, caption = "The plan while no news comes", ""
        end = min(advice.ending.time if advice.ending else math.inf, solution.plan[-1].end)
        steps = [_Step(p.start, p.move) for p in solution.plan[:_MOST_PHASES] if p.start < end]
        if solution.plan[_MOST_PHASES:]:
            end = min(end, solution.plan[_MOST_PHASES].start)
        if advice.ending and end == advice.ending.time < math.inf:
            caption = f"It ends at the date for review, {deadline(end, problem.time_unit)}."
        end = end if end < math.inf else 2 * steps[-1].time
    if not (end := min(end, problem.horizon)):
        return None
    shown, unit = on_calendar(end, problem)
    gap = round_step(shown / _TICKS)
    ticks = {figure(k * gap): k * gap / shown for k in range(math.ceil(0.97 * shown / gap))}
    used = dict.fromkeys(name for step in steps for role in step.move[::-1] for name in role)
    rows = [_row(name, steps, end, problem) for name in used]
    return Calendar(title, caption, capital(plural(unit)) if unit else "Time", ticks, rows)


def _row(name: str, steps: list[_Step], end: float, problem: Problem) -> Row:
    stretches, words = [], []
    for role in ("investigate", "run"):
        for first, after in _spells(name, role, steps):
            stop = min(after.time if after else end, problem.project(name).expires, end)
            stretches.append(Stretch(role, first.time / end, stop / end))
            words.append((first.time, _words(name, role, first, after, problem)))
    text = capital("; ".join(part for _, part in sorted(words)))
    return Row(name, colour(problem, name), text, stretches)


def _spells(name: str, role: str, steps: list[_Step]) -> Iterator[tuple[_Step, _Step | None]]:
    """The step at which each spell of a project in a role begins, and that at which it is over."""
    first = None
    for step in steps:
        taken = name in getattr(step.move, role)
        anew = role == "investigate" and step.node is not None and name in step.node.start
        if first and (anew or not taken):
            yield first, step
            first = None
        first = first or (step if taken else None)
    if first:
        yield first, None


def _words(name: str, role: str, first: _Step, after: _Step | None, problem: Problem) -> str:
    when = f" from {date(first.time, problem)}" if first.time else "" if after else " throughout"
    until = f" {'to' if first.time else 'until'} {date(after.time, problem)}" if after else ""
    if role == "run":
        return f"runs{when}{until}"
    if not (first.node and after and after.node):
        return f"is studied{when}{until}"
    study = study_name(name, first.node.start, problem)
    seen = sorted({outcome[name] for outcome in after.node.outcomes if name in outcome})
    result = " or ".join({"pass": "passes", "fail": "fails"}[each] for each in seen[::-1])
    return f"{study or 'the study'} {result or 'is dropped'} at {date(after.time, problem)}"
