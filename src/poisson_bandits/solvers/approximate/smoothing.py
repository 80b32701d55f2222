"""From a rule's course, which alternates where it should slide, to a few readable phases.

There is no cheap value to judge by here, as ``policies.tidying`` needs. So the measure is what
still rides on the course: the weight of the future times a bound on the value of information.
"""

from typing import NamedTuple

import numpy as np

from poisson_bandits.model.arrays import Arrays, Floats
from poisson_bandits.policies.policy import Segments, chances, changes
from poisson_bandits.policies.tidying import MOST_PHASES

# Lengths are falls in the cube root of the share still riding, in which chords are about equal.
_LONGEST_GAP = 0.2  # an action that comes back sooner is part of a slide
_PIECE = 0.03
_REMOTE = 1e-6
_SLIGHT = 2e-3  # of the stake; a phase on which less rides is dropped


class _Outlook(NamedTuple):
    """As each segment of a course begins. The first two end with a 0 for after the last."""

    weight: Floats  # the discount factor times the probability of silence
    riding: Floats
    payoffs: Floats

    @property
    def progress(self) -> Floats:
        progress: Floats = np.cbrt(self.riding / (self.riding[0] or 1.0))
        return progress


def smoothed(arrays: Arrays, course: Segments, origin: Floats) -> Segments:
    """An endless course of few phases, from the state ``origin``."""
    course = course.endless()
    if len(course.holds) == 1:
        return course
    outlook = _outlook(arrays, course, origin)
    if outlook.weight[-2] < _REMOTE:  # the course was cut off there, so stop paying
        course.free[-1] *= arrays.projects["attention_cost"] == 0
    lengths = -np.diff(outlook.progress)
    pieces = np.append(np.ceil(lengths[:-1] / _PIECE).clip(1), 1).astype(int)
    course = course._replace(holds=course.holds / pieces)
    course = Segments(*(np.repeat(part, pieces, axis=0) for part in course))

    progress = _outlook(arrays, course, origin).progress
    exploit, free = (_blended(shares, course.holds, progress) for shares in course[:2])
    course = Segments(exploit, free, course.holds).compacted()
    return _pruned(arrays, course, _outlook(arrays, course, origin)).compacted()


def _outlook(arrays: Arrays, course: Segments, origin: Floats) -> _Outlook:
    projects, live = arrays.projects, np.isfinite(origin) & arrays.projects["contender"]
    spent = course.spent(arrays.entanglement) * live
    good, bad = chances(arrays, origin + spent)
    silence = good[0] * np.exp(-projects["good_rate"] * spent)
    silence += bad[0] * np.exp(-projects["bad_rate"] * spent)
    weight = silence.prod(axis=1) * np.exp(-arrays.discount_rate * course.starts())
    doubt = good * np.where(projects["needs_proof"], 1.0, bad)
    riding = np.append(weight * (doubt @ (live * (projects["reward"] - projects["bad_reward"]))), 0)
    payoffs = good * projects["reward"] + bad * projects["bad_reward"]
    return _Outlook(np.append(weight, 0), np.maximum.accumulate(riding[::-1])[::-1], payoffs)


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


def _pruned(arrays: Arrays, course: Segments, outlook: _Outlook) -> Segments:
    """Give the time of the slightest phase to the one before, until few are left."""
    exploit, free, costs = course.exploit, course.free, arrays.projects["attention_cost"]
    slight = _SLIGHT * min(arrays.stake, outlook.riding[0])
    while len(starts := course.phase_starts()) > 1:
        firsts, stops = starts[1:], np.append(starts[2:], len(exploit))
        flows = ((exploit[firsts] - exploit[firsts - 1]) * outlook.payoffs[firsts]).sum(axis=1)
        flows -= (free[firsts] - free[firsts - 1]) @ costs
        losses = (outlook.weight[firsts] - outlook.weight[stops]) * flows.clip(0)
        losses += outlook.riding[firsts] - outlook.riding[stops]
        if free[firsts[-1] - 1] @ costs > 0:
            losses[-1] = np.inf  # or a study would be paid for without end
        k = int(losses.argmin())
        if losses[k] > slight and len(starts) <= MOST_PHASES:
            break
        for shares in (exploit, free):
            shares[firsts[k] : stops[k]] = shares[firsts[k] - 1]
    return course
