"""From a course read off a grid to the few phases that it stands for.

Every step is judged by ``worth``, the value of following a course. Nothing is assumed about which
phases a plan can have.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.model.arrays import Floats
from poisson_bandits.policies.stretches import Flicker, Stretch, merged, stretches

Worth = Callable[[Segments], float]
_Value = Callable[[list[Stretch]], float]

MOST_PHASES = 12
_SMOOTHING_SLACKS = 10  # what a slide may lose against its flicker, before its times are tuned
_RARE_TURNS = (0.5, 0.2, 0.0)  # ever fuller slides: see Flicker.slide
_MORE_SLACKS = (3, 10, 30, 100)  # tried in turn while there are too many phases
_BLIP = 0.01  # of its neighbours' lengths; so short a phase must be worth the most slacks
_PROBE = 3e-3  # the relative change in a phase's length with which derivatives are taken
_SETTLED = 1e-5  # a relative change in a phase's length that is not worth making
_FLATTEST = 1e-4  # the least scaled curvature that is believed
_PEELING = 1 / 8  # of a slide's length: it leaves its boundary gradually, so its end is vague


class Tidied(NamedTuple):
    course: Segments
    timing: Floats
    """How far the end of each segment may be from where it should be."""


def tidy(
    dynamics: Dynamics,
    course: Segments,
    worth: Worth,
    rougher: Worth,
    *,
    slack: float,
    may_begin: Callable[[Segments], bool] = lambda _: True,
) -> Tidied:
    """An endless course of few phases.

    A phase is dropped if that loses less than ``slack``, and leaves a first segment that
    ``may_begin``. ``rougher`` is ``worth`` with a few times its error, which shows how far that
    error can move the switches.
    """

    whole = np.flatnonzero(dynamics.projects["launch_cost"])

    def value(phases: list[Stretch]) -> float:
        joined = _joined(phases)
        split = len(whole) and (joined.exploit[:, whole] % 1).any()
        return worth(joined) if may_begin(joined) and not split else -math.inf

    def read(flicker: Flicker) -> list[Stretch] | None:
        """The simplest reading that will do. Actions in turn must match a slide closely."""
        in_turn = flicker.in_turn()
        readings = [in_turn, in_turn[::-1], *([flicker.slide(least)] for least in _RARE_TURNS)]
        *values, as_it_is = (
            value([*flicker.before, *reading, Stretch(flicker.after)])
            for reading in (*readings, [Stretch(flicker.turns)])
        )
        will_do = np.array(values) >= as_it_is - _SMOOTHING_SLACKS * slack
        will_do[:2] &= np.array(values[:2]) >= max(values) - slack
        return readings[int(will_do.argmax())] if will_do.any() else None

    course = _shortened(course, worth, slack)
    phases = _pruned(stretches(course, dynamics.commitments(course), read), value, slack)
    while True:
        phases, inverse = _timed(phases, value)
        fewer = _pruned(phases, value, slack)
        for factor in _MORE_SLACKS:
            if len(fewer) > MOST_PHASES:
                fewer = _pruned(fewer, value, factor * slack)
        if len(fewer) == len(phases):
            break
        phases = fewer

    tidied = _joined(phases)
    timing = np.zeros(tidied.size)
    if len(phases) > 1:
        to_times = np.tril(np.ones_like(inverse)) * [phase.length for phase in phases[:-1]]
        up, down = _probed(phases, lambda moved: rougher(_joined(moved)))
        with np.errstate(over="ignore", invalid="ignore"):
            shifts = abs(to_times @ inverse @ (up - down)) / (2 * _PROBE)
            # A dropped phase can have moved a switch as far as loses the slack.
            play = np.sqrt(2 * slack * abs(np.diag(to_times @ inverse @ to_times.T)))
        blurs = [
            max(a.blur and a.blur + _PEELING * a.length, b.blur)
            for a, b in itertools.pairwise(phases)
        ]
        ends = np.cumsum([phase.segments.size for phase in phases[:-1]]) - 1
        timing[ends] = np.nan_to_num(2 * shifts + play + blurs, nan=math.inf, posinf=math.inf)
    return Tidied(tidied, timing)


def _shortened(course: Segments, worth: Worth, slack: float) -> Segments:
    """Leave out the far tail, where the grid's choices are noise. The last hold is made finite."""
    low, high = 1, course.size
    enough = worth(course.endless()) - slack if high > 1 else 0.0
    while high - low > low // 16:
        middle = (low + high) // 2
        if worth(course.rows(slice(middle)).endless()) >= enough:
            high = middle
        else:
            low = middle + 1
    kept = course.rows(list(range(high)))
    if kept.holds[-1] == math.inf:
        kept.holds[-1] = kept.starts()[-1] or 1.0
    return kept


def _joined(phases: list[Stretch]) -> Segments:
    course = Segments.joined(phase.segments for phase in phases)
    course.holds[-1] = math.inf
    return course


def _without(phases: list[Stretch], k: int) -> Iterator[list[Stretch]]:
    """Ways to do with fewer phases: a neighbour takes the time of phase k, or changes places."""
    before, phase, after = phases[:k], phases[k], phases[k + 1 :]
    yield merged(before + after)
    if after and _takes_in(after[0], phase):
        yield merged([*before, _absorbed(phase, after[0], 0), *after[1:]])
    if before and after and _takes_in(before[-1], phase):
        yield merged([*before[:-1], _absorbed(phase, before[-1], -1), *after])
    if before and after:
        longer = before[-1].scaled(1 + phase.length / before[-1].length)
        yield merged([*before[:-1], longer, *after])
    if after:
        longer = after[0].scaled(1 + phase.length / after[0].length)
        yield merged([*before, longer, *after[1:]])
    if before and after and before[-1].projects == after[0].projects:
        yield merged([*before[:-1], phase, before[-1], *after])
        yield merged([*before, after[0], phase, *after[1:]])


def _absorbed(phase: Stretch, slide: Stretch, at: int) -> Stretch:
    """A slide with a neighbour's shares averaged into its first (0) or last (-1) knot."""
    exploit, free, holds = (part.copy() for part in slide.segments)
    for ours, theirs in zip((exploit, free), phase.segments[:2], strict=True):
        ours[at] = (ours[at] * holds[at] + phase.segments.holds @ theirs) / (
            holds[at] + phase.length
        )
    holds[at] += phase.length
    return slide._replace(segments=Segments(exploit, free, holds))


def _takes_in(slide: Stretch, phase: Stretch) -> bool:
    """Whether a phase is as short as a slide's turns, and uses none but its projects."""
    within = all(map(operator.le, phase.projects, slide.projects))
    return within and phase.length <= slide.blur


def _pruned(phases: list[Stretch], value: _Value, slack: float) -> list[Stretch]:
    current, k = value(phases), len(phases) - 1
    while k >= 0 and len(phases) > 1:
        fewer = list(_without(phases, k))
        values = [value(candidate) for candidate in fewer]
        around = [phase.length for phase in phases[max(k - 1, 0) : k + 2]]
        blip = 0 < k < len(phases) - 1 and around[1] < _BLIP * min(around[0], around[2])
        if max(values) > current - slack * (_MORE_SLACKS[-1] if blip else 1):
            current, phases = max(values), fewer[int(np.argmax(values))]
        k = min(k, len(phases)) - 1
    return phases


def _grown(phases: list[Stretch], growth: Floats) -> list[Stretch]:
    return [*(p.scaled(1 + g) for p, g in zip(phases[:-1], growth, strict=True)), phases[-1]]


def _probed(phases: list[Stretch], value: _Value) -> tuple[Floats, Floats]:
    """The values with each phase in turn a little longer, and a little shorter."""
    probes = _PROBE * np.eye(len(phases) - 1)
    up, down = (np.array([value(_grown(phases, s * probe)) for probe in probes]) for s in (1, -1))
    return up, down


def _timed(phases: list[Stretch], value: _Value) -> tuple[list[Stretch], Floats]:
    """Maximise the value over the phases' lengths, by Newton's method.

    Also returns the inverse of the value's curvature in their relative changes.
    """
    count = len(phases) - 1
    if not count:
        return phases, np.empty((0, 0))
    probes, current = _PROBE * np.eye(count), value(phases)
    for _ in range(20):
        up, down = (values - current for values in _probed(phases, value))
        curvature = np.diag(-(up + down))
        for i, j in itertools.combinations(range(count), 2):
            both = value(_grown(phases, probes[i] + probes[j])) - current
            curvature[i, j] = curvature[j, i] = up[i] + up[j] - both
        # Late switches matter millions of times less than early ones, so scale before inverting.
        scale = np.sqrt(abs(np.diag(curvature)) + abs(up - down) * _PROBE / 2 + 1e-300)
        sizes, directions = np.linalg.eigh(curvature / scale / scale[:, None])
        directions *= _PROBE / scale[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            inverse = np.nan_to_num((directions / abs(sizes).clip(_FLATTEST)) @ directions.T)
            step = np.nan_to_num(inverse @ (up - down) / (2 * _PROBE)).clip(-0.9, 2)
        while abs(step).max() > _SETTLED and (trial := value(_grown(phases, step))) <= current:
            step /= 4
        if abs(step).max() <= _SETTLED:
            break
        phases, current = _grown(phases, step), trial
        if abs(step).max() < _PROBE:
            break
    return phases, inverse
