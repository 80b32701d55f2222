"""A problem's inputs as an analyst gave them, and how far a search may move each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from poisson_bandits.advice.draws import stated_ranges
from poisson_bandits.model.checks import LARGEST, InputError
from poisson_bandits.model.forms import is_staged
from poisson_bandits.model.keys import Target
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.ranges import canonical_key
from poisson_bandits.model.terms import CLASSIC, is_dated

_STRIDES = (1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0)
_FACTORS = (1.2, 1.6, 2.5, 5.0, 10.0)
_COST_STEPS = (1 / 4096, 1 / 512, 1 / 64, 1 / 8, 1.0)
# Searches stop this short of where an input would change its meaning: a certain prior, no free
# attention, or equal payoffs.
_ALMOST = 0.999
_HALVINGS = 6  # to find where the other inputs stop allowing one to go


@dataclass(frozen=True)
class Input:
    """One number of a problem, with the values that a search tries below and above it.

    Attributes:
        key: Its name, as ``Problem.replace``, ``load(changes=...)`` and ``--set`` take it.
        scale: What a swing is a share of. A payoff's is its distance from the status quo, and a
            known one's from the worst payoff, so that neither depends on where the zero is.
    """

    key: str
    target: Target
    value: float
    scale: float
    below: Sequence[float]
    above: Sequence[float]

    @property
    def project(self) -> str | None:
        return self.target.project

    @property
    def field(self) -> str:
        return self.target.field

    @property
    def range(self) -> tuple[float, float]:
        return min([self.value, *self.below]), max([self.value, *self.above])

    def set(self, problem: Problem, value: float) -> Problem:
        return problem if value == self.value else problem.replace({self.key: value})

    def distance(self, value: float) -> float:
        """How large a change to that value is, as a share of the scale."""
        return abs(value - self.value) / self.scale if self.scale else math.inf

    def moved(self, distance: float) -> float:
        """The value that far above, or below if it is negative, within the range."""
        low, high = self.range
        return min(max(self.value + distance * self.scale, low), high)


class Payoffs(NamedTuple):
    worst: float
    status_quo: float
    """The best payoff that is known and lasts, or the worst if none is. An empty slot's is 0."""
    best: float


def payoffs(problem: Problem) -> Payoffs:
    possible = [
        payoff
        for p in problem.ordered
        for payoff, chance in ((p.reward, p.prior), (p.bad_reward, p.doubt))
        if chance
    ]
    possible += [0.0] * (problem.run_slots > 1 or "expires" in problem.terms)
    known = [
        p.expected_reward
        for p in problem.ordered
        if not p.uncertain and p.runnable and p.expires == math.inf
    ]
    status_quo = 0.0 if problem.run_slots > 1 else max(known, default=min(possible))
    return Payoffs(min(possible), status_quo, max(possible))


def costs_to_try(problem: Problem) -> list[float]:
    """Rising costs of attention, up to one that no study can be worth."""
    # A verdict is never worth more than perfect information.
    fastest = max(max(project.good_rate, project.bad_rate) for project in problem.projects)
    most = min(1.01 * problem.present_value(problem.stake) * fastest, LARGEST)
    return [most * step for step in _COST_STEPS]


def inputs(problem: Problem) -> list[Input]:
    """Every input that can be varied, in an order that does not depend on the rows'."""
    return list(_Inputs(problem).all())


def ranged(problem: Problem) -> dict[str, Input]:
    """The inputs that have ranges, by key. Each goes as far in its own as the others allow."""
    return {key: between(problem, key, *ends) for key, ends in stated_ranges(problem).items()}


def between(problem: Problem, key: str, low: float, high: float) -> Input:
    """Any number of a problem, as an input with no scale."""
    value, [target] = problem.get(key), problem.targets(key)
    below, above = (_towards(value, _allowed(problem, key, value, end)) for end in (low, high))
    return Input(key, target, value, 0.0, below, above)


class _Inputs:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.payoffs = problem, payoffs(problem)
        self.reach = 2 * (self.payoffs.best - self.payoffs.worst or 1.0)

    def all(self) -> Iterator[Input]:
        problem = self.problem
        for project in problem.ordered:
            yield from self._of_project(project)
        for first, second in sorted(map(sorted, problem.correlations)):
            yield self._between(Target("correlation", first, other=second), -_ALMOST, _ALMOST)
        if problem.discount_rate:
            yield self._scaled(Target("discount_rate"))
        if "horizon" in problem.terms:
            yield self._scaled(Target("horizon"))
        if "studies" not in problem.terms and not is_dated(problem):
            yield self._between(Target("entanglement"), 0.0, _ALMOST)

    def _of_project(self, p: Project) -> Iterator[Input]:
        staged = "pass_chance" in self.problem.quoted and is_staged(p)
        if p.uncertain and not staged:
            yield self._between(Target("prior", p.name), 1 - _ALMOST, _ALMOST)
        yield from self._payoffs(p)
        for stage in range(len(p.studies)):
            yield from self._of_study(p, stage, staged)
        if p.uncertain and not p.studies:
            yield from self._of_news(p)
        if p.launch_cost:
            yield self._sum(Target("launch_cost", p.name))
        if 0 < p.expires < math.inf:
            yield self._scaled(Target("expires", p.name))

    def _payoffs(self, p: Project) -> Iterator[Input]:
        worth = self.problem.timing.worth(p) * ("npv" in self.problem.quoted)
        fields, gap = (
            ("npv", "bad_npv") if worth else ("reward", "bad_reward"),
            p.reward - p.bad_reward,
        )
        zero = self.payoffs.status_quo if p.uncertain else self.payoffs.worst
        zero *= self.problem.run_slots == 1

        def payoff(field: str, flow: float, down: float, up: float) -> Input:
            sums = [(worth or 1.0) * x for x in (flow - down, flow + up, abs(flow - zero))]
            return self._between(Target(field, p.name), *sums)

        if p.prior:
            yield payoff(fields[0], p.reward, _ALMOST * gap if p.doubt else self.reach, self.reach)
        if p.doubt and not (p.needs_proof and is_staged(p)):  # or else it is never run if bad
            yield payoff(fields[1], p.bad_reward, self.reach, _ALMOST * gap)

    def _of_study(self, p: Project, stage: int, staged: bool) -> Iterator[Input]:
        def own(field: str) -> Target:
            return Target(field, p.name, stage)

        study = p.studies[stage]
        yield self._scaled(own("duration"))
        if study.elapsed is None:
            yield self._sum(own("cost"))
        power, false = study.pass_if_good, study.pass_if_bad
        if staged:
            yield self._between(own("pass_chance"), 1 - _ALMOST, _ALMOST)
        elif p.uncertain and (power < 1 or false):
            gap = _ALMOST * (power - false)
            yield self._between(own("pass_if_good"), power - gap, 1.0)
            if "specificity" in self.problem.quoted:
                yield self._between(own("specificity"), 1 - false - gap, 1.0, false)
            else:
                yield self._between(own("pass_if_bad"), 0.0, false + gap)

    def _of_news(self, p: Project) -> Iterator[Input]:
        rates = {"good_time": p.good_rate, "bad_time": p.bad_rate}
        if p.good_rate == p.bad_rate:
            rates = {"verdict_time": p.good_rate}
        rates |= {"false_good_rate": p.false_good_rate, "false_bad_rate": p.false_bad_rate}
        yield from (self._scaled(Target(field, p.name)) for field, rate in rates.items() if rate)
        if self.problem.entanglement < 1 and any(rates.values()):
            cost = p.attention_cost
            dearer = [min(cost + x, LARGEST) for x in costs_to_try(self.problem) if x]
            yield self._made(Target("attention_cost", p.name), cost, _towards(cost, 0.0), dearer)

    def _sum(self, target: Target) -> Input:
        """A one-off cost, up to one that nothing could repay."""
        cost = self.problem.get(target.key)
        return self._between(target, 0.0, cost + self.problem.present_value(self.reach) / 2)

    def _between(
        self, target: Target, low: float, high: float, scale: float | None = None
    ) -> Input:
        value = self.problem.get(target.key)
        ends = min(max(low, -LARGEST), value), max(min(high, LARGEST), value)
        below, above = (_towards(value, self._allowed(target, value, end)) for end in ends)
        return self._made(target, abs(value) if scale is None else scale, below, above)

    def _scaled(self, target: Target) -> Input:
        value = self.problem.get(target.key)

        def stops(power: int) -> list[float]:
            far = min(max(value * _FACTORS[-1] ** power, 1 / LARGEST), LARGEST)
            end = self._allowed(target, value, far)
            steps = (value * factor**power for factor in _FACTORS[:-1])
            return [*(x for x in steps if (end - x) * power > 0), end] * (end != value)

        return self._made(target, value, stops(-1), stops(1))

    def _made(self, target: Target, scale: float, below: list[float], above: list[float]) -> Input:
        key = canonical_key(self.problem, target)
        return Input(key, target, self.problem.get(target.key), scale, below, above)

    def _allowed(self, target: Target, value: float, end: float) -> float:
        problem = self.problem
        return end if problem.terms <= CLASSIC else _allowed(problem, target.key, value, end)


def _allowed(problem: Problem, key: str, value: float, end: float) -> float:
    """The end, or nearly the last value on the way there that the other inputs allow."""

    def allowed(x: float) -> bool:
        try:
            problem.replace({key: x})
        except InputError:
            return False
        return True

    if allowed(end):
        return end
    for _ in range(_HALVINGS):
        middle = (value + end) / 2
        value, end = (middle, end) if allowed(middle) else (value, middle)
    return value


def _towards(value: float, end: float) -> list[float]:
    return [*(value + stride * (end - value) for stride in _STRIDES[:-1]), end] * (end != value)
