"""Tighter and tighter upper bounds. Each relaxation shows where the next should spend its states.

Any core with any nodes gives a valid bound, so nothing here bears on validity.
"""

import math
from collections.abc import Iterator

import numpy as np

from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Floats
from poisson_bandits.progress import Report
from poisson_bandits.solvers.approximate.relaxation import Relaxation

BUDGET = 6_000_000  # states in the last round's largest table
_GROWTH = 3.0
_MOST_STEPS = 512
_SOURCE_EXCESS = 0.15  # the share of a source's worth that it is guessed to owe to being one
_NO_GAIN = 1e-7  # of the stake
_INERTIA = 0.2  # the weight of the old nodes, which stops new ones from swinging between rounds
_EVENNESS = 0.03  # the weight of even spacing, which stops them from bunching

Core = dict[int, Floats]


def upper_bounds(contest: Contest, report: Report, budget: int = BUDGET) -> Iterator[float]:
    """Bounds on the optimal value, measured from the baseline. Each takes three times as long."""
    core: Core = {}
    rounds = int(math.log(budget / 2, _GROWTH))
    for left in range(rounds, -1, -1):
        relaxation = Relaxation(contest, core)
        for done in relaxation.solve():
            report(_GROWTH**-left * (1 + (_GROWTH - 1) * done) / _GROWTH)
        yield relaxation.value
        if left:
            steps, worths = relaxation.excesses()
            del relaxation  # so that two never share the memory
            counts = _step_counts(contest, steps, worths, budget / _GROWTH ** (left - 1))
            core = {z: _nodes(contest, z, n, core, steps) for z, n in counts.items() if n}


def _ends_unproven(contest: Contest, z: int) -> bool:
    """Whether an axis needs one more node, for a belief of 1 that silence has not proved."""
    project = contest.ranked[z]
    return not project.runnable and project.bad_rate > project.good_rate


def _step_counts(
    contest: Contest, steps: Core, worths: dict[int, float], room: float
) -> dict[int, int]:
    """Add, one at a time, the node that saves most for the factor by which it grows the tables.

    With n steps at their best places, an axis's excess is (sum of the steps' roots)^2 / n.
    """
    excesses = {z: float(np.sqrt(step).sum() ** 2) for z, step in steps.items()}
    counts = dict.fromkeys(steps, 1) | dict.fromkeys(worths, 0)

    def size(z: int, count: int) -> int:
        return count + 1 + _ends_unproven(contest, z) if count else 1

    def factor(z: int) -> float:
        return size(z, counts[z] + 1) / size(z, counts[z])

    def merit(z: int) -> float:
        n = counts[z]
        saving = excesses.get(z, 0.0) / (n * (n + 1)) if n else _SOURCE_EXCESS * worths[z]
        return saving / math.log(factor(z))

    room /= math.prod(size(z, 1) for z in steps)
    merits = {z: merit(z) for z in counts}
    while merits:
        z = max(merits, key=merits.__getitem__)
        if merits[z] <= _NO_GAIN * contest.stake or factor(z) > room or counts[z] == _MOST_STEPS:
            del merits[z]
        else:
            room /= factor(z)
            counts[z] += 1
            merits[z] = merit(z)
    return counts


def _nodes(contest: Contest, z: int, count: int, core: Core, steps: Core) -> Floats:
    """The attention at each node, such that the roots of the steps' excesses are about equal."""
    spent = np.zeros(1)
    if count > 1:
        project, finite = contest.ranked[z], np.isfinite(core[z])
        decay = (contest.discount_rate + max(project.good_rate, project.bad_rate)) / 2
        edges = np.append(np.exp(-decay * core[z][finite]), 0.0)
        roots = np.sqrt(steps[z][finite])
        weights = (1 - _INERTIA - _EVENNESS) * roots / roots.sum()
        weights += _INERTIA / len(roots) - _EVENNESS * np.diff(edges)
        placed = np.interp(np.arange(count) / count, np.append(0, np.cumsum(weights)), edges)
        spent = np.unique(abs(np.log(placed)) / decay)
    return np.append(spent, [math.inf] * _ends_unproven(contest, z))
