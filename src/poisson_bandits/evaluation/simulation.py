"""What following a policy can lead to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from poisson_bandits.evaluation.batches import batch_size, in_batches
from poisson_bandits.evaluation.history import History, replay
from poisson_bandits.evaluation.paths import TIMED_SWITCHES, Paths, Simulator
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.schedule import Schedule
from poisson_bandits.progress import Progress

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_SWITCHES = 20
_SPREAD_SAMPLE = 2**17
_ROUNDING = 1e-12
_PRIMES = [n for n in range(2, 1300) if all(n % k for k in range(2, math.isqrt(n) + 1))]
_ROLES = ("run_switches", "attention_switches")


class _Sums(NamedTuple):
    gain: Any
    square: Any
    on_best: Any
    endings: Any
    runs: Any
    attention: Any
    attended: Any
    spent: Any
    worse_off: Any


@dataclass(frozen=True)
class Simulation(Result):
    """A summary of simulated histories. Payoffs are realised flow equivalents, net of costs.

    Attributes:
        mean: The mean payoff, which estimates the policy's value.
        stderr: Its standard error. That of a chance c is sqrt(c (1 - c) / paths).
        std: The standard deviation of the payoffs.
        quantiles: Of the payoffs, by level, among the first 131,072 histories.
        endings: The chance of ending on each project.
        ends_on_best: The chance of ending on a project that is truly the best.
        run_switches: The chance of each number of changes in what is run; 20 means 20 or more.
        attention_switches: The same for the free attention. To stop investigating is a change.
        run_switch_times: The median time of each of the first four, among the histories that have
            it.
        attention_switch_times: The same for the free attention.
        attention: Each project's discounted share of attention, tied and free.
        spend: The mean sum spent on studies and attention, not discounted.
        decision_times: By level, quantiles of when the last study ends; infinite if it never does.
        worse_off: The chance of a lower payoff than the same history would bring with no learning.
        payoffs: Those first payoffs themselves.
        histories: The first few histories, event by event.
    """

    problem: Problem = field(repr=False)
    paths: int
    seed: int | None
    mean: float
    stderr: float
    std: float
    quantiles: dict[float, float]
    endings: dict[str, float]
    ends_on_best: float
    run_switches: dict[int, float]
    attention_switches: dict[int, float]
    run_switch_times: dict[int, float]
    attention_switch_times: dict[int, float]
    attention: dict[str, float]
    spend: float
    decision_times: dict[float, float]
    worse_off: float
    payoffs: Floats = field(repr=False, compare=False)
    histories: tuple[History, ...] = field(repr=False)

    derived = ("histories",)


def simulate_policy(
    policy: Policy,
    paths: int,
    seed: int | None,
    histories: int,
    threads: int | None,
    progress: Progress,
) -> Simulation:
    """With no seed the histories are spread evenly, and errors are far below ``stderr``."""
    dynamics, simulator, size = policy.dynamics, Simulator(policy), batch_size(policy)
    centre = dynamics.problem.never_learning  # squares about it keep their digits
    unlearnt, rounding = Schedule(dynamics), _ROUNDING * dynamics.span

    def uniforms(batch: int, limit: int) -> Floats:
        rows = min(size, limit - batch * size)
        if seed is None:  # Richtmyer's sequence
            steps = np.sqrt(_PRIMES[: dynamics.size])
            return np.outer(batch * size + np.arange(rows) + 0.5, steps) % 1
        return np.random.default_rng([seed, batch]).random((rows, dynamics.size))

    def play(batch: int) -> tuple[_Sums, Paths | None]:
        played = simulator.play(uniforms(batch, paths))
        tally = played.tally
        runs, attention = (
            np.bincount(np.minimum(tally[role], _MOST_SWITCHES), minlength=_MOST_SWITCHES + 1)
            for role in _ROLES
        )
        gains = tally["payoff"] - centre
        worse = tally["payoff"] < unlearnt.realised(played.fates["payoff"]) - rounding
        sums = _Sums(
            *(gains.sum(), (gains * gains).sum(), np.minimum(tally["on_best"], 1).sum()),
            *(played.endings, runs, attention, played.attended, tally["spent"].sum(), worse.sum()),
        )
        return sums, played if batch * size < _SPREAD_SAMPLE else None

    totals, tallies, times = None, [], []
    for sums, played in in_batches(policy, play, math.ceil(paths / size), threads, progress):
        totals = sums if totals is None else _Sums(*map(np.add, totals, sums, strict=True))
        if played:
            tallies.append(played.tally)
            times.append(_switch_times(played))
    assert totals is not None
    means = _Sums(*(total / paths for total in totals))
    std = math.sqrt(abs(means.square - means.gain**2) * paths / max(paths - 1, 1))
    payoffs, decided = (np.concatenate([t[key] for t in tallies]) for key in ("payoff", "decided"))
    quantiles = _quantiles(payoffs, QUANTILES)
    decision_times = np.sort(decided)[[math.ceil(q * len(decided)) - 1 for q in QUANTILES]].tolist()
    run_times, attention_times = (
        {
            k + 1: _quantiles(made, [0.5])[0]
            for k in range(TIMED_SWITCHES)
            if len(made := np.concatenate([batch[role][k] for batch in times]))
        }
        for role in range(len(_ROLES))
    )
    kept = (
        row for batch in range(math.ceil(histories / size)) for row in uniforms(batch, histories)
    )
    return Simulation(
        problem=dynamics.problem,
        paths=paths,
        seed=seed,
        mean=float(centre + means.gain),
        stderr=std / math.sqrt(paths) if paths > 1 else math.inf,
        std=std,
        quantiles=dict(zip(QUANTILES, quantiles, strict=True)),
        endings=dynamics.by_name(means.endings),
        ends_on_best=float(means.on_best),
        run_switches={k: float(chance) for k, chance in enumerate(means.runs) if chance},
        attention_switches={k: float(chance) for k, chance in enumerate(means.attention) if chance},
        run_switch_times=run_times,
        attention_switch_times=attention_times,
        attention=dynamics.by_name(means.attended),
        spend=float(means.spent),
        decision_times=dict(zip(QUANTILES, decision_times, strict=True)),
        worse_off=float(means.worse_off),
        payoffs=payoffs,
        histories=tuple(replay(simulator, row) for row in kept),
    )


def _switch_times(played: Paths) -> list[list[Floats]]:
    """By role and by the number of the switch, its time in each history that has it."""
    counts = (played.tally[role].copy() for role in _ROLES)
    return [
        [played.switch_times[(made > k).nonzero()[0], role, k] for k in range(TIMED_SWITCHES)]
        for role, made in enumerate(counts)
    ]


def _quantiles(sample: Floats, levels: Sequence[float]) -> list[float]:
    """As ``np.quantile`` gives them. Its partition takes several times as long as a sort."""
    places = np.multiply(levels, len(sample) - 1)
    return list(np.interp(places, np.arange(len(sample)), np.sort(sample)).tolist())
