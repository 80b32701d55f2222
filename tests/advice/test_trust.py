"""Advice that once went wrong, each case standing for its kind, and a slice of the audit."""

import math
import re

import numpy as np
import pytest
from advice_audit import LATE_LOSS, Audit, again
from cases import analysts, problem, risky, safe

import poisson_bandits as pb
from poisson_bandits.advice.advice import _break_even_cost, review_date
from poisson_bandits.advice.changes import Variations
from poisson_bandits.advice.inputs import inputs
from poisson_bandits.paper.replies import short_lived_attention


def yearly(discount, alpha, *projects):
    return problem(*projects, r=math.log1p(discount), alpha=alpha, time_unit="year")


def padding(count, above):
    """Long shots that are never worth their cost."""
    terms = {"attention_cost": above, "needs_proof": True}
    return [
        risky(0.001, above + 1 + k, good=0.1, bad=0.05 + k / 200, **terms) for k in range(count)
    ]


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("number", range(12))
def test_a_slice_of_the_audit(number):
    audit = Audit(analysts(np.random.default_rng([2027, number]), 2 + number % 3))
    assert audit.checked.total() > 10
    assert not audit.notes


def test_with_no_tol_there_is_always_an_answer(monkeypatch):
    from poisson_bandits.solvers.lattice import sizes

    rows = [risky(0.3, 20 + z, good=2, bad=0.1 * z, attention_cost=1) for z in range(4)]
    given = problem(safe(8), *rows, r=0.1)
    best = pb.solve(given)
    monkeypatch.setattr(sizes, "_MOST_STATES", 30_000)
    cramped = pb.solve(given)
    assert cramped.error > 1e-3 * given.stake
    assert abs(cramped.value - best.value) <= cramped.error
    with pytest.raises(pb.ToleranceError):
        pb.solve(given, tol=1e-3)


CORE = (
    risky(0.65, 170, good=1, bad=0.1, bad_reward=10, attention_cost=200),
    risky(0.8, 70, good=1, bad=1, bad_reward=-30, attention_cost=10),
    risky(0.6, 130, good=1, bad=1 / 3, bad_reward=-30, attention_cost=200),
    safe(40),
)
FAST_AND_DEAR = (
    risky(0.15, 370, good=0, bad=0.2, bad_reward=10, attention_cost=10),
    risky(0.1, 590, good=1 / 3, bad=1 / 3, bad_reward=10, attention_cost=100),
)
CLOSE_FIRST_MOVE = (
    risky(0.45, 140, good=1 / 3, bad=0.2, bad_reward=-100, attention_cost=10),
    risky(0.8, 90, good=1 / 3, bad=0.2, bad_reward=-30),
    risky(0.85, 80, good=0, bad=4, bad_reward=-100, attention_cost=50),
    safe(60),
)
FOUR = (
    risky(0.45, 140, good=0, bad=0.5, bad_reward=10, attention_cost=50),
    risky(0.25, 250, good=4, bad=4, bad_reward=-30, attention_cost=20),
    risky(0.9, 130, good=0.1, bad=0.5, bad_reward=-30, attention_cost=100),
    risky(0.75, 110, good=1, bad=0, bad_reward=-100, attention_cost=10),
)


def moonshot(cost):
    return risky(0.2, 1e5, good=0.05, bad=0.02, attention_cost=cost, needs_proof=True)


@pytest.mark.parametrize(
    ("discount", "alpha", "core", "useless", "value", "investigate"),
    [
        (0.1, 0.5, CORE, padding(7, 170), 130.65, ()),
        (0.08, 0, FAST_AND_DEAR, padding(8, 590), 96.09, ("A",)),
        (0.03, 0, CLOSE_FIRST_MOVE, padding(3, 140), 104.93, ("A",)),
        (0.05, 0, FOUR, [moonshot(1e5)], 147.72, ("B",)),
    ],
)
def test_useless_options_change_nothing(discount, alpha, core, useless, value, investigate):
    plain, padded = (pb.solve(yearly(discount, alpha, *core, *more)) for more in ((), useless))
    assert (padded.value, padded.error) == pytest.approx((plain.value, plain.error))
    assert padded.value == pytest.approx(value, abs=0.01) and padded.error <= 0.05
    assert padded.plan[0].investigate == investigate
    assert not padded.ties


def test_a_long_shot_that_cannot_be_ruled_out_does_not_blur_the_rest():
    solution = pb.solve(yearly(0.05, 0, *FOUR, moonshot(20_400)))
    assert solution.error < 0.02 * (solution.value - solution.problem.never_learning)
    assert solution.plan[0].investigate == ("B",)


@pytest.mark.parametrize("seed", range(12))
def test_what_is_dropped_adds_nothing_to_a_plain_chain(seed):
    import slow

    rng = np.random.default_rng([5, seed])
    rows = [
        risky(p, 10 / p, good=g, bad=b, attention_cost=c, needs_proof=bool(seed % 3 == 0))
        for p, g, b, c in rng.uniform([0.2, 0, 0, 2], [0.8, 2, 2, 25], (2, 4))
    ]
    given = problem(safe(9), *rows, alpha=seed % 2 / 2)
    assert pb.solve(given).value == pytest.approx(slow.extrapolated_value(given, 20), abs=0.02)


MULTIPLE = problem(risky(0.4, 6, good=5, bad=0), risky(0.7, 10, good=3, bad=0))


@pytest.mark.parametrize("method", [None, "lattice"])
def test_the_papers_example_of_multiplicity_is_a_tie(method):
    solution = pb.solve(MULTIPLE, method=method)
    [tie] = solution.ties
    assert {tie.project, *solution.plan[0].investigate} == {"A", "B"}
    assert tie.loss <= tie.error


def test_sweeps_and_the_map_agree_on_ties():
    grid = pb.policy_map(MULTIPLE, size=10)
    swept = pb.sweep(MULTIPLE, {"A.prior": grid.priors, "B.prior": grid.priors}, outputs=["tied"])
    assert 10 < grid.tied.sum() < 90
    assert (grid.tied != swept.tied.values).sum() <= 2  # on the edge of the region
    assert ("B", "(a tie)") in grid.regions()  # what to run is still shown


@pytest.mark.parametrize("alpha", [0.5, 0.39])
def test_histories_follow_the_plan_to_its_end(alpha):
    given = pb.load("example:job-search", entanglement=alpha)
    solution = pb.solve(given)
    run = pb.simulate(given, solution, paths=40_000, histories=60)
    silent = [history for history in run.histories if not any(e.news for e in history.events)]
    assert silent
    for history in silent:
        assert [event.time for event in history.events] == pytest.approx(
            [p.start for p in solution.plan]
        )
    assert all(h.payoff == 0 for h in silent if not any(h.good.values()))
    if alpha == 0.5:
        assert run.endings["Firm"] == pytest.approx(0.455, abs=0.01)


def test_printed_shares_hold_at_any_tolerance():
    given = problem(*MULTIPLE.projects, risky(0.4, 12, good=0.8, bad=0, name="C"))
    said = [re.findall(r"B \((.*?)\)", str(pb.solve(given, tol=tol).plan)) for tol in (1e-3, 1e-4)]
    assert {share for shares in said for share in shares} <= {"about half"}


def test_a_late_verdict_has_its_own_rule():
    given = yearly(
        0.2,
        0.3,
        risky(0.7, 150, good=0.5, bad=0, attention_cost=10),
        risky(0.1, 390, good=0.5, bad=0.1, attention_cost=50),
        risky(0.7, 140, good=2, bad=0.2, attention_cost=20),
    )
    rules = [
        rule for rule in pb.advise(given).rules if (rule.project, rule.verdict) == ("C", "good")
    ]
    assert [rule.investigate for rule in rules[:2]] == [("B",), ("A",)]
    assert rules[1].start < 4.7 < rules[1].end


def test_a_date_for_review_is_no_order_to_stop_and_is_on_the_timeline():
    given = yearly(
        0.03,
        0.8,
        risky(0.05, 650, good=1, bad=2, bad_reward=-100, attention_cost=5),
        risky(0.65, 170, good=4, bad=1 / 3, bad_reward=10, attention_cost=200),
        safe(100),
    )
    advice = pb.advise(given)
    assert "review the plan" in words(advice) and "stop investigating" not in words(advice)
    lines = [line for ax in pb.plot_plan(advice.solution).axes for line in ax.lines]
    [mark] = (line for line in lines if line.get_label() == "Review the plan")
    assert mark.get_xdata()[0] == advice.ending.time
    assert pb.advise(given.replace({"time_unit": "week"})).ending == advice.ending


def test_a_phase_of_an_hour_is_noise():
    given = yearly(
        0.05,
        0.1,
        risky(0.85, 120, good=0.1, bad=2),
        risky(0.7, 120, good=0.5, bad=0.5, bad_reward=-30),
        risky(0.1, 590, good=0.2, bad=0, bad_reward=30),
        safe(60),
    )
    assert [phase.investigate for phase in pb.solve(given).plan[:2]] == [("A",), ("C",)]
    assert min(phase.end - phase.start for phase in pb.solve(given).plan) > 0.1


def test_a_study_that_changes_nothing_is_not_advised():
    dear = risky(0.7, 110, good=0.1, bad=0.1, attention_cost=50, needs_proof=True)
    advice = pb.advise(yearly(0.2, 0.1, risky(0.1, 570, good=0.5, bad=1 / 3), dear))
    assert advice.headline == "Run A and investigate nothing."
    assert (advice.break_even_cost, advice.ending, advice.rules) == (None, None, ())


def test_a_cost_that_ends_a_tie_is_a_break_even():
    rows = risky(0.55, 190, good=0.5, bad=0), risky(0.5, 90, good=4, bad=0.5, needs_proof=True)
    found = pb.sensitivity(yearly(0.03, 0.5, *rows, safe(40)))["B.attention_cost"].above
    assert found.value + found.error < 1 and found.investigate == ("A",)


def test_the_tornado_does_not_depend_on_the_zero_of_the_payoffs():
    def ranking(zero):
        rows = [
            risky(p, zero + good, good=rate, bad=rate, bad_reward=zero + bad, attention_cost=cost)
            for p, good, bad, rate, cost in [(0.7, 180, -250, 2, 80), (0.45, 420, -400, 4 / 3, 120)]
        ]
        return [
            effect.input.key for effect in pb.sensitivity(yearly(0.1, 0, safe(zero), *rows)).effects
        ]

    assert ranking(0) == ranking(-2400)


def test_a_proof_can_be_worth_having_though_the_payoff_is_sure():
    sure = risky(0.5, 10, good=1, bad=1, bad_reward=10, needs_proof=True)
    for method in (None, "approximate"):
        lower, upper = pb.solve(problem(safe(1), sure), method=method).bounds()
        assert lower <= 3.25 <= upper < lower + 0.01


def test_what_cannot_be_is_refused():
    given = problem(safe(1), risky(0.5, 10, good=1, bad=1), risky(0.4, 12, good=1, bad=1))
    with pytest.raises(pb.InputError, match="already known not to be"):
        pb.solve(given).plan.after_news("B", "bad", time=0).after_news("B", "good", time=1)
    with pytest.raises(pb.InputError, match="good_rate is missing"):
        given.replace({"A.prior": 0.5})
    with pytest.raises(pb.InputError, match="good_rate is missing"):
        pb.sweep(problem(safe(1), risky(0.5, 2, good=1, bad=0)), {"A.prior": [0.2, 0.5]})
    for changes in ({"entanglement": 0.5}, {"H.good_rate": 1}):
        with pytest.raises(pb.InputError, match="does not cover"):
            short_lived_attention(pb.load("example:two-bad-news").replace(changes), 1.0)


def test_news_that_the_plan_did_not_expect_is_planned_for():
    too_dear = risky(0.8, 10, good=1, bad=1, attention_cost=100)
    plan = pb.solve(problem(too_dear, risky(0.5, 7, good=1, bad=1), safe(3))).plan
    assert plan[0].move == (("A",), ())
    assert plan.after_news("A", "bad", time=1)[0].move == (("B",), ("B",))


def test_switches_are_counted_among_many_projects():
    given = problem(*[risky(0.5, 100 - z, good=1, bad=1) for z in range(30)])

    def in_turn(beliefs):
        waiting = [name for name in ("A", "B", "C") if 0 < beliefs[name] < 1]
        name = (waiting or ["D"])[0]
        return pb.Action({name: 1}, {name: 1} if waiting else {}), math.inf

    run = pb.simulate(given, in_turn, paths=50)
    assert run.run_switches == run.attention_switches == {3: 1.0}


def test_a_lattices_alternation_is_not_counted_as_switching():
    twins = [risky(0.3, 10, good=1, bad=0)] * 2
    given = problem(safe(2), *twins, risky(0.5, 30, good=0, bad=5), r=0.1, alpha=0.9)
    assert max(pb.simulate(given, paths=2000).run_switches) <= 8


def test_a_claim_about_the_policy_is_not_refuted_by_a_tie():
    def first_is(name):
        return lambda s: bool(s.policy.opening.free[0, s.policy.dynamics.names.index(name)])

    for name in "AB":
        assert not pb.find_counterexample(
            first_is(name), MULTIPLE, {"B.prior": (0.69, 0.71)}, cases=3
        )


def test_the_silence_of_a_project_that_always_wins_does_not_shrink_the_runners_up_loss():
    winner = pb.Project("A", prior=0.9, reward=90, bad_reward=10, good_rate=0.2, bad_rate=0)
    now = pb.Project.safe("Now", reward=0)
    given = pb.Problem([now, winner], discount_rate=0.05, entanglement=0.5)
    [other] = pb.solve(given).alternatives()
    assert other.loss == pytest.approx(82 * -math.expm1(-0.05 * other.spell))


def test_the_limit_on_a_studys_cost_allows_for_what_running_another_project_reveals():
    run = pb.Project("A", prior=0.4, reward=140, good_rate=4, bad_rate=4, attention_cost=50)
    studied = pb.Project("B", prior=0.55, reward=140, good_rate=0.5, bad_rate=0.5, needs_proof=True)
    given = yearly(0.08, 0.5, run, studied)
    limit = pb.advise(given).ending.cost.value
    for factor, expected in ((0.97, ("B",)), (1.03, ())):
        charged = given.replace({"B.attention_cost": factor * limit})
        assert pb.solve(charged).plan[0].investigate == expected


def test_a_move_that_a_third_one_plainly_beats_does_not_tie_with_the_plans():
    solution = pb.solve(analysts(np.random.default_rng([46, 280]), 7))
    assert solution.plan[0].run == ("A",)
    assert [tie.project for tie in solution.ties] == ["B"]  # and C trails B by far


def test_a_tie_that_rests_on_a_rough_lattice_is_settled_on_a_finer_one():
    solution = pb.solve(analysts(np.random.default_rng([47, 38]), 7))
    runner_up = solution.alternatives()[0]
    assert not solution.ties
    assert runner_up.loss > 3 * runner_up.error


def test_a_break_even_is_sought_with_its_rival_on_the_shortlist():
    given = analysts(np.random.default_rng([48, 75]), 11)
    [loss] = [entry for entry in inputs(given) if entry.key == "D.bad_reward"]
    solution = pb.solve(given)
    found = Variations(solution).of(loss).break_even(loss.below)
    before = loss.set(given, found.value + found.error)
    assert again(before, ("D", "G", "H")).best == solution.plan.first_move


def test_a_move_that_loses_only_by_what_follows_it_is_a_tie():
    given = analysts(np.random.default_rng([48, 228]), 10)
    solution = pb.solve(given)
    moves = [solution.plan.first_move, *(tie.move for tie in solution.ties)]
    assert again(given, ("E", "G")).best in moves


def test_the_move_past_a_break_even_is_no_blend_of_two_plans():
    given = analysts(np.random.default_rng([48, 343]), 4)
    [reward] = [entry for entry in inputs(given) if entry.key == "C.reward"]
    found = Variations(pb.solve(given)).of(reward).break_even(reward.below)
    past = again(reward.set(given, found.value - found.error)).best
    assert past == (found.run, found.investigate)


def test_a_large_error_in_the_value_does_not_put_off_the_review():
    solution = pb.solve(analysts(np.random.default_rng([48, 491]), 9))
    date = review_date(solution)
    then = again(solution.plan.problem_at(date))
    assert solution.error > LATE_LOSS * solution.problem.stake
    assert then.lead(solution.plan[-1].move) > -LATE_LOSS * solution.problem.stake


def test_the_error_of_a_cost_limit_allows_for_a_lead_that_is_flat_before_it():
    given = analysts(np.random.default_rng([48, 1170]), 6)
    limit = _break_even_cost(given)
    costs = {f"{p.name}.attention_cost": limit.value - limit.error for p in given.projects[1:]}
    assert again(given.replace(costs)).best.investigate == ("C",)


def test_a_move_that_trails_only_on_rough_lattices_has_no_break_even():
    given = analysts(np.random.default_rng([48, 1916]), 4)
    [loss] = [entry for entry in inputs(given) if entry.key == "A.bad_reward"]
    solution = pb.solve(given)
    assert again(loss.set(given, loss.below[-1])).best == solution.plan.first_move
    assert Variations(solution).of(loss).break_even(loss.below) is None
