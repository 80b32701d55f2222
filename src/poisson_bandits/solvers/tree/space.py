"""The states of a dated problem, as the search sees them.

Each project is at a node of its own tree of results, with some ticks left if a study is under way.
With what is running and the date, that is a state. Its key is a sum with a term for each of these.
Where all states can be numbered in 63 bits, no two share a key. Otherwise the terms are random, and
two of ten million states share one about once in 400,000 solves.

A project that can no longer matter moves to the node ``GONE``, which makes many states one:

- Where all can run, a finished project's future is certain, and is collected at once.
- Otherwise the finished projects that cost nothing to launch put a floor under every slot. A
  project is gone once no use of it could beat that floor by more than its studies cost.
"""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import allocating_kernel, formula
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.laws import pass_chance
from poisson_bandits.dynamics.records import Model
from poisson_bandits.model.arrays import Floats, Integers, Record, Records
from poisson_bandits.model.odds import annuity, expected_payoff
from poisson_bandits.model.project import Project
from poisson_bandits.solvers.tree.clock import NEVER, Clock, decision_dates

MOST_PROJECTS = 62  # sets of projects are bits of an integer
GONE = 0

NODE = np.dtype(
    [
        ("good", np.float64),  # the two chances, on the project's own results
        ("bad", np.float64),
        ("payoff", np.float64),
        ("assured", np.float64),  # the payoff, if it is there for ever and for nothing
        ("best", np.float64),  # the most that it could come to pay
        ("worth", np.float64),  # the floor from which its next study cannot repay its cost
        ("cost", np.float64),
        ("chance", np.float64),  # of a pass
        ("duration", np.int64),  # 0 if it has no study that could tell anything
        ("passed", np.int64),
        ("failed", np.int64),
        ("key", np.int64),
        ("runnable", bool),
        ("pilot", bool),
    ],
    align=True,
)
ENTRY = np.dtype(
    [(name, np.int64) for name in ("root", "expires", "per_tick", "per_running")], align=True
)


class Space(NamedTuple):
    model: Model
    nodes: Records
    entries: Records
    dates: Integers
    """When to decide although no result has come, ending with the horizon."""
    tick: float
    last_date: int
    """From this date on, the date no longer matters."""
    per_date: int
    per_step: int
    priced: int
    """The projects that cost something to launch."""
    linked: int
    all_run: bool
    negligible: float
    """Choices whose present values are this close tie, and the one that changes least is taken."""


def space_of(dynamics: Dynamics, clock: Clock) -> Space:
    problem, model = dynamics.problem, dynamics.model
    projects, links = problem.ordered, model.links.cliques["project"].tolist()
    horizon, all_run = clock.ticks(problem.horizon), model.run_slots >= max(len(projects), 2)
    # Where each project's payoff is its own affair, to wait for a date gains nothing.
    dates = [] if all_run and not links else decision_dates(problem, clock)
    expiries = [clock.ticks(p.expires) if p.expires < problem.horizon else NEVER for p in projects]
    last_date = horizon if horizon < NEVER else max([0, *(e for e in expiries if e < NEVER)])

    rows: list[list[float]] = [
        [0.0, 0.0, 0.0, *[-math.inf] * 3, 0.0, 0.0, 0, GONE, GONE, 0, False, False]
    ]
    roots, radices = [], []
    for z, project in enumerate(projects):
        roots.append(len(rows))
        steady = not (project.launch_cost or z in links or expiries[z] < NEVER)
        tree = _Results(project, problem.entanglement == 1, steady, clock, rows)
        tree.add(0, project.prior, project.doubt, ended=False)
        radices += [tree.keys, 2 if project.launch_cost else 1]
    *terms, per_date, per_step = _terms([*radices, last_date + 1, 2])
    entries = np.array(list(zip(roots, expiries, terms[::2], terms[1::2], strict=True)), ENTRY)
    nodes = np.array([tuple(row) for row in rows], NODE)
    _finish(nodes, entries, model, clock.tick)
    size = sum(abs(p.reward) * p.prior + abs(p.bad_reward) * p.doubt for p in projects)
    return Space(
        model,
        nodes,
        entries,
        np.array([*dates, horizon], np.int64),
        clock.tick,
        last_date,
        per_date,
        per_step,
        priced=sum(1 << z for z, project in enumerate(projects) if project.launch_cost),
        linked=sum(1 << z for z in links),
        all_run=all_run,
        negligible=1e-14 * size * model.annuity,
    )


class _Results:
    """Adds one project's nodes to the rows, each before those that it leads to."""

    def __init__(
        self, project: Project, pilots: bool, steady: bool, clock: Clock, rows: list[list[float]]
    ) -> None:
        self.project, self.pilots, self.steady, self.clock = project, pilots, steady, clock
        self.rows, self.keys = rows, 1

    def add(self, stage: int, good: float, bad: float, ended: bool) -> int:
        project, place = self.project, len(self.rows)
        left = () if ended else project.studies[stage:]
        runnable = project.runnable or bool(project.studies and not left and not ended)
        if not (left and (good * bad or not runnable)):
            left = ()
        payoff = expected_payoff(project, good, bad)
        assured = payoff if self.steady and runnable and not left else -math.inf
        self.rows.append(row := [good, bad, payoff, assured, 0.0, 0.0])
        if not left:
            row += [0.0, 0.0, 0, GONE, GONE, self.keys, runnable, False]
            self.keys += 1
            return place
        study, key = left[0], self.keys
        duration = self.clock.ticks(study.duration)
        self.keys += duration + 1
        following = []
        for passed in (True, False):
            if_good, if_bad = study.pass_if_good, study.pass_if_bad
            masses = (
                (good * if_good, bad * if_bad)
                if passed
                else (good * (1 - if_good), bad * (1 - if_bad))
            )
            total, over = sum(masses), project.needs_proof and not passed
            following.append(
                self.add(stage + 1, masses[0] / total, masses[1] / total, over) if total else GONE
            )
        chance = pass_chance(study, good, bad) if following[1] else 1.0
        row += [study.cost, chance, duration, *following, key, runnable, study.pilot or self.pilots]
        return place


def _terms(radices: list[int]) -> list[int]:
    """What a unit of each part of a state adds to its key."""
    if math.prod(radices) < 2**63:
        return [math.prod(radices[:k]) for k in range(len(radices))]
    terms: list[int] = (
        np.random.default_rng(0).integers(-(2**63), 2**63, len(radices)) | 1
    ).tolist()
    return terms


@allocating_kernel
def _finish(nodes: Records, entries: Records, model: Model, tick: float) -> None:
    """Scale the keys, and find what each node could come to pay.

    Against a floor s, the most that a project can add is convex and falling in s. Newton's method
    from below finds where it reaches 0 in a few steps, since it is made of straight lines.
    """
    gains, slopes = np.zeros(len(nodes)), np.zeros(len(nodes))
    for z in range(len(entries)):
        stop = entries[z + 1].root if z + 1 < len(entries) else len(nodes)
        for at in range(stop - 1, entries[z].root - 1, -1):
            node, project = nodes[at], model.projects[z]
            node.key *= entries[z].per_tick
            node.best = max(
                usable(node, entries[z]), nodes[node.passed].best, nodes[node.failed].best
            )
            floor = min(project.bad_reward, project.reward, 0.0) - 1.0
            node.worth = -math.inf
            while node.duration and floor > node.worth:
                for later in range(stop - 1, at - 1, -1):
                    own = nodes[later]
                    rise, lapse = (
                        usable(own, entries[z]) - floor,
                        annuity(model.discount_rate, own.duration * tick),
                    )
                    discount, runs = 1.0 - model.discount_rate * lapse, rise > 0
                    rise = max(rise, 0.0)
                    gain = rise * lapse - own.cost + discount * _expected(gains, own)
                    slope = runs * lapse + discount * _expected(slopes, own)
                    goes_on = own.duration > 0 and (gain > rise * model.annuity or later == at)
                    gains[later] = gain if goes_on else rise * model.annuity
                    slopes[later] = slope if goes_on else runs * model.annuity
                if not slopes[at] > 0:  # nothing can come of it from this floor on
                    node.worth = floor if node.worth > -math.inf else node.worth
                    break
                node.worth, floor = floor, floor + gains[at] / slopes[at]
            node.worth = floor if node.worth > floor else node.worth


@formula
def _expected(values: Floats, node: Record) -> float:
    return float(node.chance * values[node.passed] + (1.0 - node.chance) * values[node.failed])


@formula
def usable(node: Record, entry: Record) -> float:
    """The most that a project pays as things stand. Once it has expired, it pays 0."""
    if not node.runnable:
        return -math.inf
    return float(max(node.payoff, 0.0) if entry.expires < NEVER else node.payoff)
