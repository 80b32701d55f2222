"""The Markov equilibrium of the Doer and the Observer.

What the Doer runs does not move beliefs, so she is myopic: she runs the risky project above her
cutoff. The Observer then has a one-person problem that is linear in her speed, so she explores at
full speed or not at all. Beliefs and cutoffs are log-odds throughout.
"""

import math
import sys
from typing import NamedTuple

from poisson_bandits.formulas.one_safe import cutoff_log_odds, running_shares
from poisson_bandits.games.commitment import Shares, committed_shares
from poisson_bandits.model.odds import probability

FULL_EXPLORATION = "full_exploration"
BLOCKING = "blocking"
STOP_AT_CUTOFF = "stop_at_cutoff"
NO_EXPLORATION = "no_exploration"
IRRELEVANT = "irrelevant"

_HARMLESS = "Exploring briefly, with the belief kept above the Doer's cutoff, pays both the same."
_AT_CUTOFF = (
    "The prior is at the Doer's cutoff. If she ran the risky project there, the Observer would "
    "block, and both values would differ."
)
_AT_BOUNDARY = (
    "The Observer is indifferent between exploring and blocking. Blocking is an equilibrium too, "
    "and is worse for the Doer."
)
_EQUAL_REWARDS = (
    "The Observer values a good risky project like the safe one. She may go on exploring below "
    "the Doer's cutoff, which gives the Doer anything up to her first best."
)
_UNCONCERNED = "The Observer gets the same whatever is run, so any exploration is an equilibrium."
_POWERLESS = "Any exploration is an equilibrium, and pays both the same."
_DOER_TIED = (
    "Any exploration is an equilibrium. Where the projects pay the Doer the same she may run "
    "either, and the Observer's value depends on which."
)


class Player(NamedTuple):
    """What a player gets from the safe project, and from the risky one if good and if bad."""

    safe: float
    good: float
    bad: float

    @property
    def upside(self) -> float:
        return self.good - self.safe

    @property
    def downside(self) -> float:
        return self.safe - self.bad

    @property
    def cutoff(self) -> float:
        """The myopic cutoff, in which no rate plays a part."""
        return cutoff_log_odds(self.upside, self.downside, 1.0, 1.0, 0.0)

    @property
    def blur(self) -> float:
        """How far the rounding of typed payoffs, and of a prior near it, can move the cutoff."""
        if self.upside <= 0 or self.downside <= 0:
            return 4 * sys.float_info.epsilon
        cancellation = (abs(self.good) + self.downside) / self.upside
        cancellation += abs(self.bad) / self.downside
        return min(4 * sys.float_info.epsilon * (2 + abs(self.cutoff) + cancellation), 1e-9)

    def value(self, log_odds: float, shares: Shares) -> float:
        """What a plan with those running shares is worth."""
        if_good, if_bad = probability(log_odds) * shares[0], probability(-log_odds) * shares[1]
        return self.safe + (if_good * self.upside - if_bad * self.downside)


class Outcome(NamedTuple):
    regime: str
    exploration_time: float
    shares: Shares
    note: str | None


class AgencyGame:
    """The game at one prior. Ties go to the safe project, and within rounding they are ties."""

    def __init__(
        self, doer: Player, observer: Player, log_odds: float, rate: float, discount_rate: float
    ) -> None:
        self.doer, self.observer, self.log_odds = doer, observer, log_odds
        self.rate, self.discount_rate = rate, discount_rate
        self.cutoff, self.blur = doer.cutoff, doer.blur
        self.optimism = log_odds - self.cutoff
        self.contested = math.isfinite(self.optimism)
        if abs(self.optimism) <= self.blur:
            self.optimism = 0.0

    @property
    def blocking_ratio(self) -> float:
        """The Observer blocks if ``good - bad`` is more than this multiple of ``safe - bad``."""
        if not (self.contested and self.optimism > 0):
            return math.inf
        return 1 + (1 + self.rate / self.discount_rate) * self.doer.upside / self.doer.downside

    def first_best(self) -> Shares:
        """The plan of a Doer who does her own exploring."""
        if not self.contested:
            upside, downside = self.doer.upside, self.doer.downside
            possible = upside > 0 and self.log_odds > -math.inf
            return float(upside > 0), float(downside < 0 or (downside == 0 and possible))
        return running_shares(self.optimism, 0.0, self.rate, 0.0, self.discount_rate, 0.0)

    def equilibrium(self) -> Outcome:
        observer, optimistic = self.observer, self.optimism > 0
        if not self.contested:
            note = _DOER_TIED if self._doer_tied else _POWERLESS
            return Outcome(IRRELEVANT, 0.0, self.first_best(), note)
        if observer.upside <= 0:
            tie = None if observer.upside else _EQUAL_REWARDS if observer.downside else _UNCONCERNED
            if not optimistic:
                return Outcome(NO_EXPLORATION, 0.0, (0.0, 0.0), tie)
            # Learning ends when the risky project is dropped, as in a classical bandit.
            shares = running_shares(self.optimism, 0.0, self.rate, 0.0, self.discount_rate, 1.0)
            return Outcome(STOP_AT_CUTOFF, self.optimism / self.rate, shares, tie)

        # Positive where the Observer, at the Doer's cutoff, likes the risky project for ever
        # better than the safe one with the chance of a success.
        urge = self.cutoff - observer.cutoff - math.log1p(self.rate / self.discount_rate)
        blur = self.blur + observer.blur
        if optimistic and urge > blur:
            return Outcome(BLOCKING, 0.0, (1.0, 1.0), _HARMLESS)
        tie = None
        if optimistic and urge >= -blur:
            tie = _AT_BOUNDARY
        elif self.optimism == 0 and urge >= -blur:
            tie = _AT_CUTOFF
        return Outcome(FULL_EXPLORATION, math.inf, self.first_best(), tie)

    def commitment(self) -> Shares:
        """The Observer's best plan under commitment. An indifferent Doer obeys."""
        observer, rates = self.observer, (self.rate, self.discount_rate)
        if self.contested:
            wish = observer.cutoff - self.cutoff
            return committed_shares(self.optimism, wish, observer.upside < 0, *rates)
        if self.doer.upside == 0 and observer.upside > 0:
            # With anything to lose, the Doer obeys only once the project is known to be good.
            cutoff = sys.float_info.max if self.doer.downside else observer.cutoff
            return running_shares(self.log_odds, cutoff, self.rate, 0.0, self.discount_rate, 0.0)
        return self.first_best()

    def error(self) -> float:
        """A bound on the rounding error of either player's value of any of these plans."""
        blur = self.blur + 1e-15 * (1 + abs(self.log_odds) if math.isfinite(self.log_odds) else 1)
        if self.contested:
            # Near the cutoff, slow news turns a small change of belief into a long delay.
            blur *= 1 + 1 / max(self.rate / self.discount_rate, abs(self.optimism))
        good, bad = probability(self.log_odds), probability(-self.log_odds)
        return min(4 * blur, 2.0) * max(
            abs(player.safe) + good * abs(player.upside) + bad * abs(player.downside)
            for player in (self.doer, self.observer)
        )

    @property
    def _doer_tied(self) -> bool:
        if self.log_odds == -math.inf:
            return self.doer.downside == 0
        return self.doer.upside == 0
