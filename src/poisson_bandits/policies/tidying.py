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

from poisson_bandits.model.arrays import Floats
from poisson_bandits.policies.policy import Segments, changes

Worth = Callable[[Segments], float]

MOST_PHASES = 12
_MOST_KNOTS = 48
_CYCLES = 3  # an action flickers if it comes back within this many rounds of all the actions
_SMOOTHING_SLACKS = 10  # what a slide may lose against its flicker, before its times are tuned
_PROBE = 3e-3  # the relative change in a phase's length with which derivatives are taken


class _Phase(NamedTuple):
    segments: Segments
    blur: float = 0.0
    """For a slide, the time that the grid took over its first turns."""

    @property
    def length(self) -> float:
        return float(self.segments.holds.sum())

    def stretched(self, factor: float) -> "_Phase":
        exploit, free, holds = self.segments
        return _Phase(Segments(exploit, free, holds * factor), self.blur)


_Value = Callable[[list[_Phase]], float]


def tidy(
    course: Segments, worth: Worth, rougher: Worth, *, slack: float
) -> tuple[Segments, Floats]:
    """Return an endless course of few phases, and how far each segment's end may be off.

    A phase is dropped if that loses less than ``slack``. ``rougher`` is ``worth`` with a few times
    its error, which shows how far that error can move the switches.
    """

    def value(phases: list[_Phase]) -> float:
        return worth(_joined(phases))

    phases = _pruned(_with_slides(_shortened(course, worth, slack), value, slack), value, slack)
    while True:
        phases, inverse = _timed(phases, value)
        fewer = _pruned(phases, value, slack)
        for factor in (3, 10, 30, 100):
            if len(fewer) > MOST_PHASES:
                fewer = _pruned(fewer, value, factor * slack)
        if len(fewer) == len(phases):
            break
        phases = fewer

    tidied = _joined(phases)
    timing = np.zeros_like(tidied.holds)
    if len(phases) > 1:
        to_times = np.tril(np.ones_like(inverse)) * [phase.length for phase in phases[:-1]]
        up, down = _probed(phases, lambda moved: rougher(_joined(moved)))
        with np.errstate(over="ignore", invalid="ignore"):
            shifts = abs(to_times @ inverse @ (up - down)) / (2 * _PROBE)
            # A dropped phase can have moved a switch as far as loses the slack.
            play = np.sqrt(2 * slack * abs(np.diag(to_times @ inverse @ to_times.T)))
        # A slide peels off its boundary gradually, so its end is vaguer than its start.
        blurs = [
            max(a.blur and a.blur + a.length / 8, b.blur) for a, b in itertools.pairwise(phases)
        ]
        ends = np.cumsum([len(phase.segments.holds) for phase in phases[:-1]]) - 1
        timing[ends] = np.nan_to_num(2 * shifts + play + blurs, nan=math.inf, posinf=math.inf)
    return tidied, timing


def _shortened(course: Segments, worth: Worth, slack: float) -> Segments:
    """Leave out the far tail, where the grid's choices are noise. The last hold is made finite."""
    low, high = 1, len(course.holds)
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


def _joined(phases: list[_Phase]) -> Segments:
    course = Segments.joined(phase.segments for phase in phases)
    course.holds[-1] = math.inf
    return course


def _merged(phases: list[_Phase]) -> list[_Phase]:
    """Join neighbours that run and investigate the same projects."""
    merged = []
    for _, group in itertools.groupby(phases, _projects_of):
        first, *rest = group
        if rest:
            segments = Segments.joined(phase.segments for phase in (first, *rest))
            first = first._replace(segments=segments.compacted())
        merged.append(first)
    return merged


def _projects_of(phase: _Phase) -> bytes:
    return bytes(phase.segments.exploit[0] > 0) + bytes(phase.segments.free[0] > 0)


def _with_slides(course: Segments, value: _Value, slack: float) -> list[_Phase]:
    """Replace each flicker by a slide, or by its actions in turn where that is as good."""
    _, actions = np.unique(np.hstack(course[:2]), axis=0, return_inverse=True)
    actions, holds = actions.ravel(), course.holds
    # A segment flickers if its action comes again nearby, and lasts about as long there.
    longest_twin = np.zeros_like(holds)
    for gap in range(2, _CYCLES * min(actions.max() + 1, 5) + 1):
        same = actions[gap:] == actions[:-gap]
        longest_twin[gap:] = np.maximum(longest_twin[gap:], same * holds[:-gap])
        longest_twin[:-gap] = np.maximum(longest_twin[:-gap], same * holds[gap:])
    flickers = holds < 6 * longest_twin
    done: list[_Phase] = []
    pending = list(itertools.pairwise([*changes(flickers[:, None]), len(holds)]))[::-1]
    while pending:
        start, stop = pending.pop()
        part, rest = course.rows(slice(start, stop)), [_Phase(course.rows(slice(stop, None)))]
        kinds, kind = np.unique(actions[start:stop], return_inverse=True)
        if not flickers[start] or len(kinds) == stop - start:
            done += [_Phase(part.rows([row])) for row in range(stop - start)]
            continue
        edge = _change_of_projects(part, len(kinds))
        if not edge:
            choices = [*_readings(part, kind), [_Phase(part)]]
            *values, as_it_is = np.array([value(done + choice + rest) for choice in choices])
            # The simplest that will do. Actions in turn must match a slide closely to replace it.
            will_do = np.array(values) >= as_it_is - _SMOOTHING_SLACKS * slack
            will_do[:2] &= np.array(values[:2]) >= max(values) - slack
            if will_do.any():
                done += choices[int(will_do.argmax())]
                continue
            edge = (stop - start) // 2  # it hides real phases, or an abrupt change of shares
        pending += [(start + edge, stop), (start, start + edge)]
    return _merged(done)


def _readings(flicker: Segments, kind: np.ndarray) -> list[list[_Phase]]:
    """A flicker as its actions in turn, both ways round, and as ever fuller slides."""
    lengths = np.bincount(kind, flicker.holds).astype(float)
    middles = np.bincount(kind, flicker.holds * np.arange(len(kind))) / lengths
    in_turn = [
        _Phase(flicker.rows([int(np.argmax(kind == k))])._replace(holds=lengths[[k]]))
        for k in np.argsort(middles)
    ]
    turns = np.bincount(kind)[kind]
    slides = [
        _slide(flicker, turns >= least * turns.max(), len(lengths)) for least in (0.5, 0.2, 0)
    ]
    return [in_turn, in_turn[::-1], *([slide] for slide in slides)]


def _change_of_projects(flicker: Segments, cycle: int) -> int:
    """Where a project joins a flicker late or leaves it early, given its own rhythm; or else 0."""
    count, edge, longest = len(flicker.holds), 0, 0
    for shares in np.hstack(flicker[:2]).T:
        if len(turns := np.flatnonzero(shares)):
            rhythm = np.diff(turns).max(initial=cycle)
            for absence, at in ((turns[0], turns[0]), (count - 1 - turns[-1], turns[-1] + 1)):
                if absence > max(2 * rhythm, longest):
                    edge, longest = int(at), absence
    return edge


def _slide(flicker: Segments, counted: np.ndarray, cycle: int) -> _Phase:
    """Shares that vary smoothly: each knot is a local average of the segments counted."""
    count = len(flicker.holds)
    firsts = np.linspace(0, count, min(count // 2, _MOST_KNOTS), endpoint=False).astype(int)
    centres = (firsts + np.append(firsts[1:], count) - 1) / 2
    distances = (np.arange(count) - centres[:, None]) / max(cycle, count / _MOST_KNOTS)
    # The floor keeps every project of the slide in every knot, so that it stays one phase.
    weights = np.maximum(np.exp(-(distances**2) / 2) * flicker.holds, 1e-12 * flicker.holds.min())
    weights *= counted
    weights /= weights.sum(axis=1, keepdims=True)
    holds = np.add.reduceat(flicker.holds, firsts)
    smooth = Segments(weights @ flicker.exploit, weights @ flicker.free, holds)
    return _Phase(smooth, blur=float(flicker.holds[:4].sum()))


def _without(phases: list[_Phase], k: int) -> Iterator[list[_Phase]]:
    """Ways to do with fewer phases: a neighbour takes the time of phase k, or changes places."""
    before, phase, after = phases[:k], phases[k], phases[k + 1 :]
    yield _merged(before + after)
    if after and _takes_in(after[0], phase):
        yield _merged([*before, _absorbed(phase, after[0], 0), *after[1:]])
    if before and after and _takes_in(before[-1], phase):
        yield _merged([*before[:-1], _absorbed(phase, before[-1], -1), *after])
    if before and after:
        longer = before[-1].stretched(1 + phase.length / before[-1].length)
        yield _merged([*before[:-1], longer, *after])
    if after:
        longer = after[0].stretched(1 + phase.length / after[0].length)
        yield _merged([*before, longer, *after[1:]])
    if before and after and _projects_of(before[-1]) == _projects_of(after[0]):
        yield _merged([*before[:-1], phase, before[-1], *after])
        yield _merged([*before, after[0], phase, *after[1:]])


def _absorbed(phase: _Phase, slide: _Phase, at: int) -> _Phase:
    """A slide with a neighbour's shares averaged into its first (0) or last (-1) knot."""
    exploit, free, holds = (part.copy() for part in slide.segments)
    for ours, theirs in zip((exploit, free), phase.segments[:2], strict=True):
        ours[at] = (ours[at] * holds[at] + phase.segments.holds @ theirs) / (
            holds[at] + phase.length
        )
    holds[at] += phase.length
    return slide._replace(segments=Segments(exploit, free, holds))


def _takes_in(slide: _Phase, phase: _Phase) -> bool:
    """Whether a phase is as short as a slide's turns, and uses none but its projects."""
    within = all(map(operator.le, _projects_of(phase), _projects_of(slide)))
    return within and phase.length <= slide.blur


def _pruned(phases: list[_Phase], value: _Value, slack: float) -> list[_Phase]:
    current, k = value(phases), len(phases) - 1
    while k >= 0 and len(phases) > 1:
        fewer = list(_without(phases, k))
        values = [value(candidate) for candidate in fewer]
        if max(values) > current - slack:
            current, phases = max(values), fewer[int(np.argmax(values))]
        k = min(k, len(phases)) - 1
    return phases


def _grown(phases: list[_Phase], growth: Floats) -> list[_Phase]:
    return [*(p.stretched(1 + g) for p, g in zip(phases[:-1], growth, strict=True)), phases[-1]]


def _probed(phases: list[_Phase], value: _Value) -> tuple[Floats, Floats]:
    """The values with each phase in turn a little longer, and a little shorter."""
    probes = _PROBE * np.eye(len(phases) - 1)
    up, down = (np.array([value(_grown(phases, s * probe)) for probe in probes]) for s in (1, -1))
    return up, down


def _timed(phases: list[_Phase], value: _Value) -> tuple[list[_Phase], Floats]:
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
            inverse = np.nan_to_num((directions / abs(sizes).clip(1e-4)) @ directions.T)
            step = np.nan_to_num(inverse @ (up - down) / (2 * _PROBE)).clip(-0.9, 2)
        while abs(step).max() > 1e-5 and (trial := value(_grown(phases, step))) <= current:
            step /= 4
        if abs(step).max() <= 1e-5:
            break
        phases, current = _grown(phases, step), trial
        if abs(step).max() < _PROBE:
            break
    return phases, inverse
