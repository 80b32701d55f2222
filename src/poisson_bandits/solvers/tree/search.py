"""A search that remembers every state it has solved, and solves more when asked about them."""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Integers
from poisson_bandits.progress import Report
from poisson_bandits.solvers.tree.clock import NEVER, Clock
from poisson_bandits.solvers.tree.descent import CRAMPED, DONE, decide, descend, load
from poisson_bandits.solvers.tree.space import space_of
from poisson_bandits.solvers.tree.stack import Stack
from poisson_bandits.solvers.tree.table import SLOT_BYTES, Table

_FIRST_SLOTS = 1 << 13
_CROWDED, _FULL = (
    0.55,
    0.8,
)  # shares of the slots: the table grows at the first, and stops at the other
_ROUND = (
    1_000_000  # edges for each thread between two looks for Ctrl-C: some hundredths of a second
)
_ALONE = 100_000  # edges; with fewer, threads cost more than they save
_STIR = 0x9E3779B1  # an odd number that mixes a key's bits
_MOST_LISTED = 1 << 22  # edges on one stack


class Size(NamedTuple):
    states: float
    edges: float

    @property
    def slots(self) -> int:
        return 1 << math.ceil(math.log2(max(self.states / _CROWDED, _FIRST_SLOTS)))

    @property
    def memory(self) -> int:
        return self.slots * SLOT_BYTES

    def exceeds(self, other: Size) -> bool:
        return self.states > other.states or self.edges > other.edges


LIMIT = Size(_CROWDED * (1 << 27), 2e10)
"""2 GB, and some minutes of work."""


class TooLargeError(Exception):
    """The search has passed the size that it was allowed. It can go on if allowed more."""


class Search:
    """``columns`` places its projects among those of the states that it is asked about."""

    def __init__(self, dynamics: Dynamics, clock: Clock, columns: Integers, threads: int) -> None:
        self.dynamics, self.columns, self.threads = dynamics, columns, threads
        self.space, self.table = space_of(dynamics, clock), Table.empty(_FIRST_SLOTS)
        self.size, self._lock = Size(0, 0), threading.Lock()
        self._own, self._start = np.arange(dynamics.size), dynamics.start()

    def value(self, limit: Size = LIMIT, report: Report | None = None) -> float:
        """The present value at the start. ``report`` is told the edges so far."""
        stack = Stack.empty(self.space)
        load(self.space, stack, self._start, 0, self._own)
        return float(self._finished(stack, False, limit, report).choices[0]["value"])

    def appraise(
        self, moves: Sequence[tuple[int, int]], most: int = NEVER
    ) -> tuple[Floats, Integers]:
        """The present value of holding each move at first, and its ticks until the next decision.

        A move is the set that is run and the set that is studied. It is held for so many ticks at
        most.
        """
        stack = Stack.empty(self.space, edges=max(512, 4 * len(moves)))
        load(self.space, stack, self._start, 0, self._own)
        stack.choices[: len(moves)] = [(*move, most, 0.0, False) for move in moves]
        stack.frames[0]["choices_end"] = len(moves)
        found = self._finished(stack, False, LIMIT, None).choices[: len(moves)]
        return found["value"], found["lapse"]

    def decide(self, state: State, found: Segments, values: Floats) -> None:
        """Fill in the best moves of its projects, and add what they are worth from then on."""
        stack, row = Stack.empty(self.space), 0
        while (
            row := decide(self.space, self.table, stack, state, row, self.columns, found, values)
        ) < state.size:
            stack = self._finished(stack, True, LIMIT, None)

    def reserve(self, size: Size) -> None:
        if size.slots > self.table.slots:
            self.table = self.table.enlarged(size.slots)

    def _finished(self, stack: Stack, follow: bool, limit: Size, report: Report | None) -> Stack:
        """Search on from a stack, with more threads once that proves worth it."""
        stacks, alone = [stack], self.size.edges + _ALONE
        stack.status["work"] = stack.status["stored"] = 0
        with self._lock, contextlib.ExitStack() as cleanup:
            spread: Callable[..., Iterable[int]] = map
            while True:
                if self.size.states > _CROWDED * self.table.slots:
                    self.table = self.table.enlarged(
                        self.table.slots * (4 if self.table.slots < 1 << 22 else 2)
                    )
                room = int(_FULL * self.table.slots - self.size.states) // len(stacks)
                work = _ROUND if stacks[1:] else _ALONE
                step = functools.partial(
                    descend, self.space, self.table, work=work, room=room, follow=follow
                )
                outcomes = list(spread(step, stacks))
                for k, outcome in enumerate(outcomes):
                    status = stacks[k].status[0]
                    self.size = Size(
                        self.size.states + int(status["stored"]),
                        self.size.edges + int(status["work"]),
                    )
                    status["stored"] = status["work"] = 0
                    if outcome == CRAMPED:
                        stacks[k] = stacks[k].copied(self.space, growth=4)
                if DONE in outcomes:
                    return stacks[outcomes.index(DONE)]
                if self.size.exceeds(limit) or len(stacks[0].edges) > min(
                    _MOST_LISTED, 4 * limit.edges
                ):
                    raise TooLargeError
                if report:
                    report(self.size.edges)
                if self.size.edges > alone and len(stacks) < self.threads:
                    spread = cleanup.enter_context(ThreadPoolExecutor(self.threads)).map
                    stacks += [stacks[0].copied(self.space) for _ in range(1, self.threads)]
                    for turn, other in enumerate(stacks[1:]):
                        other.status["turn"], other.frames["seen"] = 2 * turn + _STIR, 0
