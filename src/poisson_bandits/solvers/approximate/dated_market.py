"""Projects with dated studies on their own: one pass back over each one's results and the periods.

Every change to the problem here can only raise its value.

- A project is launched once at most, and may then pause for nothing.
- If the times have no common measure that is coarse enough, durations are rounded down to whole
  periods, and one-off sums fall due a period late. A policy that copies a real one at the same
  random moment of each period then fits, and earns no less.
- A project pays at least 0 in a period in which it expires, and the last period's studies take no
  time.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.model.arrays import Floats, Record, Records
from poisson_bandits.model.odds import expected_payoff
from poisson_bandits.model.problem import Problem
from poisson_bandits.solvers.approximate.alone import informed_priors, results
from poisson_bandits.solvers.approximate.prices import Market, blend
from poisson_bandits.solvers.tree.clock import timed

_MOST_PERIODS = 800
_REMOTE = 6.0  # discount rates times the time; the last period begins by then
_ON_TIME = 1e-9  # of a period

_NODE = np.dtype(
    [
        ("payoff", np.float64),
        ("cost", np.float64),
        ("launch", np.float64),
        ("expires", np.float64),  # in periods
        ("chance", np.float64),  # given its parent's study, or else at the start
        ("parent", np.int64),  # -1 at the start
        ("duration", np.int64),  # -1 if it has no study
        ("runnable", bool),
        ("pilot", bool),
    ],
    align=True,
)
_UNLAUNCHED, _LAUNCHED = range(2)
# Ways to spend a period: launched, paying the interest on the launch, and in a pilot.
_FREELY, _AT_INTEREST, _FORCED = range(3)
# Shares: study once launched; before that, study, launch during the study, and launch now.
_STUDY, _STUDY_FIRST, _LAUNCH_DURING, _LAUNCH = range(4)


class _Periods(NamedTuple):
    weights: Floats
    discounts: Floats
    """Of one-off sums."""
    prices: Floats
    rents: Floats
    """The present value of a study slot up to each period."""
    blur: float
    annuity: float


class _Tables(NamedTuple):
    """Each is by node, kind and period."""

    ahead: Floats
    """What the results of a node's study are worth; then the chance that they come."""
    shares: Floats
    runs: Floats
    flows: Floats
    """By kind and period, for one node at a time."""


class DatedMarket(Market):
    def __init__(self, dynamics: Dynamics) -> None:
        problem = dynamics.problem
        self._length, periods, self._exact = _periods(problem)
        super().__init__(dynamics, self._length * np.arange(periods + 1, dtype=float))
        rows: list[tuple[float, ...]] = []
        for z in range(dynamics.size):
            rows += [*self._rows(z, len(rows))]
        self._nodes = np.array(rows, _NODE)
        ahead, shares, runs = (np.zeros((len(self._nodes), k, periods + 1)) for k in (2, 4, 2))
        self._tables = _Tables(ahead, shares, runs, np.zeros((5, periods + 2)))

    def earnings(self, prices: Floats) -> float:
        return self.sketch(prices, 0.0)[0]

    def sketch(self, prices: Floats, blur: float) -> tuple[float, Floats]:
        late = 1.0 if self._exact else math.exp(-self.dynamics.discount_rate * self._length)
        rents = np.append(0.0, np.cumsum(prices[1] * self.weights))
        annuity, used = self.dynamics.problem.annuity, np.zeros(prices.shape)
        periods = _Periods(self.weights, late * self.discounts, prices[0], rents, blur, annuity)
        earned = _backward(self._nodes, periods, self._tables)
        _forward(self._nodes, self._tables, used)
        return earned, used

    def _rows(self, z: int, first: int) -> Iterator[tuple[float, ...]]:
        """A project's nodes, numbered from the first."""
        problem, project = self.dynamics.problem, self.dynamics.problem.ordered[z]
        launch = project.launch_cost * (not project.running)
        expires = project.expires / self._length if project.expires < problem.horizon else math.inf
        for belief, parent, study, runnable in results(project, informed_priors(self.dynamics, z)):
            cost, duration, pilot = 0.0, -1, bool(study and (study.pilot or problem.entanglement))
            if study and (runnable or not pilot):
                left = (study.duration - (study.elapsed or 0.0)) / self._length
                duration = int(min(left + _ON_TIME, len(self.starts)))
                cost = study.cost * (study.elapsed is None)
            yield (
                *(expected_payoff(project, belief.good, belief.bad), cost, launch, expires),
                *(belief.chance, parent + first * (parent >= 0), duration, runnable, pilot),
            )


def _periods(problem: Problem) -> tuple[float, int, bool]:
    """Their length and number, and whether every time is a whole number of them."""
    chains = [sum(study.duration for study in p.studies) for p in problem.projects]
    expiries = [p.expires for p in problem.projects if p.expires < problem.horizon]
    slots = problem.study_slots
    if problem.entanglement or "pilot" in problem.terms:
        slots = min(slots, problem.run_slots)
    enough = max(expiries, default=0.0) + sum(chains) / slots + 2 * max(chains)
    end = min(problem.horizon, enough or 1.0, _REMOTE / (problem.discount_rate or 1e-300))
    same, clock = timed(problem)
    if same is problem and end / clock.tick <= _MOST_PERIODS:
        return clock.tick, math.ceil(end / clock.tick - _ON_TIME), True
    length = end / _MOST_PERIODS
    if problem.horizon < math.inf:
        length = problem.horizon / math.ceil(problem.horizon / length)
    return length, _MOST_PERIODS, False


@formula
def _paid(node: Record, t: int, last: int) -> float:
    if t + _ON_TIME >= node.expires:
        return 0.0
    whole = node.expires == math.inf or (t < last and t + 1 <= node.expires + _ON_TIME)
    return float(node.payoff if whole else max(node.payoff, 0.0))


@kernel
def _backward(nodes: Records, periods: _Periods, tables: _Tables) -> float:
    weights, discounts, prices, rents, blur, annuity = periods
    last, total, sums, values = len(weights) - 1, 0.0, tables.flows[:3], tables.flows[3:]
    tables.ahead[:] = 0.0
    for n in range(len(nodes) - 1, -1, -1):
        node, ahead, shares, runs = nodes[n], tables.ahead[n], tables.shares[n], tables.runs[n]
        sums[:, last + 1], values[:, last + 1] = 0.0, 0.0
        for t in range(last, -1, -1):
            flow = weights[t] * (_paid(node, t, last) - prices[t]) if node.runnable else -math.inf
            earned, runs[_FREELY, t] = blend(0.0, flow, blur * weights[t])
            sums[_FREELY, t] = sums[_FREELY, t + 1] + earned
            sums[_FORCED, t] = sums[_FORCED, t + 1] + flow
            end, corner = min(t + node.duration, last), 0.1 * blur * annuity * discounts[t]
            launched, price = earned + values[_LAUNCHED, t + 1], 0.0
            if node.duration >= 0:
                way = _FORCED if node.pilot else _FREELY
                price = node.cost * discounts[t] + (rents[end] - rents[t]) * (not node.pilot)
                study = sums[way, t] - sums[way, end] - price + ahead[_LAUNCHED, end]
                launched, shares[_STUDY, t] = blend(launched, study, corner)
            values[_LAUNCHED, t] = waiting = launched
            if node.launch:
                interest = node.launch * (discounts[t] - discounts[min(t + 1, last)])
                earned, runs[_AT_INTEREST, t] = blend(0.0, flow - interest, blur * weights[t])
                sums[_AT_INTEREST, t] = sums[_AT_INTEREST, t + 1] + earned
                waiting = values[_UNLAUNCHED, t + 1]
                if node.duration >= 0 and not node.pilot:
                    during = sums[_AT_INTEREST, t] - sums[_AT_INTEREST, end]
                    during += ahead[_LAUNCHED, end] - node.launch * discounts[end]
                    study, shares[_LAUNCH_DURING, t] = blend(
                        ahead[_UNLAUNCHED, end], during, corner
                    )
                    waiting, shares[_STUDY_FIRST, t] = blend(waiting, study - price, corner)
                launch = launched - node.launch * discounts[t]
                waiting, shares[_LAUNCH, t] = blend(waiting, launch, corner)
            values[_UNLAUNCHED, t] = waiting
        if node.parent < 0:
            total += node.chance * values[_UNLAUNCHED, 0]
            continue
        for kind in range(2):
            for t in range(last + 1):
                tables.ahead[node.parent, kind, t] += node.chance * values[kind, t]
    return total


@kernel
def _forward(nodes: Records, tables: _Tables, used: Floats) -> None:
    """Carry each project's chances forward, adding up its use of both kinds of slot."""
    last, ending = used.shape[1] - 1, tables.flows[:4]
    tables.ahead[:] = 0.0
    for n in range(len(nodes)):
        node, ahead, shares, runs = nodes[n], tables.ahead[n], tables.shares[n], tables.runs[n]
        ending[:] = 0.0
        waiting = node.chance * (node.parent < 0)
        launched = studying = freely = at_interest = 0.0
        for t in range(last + 1):
            if node.parent >= 0:
                waiting += node.chance * tables.ahead[node.parent, _UNLAUNCHED, t]
                launched += node.chance * tables.ahead[node.parent, _LAUNCHED, t]
            launching = waiting * shares[_LAUNCH, t] if node.launch else waiting
            waiting, launched = waiting - launching, launched + launching
            if node.duration >= 0:
                end = min(t + node.duration, last)
                first, after = waiting * shares[_STUDY_FIRST, t], launched * shares[_STUDY, t]
                during = first * shares[_LAUNCH_DURING, t]
                waiting, launched = waiting - first, launched - after
                ahead[_UNLAUNCHED, end] += first - during
                ahead[_LAUNCHED, end] += after + during
                ending[0, end] += first + after
                ending[1, end] += after
                ending[2, end] += during
                studying += first + after - ending[0, t]
                freely += after - ending[1, t]
                at_interest += during - ending[2, t]
            used[0, t] += launched * runs[_FREELY, t] + at_interest * runs[_AT_INTEREST, t]
            used[0, t] += freely if node.pilot else freely * runs[_FREELY, t]
            used[1, t] += studying * (not node.pilot)
