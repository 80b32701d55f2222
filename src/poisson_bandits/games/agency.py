"""``solve_agency``: a Doer runs projects and an Observer explores (online appendix, section 6)."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from poisson_bandits.games import regimes
from poisson_bandits.games.regimes import AgencyGame, Player
from poisson_bandits.games.setting import safe_and_risky
from poisson_bandits.model.checks import InputError, number, unknown
from poisson_bandits.model.odds import probability
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.result import Result
from poisson_bandits.model.text import duration, figure, table, with_error

_STORIES = {
    regimes.FULL_EXPLORATION: "The Observer explores {risky} until it succeeds. The Doer runs it "
    "while the belief is above {cutoff}, and after a success.",
    regimes.BLOCKING: "The Observer never explores {risky}, so that no doubt arises. The Doer "
    "runs it for ever.",
    regimes.STOP_AT_CUTOFF: "The Observer explores {risky} for {time}, until the belief falls to "
    "{cutoff}, and stops. The Doer then leaves it for {safe}, unless it has succeeded.",
    regimes.NO_EXPLORATION: "The Observer never explores {risky}, so that it cannot succeed. The "
    "Doer runs {safe} for ever.",
    regimes.IRRELEVANT: "No news could give the Doer a reason to switch. She runs {best} for ever.",
}


@dataclass(frozen=True)
class AgencySolution(Result):
    """The Markov equilibrium, and what commitment would change. Values are flows, at the prior.

    Attributes:
        regime: ``"full_exploration"``, ``"blocking"``, ``"stop_at_cutoff"``, ``"no_exploration"``,
            or ``"irrelevant"`` where no news could give the Doer a reason to switch.
        exploration_time: How long the Observer explores if no news comes; ``inf`` is for ever.
        observer_value: The Observer's value in equilibrium.
        doer_value: The Doer's.
        doer_first_best: The Doer's value if she did her own exploring.
        observer_committed_value: The Observer's value if she can commit to stop exploring should
            the Doer disobey.
        doer_committed_value: The Doer's value under that plan.
        value_of_commitment: ``observer_committed_value - observer_value``.
        error: A bound on the rounding error of each of these values.
        doer_cutoff: The belief above which the Doer runs the risky project.
        blocking_ratio: The Observer blocks if her risky reward is more than this multiple of her
            safe one, both measured from ``bad_reward``. It is ``inf`` if she never would.
        note: What other equilibria there are, or None.
    """

    regime: str
    exploration_time: float
    observer_value: float
    doer_value: float
    doer_first_best: float
    observer_committed_value: float
    doer_committed_value: float
    value_of_commitment: float
    error: float
    doer_cutoff: float
    blocking_ratio: float
    note: str | None
    observer_safe_reward: float
    observer_risky_reward: float
    problem: Problem = field(repr=False)
    safe: Project = field(repr=False)
    risky: Project = field(repr=False)

    def regime_map(self) -> list[tuple[str, float, float]]:
        """Each regime that other Observers would bring about, with its range of reward ratios."""
        if self.regime == regimes.IRRELEVANT:
            return [(self.regime, 0.0, math.inf)]
        explores = (regimes.FULL_EXPLORATION, 1.0, self.blocking_ratio)
        if self.blocking_ratio == math.inf:
            return [(regimes.NO_EXPLORATION, 0.0, 1.0), explores]
        blocks = (regimes.BLOCKING, self.blocking_ratio, math.inf)
        return [(regimes.STOP_AT_CUTOFF, 0.0, 1.0), explores, blocks]

    def to_dict(self) -> dict[str, Any]:
        scalars = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.repr}
        return {"safe": self.safe.name, "risky": self.risky.name, **scalars}

    def __str__(self) -> str:
        def shown(*values: float) -> list[str]:
            return [with_error(value, self.error) for value in values]

        best = max(self.safe, self.risky, key=lambda project: project.expected_reward)
        story = _STORIES[self.regime].format(
            best=best.name,
            safe=self.safe.name,
            risky=self.risky.name,
            cutoff=figure(self.doer_cutoff),
            time=duration(self.exploration_time, self.problem.time_unit or "time unit"),
        )
        committed = shown(self.observer_committed_value, self.doer_committed_value)
        rows = [
            ["Value", "Observer", "Doer"],
            ["In equilibrium", *shown(self.observer_value, self.doer_value)],
            ["If the Observer can commit", *committed],
            ["If the Doer could explore", "", *shown(self.doer_first_best)],
        ]
        paragraphs = [
            f"Regime: {self.regime.replace('_', ' ')}\n{textwrap.fill(story, 88)}",
            table(rows),
            f"Commitment is worth {figure(self.value_of_commitment)} to the Observer.",
            self.note and textwrap.fill(f"The equilibrium is not unique. {self.note}", 88),
            self.problem.note,
        ]
        return "\n\n".join(filter(None, paragraphs))


def solve_agency(problem: Problem, *, observer_rewards: Mapping[str, float]) -> AgencySolution:
    """Solve the game in which a Doer chooses what to run and an Observer whether to explore.

    Args:
        problem: The Doer's rewards, with one safe project, one risky project with pure good news,
            and entanglement 0. A bad risky project pays its ``bad_reward`` to both players.
        observer_rewards: What each project pays the Observer if it is good, by name.
    """
    safe, risky = safe_and_risky(problem, "The agency game")
    if problem.entanglement:
        raise InputError(
            f"entanglement is {problem.entanglement}, and the agency game needs 0: "
            "the Doer learns nothing from what she runs. Set it to 0."
        )
    doer = Player(safe.expected_reward, risky.reward, risky.bad_reward)
    observer = _observer(observer_rewards, safe, risky)
    log_odds = risky.log_odds
    game = AgencyGame(doer, observer, log_odds, risky.good_rate, problem.discount_rate)
    outcome, committed, error = game.equilibrium(), game.commitment(), game.error()
    observer_value = observer.value(log_odds, outcome.shares)
    committed_value = observer.value(log_odds, committed)
    gain = committed_value - observer_value
    return AgencySolution(
        regime=outcome.regime,
        exploration_time=outcome.exploration_time,
        observer_value=observer_value,
        doer_value=doer.value(log_odds, outcome.shares),
        doer_first_best=doer.value(log_odds, game.first_best()),
        observer_committed_value=committed_value,
        doer_committed_value=doer.value(log_odds, committed),
        value_of_commitment=gain if gain > error / 2 else 0.0,  # never show rounding as a gain
        error=error,
        doer_cutoff=probability(game.cutoff),
        blocking_ratio=game.blocking_ratio,
        note=outcome.note,
        observer_safe_reward=observer.safe,
        observer_risky_reward=observer.good,
        problem=problem,
        safe=safe,
        risky=risky,
    )


def _observer(rewards: Mapping[str, float], safe: Project, risky: Project) -> Player:
    names = safe.name, risky.name
    if not isinstance(rewards, Mapping):
        example = dict(zip(names, (3, 1), strict=True))
        raise InputError(f"observer_rewards is {rewards!r}. Give them by name, such as {example}.")
    for name in rewards:
        if name not in names:
            raise InputError(f"The Observer's rewards: {unknown('project', name, names)}")
    for name in names:
        if name not in rewards:
            raise InputError(f"The Observer's reward for {name!r} is missing. Give one for each.")
    bad = risky.bad_reward
    remedy = f"Give a number no lower than {bad:g}, the bad_reward of {risky.name!r}."
    sure, good = (
        number(rewards[name], f"The Observer's reward for {name!r}", remedy, low=bad)
        for name in names
    )
    return Player(sure, good, bad)
