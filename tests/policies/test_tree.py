import json
import math

import dated
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.policies import tree

NOW = pb.Project.safe("Now", reward=2, running=True)
LAB = pb.Study(0.5, cost=1, pass_if_good=0.9, pass_if_bad=0.2, name="Lab test")
PLANT = pb.Project("Plant", prior=0.4, reward=12, bad_reward=-6, studies=[LAB], launch_cost=5)
ONE = pb.Problem([NOW, PLANT], discount_rate=0.1, time_unit="year")


def test_a_node_has_the_date_the_chance_the_beliefs_the_move_and_the_value():
    root = pb.solve(ONE).tree().root
    assert (root.run, root.launch, root.start) == (("Now",), (), {"Plant": "Lab test"})
    passed, failed = root.branches
    assert (passed.outcomes, passed.time, passed.chance) == (
        ({"Plant": "pass"},),
        0.5,
        pytest.approx(0.48),
    )
    assert passed.beliefs["Plant"] == pytest.approx(0.75)
    assert (passed.launch, passed.stop, passed.npv) == (("Plant",), ("Now",), pytest.approx(70))
    assert (failed.run, failed.npv, failed.branches) == (("Now",), pytest.approx(20), ())


def test_the_plan_ends_at_the_first_result_and_goes_on_from_it():
    plan = pb.solve(ONE).plan
    assert plan[0].end == 0.5 and plan.at(0.2).explore == {"Now": 0, "Plant": 1}
    assert plan.after_news("Plant", "pass")[0].run == ("Plant",)
    assert [(r.verdict, r.run) for r in plan.reactions] == [
        ("pass", ("Plant",)),
        ("fail", ("Now",)),
    ]


def test_branches_that_lead_to_the_same_decisions_are_one():
    second = pb.Study(1, cost=1, name="Trial")
    gate = pb.Study(1, pass_if_good=0.6, pass_if_bad=0.5, name="Formality")
    problem = pb.Problem([NOW, PLANT.replace(studies=[gate, second])], discount_rate=0.1)
    [either] = pb.solve(problem).tree().root.branches
    assert either.outcomes == ({"Plant": "pass"}, {"Plant": "fail"})
    assert (either.chance, either.beliefs["Plant"]) == pytest.approx((1, 0.4))
    assert "passes or fails" in str(pb.solve(problem).tree())


def test_a_study_is_dropped_once_another_has_settled_the_matter():
    quick, slow = (
        pb.Project(
            name, prior=0.5, reward=reward, needs_proof=True, studies=[pb.Study(time, cost=1)]
        )
        for name, reward, time in (("Quick", 20, 1), ("Slow", 15, 3))
    )
    root = pb.solve(pb.Problem([NOW, quick, slow], discount_rate=0.2, study_slots=2)).tree().root
    assert root.branches[0].drop == {"Slow": "study 1"}


@pytest.mark.parametrize("seed", range(6))
def test_chances_and_values_add_up_at_any_depth(seed, monkeypatch):
    problem = dated.drawn(np.random.default_rng([4, seed]), 3)
    solution = pb.solve(problem)
    if seed % 2:  # so that it is unfolded in parts
        monkeypatch.setattr(tree, "_MOST_STATES", 10)
    for depth in (1, 3, 20):
        found = solution.tree(depth)
        ends = [node for level, node in found.walk() if level == found.depth or not node.branches]
        assert sum(node.chance for node in ends) == pytest.approx(1)
        assert found.root.npv == pytest.approx(solution.npv)


def test_a_tree_converts_prints_and_plots():
    found = pb.solve(dated.pipeline(np.random.default_rng(0), 4)).tree(depth=2)
    frame = found.to_dataframe()
    assert frame.level.max() == 2 and frame[frame.level == 1].chance.sum() == pytest.approx(1)
    assert json.loads(json.dumps(found.to_dict()))["branches"][0]["time"] == 1
    assert len(str(found).splitlines()) > len(frame)
    assert len(found.plot().axes[0].texts) >= len(frame)


def test_the_usual_rule_studies_by_each_options_own_value():
    def option(name, reward, cost):
        return dated.staged(name, reward, (1, cost, 0.5))

    options = [option("Small", 4, 1), option("Large", 10, 1), option("Dear", 20, 200)]
    problem = pb.Problem(options, discount_rate=0.1, run_slots=math.inf)
    large, small = (0.5 * math.exp(-0.1) * 10 * reward - 1 for reward in (10, 4))
    usual = pb.compare(problem).policies["usual"]
    assert problem.present_value(usual.value) == pytest.approx(large + math.exp(-0.1) * small)


def test_disentanglement_compares_with_making_every_study_a_pilot():
    pilots = ONE.replace({"Plant.pilot": True})
    gain = pb.solve(ONE).value - pb.solve(pilots).value
    assert pb.disentanglement(ONE).value == pytest.approx(gain) and gain > 0


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (pb.Action({"Now": 1}, {"Plant": 0.5}), "takes 1, or 0"),
        (pb.Action({"Now": 1}, {"Plant": 1}), "no study left"),
        (pb.Action({"Now": 1, "Plant": 1}, {}), "must sum to 1"),
    ],
)
def test_a_users_policy_is_checked(action, message):
    with pytest.raises(pb.InputError, match=message):
        pb.evaluate(ONE, lambda beliefs: (action, math.inf))


def test_a_simulation_gives_the_spend_the_wait_and_the_risk():
    run = pb.simulate(ONE, paths=40_000, histories=1)
    assert (run.spend, run.decision_times[0.95], run.run_switch_times) == (1, 0.5, {1: 0.5})
    assert run.worse_off == pytest.approx(1 - 0.4 * 0.9, abs=0.01)
    assert run.attention["Plant"] == pytest.approx(-math.expm1(-0.05))
    assert run.histories[0].events[1].news[1] in ("pass", "fail")
