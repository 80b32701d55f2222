"""``advise``: the facts that an analyst needs to act on a solution, and to defend it."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from poisson_bandits.analysis import phrases, wording
from poisson_bandits.analysis.evaluate import evaluate
from poisson_bandits.analysis.moves import break_even, costs_to_try, first_move
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import FIELDS, Project
from poisson_bandits.model.text import Account
from poisson_bandits.progress import Progress, tracking
from poisson_bandits.solvers.alternatives import Alternative
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve

NEGLIGIBLE = 0.01  # of the gain over never learning


@dataclass(frozen=True)
class Estimate:
    """A number that lies within ``value +- error``."""

    value: float
    error: float


@dataclass(frozen=True)
class Ending:
    """When to leave a plan that would otherwise go on investigating.

    Attributes:
        projects: What is being investigated then.
        time: When the rest of the plan, discounted and weighted by the chance of no news until
            then, adds less than 1% of today's gain over never learning. It is infinite if the plan
            comes first to a last study that silence never settles.
        run: What to run from a finite time on.
        cost: If the time is infinite and the study is free, the cost up to which it would pay even
            if no other could follow. None if it pays only together with others.
    """

    projects: tuple[str, ...]
    time: float
    run: str | None
    cost: Estimate | None


@dataclass(frozen=True)
class Advice(Account):
    """A solution in plain words. Values, gains and costs are per unit of time.

    Attributes:
        solution: The solution, with the value and the plan.
        gain_over_never_learning: Over running today's favourite for ever.
        gain_over_investigating_what_you_run: Over the best plan that never investigates one
            project while it runs another. With costs of attention that plan's value is only
            bracketed, and the error spans the bracket.
        alternatives: The other ways to begin, least costly first.
        dropped: The reason for ignoring each project that can never be the one to run:
            ``"dominated"``, ``"unlearnable"`` or ``"unprovable"``.
        free: The projects whose investigation was taken to be free.
        break_even_cost: If there are any and the plan begins with a study, the cost above which no
            study would be worth starting, if all cost that much.
        ending: When to leave the plan, unless it has stopped investigating by then.
    """

    solution: Solution = field(repr=False)
    gain_over_never_learning: Estimate
    gain_over_investigating_what_you_run: Estimate
    alternatives: tuple[Alternative, ...]
    dropped: dict[str, str]
    free: tuple[str, ...]
    break_even_cost: Estimate | None
    ending: Ending | None

    @property
    def problem(self) -> Problem:
        return self.solution.problem

    @property
    def headline(self) -> str:
        """What to do today, in one sentence."""
        return wording.headline(self.solution)

    def sections(self) -> dict[str, wording.Section]:
        """The account as titles, sentences and tables, for a page to lay out.

        The keys are plan, verdicts (if any can come), worth, why, inputs and assumptions.
        """
        return wording.sections(self)

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [*map(str, self.sections().values()), self.problem.note]))

    def to_dict(self) -> dict[str, Any]:
        """The keys of the solution's ``to_dict``, and the rest under ``"advice"``."""
        results = {
            key: None if (result := getattr(self, key)) is None else asdict(result)
            for key in (
                "gain_over_never_learning",
                "gain_over_investigating_what_you_run",
                "break_even_cost",
                "ending",
            )
        }
        advice = {
            "headline": self.headline,
            **results,
            "alternatives": [asdict(other) | {"tied": other.tied} for other in self.alternatives],
            "dropped": self.dropped,
            "free": self.free,
            "projects": [
                {key: getattr(project, key) for key in (*FIELDS, "expected_reward")}
                for project in self.problem.arrays.ranked
            ],
            "note": self.problem.note,
        }
        return self.solution.to_dict() | {"advice": advice}


def advise(
    problem: Problem | Solution, *, threads: int | None = None, progress: Progress = None
) -> Advice:
    """Say what to do and why, in plain words. A solution saves solving again."""
    solution = (
        problem
        if isinstance(problem, Solution)
        else solve(problem, threads=threads, progress=progress)
    )
    problem, arrays = solution.problem, solution.problem.arrays
    gain = Estimate(max(solution.value - problem.never_learning, 0.0), solution.error)
    spare = problem.entanglement < 1 and any(phase.investigate for phase in solution.plan)
    contenders = [arrays.ranked[z] for z in arrays.contenders]
    free = tuple(project.name for project in contenders if spare and not project.attention_cost)
    with tracking(progress, "Weighing the alternatives") as report:
        cost = _break_even_cost(problem) if free and solution.plan[0].investigate else None
        report(0.25)
        from_elsewhere = _gain_from_looking_elsewhere(solution, threads)
        report(0.5)
        others = solution.alternatives()
        report(0.75)
        ending = _ending(solution, gain) if spare else None
    tied = {other.project for other in others if other.tied}
    dropped = {name: why for name, why in _dropped(problem).items() if name not in tied}
    return Advice(solution, gain, from_elsewhere, others, dropped, free, cost, ending)


def _gain_from_looking_elsewhere(solution: Solution, threads: int | None) -> Estimate:
    problem = solution.problem
    if problem.entanglement == 1 or not problem.stake:
        return Estimate(0.0, 0.0)
    stays = all(
        not p.investigate or (p.investigate == p.run and not p.run[1:]) for p in solution.plan
    )
    if stays and len(problem.arrays.contenders) == 1:  # then nothing is left to study after news
        return Estimate(0.0, 0.0)
    # The classical bandit pays nothing for attention, so with costs it is only an upper bound.
    classical = solve(problem.replace({"entanglement": 1.0}))
    low, high = classical.value - classical.error, classical.value + classical.error
    if any(project.attention_cost for project in problem.projects):
        paying = evaluate(problem, "gittins", paths=2**14, threads=threads, progress=False)
        # With no free attention at all, it is the classical bandit with slower news.
        slower = {
            f"{p.name}.{rate}": problem.entanglement * getattr(p, rate)
            for p in problem.projects
            for rate in ("good_rate", "bad_rate")
        }
        unpaid = solve(problem.replace({"entanglement": 1.0, **slower}))
        low = min(max(paying.value - paying.error, unpaid.value - unpaid.error), low)
    least = max(solution.value - solution.error - high, 0.0)
    most = max(solution.value + solution.error - low, least)
    return Estimate((least + most) / 2, (most - least) / 2)


def _dropped(problem: Problem) -> dict[str, str]:
    arrays = problem.arrays

    def reason(project: Project) -> str:
        if (project.reward if project.prior else project.bad_reward) <= arrays.guaranteed:
            return "dominated"
        return "unlearnable" if project.runnable else "unprovable"

    kept = {*arrays.contenders, arrays.fallback}
    return {p.name: reason(p) for z, p in enumerate(arrays.ranked) if z not in kept}


def _break_even_cost(problem: Problem) -> Estimate | None:
    contenders = [problem.arrays.ranked[z] for z in problem.arrays.contenders]
    if not first_move(problem, fine=False).investigate:
        return None

    def charged(cost: float) -> Problem:
        costs = {f"{p.name}.attention_cost": max(p.attention_cost, cost) for p in contenders}
        return problem.replace(costs)

    found = break_even(charged, lambda move: not move.investigate, 0.0, costs_to_try(problem))
    return None if found is None else Estimate(found.value, found.error)


def _ending(solution: Solution, gain: Estimate) -> Ending | None:
    plan, problem = solution.plan, solution.problem
    last = plan[-1]
    time = _horizon(solution, NEGLIGIBLE * max(gain.value, gain.error))
    phase = next(phase for phase in plan if time <= phase.end)
    if phase is last and not last.investigate:
        return None
    if phase is not last or all(_silence_settles(problem.project(n)) for n in last.investigate):
        runnable = (p for p in _in_silence(solution, time)[0].arrays.ranked if p.runnable)
        favourite = max(runnable, key=lambda project: project.expected_reward)
        return Ending(phase.investigate, time, favourite.name, None)
    then, _ = _in_silence(solution, last.start)
    cost = None
    if not any(then.project(name).attention_cost for name in last.investigate):
        others = [name for name in problem.names if name not in last.investigate]
        silenced = {f"{name}.{rate}": 0.0 for name in others for rate in ("good_rate", "bad_rate")}
        cost = _break_even_cost(then.replace(silenced))
    return Ending(last.investigate, math.inf, None, cost)


def _silence_settles(project: Project) -> bool:
    drift = project.good_rate - project.bad_rate
    return drift > 0 or (drift < 0 and not project.needs_proof)


def _in_silence(solution: Solution, time: float) -> tuple[Problem, float]:
    """The problem that the plan leaves at a time if no news has come, and the chance of that."""
    problem, course = solution.problem, solution.policy.opening.endless()
    spent = np.clip(time - course.starts(), 0, course.holds) @ course.attention(
        problem.entanglement
    )
    explored = dict(zip(problem.arrays.names, spent.tolist(), strict=True))
    chance = math.prod(
        p.prior * math.exp(-p.good_rate * explored[p.name])
        + p.doubt * math.exp(-p.bad_rate * explored[p.name])
        for p in problem.arrays.ranked
        if p.uncertain
    )
    return problem.after(explored=explored), chance


def _horizon(solution: Solution, allowance: float) -> float:
    """A round time at which to stop learning, if no news has come, loses under the allowance today.

    The loss is at most the value of perfect information then, discounted and weighted by the
    chance of getting there. That bound only falls with time.
    """
    problem = solution.problem

    def negligible(time: float) -> bool:
        then, chance = _in_silence(solution, time)
        return math.exp(-problem.discount_rate * time) * chance * then.stake <= allowance

    # Discounting alone makes it so by this time.
    high = math.log(max(problem.stake / max(allowance, 1e-300), 2)) / problem.discount_rate
    low = 1e-130 * high
    while high > 1.005 * low:
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if negligible(middle) else (middle, high)
    return phrases.round_moment_up(high, problem.time_unit)
