"""The advice: a summary for one screen, and then the detail."""

import math
from collections.abc import Iterator

from poisson_bandits.advice.advice import Advice
from poisson_bandits.advice.sensitivity import Sensitivity
from poisson_bandits.advice.two_way import TwoWayMap
from poisson_bandits.advice.uncertainty import Uncertainty
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import is_dated
from poisson_bandits.views.text import (
    decisions,
    first_moves,
    news,
    ranges,
    reading,
    sensitivity,
    two_way,
)
from poisson_bandits.views.text.phrases import in_full, per, rounded, rounded_towards, whole_percent
from poisson_bandits.views.text.section import Section
from poisson_bandits.views.text.solvers import captured
from poisson_bandits.views.text.units import date, margin, present, with_unit

_SLIGHT = 1e-3  # of the gain from learning


def describe(result: object) -> str:
    if isinstance(result, TwoWayMap):
        return two_way.describe(result)
    if isinstance(result, Uncertainty):
        return "\n\n".join(map(str, ranges.sections(result)))
    if not isinstance(result, Advice):
        return sensitivity.describe(result) if isinstance(result, Sensitivity) else repr(result)
    problem, tree = result.problem, Section("", ())
    if is_dated(problem) and (shown := decisions.for_a_page(result.solution)).depth > 1:
        tree = decisions.outline(shown)._replace(title="The decision tree")
    parts = [
        Section("", problem.remarks),
        *summary(result).values(),
        tree,
        *detail(result).values(),
    ]
    return "\n\n".join(map(str, filter(None, [*parts, problem.note])))


def summary(advice: Advice) -> dict[str, Section]:
    """The sections that open the advice, without the empty ones."""
    if is_dated(advice.problem):
        steps, then = [], decisions.next_results(advice.solution.tree(0))
    else:
        steps = [*news.in_silence(advice), *news.review(advice)]
        then = Section("When the first verdict comes", list(news.on_verdicts(advice)))
    found = {
        "plan": Section("", [advice.headline, *steps]),
        "next": then,
        "worth": _worth(advice),
        "why": first_moves.ranked(advice),
        "changes": sensitivity.smallest(advice.changes, advice.solution),
    }
    return {key: section for key, section in found.items() if section}


def detail(advice: Advice) -> dict[str, Section]:
    """The sections that close it."""
    problem = advice.problem
    options, assumed = reading.options(problem), reading.assumptions(problem)
    found = {
        "inputs": options._replace(sentences=[*options.sentences, *reading.dropped(advice)]),
        "studies": reading.studies(problem),
        "ranges": ranges.as_read(problem),
        "assumptions": assumed._replace(sentences=[*assumed.sentences, *news.cost_limit(advice)]),
        "accuracy": Section("Accuracy", list(_accuracy(advice))),
    }
    return {key: section for key, section in found.items() if section}


def _worth(advice: Advice) -> Section:
    problem, earned = advice.problem, advice.solution.earned
    learning, title = advice.gain_over_never_learning, "What it is worth"
    worth = present(earned.value, problem, earned.error)
    rows = [("Way", "Present value", "This plan gains"), ("This plan", worth, "")]
    rivals = {
        "The usual rule": advice.gain_over_the_usual_rule,
        "Investigating only what you run": advice.gain_over_investigating_what_you_run,
    }
    if learning.value > learning.error:
        rivals["No studies"] = learning
    size = max(abs(earned.value), learning.value, problem.yardsticks.rounding)
    for way, gain in rivals.items():
        if gain is None or not gain.value + gain.error:
            continue
        value = present(earned.value - gain.value, problem, gain.error)
        if way == "No studies":
            value = present(problem.never_learning, problem)
        elif advice.usual:
            value = present(advice.usual.value, problem, advice.usual.error)
        if gain.value + gain.error <= _SLIGHT * learning.value:
            rows.append((way, value, "next to nothing" if gain.value > gain.error else "nothing"))
        elif gain.value > gain.error:
            # A gain goes to the same decimal place as the values.
            shorter = _magnitude(size, problem) - _magnitude(gain.value, problem)
            rows.append((way, value, margin(gain.value, problem, gain.error, max(4 - shorter, 2))))
    if not rows[2:]:
        return Section(title, [f"Its present value is {worth}, the same as with no studies."])
    return Section(title, list(filter(None, [" ".join(_prospects(advice))])), rows)


def _magnitude(flow: float, problem: Problem) -> int:
    return math.floor(math.log10(problem.present_value(flow)))


def _prospects(advice: Advice) -> Iterator[str]:
    problem, run = advice.problem, advice.prospects
    if not any(run.attention.values()):
        return
    if run.spend:
        yield f"Expect to spend about {with_unit(rounded(run.spend, 2), problem)} on studies."
    usual, late = (run.decision_times[level] for level in (0.5, 0.95))
    if problem.terms & {"false_good_rate", "false_bad_rate"} and not run.spend:
        usual = late = math.inf  # free news that settles nothing is listened to for ever
    if usual == late < math.inf:
        yield f"Studies are over by {date(late, problem)} in at least 19 cases of 20."
    elif usual < math.inf:
        most = f", and by {date(late, problem)} in 19 of 20" if late < math.inf else ""
        yield f"Studies are over by {date(usual, problem)} in half of all cases{most}."
    elif first := run.run_switch_times.get(1):
        yield f"If what you run changes, half the time it does so by {date(first, problem)}."
    if run.worse_off:
        odds = whole_percent(run.worse_off)
        yield f"The chance of ending worse off than with no studies is {odds}."
    else:
        yield "No simulated history ended worse off than with no studies."


def _accuracy(advice: Advice) -> Iterator[str]:
    solution, problem, earned = advice.solution, advice.problem, advice.solution.earned
    method = f"(method: {solution.method})"
    if "studies" not in problem.terms:
        value = with_unit(in_full(earned.value, earned.error), problem)
        yield f"The plan is as good as a steady {value} {per(problem.time_unit)} {method}."
    elif solution.method == "tree":
        yield f"For these inputs the plan and its value are exact {method}."
        if problem.study_slots > 1 or "pilot" in problem.terms:
            yield "Studies start only now, on a result, or in time for an expiry, never in between."
    elif solution.method != "approximate":
        error = with_unit(rounded(problem.present_value(earned.error), 2), problem)
        yield f"The present value is good to {error} {method}."
    if solution.method == "approximate" and problem.stake:
        gap = problem.present_value(max(solution.bounds()[1] - earned.value, earned.error))
        yield (
            f"The plan may not be the very best {method}, but none is worth over "
            f"{with_unit(rounded_towards(gap, 1), problem)} more."
        )
        yield (
            f"Full information would be worth {present(problem.full_information, problem)}, "
            f"against {present(problem.never_learning, problem)} with no studies. "
            f"{captured(solution)}"
        )
    if advice.usual:
        yield (
            "The usual rule studies each option whose own risk-adjusted value is positive, "
            "best first."
        )
    if any(advice.prospects.attention.values()):
        yield f"Spending, times and risks come from {advice.prospects.paths:,} simulated histories."
