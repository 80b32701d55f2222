import json
import math
import re

import numpy as np
import pytest
from cases import extreme, ordinary, problem, risky, safe

import poisson_bandits as pb
from poisson_bandits.views.text import phrases
from poisson_bandits.views.text.shares import in_words

NETS, WORMS = "Bednets, Togo", "Deworming, Lagos"


def words(advice):
    return " ".join(str(advice).split())


def charged(given, cost):
    return given.replace({f"{name}.attention_cost": cost for name in given.names})


def test_the_giving_example():
    giving = pb.load("example:giving")
    advice = pb.advise(giving)
    assert str(advice).splitlines()[:2] == [
        f"Run {NETS} and investigate it.",
        f"With no news by month 12, investigate {WORMS} instead.",
    ]
    text = words(advice)
    assert f"If {NETS} proves bad, run {WORMS}" in text
    assert (
        "This plan 403.6 Investigating only what you run 390.9 12.7 No studies 261.6 142.0" in text
    )
    assert "The discount is 4% a year" in text
    assert giving.note in text
    assert not re.search(r"Poisson|\brate\b", text)


def test_the_break_even_cost_against_its_closed_form():
    # Beside a safe payoff s, a study pays while its cost is under p g (R - s) / r.
    cost = pb.advise(problem(safe(10), risky(0.4, 15, good=2, bad=0), r=0.5)).break_even_cost
    assert abs(cost.value - 0.4 * 2 * 5 / 0.5) <= cost.error < 0.01 * cost.value


@pytest.mark.parametrize("seed", range(6))
def test_full_solves_stop_investigating_at_the_break_even_cost(seed):
    given = ordinary(np.random.default_rng(seed), 2 + seed % 2, alpha=(0, 0, 0.3)[seed % 3])
    cost = pb.advise(given).break_even_cost
    assert pb.solve(charged(given, 0.95 * cost.value - cost.error)).plan[0].investigate
    # A plan leaves out a wait that is too short to matter, so allow it some room.
    assert not pb.solve(charged(given, 1.1 * cost.value + cost.error)).plan[0].investigate


def test_the_ending_against_its_closed_form():
    advice = pb.advise(problem(safe(10), risky(0.4, 15, good=2, bad=0), r=0.5))
    left = math.exp(-(0.5 + 2) * advice.ending.time) * 0.4 * (15 - 10)
    assert 0.007 < left / advice.gain_over_never_learning.value <= 0.01
    assert "review the plan" in words(advice)


@pytest.mark.parametrize(
    "rows",
    [
        [
            safe(10),
            risky(0.3, 24, good=0.25, bad=0),
            risky(0.4, 26, good=0.25, bad=0.125),
            risky(0.8, 11, good=0.5, bad=0.25),
        ],
        [
            risky(0.5, 15, good=0, bad=0.5),
            risky(0.8, 11, good=1, bad=0.5),
            risky(0.6, 17, good=0.5, bad=0.25),
            risky(0.5, 19, good=1, bad=0.5),
        ],
    ],
)
def test_the_ending_comes_soon_and_leaves_little(rows):
    given = problem(*rows, r=0.08)
    advice = pb.advise(given)
    plan, time = advice.solution.plan, advice.ending.time
    assert time < 30
    times = (np.arange(500) + 0.5) * time / 500
    spent = {n: time * np.mean([plan.at(t).explore[n] for t in times]) for n in given.names}
    silent = math.prod(
        p.prior * math.exp(-p.good_rate * spent[p.name])
        + p.doubt * math.exp(-p.bad_rate * spent[p.name])
        for p in given.projects
    )
    then = given.after(explored=spent)
    left = pb.solve(then).value - then.project(advice.ending.run).expected_reward
    assert math.exp(-0.08 * time) * silent * left < 0.01 * advice.gain_over_never_learning.value


def test_no_study_is_waved_away_without_a_time():
    rows = (
        safe(-100),
        risky(0.4, -20, good=1, bad=0.5, bad_reward=-200, attention_cost=5),
        risky(0.2, 50, good=0.5, bad=0, bad_reward=-300),
    )
    text = words(pb.advise(problem(*rows, r=0.1, alpha=0.3)))
    assert "skip" not in text
    assert re.search(r"With no news by time [\d.]+, review the plan", text)


def test_the_words_follow_a_slide():
    rows = (
        risky(0.2, 48, good=0.25, bad=0.125),
        risky(0.4, 25, good=0, bad=0.25),
        risky(0.1, 85, good=1, bad=0),
        risky(0.1, 74, good=1, bad=0),
    )
    advice = pb.advise(problem(*rows, r=0.08))
    text, plan = words(advice), advice.solution.plan
    assert not re.search(r"\b0% to", text)
    assert all(plan.at(0).explore[n] > 0.005 for n in re.findall("[A-D]", advice.headline)[1:])
    slides = [phase for phase in plan if phase.investigate[1:] and phase.start < advice.ending.time]
    assert slides
    for phase in slides:
        for name, share in plan.typical_shares(phase).investigate.items():
            assert f"{in_words(share)} to {name}" in text


def test_a_plan_that_looks_nowhere_else_gains_nothing_by_it():
    advice = pb.advise(
        problem(safe(10), risky(0.3, 30, good=1, bad=0, attention_cost=1000), r=0.1, alpha=0.5)
    )
    assert advice.gain_over_investigating_what_you_run.error == 0
    assert "only what you run" not in words(advice)


def test_an_equal_option_is_a_tie_and_not_dominated():
    text = words(pb.advise(problem(safe(3), safe(3))))
    assert "Run B instead nothing: a tie" in text and "dominated" not in text


def test_a_study_that_silence_does_not_settle_has_its_own_price():
    six = pb.load("example:giving-six")
    advice = pb.advise(six)
    ending = advice.ending
    assert (ending.projects, ending.time) == (("Vitamin A, Guinea",), math.inf)
    alone = 0.3 * 0.5 * (19.56 - 10.26) / six.discount_rate
    assert abs(ending.cost.value - alone) <= ending.cost.error
    assert advice.break_even_cost.value > 1.3 * alone  # an audit of bednets would bear more


def test_a_plan_that_stops_by_itself_needs_no_ending():
    advice = pb.advise(problem(safe(10), risky(0.4, 15, good=2, bad=0, attention_cost=1)))
    assert (advice.ending, advice.free, advice.break_even_cost) == (None, (), None)
    assert "stop investigating" in words(advice)


def test_investigating_only_what_you_run_pays_its_costs():
    # Running B and studying it is optimal here, so looking elsewhere gains nothing.
    gain = pb.advise(
        problem(safe(5), risky(0.6, 15, good=1, bad=1, attention_cost=1))
    ).gain_over_investigating_what_you_run
    assert gain.value + gain.error < 1e-6
    # Here B is not worth running unproved, so the classical plan never learns.
    advice = pb.advise(problem(safe(10), risky(0.1, 15, good=1, bad=1, attention_cost=0.1)))
    gain = advice.gain_over_investigating_what_you_run
    assert gain.value == pytest.approx(advice.solution.value - 10) and gain.value > 0.1


def test_dropped_options_are_named_with_the_reason():
    rows = (
        safe(10),
        risky(0.5, 9, good=1, bad=1),
        risky(0.5, 18, good=0, bad=0),
        risky(0.9, 30, good=0, bad=1, needs_proof=True),
        risky(0.5, 20, good=1, bad=1),
    )
    advice = pb.advise(problem(*rows, safe(3)))
    assert advice.dropped == {
        "D": "unprovable",
        "C": "unlearnable",
        "B": "dominated",
        "F": "dominated",
    }
    assert "no more than the 10 that A assures: B and F." in words(advice)


def test_ties_runners_up_and_nothing_to_learn():
    assert "Investigate B instead nothing: a tie" in words(pb.advise(pb.load("example:twins")))
    assert f"Investigate {WORMS} instead 2.9 months 0.10" in words(
        pb.advise(pb.load("example:giving"))
    )
    assert "No verdict could change what you run" in words(pb.advise(problem(safe(10), safe(5))))
    assert "No study is worth its cost" in words(
        pb.advise(problem(safe(9), risky(0.1, 15, good=1, bad=1, attention_cost=50)))
    )


def test_the_gap_of_the_approximate_method_reaches_the_user():
    solution = pb.solve(ordinary(np.random.default_rng(0), 2, alpha=0), method="approximate")
    assert solution.verdict in words(pb.advise(solution))


@pytest.mark.parametrize("seed", range(24))
def test_any_problem_gets_the_same_advice_in_any_order(seed):
    rng = np.random.default_rng(seed)
    size = 1 + seed % 3
    given = extreme(rng, size) if seed % 2 else ordinary(rng, size, terms=seed % 4 == 0, safe=True)
    settings = {"discount_rate": given.discount_rate, "entanglement": given.entanglement}
    advice, other = pb.advise(given), pb.advise(pb.Problem(given.projects[::-1], **settings))
    assert str(advice) == str(other)
    assert json.dumps(advice.to_dict(), sort_keys=True) == json.dumps(
        other.to_dict(), sort_keys=True
    )
    assert not re.search(r"\b(nan|inf)\b", str(advice))
    if given.entanglement < 1 and advice.solution.plan[-1].investigate:
        assert re.search("review the plan|worth following", words(advice))


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (phrases.moment(1.018, "year", 0.003), "month 12"),
        (phrases.moment(1.018, "Years", 0.15), "month 12 (give or take 2 months)"),
        (phrases.moment(14.2, "month"), "month 14"),
        (phrases.moment(0.02, "year"), "day 7.3"),
        (phrases.moment(7.26, "year", 9), "year 7.3 (the time is rough)"),
        (phrases.moment(16, "month", 15), "month 16 (the time is rough)"),
        (phrases.moment(0.1234, None), "time 0.123"),
        (phrases.mean_time(1 / 1.5, "year"), "18 months"),
        (phrases.mean_time(0.5, "round"), "2 rounds"),
        (phrases.holding(1234567.0, 300, 4), "1,235,000"),
        (phrases.holding(504.7, 0.56, 4), "504.7 ± 0.6"),
        (phrases.in_full(194142.7, 0.5), "194,142.7 ± 0.5"),
        (phrases.gain(0.3, 0.2), "between 0.1 and 0.5"),
        (phrases.chance(1 - 1e-9), "over 99.99%"),
    ],
)
def test_phrases(said, expected):
    assert said == expected


def test_the_break_even_cost_of_many_options_is_about_that_of_the_best_study():
    rows = [risky(0.3, 12 + k, good=1, bad=0.5) for k in range(10)]
    cost = pb.advise(problem(safe(10), *rows, r=0.5)).break_even_cost
    assert cost.value == pytest.approx(0.3 * 1 * (21 - 10) / 0.5, rel=0.25)
