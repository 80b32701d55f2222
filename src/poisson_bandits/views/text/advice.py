"""The sentences and tables of the advice, in an order that sorting the rows cannot change."""

import itertools
import math
from collections.abc import Iterator

from poisson_bandits.advice.advice import Advice
from poisson_bandits.advice.sensitivity import Sensitivity
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.text import figure
from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.method import Alternative
from poisson_bandits.views.text import sensitivity, shares
from poisson_bandits.views.text.phrases import (
    amount,
    chance,
    deadline,
    discount,
    gain,
    holding,
    in_full,
    mean_time,
    moment,
    move,
    names,
    per,
    rounded,
    rounded_towards,
    running,
    span,
    studying,
)
from poisson_bandits.views.text.section import Section
from poisson_bandits.views.text.solvers import captured

_SLIGHT = 1e-3  # of the gain from learning


def describe(result: object) -> str:
    if not isinstance(result, Advice):
        return sensitivity.describe(result) if isinstance(result, Sensitivity) else repr(result)
    return "\n\n".join(filter(None, [*map(str, sections(result).values()), result.problem.note]))


def sections(advice: Advice) -> dict[str, Section]:
    problem = advice.problem
    found = {
        "plan": Section("", [advice.headline, *_in_silence(advice), *_review(advice)]),
        "verdicts": Section("When the first verdict comes", list(_on_verdicts(advice))),
        "worth": Section("What it is worth", list(_worth(advice))),
        "why": Section("Why", [*_why(advice), *_cost(advice)]),
        "inputs": Section(
            "What was read", [_settings(problem), *_dropped(advice)], _inputs(problem)
        ),
        "assumptions": Section("Assumptions", [_assumptions(problem)]),
    }
    return {key: section for key, section in found.items() if section.sentences}


def _until(advice: Advice) -> float:
    return advice.ending.time if advice.ending else math.inf


def _in_silence(advice: Advice) -> Iterator[str]:
    plan, problem, until = advice.solution.plan, advice.problem, _until(advice)
    if first := " ".join(shares.sentences(plan, plan[0], until)):
        yield first
    for before, phase in itertools.pairwise(phase for phase in plan if phase.start < until):
        if phase.run == before.run:
            change = f"{studying(phase.investigate)} instead"
            change = change if phase.investigate else "stop investigating"
        elif phase.investigate == before.investigate:
            change = f"{running(phase.run)} instead"
        else:
            change = move(phase.move, problem)
        when = moment(phase.start, problem.time_unit, before.end_error)
        yield " ".join(
            [f"With no news by {when}, {change}.", *shares.sentences(plan, phase, until)]
        )


def _review(advice: Advice) -> Iterator[str]:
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
        limit = f"if it costs under {most} {per(unit)}"
    yield (
        f"Silence will not settle {names(ending.projects)}, so that study is worth following to "
        f"its verdict{wait}, {limit}."
    )


def _on_verdicts(advice: Advice) -> Iterator[str]:
    problem, plan, unit = advice.problem, advice.solution.plan, advice.problem.time_unit
    possible = {(r.project, r.verdict): None for r in plan.reactions if r.start < _until(advice)}
    for project, verdict in possible:
        rules = [
            rule for rule in advice.rules if (rule.project, rule.verdict) == (project, verdict)
        ]
        last = min(_until(advice), plan.attended_until(project))
        for k, rule in enumerate(rules):
            when = " later" * (k > 0)
            if rule.end < last:
                when = f"{when}{', but' * (k > 0)} by about {moment(rule.end, unit)}"
            then = move(Move(rule.run, rule.investigate), problem)
            yield f"If {project} proves {verdict}{when}, {then}."
        if not rules or rules[-1].end < last:
            yield f"If {project} proves {verdict}{' later' * bool(rules)}, solve again first."
    if any(rule.investigate for rule in advice.rules):
        yield "Then log the verdict and plan again, to see how long the next step should last."


def _worth(advice: Advice) -> Iterator[str]:
    solution, problem, earned = advice.solution, advice.problem, advice.solution.earned
    rate, unit = problem.discount_rate, per(problem.time_unit)
    yield (
        f"Value {in_full(earned.value, earned.error)} {unit} (method: {solution.method}), "
        f"a net present value of {holding(earned.value / rate, earned.error / rate, 4)}."
    )
    learning, other = advice.gain_over_never_learning, advice.gain_over_investigating_what_you_run
    if learning.value > learning.error:
        text = (
            f"It gains {gain(learning.value, learning.error)} over never learning "
            f"({rounded(problem.never_learning, 4)})"
        )
        slight = other.value + other.error <= _SLIGHT * learning.value
        if problem.entanglement < 1 and (slight or other.value > other.error):
            more = "next to nothing" if slight else gain(other.value, other.error)
            text += f", and {more} over investigating only what you run"
        yield f"{text}."
    elif problem.stake:
        yield "Within the error, that is the same as never learning."
    if solution.method == "approximate" and problem.stake:
        yield (
            f"Full information would be worth {rounded(problem.full_information, 4)}, against "
            f"{rounded(problem.never_learning, 4)} for never learning. {captured(solution)}"
        )


def _why(advice: Advice) -> Iterator[str]:
    problem, first = advice.problem, advice.solution.plan.first_move
    top = problem.never_learning - 1e-9 * problem.stake
    if lesser := [name for name in first.run if problem.project(name).expected_reward < top]:
        why = ", but running it teaches more" * (problem.entanglement > 0)
        yield f"{lesser[0]} is not expected to pay the most today{why}."
    else:
        yield f"No option that you can run is expected to pay more today than {names(first.run)}."
    if not problem.stake or not Contest(problem, thrifty=False).contenders:
        yield "No verdict could change what you run, so there is nothing to investigate."
    elif not first.investigate and problem.entanglement < 1:
        yield "No study is worth its cost today."

    verbs = {"run": "run", "investigate": "investigate" if problem.entanglement < 1 else "run"}
    for role, verb in verbs.items():
        tied = [o.project or "nothing" for o in advice.alternatives if o.tied and o.role == role]
        if tied:
            yield f"A tie: within the error, it is as good to {verb} {names(tied, 'or')} first."
    studies = [o for o in advice.alternatives if o.role == "investigate" and o.project]
    if studies and not studies[0].tied:
        yield _runner_up(studies[0], verbs["investigate"], bool(first.investigate), problem)


def _runner_up(other: Alternative, verb: str, ranked: bool, problem: Problem) -> str:
    name = f"the runner-up, {other.project}," if ranked else other.project
    loss = gain(other.loss / problem.discount_rate, other.error / problem.discount_rate, 2)
    spell = span(other.spell, problem.time_unit, 2) + " units of time" * (not problem.time_unit)
    return f"To {verb} {name} for the first {spell} would lose {loss} in present value."


def _cost(advice: Advice) -> Iterator[str]:
    if not advice.free:
        return
    some_cost = "attention_cost" in advice.problem.terms
    text = f"Investigation was taken to be free{' where no cost was given' * some_cost}."
    if cost := advice.break_even_cost:
        limit = f"{rounded_towards(cost.value + cost.error, 1)} {per(advice.problem.time_unit)}"
        text += f" No study is worth starting now if each costs over {limit}."
    yield text


def _inputs(problem: Problem) -> list[tuple[str, ...]]:
    projects = sorted(problem.ordered, key=lambda project: -project.expected_reward)
    unit = problem.time_unit

    def verdicts(p: Project) -> str:
        good, bad = mean_time(p.good_rate, unit), mean_time(p.bad_rate, unit)
        return good if good == bad else f"good {good}, bad {bad}"

    doubt = [p.uncertain for p in projects]
    columns = {
        "Option": [p.name for p in projects],
        "Chance": [chance(p.prior) for p in projects],
        "If good": [amount(p.reward) if p.prior else "" for p in projects],
        "If bad": [amount(p.bad_reward) if p.prior < 1 else "" for p in projects],
        "Expected": [rounded(p.expected_reward, 4) for p in projects],
        "Mean time to a verdict": [verdicts(p) * d for p, d in zip(projects, doubt, strict=True)],
        "Attention cost": [amount(p.attention_cost) if p.attention_cost else "" for p in projects],
        "Needs proof": ["yes" * (not p.runnable) for p in projects],
    }
    return list(
        zip(*((title, *cells) for title, cells in columns.items() if any(cells)), strict=True)
    )


def _settings(problem: Problem) -> str:
    unit = problem.time_unit
    return f"Payoffs are {per(unit)}. The discount is {discount(problem.discount_rate, unit)}."


def _dropped(advice: Advice) -> Iterator[str]:
    contest = Contest(advice.problem)
    fallback = contest.ranked[contest.fallback]
    sure = contest.fallback in contest.contenders or not fallback.uncertain
    floor = f"the {rounded(contest.guaranteed, 4)} that {fallback.name} "
    floor += "assures" if sure else "is expected to pay"
    reasons = {
        "dominated": f"as dominated, paying at best no more than {floor}",
        "unlearnable": "as dominated, with no verdict to come and an expected payoff of no more "
        f"than {floor}",
        "unprovable": "for needing a proof that cannot come",
        "too dear": "as not worth running, nor the cost of a study",
    }
    for reason, text in reasons.items():
        if dropped := [name for name, why in advice.dropped.items() if why == reason]:
            yield f"Dropped {text}: {names(dropped)}."


def _assumptions(problem: Problem) -> str:
    teaching = {
        0.0: "Running a project teaches nothing",
        1.0: "You learn only about the project that you run",
    }.get(
        problem.entanglement,
        f"The project that you run takes {chance(problem.entanglement)} of your attention, "
        "and the study gets the rest",
    )
    return (
        "One project runs and one study goes on at a time. Winners replace each other, payoffs "
        "last for ever, and switching is free. Verdicts are conclusive and come at random, not on "
        f"a fixed date. {teaching} (entanglement {figure(problem.entanglement)})."
    )
