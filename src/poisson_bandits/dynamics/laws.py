"""The model's laws in scalar form, for Python and for kernels.

A project that is run with the share k and has the free attention f gets the attention
a = alpha k + f. It pays k times its reward, and costs f times its attention cost. Its verdict comes
at the rate a g if it is good and a b if it is bad.
"""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import GOOD, OPEN
from poisson_bandits.model.arrays import Record, Records
from poisson_bandits.model.odds import expected_payoff, probability, silent_belief

PROJECT = np.dtype(
    [
        *((name, np.float64) for name in ("log_odds", "prior", "doubt", "reward", "bad_reward")),
        *((name, np.float64) for name in ("good_rate", "bad_rate", "attention_cost")),
        ("needs_proof", bool),
    ],
    align=True,
)
"""A ``Project`` as kernels see it. One that is known has rates of 0, and needs no more proof."""


class Model(NamedTuple):
    """A problem as kernels see it."""

    projects: Records
    discount_rate: float
    entanglement: float


@formula
def hears(project: Record, standing: Record) -> bool:
    """Whether attention can still bring news of a project."""
    return bool(standing.verdict == OPEN and project.good_rate + project.bad_rate > 0)


@formula
def belief(project: Record, standing: Record) -> float:
    """A project's log-odds."""
    if standing.verdict == OPEN:
        return silent_belief(project, standing.attention)
    return math.inf if standing.verdict == GOOD else -math.inf


@formula
def chances(project: Record, standing: Record) -> tuple[float, float]:
    """The probabilities that a project is good and that it is bad, each to full precision."""
    if standing.verdict != OPEN:
        return (1.0, 0.0) if standing.verdict == GOOD else (0.0, 1.0)
    if standing.attention == 0 or project.good_rate == project.bad_rate:
        return project.prior, project.doubt
    log_odds = belief(project, standing)
    return probability(log_odds), probability(-log_odds)


@formula
def payoff_at(project: Record, log_odds: float) -> float:
    """The expected payoff at a belief."""
    return expected_payoff(project, probability(log_odds), probability(-log_odds))


@formula
def news_rate(project: Record, good: bool) -> float:
    """The rate of news for a unit of attention, given the truth."""
    rate: float = project.good_rate if good else project.bad_rate
    return rate


@formula
def silence(project: Record, good: float, bad: float, attention: float) -> float:
    """The probability that so much more attention brings no news, given the present chances."""
    return good * math.exp(-project.good_rate * attention) + bad * math.exp(
        -project.bad_rate * attention
    )


@formula
def attention_on(model: Model, segments: Segments, k: int, z: int) -> float:
    """Tied and free attention together, in segment k."""
    attention: float = model.entanglement * segments.exploit[k, z] + segments.free[k, z]
    return attention


@formula
def net_flow(project: Record, payoff: float, exploit: float, free: float) -> float:
    """What a project with those shares pays, less the cost of its attention."""
    flow: float = exploit * payoff - free * project.attention_cost
    return flow
