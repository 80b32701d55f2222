"""The value of any policy, with an error: by quadrature or enumeration, or else by sampling."""

import copy
import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.evaluation.batches import batch_size, in_batches
from poisson_bandits.evaluation.paths import Simulator
from poisson_bandits.evaluation.quadrature import can_integrate, integrate
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.result import Result
from poisson_bandits.model.terms import CLASSIC, is_dated
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.unfolding import Unfolding
from poisson_bandits.progress import Progress

CONFIDENCE = 0.9999
REPLICATES = 32
_PATHS, _PYTHON_PATHS = 2**17, 2**12
_STATES, _PYTHON_STATES = 100_000, 20_000
_TILT = 0.05


@dataclass(frozen=True)
class Evaluation(Result):
    """What a policy is worth, as a flow equivalent.

    Attributes:
        value: The estimate.
        error: The true value lies within ``value +- error``.
        confidence: The probability with which that holds if the value was sampled, else None.
    """

    value: float
    error: float
    confidence: float | None = None


def policy_value(
    policy: Policy,
    *,
    paths: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Evaluation:
    """``paths`` and ``seed`` matter only if the value has to be sampled."""
    if can_integrate(policy):
        integral = Evaluation(*integrate(policy))
        if policy.stationary:  # a user's function may have turned out to read the time
            return integral
    if exact := enumerated(policy):
        return exact
    dynamics, paths = policy.dynamics, paths or (_PATHS if policy.compiled else _PYTHON_PATHS)
    regret, error = interval(sampled_regrets(policy, paths, seed, threads, progress))
    error += _unseen(dynamics, REPLICATES * _each(paths)) + policy.negligible * dynamics.span
    error += dynamics.problem.yardsticks.rounding
    return Evaluation(dynamics.problem.full_information - regret, error, CONFIDENCE)


def enumerated(policy: Policy, most_states: int = _STATES) -> Evaluation | None:
    """The exact value from every way in which dated studies can turn out, if those are few
    enough."""
    problem = policy.dynamics.problem
    if not is_dated(problem):
        return None
    unfolding = Unfolding(policy, most_states if policy.compiled else _PYTHON_STATES)
    if not unfolding.complete:
        return None
    error = 10 * problem.yardsticks.rounding + policy.negligible * policy.dynamics.span
    return Evaluation(float(unfolding.values[0]) / problem.annuity, error)


def sampled_regrets(
    policy: Policy, paths: int, seed: int, threads: int | None, progress: Progress = False
) -> Floats:
    """Independent estimates of the loss against full information.

    Under the classic terms it is taken history by history, and varies far less than the payoff.
    Each estimate uses a scrambled Sobol sequence, in
    which long shots and near certainties are drawn more often than is true and weighted back.
    Two policies sampled with the same seed meet the same histories.
    """
    each, simulator = _each(paths), Simulator(policy, _tilt(policy.dynamics))
    size, ideal = min(each, batch_size(policy)), policy.dynamics.problem.full_information
    classic = policy.dynamics.problem.terms <= CLASSIC

    together = min(batch_size(policy) // size, REPLICATES)  # small estimates share a batch

    def play(batch: int) -> Floats:
        replicates = range(batch * together, (batch + 1) * together)
        sequences = [copy.deepcopy(_sobol(policy.dynamics.size, seed, k)) for k in replicates]
        totals = np.zeros(together)
        for _ in range(each // size):
            tally = simulator.play(np.vstack([points.random(size) for points in sequences])).tally
            regrets = tally["weight"] * ((tally["best"] if classic else ideal) - tally["payoff"])
            totals += regrets.reshape(together, size).sum(axis=1)
        return totals / each

    return np.concatenate([*in_batches(policy, play, REPLICATES // together, threads, progress)])


@functools.lru_cache(REPLICATES)
def _sobol(dimensions: int, seed: int, replicate: int) -> Any:
    """Scrambling takes longer than a small sample, and a trial asks for the same many times."""
    from scipy.stats import qmc

    return qmc.Sobol(dimensions, rng=np.random.default_rng([seed, replicate]))


def interval(estimates: Floats) -> tuple[float, float]:
    """The mean of independent estimates, and its error at ``CONFIDENCE``."""
    from scipy.special import stdtrit

    quantile = stdtrit(len(estimates) - 1, (1 + CONFIDENCE) / 2)
    error = quantile * estimates.std(ddof=1) / math.sqrt(len(estimates))
    return float(estimates.mean()), float(error)


def _each(paths: int) -> int:
    """The histories in each estimate: a power of two, as Sobol's sequence needs."""
    return 1 << max(math.ceil(math.log2(paths / REPLICATES)), 1)


def _unseen(dynamics: Dynamics, paths: int) -> float:
    """Events too rare to be drawn leave no trace in the spread. Allow them the worst loss."""
    problem, tilt = dynamics.problem, _tilt(dynamics)
    uncertain = [project for project in problem.projects if project.uncertain]
    least = max(
        (p.reward if p.prior == 1 else p.bad_reward for p in problem.projects if p.runnable),
        default=0.0,
    )
    least *= problem.run_slots == 1
    most = max(((p.reward - least) * min(p.prior / tilt, 1) for p in uncertain), default=0.0)
    most += max(((least - p.bad_reward) * min(p.doubt / tilt, 1) for p in uncertain), default=0.0)
    return -math.log(1 - CONFIDENCE) / paths * max(most, problem.stake)


def _tilt(dynamics: Dynamics) -> float:
    """The least chance with which a project is drawn good, or bad. Weights then stay below 2."""
    return min(_TILT, 0.5 / max(np.isfinite(dynamics.projects["log_odds"]).sum(), 1))
