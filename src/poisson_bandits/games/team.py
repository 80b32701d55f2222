"""``solve_team``: agents who share news about one risky project (online appendix, section 5)."""

import math
from dataclasses import dataclass, field, fields, replace
from typing import Any

from poisson_bandits.games.free_riding import TeamGame
from poisson_bandits.games.setting import safe_and_risky
from poisson_bandits.model.checks import InputError, count, number
from poisson_bandits.model.odds import logit, probability
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.result import Result
from poisson_bandits.model.text import figure, percent, table, with_error

MAX_AGENTS = 10**15


@dataclass(frozen=True)
class TeamSolution(Result):
    """The planner's rule and the symmetric Markov equilibrium. Values are per head, as flows.

    Attributes:
        value: An agent's equilibrium value at the prior.
        planner_value: Her value if the team maximised its total.
        free_riding_loss: The difference, which keeps its digits however small it is.
        error: A bound on the rounding error of those three.
        share: Her equilibrium share on the risky project at the prior.
        share_error: A bound on its rounding error.
        planner_cutoff: The belief above which the planner has everyone run the risky project.
        lower_cutoff: The belief at and below which nobody runs it in equilibrium.
        upper_cutoff: The belief above which everyone does.
        gap: The under-exploitation gap, ``lower_cutoff - planner_cutoff``.
        peak_entanglement: The entanglement at which the gap is widest.
        peak_gap: The gap there.
        threshold_discount_rate: The discount rate below which the gap peaks before entanglement 1.
    """

    agents: int
    value: float
    planner_value: float
    free_riding_loss: float
    error: float
    share: float
    share_error: float
    planner_cutoff: float
    lower_cutoff: float
    upper_cutoff: float
    gap: float
    peak_entanglement: float
    peak_gap: float
    threshold_discount_rate: float
    problem: Problem = field(repr=False)
    safe: Project = field(repr=False)
    risky: Project = field(repr=False)
    _game: TeamGame = field(repr=False, compare=False)

    def share_at(self, belief: float) -> float:
        """An agent's equilibrium share on the risky project at that belief."""
        return self._game.share(_log_odds(belief))

    def value_at(self, belief: float) -> float:
        """An agent's equilibrium value at that belief."""
        return self.safe.expected_reward + self._game.gain(_log_odds(belief))

    def planner_value_at(self, belief: float) -> float:
        """The planner's value per head at that belief."""
        return self.safe.expected_reward + self._game.planner_gain(_log_odds(belief))

    def to_dict(self) -> dict[str, Any]:
        scalars = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.repr}
        return {"safe": self.safe.name, "risky": self.risky.name, **scalars}

    def __str__(self) -> str:
        risky = self.risky.name
        values = [
            (f"Share on {risky} in equilibrium", with_error(self.share, self.share_error)),
            ("Value per head in equilibrium", with_error(self.value, self.error)),
            ("Value per head under a planner", with_error(self.planner_value, self.error)),
            ("Loss from free-riding", figure(self.free_riding_loss)),
        ]
        paragraphs = [
            f"A team of {self.agents:,} at entanglement {figure(self.problem.entanglement)}, "
            f"with belief {percent(self.risky.prior)} that {risky} is good\n{table(values)}",
            *self._cutoffs(),
            self.problem.note,
        ]
        return "\n\n".join(filter(None, paragraphs))

    def _cutoffs(self) -> list[str]:
        if not self._game.contested:
            best = self.risky if self._game.upside > 0 else self.safe
            return [f"Everyone runs {best.name}: it pays at least as much whatever the belief."]
        rows = [
            ("A planner runs it above", figure(self.planner_cutoff, 7)),
            ("In equilibrium, nobody runs it up to", figure(self.lower_cutoff, 7)),
            ("In equilibrium, everyone runs it above", figure(self.upper_cutoff, 7)),
        ]
        cutoffs = f"Cutoffs in the belief about {self.risky.name}\n{table(rows)}"
        if self.agents == 1:
            return [cutoffs]
        return [
            cutoffs,
            f"The under-exploitation gap is {figure(self.gap)}. It is widest, "
            f"{figure(self.peak_gap)}, at entanglement {figure(self.peak_entanglement, 7)}.\n"
            "It peaks before entanglement 1 if the discount rate is below "
            f"{figure(self.threshold_discount_rate)}.",
        ]


def solve_team(problem: Problem, *, agents: int) -> TeamSolution:
    """Solve the game in which each of ``agents`` faces the problem, and all news is public.

    The problem needs one safe project and one risky project with pure good news. The risky
    project is good for all agents or for none.
    """
    safe, risky = safe_and_risky(problem, "The team game")
    agents = count(agents, "agents")
    if agents > MAX_AGENTS:
        raise InputError(f"agents is beyond the limit of {MAX_AGENTS:,}. Give a smaller team.")
    sure, log_odds = safe.expected_reward, risky.log_odds
    game = TeamGame(
        agents,
        risky.reward - sure,
        sure - risky.bad_reward,
        risky.good_rate,
        problem.discount_rate,
        problem.entanglement,
    )
    # How far rounding can move the belief against a cutoff, in log-odds.
    blur = 2e-15 * (1 + abs(log_odds)) if risky.uncertain else 2e-15
    size = abs(sure) + risky.prior * abs(game.upside) + risky.doubt * max(-game.downside, 0.0)
    threshold, peak_entanglement, peak_gap = _peak(game)
    return TeamSolution(
        agents=agents,
        value=sure + game.gain(log_odds),
        planner_value=sure + game.planner_gain(log_odds),
        free_riding_loss=game.loss(log_odds),
        error=10 * blur * size,
        share=game.share(log_odds),
        share_error=abs(game.share(log_odds + blur) - game.share(log_odds - blur)),
        planner_cutoff=probability(game.planner_cutoff),
        lower_cutoff=probability(game.lower_cutoff),
        upper_cutoff=probability(game.lower_cutoff + game.band),
        gap=game.gap,
        peak_entanglement=peak_entanglement,
        peak_gap=peak_gap,
        threshold_discount_rate=threshold,
        problem=problem,
        safe=safe,
        risky=risky,
        _game=game,
    )


def _peak(game: TeamGame) -> tuple[float, float, float]:
    """The threshold discount rate, the entanglement at which the gap is widest, and that gap."""
    if not game.contested:
        return 0.0, 1.0, 0.0
    root, spread = math.sqrt(game.agents), game.upside + game.downside
    threshold = game.rate * root * game.upside / spread
    if game.discount_rate >= threshold:
        return threshold, 1.0, replace(game, entanglement=1.0).gap
    team_rate = game.agents * game.rate
    entanglement = (game.discount_rate + team_rate) / (threshold + team_rate)
    return threshold, entanglement, game.downside / spread * (root - 1) / (root + 1)


def _log_odds(belief: float) -> float:
    return logit(number(belief, "belief", "Give one probability from 0 to 1.", low=0, high=1))
