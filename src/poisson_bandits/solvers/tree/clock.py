"""Time in whole ticks, so that states which are reached in different orders are recognised.

Kernels of ``poisson_bandits.compiled`` read ``NEVER``.
"""

import itertools
import math
from typing import NamedTuple

from poisson_bandits.model.problem import Problem

NEVER = 1 << 61
_MOST_TICKS = 1 << 24  # in the longest time, for a tick that divides every time
_EXACT = 1e-13
_FINE_BITS = 42  # sums of such ticks are exact in floating point too


class Clock(NamedTuple):
    tick: float

    def ticks(self, time: float) -> int:
        return NEVER if time == math.inf else round(time / self.tick)


def timed(problem: Problem) -> tuple[Problem, Clock]:
    """A clock for a problem. If its times have no common measure, they move by parts in 1e13."""
    times = {problem.horizon, *(project.expires for project in problem.projects)}
    for project in problem.projects:
        times.update(t for study in project.studies for t in (study.duration, study.elapsed or 0.0))
    times -= {0.0, math.inf}
    longest = tick = max(times, default=1.0)
    for time in times:
        while time > longest / _MOST_TICKS:
            tick, time = time, abs(math.remainder(tick, time))
        tick = longest / round(longest / tick)
    if all(abs(math.remainder(time, tick)) <= _EXACT * time for time in times):
        return problem, Clock(tick)

    tick = 2.0 ** (math.frexp(longest)[1] - _FINE_BITS)

    def moved(time: float) -> float:
        return time if time == math.inf else max(round(time / tick), time > 0) * tick

    changes: dict[str, object] = {"horizon": moved(problem.horizon)}
    for p in problem.projects:
        changes[f"{p.name}.expires"] = moved(p.expires)
        changes[f"{p.name}.studies"] = [
            study.replace(
                duration=(duration := moved(study.duration)),
                elapsed=study.elapsed and min(moved(study.elapsed), duration - tick),
            )
            for study in p.studies
        ]
    return problem.replace(changes), Clock(tick)


def decision_dates(problem: Problem, clock: Clock) -> list[int]:
    """Each expiry, and each date from which some consecutive studies would end just at one."""
    horizon = clock.ticks(problem.horizon)
    expiries = {clock.ticks(p.expires) for p in problem.projects}
    leads = {0}
    for project in problem.projects if min(expiries) < horizon else ():
        ends = [0, *itertools.accumulate(clock.ticks(study.duration) for study in project.studies)]
        leads.update(end - start for start, end in itertools.combinations(ends, 2))
    return sorted({date - lead for date in expiries for lead in leads if lead < date < horizon})
