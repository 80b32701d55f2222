"""``two_way_map``: the best first move as any two inputs vary, with the others held."""

import contextlib
import functools
import itertools
import math
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from poisson_bandits.advice.changes import Variations
from poisson_bandits.advice.inputs import Input, between, inputs, ranged
from poisson_bandits.advice.judge import Judge, Ruling
from poisson_bandits.model.arrays import Floats, Integers
from poisson_bandits.model.checks import InputError, count
from poisson_bandits.model.forms import fills
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.ranges import Range, checked_ranges
from poisson_bandits.model.result import Result, as_data, flat
from poisson_bandits.policies.action import Move
from poisson_bandits.progress import Progress, Report, in_threads, tracking
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solved

MAX_SIZE = 1025
REFUSED, _UNKNOWN = -1, -2
_FIRST_CELLS = 16  # a side; a region that misses all their corners is not seen
_REACH = 0.5  # of an input's scale, each way
_BEYOND = 1.5  # times the distance to a break-even
_BATCH = 16

Side = str | tuple[str, float, float]


@dataclass(frozen=True, eq=False)
class TwoWayMap(Result):
    """Entry ``[i, j]`` of ``best`` is for ``x_values[i]`` and ``y_values[j]``.

    Attributes:
        x: The first input, with its ``key`` and its present ``value``.
        y: The second.
        moves: Today's move, and then the others that are the best somewhere, the commonest first.
        best: The place in ``moves`` of the best move, or -1 where the model refuses the two values.
            A tie goes to today's move.
        rough: Whether some cells were too large to solve whole.
    """

    in_prose = True

    problem: Problem = field(repr=False)
    x: Input
    y: Input
    x_values: Floats = field(repr=False)
    y_values: Floats = field(repr=False)
    moves: tuple[Move, ...]
    best: Integers = field(repr=False)
    rough: bool

    def table(self) -> list[dict[str, Any]]:
        """A row for each cell. Where the model refuses it, the move is None."""
        names = [*(flat(move._asdict()) for move in self.moves), dict.fromkeys(Move._fields)]
        cells = itertools.product(self.x_values.tolist(), self.y_values.tolist())
        return [
            {self.x.key: x, self.y.key: y, **names[k]}
            for (x, y), k in zip(cells, self.best.ravel().tolist(), strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        sides = {"x": (self.x, self.x_values), "y": (self.y, self.y_values)}
        return {
            name: {"input": entry.key, "now": entry.value, "values": values.tolist()}
            for name, (entry, values) in sides.items()
        } | {"moves": as_data(self.moves), "best": self.best.tolist(), "rough": self.rough}


def two_way_map(
    problem: Problem | Solution,
    x: Side,
    y: Side,
    *,
    size: int = 65,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> TwoWayMap:
    """Find the best first move over a grid of two inputs. A solution saves solving again.

    A coarse grid is solved first. Its cells are then halved wherever their corners disagree.

    Args:
        problem: The problem, or its solution.
        x: A key of ``Problem.replace``, such as ``"A.prior"``, or a key with a low and a high. By
            default it spans its range, or with none, its present value and its break-evens.
        y: The same for the other input.
        size: The number of values of each.
        executor: Where to solve the cells, as in ``sweep``; by default on threads here.
        threads: By default, one a core. The result does not depend on it.
        progress: As for ``solve``.
    """
    size = count(size, "size", low=2, high=MAX_SIZE)
    solution = solved(problem, threads=threads, progress=progress)
    problem, judge = solution.problem, Judge.of(solution)
    (x_input, x_ends), (y_input, y_ends) = _side(solution, x), _side(solution, y)
    _check_distinct(x_input, y_input)
    xs, ys = np.linspace(*x_ends, size), np.linspace(*y_ends, size)
    work = functools.partial(_rulings, problem, judge, (x_input.key, y_input.key))

    best, places = np.full((size, size), _UNKNOWN), {None: REFUSED, judge.moves[0]: 0}
    rough, rounds = False, max(math.ceil(math.log2((size - 1) / _FIRST_CELLS)), 0) + 1
    with tracking(progress, "Mapping") as report:
        for lap in range(rounds):
            lines = np.unique(np.linspace(0, size - 1, (_FIRST_CELLS << lap) + 1).round()).astype(
                int
            )
            rows, columns = (lines[k] for k in np.nonzero(best[np.ix_(lines, lines)] == _UNKNOWN))
            cells = np.column_stack([xs[rows], ys[columns]])
            batches = [cells[k : k + _BATCH] for k in range(0, len(cells), _BATCH)]
            part = functools.partial(_report_part, report, lap, rounds)
            found = in_threads(work, batches, threads, part, executor)
            rulings = list(itertools.chain.from_iterable(found))
            rough |= any(ruling and not ruling.whole for ruling in rulings)
            moves = (ruling.best if ruling else None for ruling in rulings)
            best[rows, columns] = [places.setdefault(move, len(places) - 1) for move in moves]
            _fill(best, lines.tolist())
        report(1.0)

    seen = [move for move in places if move]
    order = sorted(range(len(seen)), key=lambda k: (k > 0, -np.count_nonzero(best == k)))
    best = np.append(np.argsort(order), REFUSED)[best]
    return TwoWayMap(problem, x_input, y_input, xs, ys, tuple(seen[k] for k in order), best, rough)


def _report_part(report: Report, lap: int, rounds: int, done: float) -> None:
    report((lap + done) / rounds)


def _side(solution: Solution, side: Side) -> tuple[Input, Range]:
    problem = solution.problem
    key, *ends = side if isinstance(side, tuple | list) and side else [side]
    found = checked_ranges(problem, {key: ends or (0.0, 0.0)})
    if len(found) != 1 or not math.isfinite(problem.get(name := next(iter(found)))):
        raise InputError(f"{key} is not one number in this problem. Name one, and give it a value.")
    low, high = found[name] if ends else _span(solution, name)
    if low == high:
        raise InputError(f"{key} needs a low and a higher high to be mapped. Give both.")
    return between(problem, name, low, high), (low, high)


def _span(solution: Solution, key: str) -> Range:
    if entry := ranged(solution.problem).get(key):
        return entry.range
    if not (entry := next((e for e in inputs(solution.problem) if e.key == key), None)):
        return 0.0, 0.0
    varied, (least, most) = Variations(solution).of(entry), entry.range
    ends = [entry.moved(-_REACH), entry.moved(_REACH)]
    for found in filter(None, map(varied.break_even, (entry.below, entry.above))):
        ends.append(min(max(entry.value + _BEYOND * (found.value - entry.value), least), most))
    return (min(ends), max(ends)) if min(ends) < max(ends) else (least, most)


def _check_distinct(x: Input, y: Input) -> None:
    if x.target[1:] == y.target[1:] and set(fills(x.field)) & set(fills(y.field)):
        raise InputError(f"{x.key} and {y.key} are the same input. Choose two different ones.")


def _rulings(
    problem: Problem, judge: Judge, keys: tuple[str, str], cells: Floats
) -> list[Ruling | None]:
    def ruling(cell: list[float]) -> Ruling | None:
        with contextlib.suppress(InputError):
            return judge(problem.replace(dict(zip(keys, cell, strict=True))))
        return None

    return [ruling(cell) for cell in cells.tolist()]


def _fill(best: Integers, lines: list[int]) -> None:
    """Settle each cell of a grid in which all that is known agrees.

    Its edges are left to the next round, unless the cell beyond is settled too.
    """
    settled, doubtful = best.copy(), np.zeros(best.shape, bool)
    spans = [slice(start, end + 1) for start, end in itertools.pairwise(lines)]
    for cell in itertools.product(spans, spans):
        known = best[cell][best[cell] != _UNKNOWN]
        if known.min() == known.max():
            settled[cell] = known[0]
        else:
            doubtful[cell] = True
    best[~doubtful] = settled[~doubtful]
