"""The closed forms over a whole grid, with no ``Problem`` a cell.

The kernel calls the formulas that the methods ``one_safe`` and ``two_risky`` call. It leaves every
other cell, valid or not, to ``solve``.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.records import PROJECT
from poisson_bandits.formulas.contest import contends, guarantee
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.model.checks import LARGEST
from poisson_bandits.model.odds import complement, logit
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import PAPER
from poisson_bandits.model.yardsticks import yardsticks
from poisson_bandits.progress import Report, in_threads
from poisson_bandits.solvers.one_safe import beside_known
from poisson_bandits.solvers.two_risky import best_plan, is_papers_case
from poisson_bandits.statics.cells import Axis

OUTPUTS = ("value", "error", "npv", "stake")
TERMS = PAPER

# A cell is a row of these for each project, and a last row of the settings.
_FIELDS = ("prior", "reward", "bad_reward", "good_rate", "bad_rate")
_COLUMNS = (*_FIELDS, "log_odds", "doubt", "needs_proof")
_ROW = np.dtype([(column, np.float64) for column in _COLUMNS])
_PRIOR, _REWARD, _BAD_REWARD, _GOOD_RATE, _BAD_RATE, _LOG_ODDS, _DOUBT = range(7)
_SETTINGS = ("discount_rate", "entanglement")
_CHUNK = 2**15
# An axis, where its values start, and the place in the cell to which they go.
_LINK = np.dtype([(name, np.int64) for name in ("axis", "start", "row", "column")], align=True)


class _Grid(NamedTuple):
    shape: Integers
    links: Records
    values: Floats
    largest: float


class _Room(NamedTuple):
    """One thread's own arrays. ``projects`` is a view of the cell's rows."""

    place: Integers
    cell: Floats
    projects: Records
    ranked: Records
    pair: Records


def closed_forms(
    problem: Problem, axes: Sequence[Axis], threads: int, report: Report
) -> Floats | None:
    """A row for each of ``OUTPUTS``, with NaN in the cells left. None if all would be left."""
    if not problem.terms <= TERMS or "npv" in problem.quoted:  # its flows move with the discount
        return None
    cell = np.zeros((len(problem.projects) + 1, len(_COLUMNS)))
    cell[:-1] = [[getattr(p, column) for column in _COLUMNS] for p in problem.projects]
    cell[-1, : len(_SETTINGS)] = [getattr(problem, setting) for setting in _SETTINGS]
    places = {setting: (len(cell) - 1, k) for k, setting in enumerate(_SETTINGS)}
    for z, name in enumerate(problem.names):
        places |= {f"{name}.{field}": (z, k) for k, field in enumerate(_FIELDS)}

    links, start = [], 0
    for a, axis in enumerate(axes):
        if axis.values.dtype.kind not in "fiu" or not places.keys() >= set(axis.keys):
            return None
        for key in axis.keys:
            links.append((a, start, *places[key]))
            cell[places[key]] = math.nan
        start += len(axis.values)
    for z, p in enumerate(problem.projects):
        swept = [np.isnan(cell[z, column]) for column in (_PRIOR, _GOOD_RATE, _BAD_RATE)]
        if p.known_and_silent and swept[0] and not all(swept):
            return None  # a new doubt must come with its rates
    shape = np.array([len(axis.values) for axis in axes])
    values = np.concatenate([axis.values for axis in axes], dtype=float)
    grid = _Grid(shape, np.array(links, _LINK), values, LARGEST)
    found = np.empty((len(OUTPUTS), size := int(shape.prod())))

    def fill(begin: int) -> None:
        index, own = np.array(np.unravel_index(begin, tuple(shape))), cell.copy()
        projects = own[:-1].view(_ROW).ravel()
        room = _Room(index, own, projects, np.zeros_like(projects), np.zeros(2, PROJECT))
        _fill(grid, room, found, begin, min(begin + _CHUNK, size))

    # The cells that are left may take far longer, so this never reports the work as done.
    in_threads(
        fill, range(0, size, _CHUNK), threads, lambda done: report(max(done - _CHUNK / size, 0))
    )
    return found


@kernel
def _fill(grid: _Grid, room: _Room, found: Floats, begin: int, end: int) -> None:
    shape, links, values, largest = grid
    index, cell, projects, ranked, pair = room
    for at in range(begin, end):
        for k in range(len(links)):
            z, column = links[k].row, links[k].column
            value = values[links[k].start + index[links[k].axis]]
            if column == _PRIOR and z < len(projects) and value != cell[z, _PRIOR]:
                cell[z, _LOG_ODDS] = log_odds = logit(value)
                cell[z, _DOUBT] = complement(value, log_odds)
            cell[z, column] = value
        value = error = stake = math.nan
        if _valid(cell, largest):
            value, error, stake = _solve(projects, ranked, pair, cell[-1, 0], cell[-1, 1])
        found[0, at], found[1, at], found[3, at] = value, error, stake
        found[2, at] = value / cell[-1, 0]
        for a in range(len(shape) - 1, -1, -1):
            index[a] += 1
            if index[a] < shape[a]:
                break
            index[a] = 0


@formula
def _valid(cell: Floats, largest: float) -> bool:
    valid: bool = 1 / largest <= cell[-1, 0] <= largest and 0 <= cell[-1, 1] <= 1
    for z in range(len(cell) - 1):
        valid &= 0 <= cell[z, _PRIOR] <= 1
        valid &= abs(cell[z, _REWARD]) <= largest and abs(cell[z, _BAD_REWARD]) <= largest
        valid &= 0 <= cell[z, _GOOD_RATE] <= largest and 0 <= cell[z, _BAD_RATE] <= largest
        valid &= cell[z, _PRIOR] == 1 or cell[z, _REWARD] >= cell[z, _BAD_REWARD]
    return valid


@formula
def _solve(
    projects: Records, ranked: Records, pair: Records, discount_rate: float, entanglement: float
) -> tuple[float, float, float]:
    """The value, its error and the stake; the first is NaN if no closed form applies."""
    for z in range(len(projects)):
        place = 0
        for other in range(len(projects)):
            gap = projects[other].reward - projects[z].reward
            gap = gap or projects[other].prior - projects[z].prior
            place += gap > 0 or (gap == 0 and other < z)
        ranked[place] = projects[z]
    baseline, stake, error = yardsticks(ranked)
    guaranteed, _ = guarantee(ranked, entanglement)
    contenders = high = low = 0
    for z in range(len(ranked)):
        if contends(ranked[z], entanglement, guaranteed):
            contenders, high, low = contenders + 1, low, z
    if contenders == 0:
        return baseline, error, stake
    if contenders == 1:
        value, more = beside_known(ranked[low], guaranteed, discount_rate, entanglement)
        return value, error + more, stake
    if (
        contenders > 2
        or entanglement > 0
        or not is_papers_case(ranked[high], ranked[low], guaranteed)
    ):
        return math.nan, error, stake
    for k, z in enumerate((high, low)):
        pair[k].log_odds = ranked[z].log_odds
        pair[k].prior, pair[k].doubt = ranked[z].prior, ranked[z].doubt
        pair[k].reward, pair[k].bad_reward = ranked[z].reward - baseline, guaranteed - baseline
        pair[k].good_rate, pair[k].bad_rate = ranked[z].good_rate, ranked[z].bad_rate
    return baseline + best_plan(pair, discount_rate, error)[0], error, stake
