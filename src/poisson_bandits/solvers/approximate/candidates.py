"""The policies among which the method ``approximate`` chooses, under the classic terms."""

from functools import cached_property

import numpy as np

from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import GOOD, OPEN, State
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.index_rule import IndexRule
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.survey import ContestPolicy
from poisson_bandits.solvers.lattice.policy import CellPolicy
from poisson_bandits.solvers.lattice.shortlist import THOROUGH, shortlist, size
from poisson_bandits.solvers.lattice.sizes import finest_within
from poisson_bandits.solvers.lattice.tables import Tables

_MOST_STATES = 2_100_000
_FINEST = 256
# A long shortlist has room for eight drifting beliefs with few nodes, and a short one for six.
_COARSEST = {"long": 5, "short": 10}


class Shortlisted(ContestPolicy):
    """Follows the lattice of a few contenders, and the index rule once news of another upsets it.

    With ``goes_on``, the rule also takes over wherever the lattice has no study left to make.
    """

    alternates = True

    def __init__(self, contest: Contest, cells: CellPolicy, goes_on: bool) -> None:
        super().__init__(contest)
        self._cells, self._rule, self._goes_on = cells, IndexRule(contest), goes_on
        self._others = [z for z in contest.contenders if z not in cells.contest.contenders]

    def act(self, state: State) -> Segments:
        segments, verdicts, fallback = (
            self._cells.act(state),
            state.verdicts,
            self._cells.contest.fallback,
        )
        left = (verdicts[:, self._others] == GOOD).any(axis=1)
        if fallback in self._others:
            left |= verdicts[:, fallback] != OPEN
        if self._goes_on:
            left |= ~segments.free.any(axis=1)
        if len(rows := np.flatnonzero(left)):
            segments.put(rows, self._rule.act(state.rows(rows)))
        return segments


class Candidates:
    """Each policy by name. Its lattice is solved on first use, and never pickled."""

    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self._cells: dict[tuple[int, ...], CellPolicy] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Candidates, (self.contest,)

    @cached_property
    def shortlist(self) -> list[int]:
        def fits(projects: list[int]) -> bool:
            return size(self.contest, projects, _COARSEST["long"]) <= _MOST_STATES

        return shortlist(self.contest, fits, THOROUGH)

    def names(self) -> list[str]:
        """Those that differ on this problem, simplest first."""
        contest, found = self.contest, ["rule"]
        if any(contest.ranked[z].attention_cost for z in contest.contenders):
            found.append("never paying")
        for length in (
            ("short", "long")
            if self._few("short").contenders != self._few("long").contenders
            else ("long",)
        ):
            if self._few(length).contenders:
                found.append(f"{length} list")
                if self._few(length).contenders != contest.contenders:
                    found.append(f"{length} list, then rule")
        return found

    def policy(self, name: str) -> Policy:
        if name in ("rule", "never paying"):
            return IndexRule(self.contest, cautious=name != "rule")
        few = self._few(name.split()[0])
        if (key := tuple(few.contenders)) not in self._cells:
            resolution = min(finest_within(few, _MOST_STATES), _FINEST)
            self._cells[key] = CellPolicy(Tables(few, resolution))
        return Shortlisted(self.contest, self._cells[key], goes_on=name.endswith("rule"))

    def _few(self, length: str) -> Contest:
        for count in range(len(self.shortlist), 0, -1):
            few = self.contest.among(self.shortlist[:count])
            if finest_within(few, _MOST_STATES) >= _COARSEST[length]:
                return few
        return self.contest.among([])
