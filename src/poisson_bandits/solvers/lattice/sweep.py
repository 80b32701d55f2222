"""The backward pass: ``node.best_choice`` for eight states of a diagonal at once."""

from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import allocating_kernel, formula
from poisson_bandits.compiled.lanes import (
    WIDTH,
    Lanes,
    any_greater,
    if_greater,
    load,
    spread,
    store,
)
from poisson_bandits.model.arrays import Floats
from poisson_bandits.solvers.lattice.grid import BAD, FLOW, GOOD, NEXT, SECOND, TOTAL
from poisson_bandits.solvers.lattice.layout import (
    COST,
    DIAGONALS,
    KNOWN,
    SIZE,
    START,
    Lattice,
    lane_range,
    position,
    slot_of,
)
from poisson_bandits.solvers.lattice.node import above

# Rows of the workspace after the row axis's own weights, which are mirrored, since that axis runs
# backwards along a diagonal. They hold the values after news on the plane's two axes.
_LANE_GOOD, _LANE_BAD, _ROW_BAD = TOTAL + 1, TOTAL + 2, TOTAL + 3
# Further columns for an outer axis: its value after good news, its cost, and eight lanes of A.
_OUTER_GOOD, _OUTER_COST, _OUTER_PROSPECT = TOTAL + 1, TOTAL + 2, WIDTH


class _Option(NamedTuple):
    """One axis in eight states. Its I is ``prospect - rate * V``."""

    flow: Lanes
    prospect: Lanes
    rate: Lanes
    price: float


class _Options(NamedTuple):
    """The known flow, the live outer axes, and the two axes of the plane."""

    known: float
    outer: Floats
    live: int
    row: _Option
    lane: _Option


class _Choice(NamedTuple):
    """The best so far in one role, with its parts of V's numerator and denominator."""

    score: Lanes
    numerator: Lanes
    denominator: Lanes


@formula
def _better(best: _Choice, numerator: Lanes, denominator: Lanes, guess: Lanes) -> _Choice:
    score = numerator - denominator * guess
    return _Choice(
        if_greater(score, best.score, score, best.score),
        if_greater(score, best.score, numerator, best.numerator),
        if_greater(score, best.score, denominator, best.denominator),
    )


@formula
def _consider(
    run: _Choice, attend: _Choice, option: _Option, guess: Lanes, tied: float
) -> tuple[_Choice, _Choice]:
    return (
        _better(run, option.flow + tied * option.prospect, tied * option.rate, guess),
        _better(attend, option.prospect - option.price, option.rate, guess),
    )


@formula
def _best_choices(options: _Options, guess: Lanes, tied: float) -> tuple[_Choice, _Choice]:
    """What to run and what to investigate, were the value equal to the guess."""
    zero, known, outer = spread(0.0), spread(options.known), options.outer
    run, attend = _Choice(known, known, zero), _Choice(zero, zero, zero)
    for k in range(options.live):
        prospect = load(outer, 2 * WIDTH * k + _OUTER_PROSPECT)
        option = _Option(outer[k, FLOW], prospect, outer[k, TOTAL], outer[k, _OUTER_COST])
        run, attend = _consider(run, attend, option, guess, tied)
    run, attend = _consider(run, attend, options.row, guess, tied)
    return _consider(run, attend, options.lane, guess, tied)


@formula
def _prospect(
    weights: Floats, at: int, row: int, good: Lanes, bad: Lanes, nearer: Lanes, further: Lanes
) -> Lanes:
    """A for one of the plane's axes. The newest values come last, to shorten the wait for them."""
    news = load(weights, at + GOOD * row) * good + load(weights, at + BAD * row) * bad
    news = news + load(weights, at + SECOND * row) * further
    return news + load(weights, at + NEXT * row) * nearer


@allocating_kernel
def sweep(lattice: Lattice, rank: int, begin: int, end: int) -> None:
    """Solve diagonals ``begin`` to ``end`` of one table, counted through all its planes."""
    axes, shape, terms, values, discount_rate, entanglement = lattice
    row_axis, lane_axis = rank - 2, rank - 1
    rows, lanes = shape[row_axis, SIZE], shape[lane_axis, SIZE]
    diagonals, length = rows + lanes - 1, axes.shape[2]
    lane_weights = lane_axis * axes.shape[1] * length
    known, free = discount_rate * terms[rank, KNOWN], 1.0 - entanglement
    floor = terms[rank, KNOWN]
    row_cost = discount_rate * terms[row_axis, COST]
    lane_cost = discount_rate * terms[lane_axis, COST]

    work = np.zeros((_ROW_BAD + 1, length))
    outer = np.zeros((rank, 2 * WIDTH))
    back = np.zeros((rank, 3), np.int64)  # how far back an outer axis's three successors are kept
    nodes = np.zeros(rank, np.int64)
    for weight in range(TOTAL + 1):
        for row in range(rows):
            work[weight, rows - 1 - row] = axes[row_axis, weight, row]

    for plane in range(begin // diagonals, (end - 1) // diagonals + 1):
        rest = plane
        for a in range(row_axis - 1, -1, -1):
            rest, nodes[a] = divmod(rest, shape[a, SIZE])
        live, stride, start = 0, rows * lanes, shape[rank, START]
        for a in range(row_axis - 1, -1, -1):
            node = nodes[a]
            if node > 0:
                for weight in range(TOTAL + 1):
                    outer[live, weight] = axes[a, weight, node]
                outer[live, _OUTER_GOOD] = outer[live, GOOD] * values[position(shape, a, nodes)]
                outer[live, _OUTER_COST] = discount_rate * terms[a, COST]
                slot = slot_of(shape, rank, a, node)
                start += slot * stride
                back[live, 0] = slot * stride
                back[live, 1] = (slot - slot_of(shape, rank, a, node - 1)) * stride
                back[live, 2] = (slot - slot_of(shape, rank, a, max(node - 2, 0))) * stride
                live += 1
            stride *= shape[a, SIZE]
        row_good = values[position(shape, row_axis, nodes)]
        for row in range(rows):
            nodes[row_axis] = row
            work[_LANE_GOOD, rows - 1 - row] = values[position(shape, lane_axis, nodes)]

        for diagonal in range(min(diagonals, end - plane * diagonals)):
            here = start + shape[rank, DIAGONALS + diagonal]
            previous = start + shape[rank, DIAGONALS + diagonal - 1]
            earlier = start + shape[rank, DIAGONALS + diagonal - 2]
            first, stop = lane_range(diagonal, rows, lanes)
            if plane * diagonals + diagonal < begin:
                stop = first
            for lane in range(first, stop, WIDTH):
                mirrored = rows - 1 - diagonal + lane
                lane_next, row_next = (
                    load(values, previous + lane - 1),
                    load(values, previous + lane),
                )
                at = lane_weights + lane
                lane_prospect = _prospect(
                    axes,
                    at,
                    length,
                    load(work, _LANE_GOOD * length + mirrored),
                    load(work, _LANE_BAD * length + mirrored),
                    lane_next,
                    load(values, earlier + lane - 2),
                )
                row_prospect = _prospect(
                    work,
                    mirrored,
                    length,
                    row_good,
                    load(work, _ROW_BAD * length + lane),
                    row_next,
                    load(values, earlier + lane),
                )
                lane_option = _Option(
                    load(axes, at + FLOW * length),
                    lane_prospect,
                    load(axes, at + TOTAL * length),
                    lane_cost,
                )
                row_option = _Option(
                    load(work, mirrored + FLOW * length),
                    row_prospect,
                    load(work, mirrored + TOTAL * length),
                    row_cost,
                )
                for k in range(live):
                    prospect = (
                        outer[k, _OUTER_GOOD]
                        + outer[k, BAD] * load(values, here + lane - back[k, 0])
                        + outer[k, NEXT] * load(values, here + lane - back[k, 1])
                        + outer[k, SECOND] * load(values, here + lane - back[k, 2])
                    )
                    store(outer, 2 * WIDTH * k + _OUTER_PROSPECT, prospect, WIDTH)

                options = _Options(known, outer, live, row_option, lane_option)
                value = guess = lane_next + row_next - load(values, earlier + lane - 1)
                guessed = True
                while True:
                    run, attend = _best_choices(options, guess, entanglement)
                    ratio = (run.numerator + free * attend.numerator) / (
                        discount_rate + run.denominator + free * attend.denominator
                    )
                    if not (guessed or any_greater(ratio, value, stop - lane)):
                        break
                    # Rounding can make a later choice worse, so keep the best value seen.
                    value = ratio if guessed else if_greater(ratio, value, ratio, value)
                    guess, guessed = above(value, floor), False
                    run, attend = _best_choices(options, guess, entanglement)
                    gain = run.score + free * attend.score
                    if not any_greater(gain, discount_rate * guess, stop - lane):
                        break
                store(values, here + lane, value, stop - lane)

            if diagonal < rows:
                work[_LANE_BAD, rows - 1 - diagonal] = values[here]
            if diagonal < lanes:
                work[_ROW_BAD, diagonal] = values[here + diagonal]
