"""From a rule's course, which alternates where it should slide, to a few readable phases.

There is no cheap value to judge by here, as ``policies.tidying`` needs. So the measure is what
still rides on the course: the weight of the future times a bound on the value of information.
"""

import numpy as np

from poisson_bandits.model.arrays import Arrays, Floats
from poisson_bandits.policies.policy import Segments, chances, changes
from poisson_bandits.policies.tidying import MOST_PHASES

# Lengths are falls in the cube root of the share still riding, in which chords are about equal.
_LONGEST_GAP = 0.2  # an action that comes back sooner, twice, is part of a slide
_PIECE = 0.03
_SLIGHT = 2e-3  # of the stake; a phase on which less rides is dropped


def smoothed(arrays: Arrays, course: Segments, origin: Floats) -> Segments:
    """An endless course of few phases, from the state ``origin``."""
    course = course.endless()
    if len(course.holds) == 1:
        return course
    pieces = np.ceil(-np.diff(_progress(arrays, course, origin)) / _PIECE).astype(int).clip(1)
    pieces[-1] = 1
    course = Segments(*(np.repeat(part, pieces, axis=0) for part in course))
    course.holds[:] /= np.repeat(pieces, pieces)

    progress = _progress(arrays, course, origin)
    exploit, free = (_blended(shares, course.holds, progress) for shares in course[:2])
    course = Segments(exploit, free, course.holds).compacted()
    return _pruned(arrays, course, _riding(arrays, course, origin)).compacted()


def _riding(arrays: Arrays, course: Segments, origin: Floats) -> Floats:
    """The most that is still to be won or lost as each segment begins, and 0 after the last."""
    projects, live = arrays.projects, np.isfinite(origin) & arrays.projects["contender"]
    spent = course.spent(arrays.entanglement) * live
    good, bad = chances(arrays, origin + spent)
    silence = good[0] * np.exp(-projects["good_rate"] * spent)
    silence += bad[0] * np.exp(-projects["bad_rate"] * spent)
    weight = silence.prod(axis=1) * np.exp(-arrays.discount_rate * course.starts())
    doubt = good * np.where(projects["needs_proof"], 1.0, bad)
    stakes = doubt @ (live * (projects["reward"] - projects["bad_reward"]))
    riding = weight * (stakes + course.free @ projects["attention_cost"])
    return np.maximum.accumulate(np.append(riding, 0.0)[::-1])[::-1]


def _progress(arrays: Arrays, course: Segments, origin: Floats) -> Floats:
    riding = _riding(arrays, course, origin)
    progress: Floats = np.cbrt(riding / (riding[0] or 1.0))
    return progress


def _blended(shares: Floats, holds: Floats, progress: Floats) -> Floats:
    """Average each full cycle of a flicker, which keeps every project's total."""
    actions = np.unique(shares, axis=0, return_inverse=True)[1].ravel()
    firsts = changes(actions[:, None])
    stops = np.append(firsts[1:], len(holds))
    waiting: list[set[int]] = [set() for _ in holds]  # the actions due back after each segment
    for action in np.unique(actions):
        spells = np.flatnonzero(actions[firsts] == action)
        left, back = stops[spells[:-1]], firsts[spells[1:]]
        soon = progress[left] - progress[back] < _LONGEST_GAP
        for start, stop in zip(left[soon], back[soon], strict=True):
            for segment in range(start, stop):
                waiting[segment].add(action)

    blended, start, seen = shares.copy(), 0, set()
    for segment in range(len(holds) - 1):
        seen.add(actions[segment])
        if waiting[segment] <= seen or segment == len(holds) - 2:
            cycle = slice(start, segment + 1)
            if len(seen) > 1:
                blended[cycle] = np.average(shares[cycle], axis=0, weights=holds[cycle])
            start, seen = segment + 1, set()
    return blended


def _pruned(arrays: Arrays, course: Segments, riding: Floats) -> Segments:
    """Give the time of the slightest phase to the one before, until few are left."""
    exploit, free, _ = course
    slight = _SLIGHT * min(arrays.stake, riding[0])
    while len(firsts := course.phase_starts()) > 1:
        edges = np.append(firsts, len(exploit))
        sizes = -np.diff(riding[edges])
        sizes[0] = np.inf
        if free[firsts[-1] - 1] @ arrays.projects["attention_cost"] > 0:
            sizes[-1] = np.inf  # or a study would be paid for without end
        k = int(sizes.argmin())
        if sizes[k] > slight and len(firsts) <= MOST_PHASES:
            break
        for shares in (exploit, free):
            shares[edges[k] : edges[k + 1]] = shares[edges[k] - 1]
    return course
