"""The options at a node of a solved lattice, and which of them its policy takes."""

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.model.arrays import Integers, Record, Records
from poisson_bandits.solvers.lattice.grid import BAD, FLOW, GOOD, NEXT, SECOND, TOTAL, UNRUNNABLE
from poisson_bandits.solvers.lattice.layout import COST, DUMMIES, KNOWN, SIZE, Lattice, position
from poisson_bandits.solvers.lattice.node import OPTION, above, best_against, scores_of
from poisson_bandits.solvers.lattice.tables import Tables
from poisson_bandits.solvers.scores import Scores

NONE = 0  # a dummy axis, which stands for: run the known payoff, or investigate nothing
_ROUNDING = 4e-15  # of a value


def scores_at_start(tables: Tables, noise: float) -> Scores:
    contest, top = tables.contest, len(tables.columns)
    options = np.zeros(top, OPTION)
    _list_options_at(tables.lattice, tables.lattice.shape[:top, SIZE] - 1, options)
    live = options[1 : top - 1]
    worths = (live["prospect"] - live["rate"] * tables.value).tolist()
    by_project = dict(zip(contest.contenders, worths, strict=True))
    return Scores.of(contest, by_project, contest.baseline + tables.value, noise)


@formula
def _value_with(lattice: Lattice, rank: int, nodes: Integers, a: int, node: int) -> float:
    nodes[a], original = max(node, 0), nodes[a]
    value: float = lattice.values[position(lattice.shape, rank, nodes)]
    nodes[a] = original
    return value


@formula
def _list_options(lattice: Lattice, rank: int, nodes: Integers, options: Records) -> int:
    axes, rate, count = lattice.axes, lattice.discount_rate, 1
    options[0].flow, options[0].price = rate * lattice.terms[rank, KNOWN], 0.0
    for a in range(DUMMIES, rank):
        node = nodes[a]
        if node:
            option = options[count]
            count += 1
            option.owner, option.price = a, rate * lattice.terms[a, COST]
            option.flow, option.rate = axes[a, FLOW, node], axes[a, TOTAL, node]
            option.prospect = (
                axes[a, GOOD, node] * lattice.values[position(lattice.shape, a, nodes)]
                + axes[a, BAD, node] * _value_with(lattice, rank, nodes, a, 0)
                + axes[a, NEXT, node] * _value_with(lattice, rank, nodes, a, node - 1)
                + axes[a, SECOND, node] * _value_with(lattice, rank, nodes, a, node - 2)
            )
            if not option.price:  # information never hurts, whatever the differences say
                options[0].price = -UNRUNNABLE
    return count


@formula
def _reaches(lattice: Lattice, run: Record, attend: Record, value: float) -> bool:
    running, _ = scores_of(run, value, lattice.entanglement)
    _, attending = scores_of(attend, value, lattice.entanglement)
    return running + attending >= lattice.discount_rate * value


@kernel
def _list_options_at(lattice: Lattice, nodes: Integers, options: Records) -> None:
    _list_options(lattice, len(nodes), nodes, options)


@formula
def choose(
    lattice: Lattice, rank: int, nodes: Integers, room: Records, running: int, attending: int
) -> tuple[int, int]:
    """The best axes to run and to investigate. The current ones win ties, then the earlier.

    Ties are judged by the values that choices give, not by their scores: rounding in the score of
    a fast project would excuse putting it off for ever. The node's options are left in the room.
    """
    options, known = room[: _list_options(lattice, rank, nodes, room)], lattice.terms[rank, KNOWN]
    value = lattice.values[position(lattice.shape, rank, nodes)]
    run, attend = best_against(options, above(value, known), lattice.entanglement)
    enough = value - _ROUNDING * (abs(value) + abs(known))
    for k in range(len(options) - 1, -1, -1):
        if k == attend or _reaches(lattice, options[run], options[k], enough):
            attend = k
            if options[k].owner == attending:
                break
    for k in range(len(options) - 1, -1, -1):
        if k == run or _reaches(lattice, options[k], options[attend], enough):
            run = k
            if options[k].owner == running:
                break
    return options[run].owner, options[attend].owner if lattice.entanglement < 1 else NONE
