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
_Growing = Callable[[Floats], float]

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
    shifts: Floats
    """For each switch, how far the rougher values would move it, as a share of its time."""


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

    whole = dynamics.projects["launch_cost"].nonzero()[0]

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

    course = shortened(course, worth, slack)
    phases = _pruned(stretches(course, dynamics.commitments(course), read), value, slack)
    while True:
        phases, inverse = _timed(phases, worth)
        fewer = _pruned(phases, value, slack)
        for factor in _MORE_SLACKS:
            if len(fewer) > MOST_PHASES:
                fewer = _pruned(fewer, value, factor * slack)
        if len(fewer) == len(phases):
            break
        phases = fewer

    tidied = _joined(phases)
    timing, shifts = np.zeros(tidied.size), np.zeros(0)
    if len(phases) > 1:
        to_times = np.tri(len(inverse)) * [phase.length for phase in phases[:-1]]
        up, down = _probed(_growing(phases, rougher), len(inverse))
        with np.errstate(over="ignore", invalid="ignore"):
            moved = to_times @ inverse
            shifts = abs(moved @ (up - down)) / (2 * _PROBE)
            # A dropped phase can have moved a switch as far as loses the slack.
            play = np.sqrt(2 * slack * abs((moved @ to_times.T).diagonal()))
        blurs = [
            max(a.blur and a.blur + _PEELING * a.length, b.blur)
            for a, b in itertools.pairwise(phases)
        ]
        ends = [end - 1 for end in itertools.accumulate(p.segments.size for p in phases[:-1])]
        timing[ends] = np.fmin(2 * shifts + play + blurs, math.inf)  # NaN too is infinite
        shifts /= to_times.sum(axis=1)
    return Tidied(tidied, timing, shifts)


def shortened(course: Segments, worth: Worth, slack: float) -> Segments:
    """Leave out the far tail, where the grid's choices are noise. The last hold is made finite."""
    low, high = 1, course.size
    enough = worth(course.endless()) - slack if high > 1 else 0.0
    while high - low > low // 16:
        middle = (low + high) // 2
        if worth(course.rows(slice(middle)).endless()) >= enough:
            high = middle
        else:
            low = middle + 1
    kept = Segments(*(part[:high].copy() for part in course))
    if kept.holds[-1] == math.inf:
        kept.holds[-1] = kept.starts()[-1] or 1.0
    return kept


def _joined(phases: list[Stretch]) -> Segments:
    if len(phases) == 1:
        return phases[0].segments.endless()
    course = Segments.joined([phase.segments for phase in phases])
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
    within = all(map(operator.le, phase.projects, slide.projects, strict=True))
    return within and phase.length <= slide.blur


def _pruned(phases: list[Stretch], value: _Value, slack: float) -> list[Stretch]:
    current, k = value(phases), len(phases) - 1
    while k >= 0 and len(phases) > 1:
        fewer = list(_without(phases, k))
        values = [value(candidate) for candidate in fewer]
        around = [phase.length for phase in phases[max(k - 1, 0) : k + 2]]
        blip = 0 < k < len(phases) - 1 and around[1] < _BLIP * min(around[0], around[2])
        if max(values) > current - slack * (_MORE_SLACKS[-1] if blip else 1):
            current, phases = max(values), fewer[values.index(max(values))]
        k = min(k, len(phases)) - 1
    return phases


def _growing(phases: list[Stretch], worth: Worth) -> _Growing:
    """The value as a function of the relative growth of each phase but the last."""
    exploit, free, holds = _joined(phases)
    sizes = [phase.segments.size for phase in phases]
    owners, factors = np.arange(len(phases)).repeat(sizes), np.ones(len(phases))

    def value(growth: Floats) -> float:
        np.add(growth, 1.0, out=factors[:-1])
        return worth(Segments(exploit, free, holds * factors[owners]))

    return value


def _probed(value: _Growing, count: int) -> tuple[Floats, Floats]:
    """The values with each phase in turn a little longer, and a little shorter."""
    probes = _PROBE * np.eye(count)
    up, down = (np.array([value(probe) for probe in side]) for side in (probes, -probes))
    return up, down


def _timed(phases: list[Stretch], worth: Worth) -> tuple[list[Stretch], Floats]:
    """Maximise the value over the phases' lengths, by Newton's method.

    Also returns the inverse of the value's curvature in their relative changes.
    """
    count = len(phases) - 1
    if not count:
        return phases, np.empty((0, 0))
    probes, current = _PROBE * np.eye(count), worth(_joined(phases))
    for _ in range(20):
        value = _growing(phases, worth)
        up, down = (values - current for values in _probed(value, count))
        curvature = np.diag(-(up + down))
        for i, j in itertools.combinations(range(count), 2):
            both = value(probes[i] + probes[j]) - current
            curvature[i, j] = curvature[j, i] = up[i] + up[j] - both
        # Late switches matter millions of times less than early ones, so scale before inverting.
        scale = np.sqrt(abs(curvature.diagonal()) + abs(up - down) * (_PROBE / 2) + 1e-300)
        scaled = curvature / scale / scale[:, None]
        sizes, directions = np.linalg.eigh(scaled) if count > 1 else (scaled[0], np.ones((1, 1)))
        directions *= _PROBE / scale[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            inverse = _finite((directions / np.maximum(abs(sizes), _FLATTEST)) @ directions.T)
            step = _finite(inverse @ (up - down) / (2 * _PROBE)).clip(-0.9, 2)
        size = max(abs(step).tolist())
        while size > _SETTLED and (trial := value(step)) <= current:
            step, size = step / 4, size / 4
        if size <= _SETTLED:
            break
        grown = (p.scaled(1 + g) for p, g in zip(phases, step.tolist(), strict=False))
        phases, current = [*grown, phases[-1]], trial
        if size < _PROBE:
            break
    return phases, inverse


def _finite(values: Floats) -> Floats:
    return values if math.isfinite(sum(values.ravel().tolist())) else np.nan_to_num(values)
