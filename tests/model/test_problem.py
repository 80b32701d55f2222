import itertools
import math

import cases
import numpy as np
import pytest
import slow

import poisson_bandits as pb

PAIR = cases.problem(
    cases.risky(0.6, 10, good=2, bad=0.5), cases.risky(0.5, 15, good=0, bad=1), alpha=0.5
)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: PAIR.replace({"discount_rate": 0}), "discount_rate is 0. Give .* above 0"),
        (lambda: PAIR.replace({"entanglement": 1.5}), "entanglement is 1.5"),
        (lambda: PAIR.replace({"entanglment": 1}), "Did you mean 'entanglement'"),
        (lambda: PAIR.replace({"A.prio": 0.1}), "Project 'A'.*Did you mean 'prior'"),
        (lambda: PAIR.replace({"C.prior": 0.1}), "Unknown project 'C'"),
        (lambda: PAIR.replace({"B.name": "A"}), "'A' is used by 2 projects"),
        (
            lambda: PAIR.replace({"A.needs_proof": True, "B.needs_proof": True}),
            "Nothing can be run",
        ),
        (lambda: PAIR.after(explored={"A": -1}), "Project 'A'.* is -1"),
        (lambda: PAIR.after(news={"A": "fine"}), "'good' or 'bad'"),
        (lambda: PAIR.after(news={"B": "good"}), "good_rate is 0"),
        (lambda: PAIR.after(news={"A": "good"}).after(news={"A": "bad"}), "already known"),
        (lambda: PAIR.after(explored="A"), "explored is 'A'. Give a dict"),
        (lambda: PAIR.replace("A.prior"), "Give a dict"),
        (lambda: pb.cutoff(PAIR.projects[0]), "Give a Problem"),
        (lambda: pb.gittins_index(PAIR, discount_rate=1), "Give a Project"),
        (lambda: pb.Problem([], discount_rate=1), "one or more"),
        (
            lambda: cases.problem(*[cases.risky(0.5, 1, good=1, bad=1)] * 201),
            "201 projects, and the limit is 200",
        ),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(pb.InputError, match=message):
        make()


def test_the_field_is_what_follows_the_last_dot():
    problem = PAIR.replace({"A.name": "v1.2"}).replace({"v1.2.prior": 0.3, "entanglement": 0})
    assert (problem.project("v1.2").prior, problem.entanglement) == (0.3, 0)
    assert PAIR.project("A").prior == 0.6


def test_silence_follows_bayes_rule_and_a_verdict_settles_a_project():
    later = PAIR.after(explored={"A": 0.3, "B": 0.7})
    for project, spent in zip(PAIR.projects, (0.3, 0.7), strict=True):
        assert later.project(project.name).prior == pytest.approx(slow.posterior(project, spent))
    assert PAIR.after(explored={"A": 5}, news={"A": "good"}).project("A").prior == 1


def test_long_silence_never_proves_a_project():
    problem = cases.problem(
        cases.safe(5), cases.risky(0.5, 15, good=1, bad=3, needs_proof=True)
    ).after(explored={"B": 1000})
    for kept in (problem, problem.replace({"B.reward": 15})):
        assert kept.project("B").log_odds == 2000
        assert kept.never_learning == 5
    assert pb.solve(problem).value == pytest.approx(10)  # proof takes a mean time of 1


def test_the_stake_is_the_gain_over_every_combination_of_qualities():
    rng = np.random.default_rng(0)
    for case in range(40):
        problem = cases.ordinary(rng, 4, terms=bool(case % 2))
        full = 0.0
        for goods in itertools.product([True, False], repeat=len(problem.projects)):
            pairs = list(zip(problem.projects, goods, strict=True))
            best = max(p.reward if g else p.bad_reward for p, g in pairs if g or not p.needs_proof)
            full += best * math.prod(p.prior if g else 1 - p.prior for p, g in pairs)
        never = max(slow.mean(p, p.prior) for p in problem.projects if not p.needs_proof)
        assert (problem.never_learning, problem.stake) == pytest.approx((never, full - never))
