"""The steps of a plan for random news: in silence, at the review, and on each verdict."""

import itertools
import math
from collections.abc import Iterator

from poisson_bandits.advice.advice import Advice
from poisson_bandits.model.text import told
from poisson_bandits.policies.action import Move
from poisson_bandits.views.text import shares
from poisson_bandits.views.text.phrases import (
    deadline,
    mean_time,
    moment,
    move,
    names,
    per,
    rounded_towards,
    running,
    studying,
)
from poisson_bandits.views.text.units import date, with_unit


def _until(advice: Advice) -> float:
    return advice.ending.time if advice.ending else math.inf


def in_silence(advice: Advice) -> Iterator[str]:
    plan, problem, until = advice.solution.plan, advice.problem, _until(advice)
    if first := " ".join(shares.sentences(plan, plan[0], until)):
        yield first
    for before, phase in itertools.pairwise(phase for phase in plan if phase.start < until):
        if phase.run == before.run:
            change = f"{studying(phase.investigate, problem)} instead"
            change = change if phase.investigate else "stop investigating"
        elif phase.investigate == before.investigate:
            change = f"{running(phase.run, problem)} instead"
        else:
            change = move(phase.move, problem)
        when = moment(phase.start, problem.time_unit, before.end_error)
        yield " ".join(
            [f"With no news by {when}, {change}.", *shares.sentences(plan, phase, until)]
        )


def review(advice: Advice) -> Iterator[str]:
    problem, ending, unit = advice.problem, advice.ending, advice.problem.time_unit
    if ending is None:
        return
    if ending.time < math.inf:
        yield (
            f"With no news by {deadline(ending.time, unit)}, review the plan: log the time spent "
            "and solve again."
        )
        return
    project = problem.project(ending.projects[0])
    balanced = not ending.projects[1:] and project.good_rate == project.bad_rate
    wait = f" ({mean_time(project.good_rate, unit)} on average)" * balanced
    limit = "even at its cost" if project.attention_cost else "while it is free"
    if ending.cost and ending.cost.value > ending.cost.error:
        most = rounded_towards(ending.cost.value - ending.cost.error, -1)
        limit = f"if it costs under {with_unit(most, problem)} {per(unit)}"
    yield (
        f"Silence will not settle {names(ending.projects)}, so that study is worth following to "
        f"its verdict{wait}, {limit}."
    )


def on_verdicts(advice: Advice) -> Iterator[str]:
    problem, plan, unit = advice.problem, advice.solution.plan, advice.problem.time_unit
    possible = {(r.project, r.verdict): None for r in plan.reactions if r.start < _until(advice)}
    for project, verdict in possible:
        rules = [
            rule for rule in advice.rules if (rule.project, rule.verdict) == (project, verdict)
        ]
        last = min(_until(advice), plan.attended_until(project))
        own, event = problem.project(project), f"If {project} proves {verdict}"
        if own.studies:
            event, last = f"If {told(project, verdict)} at {date(plan[-1].end, problem)}", 0.0
        elif own.may_mislead(verdict):
            event = f"If there is {verdict} news of {project}"
        for k, rule in enumerate(rules):
            when = " later" * (k > 0)
            if rule.end < last:
                when = f"{when}{', but' * (k > 0)} by about {moment(rule.end, unit)}"
            then = move(Move(rule.run, rule.investigate), problem)
            yield f"{event}{when}, {then}."
        if not rules or rules[-1].end < last:
            yield f"{event}{' later' * bool(rules)}, solve again first."
    if any(rule.investigate for rule in advice.rules):
        yield "Then log the verdict and plan again, to see how long the next step should last."


def cost_limit(advice: Advice) -> Iterator[str]:
    if not advice.free:
        return
    some_cost = "attention_cost" in advice.problem.terms
    text = f"Investigation was taken to be free{' where no cost was given' * some_cost}."
    if cost := advice.break_even_cost:
        most = with_unit(rounded_towards(cost.value + cost.error, 1), advice.problem)
        limit = f"{most} {per(advice.problem.time_unit)}"
        text += f" No study is worth starting now if each costs over {limit}."
    yield text
