"""Checks of the results with two risky projects: sections 3 and 5, and appendix sections 2 to 4.

Most ask whether the best plan of the stated shape is worth as much as the lattice's optimum over
all plans. Neither a tie nor a negligible phase can change that answer.
"""

import functools
import itertools
import math

import numpy as np

from poisson_bandits.formulas.indices import gittins_index
from poisson_bandits.model.problem import Problem
from poisson_bandits.paper.check import Check, Statement, distance
from poisson_bandits.paper.families import TWO_RISKY, Family, favourite_first, pair, project
from poisson_bandits.paper.methods import (
    Schedule,
    best_schedule_value,
    investigated,
    lattice,
    schedule_value,
    time_to_indifference,
)
from poisson_bandits.paper.one_safe import gains, humped
from poisson_bandits.paper.replies import short_lived_attention
from poisson_bandits.policies.action import Action
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve
from poisson_bandits.statics.evaluate import evaluate, simulate

_GOOD, _BAD = TWO_RISKY.but(news={"good"}), TWO_RISKY.but(news={"bad"})
_GENERATIONS = 20


def proposition_2(problem: Problem) -> list[Schedule]:
    x, y = favourite_first(problem)
    adjusted = min(x.expected_reward / y.reward, 1)
    return [Schedule((x if x.good_rate * x.doubt >= y.good_rate * (1 - adjusted) else y).name)]


def _never_switch(problem: Problem) -> list[Schedule]:
    return [Schedule(name) for name in problem.names]


def _proposition_3(problem: Problem) -> list[Schedule]:
    x = favourite_first(problem)[0].name
    return [*_never_switch(problem), Schedule(x, time_to_indifference(problem, x))]


def _claim_2(problem: Problem) -> list[Schedule]:
    (low, high), r = problem.projects, problem.discount_rate
    w, rho = math.exp(-r * time_to_indifference(problem, "H")), low.good_rate / (r + low.good_rate)
    for_high = high.good_rate * (w - rho) / (1 - rho) * high.doubt
    for_low = low.good_rate * (1 - high.expected_reward / low.reward)
    return [Schedule("H" if for_high >= for_low else "L")]


def _proposition_4(problem: Problem) -> list[Schedule]:
    # What is left to learn about L by then has a weight of exp(-20).
    long = 20 / (problem.discount_rate + problem.project("L").bad_rate)
    return [Schedule("H"), Schedule("L", long)]


def _schedule_loss(solution: Solution, schedules: Statement) -> float:
    return distance(solution, best_schedule_value(solution.problem, schedules(solution.problem)))


def _share_ending_wrong(solution: Solution, chance_of_best: Statement) -> float:
    found = simulate(solution.problem, solution, paths=2000, progress=False).ends_on_best
    return float(abs(chance_of_best(solution.problem) - found))


def _untrapped(solution: Solution, life: Statement) -> float:
    """The generations that look at H, and one more if a long-lived agent never does."""
    problem, looks = solution.problem, 0
    for _ in range(_GENERATIONS):
        attention = short_lived_attention(problem, life())
        looks += attention["H"] > 0
        problem = problem.after(explored=attention)
    return looks + ("H" not in investigated(solution.plan))


def _news_on_either_matters(problem: Problem) -> bool:
    x, y = favourite_first(problem)
    return y.reward > x.expected_reward


def _rival_optima(solution: Solution, count: Statement) -> float:
    """Set the optimum against starting on the other project, briefly or until news."""
    problem = solution.problem
    best = solve(problem)
    [other] = set(problem.names) - set(best.plan[0].investigate)
    brief = 0.1 / problem.project(other).good_rate
    rivals = [schedule_value(problem, other, time) for time in (brief, math.inf)]
    optima = 1 + sum(value > best.value - 1e-11 for value in rivals)
    return max(distance(solution, best.value), float(abs(optima - count())))


def _twins(prior: float, rate: float, r: float, alpha: float) -> Problem:
    return pair((prior, 1, rate, 0), (prior, 1, rate, 0), r, alpha)


def _example_1(alpha: float) -> Action:
    halves = {"L": 0.5, "H": 0.5}
    return Action(halves, halves) if alpha else Action({"L": 1}, {"H": 1})


def _constant_action_loss(solution: Solution, action: Statement) -> float:
    def decide(beliefs: dict[str, float]) -> tuple[Action, float]:
        for name in (name for name, belief in beliefs.items() if belief == 1):
            return Action({name: 1}, {name: 1}), math.inf
        return action(solution.problem.entanglement), math.inf

    return distance(solution, evaluate(solution.problem, decide).value)


def _classical_choice_is_low(problem: Problem) -> bool:
    low, high = (gittins_index(p, discount_rate=problem.discount_rate) for p in problem.projects)
    return low > 1.01 * high


def _wrong_sequences(solution: Solution, sequence: Statement) -> float:
    classical = lattice(solution.problem.replace({"entanglement": 1}))
    return sum(
        investigated(s.plan) != sequence(s.problem.entanglement) or bool(s.ties)
        for s in (solution, classical)
    )


def _close_race(problem: Problem) -> bool:
    """Elsewhere the gain can be too small for its shape to show above the lattice's error."""
    low, high = (p.expected_reward for p in problem.projects)
    return 0.6 < high / low < 0.9


def _missing_humps(solution: Solution, shape: Statement) -> float:
    over = {
        "discount_rate": [0.01, 0.1, 0.3, 1, 3, 10, 1000],
        "H.prior": [1e-4, 0.1, 0.2, 0.35, 0.5, 0.9999],
    }
    return sum(not shape(gains(solution.problem, name, np.array(x))) for name, x in over.items())


def _three(r: float, alpha: float, **of: float) -> Problem:
    """Projects 1, 2 and 3, with balanced news."""
    rows = {
        z: (of[f"prior_{z}"], of[f"reward_{z}"], of[f"rate_{z}"], of[f"rate_{z}"]) for z in "123"
    }
    return Problem(
        map(project, rows, rows.values(), strict=True), discount_rate=r, entanglement=alpha
    )


def _broken_links(solution: Solution, cycle: Statement, tilts: tuple[float, ...] = (1,)) -> float:
    """The pairs in which the stated winner is not strictly the one to investigate first.

    Bad rates are multiplied by each tilt in turn.
    """
    problem, broken = solution.problem, 0
    for names, tilt in itertools.product(cycle(), tilts):
        two = [p.replace(bad_rate=tilt * p.bad_rate) for p in map(problem.project, names)]
        duel = lattice(
            Problem(two, discount_rate=problem.discount_rate, entanglement=problem.entanglement)
        )
        tied = any(tie.role == "investigate" for tie in duel.ties)
        broken += duel.plan[0].investigate != names[:1] or tied
    return broken


# Every draw meets the inequalities of section 5.2.
_CYCLE = Family(
    _three,
    {"prior_1": (0.03, 0.08), "reward_1": (9, 12), "rate_1": 1}
    | {"prior_2": (0.5, 0.7), "reward_2": (7, 8), "rate_2": (0.2, 0.6)}
    | {"prior_3": (0.4, 0.6), "reward_3": (2.6, 3.2), "rate_3": (3, 6)}
    | {"r": (0.5, 2), "alpha": 0},
)


def _cycle() -> list[tuple[str, str]]:
    return [("1", "2"), ("2", "3"), ("3", "1")]


def _clearly_unique(problem: Problem) -> bool:
    exact = solve(problem.replace({"entanglement": 0}))
    losses = (other.loss / problem.stake for other in exact.alternatives())
    return _news_on_either_matters(problem) and min(losses) > 0.002


def _plan_distance(solution: Solution, limit: Statement) -> float:
    """How far apart two plans' shares are, averaged over time with the weight r exp(-r t)."""
    plans, r = (solution.plan, limit(solution.problem)), solution.problem.discount_rate
    times = sorted({phase.start for plan in plans for phase in plan})
    total = 0.0
    for start, end in itertools.pairwise([*times, math.inf]):
        a, b = (plan.at(start) for plan in plans)
        apart = max(abs(a.exploit["H"] - b.exploit["H"]), abs(a.explore["H"] - b.explore["H"]))
        total += apart * (math.exp(-r * start) - math.exp(-r * end))
    return total


def _switch_outside(solution: Solution, bounds: Statement) -> float:
    plan, (earliest, latest) = solution.plan, bounds(solution.problem)
    time, error = plan.switch_time, plan[0].end_error
    return not (investigated(plan) == "HL" and earliest + error < time < latest - error)


def nearly_balanced(low_prior: float, reward: float, rate: float, r: float, gap: float) -> Problem:
    """The second example of appendix 4, with ``gap`` for its epsilon'.

    H is the favourite for a time of 3 / rate. Were news balanced, attention would be indifferent
    where that ends.
    """
    level = low_prior / reward
    low_rate = rate * (1 - level) / (1 - low_prior)
    odds = level / (1 - level) * math.exp(3 * gap / rate)
    high = odds / (1 + odds), reward, rate, rate - gap
    return pair((low_prior, 1, low_rate, low_rate - gap), high, r)


def _ratio_gap(solution: Solution, limit: Statement) -> float:
    """T / t-bar from a prior of 0.9. The lattice starts near the switch, or could not see it."""
    problem = solution.problem
    early = time_to_indifference(problem, "H") - solution.plan.switch_time
    return float(
        abs(1 - early / time_to_indifference(problem.replace({"H.prior": 0.9}), "H") - limit())
    )


GENERAL_CHECKS = (
    Check(
        "Proposition 0",
        "every history ends on the best project",
        TWO_RISKY.but(alpha=(0, 0.9)),
        lambda problem: 1,
        _share_ending_wrong,
        cases=20,
        allowed=0,
        against="simulation of the lattice's policy",
    ),
    Check(
        "Section 3",
        "short-lived agents never investigate H",
        _BAD.but(
            L_prior=(0.8, 0.95),
            rate_L=(1, 2),
            slower_L=0,
            r=(0.1, 0.5),
            H_prior=(0.1, 0.2),
            rate_H=(0.5, 1),
            slower_H=0,
            reward=(1.5, 2.5),
        ),
        lambda: 0.5,
        _untrapped,
        cases=20,
        allowed=0,
        against="best replies, lattice",
    ),
)

CHECKS = (
    Check(
        "Proposition 2",
        "balanced news: which project to investigate",
        _GOOD.but(slower_L=1, slower_H=1),
        proposition_2,
        _schedule_loss,
        cases=200,
    ),
    Check(
        "Corollary 2",
        "choices cycle, also with news 5% off balance",
        _CYCLE,
        _cycle,
        functools.partial(_broken_links, tilts=(0.95, 1, 1.05)),
        cases=20,
        allowed=0,
    ),
    Check(
        "Appendix 2",
        "they cycle at entanglement above 0 too",
        _CYCLE.but(
            prior_1=(0.01, 0.03),
            prior_3=(0.2, 0.3),
            rate_2=(0.001, 0.005),
            rate_3=(20, 50),
            alpha=(0.05, 0.9),
        ),
        _cycle,
        _broken_links,
        cases=50,
        allowed=0,
    ),
    Check(
        "Example 1",
        "twins: run one, investigate the other; or split",
        Family(_twins, {"prior": (0.1, 0.9), "rate": (0.3, 3), "r": (0.3, 3), "alpha": {0, 1}}),
        _example_1,
        _constant_action_loss,
        cases=30,
    ),
    Check(
        "Proposition 3",
        "good news: one switch at most, by t-bar",
        _GOOD,
        _proposition_3,
        _schedule_loss,
        cases=60,
    ),
    Check(
        "Proposition 3",
        "no switch if the favourite has no bad news",
        _GOOD.but(lambda problem: favourite_first(problem)[0].bad_rate == 0),
        _never_switch,
        _schedule_loss,
        cases=60,
    ),
    Check(
        "Claim 1",
        "good news: no other start is optimal",
        _GOOD.but(_news_on_either_matters),
        lambda: 1,
        _rival_optima,
        cases=40,
        against="quadrature, lattice",
    ),
    Check(
        "Claim 2",
        "pure good news: which project to investigate",
        _GOOD.but(
            lambda p: p.project("L").prior < p.project("H").expected_reward < 1,
            slower_L=0,
            slower_H=0,
        ),
        _claim_2,
        _schedule_loss,
        cases=60,
    ),
    Check(
        "Section 5.3",
        "good news: the gain is greatest at middling r, p",
        _GOOD.but(_close_race, rate_L=(1, 3), rate_H=(1, 3), r=(0.3, 1)),
        humped,
        _missing_humps,
        cases=15,
        allowed=0,
    ),
    Check(
        "Example 2",
        "attention leaves L only if it is free to",
        _BAD.but(
            _classical_choice_is_low,
            L_prior=(0.5, 0.7),
            rate_L=(4, 8),
            slower_L=0,
            r=(0.3, 0.6),
            H_prior=(0.1, 0.2),
            rate_H=(0.7, 1.5),
            slower_H=0,
            reward=(1.5, 2),
        ),
        lambda alpha: "L" if alpha else "LH",
        _wrong_sequences,
        cases=15,
        allowed=0,
    ),
    Check(
        "Proposition 4",
        "bad news: H at once, or L for a time and then H",
        _BAD,
        _proposition_4,
        _schedule_loss,
        cases=50,
    ),
    Check(
        "Section 5.4",
        "bad news: the gain is greatest at middling r, p",
        _BAD.but(_close_race, rate_L=(1, 3), rate_H=(1, 3), r=(0.3, 1)),
        humped,
        _missing_humps,
        cases=15,
        allowed=0,
    ),
    Check(
        "Appendix 3",
        "the plan at entanglement 0.001 is near that at 0",
        _GOOD.but(_clearly_unique, alpha=0.001, r=(1, 3), rate_L=(0.5, 3), rate_H=(0.5, 3)),
        lambda problem: solve(problem.replace({"entanglement": 0})).plan,
        _plan_distance,
        cases=30,
        allowed=0.02,
    ),
    Check(
        "Appendix 4",
        "first example: the switch is before t-bar",
        _GOOD.but(
            L_prior=(0.2, 0.5),
            rate_L=(5, 10),
            r=(0.5, 1.5),
            reward=(1.8, 2.2),
            H_prior=(0.6, 0.7),
            rate_H=(1, 2),
            slower_H=(0.3, 0.5),
        ),
        lambda problem: (0, time_to_indifference(problem, "H")),
        _switch_outside,
        cases=20,
        allowed=0,
    ),
    Check(
        "Appendix 4",
        "second example: T / t-bar nears 1",
        Family(
            nearly_balanced,
            {"low_prior": (0.6, 0.8), "reward": (2, 4), "rate": (1, 2), "r": (0.3, 1), "gap": 0.01},
        ),
        lambda: 1,
        _ratio_gap,
        cases=15,
        allowed=0.01,
    ),
)
