"""``simulate``: what following a policy can lead to."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poisson_bandits.analysis.evaluate import PolicyLike, resolve
from poisson_bandits.analysis.history import History, replay
from poisson_bandits.evaluation.batches import MOST_PATHS, batch_size, in_batches
from poisson_bandits.evaluation.paths import (
    ATTENTION_SWITCHES,
    ON_BEST,
    PAYOFF,
    RUN_SWITCHES,
    Paths,
)
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, count
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import Account, figure, percent, table, with_error
from poisson_bandits.policies.action import by_name
from poisson_bandits.progress import Progress

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_SWITCHES = 20
_SPREAD_SAMPLE = 2**17


@dataclass(frozen=True)
class Simulation(Account):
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
        histories: The first few histories, event by event.
    """

    problem: Problem = field(repr=False)
    paths: int
    seed: int
    mean: float
    stderr: float
    std: float
    quantiles: dict[float, float]
    endings: dict[str, float]
    ends_on_best: float
    run_switches: dict[int, float]
    attention_switches: dict[int, float]
    histories: tuple[History, ...] = field(repr=False)

    def __str__(self) -> str:
        quantiles = ", ".join(f"{level:.0%}: {figure(x)}" for level, x in self.quantiles.items())
        endings = sorted(self.endings.items(), key=lambda item: (-item[1], item[0]))
        rows = [(name, self._chance(share)) for name, share in endings if share]
        parts = [
            self.problem.note,
            f"Mean payoff {with_error(self.mean, self.stderr)} over {self.paths:,} paths "
            f"(seed {self.seed}; each ± is one standard error)\n"
            f"Standard deviation {figure(self.std)}; quantiles {quantiles}",
            f"Ends on\n{table([*rows, ('(the truly best)', self._chance(self.ends_on_best))])}",
            f"Changes of what is run: {_counts(self.run_switches)}\n"
            f"Changes of free attention: {_counts(self.attention_switches)}",
            *(f"History {k}. {history}" for k, history in enumerate(self.histories, 1)),
        ]
        return "\n\n".join(filter(None, parts))

    def to_dict(self) -> dict[str, Any]:
        entries = {key: value for key, value in vars(self).items() if key != "problem"}
        return entries | {"histories": [history.to_dict() for history in self.histories]}

    def _chance(self, chance: float) -> str:
        stderr = math.sqrt(max(chance * (1 - chance), 0.0) / self.paths)
        return f"{percent(chance)} ± {figure(100 * stderr, 1)}" if stderr else percent(chance)


def simulate(
    problem: Problem,
    policy: PolicyLike = "optimal",
    *,
    paths: int = 100_000,
    seed: int = 0,
    histories: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Simulation:
    """Follow a policy through many histories, event by event.

    Args:
        problem: The problem.
        policy: As for ``evaluate``.
        paths: The number of histories. Memory does not grow with it.
        seed: The same seed gives the same histories, on any number of threads.
        histories: How many of them to keep, as tables.
        threads: By default, one a core.
        progress: As for ``solve``.
    """
    paths, seed = count(paths, "paths", high=MOST_PATHS), count(seed, "seed", low=0)
    if count(histories, "histories", low=0) > paths:
        raise InputError(f"histories is {histories}, but paths is only {paths}. Keep fewer.")
    found, arrays = resolve(problem, policy, threads, progress), problem.arrays
    size, projects = batch_size(found), len(arrays.ranked)

    def uniforms(batch: int, limit: int) -> Floats:
        rows = min(size, limit - batch * size)
        return np.random.default_rng([seed, batch]).random((rows, projects))

    def play(batch: int) -> tuple[Floats, Floats]:
        played = Paths(found, uniforms(batch, paths))
        payoffs = played.tally[:, PAYOFF].copy()
        switches = (
            np.bincount(
                np.minimum(played.tally[:, column], _MOST_SWITCHES).astype(int),
                minlength=_MOST_SWITCHES + 1,
            )
            for column in (RUN_SWITCHES, ATTENTION_SWITCHES)
        )
        sums = [payoffs.sum(), (payoffs * payoffs).sum(), played.tally[:, ON_BEST].sum()]
        return np.concatenate([sums, played.endings, *switches]), payoffs

    totals, sample = np.zeros(1), []
    for batch, (sums, payoffs) in enumerate(
        in_batches(found, play, math.ceil(paths / size), threads, progress)
    ):
        totals = totals + sums
        if batch * size < _SPREAD_SAMPLE:
            sample.append(payoffs)
    (mean, square, on_best), endings, runs, attention = np.split(
        totals / paths, np.cumsum([3, projects, _MOST_SWITCHES + 1])
    )
    std = math.sqrt(max(square - mean**2, 0.0) * paths / max(paths - 1, 1))
    quantiles = arrays.baseline + np.quantile(np.concatenate(sample), QUANTILES)
    quantiles[abs(quantiles) < 1e-14 * abs(arrays.baseline)] = 0.0  # the rounding of that sum
    kept = (
        row for batch in range(math.ceil(histories / size)) for row in uniforms(batch, histories)
    )
    return Simulation(
        problem=problem,
        paths=paths,
        seed=seed,
        mean=float(arrays.baseline + mean),
        stderr=std / math.sqrt(paths) if paths > 1 else math.inf,
        std=std,
        quantiles=dict(zip(QUANTILES, quantiles.tolist(), strict=True)),
        endings=by_name(problem, endings),
        ends_on_best=float(on_best),
        run_switches={k: float(chance) for k, chance in enumerate(runs) if chance},
        attention_switches={k: float(chance) for k, chance in enumerate(attention) if chance},
        histories=tuple(replay(problem, found, row) for row in kept),
    )


def _counts(chances: dict[int, float]) -> str:
    """The common counts one by one, and the rest together."""
    parts = [f"{k} ({percent(chance)})" for k, chance in chances.items() if k < 5]
    more = sum(chance for k, chance in chances.items() if k >= 5)
    return ", ".join([*parts, f"5 or more ({percent(more)})"] if more else parts)
