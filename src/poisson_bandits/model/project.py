"""One project: what it pays, how likely it is to be good, and how fast news about it comes."""

import math
import sys
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from poisson_bandits.model.checks import InputError, label, number, unknown
from poisson_bandits.model.odds import (
    complement,
    drift,
    expected_payoff,
    logit,
    probability,
    silent_belief,
)
from poisson_bandits.model.terms import PROJECT_TERMS, Terms, used
from poisson_bandits.model.yardsticks import may_run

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
    if TYPE_CHECKING:  # these follow from the fields
        doubt: ClassVar[float]
        """The probability that it is bad: ``1 - prior`` without the rounding."""
        terms: ClassVar[Terms]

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
                log_odds=(log_odds := logit(prior)),
                doubt=complement(prior, log_odds),
            )
            vars(self)["terms"] = used(self, PROJECT_TERMS)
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
    def known_and_silent(self) -> bool:
        """Whether it is known, and nothing was said of how one would learn about it."""
        return not (self.uncertain or self.good_rate or self.bad_rate)

    @property
    def runnable(self) -> bool:
        """Whether it may be run now."""
        return may_run(self)

    @property
    def expected_reward(self) -> float:
        return expected_payoff(self, self.prior, self.doubt)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        for key in changes.keys() - set(FIELDS):
            raise InputError(f"Project {self.name!r}: {unknown('field', key, FIELDS)}")
        kept = {key: getattr(self, key) for key in FIELDS}
        if self.known_and_silent:  # so a new doubt must come with its rates
            kept["good_rate"] = kept["bad_rate"] = None
        changed = type(self)(**kept | changes)
        return changed if "prior" in changes else changed._believing(self.log_odds)

    def after_silence(self, attention: float) -> Self:
        """The project after that much attention (time x share) has brought no news."""
        if drift(self) * attention == 0 or not self.uncertain:
            return self
        log_odds = silent_belief(self, attention)
        prior = min(max(probability(log_odds), sys.float_info.min), math.nextafter(1, 0))
        return self.replace(prior=prior)._believing(log_odds)

    def _believing(self, log_odds: float) -> Self:
        vars(self).update(log_odds=log_odds, doubt=complement(self.prior, log_odds))
        return self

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
