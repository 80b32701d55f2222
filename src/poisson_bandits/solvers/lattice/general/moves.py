"""How good each first move is on a general lattice."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence

from poisson_bandits.model.odds import annuity
from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.lattice.general.frame import members
from poisson_bandits.solvers.lattice.general.losses import Losses, Sets
from poisson_bandits.solvers.lattice.general.sweep import RUN, STUDIES
from poisson_bandits.solvers.lattice.general.tables import Tables


class Moves:
    """It serves as a ``Preview``."""

    def __init__(self, tables: Tables, noise: float) -> None:
        self._tables, self._frame = tables, tables.frame
        self.value, self.noise = tables.value, noise
        problem = self._problem = tables.frame.problem
        self._tied, self._weight = tables.lattice.terms.entanglement, 1 / problem.annuity
        losses = Losses(tables, [p.expected_reward for p in problem.ordered])
        running = sum(1 << z for z, p in enumerate(problem.ordered) if p.running)
        self._loss = functools.cache(lambda sets: tuple(map(float, losses.of(sets, running))))
        self._hazards = {z: float(hazard) for z, hazard in losses.hazards.items()}
        self._runnable = [
            1 << z
            for z, p in enumerate(problem.ordered)
            if p.runnable
            if problem.run_slots == 1
            or z in self._frame.players
            or p.expected_reward > 0 < p.expires
        ]
        self._studied = [1 << z for z, hazard in self._hazards.items() if hazard and self._tied < 1]

    @functools.cached_property
    def chosen(self) -> Sets:
        choice, players = self._tables.first_choice, self._frame.players
        parts = choice & RUN, choice >> STUDIES
        return Sets(*(sum(1 << players[k] for k in members(part)) for part in parts))

    @property
    def best(self) -> Move:
        return self.named(self.chosen)

    def named(self, sets: Sets) -> Move:
        if self._tied == 1:  # to run is to investigate
            sets = Sets(sets.run, sets.run & sum(1 << z for z in self._hazards))
        ordered = self._problem.ordered
        return Move(*(tuple(ordered[z].name for z in members(part)) for part in sets))

    def lead(self, move: Move) -> float:
        sets = self._sets(move)
        if not all(self._problem.ordered[z].runnable for z in members(sets.run)):
            return -math.inf
        return self.lead_of(sets)

    def losses(self, moves: Sequence[Move], spell: float) -> list[float]:
        ways = [self.chosen, *(self.best_within(self._sets(move)) for move in moves)]
        least_sums, least_rate = self._loss(self._top(ways))
        found = []
        for own in ways[1:]:
            sums, rate = self._loss(own)
            dated = any(self._problem.ordered[z].studies for z in members(own.investigate))
            pace = self._weight + self.hazard(own, Sets(0, 0))
            held = annuity(pace, math.inf if dated else spell)
            found.append(float(sums - least_sums + (rate - least_rate) * held))
        return found

    def lead_of(self, shared: Sets) -> float:
        """Where a move shares a slot, the lead of the best way to fill it."""
        own = self.best_within(shared)
        rivals = [self.chosen, *self.near(own)]
        return min(
            (self.gap(own, o) for o in rivals if not self.within(o, shared)), default=math.inf
        )

    def lead_of_waiting(self) -> float:
        around = [self.chosen, *self.near(self.chosen)]
        idle = self._top([sets._replace(investigate=0) for sets in around])
        busy = [sets for sets in around if sets.investigate]
        return self.gap(idle, self._top(busy)) if busy else math.inf

    def best_within(self, shared: Sets) -> Sets:
        ways = (
            map(
                sum, itertools.combinations([1 << z for z in members(part)], self._size(part, most))
            )
            for part, most in zip(shared, self._slots, strict=True)
        )
        return self._top(list(itertools.starmap(Sets, itertools.product(*ways))))

    def within(self, sets: Sets, shared: Sets) -> bool:
        return all(
            not part & ~whole and part.bit_count() == self._size(whole, most)
            for part, whole, most in zip(sets, shared, self._slots, strict=True)
        )

    def near(self, own: Sets) -> Iterator[Sets]:
        """The moves that add, drop or swap one project. After a launch, a study may differ too."""
        ordered, (run_slots, _) = self._problem.ordered, self._slots
        for run in _changed(own.run, self._runnable, int(run_slots == 1), run_slots):
            other = own._replace(run=run)
            commits = any(ordered[z].launch_cost for z in members(run ^ own.run))
            yield self._top([other, *self._other_studies(other)]) if commits else other
        yield from self._other_studies(own)

    def gap(self, own: Sets, other: Sets) -> float:
        """By how much a move beats another, if held until discounting or news ends the matter."""
        (sums, rate), (other_sums, other_rate) = self._loss(own), self._loss(other)
        pace = self._weight + self.hazard(own, other)
        return float(other_sums - sums + (other_rate - rate) / pace)

    def hazard(self, own: Sets, other: Sets) -> float:
        """The rate of news from what differs between two moves."""
        run, studied = own.run ^ other.run, own.investigate ^ other.investigate
        return sum(
            hazard * (self._tied * (run >> z & 1) + (1 - self._tied) * (studied >> z & 1))
            for z, hazard in self._hazards.items()
        )

    @property
    def _slots(self) -> tuple[float, float]:
        return self._problem.run_slots, self._problem.study_slots

    @staticmethod
    def _size(part: int, slots: float) -> int:
        return int(min(part.bit_count(), slots))

    def _other_studies(self, own: Sets) -> Iterator[Sets]:
        changed = _changed(own.investigate, self._studied, 0, self._problem.study_slots)
        return (own._replace(investigate=part) for part in changed)

    def _sets(self, move: Move) -> Sets:
        ordered = self._problem.ordered
        run, studied = (
            sum(1 << z for z, p in enumerate(ordered) if p.name in names) for names in move
        )
        return Sets(run, studied * (self._tied < 1))

    def _top(self, moves: list[Sets]) -> Sets:
        return functools.reduce(lambda a, b: a if self.gap(a, b) >= 0 else b, moves)


def _changed(part: int, bits: list[int], least: int, most: float) -> Iterator[int]:
    for out in (0, *(1 << z for z in members(part))):
        for into in (0, *(bit for bit in bits if not part & bit)):
            if (out or into) and least <= (part - out + into).bit_count() <= most:
                yield part - out + into
