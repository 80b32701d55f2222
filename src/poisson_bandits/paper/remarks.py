"""Remarks in the paper that fail as stated or need a further condition, each with its evidence."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import figure, percent
from poisson_bandits.paper.check import LATTICE_ERROR, distance
from poisson_bandits.paper.families import SAFE, pair
from poisson_bandits.paper.games import lattice_gap
from poisson_bandits.paper.methods import (
    lattice,
    lattice_gain,
    schedule_value,
    time_to_indifference,
)
from poisson_bandits.paper.one_safe import symbols
from poisson_bandits.paper.two_risky import nearly_balanced, proposition_2
from poisson_bandits.statics.evaluate import simulate

Evidence = tuple[bool, str]
"""Whether a problem refutes the remark, and what was found."""


@dataclass(frozen=True)
class Finding:
    place: str
    says: str
    found: str
    confirmed: bool
    condition: str | None


@dataclass(frozen=True)
class Remark:
    """What the text says at some place, and a problem on which ``refute`` shows otherwise.

    Attributes:
        condition: The further condition under which the text holds. If it has none, the problem
            is a counterexample.
    """

    place: str
    says: str
    problem: Problem
    refute: Callable[[Problem], Evidence]
    condition: str | None = None

    def run(self) -> Finding:
        confirmed, found = self.refute(self.problem)
        return Finding(self.place, self.says, found, bool(confirmed), self.condition)


def _optimal(problem: Problem, value: float) -> bool:
    return distance(lattice(problem), value) <= LATTICE_ERROR


def _until_news(problem: Problem) -> tuple[float, float, str]:
    low, high = (schedule_value(problem, name) for name in "LH")
    return low, high, f"L until news is worth {figure(low, 7)}, H {figure(high, 7)}"


def _strictly_first(problem: Problem, name: str, other: str) -> bool:
    """Whether one project until news is optimal, and a spell on the other first is not."""
    spells = (schedule_value(problem, other, time) for time in (0.01, 0.1, 1, math.inf))
    return _optimal(problem, schedule_value(problem, name)) and not _optimal(problem, max(spells))


def _gain_falls_with_reward(problem: Problem) -> Evidence:
    high = problem.project("H").reward
    problems = problem, problem.replace({"H.reward": 1.5 * high})
    before, after = (lattice_gain(p) * p.full_information for p in problems)
    found = f"it is {figure(before)} at R_H = {high:g} and {figure(after)} at {1.5 * high:g}"
    return after < before - 1e-5, found


def _nothing_left_to_learn(problem: Problem) -> Evidence:
    after = problem.after(news={"L": "bad"})
    gain = lattice(after).value - after.never_learning
    return gain == 0, f"after bad news on L, all further attention is worth {figure(gain)}"


def _three_switches(problem: Problem) -> Evidence:
    chance = simulate(problem, lattice(problem), paths=20_000, progress=False).run_switches.get(
        3, 0
    )
    found = f"it changes three times in {percent(chance)} of 20,000 histories"
    return chance > 0 and _strictly_first(problem, "L", "H"), found


def _two_optima(problem: Problem) -> Evidence:
    low, high, found = _until_news(problem)
    return abs(low - high) < 1e-12 and _optimal(problem, low), f"{found}: both are optimal"


def _high_strictly_first(problem: Problem) -> Evidence:
    found = f"H until news is worth {figure(schedule_value(problem, 'H'), 7)}"
    return _strictly_first(problem, "H", "L"), f"{found}, and a spell on L first loses"


def _patient_agent_differs(problem: Problem) -> Evidence:
    low, high, found = _until_news(problem)
    limit = _until_news(problem.replace({"discount_rate": 1e-4}))
    picks_high = proposition_2(problem)[0].first == "H"
    differs = _optimal(problem, low) and not _optimal(problem, high) and limit[0] > limit[1]
    return picks_high and differs, f"it picks H, while {found}"


def _impatient_agent_splits(problem: Problem) -> Evidence:
    splits = lattice(problem).plan[0].run == ("L",) and _strictly_first(problem, "H", "L")
    return splits, f"she runs L and investigates H: {_until_news(problem)[2]}"


def _speed_does_not_help(problem: Problem) -> Evidence:
    solutions = [
        lattice(problem.replace({"L.good_rate": rate, "L.bad_rate": rate}))
        for rate in (1, 1e3, 1e6)
    ]
    stays = all(s.plan[0].run == ("H",) and s.plan[0].investigate == ("H",) for s in solutions)
    value = figure(solutions[-1].value, 7)
    return stays, f"at a rate of 1, 1000 or a million she stays on project 1, for {value}"


def _switch_stays_early(problem: Problem) -> Evidence:
    (low, high), gaps = problem.projects, (0.1, 0.01, 0.001)
    settings = low.prior, high.reward, high.good_rate, problem.discount_rate
    early = [
        time_to_indifference(near, "H") - lattice(near).plan.switch_time
        for near in (nearly_balanced(*settings, gap) for gap in gaps)
    ]
    times = ", ".join(figure(time, 3) for time in early)
    found = f"it is {times} where the rates differ by 0.1, 0.01, 0.001, though T / t-bar tends to 1"
    return 0 < early[0] < early[1] < early[2], found


def _derivative_has_wrong_sign(problem: Problem) -> Evidence:
    (_, low, high, rate, r), alpha, n = symbols(problem), problem.entanglement, 4
    first = (r + n * rate) * high - n * rate * alpha * low
    second = (r + rate * (n - (n - 1) * alpha)) * high - rate * alpha * low
    printed = (r + n * rate * (1 - 2 * alpha)) / (alpha * (r + n * rate * (1 - alpha)))
    printed -= n * rate * low / first + rate * ((n - 1) * high + low) / second
    levels = alpha - 0.05, alpha + 0.05
    before, after = (lattice_gap(problem.replace({"entanglement": a}), n) for a in levels)
    found = f"Psi is {figure(printed)} where the gap goes from {figure(before)} to {figure(after)}"
    return printed * (after - before) < 0, f"{found}. The proof needs repair; its conclusion holds"


REMARKS = (
    Remark(
        "Section 4.2",
        "The value of disentanglement increases in R_H / R_L",
        pair(SAFE, (0.5, 2, 1, 0)),
        _gain_falls_with_reward,
    ),
    Remark(
        "After Proposition 2",
        "The optimum is unique but for a tie, or good news on H",
        pair((0.5, 1, 1, 1), (0.4, 2, 1, 1)),
        _nothing_left_to_learn,
        "no bad news has come",
    ),
    Remark(
        "After Proposition 3",
        "What is run changes at most twice",
        pair((0.5, 1, 5, 0), (0.2, 2, 1, 0)),
        _three_switches,
    ),
    Remark(
        "Footnote 17",
        "The optimum is unique if lambda_x^b R_y differs from lambda_y^g R_x",
        pair((0.5, 1, 0.8, 0), (1 / 3, 2, 1, 0)),
        _two_optima,
    ),
    Remark(
        "After Claim 1",
        "With pure good news and p_H R_H > R_L, either project may come first",
        pair((0.5, 1, 1, 0), (0.6, 2, 5, 0)),
        _high_strictly_first,
        "L until news is optimal",
    ),
    Remark(
        "After Claim 2",
        "A fully patient agent follows Proposition 2",
        pair((0.5, 1, 1, 0), (0.4, 2, 1, 0), r=0.01),
        _patient_agent_differs,
    ),
    Remark(
        "Section 5.4",
        "Below the p-hat of the proof of Proposition 4, L comes first",
        pair((0.5, 1, 0, 1), (0.2, 2, 0, 5)),
        _high_strictly_first,
    ),
    Remark(
        "Section 5.4",
        "With bad news, a very impatient agent investigates what she runs",
        pair((0.5, 1, 0.5, 1), (0.1, 2, 2, 3), r=100),
        _impatient_agent_splits,
    ),
    Remark(
        "Appendix 2",
        "Fast enough news makes her run and investigate project 3",
        pair((0.5, 3, 1, 1), (0.1, 10, 1, 1), r=0.1, alpha=0.9),  # projects 3 and 1
        _speed_does_not_help,
        "p_1 and p_3 are small enough for the entanglement",
    ),
    Remark(
        "Appendix 4",
        "As news nears balance, t-bar - T tends to 0",
        pair((0.5, 1, 3, 3), (0.25, 2, 2, 2)),
        _switch_stays_early,
    ),
    Remark(
        "Appendix 5",
        "The slope of the team's gap has the sign of Psi",
        pair(SAFE, (0.5, 2, 1, 0), alpha=0.75),
        _derivative_has_wrong_sign,
    ),
)
