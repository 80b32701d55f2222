"""How today's move fares when all the inputs that have ranges vary at once.

A move's loss in a draw is the best present value there, less that of making the move and then doing
the best that can be done, with the draw's inputs known. With dated studies the move is held to the
next decision. With random news it is held for a spell, or until its news, and loses all that time
at the rate at which it begins.
"""

import contextlib
import functools
import math
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from poisson_bandits.advice.advice import Estimate
from poisson_bandits.advice.draws import Draws
from poisson_bandits.advice.information import CONFIDENCE, partial_information
from poisson_bandits.advice.inputs import Input, ranged
from poisson_bandits.advice.judge import Judge, Ruling
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, count
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result
from poisson_bandits.policies.action import Move
from poisson_bandits.progress import Report, in_threads
from poisson_bandits.solvers.solution import Solution

DRAWS, FEWEST_DRAWS, MOST_DRAWS = 1000, 50, 100_000
_MOST_MOVES, _RUNNERS_UP = 32, 3
_SCOUTS = 48  # draws whose best moves are among those compared
_TRIALS = 4  # draws that must be solved exactly on a grid of times
_BATCH = 16
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Candidate(Result):
    """A first move, over all the draws. Sums are present values.

    Attributes:
        move: What it runs and investigates.
        chance: That it is the best. A tie goes to today's move.
        loss: What it is expected to lose against the move that is the best in each draw.
        gain: What it is expected to gain over today's move.
    """

    move: Move
    chance: Estimate
    loss: Estimate
    gain: Estimate


@dataclass(frozen=True)
class Information(Result):
    """The present value of knowing one input exactly before today's move, and its error."""

    input: Input
    value: float
    error: float

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"input": self.input.key}


@dataclass(frozen=True)
class Uncertainty(Result):
    """What happens when all the inputs with ranges vary at once. Errors are those of sampling.

    Attributes:
        today: Today's move: the chance that it is still the best, and its expected loss.
        best_on_average: The move with the least expected loss. That loss is the value of knowing
            all the inputs.
        moves: All that were compared, the least expected loss first.
        information: The expected value of partial perfect information, the largest first.
        spell: With random news, the longest that a first move is held. Otherwise None.
        redrawn: How many draws the model refused at first, such as a power below the false
            positive rate.
        step: With dated studies, the times that were drawn are multiples of this. None if they
            are not rounded.
        shortlisted: How many draws were too large to solve whole. The errors do not allow for that.
    """

    derived = ("distribution", "confidence")
    distribution, confidence = "triangular", CONFIDENCE
    in_prose = True

    problem: Problem = field(repr=False)
    today: Candidate
    best_on_average: Candidate
    moves: tuple[Candidate, ...]
    information: tuple[Information, ...]
    spell: float | None
    draws: int
    seed: int
    redrawn: int
    step: float | None
    shortlisted: int

    def table(self) -> list[dict[str, Any]]:
        return [entry.to_dict() for entry in self.information]


def checked_draws(draws: int) -> int:
    if count(draws, "draws", low=0) and not FEWEST_DRAWS <= draws <= MOST_DRAWS:
        raise InputError(
            f"draws is {draws:,}. Give from {FEWEST_DRAWS} to {MOST_DRAWS:,}, or 0 for none."
        )
    return int(draws)


def uncertainty(
    solution: Solution,
    draws: int,
    seed: int,
    executor: Executor | None,
    threads: int | None,
    report: Report,
) -> Uncertainty:
    problem, joint, judge = solution.problem, Draws.of(solution.problem, seed), Judge.of(solution)
    joint = _solvable(joint, judge)
    sample = joint.sample(draws)
    moves = list(dict.fromkeys(_contenders(solution, joint, judge, sample)))[:_MOST_MOVES]
    batches = [(start, sample[start : start + _BATCH]) for start in range(0, draws, _BATCH)]
    work = functools.partial(_judged, joint, replace(judge, moves=moves))
    done = [row for rows in in_threads(work, batches, threads, report, executor) for row in rows]

    values, losses = np.array([x for x, _ in done]), np.array([r.losses for _, r in done])
    wins, noise = Counter(r.best for _, r in done), max(r.noise for _, r in done)
    found = [
        Candidate(
            move, _share(wins[move], draws), _mean(own, noise), _mean(losses[:, 0] - own, noise)
        )
        for move, own in zip(moves, losses.T, strict=True)
    ]
    # Differences that are mere rounding must not decide the order.
    unit = 1e-9 * problem.present_value(problem.stake) or 1e-9
    ranked = sorted(found, key=lambda candidate: -round(candidate.gain.value / unit))
    redrawn, entries = int((values != sample).any(axis=1).sum()), ranged(problem)
    worths = partial_information(values, losses, not redrawn, seed)
    information = [
        Information(entries[key], value, error + noise)
        for key, (value, error) in zip(joint.keys, worths, strict=True)
    ]
    information.sort(key=lambda entry: -round(entry.value / unit))
    return Uncertainty(
        problem,
        today=found[0],
        best_on_average=ranked[0],
        moves=tuple(ranked),
        information=tuple(information),
        spell=judge.spell if problem.has_news else None,
        draws=draws,
        seed=seed,
        redrawn=redrawn,
        step=joint.step,
        shortlisted=sum(not ruling.whole for _, ruling in done),
    )


def _solvable(joint: Draws, judge: Judge) -> Draws:
    """With the finest grid of times on which draws are solved exactly, if there is one."""
    for grid in joint.on_grids():
        trials = (grid.allowed(values, k)[1] for k, values in enumerate(grid.sample(_TRIALS)))
        if all(judge(problem).whole for problem in trials):
            return grid
    return joint


def _contenders(solution: Solution, joint: Draws, judge: Judge, sample: Floats) -> Iterator[Move]:
    """Today's move, and those that may be the best on average or once one input is known."""
    yield judge.moves[0]
    alone = np.eye(len(joint.keys), dtype=bool)
    ends = [np.where(alone, joint.rounded(end), joint.means) for end in (joint.lows, joint.highs)]
    for group in ([joint.means], np.vstack([*ends, sample[:_SCOUTS]])):
        wins = Counter[Move]()
        for values in group:
            with contextlib.suppress(InputError):
                wins[judge(joint.at(values)).best] += 1
        yield from (move for move, _ in wins.most_common())
    yield from (judge.in_order(other.move) for other in solution.alternatives()[:_RUNNERS_UP])


def _judged(joint: Draws, judge: Judge, batch: tuple[int, Floats]) -> list[tuple[Floats, Ruling]]:
    start, sample = batch
    allowed = (joint.allowed(values, start + k) for k, values in enumerate(sample))
    return [(values, judge(problem)) for values, problem in allowed]


def _mean(sample: Floats, noise: float) -> Estimate:
    spread = float(sample.std(ddof=1)) / math.sqrt(len(sample))
    return Estimate(float(sample.mean()), _Z * spread + noise)


def _share(wins: int, size: int) -> Estimate:
    """Its error reaches the far end of Wilson's interval, and so is not 0 at a share of 0 or 1."""
    share, centre = wins / size, (wins + _Z**2 / 2) / (size + _Z**2)
    half = _Z * math.sqrt(wins * (1 - share) + _Z**2 / 4) / (size + _Z**2)
    return Estimate(share, abs(centre - share) + half)
