"""One project: what it pays, how likely it is to be good, and how fast news about it comes."""

import math
import sys
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.model.checks import InputError, label, number, unknown

_RATE_REMEDY = "Give the rate of that verdict under full attention: 0 or more, and 0 for never."
_PAYOFF_REMEDY = "Give the payoff per unit of time as a finite number."


@dataclass(frozen=True, init=False)
class Project:
    """A project that is good with probability ``prior``, and otherwise bad.

    Args:
        name: How plans and messages refer to it.
        prior: The probability that it is good.
        reward: What it pays per unit of time if good.
        good_rate: The rate of conclusive good news under full attention, if it is good.
        bad_rate: The rate of conclusive bad news under full attention, if it is bad.
            An uncertain project must state both rates, even if 0.
        bad_reward: What it pays per unit of time if bad.
        attention_cost: The cost per unit of time of giving it a full unit of free attention.
        needs_proof: Whether it may be run only once it is known to be good.
    """

    name: str
    prior: float
    reward: float
    good_rate: float
    bad_rate: float
    bad_reward: float
    attention_cost: float
    needs_proof: bool
    log_odds: float = field(init=False, repr=False)
    """The belief itself. After long silence it keeps digits that ``prior`` has lost."""

    def __init__(
        self,
        name: str,
        *,
        prior: float,
        reward: float,
        good_rate: float | None = None,
        bad_rate: float | None = None,
        bad_reward: float = 0.0,
        attention_cost: float = 0.0,
        needs_proof: bool = False,
    ) -> None:
        name = label(name, "A project's name")
        try:
            prior = number(
                prior, "prior", "Give a probability from 0 to 1, such as 0.35.", low=0, high=1
            )
            vars(self).update(
                name=name,
                prior=prior,
                reward=number(reward, "reward", _PAYOFF_REMEDY),
                good_rate=_rate(good_rate, "good_rate", prior),
                bad_rate=_rate(bad_rate, "bad_rate", prior),
                bad_reward=number(bad_reward, "bad_reward", _PAYOFF_REMEDY),
                attention_cost=number(
                    attention_cost, "attention_cost", "Give a cost of 0 or more.", low=0
                ),
                needs_proof=_flag(needs_proof, "needs_proof"),
                log_odds=logit(prior),
            )
            if prior < 1 and self.reward < self.bad_reward:
                raise InputError(
                    f"reward is {reward}, below its bad_reward of {bad_reward}. "
                    "The good outcome must pay at least as much: swap them or lower bad_reward."
                )
        except InputError as error:
            raise InputError(f"Project {name!r}: {error}") from None

    @classmethod
    def safe(cls, name: str, *, reward: float) -> Self:
        """A project that is known to pay ``reward``."""
        return cls(name, prior=1.0, reward=reward)

    @property
    def uncertain(self) -> bool:
        return math.isfinite(self.log_odds)

    @property
    def runnable(self) -> bool:
        """Whether it may be run now."""
        return not self.needs_proof or self.log_odds == math.inf

    @property
    def doubt(self) -> float:
        """The probability that it is bad: ``1 - prior`` without the rounding."""
        return complement(self.prior, self.log_odds)

    @property
    def expected_reward(self) -> float:
        return self.prior * self.reward + self.doubt * self.bad_reward

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        for key in changes.keys() - set(FIELDS):
            raise InputError(f"Project {self.name!r}: {unknown('field', key, FIELDS)}")
        changed = type(self)(**{key: getattr(self, key) for key in FIELDS} | changes)
        if "prior" not in changes:
            vars(changed)["log_odds"] = self.log_odds
        return changed

    def after_silence(self, attention: float) -> Self:
        """The project after that much attention (time x share) has brought no news."""
        shift = (self.bad_rate - self.good_rate) * attention
        if shift == 0 or not self.uncertain:
            return self
        log_odds = self.log_odds + shift
        prior = math.exp(-np.logaddexp(0, -log_odds))
        changed = self.replace(prior=min(max(prior, sys.float_info.min), math.nextafter(1, 0)))
        vars(changed)["log_odds"] = log_odds
        return changed

    def after_verdict(self, verdict: str) -> Self:
        """The project once it is known to be ``"good"`` or ``"bad"``."""
        where = f"Project {self.name!r}"
        if verdict not in ("good", "bad"):
            raise InputError(f"{where}: the verdict is {verdict!r}. Give 'good' or 'bad'.")
        prior = float(verdict == "good")
        if not self.uncertain and self.prior != prior:
            raise InputError(
                f"{where} cannot turn out {verdict}: it is already known not to be. "
                "Check the verdict and the prior."
            )
        if self.uncertain and getattr(self, f"{verdict}_rate") == 0:
            raise InputError(
                f"{where} cannot get a {verdict} verdict: its {verdict}_rate is 0. "
                f"Correct the rate, or set its prior to {prior:g} if you learnt this elsewhere."
            )
        return self.replace(prior=prior)


FIELDS = tuple(entry.name for entry in fields(Project) if entry.init)


@formula
def complement(prior: float, log_odds: float) -> float:
    return 1 - prior if prior < 0.99 else prior * math.exp(-log_odds)


@formula
def logit(probability: float) -> float:
    if 0 < probability < 1:
        return math.log(probability) - math.log1p(-probability)
    return math.inf if probability == 1 else -math.inf


def _rate(value: float | None, name: str, prior: float) -> float:
    if value is not None:
        return number(value, name, _RATE_REMEDY, low=0)
    if 0 < prior < 1:
        raise InputError(f"{name} is missing, and an uncertain project needs it. {_RATE_REMEDY}")
    return 0.0


def _flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {value!r}. Give true or false.")
    return bool(value)
