import math

import pytest

import poisson_bandits as pb

ENTANGLED = pb.load("example:entangled")
TRIAL = pb.Problem(
    [
        pb.Project.safe("Wait", reward=1),
        pb.Project(
            "Drug",
            prior=0.3,
            reward=3,
            studies=[pb.Study(1, cost=0.2, pass_if_good=0.9, pass_if_bad=0.3), pb.Study(2, cost=1)],
        ),
        pb.Project("Device", prior=0.4, reward=2, studies=[pb.Study(0.5, cost=0.1)]),
    ],
    discount_rate=0.1,
)


def one_safe(prior):
    risky = pb.Project("H", prior=prior, reward=2, good_rate=1, bad_rate=0)
    return pb.Problem([pb.Project.safe("L", reward=1), risky], discount_rate=1, entanglement=1)


@pytest.mark.parametrize("prior", [0, 0.2, 0.9, 1])
def test_a_wrong_prior_costs_what_the_formula_says(prior):
    planned = pb.solve(one_safe(0.6))
    time = math.log(1.5 / 0.5)  # until the odds fall to those of the cutoff, 1/3
    if_good, if_bad = 2 - math.exp(-2 * time), math.exp(-time)
    found = pb.evaluate(one_safe(prior), planned)
    assert found.value == pytest.approx(prior * if_good + (1 - prior) * if_bad, abs=1e-9)


@pytest.mark.parametrize(("problem", "name"), [(ENTANGLED, "H"), (TRIAL, "Drug")])
def test_the_values_if_good_and_if_bad_average_to_the_plans_own(problem, name):
    planned, prior = pb.solve(problem), problem.project(name).prior
    good, bad = (pb.evaluate(problem.replace({f"{name}.prior": p}), planned) for p in (1, 0))
    own = pb.evaluate(problem, planned)
    assert good.value > own.value
    assert prior * good.value + (1 - prior) * bad.value == pytest.approx(own.value, abs=1e-6)


@pytest.mark.parametrize(
    ("problem", "changes"),
    [
        (ENTANGLED, {"L.reward": 20, "discount_rate": 0.3}),  # the projects change places
        (ENTANGLED, {"H.good_rate": 0, "H.bad_rate": 0}),
        (ENTANGLED, {"H.bad_rate": 4, "L.attention_cost": 1}),
        (TRIAL, {"Drug.study 1.pass_if_bad": 0, "Device.reward": 5}),
        (TRIAL, {"Device.pass_if_bad": 0.3, "Drug.study 2.pass_if_good": 0.6}),
        (TRIAL, {"correlations": {("Drug", "Device"): 0.5}}),
    ],
)
def test_the_exact_value_is_the_simulated_one_and_no_more_than_the_best(problem, changes):
    planned, truth = pb.solve(problem), problem.replace(changes)
    exact, sample = pb.evaluate(truth, planned.policy), pb.simulate(truth, planned, paths=20_000)
    assert exact.confidence is None and sample.problem == truth
    assert abs(exact.value - sample.mean) < 4 * sample.stderr
    assert exact.value < pb.solve(truth).value + 1e-4


def test_other_payoffs_leave_the_behaviour_as_it_was():
    planned, other = pb.solve(TRIAL), TRIAL.replace({"Device.reward": 9, "Wait.reward": 0})
    own, seen = (pb.simulate(p, planned, paths=20_000).endings for p in (TRIAL, other))
    assert seen == pytest.approx(own, abs=0.02)


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        (ENTANGLED.without("L"), "same names"),
        (ENTANGLED.replace({"entanglement": 1}), "entanglement is 0.5"),
        (ENTANGLED.replace({"H.false_good_rate": 1}), "H.false_good_rate"),
    ],
)
def test_a_problem_with_other_rules_is_refused(truth, words):
    with pytest.raises(pb.InputError, match=words):
        pb.evaluate(truth, pb.solve(ENTANGLED))
