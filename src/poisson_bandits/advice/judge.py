"""Which first move is the best at other inputs, and what each of some moves would lose there."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.choice import preview
from poisson_bandits.solvers.optimum import SPELL
from poisson_bandits.solvers.solution import Solution

_EXACT = 1e-8  # of the stake; a rough preview with less noise is as good as a fine one
_CLOSE = 0.15  # of a rough preview's noise; a smaller lead is looked at again


class Ruling(NamedTuple):
    """The best move, which is the earliest of the judge's if that ties. Sums are present values."""

    best: Move
    losses: list[float]
    noise: float
    whole: bool
    """Whether all the projects could be looked at."""


@dataclass(frozen=True)
class Judge:
    """It is small, and can be sent to another machine.

    Attributes:
        moves: Those whose losses are wanted, today's first.
        spell: How long a move is held, at most, with random news.
        names: The order in which moves list the projects.
        keep: The projects that a preview must not leave out.
        shortlisted: Whether previews at the best guesses already leave some projects out.
        slack: A loss that is not held against today's move: what it seems to lose at the best
            guesses, or the error of a tie there.
    """

    moves: Sequence[Move]
    spell: float
    names: Sequence[str]
    keep: Sequence[str]
    stake: float
    shortlisted: bool = False
    slack: float = 0.0

    @classmethod
    def of(cls, solution: Solution) -> Judge:
        problem, today = solution.problem, solution.plan.first_move
        spells = (
            other.spell
            for other in (solution.alternatives() if problem.has_news else ())
            if not other.tied and not any(problem.project(n).studies for n in other.move[1])
        )
        judge = cls(
            [today],
            max(spells, default=SPELL / Dynamics(problem).pace),
            [project.name for project in problem.ordered],
            [*today.investigate, *today.run, *solution.working.shortlist],
            problem.stake,
            bool(solution.working.shortlist),
        )
        trailing = judge(problem).losses[0] / problem.annuity
        blurs = [] if judge.shortlisted else [tie.error for tie in solution.ties]
        return replace(judge, slack=max([trailing, *blurs]))

    def __call__(self, problem: Problem) -> Ruling:
        look = functools.partial(preview, problem, keep=self.keep, thrifty=False)
        seen = look(fine=not problem.has_news)  # for dated studies, that is more often exact
        exact = seen.noise <= _EXACT * self.stake + 1e3 * problem.yardsticks.rounding
        if problem.has_news and not exact and abs(seen.lead(self.moves[0])) < _CLOSE * seen.noise:
            seen = look(fine=True)
        losses = seen.losses(self.moves, self.spell)
        tie = min(seen.noise, _EXACT * self.stake) + 10 * problem.yardsticks.rounding
        gaps = [losses[0] - self.slack, *losses[1:]]
        tying = (move for move, gap in zip(self.moves, gaps, strict=True) if gap <= tie)
        best = next(tying, None) or self.in_order(seen.best)
        sums = [problem.present_value(float(x)) for x in (*losses, tie + self.slack)]
        whole = not self.shortlisted if problem.has_news else bool(exact)
        return Ruling(best, sums[:-1], sums[-1], whole)

    def in_order(self, move: Move) -> Move:
        """A move as one value, though its projects' ranks change with the inputs."""
        return Move(*(tuple(name for name in self.names if name in role) for role in move))
