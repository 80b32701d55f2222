"""Checks of the results with one safe project: section 4, and section 1 of the online appendix.

The statements are typed from the paper, and share no code with the solvers.
"""

import math

import numpy as np

from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.odds import logit
from poisson_bandits.model.problem import Problem
from poisson_bandits.paper.check import LATTICE_ERROR, Check, Statement, distance
from poisson_bandits.paper.families import PURE_NEWS, fastest
from poisson_bandits.paper.methods import lattice, lattice_cutoff, lattice_gain
from poisson_bandits.policies.action import Action
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.statics.evaluate import evaluate

_PRIORS = np.linspace(0.002, 0.998, 31)
_IMPATIENCE = np.geomspace(0.003, 300, 31)


def symbols(problem: Problem) -> tuple[float, float, float, float, float]:
    """The paper's p, R_L, R_H, lambda and r."""
    low, high = problem.projects
    return high.prior, low.reward, high.reward, fastest(high), problem.discount_rate


def paper_cutoff(problem: Problem, alpha: float | None = None) -> float:
    _, low, high, rate, r = symbols(problem)
    alpha = problem.entanglement if alpha is None else alpha
    return (r + rate * (1 - alpha)) * low / ((r + rate) * high - rate * alpha * low)


def _good_news(problem: Problem) -> bool:
    return problem.project("H").good_rate > problem.project("H").bad_rate


def _odds_against(p: float) -> float:
    return (1 - p) / p


def _proposition_a(problem: Problem) -> float:
    p, low, high, rate, r = symbols(problem)
    cutoff, soon = paper_cutoff(problem, 0), rate / (r + rate)
    ratio = _odds_against(p) / _odds_against(cutoff)
    if p <= cutoff:
        delay = 1 if _good_news(problem) else ratio ** (-r / rate)
        return float(low + p * delay * soon * (high - low))
    delay = ratio ** (r / rate) if _good_news(problem) else 1
    return float(p * high + (1 - p) * delay * soon * low)


def _proposition_b(problem: Problem) -> float:
    p, low, high, rate, r = symbols(problem)
    cutoff = paper_cutoff(problem, 1)
    if p <= cutoff:
        return low
    if not _good_news(problem):
        return p * high + (1 - p) * rate / (r + rate) * low
    delay = (_odds_against(p) / _odds_against(cutoff)) ** (r / rate)
    return float(p * high + (1 - p) / (1 - cutoff) * delay * (low - cutoff * high))


def _balanced_payoff(problem: Problem) -> float:
    """Equation (1) of the appendix up to alpha*, where the prior is the cutoff, and flat after."""
    p, low, high, rate, r = symbols(problem)
    turn = (r + rate) * (low - p * high) / (rate * (1 - p) * low)
    free = rate * (1 - min(problem.entanglement, turn))
    return low + free / (r + free) * p * (high - low)


def _peak_range(problem: Problem) -> tuple[float, float]:
    return paper_cutoff(problem, 1), paper_cutoff(problem, 0 if _good_news(problem) else 1)


def _deepest_dip(curve: Floats) -> float:
    """0 if a curve has a single peak."""
    left, right = np.maximum.accumulate(curve), np.maximum.accumulate(curve[::-1])[::-1]
    return float((np.minimum(left, right) - curve).max())


def humped(curve: Floats) -> bool:
    """Whether values of disentanglement rise above both their ends by more than their errors."""
    return bool(curve.max() > max(curve[0], curve[-1]) + 2 * LATTICE_ERROR)


def gains(problem: Problem, name: str, values: Floats) -> Floats:
    return np.array([lattice_gain(problem.replace({name: value})) for value in values])


def _over_impatience(problem: Problem) -> Floats:
    return gains(problem, "discount_rate", _IMPATIENCE * fastest(problem.project("H")))


def _value_gap(solution: Solution, payoff: Statement) -> float:
    return distance(solution, payoff(solution.problem))


def _cutoff_rule_loss(solution: Solution, cutoff_of: Statement) -> float:
    problem = solution.problem
    cutoff, alpha, risky = cutoff_of(problem), problem.entanglement, problem.project("H")

    def decide(beliefs: dict[str, float]) -> tuple[Action, float]:
        above = logit(beliefs["H"]) - logit(cutoff)
        attention = 1 if above > 0 else 1 - alpha
        fall = attention * (risky.good_rate - risky.bad_rate)
        hold = above / fall + 1e-9 if fall and above / fall >= 0 else math.inf
        return Action({"H" if above > 0 else "L": 1}, {"H": attention, "L": 1 - attention}), hold

    return distance(solution, evaluate(problem, decide).value)


def _wrong_directions(solution: Solution, directions: Statement) -> float:
    problem = solution.problem
    _, _, high, rate, r = symbols(problem)
    now = {"entanglement": problem.entanglement, "H.reward": high}
    now |= {"H.good_rate": rate, "discount_rate": r}
    cutoff = lattice_cutoff(problem)
    return sum(
        np.sign(lattice_cutoff(problem.replace({name: 1.2 * now[name]})) - cutoff) != sign
        for name, sign in directions().items()
    )


def _missing_humps(solution: Solution, shape: Statement) -> float:
    problem = solution.problem
    curves = gains(problem, "H.prior", _PRIORS), _over_impatience(problem)
    return sum(not shape(curve) for curve in curves)


def _excess_outside(solution: Solution, peak_range: Statement) -> float:
    """By how much the gain at some prior outside the range beats all those inside it."""
    problem = solution.problem
    low, high = peak_range(problem)
    inside = np.unique(np.linspace(low, high, 15))
    outside = np.array([*_PRIORS[(low > _PRIORS) | (high < _PRIORS)], 0.99 * low, 1.01 * high])
    return max(
        0, gains(problem, "H.prior", outside).max() - gains(problem, "H.prior", inside).max()
    )


def _misordered(solution: Solution, ordered: Statement) -> float:
    good = solution.problem
    bad = good.replace({"H.good_rate": 0, "H.bad_rate": good.project("H").good_rate})
    error = 2 * LATTICE_ERROR * good.stake / good.full_information
    return not ordered(lattice_gain(good), lattice_gain(bad), error)


def _payoff_curve_gap(solution: Solution, payoff: Statement) -> float:
    problems = (solution.problem.replace({"entanglement": a}) for a in np.linspace(0, 1, 11))
    return max(_value_gap(lattice(problem), payoff) for problem in problems)


CHECKS = (
    Check(
        "Proposition 1",
        "running H above the cutoff is optimal",
        PURE_NEWS.but(alpha=(0, 1), slower={0, 0.3, 0.7, 1}),
        paper_cutoff,
        _cutoff_rule_loss,
        cases=200,
    ),
    Check(
        "Proposition 1",
        "how the cutoff moves with each parameter",
        PURE_NEWS.but(alpha=(0.2, 0.8), news={"good"}, slower={0, 0.3}),
        lambda: {"entanglement": -1, "H.reward": -1, "H.good_rate": -1, "discount_rate": 1},
        _wrong_directions,
        cases=30,
        allowed=0,
    ),
    Check("Proposition A", "payoffs at entanglement 0", PURE_NEWS, _proposition_a, _value_gap, 200),
    Check(
        "Proposition B",
        "payoffs at entanglement 1",
        PURE_NEWS.but(alpha=1),
        _proposition_b,
        _value_gap,
        cases=200,
    ),
    Check(
        "Corollary 1",
        "the gain is not monotonic in p or in r/lambda",
        PURE_NEWS.but(lambda problem: _good_news(problem) or problem.never_learning == 1),
        humped,
        _missing_humps,
        cases=20,
        allowed=0,
    ),
    Check(
        "Corollary 1",
        "the prior at which the gain peaks",
        PURE_NEWS,
        _peak_range,
        _excess_outside,
        cases=30,
    ),
    Check(
        "Proposition OA_1",
        "the gain is greater under good news",
        PURE_NEWS.but(news={"good"}, prior=(0.05, 0.7), r=(0.1, 1), rate=(1, 5)),
        lambda good, bad, error: good > bad + error,
        _misordered,
        cases=100,
        allowed=0,
    ),
    Check(
        "Appendix 1.2",
        "the payoff is concave in entanglement, then flat",
        PURE_NEWS.but(
            lambda p: paper_cutoff(p, 1) < p.project("H").prior < paper_cutoff(p, 0), slower=1
        ),
        _balanced_payoff,
        _payoff_curve_gap,
        cases=30,
    ),
    Check(
        "Proposition OA_2",
        "the gain is single-peaked in p",
        PURE_NEWS,
        _deepest_dip,
        lambda solution, flaw: flaw(gains(solution.problem, "H.prior", _PRIORS)),
        cases=30,
    ),
    Check(
        "Appendix 1.3",
        "conjecture: it is single-peaked in r/lambda",
        PURE_NEWS,
        _deepest_dip,
        lambda solution, flaw: flaw(_over_impatience(solution.problem)),
        cases=50,
    ),
)
