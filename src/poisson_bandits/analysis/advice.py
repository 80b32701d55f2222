"""``advise``: the facts that an analyst needs to act on a solution, and to defend it."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from poisson_bandits.analysis import wording
from poisson_bandits.analysis.evaluate import evaluate
from poisson_bandits.analysis.moves import break_even, costs_to_try, first_move
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import FIELDS, Project, logit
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
    """When to give up the plan's last study, which the plan itself follows until a verdict.

    Attributes:
        projects: What is being investigated.
        time: When silence has so nearly settled them that a certain answer would add less than 1%
            of today's gain over never learning. It is infinite if silence never does.
        cost: If the time is infinite and the study is free, the cost up to which it would pay even
            if no other could follow. None if it pays only together with others.
    """

    projects: tuple[str, ...]
    time: float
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
        ending: When to give up, if the plan's last phase investigates.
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
    return Advice(solution, gain, from_elsewhere, others, _dropped(problem), free, cost, ending)


def _gain_from_looking_elsewhere(solution: Solution, threads: int | None) -> Estimate:
    problem = solution.problem
    if problem.entanglement == 1 or not problem.stake:
        return Estimate(0.0, 0.0)
    # The classical bandit pays nothing for attention, so with costs it is only an upper bound.
    classical = solve(problem.replace({"entanglement": 1.0}))
    low, high = classical.value - classical.error, classical.value + classical.error
    if any(project.attention_cost for project in problem.projects):
        paying = evaluate(problem, "gittins", paths=2**14, threads=threads, progress=False)
        low = min(max(paying.value - paying.error, problem.never_learning), low)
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
    if not last.investigate:
        return None
    beliefs = plan.beliefs(last.start)
    then = problem.replace(
        {
            f"{p.name}.prior": min(max(beliefs[p.name], 1e-15), 1 - 1e-15)
            for p in problem.projects
            if p.uncertain
        }
    )
    allowance = NEGLIGIBLE * max(gain.value, gain.error) / len(last.investigate)
    wait = max(
        _silence_to_settle(then.project(name), allowance) / last.final_action.explore[name]
        for name in last.investigate
    )
    cost = None
    if wait == math.inf and not any(then.project(n).attention_cost for n in last.investigate):
        others = [name for name in problem.names if name not in last.investigate]
        silenced = {f"{name}.{rate}": 0.0 for name in others for rate in ("good_rate", "bad_rate")}
        cost = _break_even_cost(then.replace(silenced))
    return Ending(last.investigate, last.start + wait, cost)


def _silence_to_settle(project: Project, allowance: float) -> float:
    """The attention after which a certain answer is worth less than the allowance.

    That answer is worth at most the chance of a surprise times the spread of the payoffs.
    """
    drift = project.good_rate - project.bad_rate
    if drift == 0 or (project.needs_proof and drift < 0):
        return math.inf
    chance = min(allowance / (project.reward - project.bad_reward), 0.5)
    return max(project.log_odds / drift - logit(chance) / abs(drift), 0.0)
