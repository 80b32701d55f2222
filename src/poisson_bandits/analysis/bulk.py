"""The closed forms over a whole grid, with no ``Problem`` a cell.

The kernel sizes a cell up as ``model.arrays.Arrays`` does, and calls the formulas that the methods
``one_safe`` and ``two_risky`` call. It leaves every other cell, valid or not, to ``solve``.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from poisson_bandits.analysis.cells import Axis
from poisson_bandits.compiled import formula, kernel
from poisson_bandits.formulas.one_safe import optimal_gain
from poisson_bandits.model.arrays import PROJECT, Floats, Integers, Records
from poisson_bandits.model.checks import LARGEST
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import logit
from poisson_bandits.progress import Report
from poisson_bandits.solvers.two_risky import best_plan

OUTPUTS = ("value", "error", "npv", "stake")

# A cell is a row of these for each project, and a last row of the settings.
_FIELDS = ("prior", "reward", "bad_reward", "good_rate", "bad_rate")
_COLUMNS = (*_FIELDS, "log_odds", "doubt")
_PRIOR, _REWARD, _BAD_REWARD, _GOOD_RATE, _BAD_RATE, _LOG_ODDS, _DOUBT = range(7)
_SETTINGS = ("discount_rate", "entanglement")
_CHUNK = 2**15

formula(logit)


def closed_forms(
    problem: Problem, axes: Sequence[Axis], threads: int, report: Report
) -> Floats | None:
    """A row for each of ``OUTPUTS``, with NaN in the cells left. None if all would be left."""
    if any(p.attention_cost or p.needs_proof for p in problem.projects):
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
    shape = np.array([len(axis.values) for axis in axes])
    grid = shape, np.array(links), np.concatenate([axis.values for axis in axes], dtype=float)
    found = np.empty((len(OUTPUTS), size := int(shape.prod())))

    def fill(begin: int) -> None:
        index = np.array(np.unravel_index(begin, tuple(shape)))
        scratch = cell.copy(), np.arange(len(cell) - 1), np.zeros(2, PROJECT)
        _fill(*grid, index, *scratch, found, begin, min(begin + _CHUNK, size))

    with ThreadPoolExecutor(threads) as pool:
        try:
            for chunk, _ in enumerate(pool.map(fill, range(0, size, _CHUNK))):
                report(chunk * _CHUNK / size)
        finally:
            pool.shutdown(cancel_futures=True)
    return found


@kernel
def _fill(
    shape: Integers,
    links: Integers,
    values: Floats,
    index: Integers,
    cell: Floats,
    order: Integers,
    pair: Records,
    found: Floats,
    begin: int,
    end: int,
) -> None:
    """A link is an axis, where its values start, and the row and column that they go to."""
    for at in range(begin, end):
        for k in range(len(links)):
            z, column = links[k, 2], links[k, 3]
            value = values[links[k, 1] + index[links[k, 0]]]
            if column == _PRIOR and z < len(order) and value != cell[z, _PRIOR]:
                cell[z, _LOG_ODDS] = log_odds = logit(value)
                cell[z, _DOUBT] = 1 - value if value < 0.99 else value * math.exp(-log_odds)
            cell[z, column] = value
        value = error = stake = math.nan
        if _valid(cell):
            value, error, stake = _solve(cell, order, pair)
        found[0, at], found[1, at], found[3, at] = value, error, stake
        found[2, at] = value / cell[-1, 0]
        for a in range(len(shape) - 1, -1, -1):
            index[a] += 1
            if index[a] < shape[a]:
                break
            index[a] = 0


@formula
def _valid(cell: Floats) -> bool:
    valid: bool = 1 / LARGEST <= cell[-1, 0] <= LARGEST and 0 <= cell[-1, 1] <= 1
    for z in range(len(cell) - 1):
        valid &= 0 <= cell[z, _PRIOR] <= 1
        valid &= abs(cell[z, _REWARD]) <= LARGEST and abs(cell[z, _BAD_REWARD]) <= LARGEST
        valid &= 0 <= cell[z, _GOOD_RATE] <= LARGEST and 0 <= cell[z, _BAD_RATE] <= LARGEST
        valid &= cell[z, _PRIOR] == 1 or cell[z, _REWARD] >= cell[z, _BAD_REWARD]
    return valid


@formula
def _rank(cell: Floats, z: int) -> tuple[float, float, float, float]:
    return cell[z, _REWARD], cell[z, _LOG_ODDS], cell[z, _GOOD_RATE], cell[z, _BAD_RATE]


@formula
def _learnable(cell: Floats, z: int) -> bool:
    in_doubt = math.isfinite(cell[z, _LOG_ODDS]) and cell[z, _REWARD] != cell[z, _BAD_REWARD]
    return bool(in_doubt and cell[z, _GOOD_RATE] + cell[z, _BAD_RATE] > 0)


@formula
def _expected_excess(cell: Floats, order: Integers, favourite: int, level: float) -> float:
    worst = -math.inf
    for z in order:
        if z != favourite:
            worst = max(worst, cell[z, _REWARD if cell[z, _LOG_ODDS] == math.inf else _BAD_REWARD])
    excess, all_bad = 0.0, 1.0
    for z in order:
        if z != favourite and cell[z, _REWARD] > max(worst, level):
            excess += all_bad * cell[z, _PRIOR] * (cell[z, _REWARD] - level)
            all_bad *= cell[z, _DOUBT]
    return excess + all_bad * max(worst - level, 0.0)


@formula
def _solve(cell: Floats, order: Integers, pair: Records) -> tuple[float, float, float]:
    """The value, its error and the stake; the first is NaN if no closed form applies."""
    for k in range(1, len(order)):
        while k and _rank(cell, order[k]) > _rank(cell, order[k - 1]):
            order[k], order[k - 1] = order[k - 1], order[k]
            k -= 1
    favourite, baseline, safe, size = 0, -math.inf, -math.inf, 0.0
    for z in order:
        good, bad = cell[z, _PRIOR] * cell[z, _REWARD], cell[z, _DOUBT] * cell[z, _BAD_REWARD]
        if good + bad > baseline:
            favourite, baseline, size = z, good + bad, 0.0
        if good + bad == baseline:
            size = max(size, abs(good) + abs(bad))
        safe = max(safe, cell[z, _BAD_REWARD] if _learnable(cell, z) else good + bad)
    stake = 0.0
    for chance, payoff in ((_PRIOR, _REWARD), (_DOUBT, _BAD_REWARD)):
        excess = _expected_excess(cell, order, favourite, cell[favourite, payoff])
        stake += cell[favourite, chance] * excess
    error = 1e-13 * (size + stake) if stake else 0.0

    contenders = high = low = 0
    for z in order:
        if _learnable(cell, z) and cell[z, _REWARD] > safe:
            contenders, high, low = contenders + 1, low, z
    discount_rate, entanglement = cell[-1, 0], cell[-1, 1]
    if contenders == 0 or (contenders == 1 and cell[low, _BAD_REWARD] >= safe):
        return baseline, error, stake
    if contenders == 1:
        gain = optimal_gain(
            cell[low, _LOG_ODDS],
            cell[low, _REWARD] - safe,
            safe - cell[low, _BAD_REWARD],
            cell[low, _GOOD_RATE],
            cell[low, _BAD_RATE],
            discount_rate,
            entanglement,
        )
        return safe + gain, error + 1e-15 * abs(safe), stake
    if (
        contenders > 2
        or entanglement > 0
        or _kind_of_news(cell, high) != _kind_of_news(cell, low)
        or not cell[high, _BAD_REWARD] == cell[low, _BAD_REWARD] == safe
    ):
        return math.nan, error, stake
    for k, z in enumerate((high, low)):
        pair[k].log_odds = cell[z, _LOG_ODDS]
        pair[k].reward, pair[k].bad_reward = cell[z, _REWARD] - baseline, safe - baseline
        pair[k].good_rate, pair[k].bad_rate = cell[z, _GOOD_RATE], cell[z, _BAD_RATE]
    return baseline + best_plan(pair, discount_rate, 1e-2 * error)[0], error, stake


@formula
def _kind_of_news(cell: Floats, z: int) -> float:
    return float(np.sign(cell[z, _GOOD_RATE] - cell[z, _BAD_RATE]))
