import itertools
import math

import dated
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.model import schedules


def linked(priors, correlations, **terms):
    projects = [
        pb.Project(
            f"P{z}",
            prior=p,
            reward=10 + z,
            bad_reward=-z,
            studies=[pb.Study(1, pass_if_good=0.8, pass_if_bad=0.3)],
        )
        for z, p in enumerate(priors)
    ]
    pairs = {(f"P{a}", f"P{b}"): value for (a, b), value in correlations.items()}
    return pb.Problem(projects, discount_rate=0.1, correlations=pairs, **terms)


@pytest.mark.parametrize("seed", range(6))
def test_beliefs_after_results_are_those_of_a_plain_table(seed):
    rng = np.random.default_rng(seed)
    pairs = [pair for pair in itertools.combinations(range(6), 2) if rng.random() < 0.5]
    problem = linked(rng.uniform(0.3, 0.7, 6), {pair: rng.uniform(-0.15, 0.3) for pair in pairs})
    types, chances = dated.joint_prior(problem)
    chances *= np.where(types[:, 0], 0.8, 0.3) * np.where(types[:, 3], 0.2, 0.7)
    later = problem.after(results={"P0": "pass"}).after(results={"P3": "fail"})
    assert [p.prior for p in later.projects] == pytest.approx(
        chances @ types / chances.sum(), abs=1e-9
    )


def test_a_long_chain_is_no_burden():
    problem = linked([0.5] * 200, dict.fromkeys(itertools.pairwise(range(200)), 0.9))
    first, _, third, *_ = problem.after(results={"P0": "pass"}).projects
    assert third.prior - 0.5 == pytest.approx(0.81 * (first.prior - 0.5))


@pytest.mark.parametrize(
    ("priors", "correlations", "message"),
    [
        ([0.1, 0.9], {(0, 1): 0.5}, r"'P0' and 'P1' is 0.5.*from -1 to 0.1111"),
        ([1, 0.5], {(0, 1): 0.2}, "from 0 to 0"),
        (
            [0.5] * 3,
            {(0, 1): 0.9, (0, 2): 0.9, (1, 2): 0.1},
            r"'P1' and 'P2' is 0.1.*from 0.8 to 1",
        ),
        ([0.5] * 17, dict.fromkeys(itertools.combinations(range(17), 2), 0.1), "limit is 16"),
        ([0.5] * 2, {(0, 7): 0.1}, "Unknown project"),
    ],
)
def test_impossible_correlations_are_refused_with_what_can_be_had(priors, correlations, message):
    with pytest.raises(pb.InputError, match=message):
        linked(priors, correlations)


def test_the_edge_of_what_can_be_had_is_allowed():
    one_of_three = linked([1 / 3] * 3, dict.fromkeys(itertools.combinations(range(3), 2), -0.5))
    assert one_of_three.full_information == pytest.approx(11)


@pytest.mark.parametrize("seed", range(12))
def test_the_yardsticks_are_the_best_schedules(seed):
    features = ("launch", "expires", "portfolio", "correlated")[: 1 + seed % 4]
    problem = dated.drawn(np.random.default_rng(seed), 3, features)

    def settled(beliefs):
        known = [
            p.replace(
                studies=(),
                prior=1,
                reward=p.bad_reward + belief * (p.reward - p.bad_reward),
                needs_proof=False,
            )
            for p, belief in zip(problem.projects, beliefs, strict=True)
            if not p.needs_proof
            or belief == 1
            or (belief == 0 and all(s.pass_if_bad for s in p.studies))
        ]
        return dated.slow_npv(
            pb.Problem(known, discount_rate=problem.discount_rate, run_slots=problem.run_slots)
        )

    full = sum(
        chance * settled(types)
        for types, chance in zip(*dated.joint_prior(problem), strict=True)
        if chance
    )
    assert problem.present_value(problem.full_information) == pytest.approx(full)
    assert problem.present_value(problem.never_learning) == pytest.approx(
        settled([p.prior for p in problem.projects])
    )


def test_many_correlated_types_are_sampled_closely(monkeypatch):
    def problem():
        return linked([0.4] * 12, dict.fromkeys(itertools.pairwise(range(12)), 0.3), run_slots=3)

    listed = problem().stake
    monkeypatch.setattr(schedules, "_MOST_LISTED", 11)
    assert problem().stake == pytest.approx(listed, rel=0.01)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pb.Study(0), "duration is 0"),
        (lambda: pb.Study(1, pass_if_good=0.2, pass_if_bad=0.9), "pass_if_bad is 0.9.*swap"),
        (
            lambda: pb.Project("A", prior=0.5, reward=1, studies=[{"duration": 0}]),
            "'A'.*duration is 0",
        ),
        (
            lambda: pb.Project("A", prior=0.5, reward=1, good_rate=2, studies=[pb.Study(1)]),
            "'A': good_rate is 2.*studies",
        ),
        (
            lambda: pb.Project(
                "A", prior=0.5, reward=1, good_rate=1, bad_rate=0, false_good_rate=2
            ),
            "false_good_rate is 2",
        ),
        (lambda: linked([0.5] * 2, {}).replace({"*.running": True}), "run_slots is 1"),
        (lambda: linked([0.5], {}).replace({"discount_rate": 0}), "if there is a horizon"),
        (lambda: linked([0.5], {}, entanglement=0.5), "Give 0, or 1"),
        (lambda: linked([0.5], {}, run_slots=1.5), "whole number"),
        (lambda: linked([0.5], {}).after(results={"P0": ["pass"] * 2}), "no study left"),
        (lambda: linked([0.5], {}).after(under_way={"P0": 2}), "under its duration"),
        (
            lambda: linked([0.5], {}, horizon=5).adding(
                pb.Project("N", prior=0.5, reward=1, good_rate=1, bad_rate=0)
            ),
            "cannot be mixed in a problem with horizon",
        ),
    ],
)
def test_bad_terms_are_refused_with_the_remedy(make, message):
    with pytest.raises(pb.InputError, match=message):
        make()


def test_a_horizon_allows_no_discount():
    problem = linked([0.5], {}, horizon=4).replace({"discount_rate": 0})
    assert (problem.annuity, problem.never_learning) == (4, 5)
    assert problem.after(elapsed=1).horizon == 3
    assert problem.replace({"horizon": math.inf, "discount_rate": 0.5}).annuity == 2
