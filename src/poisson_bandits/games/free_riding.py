"""The team game at any belief: the planner's rule and the symmetric Markov equilibrium.

Each of n agents puts a share k on the risky project, and so gives it attention 1 - alpha + alpha k.
With K the others' total share, B = rate p (reward - u - (1 - p) u') / r the worth of attention and
c the flow forgone by running the risky project, an agent's value solves

    u = safe + (n (1 - alpha) + alpha K) B + max over k of k (alpha B - c).

Agents mix where alpha B = c. Write N = r + n rate (1 - alpha), d for the log-odds above the lower
cutoff, and bend(d) = exp(d) - 1 - d. There the value exceeds that of waiting for news by

    (1 - p) downside bend(d) r / (alpha rate),

and, with reach = alpha rate / N and y = exp(d) - 1,

    k = ((1 - r / N) y + (r / N) bend(d)) (1 + reach) / ((n - 1) reach (reach - y)).

These are sums of positive terms, so they keep their digits as alpha falls to 0 and n grows.
Beliefs and cutoffs are log-odds throughout.
"""

import math
from dataclasses import dataclass, field

from poisson_bandits.formulas.one_safe import cutoff_log_odds, gain_with_cutoff, optimal_gain
from poisson_bandits.games.roots import convex_root
from poisson_bandits.model.odds import probability


@dataclass
class TeamGame:
    """Payoffs are per head, and measured from the safe one."""

    agents: int
    upside: float
    downside: float
    rate: float
    discount_rate: float
    entanglement: float
    planner_cutoff: float = field(init=False)
    lower_cutoff: float = field(init=False)
    band: float = field(init=False)
    """From the lower cutoff to the upper. It shrinks as the square of the entanglement."""

    def __post_init__(self) -> None:
        stakes, r, alpha = (self.upside, self.downside), self.discount_rate, self.entanglement
        self._team_rate = self.agents * self.rate
        self.planner_cutoff = cutoff_log_odds(*stakes, self._team_rate, r, alpha)
        # To one agent, the news that the others find for free acts as more discounting.
        others = (self.agents - 1) * self.rate
        self.lower_cutoff = cutoff_log_odds(*stakes, self.rate, r + others * (1 - alpha), alpha)

        free_rate = self._team_rate * (1 - alpha)
        self._found, self._unfound = free_rate / (r + free_rate), r / (r + free_rate)
        self._reach = alpha * self.rate / (r + free_rate)
        self._crowding = (self.agents - 1) * self._reach / (1 + self._reach)
        self._shortfall = math.log1p(self._crowding)  # from the planner's cutoff to the lower one
        self.band = self._mixing_band()

    @property
    def contested(self) -> bool:
        """Whether the better project depends on the belief."""
        return self.upside > 0 and self.downside > 0

    @property
    def gap(self) -> float:
        """The lower cutoff less the planner's, as probabilities, without subtracting them."""
        spread = probability(self.lower_cutoff) * probability(-self.planner_cutoff)
        return spread * self._crowding / (1 + self._crowding)

    def share(self, log_odds: float) -> float:
        if not self.contested:
            return float(self.planner_gain(log_odds) > 0)
        above = log_odds - self.lower_cutoff
        if not 0 < above < self.band:
            return float(above > 0)
        pull, drag = self._balance(math.expm1(above))
        return pull / drag if pull < drag else 1.0

    def planner_gain(self, log_odds: float) -> float:
        return optimal_gain(log_odds, *self._team())

    def gain(self, log_odds: float) -> float:
        if not self.contested:
            return self.planner_gain(log_odds)
        above, weight = self._entry(log_odds)
        without_mixing = gain_with_cutoff(log_odds, self.lower_cutoff + self.band, *self._team())
        return without_mixing + weight * self._mixing_premium(above)

    def loss(self, log_odds: float) -> float:
        """``planner_gain - gain``, keeping its digits where it is far smaller than either."""
        if not self.contested or not self._crowding:
            return 0.0
        above, weight = self._entry(log_odds)
        run = max(above + self._shortfall, 0.0)
        impatience = self.discount_rate / self._team_rate
        planner_premium = (impatience * _bend(run) + _bend(-impatience * run)) / (1 + impatience)
        return weight * max(planner_premium - self._mixing_premium(above), 0.0)

    def _team(self) -> tuple[float, float, float, float, float, float]:
        """The arguments of the one-safe formulas for a team that acts as one."""
        rates = self._team_rate, 0.0, self.discount_rate
        return self.upside, self.downside, *rates, self.entanglement

    def _entry(self, log_odds: float) -> tuple[float, float]:
        """Where full effort ends, from the lower cutoff, and today's weight on a premium there."""
        above = log_odds - self.lower_cutoff
        time = max(above - self.band, 0.0) / self._team_rate
        weight = probability(-log_odds) * self.downside * math.exp(-self.discount_rate * time)
        return min(above, self.band), weight

    def _mixing_premium(self, above: float) -> float:
        """What mixing adds to waiting for news, in units of (1 - p) downside."""
        return self._unfound * _bend(above) / self._reach if above > 0 else 0.0

    def _balance(self, rise: float) -> tuple[float, float]:
        """The numerator and denominator of k, at odds of 1 + rise times the lower cutoff's."""
        pull = self._found * rise + self._unfound * _bend(math.log1p(rise))
        return pull, self._crowding * (self._reach - rise)

    def _mixing_band(self) -> float:
        if not self._crowding:
            return 0.0
        linear = self._found + self._crowding

        def excess(rise: float) -> tuple[float, float]:
            pull, drag = self._balance(rise)
            return pull - drag, linear + self._unfound * rise / (1 + rise)

        return math.log1p(convex_root(excess, self._reach * (self._crowding / linear)))


def _bend(x: float) -> float:
    """exp(x) - 1 - x, by its series where the subtraction would lose digits."""
    if abs(x) > 0.1:
        return math.expm1(x) - x
    series = 1.0
    for order in range(11, 2, -1):
        series = 1.0 + series * x / order
    return series * x * x / 2
