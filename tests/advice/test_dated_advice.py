import math
import re

import dated
import news
import numpy as np
import pytest
from wider_audit import WiderAudit

import poisson_bandits as pb
from poisson_bandits.advice.changes import Variations
from poisson_bandits.advice.inputs import inputs
from poisson_bandits.solvers.tree import method as tree


def words(result):
    return " ".join(str(result).split())


def one_study(**labels):
    """It is worth 10 with no study, and 1 + 9 (0.5 x 5 + 0.5 x 1) - 2 = 26 with it."""
    plant = pb.Project("Plant", prior=0.5, reward=5, bad_reward=-5, studies=[pb.Study(1, cost=2)])
    projects = [pb.Project.safe("Now", reward=1), plant]
    return pb.Problem(projects, discount_rate=0, horizon=10, time_unit="year", **labels)


@pytest.mark.parametrize("number", range(6))
def test_a_slice_of_the_audit_with_dated_studies(number):
    given = dated.drawn(np.random.default_rng([2027, number]), 1 + number % 3)
    audit = WiderAudit(given.replace({"time_unit": "year"}))
    assert audit.checked.total() > 10
    assert not audit.notes


@pytest.mark.parametrize("term", ["launch", "horizon"])
def test_a_slice_of_the_audit_with_news_and_wider_terms(term):
    given = news.drawn(np.random.default_rng(2027), 1, term)
    audit = WiderAudit(given.replace({"time_unit": "year"}), most_inputs=2)
    assert audit.checked.total() > 10
    assert not audit.notes


def test_the_summary_of_a_problem_that_can_be_done_by_hand():
    text = words(pb.advise(one_study(money_unit="$m")))
    assert text.startswith("Run Now, and start the study of Plant.")
    assert "Year 1: Plant passes 50% Switch to Plant" in text
    assert "This plan $26.00m" in text and "No studies $10.00m $16.00m" in text
    assert "spend about $2m" in text and "worse off than with no studies is 50%" in text
    assert "Run Plant instead $2m $1.0m" in text
    assert not re.search("entangle|±", text)


def test_break_evens_of_a_study_by_hand():
    varied = pb.sensitivity(one_study())
    for key, exact in {"Plant.study 1.cost": 18, "Plant.study 1.duration": 9}.items():
        found = varied[key].above
        assert abs(found.value - exact) <= found.error < 0.01 * exact
        assert found.investigate == ()
    assert varied["Plant.study 1.cost"].npv_changes == pytest.approx((0.4, -0.4))


@pytest.mark.parametrize("name", ["heating", "drugs", "wells"])
def test_the_summary_fits_on_a_screen(name):
    text = str(pb.advise(pb.load(f"example:{name}")))
    assert max(map(len, text.splitlines())) <= 100
    assert text.partition("The decision tree")[0].count("\n") <= 45


def test_rows_and_the_zero_of_the_payoffs_do_not_change_the_advice():
    given = dated.singles(np.random.default_rng(3), 3)
    turned = pb.Problem(given.projects[::-1], discount_rate=given.discount_rate)
    assert str(pb.advise(given)) == str(pb.advise(turned))
    raised = [p.replace(reward=p.reward + 50, bad_reward=p.bad_reward + 50) for p in given.projects]
    orders = (
        [effect.input.key for effect in pb.sensitivity(each).effects[:10]]
        for each in (given, pb.Problem(raised, discount_rate=given.discount_rate))
    )
    assert next(orders) == next(orders)


def test_a_plan_that_runs_hundreds_at_once_names_them_all():
    projects = [pb.Project.safe(f"P{k}", reward=1) for k in range(200)]
    given = pb.Problem(projects, discount_rate=0.1, run_slots=math.inf)
    assert len(pb.solve(given).plan.first_move.run) == 200


def test_a_rule_that_misjudges_the_first_move_makes_no_false_break_even():
    problem = dated.drawn(np.random.default_rng([43, 3]), 4)  # too large for a quick exact look
    [expiry] = [entry for entry in inputs(problem) if entry.key == "A.expires"]
    solution = pb.solve(problem)
    assert Variations(solution).of(expiry).break_even([6.9]) is None
    assert pb.solve(expiry.set(problem, 6.9)).plan.first_move == solution.plan.first_move


def test_a_break_even_is_found_where_the_rule_is_right_today_and_far_out_at_the_end():
    problem = dated.drawn(np.random.default_rng([44, 209]), 5)
    solution = pb.solve(problem)
    [link] = [entry for entry in inputs(problem) if entry.key == "D.E.correlation"]
    found = Variations(solution).of(link).break_even(link.above)
    for sign in (-1, 1):
        move = pb.solve(link.set(problem, found.value + sign * found.error)).plan.first_move
        assert move.same_as(solution.plan.first_move) == (sign < 0)


def test_a_break_even_is_found_where_the_rule_is_wrong_today_and_the_end_is_solved_exactly():
    problem = dated.drawn(np.random.default_rng([45, 79]), 5)
    solution = pb.solve(problem)
    [cost] = [entry for entry in inputs(problem) if entry.key == "D.launch_cost"]
    found = Variations(solution).of(cost).break_even(cost.below)
    past = pb.solve(cost.set(problem, max(found.value - found.error, 0))).plan.first_move
    assert past.run == found.run != solution.plan.first_move.run


def test_a_slight_bar_of_the_tornado_is_within_its_error_where_a_rule_stands_in(monkeypatch):
    monkeypatch.setattr(tree, "_NEAR", (0, 1e7))
    problem = dated.drawn(np.random.default_rng([45, 149]), 5)
    solution = pb.solve(problem)
    [reward] = [entry for entry in inputs(problem) if entry.key == "A.reward"]
    ends = reward.moved(-0.2), reward.moved(0.2)
    changes, error = Variations(solution).of(reward).swung(ends)
    truth = [pb.solve(reward.set(problem, end)).value - solution.value for end in ends]
    assert changes == pytest.approx(truth, abs=error)


def test_what_a_shortlist_leaves_out_of_the_value_hides_no_break_even(monkeypatch):
    monkeypatch.setattr(tree, "_NEAR", (0, 0))  # as for a tree too large to solve again
    problem = dated.pipeline(np.random.default_rng(1), 6)
    solution = pb.solve(problem)
    [power] = [entry for entry in inputs(problem) if entry.key == "P5.study 2.pass_if_good"]
    found = Variations(solution).of(power).break_even(power.below)
    assert found.error < (power.value - found.value) / 2
    for sign in (-1, 1):
        move = pb.solve(power.set(problem, found.value + sign * found.error)).plan.first_move
        assert move.same_as(solution.plan.first_move) == (sign > 0)


def test_a_rule_that_finds_nothing_worth_studying_is_not_taken_for_exact(monkeypatch):
    monkeypatch.setattr(tree, "_NEAR", (0, 1e7))
    monkeypatch.setattr(tree, "_PREVIEW", (tree.Size(0, 0),) * 2)
    problem = dated.drawn(np.random.default_rng([47, 24]), 5)
    solution = pb.solve(problem)
    [prior] = [entry for entry in inputs(problem) if entry.key == "E.prior"]
    assert Variations(solution).of(prior).break_even([0.3]) is None
    assert pb.solve(prior.set(problem, 0.3)).plan.first_move == solution.plan.first_move
