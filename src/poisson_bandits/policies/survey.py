"""What the index rules see of a state: beliefs, payoffs, and whose news could still matter."""

import math

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.laws import belief, chances, hears
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.formulas.one_safe import cutoff_log_odds, run_index
from poisson_bandits.model.arrays import Record, Records
from poisson_bandits.model.odds import drift, expected_payoff
from poisson_bandits.policies.policy import Policy

VIEW = np.dtype(
    [
        *((name, np.float64) for name in ("log_odds", "good", "bad")),
        ("index", np.float64),  # the expected payoff at first, and -inf if it cannot be run
        ("drift", np.float64),  # 0 for a project that no longer matters
        ("step", np.float64),  # the attention that it takes in the coming segment
        ("open", bool),  # whether its news could change what is run
        ("leads", bool),
    ],
    align=True,
)


class ContestPolicy(Policy):
    """A policy for the classic terms, which heeds only a contest's contenders."""

    def __init__(self, contest: Contest) -> None:
        super().__init__(contest.dynamics)
        self.contest = contest

    @property
    def watched(self) -> list[int]:
        return self.contest.contenders


@formula
def survey(
    projects: Records, standings: Records, settled: float, views: Records
) -> tuple[int, int, float]:
    """Fill in the views. A project with no more than ``settled`` riding on it counts as known.

    Returns how many of the ranked projects could be run, how many are open, and what is assured.
    """
    size, floor = len(projects), -math.inf
    for z in range(len(projects)):
        project, view = projects[z], views[z]
        if project.reward <= floor:
            size = z
            break
        view.log_odds = belief(project, standings[z])
        view.good, view.bad = chances(project, standings[z])
        unproven = project.needs_proof and view.log_odds < math.inf
        riding = min(view.good, view.bad) * (project.reward - project.bad_reward)
        view.open = hears(project, standings[z]) and (unproven or not riding < settled)
        view.index = -math.inf if unproven else expected_payoff(project, view.good, view.bad)
        if not unproven:
            floor = max(floor, project.bad_reward if view.open else view.index)
    count = last = 0
    for z in range(size):
        rise = projects[z].reward - floor
        views[z].open = views[z].open and rise > 0 and not views[z].good * rise < settled
        views[z].drift = drift(projects[z]) if views[z].open else 0.0
        if views[z].open:
            count, last = count + 1, z
    if count == 1 and projects[last].bad_reward >= floor and not projects[last].needs_proof:
        count, views[last].open, views[last].drift = 0, False, 0.0
    return size, count, floor


@formula
def two_highest(views: Records) -> tuple[int, float, float]:
    """The project with the highest index, that index, and the next."""
    leader, best, second = 0, -math.inf, -math.inf
    for z in range(len(views)):
        second = max(second, min(best, views[z].index))
        if views[z].index > best:
            leader, best = z, views[z].index
    return leader, best, second


@formula
def index_of(project: Record, log_odds: float, discount_rate: float, tied: float) -> float:
    """The known payoff against which the belief is the cutoff, at the entanglement ``tied``."""
    rate = max(project.good_rate, project.bad_rate)
    return run_index(log_odds, project.reward, project.bad_reward, rate, discount_rate, tied)


@formula
def attention_until(
    project: Record, log_odds: float, level: float, discount_rate: float, tied: float
) -> float:
    """The silent attention that brings a drifting project's index to a level."""
    rate = max(project.good_rate, project.bad_rate)
    upside, downside = project.reward - level, level - project.bad_reward
    cutoff = cutoff_log_odds(upside, downside, rate, discount_rate, tied)
    return (log_odds - cutoff) / drift(project)
