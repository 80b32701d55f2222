"""How large a lattice is, and how large it may be."""

import bisect
import math
from collections.abc import Callable, Mapping

from poisson_bandits.formulas.contest import Contest
from poisson_bandits.solvers.lattice.layout import RING

BUDGET = 30_000_000  # states, for work that has no tolerance to meet
MOST_KEPT = 100_000_000  # states that are kept whole, for a policy: 0.8 GB
_MOST_STATES = 1_000_000_000  # some seconds of work
MOST_IN_MEMORY = 200_000_000  # 1.6 GB
_MOST_NODES = 2**20

Pinned = Mapping[int, int]
"""Axes that keep a node count of their own, whatever the resolution."""


def node_counts(contest: Contest, resolution: int, pinned: Pinned | None = None) -> list[int]:
    """The live nodes on each axis. A belief that silence does not move needs only one."""
    contenders = [contest.ranked[z] for z in contest.contenders]
    nodes = [1 if p.good_rate == p.bad_rate else resolution for p in contenders]
    for axis, count in (pinned or {}).items():
        nodes[axis] = count
    return nodes


def drifting_axes(contest: Contest) -> list[int]:
    return [axis for axis, count in enumerate(node_counts(contest, 0)) if not count]


def state_count(nodes: list[int]) -> int:
    """The number of states in all tables."""
    states = total = 1
    for count in nodes:
        states *= count + 1
        total += states
    return total


def states(contest: Contest, resolution: int) -> int:
    return state_count(node_counts(contest, resolution))


def fits(nodes: list[int], most_states: float = math.inf) -> bool:
    """Whether finding a lattice's value is within the limits of time and memory."""
    total = state_count(nodes)
    small = total <= min(most_states, _MOST_STATES) and max(nodes, default=0) <= _MOST_NODES
    if len(nodes) <= 2:  # only a few diagonals are kept
        return small
    dropped = math.prod(count + 1 for count in nodes[1:]) * max(nodes[0] - RING, 0)
    return small and total - dropped <= MOST_IN_MEMORY


def finest_within(
    contest: Contest, most_states: float = math.inf, pinned: Pinned | None = None
) -> int:
    """The highest resolution that fits and has no more than that many states."""
    return finest_that(lambda n: fits(node_counts(contest, n, pinned), most_states))


def finest_that(fitting: Callable[[int], bool]) -> int:
    return 1 + bisect.bisect(range(2, _MOST_NODES + 1), False, key=lambda n: not fitting(n))
