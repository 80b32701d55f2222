"""An easier problem whose value is a proved upper bound, and which fits in memory at any size.

A project in the core keeps an axis of the two-point lattice, with its own nodes. Any other becomes
a source: its news is balanced at the faster rate, and it never turns out bad, so it has no state.
Each step only adds information or hope.

There is one table for each level of the known payoff, over the axes ranked above it. Good news from
a source whose reward is no level is split between the two levels around it, which again only
raises the value, since that is convex in the known payoff.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Floats, Integers, Record, Records
from poisson_bandits.solvers.lattice.grid import (
    BAD,
    FADING,
    FLOW,
    GOOD,
    NEXT,
    ROWS,
    SPENT,
    TOTAL,
    UNRUNNABLE,
    link_nodes,
)
from poisson_bandits.solvers.lattice.node import OPTION, best_choice

_CHUNK = 1 << 19  # states between two reports
_SMALL_TABLE = 1 / 32  # of the largest; a source's reward is a level if it costs no more
_UNVISITED = 1e-8
_LEAST_REACH = 0.1  # of a node's two steps, over which its bend is taken to count

# A link is a node of an axis, or a source: the rows of ``grid`` as columns, and the cost.
_COST = ROWS
# Columns of ``shape``, a row a level: its axis's size and node 0 link, and where its table starts.
_SIZE, _LINK, _START = range(3)
# Columns of the usage of a link, as sums over the discounted attention that it gets.
_WORTH, _AHEAD, _BEHIND = range(3)


class _Relaxed(NamedTuple):
    """The easier problem as kernels see it."""

    shape: Integers
    known: Floats
    """The payoff of each level."""
    links: Floats
    above: Integers
    """The upper of the two levels to which each source leads."""
    values: Floats
    discount_rate: float
    entanglement: float


class _Cursor(NamedTuple):
    """One state: each axis's node, its position in each level's table, and room for its options."""

    nodes: Integers
    places: Integers
    options: Records


class Relaxation:
    """``core`` gives, for contenders by rank, the attention at each node from the prior on."""

    def __init__(self, contest: Contest, core: Mapping[int, Floats]) -> None:
        self.contest, self.core = contest, core
        projects, rate = contest.picture.projects, contest.discount_rate
        good, [payoffs] = projects["prior"], contest.picture.payoffs(contest.picture.start())
        payoffs[projects["needs_proof"]] = -math.inf
        hazards = good * np.maximum(projects["good_rate"], projects["bad_rate"])
        hazards = np.where(projects["needs_proof"], hazards.clip(0, projects["good_rate"]), hazards)

        outside = np.array([z for z in contest.contenders if z not in core], np.int64)
        floor = payoffs[outside].max(initial=contest.floor)
        outside = outside[projects["reward"][outside] > floor]
        kept = _undominated(hazards[outside], -projects["attention_cost"][outside])
        kept &= contest.entanglement < 1
        if contest.entanglement:
            kept |= _undominated(hazards[outside], payoffs[outside])
        self.sources = sources = outside[kept]

        largest = math.prod(len(spent) + 1 for spent in core.values())
        self.levels, states = [], 1
        for z in sorted({*core, *sources.tolist()}):
            if z in core or states <= max(_SMALL_TABLE * largest, 1):
                self.levels.append(z)
                states *= len(core.get(z, ())) + 1
        known = np.append(projects["reward"][self.levels].clip(floor), floor)
        sizes = [len(core.get(z, ())) + 1 for z in self.levels]
        shape = np.ones((len(known), 3), np.int64)
        shape[:-1, _SIZE] = sizes
        self._table_sizes = np.cumprod([1, *sizes])
        shape[:, _LINK] = 2 * len(sources) + np.cumsum([0, *sizes])
        shape[:, _START] = np.cumsum(self._table_sizes) - self._table_sizes
        self.states = int(self._table_sizes.sum())

        links = np.zeros((shape[-1, _LINK], ROWS + 1))
        for z, first in zip(self.levels, shape[:, _LINK], strict=False):
            if z in core:
                axis = np.zeros((ROWS, len(core[z]) + 1))
                axis[SPENT, 1:] = core[z][::-1]
                _link(axis, projects, z, rate)
                links[first : first + axis.shape[1], :ROWS] = axis.T
                links[first : first + axis.shape[1], _COST] = rate * projects["attention_cost"][z]

        # A source has two links. The first is for the table of its lower level, where the news
        # that leads to that level changes nothing.
        above = np.searchsorted(self.levels, sources, side="right") - 1
        rise, step = projects["reward"][sources] - known[above + 1], known[above] - known[above + 1]
        upward = hazards[sources] * np.divide(rise, step, out=np.ones_like(rise), where=step > 0)
        pairs = links[: 2 * len(sources)].reshape(len(sources), 2, ROWS + 1)
        pairs[..., FLOW] = (rate * payoffs[sources, None]).clip(UNRUNNABLE)
        pairs[..., _COST] = rate * projects["attention_cost"][sources, None]
        pairs[..., GOOD] = upward[:, None]
        pairs[:, 1, BAD] = hazards[sources] - upward
        pairs[..., TOTAL] = pairs[..., GOOD] + pairs[..., BAD]
        self._lattice = _Relaxed(
            shape, known, links, above, np.zeros(self.states), rate, contest.entanglement
        )

    def solve(self) -> Iterator[float]:
        """Fill the tables, yielding the fraction done."""
        cursor, done = self._cursor(), 0
        for level, size in enumerate(self._table_sizes.tolist()):
            for begin in range(0, size, _CHUNK):
                end = min(begin + _CHUNK, size)
                _sweep(self._lattice, cursor, level, begin, end)
                done += end - begin
                yield done / self.states

    @property
    def value(self) -> float:
        """The bound once solved, measured from the baseline, with an allowance for rounding."""
        contest, links, values = self.contest, self._lattice.links, self._lattice.values
        # Rounding in a fast option's worth can hide a slow option that is slightly better.
        stiffness = links[:, TOTAL].max(initial=0.0) / contest.discount_rate
        return float(values[-1] + 10 * contest.rounding + 1e-15 * stiffness * contest.stake)

    def excesses(self) -> tuple[dict[int, Floats], dict[int, float]]:
        """Where the solved relaxation profits from being one, along its own best policy.

        For the core, an estimate of what the step from each node adds to the value. For each
        source, the worth of all the attention that it gets.
        """
        shape, links = self._lattice.shape, self._lattice.links
        usage = np.zeros((len(links), 3))
        axes = self.contest.picture.projects[self.levels]
        rises = axes["bad_rate"] > axes["good_rate"]
        _follow(self._lattice, self._cursor(), rises, np.zeros(self.states, np.float32), usage)
        steps = {}
        for z, (size, first, _) in zip(self.levels, shape, strict=False):
            if z in self.core:
                nodes, project = slice(first + size - 1, first, -1), self.contest.ranked[z]
                fading = links[nodes, FADING]
                gaps = -np.diff(fading, prepend=1.0, append=0.0).clip(max=-1e-100)
                behind, ahead = gaps[:-1], gaps[1:]
                bend = usage[nodes, _AHEAD] / ahead + usage[nodes, _BEHIND] / behind
                speed = abs(project.good_rate - project.bad_rate) * fading * (1 - fading)
                # A long shot's value bends near its prior, not evenly on the way to certainty.
                steps[z] = speed * bend.clip(0) * (ahead / (ahead + behind)).clip(_LEAST_REACH)
        worths = usage[: 2 * len(self.sources), _WORTH].reshape(-1, 2).sum(axis=1)
        return steps, dict(zip(self.sources.tolist(), worths.tolist(), strict=True))

    def _cursor(self) -> _Cursor:
        room = len(self.levels) + len(self.sources) + 1
        return _Cursor(np.zeros(room, np.int64), np.zeros(room, np.int64), np.zeros(room, OPTION))


def _undominated(first: Floats, second: Floats) -> np.ndarray:
    """Which of the ranked sources no earlier one matches in both respects."""
    matched = (first >= first[:, None]) & (second >= second[:, None])
    undominated: np.ndarray = np.tril(matched, -1).sum(axis=1) == 0
    return undominated


@kernel
def _link(axis: Floats, projects: Records, z: int, discount_rate: float) -> None:
    link_nodes(axis, axis.shape[1] - 1, projects[z], discount_rate, False)


@formula
def _seek(shape: Integers, cursor: _Cursor, level: int, index: int) -> None:
    nodes, places = cursor.nodes, cursor.places
    for a in range(level, 0, -1):
        places[a] = shape[a, _START] + index
        index, nodes[a - 1] = divmod(index, shape[a - 1, _SIZE])


@formula
def _offer(option: Record, owner: int, links: Floats, link: int, prospect: float) -> None:
    option.flow, option.prospect, option.owner = links[link, FLOW], prospect, owner
    option.rate, option.price = links[link, TOTAL], links[link, _COST]


@formula
def _list_options(lattice: _Relaxed, cursor: _Cursor, level: int) -> int:
    """An axis owns its option, and a source's owner is below 0."""
    shape, known, links, above, values, discount_rate, _ = lattice
    nodes, places, options = cursor
    options[0].flow = discount_rate * known[level]
    count, here, stride = 1, places[level], 1
    for a in range(level - 1, -1, -1):
        node = nodes[a]
        if node:
            link = shape[a, _LINK] + node
            prospect = (
                links[link, GOOD] * values[places[a]]
                + links[link, BAD] * values[here - node * stride]
                + links[link, NEXT] * values[here - stride]
            )
            _offer(options[count], a, links, link, prospect)
            count += 1
        stride *= shape[a, _SIZE]
    for source in range(len(above)):
        a = above[source]
        if a >= level:
            break
        link = 2 * source + (a + 1 < level)
        prospect = links[link, GOOD] * values[places[a]] + links[link, BAD] * values[places[a + 1]]
        _offer(options[count], -1 - link, links, link, prospect)
        count += 1
    return count


@kernel
def _sweep(lattice: _Relaxed, cursor: _Cursor, level: int, begin: int, end: int) -> None:
    shape, values = lattice.shape, lattice.values
    nodes, places, options = cursor
    _seek(shape, cursor, level, begin)
    run = attend = 0
    for _ in range(begin, end):
        count = _list_options(lattice, cursor, level)
        run = run if run < count and options[run].flow > UNRUNNABLE else 0
        attend = min(attend, count - 1)
        floor = lattice.known[level]
        values[places[level]], run, attend = best_choice(
            lattice, options[:count], floor, run, attend
        )
        for a in range(level - 1, -1, -1):
            places[a + 1] += 1
            nodes[a] += 1
            if nodes[a] < shape[a, _SIZE]:
                break
            nodes[a] = 0


@kernel
def _follow(
    lattice: _Relaxed, cursor: _Cursor, rises: np.ndarray, masses: np.ndarray, usage: Floats
) -> None:
    """Carry the discounted probability of each state forward from the start."""
    shape, _, links, above, values, discount_rate, tied = lattice
    nodes, places, options = cursor
    masses[-1], level = 1.0, len(shape) - 1
    for here in range(len(values) - 1, 0, -1):
        level -= here < shape[level, _START]
        if masses[here] < _UNVISITED:
            continue
        _seek(shape, cursor, level, here - shape[level, _START])
        count = _list_options(lattice, cursor, level)
        value, run, attend = best_choice(lattice, options[:count], lattice.known[level], 0, 0)
        rate = discount_rate + tied * options[run].rate + (1.0 - tied) * options[attend].rate
        for k, share in ((run, tied), (attend, 1.0 - tied)):
            if k == 0:
                continue
            attention, a = share * masses[here] / rate, options[k].owner
            if a < 0:
                link = -1 - a
                good, bad = places[above[link // 2]], places[above[link // 2] + 1]
            else:
                link, stride = shape[a, _LINK] + nodes[a], 1
                for later in range(a + 1, level):
                    stride *= shape[later, _SIZE]
                good, bad = places[a], here - nodes[a] * stride
                masses[here - stride] += attention * links[link, NEXT]
                limit, opposite = (good, bad) if rises[a] else (bad, good)
                ahead = here - stride if nodes[a] > 1 else limit
                behind = here + stride if nodes[a] + 1 < shape[a, _SIZE] else opposite
                usage[link, _AHEAD] += attention * (values[ahead] - value)
                usage[link, _BEHIND] += attention * (values[behind] - value)
            masses[good] += attention * links[link, GOOD]
            masses[bad] += attention * links[link, BAD]
            usage[link, _WORTH] += attention * (options[k].prospect - options[k].rate * value)
