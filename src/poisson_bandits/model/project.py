"""One project: what it pays, how likely it is to be good, and how one can learn about it."""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self

from poisson_bandits.model.checks import InputError, flag, label, limit, number, unknown
from poisson_bandits.model.fields import MAX_STUDIES, RATES
from poisson_bandits.model.odds import complement, expected_payoff, logit, probability
from poisson_bandits.model.study import Study
from poisson_bandits.model.terms import CORE, PROJECT_TERMS, STUDY_TERMS, Terms, used
from poisson_bandits.model.yardsticks import may_run

_RATE_REMEDY = "Give the rate of that verdict under full attention: 0 or more, and 0 for never."
_PAYOFF_REMEDY = "Give the payoff per unit of time as a finite number."


@dataclass(frozen=True, init=False)
class Project:
    """A project that is good with probability ``prior``, and otherwise bad.

    It is learnt about by dated ``studies``, or else by news at random times. An uncertain project
    with no studies must state ``good_rate`` and ``bad_rate``, even if 0.

    Args:
        name: How plans and messages refer to it.
        prior: The probability that it is good.
        reward: What it pays per unit of time if good.
        good_rate: The rate of good news under full attention, if it is good.
        bad_rate: The rate of bad news under full attention, if it is bad.
        bad_reward: What it pays per unit of time if bad.
        attention_cost: The cost per unit of time of giving it a full unit of free attention.
        needs_proof: Whether it may be run only once it is known to be good or, if it has studies,
            once it has passed them all. A fail then ends it.
        false_good_rate: The rate of good news if it is bad. With 0, good news is conclusive.
        false_bad_rate: The rate of bad news if it is good. With 0, bad news is conclusive.
        studies: Its studies, in order. Each is a ``Study``, or a dict of its fields.
        launch_cost: The one-off sum that is paid each time it starts being run.
        running: Whether it is being run today, and so has paid that.
        expires: The time from which it pays 0.
    """

    name: str
    prior: float
    reward: float
    good_rate: float
    bad_rate: float
    bad_reward: float
    attention_cost: float
    needs_proof: bool
    false_good_rate: float
    false_bad_rate: float
    studies: tuple[Study, ...]
    launch_cost: float
    running: bool
    expires: float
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
        false_good_rate: float = 0.0,
        false_bad_rate: float = 0.0,
        studies: Iterable[Study | Mapping[str, Any]] = (),
        launch_cost: float = 0.0,
        running: bool = False,
        expires: float | None = math.inf,
    ) -> None:
        name = label(name, "A project's name")
        try:
            prior = number(
                prior, "prior", "Give a probability from 0 to 1, such as 0.35.", low=0, high=1
            )
            stages = _studies(studies)
            needs_rates = 0 < prior < 1 and not stages
            vars(self).update(
                name=name,
                prior=prior,
                reward=number(reward, "reward", _PAYOFF_REMEDY),
                good_rate=_rate(good_rate, "good_rate", needs_rates),
                bad_rate=_rate(bad_rate, "bad_rate", needs_rates),
                bad_reward=number(bad_reward, "bad_reward", _PAYOFF_REMEDY),
                attention_cost=number(
                    attention_cost, "attention_cost", "Give a cost of 0 or more.", low=0
                ),
                needs_proof=flag(needs_proof, "needs_proof"),
                false_good_rate=number(false_good_rate, "false_good_rate", _RATE_REMEDY, low=0),
                false_bad_rate=number(false_bad_rate, "false_bad_rate", _RATE_REMEDY, low=0),
                studies=stages,
                launch_cost=number(launch_cost, "launch_cost", "Give a sum of 0 or more.", low=0),
                running=flag(running, "running"),
                expires=limit(expires, "expires", "Give a time from 0 on.", low=0),
                log_odds=(log_odds := logit(prior)),
                doubt=complement(prior, log_odds),
            )
            terms = used(self, PROJECT_TERMS)
            for study in stages:
                terms |= used(study, STUDY_TERMS)
            vars(self)["terms"] = terms
            self._check()
        except InputError as error:
            raise InputError(f"Project {name!r}: {error}") from None

    @classmethod
    def safe(cls, name: str, *, reward: float, **terms: Any) -> Self:
        """A project that is known to pay ``reward``. It may have other fields, such as
        ``running``."""
        return cls(name, prior=1.0, reward=reward, **terms)

    @property
    def uncertain(self) -> bool:
        return math.isfinite(self.log_odds)

    @property
    def known_and_silent(self) -> bool:
        """Whether it is known, and nothing was said of how one would learn about it."""
        return not (self.uncertain or self.good_rate or self.bad_rate)

    def may_mislead(self, news: str) -> bool:
        """Whether its ``"good"`` or ``"bad"`` news can be false."""
        return bool({"good": self.false_good_rate, "bad": self.false_bad_rate}.get(news))

    @property
    def under_way(self) -> bool:
        """Whether its next study has begun."""
        return bool(self.studies) and self.studies[0].elapsed is not None

    @property
    def runnable(self) -> bool:
        """Whether it may be run now."""
        return may_run(self) and not (self.needs_proof and self.studies)

    @property
    def expected_reward(self) -> float:
        return expected_payoff(self, self.prior, self.doubt)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        for key in changes:
            if key not in FIELDS:
                raise InputError(f"Project {self.name!r}: {unknown('field', key, FIELDS)}")
        kept = dict(zip(FIELDS, _fields_of(self), strict=True))
        if self.known_and_silent:  # so a new doubt must come with its rates
            kept["good_rate"] = kept["bad_rate"] = None
        changed = type(self)(**kept | changes)
        return changed if "prior" in changes else changed._with_log_odds(self.log_odds)

    def believed(self, log_odds: float) -> Self:
        """A copy with another belief, which only infinite log-odds make certain."""
        if log_odds == self.log_odds:
            return self
        prior = probability(log_odds)
        if math.isfinite(log_odds):
            prior = min(max(prior, sys.float_info.min), math.nextafter(1, 0))
        return self.replace(prior=prior)._with_log_odds(log_odds)

    def study_name(self, stage: int) -> str:
        """How plans and keys refer to one of its studies, counted from 0."""
        return self.studies[stage].name or f"study {stage + 1}"

    def __repr__(self) -> str:
        shown = [
            key
            for key in FIELDS
            if key in self.terms or key in FIELDS[:3] or (key in CORE and getattr(self, key))
        ]
        return f"Project({', '.join(f'{key}={getattr(self, key)!r}' for key in shown)})"

    def _with_log_odds(self, log_odds: float) -> Self:
        vars(self).update(log_odds=log_odds, doubt=complement(self.prior, log_odds))
        return self

    def _check(self) -> None:
        if self.prior < 1 and self.reward < self.bad_reward:
            raise InputError(
                f"reward is {self.reward:g}, below its bad_reward of {self.bad_reward:g}. "
                "The good outcome must pay at least as much: swap them or lower bad_reward."
            )
        for key in (*RATES, "attention_cost") if self.studies else ():
            if key in self.terms:
                raise InputError(
                    f"{key} is {getattr(self, key):g}, but it also has studies. A project learns "
                    f"by dated studies or by random news: leave out {key}, or the studies."
                )
        for key in RATES[:2] if self.false_good_rate or self.false_bad_rate else ():
            if (false := getattr(self, f"false_{key}")) > getattr(self, key):
                raise InputError(
                    f"false_{key} is {false:g}, above its {key} of {getattr(self, key):g}. "
                    "News must be no likelier when it is false than when it is true: swap them."
                )
        if self.running and not self.runnable:
            raise InputError(
                "running is true, but needs_proof says that it cannot be run yet. Drop one of them."
            )


FIELDS = tuple(entry.name for entry in fields(Project) if entry.init)
_fields_of = attrgetter(*FIELDS)


def _rate(value: float | None, name: str, needed: bool) -> float:
    if value is not None:
        return number(value, name, _RATE_REMEDY, low=0)
    if needed:
        raise InputError(
            f"{name} is missing, and an uncertain project needs it, or else studies. {_RATE_REMEDY}"
        )
    return 0.0


def _studies(given: Iterable[Study | Mapping[str, Any]]) -> tuple[Study, ...]:
    if given == ():
        return ()
    entries: list[Any] = (
        list(given) if isinstance(given, Iterable) and not isinstance(given, Mapping) else [0]
    )
    if not all(isinstance(entry, Study | Mapping) for entry in entries):
        raise InputError(f"studies is {given!r}. Give a list, such as [Study(duration=2, cost=5)].")
    if len(entries) > MAX_STUDIES:
        raise InputError(
            f"it has {len(entries)} studies, and the limit is {MAX_STUDIES}. Join some."
        )
    studies = tuple(
        entry if isinstance(entry, Study) else Study(1.0).replace(**{"duration": None, **entry})
        for entry in entries
    )
    for study in studies[1:]:
        if study.elapsed is not None:
            raise InputError(
                f"elapsed is {study.elapsed:g} on a later study, but only the first can be under "
                "way. Give the earlier results to Problem.after."
            )
    return studies
