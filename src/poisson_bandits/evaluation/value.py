"""The value of any policy, with an error: by quadrature where it can be, and else by sampling."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from poisson_bandits.evaluation.batches import batch_size, in_batches
from poisson_bandits.evaluation.paths import BEST, PAYOFF, WEIGHT, Paths
from poisson_bandits.evaluation.quadrature import MOST_WATCHED, integrate
from poisson_bandits.model.arrays import Arrays
from poisson_bandits.model.text import Account, with_error
from poisson_bandits.policies.policy import Policy
from poisson_bandits.progress import Progress

CONFIDENCE = 0.9999
_REPLICATES = 32


@dataclass(frozen=True)
class Evaluation(Account):
    """What a policy is worth, as a flow equivalent.

    Attributes:
        value: The estimate.
        error: The true value lies within ``value +- error``.
        confidence: The probability with which that holds if the value was sampled, else None.
    """

    value: float
    error: float
    confidence: float | None = None

    def __str__(self) -> str:
        sampled = f" (sampled, at {self.confidence:.2%} confidence)" if self.confidence else ""
        return with_error(self.value, self.error) + sampled

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def policy_value(
    policy: Policy,
    *,
    paths: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Evaluation:
    """``paths`` and ``seed`` matter only if the policy watches more than two projects."""
    arrays = policy.arrays
    if len(policy.watched) <= MOST_WATCHED:
        value, error = integrate(policy)
        return Evaluation(arrays.baseline + value, error)
    regrets = sampled_regrets(policy, paths=paths, seed=seed, threads=threads, progress=progress)
    regret, error = interval(policy, *regrets)
    return Evaluation(arrays.baseline + arrays.stake - regret, error, CONFIDENCE)


def sampled_regrets(
    policy: Policy, *, paths: int | None, seed: int, threads: int | None, progress: Progress
) -> tuple[np.ndarray, int]:
    """Independent estimates of the loss against full information, and the paths behind them.

    The loss varies far less than the payoff. Each estimate uses a scrambled Sobol sequence, in
    which long shots and near certainties are drawn more often than is true and weighted back.
    Two policies sampled with the same seed meet the same histories.
    """
    from scipy.stats import qmc

    paths = paths or (2**17 if policy.compiled else 2**12)
    each = 2 ** max(math.ceil(math.log2(paths / _REPLICATES)), 1)
    size, tilt = min(each, batch_size(policy)), _tilt(policy.arrays)

    def play(replicate: int) -> float:
        points = qmc.Sobol(len(policy.arrays.ranked), rng=np.random.default_rng([seed, replicate]))
        total = 0.0
        for _ in range(each // size):
            tally = Paths(policy, points.random(size), tilt=tilt).tally
            total += (tally[:, WEIGHT] * (tally[:, BEST] - tally[:, PAYOFF])).sum()
        return float(total / each)

    return np.array([*in_batches(policy, play, _REPLICATES, threads, progress)]), each * _REPLICATES


def interval(policy: Policy, estimates: np.ndarray, paths: int) -> tuple[float, float]:
    """The mean of independent estimates, and its error at ``CONFIDENCE``."""
    from scipy.special import stdtrit

    quantile = stdtrit(len(estimates) - 1, (1 + CONFIDENCE) / 2)
    error = quantile * estimates.std(ddof=1) / math.sqrt(len(estimates))
    # Events too rare to have been drawn leave no trace in the spread. Allow them the worst loss.
    arrays, tilt = policy.arrays, _tilt(policy.arrays)
    uncertain = [project for project in arrays.ranked if project.uncertain]
    most = max((p.reward - arrays.guaranteed) * min(p.prior / tilt, 1) for p in uncertain)
    most += max((arrays.guaranteed - p.bad_reward) * min(p.doubt / tilt, 1) for p in uncertain)
    unseen = -math.log(1 - CONFIDENCE) / paths * max(most, arrays.stake)
    unseen += policy.negligible * arrays.span
    return float(estimates.mean()), float(error + unseen + arrays.rounding)


def _tilt(arrays: Arrays) -> float:
    """The least chance with which a project is drawn good, or bad. Weights then stay below 2."""
    return min(0.05, 0.5 / max(sum(project.uncertain for project in arrays.ranked), 1))
