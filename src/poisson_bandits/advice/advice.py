"""``advise``: the facts that an analyst needs to act on a solution, and to defend it."""

import math
from dataclasses import dataclass, field
from typing import Any

from poisson_bandits.advice.break_evens import Variation
from poisson_bandits.advice.changes import Change, nearest
from poisson_bandits.advice.inputs import costs_to_try
from poisson_bandits.advice.review import Review
from poisson_bandits.evaluation.simulation import Simulation, simulate_policy
from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.fields import RATES
from poisson_bandits.model.odds import drift
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import FIELDS, Project
from poisson_bandits.model.result import Result, flat, picked
from poisson_bandits.model.terms import CLASSIC, is_dated
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.plan import Phase
from poisson_bandits.policies.reactions import Reaction
from poisson_bandits.progress import Progress, tracking
from poisson_bandits.solvers.choice import preview
from poisson_bandits.solvers.method import Alternative
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.solvers.solve import solve, solved
from poisson_bandits.statics.evaluate import evaluate, rules_for

_PATHS = 2**14
_MANY_SIGNALS = 50  # each is a step of a history, so with more there are fewer histories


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
            bracketed, and the error spans the bracket. None if there are dated studies.
        usual: What the usual rule earns, if all learning is by dated studies.
        prospects: A simulation of the plan, for its spend, its time to a decision and its risks.
        changes: The smallest changes in one input that would alter today's move.
        alternatives: The other ways to begin, least costly first.
        rules: What to do on each first verdict, for the times at which that is sure. With dated
            studies alone there are none, and the solution's tree says what to do.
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
    gain_over_investigating_what_you_run: Estimate | None
    usual: Evaluation | None
    prospects: Simulation
    changes: tuple[Change, ...]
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

    @property
    def gain_over_the_usual_rule(self) -> Estimate | None:
        if self.usual is None:
            return None
        earned = self.solution.earned
        return Estimate(earned.value - self.usual.value, earned.error + self.usual.error)

    def outlay(self, move: Move) -> float:
        """The one-off sums that a first move pays at once."""
        run, studied = ([self.problem.project(name) for name in role] for role in move)
        starting = (s for p in studied for s in p.studies[:1] if s.elapsed is None)
        return sum(p.launch_cost for p in run if not p.running) + sum(s.cost for s in starting)

    def to_dict(self) -> dict[str, Any]:
        """The keys of the solution's ``to_dict``, and the rest under ``"advice"``."""
        projects = [picked(p, *FIELDS, "expected_reward") for p in self.problem.ordered]
        advice = super().to_dict() | {"projects": projects, "note": self.problem.note}
        return self.solution.to_dict() | {"advice": advice}


def advise(
    problem: Problem | Solution, *, threads: int | None = None, progress: Progress = None
) -> Advice:
    """Say what to do and why, in plain words.

    Args:
        problem: The problem, or its solution, which saves solving again.
        threads: As for ``solve``.
        progress: As for ``solve``.
    """
    solution = solved(problem, threads=threads, progress=progress)
    with tracking(progress, "Weighing the alternatives") as report:
        changes = nearest(solution, threads, lambda done: report(0.7 * done))
        return advised(solution, changes, threads)


def advised(solution: Solution, changes: tuple[Change, ...], threads: int | None) -> Advice:
    problem, earned, others = solution.problem, solution.earned, solution.alternatives()
    gain = Estimate(earned.value - problem.never_learning, earned.error)
    signals = problem.annuity * max(p.false_good_rate + p.false_bad_rate for p in problem.projects)
    paths = _PATHS // 4 if signals > _MANY_SIGNALS else _PATHS
    prospects = simulate_policy(solution.policy, paths, None, 0, threads, False)
    if is_dated(problem):
        usual = evaluate(problem, "usual", paths=_PATHS, threads=threads, progress=False)
        return Advice(
            solution, gain, None, usual, prospects, changes, others, (), {}, (), None, None
        )

    dropped = _dropped(Contest(problem)) if problem.terms <= CLASSIC else {}
    spare = problem.entanglement < 1 and any(phase.investigate for phase in solution.plan)
    free = tuple(p.name for p in _contenders(problem) if spare and not p.attention_cost)
    priced = free and solution.plan[0].investigate and "studies" not in problem.terms
    tied, review = {other.project for other in others if other.tied}, Review(solution)
    return Advice(
        solution,
        gain,
        None if "studies" in problem.terms else _gain_from_looking_elsewhere(solution, threads),
        None,
        prospects,
        changes,
        others,
        review.rules(),
        {name: why for name, why in dropped.items() if name not in tied},
        free,
        _break_even_cost(problem) if priced else None,
        _ending(review),
    )


def review_date(solution: Solution) -> float:
    """The advice's date for review; infinite if it has none."""
    if is_dated(solution.problem):
        return math.inf
    review = Review(solution)
    return review.date if review.needed and not _followed_to_the_end(review) else math.inf


def _contenders(problem: Problem) -> list[Project]:
    """The projects whose news could matter."""
    if problem.terms <= CLASSIC:
        contest = Contest(problem)
        return [contest.ranked[z] for z in contest.contenders]
    return [p for p in problem.ordered if p.uncertain and (p.good_rate or p.bad_rate)]


def _gain_from_looking_elsewhere(solution: Solution, threads: int | None) -> Estimate:
    problem, earned, contenders = solution.problem, solution.earned, _contenders(solution.problem)
    if problem.entanglement == 1 or not contenders or not solution.working.stake:
        return Estimate(0.0, 0.0)
    stays = all(
        not p.investigate or (p.investigate == p.run and not p.run[1:]) for p in solution.plan
    )
    # Then nothing is left to study after news.
    if stays and len(contenders) == 1 and problem.terms <= CLASSIC:
        return Estimate(0.0, 0.0)

    def entangled(speed: float) -> tuple[float, float]:
        rates = {f"{p.name}.{k}": speed * getattr(p, k) for p in problem.projects for k in RATES}
        found = solve(
            problem.replace({"entanglement": 1.0, **rates}), threads=threads, progress=False
        )
        return found.value - found.error, found.value + found.error

    # The classical bandit pays nothing for attention, so with costs it is only an upper bound.
    low, high = entangled(1.0)
    if "attention_cost" in problem.terms:
        # With no free attention at all, it is the classical bandit with slower news.
        low, _ = entangled(problem.entanglement)
        if "gittins" in rules_for(problem):
            paying = evaluate(problem, "gittins", paths=_PATHS, threads=threads, progress=False)
            low = max(low, paying.value - paying.error)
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
        return Ending(phase.investigate, review.date, next(iter(phase.run), None), None)
    cost = None
    if not any(problem.project(name).attention_cost for name in last.investigate):
        # What running a project reveals is free, and makes a study worth less.
        others = [name for name in problem.names if not last.action.explore.get(name)]
        silenced = {f"{name}.{rate}": 0.0 for name in others for rate in RATES}
        cost = _break_even_cost(plan.problem_at(last.start).replace(silenced))
    return Ending(last.investigate, math.inf, None, cost)


def _followed_to_the_end(review: Review) -> Phase | None:
    """The last phase, if it holds and its silence settles nothing."""
    last, problem = review.plan[-1], review.plan.problem
    attended = [problem.project(name) for name, share in last.action.explore.items() if share]
    settles = any(
        p.uncertain and (drift(p) > 0 or (drift(p) < 0 and not p.needs_proof)) for p in attended
    )
    settles |= not problem.terms <= CLASSIC  # other terms may end a study in other ways
    return None if settles or review.date < max(review.horizon, last.start) else last
