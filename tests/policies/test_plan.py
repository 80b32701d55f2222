import itertools
import math

import cases
import numpy as np
import pytest
import slow

import poisson_bandits as pb
from poisson_bandits.formulas.one_safe import optimal_gain
from poisson_bandits.paper.methods import schedule_value

TWO = cases.references("two")
SLIDING = [reference for reference in TWO if reference.group == "two: sliding"]


def one_safe_values(problem):
    def after_news(name, verdict, spent):
        settled = problem.project(name)
        [other] = (project for project in problem.projects if project is not settled)
        safe = settled.reward if verdict == "good" else settled.bad_reward
        log_odds = other.log_odds - (other.good_rate - other.bad_rate) * spent[other.name]
        return safe + optimal_gain(
            log_odds,
            other.reward - safe,
            safe - other.bad_reward,
            other.good_rate,
            other.bad_rate,
            problem.discount_rate,
            problem.entanglement,
        )

    return after_news


@pytest.mark.parametrize("reference", TWO[:40:4] + SLIDING, ids=lambda reference: reference.group)
def test_following_the_plan_by_hand_earns_the_value(reference):
    plan = pb.solve(reference.problem).plan
    earned = slow.following(plan, one_safe_values(reference.problem))
    assert earned == pytest.approx(reference.value, abs=3e-5 * reference.stake)


def test_the_giving_example_audits_for_a_year_and_then_studies_deworming():
    solution = pb.solve(pb.load("example:giving"))
    audit, study = solution.plan
    assert (solution.method, round(solution.value, 4)) == ("lattice", 15.8286)
    assert (audit.start, round(12 * audit.end), study.end) == (0, 12, math.inf)
    assert audit.run == study.run == audit.investigate == ("Bednets, Togo",)
    assert study.investigate == ("Deworming, Lagos",)
    reactions = {(r.project, r.verdict): r.run for r in solution.plan.reactions}
    assert reactions == {
        ("Bednets, Togo", "bad"): ("Deworming, Lagos",),
        ("Deworming, Lagos", "good"): ("Deworming, Lagos",),
        ("Deworming, Lagos", "bad"): ("Bednets, Togo",),
    }


def test_a_slide_is_one_phase_with_smooth_and_feasible_shares():
    problem = pb.load("example:sliding")
    plan = pb.solve(problem).plan
    [slide] = (phase for phase in plan if phase.sliding)
    actions = [plan.at(slide.start + lapse) for lapse in np.linspace(0, 6, 200)]
    shares = np.array([action.exploit["A"] for action in actions])
    assert np.ptp(shares) > 0.03 > abs(np.diff(shares)).max()
    for action in actions:
        assert sum(action.exploit.values()) == pytest.approx(1) == sum(action.explore.values())
        assert all(action.explore[n] >= problem.entanglement * action.exploit[n] for n in "AB")


def test_a_project_that_joins_a_slide_late_starts_a_new_phase():
    rows = (
        cases.risky(0.2, 48, good=0.25, bad=0.125),
        cases.risky(0.4, 25, good=0, bad=0.25),
        cases.risky(0.1, 85, good=1, bad=0),
        cases.risky(0.1, 74, good=1, bad=0),
    )
    for phase in pb.solve(cases.problem(*rows, r=0.08)).plan:
        assert min(phase.action.explore[name] for name in phase.investigate) > 0.01


@pytest.mark.parametrize("unit", [1, 1 / 365, 7])
def test_of_two_twins_the_first_is_investigated_first(unit):
    problem = cases.problem(
        *[cases.risky(0.19, 10, good=0.1 * unit, bad=0, bad_reward=2)] * 2, r=0.05 * unit, alpha=0.5
    )
    assert pb.solve(problem).plan[0].investigate == ("A",)


def test_phases_tile_time_and_beliefs_follow_them():
    problem = pb.load("example:two-bad-news")
    plan = pb.solve(problem).plan
    assert all(a.end == b.start for a, b in itertools.pairwise(plan))
    switch = plan.switch_time
    later = problem.after(explored={"L": switch, "H": 3 - switch})
    assert plan.beliefs(3) == pytest.approx({p.name: p.prior for p in later.projects})
    with pytest.raises(pb.InputError, match="time is -1"):
        plan.at(-1)


def test_the_plan_after_news_is_the_plan_of_the_updated_problem():
    problem = cases.problem(
        cases.risky(0.5, 1, good=5, bad=0), cases.risky(0.7, 2, good=1, bad=0), alpha=0.3
    )
    plan = pb.solve(problem).plan
    beliefs, continued = plan.beliefs(0.1), plan.after_news("A", "good", time=0.1)
    solved = pb.solve(problem.replace({"A.prior": 1, "B.prior": beliefs["B"]})).plan
    assert [phase.run for phase in continued] == [phase.run for phase in solved] == [("B",), ("A",)]
    assert continued[0].end == pytest.approx(solved[0].end, rel=1e-2)


def test_a_reaction_can_depend_on_when_the_news_comes():
    problem = cases.problem(
        cases.risky(0.5, 1, good=5, bad=0), cases.risky(0.5, 2, good=1, bad=0), alpha=0.3
    )
    plan = pb.solve(problem).plan
    early, late = (r for r in plan.reactions if (r.project, r.verdict) == ("A", "good"))
    assert (early.run, late.run) == (("B",), ("A",))
    cutoff = pb.cutoff(problem.after(news={"A": "good"}))
    assert plan.beliefs(early.end)["B"] == pytest.approx(cutoff, rel=2e-3)


def test_a_costly_study_is_given_up_at_its_break_even_belief():
    plan = pb.solve(
        cases.problem(cases.safe(5), cases.risky(0.3, 10, good=2, bad=0, attention_cost=1))
    ).plan
    assert [phase.investigate for phase in plan] == [("B",), ()]
    assert plan.beliefs(plan[0].end)["B"] == pytest.approx(
        1 / (2 * 5), rel=1e-3
    )  # r c / (g (R - s))


@pytest.mark.parametrize("method", [None, "lattice"])
def test_nothing_is_investigated_when_no_verdict_could_matter(method):
    solution = pb.solve(
        cases.problem(
            cases.safe(2),
            cases.risky(0.5, 10, good=1, bad=0, bad_reward=3),
            cases.risky(0.9, 2.5, good=1, bad=1),
        ),
        method=method,
    )
    [phase] = solution.plan
    assert (phase.run, phase.investigate, solution.value) == (("B",), (), 6.5)


def test_an_unproven_project_is_never_run():
    plan = pb.solve(
        cases.problem(
            cases.safe(2), cases.risky(0.9, 10, good=1, bad=5, needs_proof=True), alpha=0.5
        )
    ).plan
    assert [(phase.run, phase.investigate) for phase in plan] == [(("A",), ("B",))]


def test_ties_are_reported_and_clear_choices_are_priced():
    knife_edge = pb.solve(
        cases.problem(cases.risky(0.5, 1, good=0.8, bad=0), cases.risky(1 / 3, 2, good=1, bad=0))
    )
    assert knife_edge.plan[0].investigate == ("B",)  # the higher reward wins a tie
    assert [(tie.role, tie.project) for tie in knife_edge.ties] == [("investigate", "A")]
    assert "A tie" in str(knife_edge)

    clear = pb.solve(
        cases.problem(cases.risky(0.5, 1, good=5, bad=0), cases.risky(0.2, 2, good=1, bad=0))
    )
    [other] = clear.alternatives()
    assert not clear.ties
    held = schedule_value(clear.problem, "B", other.spell)  # B for the spell, and then A
    assert (other.project, other.loss) == ("B", pytest.approx(clear.value - held, rel=1e-4))
