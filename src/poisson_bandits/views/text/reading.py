"""What was read, in the forms and units in which it was given, and what the problem assumes."""

import math
from collections import defaultdict
from collections.abc import Iterator

from poisson_bandits.advice.advice import Advice
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.forms import is_staged, pass_chances
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project
from poisson_bandits.model.terms import is_dated
from poisson_bandits.model.text import duration, figure
from poisson_bandits.views.text.phrases import (
    capital,
    chance,
    discount,
    mean_time,
    names,
    per,
    rounded,
)
from poisson_bandits.views.text.section import Rows, Section, columns
from poisson_bandits.views.text.units import given, length, with_unit

_MOST_PAIRS = 6  # that are named for one correlation


def options(problem: Problem) -> Section:
    """It needs no solution, so a form can show it at once."""
    return Section(
        "What was read", [" ".join(_settings(problem)), *_correlations(problem)], _options(problem)
    )


def studies(problem: Problem) -> Section:
    rows = [(p, k, study) for p in _in_order(problem) for k, study in enumerate(p.studies)]
    staged = ["pass_chance" in problem.quoted and is_staged(p) for p, _, _ in rows]
    tests = [
        study
        if p.uncertain and not stage and (study.pass_if_good < 1 or study.pass_if_bad)
        else None
        for (p, _, study), stage in zip(rows, staged, strict=True)
    ]
    specific = "specificity" in problem.quoted
    cells = {
        "Option": [p.name for p, _, _ in rows],
        "Study": [p.study_name(k) * bool(s.name or p.studies[1:]) for p, k, s in rows],
        "Duration": [length(s.duration, problem) for _, _, s in rows],
        "Cost": [given(s.cost, problem) for _, _, s in rows],
        "Pass chance": [chance(pass_chances(p)[k]) for p, k, _ in rows],
        "Sensitivity" if specific else "Power": [
            chance(s.pass_if_good) if s else "" for s in tests
        ],
        "Specificity" if specific else "False positive": [
            chance(1 - s.pass_if_bad if specific else s.pass_if_bad) if s else "" for s in tests
        ],
        "Pilot": ["yes" * s.pilot for _, _, s in rows],
        "Under way for": [
            "" if s.elapsed is None else length(s.elapsed, problem) for _, _, s in rows
        ],
    }
    return Section("The studies", (), columns(cells))


def _in_order(problem: Problem) -> list[Project]:
    return sorted(problem.ordered, key=lambda project: -project.expected_reward)


def _options(problem: Problem) -> Rows:
    projects, unit = _in_order(problem), problem.time_unit
    sums = "npv" in problem.quoted

    def payoff(p: Project, flow: float) -> str:
        return given(flow * (problem.timing.worth(p) if sums else 1.0), problem)

    def times(good_rate: float, bad_rate: float) -> str:
        good, bad = mean_time(good_rate, unit), mean_time(bad_rate, unit)
        return good if good == bad else f"good {good}, bad {bad}"

    news = [
        p if p.uncertain and not p.studies and not is_dated(problem) else None for p in projects
    ]
    false = [p if p and (p.false_good_rate or p.false_bad_rate) else None for p in news]
    return columns(
        {
            "Option": [p.name for p in projects],
            "Chance": [chance(p.prior) for p in projects],
            "NPV if good" if sums else "If good": [
                payoff(p, p.reward) * (p.prior > 0) for p in projects
            ],
            "NPV if bad" if sums else "If bad": [
                payoff(p, p.bad_reward) * (p.prior < 1) for p in projects
            ],
            "Expected": [
                with_unit(rounded(p.expected_reward, 4), problem) * (not sums) for p in projects
            ],
            f"Mean time to {'true news' if any(false) else 'a verdict'}": [
                times(p.good_rate, p.bad_rate) if p else "" for p in news
            ],
            "To false news": [
                times(p.false_good_rate, p.false_bad_rate) if p else "" for p in false
            ],
            "Attention cost": [
                given(p.attention_cost, problem) * (p.attention_cost > 0) for p in projects
            ],
            "Launch cost": [given(p.launch_cost, problem) * (p.launch_cost > 0) for p in projects],
            "Running": ["yes" * p.running for p in projects],
            "Expires in": [duration(p.expires, unit) * (p.expires < math.inf) for p in projects],
            "Needs proof": ["yes" * (not p.runnable) for p in projects],
        }
    )


def _settings(problem: Problem) -> Iterator[str]:
    unit, rate = problem.time_unit, problem.discount_rate
    payoffs = "present values as of the earliest launch" if "npv" in problem.quoted else per(unit)
    sums = [
        words
        for term, words in (("studies", "study"), ("launch_cost", "launch"))
        if term in problem.terms
    ]
    yield f"Payoffs are {payoffs}."
    if sums:
        yield capital(f"{names(sums)} costs are one-off sums.")
    yield f"The discount is {discount(rate, unit)}." if rate else "There is no discount."


def _correlations(problem: Problem) -> Iterator[str]:
    pairs = defaultdict(list)
    for pair, level in sorted((sorted(p), x) for p, x in problem.correlations.items()):
        pairs[figure(level, 3)].append(pair)
    for shown, own in pairs.items():
        linked = "; ".join(map(names, own))
        if own[_MOST_PAIRS:]:
            linked = f"{len(own)} pairs among {names(sorted({n for pair in own for n in pair}))}"
        yield f"A correlation of {shown} links {linked}."


def dropped(advice: Advice) -> Iterator[str]:
    if not advice.dropped:
        return
    contest = Contest(advice.problem)
    fallback = contest.ranked[contest.fallback]
    sure = contest.fallback in contest.contenders or not fallback.uncertain
    floor = f"the {with_unit(rounded(contest.guaranteed, 4), advice.problem)} that {fallback.name} "
    floor += "assures" if sure else "is expected to pay"
    reasons = {
        "dominated": f"as dominated, paying at best no more than {floor}",
        "unlearnable": "as dominated, with no verdict to come and an expected payoff of no more "
        f"than {floor}",
        "unprovable": "for needing a proof that cannot come",
        "too dear": "as not worth running, nor the cost of a study",
    }
    for reason, text in reasons.items():
        if own := [name for name, why in advice.dropped.items() if why == reason]:
            yield f"Dropped {text}: {names(own)}."


def assumptions(problem: Problem) -> Section:
    return Section("Assumptions", [" ".join(part(problem)) for part in (_running, _learning)])


def _at_once(slots: float, what: str, verb: str) -> str:
    if slots == 1:
        return f"One {what} is {verb} at a time"
    many = "studies" if what == "study" else f"{what}s"
    limit = "Any number of" if slots == math.inf else f"Up to {slots:g}"
    return f"{limit} {many} can be {verb} at once"


def _running(problem: Problem) -> Iterator[str]:
    terms = problem.terms
    adding = (
        ", and their payoffs add" if problem.run_slots > 1 else ", so winners replace each other"
    )
    yield f"{_at_once(problem.run_slots, 'option', 'run')}{adding}."
    if "horizon" in terms:
        yield f"Everything ends after {duration(problem.horizon, problem.time_unit)}."
    if "expires" in terms:
        yield "An option pays nothing once it expires."
    elif "horizon" not in terms:
        yield "Payoffs last for ever."
    if "launch_cost" in terms:
        yield "A launch cost is paid each time an option starts to run."
    else:
        yield "Switching is free."
    yield "Plans are judged by their average outcome, with no allowance for risk."


def _learning(problem: Problem) -> Iterator[str]:
    terms, tied = problem.terms, problem.entanglement
    dated = [study for p in problem.projects for study in p.studies]
    if tied < 1:
        yield f"{_at_once(problem.study_slots, 'study', 'under way')}."
    if dated:
        yield "A study is paid for when it starts, and passes or fails on its date."
    if any(p.needs_proof and p.studies for p in problem.projects):
        yield "An option that needs proof must pass all its studies before it runs."
    if any(p.false_good_rate or p.false_bad_rate for p in problem.projects):
        yield "News comes at random, not on a fixed date, and some of it is false."
    elif problem.has_news:
        yield "Verdicts are conclusive and come at random, not on a fixed date."
    if tied == 1:
        yield "You learn only about what you run (entanglement 1)."
    elif tied:
        yield (
            f"What you run takes {chance(tied)} of your attention, and the study gets the rest "
            f"(entanglement {figure(tied)})."
        )
    elif any(study.pilot for study in dated):
        yield "An option must run during its pilot, which needs no study slot."
    else:
        yield "Running an option teaches nothing about it."
    if "correlations" not in terms:
        yield "Whether one option is good says nothing about another."
