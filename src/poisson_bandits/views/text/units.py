"""Sums and dates in a problem's own units."""

import math
import re

from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import duration, figure
from poisson_bandits.views.text.phrases import FINER, amount, gain, holding, moment, singular, span

_DIGITS = 4
_TRACE = 1e-13  # of the largest payoff; a smaller sum is what rounding left of 0
_NUMBER = re.compile(r"(-?)(\d[\d,.]*(?:e[+-]\d+)?)")
_MOST_STEPS = 60  # of a finer unit, beyond which a date reads better in the coarser one


def with_unit(text: str, problem: Problem) -> str:
    """Sums with the problem's currency and scale, as in "-$1.2m" or "300 zł"."""
    if not (unit := problem.money_unit):
        return text
    if signed := re.fullmatch(r"([A-Z]{0,2}[^\w\s])\s?(\w*)", unit):
        scale = signed[2] if len(signed[2]) < 3 else f" {signed[2]}"
        return _NUMBER.sub(lambda n: f"{n[1]}{signed[1]}{n[2]}{scale * (n[2] != '0')}", text)
    return f"{text}{'' if unit in ('k', 'm', 'bn') else ' '}{unit}"


def money(value: float, problem: Problem, error: float = 0.0, digits: int = _DIGITS) -> str:
    """A sum to that many digits, or to those that hold."""
    nothing = not value or abs(value) <= max(error, _TRACE * _size(problem)) < 1e-9 * _size(problem)
    return with_unit("0" if nothing else holding(value, error, digits), problem)


def present(flow: float, problem: Problem, error: float = 0.0) -> str:
    """The present value of a flow equivalent."""
    return money(problem.present_value(flow), problem, problem.present_value(error))


def margin(flow: float, problem: Problem, error: float, digits: int = 3) -> str:
    """The same for a gain or a loss, which is a range if its error is a large part of it."""
    value, doubt = problem.present_value(flow), problem.present_value(error)
    return with_unit(gain(value, doubt, digits), problem)


def given(value: float, problem: Problem) -> str:
    """A sum as it was typed."""
    return with_unit(amount(value), problem)


def date(time: float, problem: Problem) -> str:
    """The date of a decision, such as "year 3.5" or "week 12"."""
    shown, unit = on_calendar(time, problem)
    return (
        f"{unit or 'time'} {figure(shown, 2 if shown < 10 and not _is_round(shown, 0.25) else 3)}"
        if "studies" in problem.terms
        else moment(time, unit)
    )


def length(time: float, problem: Problem) -> str:
    """Such as "3.5 years" or "12 weeks"."""
    if "studies" not in problem.terms:
        return span(time, problem.time_unit, 2)
    return duration(*on_calendar(time, problem), 3)


def on_calendar(time: float, problem: Problem) -> tuple[float, str | None]:
    """A time in the longest unit in which the studies' durations are round."""
    lengths = [study.duration for project in problem.projects for study in project.studies]
    unit, factor = problem.time_unit, 1.0
    while lengths and not all(
        _is_round(factor * each, 0.5 if min(lengths) * factor >= 1 else 1) for each in lengths
    ):
        if (
            not (step := FINER.get(singular(unit)))
            or max(lengths) * factor * step[1] > 2 * _MOST_STEPS
        ):
            return time, problem.time_unit
        unit, factor = step[0], factor * step[1]
    return time * factor, unit


def _is_round(value: float, step: float) -> bool:
    return abs(math.remainder(value, step)) < 1e-6


def _size(problem: Problem) -> float:
    return problem.present_value(max(abs(p.reward) + abs(p.bad_reward) for p in problem.projects))
