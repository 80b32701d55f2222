"""A problem's inputs as an analyst knows them, and how far a search may move each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from poisson_bandits.analysis import phrases
from poisson_bandits.analysis.moves import costs_to_try
from poisson_bandits.model.checks import LARGEST
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project

RANGES = (
    "chances from 0.1% to 99.9%; times and the discount from a tenth to ten times their size; "
    "payoffs by twice the gap between the best and the worst; any cost; and any entanglement"
)
_WORDS = {
    "prior": "chance",
    "reward": "payoff if good",
    "bad_reward": "payoff if bad",
    "verdict_time": "time to a verdict",
    "good_time": "time to a good verdict",
    "bad_time": "time to a bad verdict",
    "attention_cost": "study cost",
    "discount_rate": "Discount",
    "entanglement": "Entanglement",
}
_RATES = {
    "verdict_time": ("good_rate", "bad_rate"),
    "good_time": ("good_rate",),
    "bad_time": ("bad_rate",),
}
_STRIDES = (1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0)
_FACTORS = (1.2, 1.6, 2.5, 5.0, 10.0)


@dataclass(frozen=True)
class Input:
    """One number of a problem, with the values that a search tries below and above it."""

    project: str | None
    field: str
    value: float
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
        if self.field in _RATES:
            rate = min(1 / value, LARGEST)
            return problem.replace({f"{self.project}.{key}": rate for key in _RATES[self.field]})
        return problem.replace({self.key: value})

    def word(self, problem: Problem) -> str:
        """Its name in plain words, without the project's."""
        known = self.project is not None and not problem.project(self.project).uncertain
        return "payoff" if known else _WORDS[self.field]

    def label(self, problem: Problem) -> str:
        word = self.word(problem)
        return word if self.project is None else f"{self.project}: {word}"

    def spoken(self, problem: Problem, value: float, error: float | None = None) -> str:
        """A value of this input as she would write it. An error limits its digits."""
        unit, stretch = problem.time_unit, 1.0
        if self.field in ("prior", "entanglement"):
            if error is None:
                return phrases.chance(value)
            shown, suffix = 100 * value, "%"
        elif self.field in _RATES:
            shown, suffix = phrases.in_handy_unit(value, unit)
        elif self.field == "discount_rate":
            (shown, suffix), stretch = phrases.discount_in_parts(value, unit), 1.5  # it compounds
        else:
            return phrases.amount(value) if error is None else phrases.holding(value, error)
        if error is None:
            return phrases.rounded(shown, 3) + suffix
        return phrases.holding(shown, stretch * error * shown / value) + suffix


def inputs(problem: Problem) -> list[Input]:
    """Every input that can be varied, in an order that does not depend on the rows'."""
    ranked = problem.arrays.ranked
    payoffs = [
        x for p in ranked for x, odds in ((p.reward, p.prior), (p.bad_reward, p.doubt)) if odds
    ]
    reach = 2 * (max(payoffs) - min(payoffs) or abs(payoffs[0]) or 1.0)
    return [
        *(entry for project in ranked for entry in _of_project(problem, project, reach)),
        _scaled(None, "discount_rate", problem.discount_rate),
        # At exactly 1 no attention is free, so the advice would change by definition.
        _between(None, "entanglement", problem.entanglement, 0.0, 0.999),
    ]


def _of_project(problem: Problem, p: Project, reach: float) -> Iterator[Input]:
    if p.uncertain:
        yield _between(p.name, "prior", p.prior, 0.001, 0.999)
    gap = 0.999 * (p.reward - p.bad_reward)  # where the two meet, nothing is left to learn
    if p.prior:
        low = p.reward - (gap if p.doubt else reach)
        yield _between(p.name, "reward", p.reward, low, p.reward + reach)
    if p.doubt:
        yield _between(p.name, "bad_reward", p.bad_reward, p.bad_reward - reach, p.bad_reward + gap)
    if not p.uncertain:
        return
    rates = {"good_time": p.good_rate, "bad_time": p.bad_rate}
    for field, rate in (
        {"verdict_time": p.good_rate} if len({*rates.values()}) == 1 else rates
    ).items():
        if rate:
            yield _scaled(p.name, field, 1 / rate)
    if problem.entanglement < 1 and any(rates.values()):
        cost = p.attention_cost
        dearer = [min(cost + extra, LARGEST) for extra in costs_to_try(problem) if extra]
        yield Input(p.name, "attention_cost", cost, _towards(cost, 0.0) * (cost > 0), dearer)


def _towards(value: float, end: float) -> list[float]:
    return [*(value + stride * (end - value) for stride in _STRIDES[:-1]), end]


def _between(project: str | None, field: str, value: float, low: float, high: float) -> Input:
    low, high = max(low, -LARGEST), min(high, LARGEST)
    below, above = _towards(value, low) * (low < value), _towards(value, high) * (high > value)
    return Input(project, field, value, below, above)


def _scaled(project: str | None, field: str, value: float) -> Input:
    below, above = [value / f for f in _FACTORS], [value * f for f in _FACTORS]
    return Input(project, field, value, below, above)
