"""One pass over a layer of the general lattice.

With S the set that is run, and I = prospect - rate * V for each axis, the value of keeping S solves

    r V = sum over S of (r m + alpha I) + (1 - alpha) (the largest I - r c above 0) + dV/dt,

and that of a state is the best such value, less the launch costs of getting there. The players in S
that cost something to launch are the state's mode. The others are chosen afresh at each node, with
the studies, by Newton's method as in ``node.best_choice``.
"""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import allocating_kernel, formula
from poisson_bandits.compiled.bits import bit_count, lowest_bit
from poisson_bandits.model.arrays import Floats, Integers, Record, Records
from poisson_bandits.solvers.lattice.node import OPTION, above, scores_of

STUDIES = 48
"""A choice has the set to run in its lower bits, and the set to investigate from this one on."""
MOST_AXES = 63 - STUDIES
RUN = (1 << STUDIES) - 1


class Terms(NamedTuple):
    entanglement: float
    weight: float
    """The value of a sum of 1."""
    run_slots: int
    study_slots: int
    costly: int
    runnable: int
    """Of the players that have no axis."""
    slack: float
    """By how much a plainer choice may fall short, and still be the one that is recorded.

    With 0, no choices are recorded.
    """


class Lattice(NamedTuple):
    """A lattice as kernels see it. A state's index counts its modes first, then its last axis.

    Attributes:
        values: A row for each layer, or for the latest three.
        choices: The same, or one empty row if they are not recorded.
    """

    nodes: Records
    sizes: Integers
    corners: Floats
    modes: Integers
    switches: Records
    layers: Records
    values: Floats
    choices: Integers
    terms: Terms


class _Menu(NamedTuple):
    """The choice in one state.

    Attributes:
        kept: The players that must be run.
        free: Those that may be, in the slots that are ``spare``.
        live: Those that can be investigated.
    """

    options: Records
    kept: int
    free: int
    spare: int
    live: int
    inflow: float
    leak: float


@formula
def _value_of(terms: Terms, menu: _Menu, choice: int) -> float:
    tied, gains, rate = terms.entanglement, menu.inflow, menu.leak
    run, attend = choice & RUN, choice >> STUDIES
    while run:
        option, run = menu.options[lowest_bit(run)], run & (run - 1)
        gains, rate = gains + option.flow + tied * option.prospect, rate + tied * option.rate
    while attend:
        option, attend = menu.options[lowest_bit(attend)], attend & (attend - 1)
        gains += (1.0 - tied) * (option.prospect - option.price)
        rate += (1.0 - tied) * option.rate
    return gains / rate


@formula
def _best_few(
    options: Records, among: int, slots: int, least: float, role: int, guess: float, tied: float
) -> int:
    """The players with the highest scores in a role, of those that score above the least."""
    chosen = 0
    while slots > 0:
        best, pick, left = least, 0, among & ~chosen
        while left:
            score = scores_of(options[lowest_bit(left)], guess, tied)[role]
            if score > best:
                best, pick = score, left & -left
            left &= left - 1
        chosen, slots = chosen | pick, slots - 1
    return chosen


@formula
def _best_choice(terms: Terms, menu: _Menu, choice: int) -> tuple[float, int]:
    """The value and the best choice, found by improving on the given one.

    Last, a higher guess favours less news, so that what could not matter is not investigated.
    """
    options, tied = menu.options, terms.entanglement
    least = -math.inf if terms.run_slots == 1 else 0.0
    value, margin = _value_of(terms, menu, choice), 0.0
    while True:
        guess = above(value, value) + margin
        other = menu.kept | _best_few(options, menu.free, menu.spare, least, 0, guess, tied)
        other |= _best_few(options, menu.live, terms.study_slots, 0.0, 1, guess, tied) << STUDIES
        better = value if other == choice else _value_of(terms, menu, other)
        if margin:
            return value, other if better >= value - margin else choice
        if better > value:
            value, choice = better, other
        elif terms.slack:
            margin = terms.slack
        else:
            return value, choice


@formula
def _weigh_corners(lattice: Lattice, at: Integers, first: int, room: Floats) -> int:
    """Average the corners over each outer axis from ``first`` on, each from the rows before.

    Returns the row that is left for a bad project on the last axis. The next is for a good one.
    """
    start, count = 0, len(lattice.corners)
    for a in range(len(at)):
        node, half = lattice.nodes[a, at[a]], count // 2
        for row in range(start, start + half if a >= first else 0):
            for k in range(room.shape[1]):
                room[row + count, k] = node.bad * room[row, k] + node.good * room[row + half, k]
        start, count = start + count, half
    return start


@formula
def _follow_links(node: Record, values: Floats, line: int, stride: int, prospects: Floats) -> None:
    """An outer axis's prospects along a whole line."""
    for i in range(len(prospects)):
        prospects[i] = 0.0
    for link in range(node.links):
        there, rate = values[line + node.steps[link] * stride :], node.rates[link]
        for i in range(len(prospects)):
            prospects[i] += rate * there[i]


@formula
def _next_line(at: Integers, sizes: Integers) -> int:
    """Count through the outer axes' nodes, and return the first axis that moved."""
    for a in range(len(at) - 1, -1, -1):
        at[a] = at[a] + 1 if at[a] + 1 < sizes[a] else 0
        if at[a]:
            return a
    return 0


@allocating_kernel
def sweep(lattice: Lattice, layer: int, passes: int, enough: float) -> float:
    """Pass over a layer until nothing changes by more than is enough. Returns the last change."""
    nodes, sizes, corners, modes, switches, _, values, choices, terms = lattice
    when, inner, count = lattice.layers[layer], len(sizes) - 1, len(modes)
    now, chosen = values[layer % len(values)], choices[layer % len(choices)]
    later, latest = values[(layer - 1) % len(values)], values[(layer - 2) % len(values)]
    length, players = sizes[inner] * count, corners.shape[1] - 1
    options, prospects = np.zeros(players, OPTION), np.zeros((inner, length))
    room, found, prices = (
        np.zeros((2 * len(corners), players + 1)),
        np.zeros(count),
        np.zeros(inner),
    )
    at, taken = np.zeros(inner, np.int64), np.zeros(count, np.int64)
    for row in range(len(corners)):
        for k in range(players + 1):
            room[row, k] = terms.weight * corners[row, k] * (k == players or when.paying >> k & 1)

    change = math.inf
    while passes > 0 and change > enough:
        passes, change, turned = passes - 1, 0.0, 0
        for line in range(0, len(now), length):
            row = _weigh_corners(lattice, at, turned, room)
            if_bad, if_good = room[row], room[row + 1]
            stride, outer_runnable, outer_live, outer_alone = length, terms.runnable, 0, 0
            for a in range(inner - 1, -1, -1):
                node = nodes[a, at[a]]
                _follow_links(node, now, line, stride, prospects[a])
                outer_runnable |= node.runnable << a
                outer_live |= (node.links > 0) << a
                outer_alone |= node.alone << a
                options[a].rate, prices[a], stride = node.rate, node.price, stride * sizes[a]

            for index in range(sizes[inner]):
                node, here = nodes[inner, index], line + index * count
                runnable = outer_runnable | node.runnable << inner
                live = outer_live | (node.links > 0) << inner if terms.entanglement < 1 else 0
                live = outer_alone | node.alone << inner or live
                free = runnable & ~terms.costly
                scale = node.bad * if_bad[players] + node.good * if_good[players]
                for k in range(players):
                    options[k].flow = node.bad * if_bad[k] + node.good * if_good[k]
                options[inner].rate, options[inner].price = node.rate, scale * node.price

                for m in range(count):
                    kept, state = modes[m], np.uint64(here + m)
                    if kept & ~runnable or (terms.run_slots == 1 and not kept | free):
                        found[m] = -math.inf
                        continue
                    total = 0.0
                    for link in range(node.links):
                        there = np.uint64(here + m + node.steps[link] * count)
                        total += node.rates[link] * now[there]
                    options[inner].prospect = total
                    for a in range(inner):
                        options[a].prospect = prospects[a, np.uint64(here + m - line)]
                        options[a].price = scale * prices[a]
                    inflow = when.next * later[state] + when.second * latest[state]
                    spare = terms.run_slots - bit_count(kept)
                    menu = _Menu(options, kept, free, spare, live, inflow, when.leak)
                    start = kept | taken[m] & (runnable | live << STUDIES)
                    if terms.run_slots == 1 and not start & RUN:
                        start |= free & -free
                    found[m], taken[m] = _best_choice(terms, menu, start)
                    if terms.slack:
                        chosen[state] = taken[m]

                for k in range(len(switches)):
                    switch = switches[k]
                    value = found[switch.to] - switch.price * scale
                    if terms.slack and value - found[switch.mode] > switch.inertia * terms.slack:
                        chosen[here + switch.mode] = chosen[here + switch.to]
                    found[switch.mode] = max(found[switch.mode], value)
                for m in range(count):
                    state = np.uint64(here + m)
                    change, now[state] = max(change, abs(found[m] - now[state])), found[m]
            turned = _next_line(at, sizes)
    return change
