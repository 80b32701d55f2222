"""A preview of a large problem under the wider terms: that of the few projects at the margin.

The projects that are surest to be run keep their slots. So do studies beyond the shortlist, where
there are many slots. The rest is narrowed to the shortlist.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.schedules import Schedules
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.gain_rule import GainRule
from poisson_bandits.solvers.approximate.narrowing import by_promise, narrowed
from poisson_bandits.solvers.method import Preview

_OPEN_RUN_SLOTS, _OPEN_STUDY_SLOTS = 4, 3
# Of what the shortlist gains. Only a fine preview counts the error of its value, beside a lead's.
_NOISE = 5e-3, 0.1


class Glance(NamedTuple):
    """``settled`` is the part of the move that is taken as given."""

    inner: Preview
    settled: Move
    studied: Sequence[str]
    value: float
    noise: float

    @property
    def best(self) -> Move:
        return Move(*(a + b for a, b in zip(self.inner.best, self.settled, strict=True)))

    def lead(self, move: Move) -> float:
        run = tuple(name for name in move.run if name not in self.settled.run)
        return self.inner.lead(Move(run, tuple(n for n in move.investigate if n in self.studied)))

    def lead_of_waiting(self) -> float:
        return self.inner.lead_of_waiting()

    def losses(self, moves: Sequence[Move], spell: float) -> list[float]:
        def unsettled(names: Sequence[str], taken: Sequence[str]) -> tuple[str, ...]:
            """No more of them than fit beside those that are taken as given."""
            return tuple(n for n in names if n not in taken)[: max(len(names) - len(taken), 0)]

        parts = [Move(*map(unsettled, move, self.settled, strict=True)) for move in moves]
        return self.inner.losses(parts, spell)


def glance(
    problem: Problem,
    fine: bool,
    keep: Sequence[str],
    most: Callable[[Sequence[str]], int],
    look: Callable[[Problem, Sequence[str]], Preview | None],
) -> Glance | None:
    """``most`` says how many of a ranking to try, and ``look`` previews a narrowed problem."""
    dynamics = Dynamics(problem)
    rule = GainRule(dynamics)
    views, first = rule.views(dynamics.start()), rule.act(dynamics.start())
    ranked = by_promise(problem, views)
    foremost = keep[: 1 + int(min(problem.study_slots, _OPEN_STUDY_SLOTS))]
    ranked = [*dict.fromkeys([name for name in foremost if name in ranked] + ranked)]
    run = [z for z in np.argsort(-views["flow"], kind="stable").tolist() if first.exploit[0, z]]
    for count in range(most(ranked), -1, -1):
        studied = ranked[:count]
        sure = [z for z in run if dynamics.names[z] not in {*studied, *foremost}]
        if problem.run_slots < dynamics.size:
            sure = sure[: max(len(run) - _OPEN_RUN_SLOTS, 0)]
        sure = sure[: dynamics.size - 1]
        others = [name for name in dynamics.with_shares(first.free[0]) if name not in studied]
        others = others[: int(max(min(problem.study_slots - _OPEN_STUDY_SLOTS, len(others)), 0))]
        settled = Move(tuple(dynamics.names[z] for z in sure), tuple(others))
        part = narrowed(problem, studied, keep, settled)
        if inner := look(part, studied):
            settled_value = float(views["flow"][sure] @ views["span"][sure]) / problem.annuity
            left_out = count < len(ranked) or len(part.projects) < dynamics.size
            gain = abs(inner.value - Schedules(part).never_learning)
            noise = inner.noise + left_out * _NOISE[fine] * gain
            return Glance(inner, settled, studied, inner.value + settled_value, noise)
    return None
