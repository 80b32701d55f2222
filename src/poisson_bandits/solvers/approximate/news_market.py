"""Projects with random news on their own, each as a chain of a few beliefs.

A belief that would fall between two nodes is spread over both, keeping its mean. That is free
information, so it can only raise the value, as can a launch that is paid for only once. A dated
study is news at the rate that gives it the same discount factor.

Let events come at a constant rate that is faster than any in the chain. Then the project is a
process in steps, and each step is one of Euler's method. The bound tells it how many events each
period will have, and averages over that number. The search for prices takes one step a period.
"""

import math
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.model.odds import annuity, drift, expected_payoff
from poisson_bandits.model.project import Project
from poisson_bandits.solvers.approximate.alone import Belief, informed_priors, results
from poisson_bandits.solvers.approximate.prices import Market, blend

_PERIODS = 384
_SEARCHED, _BOUNDED = 5.0, 14.0  # discount rates times the time; all is known after the second
_ROUGH, _FINE = 5, 80  # steps between beliefs; twice as many for inconclusive news
_MOST_WORK = 6e5  # events times nodes, for one project's bound
_FEWEST_EVENTS = 1000
_SPREADS = 8.0  # standard deviations of the number of events that are followed
_MOVES = 5

_NODE = np.dtype(
    [
        ("payoff", np.float64),
        ("reward", np.float64),  # the most that it could come to pay
        ("cost", np.float64),  # of full attention
        ("chance", np.float64),  # at the start
        ("runnable", bool),
    ],
    align=True,
)
_UNLAUNCHED, _LAUNCHED = range(2)
_STUDY_FIRST, _STUDY, _RUN, _LAUNCH = range(4)


class _Chain(NamedTuple):
    nodes: Records
    targets: Integers
    rates: Floats
    """Of the moves from each node, under full attention."""
    launch: float
    expires: float
    entanglement: float
    discount_rate: float
    effort: float
    """The share of a study slot that full attention takes."""

    @property
    def pace(self) -> float:
        return float(self.rates.sum(axis=1).max())


class NewsMarket(Market):
    def __init__(self, dynamics: Dynamics) -> None:
        problem = dynamics.problem
        self._length = (
            min(problem.horizon, _SEARCHED / (problem.discount_rate or 1e-300)) / _PERIODS
        )
        super().__init__(dynamics, self._length * np.arange(_PERIODS + 1, dtype=float))
        self._priors = [informed_priors(dynamics, z) for z in range(dynamics.size)]
        self._rough = [self._slowed(self._chain(z, _ROUGH)) for z in range(dynamics.size)]

    def sketch(self, prices: Floats, blur: float) -> tuple[float, Floats]:
        used, earned = np.zeros(prices.shape), 0.0
        tail, whole = self.weights[-1] / self.discounts[-1], self.dynamics.problem.annuity
        for chain in self._rough:
            values = np.empty((2, 2, len(chain.nodes)))
            shares = np.empty((_PERIODS + 1, len(chain.nodes), 4))
            earned += _backward(chain, self._length, tail, prices, blur, whole, values, shares)
            _forward(chain, self._length, shares, values, used)
        return earned, used

    def earnings(self, prices: Floats) -> float:
        problem = self.dynamics.problem
        end = min(problem.horizon, _BOUNDED / (problem.discount_rate or 1e-300))
        tail = annuity(problem.discount_rate, problem.horizon - end) if end < math.inf else 0.0
        changes = self.starts[1:][np.diff(prices).any(axis=0)]
        earned = 0.0
        for z, project in enumerate(problem.ordered):
            chain = self._finest(z, end)
            times = np.unique(np.append(changes, [0.0, project.expires, end]).clip(max=end))
            held = prices[:, np.searchsorted(self.starts, times, side="right") - 1].copy()
            pace = max(chain.pace + problem.discount_rate, _FEWEST_EVENTS / end)
            room = np.empty((3, 2, len(chain.nodes)))
            earned += _bound(chain, times, held, tail, pace, room, np.empty((1, 4)))
        return earned

    def _finest(self, z: int, end: float) -> _Chain:
        """Within the work allowed. If news is too fast for any, all is known from the start."""
        steps = _FINE
        while steps:
            chain = self._chain(z, steps)
            if (work := chain.pace * end * len(chain.nodes)) <= _MOST_WORK:
                return chain
            steps = min(int(steps * math.sqrt(_MOST_WORK / work)), steps - 1)
        p = self.dynamics.problem.ordered[z]
        rows = [(p.reward, p.reward, 0, p.prior, True), (p.bad_reward, p.reward, 0, p.doubt, True)]
        return chain._replace(
            nodes=np.array(rows, _NODE), targets=0 * chain.targets, rates=np.zeros((2, _MOVES))
        )

    def _slowed(self, chain: _Chain) -> _Chain:
        """News that a period's one step can follow. It takes longer, and so less of a slot."""
        rate = self.dynamics.discount_rate
        speed = math.exp(-rate * self._length) / annuity(rate, self._length)
        effort = speed / max(chain.pace, speed)
        chain.nodes["cost"] *= effort
        return chain._replace(rates=effort * chain.rates, effort=effort)

    def _chain(self, z: int, steps: int) -> _Chain:
        dynamics, project = self.dynamics, self.dynamics.problem.ordered[z]
        if dynamics.audible[z]:
            parts = _of_news(project, self._priors[z], steps)
        else:
            parts = _of_studies(project, self._priors[z], dynamics.discount_rate)
        launch = project.launch_cost * (not project.running)
        return _Chain(
            *parts, launch, project.expires, dynamics.entanglement, dynamics.discount_rate, 1.0
        )


def _of_news(p: Project, priors: list[Belief], steps: int) -> tuple[Records, Integers, Floats]:
    """The nodes are rising beliefs, and then proof."""
    starts, speed = [belief.good for belief in priors], drift(p)
    if p.false_good_rate or p.false_bad_rate:
        goods = np.sin(np.linspace(0, math.pi / 2, 2 * steps + 1)) ** 2
    elif speed:
        low, high = (0.0, max(starts)) if speed > 0 else (min(starts), 1.0)
        goods = np.linspace(low, high, steps + 1)
    else:
        goods = np.array(starts)
    goods = np.unique([0.0, *goods, 1.0])
    count, bads, places = len(goods), 1 - goods, np.arange(len(goods))

    def spread(beliefs: Floats) -> tuple[Integers, Floats]:
        """The node below each, and the share that goes to the one above."""
        below = np.searchsorted(goods, beliefs, side="right").clip(1, count - 1) - 1
        return below, (beliefs - goods[below]) / np.diff(goods)[below]

    targets, rates = np.zeros((count + 1, _MOVES), np.int64), np.zeros((count + 1, _MOVES))
    kinds = (p.good_rate, p.false_good_rate), (p.false_bad_rate, p.bad_rate)
    for k, (if_good, if_bad) in enumerate(kinds):
        hazards = goods * if_good + bads * if_bad
        below, up = spread(np.divide(goods * if_good, hazards, out=0 * goods, where=hazards > 0))
        targets[:-1, 2 * k], targets[:-1, 2 * k + 1] = below, below + 1
        rates[:-1, 2 * k], rates[:-1, 2 * k + 1] = hazards * (1 - up), hazards * up
    if not p.false_good_rate:
        targets[:-1, 1] = count
    targets[:-1, -1] = ahead = (places - int(np.sign(speed))).clip(0, count - 1)
    gaps = abs(goods[ahead] - goods)
    np.divide(abs(speed) * goods * bads, gaps, out=rates[:-1, -1], where=gaps > 0)
    rates[targets == np.arange(count + 1)[:, None]] = 0.0

    nodes = np.zeros(count + 1, _NODE)
    nodes["payoff"] = np.append(goods * p.reward + bads * p.bad_reward, p.reward)
    nodes["reward"], nodes["cost"], nodes["runnable"] = p.reward, p.attention_cost, p.runnable
    nodes["runnable"][-1] = True
    below, up = spread(np.array(starts))
    chances = np.array([belief.chance for belief in priors])
    np.add.at(
        nodes["chance"], np.append(below, below + 1), np.append(1 - up, up) * [*chances, *chances]
    )
    return nodes, targets, rates


def _of_studies(p: Project, priors: list[Belief], rate: float) -> tuple[Records, Integers, Floats]:
    """The nodes are results, and then a fail that ends the project."""
    found = list(results(p, priors))
    nodes = np.zeros(len(found) + 1, _NODE)
    targets, rates = np.full((len(nodes), _MOVES), len(found)), np.zeros((len(nodes), _MOVES))
    for n, ((good, bad, chance), parent, study, runnable) in enumerate(found):
        cost = 0.0
        if study:
            left = study.duration - (study.elapsed or 0.0)
            rates[n, 0] = math.exp(-rate * left) / annuity(rate, left)
            cost = study.cost * (study.elapsed is None) * (rate + rates[n, 0])
        if parent >= 0:
            k = 1 + (rates[parent, 1] > 0)
            targets[parent, k], rates[parent, k] = n, chance * rates[parent].sum()
            rates[parent, 0] = max(rates[parent, 0] - rates[parent, k], 0.0)
        best = max(p.reward, p.bad_reward)
        nodes[n] = expected_payoff(p, good, bad), best, cost, chance * (parent < 0), runnable
    return nodes, targets, rates


@kernel
def _step(
    chain: _Chain,
    step: float,
    live: bool,
    prices: tuple[float, float, float, float],
    values: Floats,
    earlier: Floats,
    shares: Floats,
) -> None:
    """One step back in current values. The prices are the two slots', and then the two blurs."""
    run_price, study_price, blur, corner = prices
    tied, kept = chain.entanglement, 1.0 - chain.discount_rate * step
    for n in range(len(chain.nodes)):
        node, chosen = chain.nodes[n], shares[min(n, len(shares) - 1)]
        price = (1.0 - tied) * node.cost + chain.effort * study_price
        for kind in range(_LAUNCHED, -1 if chain.launch else _UNLAUNCHED, -1):
            news = 0.0
            for k in range(_MOVES):
                news += chain.rates[n, k] * (values[kind, chain.targets[n, k]] - values[kind, n])
            flow, chosen[kind] = blend(0.0, (1.0 - tied) * news - price, blur)
            if kind == _LAUNCHED:
                pays = node.payoff * live - run_price + tied * news if node.runnable else -math.inf
                pays, chosen[_RUN] = blend(0.0, pays, blur)
                earlier[_LAUNCHED, n] = kept * values[kind, n] + step * (flow + pays)
                earlier[_UNLAUNCHED, n], chosen[_LAUNCH] = earlier[_LAUNCHED, n], 1.0
                chosen[_STUDY_FIRST] = 0.0
            else:
                waiting, launched = kept * values[kind, n] + step * flow, earlier[_LAUNCHED, n]
                earlier[kind, n], chosen[_LAUNCH] = blend(waiting, launched - chain.launch, corner)


@formula
def _at_the_start(chain: _Chain, values: Floats) -> float:
    total = 0.0
    for n in range(len(chain.nodes)):
        total += chain.nodes[n].chance * values[_UNLAUNCHED, n]
    return total


@kernel
def _bound(
    chain: _Chain,
    times: Floats,
    prices: Floats,
    tail: float,
    pace: float,
    room: Floats,
    unused: Floats,
) -> float:
    """The most that a project earns. The prices hold from each time, and the last for the tail."""
    mean = room[2]
    best = max(chain.nodes[0].reward if times[-1] < chain.expires else 0.0, 0.0)
    mean[:] = tail * max(best - prices[0, -1], 0.0)
    for t in range(len(times) - 2, -1, -1):
        events, live = pace * (times[t + 1] - times[t]), times[t] < chain.expires
        most = int(events + _SPREADS * (math.sqrt(events) + 2))
        for kind in range(2):
            for n in range(len(chain.nodes)):
                room[0, kind, n], mean[kind, n] = mean[kind, n], 0.0
        for count in range(most):
            values = room[count & 1]
            chance = math.exp(count * math.log(events) - events - math.lgamma(count + 1.0))
            for kind in range(2 if chance else 0):
                for n in range(len(chain.nodes)):
                    mean[kind, n] += chance * values[kind, n]
            terms = prices[0, t], prices[1, t], 0.0, 0.0
            _step(chain, 1.0 / pace, live, terms, values, room[~count & 1], unused)
    return _at_the_start(chain, mean)


@kernel
def _backward(
    chain: _Chain,
    length: float,
    tail: float,
    prices: Floats,
    blur: float,
    whole: float,
    values: Floats,
    shares: Floats,
) -> float:
    """Nothing is learnt in the last period."""
    last, step = len(shares) - 1, annuity(chain.discount_rate, length)
    corner = 0.02 * blur * whole
    for n in range(len(chain.nodes)):
        node, chosen = chain.nodes[n], shares[last, n]
        pays = node.payoff * (last * length < chain.expires) - prices[0, last]
        pays, chosen[_RUN] = blend(0.0, pays if node.runnable else -math.inf, blur)
        values[last & 1, :, n], chosen[:_RUN], chosen[_LAUNCH] = tail * pays, 0.0, 1.0
    for t in range(last - 1, -1, -1):
        live, terms = (t + 0.5) * length < chain.expires, (prices[0, t], prices[1, t], blur, corner)
        _step(chain, step, live, terms, values[~t & 1], values[t & 1], shares[t])
    return _at_the_start(chain, values[0])


@kernel
def _forward(chain: _Chain, length: float, shares: Floats, masses: Floats, used: Floats) -> None:
    """Carry a project's chances forward, adding up its use of both kinds of slot."""
    tied, rate = chain.entanglement, chain.discount_rate
    step = annuity(rate, length) * math.exp(rate * length)
    for n in range(len(chain.nodes)):
        masses[0, _UNLAUNCHED, n], masses[0, _LAUNCHED, n] = chain.nodes[n].chance, 0.0
    for t in range(len(shares)):
        now, later = masses[t & 1], masses[~t & 1]
        later[:] = 0.0
        for n in range(len(chain.nodes)):
            chosen = shares[t, n]
            launching = now[_UNLAUNCHED, n] * chosen[_LAUNCH]
            now[_UNLAUNCHED, n] -= launching
            now[_LAUNCHED, n] += launching
            used[0, t] += now[_LAUNCHED, n] * chosen[_RUN]
            for kind in range(2):
                attention = (1.0 - tied) * chosen[kind] + tied * kind * chosen[_RUN]
                later[kind, n] += now[kind, n]
                used[1, t] += now[kind, n] * chosen[kind] * chain.effort
                for k in range(_MOVES if attention * now[kind, n] else 0):
                    moved = now[kind, n] * attention * step * chain.rates[n, k]
                    later[kind, chain.targets[n, k]] += moved
                    later[kind, n] -= moved
