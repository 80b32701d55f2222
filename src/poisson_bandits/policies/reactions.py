"""What a policy does straight after the first verdict, which can depend on when it comes."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from poisson_bandits.dynamics.laws import hazard
from poisson_bandits.dynamics.segments import Segments, changes
from poisson_bandits.dynamics.state import GOOD, OPEN, VERDICTS
from poisson_bandits.model.arrays import Floats
from poisson_bandits.policies.flicker import blended
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.silence import Silence

_SAMPLES = 40  # of a phase that ends
_TAIL = np.geomspace(0.01, 1e4, 120)  # mean times to news, in the phase that does not end
_MOST_RANGES = 4
_LEAST_SHARE = 1e-9  # of attention; with less, a verdict is not worth listing
_REMOTE = 1e-4  # the weight of the future, below which a further range is not listed
_REFINEMENTS, _CUTS = 3, 32  # an edge is found to a 30,000th of the gap between two samples


@dataclass(frozen=True)
class Reaction:
    """If the first news is this verdict and comes between start and end, do this next."""

    project: str
    verdict: str
    start: float
    end: float
    run: tuple[str, ...]
    investigate: tuple[str, ...]


def reactions(policy: Policy, silence: Silence) -> tuple[Reaction, ...]:
    """In the order that attention is given. Times that are not listed are left to ``act``."""
    dynamics, course = policy.dynamics, silence.course
    attended = dynamics.attention(course) > _LEAST_SHARE
    heard = [z for z in policy.watched if attended[:, z].any() and silence.verdicts[z] == OPEN]
    [good], [bad] = dynamics.chances(silence.origin)
    return tuple(
        reaction
        for z in sorted(heard, key=lambda z: (attended[:, z].argmax(), -course.free[0, z]))
        for word, verdict in VERDICTS.items()
        if hazard(dynamics.problem.ordered[z], good[z], bad[z], verdict == GOOD) > 0
        for reaction in _to_verdict(policy, silence, z, word)
    )


def _to_verdict(policy: Policy, silence: Silence, z: int, word: str) -> Iterator[Reaction]:
    dynamics, course = policy.dynamics, silence.course

    def response(times: Floats) -> Segments:
        state = dynamics.after_news(silence.at(times), z, word == "good")
        segments = policy.act(state)
        taken = segments.exploit > 0, dynamics.investigated(segments, state) > 0
        return Segments(taken[0].astype(float), taken[1].astype(float), np.ones(len(times)))

    firsts = course.phase_starts()
    attended = dynamics.attention(course)[firsts, z] > _LEAST_SHARE
    edges = itertools.pairwise([*silence.starts[firsts].tolist(), silence.end])
    spans = list(itertools.compress(edges, attended))
    if not spans:
        return
    times = np.concatenate([_samples(start, end, dynamics.pace) for start, end in spans])
    sampled = response(times)
    ranges = sampled.compacted()
    if policy.alternates and ranges.size > _MOST_RANGES:
        ranges = blended(dynamics, sampled, 1 - np.arange(len(times)) / _SAMPLES)
    taken = ranges.shares > 0
    firsts = changes(taken)
    samples = np.rint(ranges.starts()[firsts]).astype(int)

    starts = [spans[0][0]]
    for sample in samples[1 : _MOST_RANGES + 1]:
        low, high = times[sample - 1], times[sample]
        for _ in range(_REFINEMENTS):
            between = np.linspace(low, high, _CUTS + 1)
            same = (response(between).shares == sampled.shares[sample - 1]).all(axis=1)
            k = int(same.argmin()) or _CUTS
            low, high = between[k - 1], between[k]
        starts.append(float(high))
    ends = [*starts[1:], spans[-1][1]][:_MOST_RANGES]
    weights = silence.weights(np.array(starts))
    for k, end in enumerate(ends):
        if not k or weights[k] > _REMOTE:
            run, investigate = map(dynamics.with_shares, np.split(taken[firsts[k]], 2))
            yield Reaction(dynamics.names[z], word, starts[k], end, run, investigate)


def _samples(start: float, end: float, pace: float) -> Floats:
    """Times in a phase: even if it is short, and further apart as it goes on."""
    if end == math.inf:
        return start + _TAIL / pace
    steps = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    return start + np.expm1(steps * math.log1p(pace * (end - start))) / pace
