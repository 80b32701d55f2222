"""A solved lattice: all its values, or only the one at the start."""

from collections.abc import Collection

import numpy as np

from poisson_bandits.compiled import allocating_kernel
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Integers, Records
from poisson_bandits.progress import Report
from poisson_bandits.solvers.lattice.grid import Setting
from poisson_bandits.solvers.lattice.layout import (
    DUMMIES,
    START,
    Lattice,
    describe,
    diagonal_count,
    lay_out,
    prior_position,
)
from poisson_bandits.solvers.lattice.pipeline import SMALL_TABLE, solve_tables
from poisson_bandits.solvers.lattice.sizes import node_counts, state_count
from poisson_bandits.solvers.lattice.sweep import sweep


class Tables:
    """The value of every state of a second-order lattice, measured from the problem's baseline.

    Attributes:
        columns: The project of each axis. The dummies stand for the fallback.
    """

    def __init__(self, contest: Contest, resolution: int, *, threads: int | None = 1) -> None:
        self.contest, self.resolution = contest, resolution
        self.columns = np.array([contest.fallback] * DUMMIES + contest.contenders)
        self.lattice = self._lay_out(node_counts(contest, resolution))
        self.value = solve_tables(self.lattice, threads, None)

    def __reduce__(self) -> tuple[object, ...]:
        """Solving again is about as fast as reading the values back, so they are not pickled."""
        return Tables, (self.contest, self.resolution)

    def _lay_out(self, nodes: list[int]) -> Lattice:
        return lay_out(self.contest.contending, np.array(nodes, np.int64), _setting(self.contest))


def lattice_value(
    contest: Contest,
    nodes: list[int],
    two_point: Collection[int] = (),
    threads: int | None = 1,
    report: Report | None = None,
) -> float:
    """The value at the start, from rolling tables.

    The axes named in ``two_point`` are first order. If all are, the value is a proved upper bound.
    """
    counts, setting = np.array(nodes, np.int64), _setting(contest)
    mask = sum([1 << axis for axis in two_point]) if two_point else 0
    if len(nodes) <= 2 or state_count(nodes) < SMALL_TABLE:
        return _in_one_call(contest.contending, counts, setting, mask)
    lattice = lay_out(contest.contending, counts, setting, mask, rolling=True)
    return solve_tables(lattice, threads, report)


def value_among(contest: Contest, projects: list[int], resolution: int) -> float:
    """The value of a small lattice over some contenders, if the others are never learnt about."""
    ranked = contest.ranked
    others = (ranked[z] for z in contest.contenders if z not in projects)
    floor = max([contest.guaranteed, *(p.expected_reward for p in others if p.runnable)])
    live = sorted(z for z in projects if ranked[z].reward > floor)
    nodes = [1 if ranked[z].good_rate == ranked[z].bad_rate else resolution for z in live]
    setting = Setting(floor - contest.baseline, contest.discount_rate, contest.entanglement)
    return _in_one_call(contest.picture.projects.take(live), np.array(nodes, np.int64), setting, 0)


def _setting(contest: Contest) -> Setting:
    return Setting(contest.floor, contest.discount_rate, contest.entanglement)


@allocating_kernel
def _in_one_call(projects: Records, nodes: Integers, setting: Setting, two_point: int) -> float:
    # Literals for rolling and begin would have their callees compiled a second time.
    axes, shape, terms, length = describe(projects, nodes, setting, two_point, two_point >= 0)
    values = np.zeros(length)
    lattice = Lattice(axes, shape, terms, values, setting.discount_rate, setting.entanglement)
    for rank in range(DUMMIES, len(shape)):
        sweep(lattice, rank, shape[0, START], diagonal_count(shape, rank))
    return float(values[prior_position(shape)])
