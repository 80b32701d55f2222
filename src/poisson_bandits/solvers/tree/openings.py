"""The first moves of a dated problem, each with its exact value."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.method import Alternative
from poisson_bandits.solvers.tree.clock import NEVER
from poisson_bandits.solvers.tree.forest import Forest
from poisson_bandits.solvers.tree.search import Search

_MOST_MOVES = 600  # with more, only those that differ from the plan in one project are listed


class _Sets(NamedTuple):
    """A move, with a bit for each of a search's projects."""

    run: int
    studies: int


class Openings:
    """It also serves as a ``Preview``, whose only noise is rounding."""

    def __init__(self, forest: Forest, value: float, noise: float) -> None:
        self.forest, self.value, self.noise = forest, value, noise
        self._annuity = forest.dynamics.problem.annuity

    @cached_property
    def best(self) -> Move:
        dynamics = self.forest.dynamics
        first = self.forest.act(dynamics.start())
        return Move(dynamics.with_shares(first.exploit[0]), dynamics.with_shares(first.free[0]))

    def lead(self, move: Move) -> float:
        leads = []
        for search in self.forest.searches:
            own, menu = _sets(search, move), _Menu(search)
            if not menu.allows(own):
                return -math.inf
            values, _ = search.appraise([own, *menu.near(own)])
            top = search.value()
            # Where it is the best, the runner-up is taken to be among its neighbours.
            rival = (
                top
                if top > values[0] + self.noise * self._annuity
                else max(values[1:], default=-math.inf)
            )
            leads.append(values[0] - rival)
        return float(min(leads)) / self._annuity

    def lead_of_waiting(self) -> float:
        return self.lead(self.best._replace(investigate=()))

    def losses(self, moves: Sequence[Move], spell: float) -> list[float]:
        searches, found = self.forest.searches, np.full(len(moves), self.value)
        parts = []
        for search in searches:  # what a shortlist leaves out is not studied
            studied = sum(_Menu(search).studied)
            parts.append([(run, bits & studied) for run, bits in (_sets(search, m) for m in moves)])
        holds = np.full(len(moves), NEVER)
        if searches[1:]:  # a result in any search is a decision in all
            holds = np.min([s.appraise(p)[1] for s, p in zip(searches, parts, strict=True)], axis=0)
        for hold in set(holds.tolist()):
            rows = np.flatnonzero(holds == hold)
            for search, part in zip(searches, parts, strict=True):
                found[rows] -= search.appraise([part[k] for k in rows], hold)[0] / self._annuity
        return list(found.tolist())

    def alternatives(self) -> Iterator[Alternative]:
        best, names = self.best, self.forest.dynamics.names
        searches = self.forest.searches
        holds = [int(search.appraise([_sets(search, best)])[1][0]) for search in searches]
        for k, search in enumerate(searches):
            own, menu, part = _sets(search, best), _Menu(search), search.dynamics.names
            elsewhere = min(
                [NEVER, *holds[:k], *holds[k + 1 :]]
            )  # another's result is a decision too
            others = [sets for sets in menu.everything() or menu.near(own) if sets != own]
            values, lapses = search.appraise([own, *others], elsewhere)
            for sets, value, lapse in zip(
                others, values[1:].tolist(), lapses[1:].tolist(), strict=True
            ):
                move = Move(
                    *(
                        tuple(
                            n
                            for n in names
                            if (bits >> part.index(n) & 1 if n in part else n in kept)
                        )
                        for bits, kept in zip(sets, best, strict=True)
                    )
                )
                loss = (float(values[0]) - value) / self._annuity
                spell = (
                    search.dynamics.problem.horizon
                    if lapse == NEVER
                    else lapse * self.forest.clock.tick
                )
                yield Alternative.to(best, move, spell, loss, self.noise)


def _sets(search: Search, move: Move) -> _Sets:
    names = search.dynamics.names
    return _Sets(*(sum(1 << z for z, name in enumerate(names) if name in role) for role in move))


class _Menu:
    """What may be run and studied at the start."""

    def __init__(self, search: Search) -> None:
        space = search.space
        roots = space.nodes[space.entries["root"]][["runnable", "duration", "pilot"]].tolist()
        self.model = space.model
        self.runnable = [1 << z for z, root in enumerate(roots) if root[0]]
        self.studied = [
            1 << z for z, root in enumerate(roots) if root[1] and (root[0] or not root[2])
        ]
        self.pilots = sum(1 << z for z, root in enumerate(roots) if root[2])

    def allows(self, sets: _Sets) -> bool:
        run, studies, slots = sets.run, sets.studies, self.model.run_slots
        return (
            (slots == 1) <= run.bit_count() <= slots
            and (studies & ~self.pilots).bit_count() <= self.model.study_slots
            and not (
                studies & self.pilots & ~run
                or run & ~sum(self.runnable)
                or studies & ~sum(self.studied)
            )
        )

    def near(self, own: _Sets) -> list[_Sets]:
        """The moves that add, drop or swap one project. A new pilot takes a place in the run."""
        runs, studies = _changed(own.run, self.runnable), _changed(own.studies, self.studied)
        found = [_Sets(run, own.studies) for run in runs]
        found += [
            _Sets(run, own.studies & ~(self.pilots & ~run))
            for run in runs
            if own.studies & self.pilots
        ]
        for changed in studies:
            needs = changed & self.pilots & ~own.run
            found += [_Sets(run, changed) for run in (runs if needs else [own.run])]
        return [sets for sets in dict.fromkeys(found) if self.allows(sets)]

    def everything(self) -> list[_Sets] | None:
        """None if there are too many."""
        most = self.model.run_slots, self.model.study_slots + self.pilots.bit_count()
        groups = list(zip((self.runnable, self.studied), most, strict=True))
        if (
            math.prod(sum(math.comb(len(bits), k) for k in range(top + 1)) for bits, top in groups)
            > _MOST_MOVES
        ):
            return None
        runs, studies = (
            [sum(some) for k in range(top + 1) for some in itertools.combinations(bits, k)]
            for bits, top in groups
        )
        return [
            sets
            for sets in itertools.starmap(_Sets, itertools.product(runs, studies))
            if self.allows(sets)
        ]


def _changed(own: int, bits: list[int]) -> list[int]:
    inside = [0, *(bit for bit in bits if own & bit)]
    outside = [0, *(bit for bit in bits if not own & bit)]
    return [own - out + into for out in inside for into in outside if out or into]
