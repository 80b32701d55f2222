"""A problem's inputs as an analyst knows them, and how far a search may move each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from poisson_bandits.advice.break_evens import costs_to_try
from poisson_bandits.model.checks import LARGEST
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project

TIMES = {
    "verdict_time": ("good_rate", "bad_rate"),
    "good_time": ("good_rate",),
    "bad_time": ("bad_rate",),
}
"""The mean times that an analyst gives, and the rates that each stands for."""

_STRIDES = (1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0)
_FACTORS = (1.2, 1.6, 2.5, 5.0, 10.0)
# Searches stop this short of where an input would change its meaning: a certain prior, no free
# attention, or equal payoffs.
_ALMOST = 0.999


@dataclass(frozen=True)
class Input:
    """One number of a problem, with the values that a search tries below and above it.

    Attributes:
        scale: What a swing is a share of. A payoff's is its distance from the status quo, and a
            known one's from the worst payoff, so that neither depends on where the zero is.
    """

    project: str | None
    field: str
    value: float
    scale: float
    below: Sequence[float]
    above: Sequence[float]

    @property
    def key(self) -> str:
        """Its name, as ``load(changes=...)`` and ``--set`` take it."""
        return self.field if self.project is None else f"{self.project}.{self.field}"

    @property
    def range(self) -> tuple[float, float]:
        return min([self.value, *self.below]), max([self.value, *self.above])

    def set(self, problem: Problem, value: float) -> Problem:
        if value == self.value:
            return problem
        if self.field in TIMES:
            rate = min(1 / value, LARGEST)
            return problem.replace({f"{self.project}.{key}": rate for key in TIMES[self.field]})
        return problem.replace({self.key: value})


class _Payoffs(NamedTuple):
    worst: float
    status_quo: float
    """The best known payoff, or the worst payoff if none is known."""
    best: float


def inputs(problem: Problem) -> list[Input]:
    """Every input that can be varied, in an order that does not depend on the rows'."""
    payoffs = [
        payoff
        for p in problem.ordered
        for payoff, chance in ((p.reward, p.prior), (p.bad_reward, p.doubt))
        if chance
    ]
    known = [p.expected_reward for p in problem.ordered if not p.uncertain]
    payoff_range = _Payoffs(min(payoffs), max(known, default=min(payoffs)), max(payoffs))
    tied = problem.entanglement
    return [
        *(entry for p in problem.ordered for entry in _of_project(problem, p, payoff_range)),
        _scaled(None, "discount_rate", problem.discount_rate),
        _between(None, "entanglement", tied, tied, 0.0, _ALMOST),
    ]


def _of_project(problem: Problem, p: Project, payoffs: _Payoffs) -> Iterator[Input]:
    reach, gap = 2 * (payoffs.best - payoffs.worst or 1.0), p.reward - p.bad_reward
    zero = payoffs.status_quo if p.uncertain else payoffs.worst
    if p.uncertain:
        yield _between(p.name, "prior", p.prior, p.prior, 1 - _ALMOST, _ALMOST)
    if p.prior:
        low = p.reward - (_ALMOST * gap if p.doubt else reach)
        yield _between(p.name, "reward", p.reward, abs(p.reward - zero), low, p.reward + reach)
    if p.doubt:
        low, high = p.bad_reward - reach, p.bad_reward + _ALMOST * gap
        yield _between(p.name, "bad_reward", p.bad_reward, abs(p.bad_reward - zero), low, high)
    if not p.uncertain:
        return
    rates = {"good_time": p.good_rate, "bad_time": p.bad_rate}
    if p.good_rate == p.bad_rate:
        rates = {"verdict_time": p.good_rate}
    yield from (_scaled(p.name, field, 1 / rate) for field, rate in rates.items() if rate)
    if problem.entanglement < 1 and any(rates.values()):
        cost = p.attention_cost
        dearer = [min(cost + extra, LARGEST) for extra in costs_to_try(problem) if extra]
        yield Input(p.name, "attention_cost", cost, cost, _towards(cost, 0.0), dearer)


def _towards(value: float, end: float) -> list[float]:
    return [*(value + stride * (end - value) for stride in _STRIDES[:-1]), end] * (end != value)


def _between(
    project: str | None, field: str, value: float, scale: float, low: float, high: float
) -> Input:
    low, high = min(max(low, -LARGEST), value), max(min(high, LARGEST), value)
    return Input(project, field, value, scale, _towards(value, low), _towards(value, high))


def _scaled(project: str | None, field: str, value: float) -> Input:
    below, above = [value / f for f in _FACTORS], [value * f for f in _FACTORS]
    return Input(project, field, value, value, below, above)
