"""The sentences and tables of the advice, in an order that sorting the rows cannot change."""

import itertools
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from poisson_bandits.analysis.phrases import (
    amount,
    capital,
    chance,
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
    studying,
)
from poisson_bandits.analysis.shares import Shares, opening, steps
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.text import figure, table
from poisson_bandits.policies.plan import Phase
from poisson_bandits.solvers.solution import Solution

if TYPE_CHECKING:
    from poisson_bandits.analysis.advice import Advice, Estimate

_WIDTH = 100
_MOST_PHASES = 12


class Section(NamedTuple):
    """A title, a table whose first row is its header, and sentences. Any may be empty."""

    title: str
    sentences: Sequence[str]
    rows: Sequence[Sequence[str]] = ()

    def __str__(self) -> str:
        indent = "  " if self.title else ""
        wrapper = textwrap.TextWrapper(
            _WIDTH, indent, f"{indent}  ", break_long_words=False, break_on_hyphens=False
        )
        parts = [self.title, table(self.rows), *map(wrapper.fill, self.sentences)]
        return "\n".join(filter(None, parts))


def headline(solution: Solution) -> str:
    tied = solution.problem.entanglement
    return capital(f"{move(*opening(solution.plan[0], tied), tied)}.")


def sections(advice: "Advice") -> dict[str, Section]:
    problem = advice.problem
    found = {
        "plan": Section("", [advice.headline, *_in_silence(advice), *_giving_up(advice)]),
        "verdicts": Section("When the first verdict comes", list(_on_verdicts(advice.solution))),
        "worth": Section("What it is worth", list(_worth(advice))),
        "why": Section("Why", [*_why(advice), *_cost(advice)]),
        "inputs": Section(
            "What was read", [_settings(problem), *_dropped(advice)], _inputs(problem)
        ),
        "assumptions": Section("Assumptions", [_assumptions(problem)]),
    }
    return {key: section for key, section in found.items() if section.sentences}


def _in_silence(advice: "Advice") -> Iterator[str]:
    solution, problem = advice.solution, advice.problem
    until = advice.ending.time if advice.ending else math.inf
    plan = [phase for phase in solution.plan if phase.start < until] or [solution.plan[0]]
    if shares := _shares(solution, plan[0], until):
        yield shares
    for before, phase in itertools.pairwise(plan[:_MOST_PHASES]):
        run, investigate = opening(phase, problem.entanglement)
        if run == before.run:
            change = f"{studying(investigate)} instead" if investigate else "stop investigating"
        elif investigate == before.investigate:
            change = f"{move(run, (), 1)} instead"
        else:
            change = move(run, investigate, problem.entanglement)
        when = moment(phase.start, problem.time_unit, before.end_error)
        yield f"With no news by {when}, {change}. {_shares(solution, phase, until)}".rstrip()
    if len(plan) > _MOST_PHASES:
        yield "More changes follow, so plan again by then."


def _shares(solution: Solution, phase: Phase, until: float) -> str:
    """How a phase splits the investment and the free attention, and where the shares go."""
    problem, parts = solution.problem, []
    said: list[str] = []
    for time, shares in steps(solution, phase, until):
        splits = _splits(shares, problem.entanglement, in_full=bool(said))
        if not said:
            said = _splits(shares, problem.entanglement, in_full=True)
            parts += [f"At first {split}." for split in splits if split]
        elif moved := [new for new, old in zip(splits, said, strict=True) if new != old]:
            parts.append(f"By {moment(time, problem.time_unit)} {', and '.join(moved)}.")
            said = splits
    return " ".join(parts)


def _splits(shares: Shares, tied: float, *, in_full: bool) -> list[str]:
    """A clause each on investment, attention and effort: empty, unless in full, if undivided."""
    clauses = []
    for what, split in (("investment", shares.run), ("attention", shares.investigate)):
        each = names([f"{share:.0%} to {name}" for name, share in split.items()])
        told = len(split) > (not in_full) and (what == "investment" or tied < 1)
        clauses.append(f"the {what} goes {each}" * told)
    if shares.investigate and shares.effort < 0.95:
        studied = chance(shares.effort * (1 - tied), 2)
        return [*clauses, f"study gets only {studied} of your attention"]
    return [*clauses, "study gets all your free attention" * in_full]


def _giving_up(advice: "Advice") -> Iterator[str]:
    problem, ending = advice.problem, advice.ending
    if ending is None:
        return
    unit, studied = problem.time_unit, names(ending.projects)
    if ending.time < math.inf:
        yield (
            f"With no news by {moment(ending.time, unit)}, stop investigating and run "
            f"{ending.run}, or plan again: seen from today, the rest of the plan adds under 1% to "
            "the gain."
        )
        return
    project = problem.project(ending.projects[0])
    balanced = not ending.projects[1:] and project.good_rate == project.bad_rate
    wait = f" ({mean_time(project.good_rate, unit)} on average)" * balanced
    limit = "even at its cost" if project.attention_cost else "while it is free"
    if ending.cost:
        limit = f"if it costs under {_limit(ending.cost, -1)} {per(unit)}"
    yield (
        f"Silence will not settle {studied}, so that study is worth following to its "
        f"verdict{wait}, {limit}."
    )


def _on_verdicts(solution: Solution) -> Iterator[str]:
    problem, unit = solution.problem, solution.problem.time_unit
    reactions = solution.plan.reactions
    for (project, verdict), group in itertools.groupby(reactions, lambda r: (r.project, r.verdict)):
        same = list(group)
        for k, reaction in enumerate(same):
            then = move(reaction.run, reaction.investigate, problem.entanglement)
            when = (
                f" by about {moment(reaction.end, unit)}" if same[k + 1 :] else " later" * (k > 0)
            )
            yield f"If {project} proves {verdict}{when}, {then}."
    if any(reaction.investigate for reaction in reactions):
        yield "Then log the verdict and plan again, to see how long the next step should last."


def _worth(advice: "Advice") -> Iterator[str]:
    solution, problem = advice.solution, advice.problem
    rate, unit = problem.discount_rate, per(problem.time_unit)
    yield (
        f"Value {in_full(solution.value, solution.error)} {unit} (method: {solution.method}), "
        f"a net present value of {holding(solution.npv, solution.error / rate, 4)}."
    )
    learning, other = advice.gain_over_never_learning, advice.gain_over_investigating_what_you_run
    if learning.value > learning.error:
        text = (
            f"It gains {gain(learning.value, learning.error)} over never learning "
            f"({rounded(problem.never_learning, 4)})"
        )
        if problem.entanglement < 1:
            slight = other.value + other.error <= 1e-3 * learning.value
            more = "next to nothing" if slight else gain(other.value, other.error)
            text += f", and {more} over investigating only what you run"
        yield f"{text}."
    elif problem.stake:
        yield "Within the error, that is the same as never learning."
    if solution.method == "approximate" and problem.stake:
        yield (
            f"Full information would be worth {rounded(problem.full_information, 4)}, against "
            f"{rounded(problem.never_learning, 4)} for never learning. {solution.verdict}"
        )


def _why(advice: "Advice") -> Iterator[str]:
    problem, plan = advice.problem, advice.solution.plan
    unit, first = per(problem.time_unit), plan[0]
    run, _ = opening(first, problem.entanglement)
    top = problem.never_learning - 1e-9 * problem.stake
    if lesser := [name for name in run if problem.project(name).expected_reward < top]:
        why = ", but running it teaches more" * (problem.entanglement > 0)
        yield f"{lesser[0]} is not expected to pay the most today{why}."
    else:
        yield f"No option that you can run is expected to pay more today than {names(run)}."
    if not problem.stake or not problem.arrays.contenders:
        yield "No verdict could change what you run, so there is nothing to investigate."
    elif not first.investigate and problem.entanglement < 1:
        yield "No study is worth its cost today."

    verb = {"run": "run", "investigate": "investigate" if problem.entanglement < 1 else "run"}
    for role in verb:
        tied = [other for other in advice.alternatives if other.tied and other.role == role]
        if tied:
            most = max(other.loss + other.error for other in tied)
            bound = f" (it loses under {rounded(1.05 * most, 2)} {unit})"
            yield (
                f"A tie: within the error, it is as good to {verb[role]} "
                f"{names([other.project for other in tied], 'or')} first"
                f"{bound * (most > 1e-6 * problem.stake + 10 * problem.arrays.rounding)}."
            )
    studies = [other for other in advice.alternatives if other.role == "investigate"]
    if studies and not (runner_up := studies[0]).tied:
        other = f"the runner-up, {runner_up.project}," if first.investigate else runner_up.project
        yield (
            f"To {verb['investigate']} {other} until its verdict would "
            f"lose {gain(runner_up.loss, runner_up.error, 2)} {unit}."
        )


def _cost(advice: "Advice") -> Iterator[str]:
    if not advice.free:
        return
    some_cost = len(advice.free) < len(advice.problem.arrays.contenders)
    text = f"Investigation was taken to be free{' where no cost was given' * some_cost}."
    if cost := advice.break_even_cost:
        limit = f"{_limit(cost, 1)} {per(advice.problem.time_unit)}"
        text += f" No study is worth starting now if each costs over {limit}."
    yield text


def _limit(cost: "Estimate", side: int) -> str:
    """A break-even cost to two digits or, where they do not hold, its safe side."""
    margin = side * cost.error * (cost.error > 0.02 * cost.value)
    return rounded(max(cost.value + margin, 0.0), 2)


def _inputs(problem: Problem) -> list[tuple[str, ...]]:
    projects = sorted(problem.arrays.ranked, key=lambda project: -project.expected_reward)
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
        "Study cost": [amount(p.attention_cost) if p.attention_cost else "" for p in projects],
        "Needs proof": ["yes" * (not p.runnable) for p in projects],
    }
    return list(
        zip(*((title, *cells) for title, cells in columns.items() if any(cells)), strict=True)
    )


def _settings(problem: Problem) -> str:
    unit = problem.time_unit
    return f"Payoffs are {per(unit)}. The discount is {discount(problem.discount_rate, unit)}."


def _dropped(advice: "Advice") -> Iterator[str]:
    arrays = advice.problem.arrays
    floor = f"the {rounded(arrays.guaranteed, 4)} that {arrays.names[arrays.fallback]} assures"
    reasons = {
        "dominated": f"as dominated, paying at best no more than {floor}",
        "unlearnable": "as dominated, with no verdict to come and an expected payoff of no more "
        f"than {floor}",
        "unprovable": "for needing a proof that cannot come",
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
