"""Where the nodes of a belief lie, and those of time."""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import allocating_kernel
from poisson_bandits.formulas.one_safe import cutoff_log_odds
from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.model.odds import drift
from poisson_bandits.model.project import Project
from poisson_bandits.solvers.lattice.general.axes import direction
from poisson_bandits.solvers.lattice.general.frame import Frame, jumps
from poisson_bandits.solvers.lattice.grid import (
    ROWS,
    SPENT,
    STEEPEST_STEP_RATIO,
    THINNING,
    Setting,
    place_nodes,
    three_point,
)

LAYER = np.dtype(
    [
        ("time", np.float64),
        ("until", np.float64),  # when the next layer becomes the nearer, or the epoch ends
        # dV/dt - r V is next * V[the next layer] + second * V[the one after] - leak * V.
        *((name, np.float64) for name in ("leak", "next", "second")),
        ("paying", np.int64),  # the players that have not expired
    ]
)

_HASTE = 2.0  # a deadline thins out beliefs as a discount rate of this over its time would
JUMPING = 2  # times the nodes, for a belief that jumps
_SILENT_SHARE = 0.15  # of those; they follow the silent path from the prior
_MARGIN = 0.5  # of a belief's reach; so far on either side of the prior, nodes do not thin out
_TABLE = -np.log(np.concatenate([np.linspace(1, 0.02, 200), np.geomspace(0.019, 1e-9, 40)]))
_END_GRADING = 0.5  # steps in time shrink by this share towards each end of an epoch
_FEWEST_STEPS, _LEAST_SHARE = 2, 1 / 6  # of the resolution, for one epoch


def _life(frame: Frame, z: int) -> float:
    """For how long news of a project can matter."""
    ordered = frame.problem.ordered
    told = frame.linked if z in frame.linked else [z]
    return min(frame.problem.horizon, max(ordered[y].expires for y in told))


def setting(frame: Frame, z: int) -> Setting:
    """What the nodes of a project are placed by."""
    problem = frame.problem
    haste = problem.discount_rate + _HASTE / (_life(frame, z) or math.inf)
    return Setting(frame.rival(z), haste or 1.0, problem.entanglement)


@allocating_kernel
def silent_places(projects: Records, nodes: int, setting: Setting) -> Floats:
    """For conclusive news, the same as under the classic terms."""
    axis = np.zeros((ROWS, nodes + 1))
    place_nodes(axis, nodes, projects, nodes * 0, setting)
    for node in range(nodes + 1):
        axis[SPENT, node] *= abs(drift(projects[0]))
    return axis[SPENT, 1:]


class _Side(NamedTuple):
    """Distances from the prior, and minus the log of the share of a side's nodes beyond each."""

    weight: float
    distances: Floats
    depths: Floats

    def at(self, count: int) -> Floats:
        return np.interp(-np.log1p(-np.arange(count) / max(count, 1)), self.depths, self.distances)


class Scatter:
    """The nodes of a belief that jumps: on both sides of the prior, if it can go both ways.

    They are even from the prior to the cutoff. Beyond, errors fade with the chance of getting there
    and back, at a rate that follows from the Hellinger distance between true and false news.
    """

    def __init__(self, project: Project, setting: Setting) -> None:
        rival, haste, entanglement = setting
        pairs = (
            (project.good_rate, project.false_good_rate),
            (project.bad_rate, project.false_bad_rate),
        )
        hellinger = sum((math.sqrt(true) - math.sqrt(false)) ** 2 for true, false in pairs) / 2
        rate = max(project.good_rate, project.bad_rate)
        decay = math.sqrt(1 + min(haste, rate) / hellinger) / 2
        level = 0.0
        if project.bad_reward < rival < project.reward:
            level = math.log((rival - project.bad_reward) / (project.reward - rival))
        level += cutoff_log_odds(1.0, 1.0, 2 * hellinger, haste, entanglement)
        sign, speed, (up, down) = direction(project), abs(drift(project)), jumps(project)
        cutoff, reach = sign * (project.log_odds - level), 1 / max(decay - 0.5, 0.05)
        tail = THINNING / (decay + 0.5)

        def side(towards: float, reached: bool, silent: float) -> _Side:
            even = min(max(towards, 0.0), 4 * reach) + _MARGIN / decay
            distances = np.unique([0.0, *(even + tail * _TABLE), *(silent * _TABLE)])
            beyond = (even - distances).clip(0) + tail * np.exp(
                (even - distances).clip(max=0) / tail
            )
            if silent:
                beyond += 2 * _SILENT_SHARE * (even + tail) * np.exp(-distances / silent)
            return _Side(reached * beyond[0], distances, -np.log(beyond.clip(1e-300) / beyond[0]))

        forwards, backwards = (down, up) if sign > 0 else (up, down)
        self._ahead = side(cutoff, forwards or speed > 0, THINNING * speed / (haste + rate))
        self._behind = side(-cutoff, backwards, 0.0)

    def places(self, nodes: int) -> Floats:
        share = self._ahead.weight / (self._ahead.weight + self._behind.weight)
        ahead = round(share * (nodes - 1))
        return np.concatenate(
            [self._ahead.at(ahead + 1)[::-1], -self._behind.at(nodes - ahead)[1:]]
        )


def step_counts(frame: Frame, resolution: int) -> list[int]:
    """The steps of time in each epoch that has an end. Once no news can matter, one is exact."""
    edges, pace = _edges(frame), frame.problem.discount_rate / THINNING
    count, useful = len(edges) - 1, max((_life(frame, z) for z in frame.learnt), default=0.0)
    edges = edges[edges <= useful]
    if len(edges) == 1:
        return [1] * count
    weights = np.sqrt(
        -np.diff(np.exp(-pace * edges)) if pace * edges[-1] > 1e-9 else np.diff(edges)
    )
    shares = (weights / weights.sum()).clip(_LEAST_SHARE).tolist()
    counts = [max(round(resolution * share), _FEWEST_STEPS) for share in shares]
    return counts + [1] * (count - len(counts))


def layers(frame: Frame, resolution: int) -> Records:
    """The times, from the last date back to 0. After that date nothing changes, or nothing is left.

    Differences are taken in the present value of a flow of 1, so that they are exact for a plan
    that learns nothing. They restart at each expiry.
    """
    rate, edges, counts = frame.problem.discount_rate, _edges(frame), step_counts(frame, resolution)
    found = np.zeros(sum(counts) + 1, LAYER)
    forwards, first = found[::-1], 0

    def paying(time: float) -> int:
        return sum(1 << k for k, p in enumerate(frame.projects) if p.expires > time)

    found[0] = edges[-1], math.inf, rate, 0.0, 0.0, paying(edges[-1])
    for start, end, count in zip(edges, edges[1:], counts, strict=False):
        epoch, first = forwards[first : first + count], first + count
        times = np.linspace(0, 1, count + 1)[:-1]
        times -= _END_GRADING * np.sin(2 * np.pi * times) / (2 * np.pi)
        pace = rate / THINNING
        times = (
            -np.log1p(times * math.expm1(-pace * (end - start))) / pace
            if rate
            else times * (end - start)
        )
        steps = np.diff(times, append=end - start)
        discounts = np.exp(-rate * steps)
        spans = -np.expm1(-rate * steps) / rate if rate else steps
        later = np.append(discounts[:-1] * spans[1:], 0.0)
        even = spans < STEEPEST_STEP_RATIO * later
        to_next, to_second = three_point(
            1 / spans, np.divide(spans, later, where=even, out=0 * spans)
        )
        epoch["time"], epoch["until"], epoch["paying"] = (
            start + times,
            start + times + steps / 2,
            paying(start),
        )
        epoch["until"][-1] = end
        epoch["leak"], epoch["next"] = to_next + to_second, to_next * discounts
        epoch["second"] = to_second * discounts * np.roll(discounts, -1)
    return found


def _edges(frame: Frame) -> Floats:
    horizon = frame.problem.horizon
    return np.array([0.0, *frame.dates, *[horizon] * (horizon < math.inf)])
