"""``advise``: the facts that an analyst needs to act on a solution, and to defend it."""

import math
from dataclasses import dataclass, field
from typing import Any

from poisson_bandits.advice.break_evens import Variation, costs_to_try
from poisson_bandits.advice.review import Review
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.odds import drift
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import FIELDS, Project
from poisson_bandits.model.result import Result, flat, picked
from poisson_bandits.policies.plan import Phase
from poisson_bandits.policies.reactions import Reaction
from poisson_bandits.progress import Progress, tracking
from poisson_bandits.solvers.choice import preview
from poisson_bandits.solvers.method import Alternative
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve, solved
from poisson_bandits.statics.evaluate import evaluate

_PATHS = 2**14


@dataclass(frozen=True)
class Estimate:
    """A number that lies within ``value +- error``."""

    value: float
    error: float


@dataclass(frozen=True)
class Ending:
    """When to review a plan that is still going on. That is no order to stop.

    Attributes:
        projects: What is being investigated then.
        time: The date for review, if no news has come. It is infinite if the plan comes first to a
            last study that silence never settles.
        run: What is being run at a finite time.
        cost: If the time is infinite and the study is free, the cost up to which it would pay even
            if no other could follow. None if it pays only together with others.
    """

    projects: tuple[str, ...]
    time: float
    run: str | None
    cost: Estimate | None


@dataclass(frozen=True)
class Advice(Result):
    """A solution in plain words. Values, gains and costs are per unit of time.

    Attributes:
        solution: The solution, with the value and the plan.
        gain_over_never_learning: What the plan earns over running today's favourite for ever.
        gain_over_investigating_what_you_run: Over the best plan that never investigates one
            project while it runs another. With costs of attention that plan's value is only
            bracketed, and the error spans the bracket.
        alternatives: The other ways to begin, least costly first.
        rules: What to do on each first verdict, for the times at which that is sure.
        dropped: The reason for ignoring each project that can never be the one to run:
            ``"dominated"``, ``"unlearnable"``, ``"unprovable"`` or ``"too dear"``.
        free: The projects whose investigation was taken to be free.
        break_even_cost: If there are any and the plan begins with a study, the cost above which no
            study would be worth starting, if all cost that much.
        ending: When to review the plan, unless it has stopped investigating by then.
    """

    derived = ("headline",)
    in_prose = True

    solution: Solution = field(repr=False)
    gain_over_never_learning: Estimate
    gain_over_investigating_what_you_run: Estimate
    alternatives: tuple[Alternative, ...]
    rules: tuple[Reaction, ...]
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
        return str(self.solution._shown_as("text.solvers.headline"))

    def table(self) -> list[dict[str, Any]]:
        """The solution's row, with the advice's own figures."""
        return [self.solution.table()[0] | flat(super().to_dict())]

    def to_dict(self) -> dict[str, Any]:
        """The keys of the solution's ``to_dict``, and the rest under ``"advice"``."""
        projects = [picked(p, *FIELDS, "expected_reward") for p in self.problem.ordered]
        advice = super().to_dict() | {"projects": projects, "note": self.problem.note}
        return self.solution.to_dict() | {"advice": advice}


def advise(
    problem: Problem | Solution, *, threads: int | None = None, progress: Progress = None
) -> Advice:
    """Say what to do and why, in plain words. A solution saves solving again."""
    solution = solved(problem, threads=threads, progress=progress)
    problem, contest, earned = solution.problem, Contest(solution.problem), solution.earned
    gain = Estimate(earned.value - problem.never_learning, earned.error)
    spare = problem.entanglement < 1 and any(phase.investigate for phase in solution.plan)
    contenders = [contest.ranked[z] for z in contest.contenders]
    free = tuple(project.name for project in contenders if spare and not project.attention_cost)
    with tracking(progress, "Weighing the alternatives") as report:
        cost = _break_even_cost(problem) if free and solution.plan[0].investigate else None
        report(0.25)
        from_elsewhere = _gain_from_looking_elsewhere(solution, contest, threads)
        report(0.5)
        others = solution.alternatives()
        report(0.75)
        review = Review(solution)
        rules = review.rules()
    tied = {other.project for other in others if other.tied}
    dropped = {name: why for name, why in _dropped(contest).items() if name not in tied}
    return Advice(
        solution, gain, from_elsewhere, others, rules, dropped, free, cost, _ending(review)
    )


def review_date(solution: Solution) -> float:
    """The advice's date for review; infinite if it has none."""
    review = Review(solution)
    return review.date if review.needed and not _followed_to_the_end(review) else math.inf


def _gain_from_looking_elsewhere(
    solution: Solution, contest: Contest, threads: int | None
) -> Estimate:
    problem, earned = solution.problem, solution.earned
    if problem.entanglement == 1 or not contest.stake:
        return Estimate(0.0, 0.0)
    stays = all(
        not p.investigate or (p.investigate == p.run and not p.run[1:]) for p in solution.plan
    )
    if stays and len(contest.contenders) <= 1:  # then nothing is left to study after news
        return Estimate(0.0, 0.0)
    # The classical bandit pays nothing for attention, so with costs it is only an upper bound.
    low, high = solve(problem.replace({"entanglement": 1.0})).bounds()
    if "attention_cost" in problem.terms:
        paying = evaluate(problem, "gittins", paths=_PATHS, threads=threads, progress=False)
        # With no free attention at all, it is the classical bandit with slower news.
        slower = {
            f"{p.name}.{rate}": problem.entanglement * getattr(p, rate)
            for p in problem.projects
            for rate in ("good_rate", "bad_rate")
        }
        unpaid = solve(problem.replace({"entanglement": 1.0, **slower}))
        low = max(paying.value - paying.error, unpaid.value - unpaid.error)
    return Estimate(earned.value - (low + high) / 2, earned.error + abs(high - low) / 2)


def _dropped(contest: Contest) -> dict[str, str]:
    unpriced = Contest(contest.problem, thrifty=False).contenders

    def reason(z: int, project: Project) -> str:
        if (project.reward if project.prior else project.bad_reward) <= contest.guaranteed:
            return "dominated"
        if z in unpriced:
            return "too dear"
        return "unlearnable" if project.runnable else "unprovable"

    kept = {*contest.contenders, contest.fallback}
    return {p.name: reason(z, p) for z, p in enumerate(contest.ranked) if z not in kept}


def _break_even_cost(problem: Problem) -> Estimate | None:
    look = preview(problem, fine=True)
    if look.lead_of_waiting() >= -look.noise:
        return None
    doubtful = [project for project in problem.projects if project.uncertain]

    def charged(cost: float) -> Problem:
        costs = {f"{p.name}.attention_cost": max(p.attention_cost, cost) for p in doubtful}
        return problem.replace(costs)

    variation = Variation(charged, 0.0, lambda look: -look.lead_of_waiting())
    found = variation.break_even(costs_to_try(problem))
    return None if found is None else Estimate(found.value, found.error)


def _ending(review: Review) -> Ending | None:
    if not review.needed:
        return None
    plan, problem = review.plan, review.plan.problem
    if not (last := _followed_to_the_end(review)):
        phase = next(phase for phase in plan if review.date <= phase.end)
        return Ending(phase.investigate, review.date, phase.run[0], None)
    cost = None
    if not any(problem.project(name).attention_cost for name in last.investigate):
        others = [name for name in problem.names if name not in last.investigate]
        silenced = {f"{name}.{rate}": 0.0 for name in others for rate in ("good_rate", "bad_rate")}
        cost = _break_even_cost(plan.problem_at(last.start).replace(silenced))
    return Ending(last.investigate, math.inf, None, cost)


def _followed_to_the_end(review: Review) -> Phase | None:
    """The last phase, if it holds and its silence settles nothing."""
    last, problem = review.plan[-1], review.plan.problem
    attended = [problem.project(name) for name, share in last.action.explore.items() if share]
    settles = any(
        p.uncertain and (drift(p) > 0 or (drift(p) < 0 and not p.needs_proof)) for p in attended
    )
    return None if settles or review.date < max(review.horizon, last.start) else last
