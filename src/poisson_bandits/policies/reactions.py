"""What a policy does straight after the first verdict, which can depend on when it comes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from poisson_bandits.model.arrays import Floats
from poisson_bandits.policies.action import with_shares
from poisson_bandits.policies.policy import BAD_NEWS, GOOD_NEWS, Policy, Segments, changes

_SAMPLES = 100
_LEAST_SAMPLES = 3  # a reaction that is rarer than this is left to Plan.after_news
_MOST_RANGES = 4
_LEAST_SHARE = 1e-9  # of attention; with less, a verdict is not worth listing


@dataclass(frozen=True)
class Reaction:
    """If the first news is this verdict and comes between start and end, do this next."""

    project: str
    verdict: str
    start: float
    end: float
    run: tuple[str, ...]
    investigate: tuple[str, ...]


def reactions(
    policy: Policy, course: Segments, origin: Floats, states_at: Callable[[Floats], Floats]
) -> tuple[Reaction, ...]:
    """For a course that starts in the state ``origin``, in the order that attention is given."""
    arrays = policy.arrays
    attention = course.attention(arrays.entanglement) > _LEAST_SHARE
    heard = [z for z in policy.watched if attention[:, z].any() and math.isfinite(origin[z])]
    return tuple(
        reaction
        for z in sorted(heard, key=lambda z: (attention[:, z].argmax(), -course.free[0, z]))
        for verdict in ("good", "bad")
        if getattr(arrays.ranked[z], f"{verdict}_rate") > 0
        for reaction in _to_verdict(policy, course, states_at, z, verdict)
    )


def _to_verdict(
    policy: Policy, course: Segments, states_at: Callable[[Floats], Floats], z: int, verdict: str
) -> Iterator[Reaction]:
    arrays, size = policy.arrays, len(policy.arrays.ranked)
    attention = course.attention(arrays.entanglement)[:, z]
    attended = np.flatnonzero(attention > _LEAST_SHARE)
    starts, spent = course.starts()[attended], course.spent(arrays.entanglement)[attended, z]

    def time_of(amounts: Floats) -> Floats:
        k = np.searchsorted(spent, amounts, side="right") - 1
        times: Floats = starts[k] + (amounts - spent[k]) / attention[attended[k]]
        return times

    def response(amounts: Floats) -> np.ndarray:
        states = states_at(time_of(amounts))
        states[:, z] = GOOD_NEWS if verdict == "good" else BAD_NEWS
        segments = policy.act(states)
        return np.hstack([segments.exploit, segments.investigated(arrays, states)]) > 0

    # Sample the attention at which the verdict comes, evenly in its discounted probability.
    last = attended[-1]
    rate = arrays.discount_rate + getattr(arrays.ranked[z], f"{verdict}_rate")
    reach = -math.expm1(-rate * (spent[-1] + attention[last] * course.holds[last]))
    amounts = -np.log1p(-reach * (np.arange(_SAMPLES) + 0.5) / _SAMPLES) / rate
    responses = response(amounts)
    firsts = changes(responses)
    lengths = np.diff(firsts, append=_SAMPLES)
    common = np.argsort(-lengths, kind="stable")[:_MOST_RANGES]
    firsts = np.sort(firsts[common[lengths[common] >= min(_LEAST_SAMPLES, lengths.max())]])
    firsts = firsts[changes(responses[firsts])]

    edges = [float(starts[0])]
    for first in firsts[1:]:
        low, high = amounts[first - 1], amounts[first]
        for _ in range(3):
            between = np.linspace(low, high, 33)
            k = max(int((response(between) == responses[first]).all(axis=1).argmax()), 1)
            low, high = between[k - 1], between[k]
        edges.append(float(time_of(np.array([high]))[0]))
    edges.append(float(starts[-1] + course.holds[last]))
    for k, first in enumerate(firsts):
        run, investigate = responses[first, :size], responses[first, size:]
        names = with_shares(arrays, run), with_shares(arrays, investigate)
        yield Reaction(arrays.names[z], verdict, edges[k], edges[k + 1], *names)
