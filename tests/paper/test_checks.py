"""Every check holds, and fails once the paper's statement or its hypothesis is changed."""

from dataclasses import replace

import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.paper import one_safe, two_risky
from poisson_bandits.paper.families import favourite_first
from poisson_bandits.paper.methods import Schedule
from poisson_bandits.paper.reproduce import CHECKS


def scaled(factor):
    return lambda check: replace(check, statement=lambda *args: factor * check.statement(*args))


def saying(statement):
    return lambda check: replace(check, statement=statement)


def on(**ranges):
    return lambda check: replace(check, family=check.family.but(**ranges))


def rising(curve):
    return bool((np.diff(curve) >= 0).all())


def greatest_fall(curve):
    return (np.maximum.accumulate(curve) - curve).max()


def faster_doubt(problem):
    """Proposition 2 without its adjustment of the unfavourable project's prior."""
    return [Schedule(max(problem.projects, key=lambda p: p.good_rate * p.doubt).name)]


def hurried(check):
    def statement(problem):
        return [Schedule(first, by and by / 10) for first, by in check.statement(problem)]

    return replace(check, statement=statement)


def peak_below_the_cutoff(problem):
    return 0.5 * one_safe.paper_cutoff(problem, 1), 0.95 * one_safe.paper_cutoff(problem, 1)


def reversed_cycle():
    return [("2", "1"), ("3", "2"), ("1", "3")]


def news_on_low_is_idle(problem):
    return problem.project("H").expected_reward > 1


# By the start of what is checked.
PERTURBATIONS = {
    "every history": [on(alpha=1)],
    "short-lived": [saying(lambda: 10)],
    "running H above": [scaled(1.02), scaled(0.98)],
    "how the cutoff": [saying(lambda: {"discount_rate": -1})],
    "payoffs at entanglement 0": [scaled(1.00001), on(slower=0.5)],
    "payoffs at entanglement 1": [scaled(1.00001), on(alpha=0.99)],
    "the gain is not monotonic": [saying(rising)],
    "the prior at which": [saying(peak_below_the_cutoff)],
    "the gain is greater": [saying(lambda good, bad, error: good > 2 * bad)],
    "the payoff is concave": [scaled(1.00001)],
    "the gain is single": [saying(greatest_fall)],
    "conjecture": [saying(greatest_fall)],
    "balanced news": [saying(faster_doubt)],
    "choices cycle": [saying(reversed_cycle), on(rate_3=0.1)],
    "they cycle": [saying(reversed_cycle)],
    "twins": [
        saying(lambda alpha: pb.Action({"L": 0.5, "H": 0.5}, {"L": 0.5, "H": 0.5})),
        saying(lambda alpha: pb.Action({"L": 1}, {"L": alpha, "H": 1 - alpha})),
    ],
    "good news: one switch": [hurried],
    "no switch if": [on(where=lambda problem: favourite_first(problem)[0].bad_rate > 0)],
    "good news: no other": [on(where=news_on_low_is_idle, slower_L=0, slower_H=0, rate_L=20)],
    "pure good news": [saying(two_risky.proposition_2)],
    "good news: the gain": [saying(rising)],
    "attention leaves L": [saying(lambda alpha: "L"), saying(lambda alpha: "LH")],
    "bad news: H at once": [saying(lambda problem: [Schedule("H"), Schedule("L")])],
    "bad news: the gain": [saying(rising)],
    "the plan at": [on(alpha=0.1)],
    "first example": [saying(lambda problem: (0, 0.1))],
    "second example": [scaled(0.95), on(gap=0.3)],
    "the formula for": [scaled(1.01)],
    "it peaks before": [scaled(1.5), scaled(0.7)],
    "the Observer explores": [scaled(1.001)],
    "an Observer who": [saying(lambda: 0.3)],
}


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.checked)
def test_a_perturbed_statement_fails(check, monkeypatch):
    # Rounding and tighter solves are slow, and have tests of their own.
    monkeypatch.setattr("poisson_bandits.statics.conjectures._Judge._tighter", lambda _, s: s)
    monkeypatch.setattr("poisson_bandits.statics.ranges.Interval.rounder", lambda *_: [])
    [changes] = (changes for key, changes in PERTURBATIONS.items() if check.checked.startswith(key))
    for change in changes:
        outcome = replace(change(check), cases=check.cases if check.allowed else 4).run()
        assert not outcome.passed
        assert outcome.worst_discrepancy > check.allowed


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.checked)
def test_a_check_holds_on_another_seed(check):
    outcome = replace(check, cases=3).run(seed=1)
    assert (outcome.passed, outcome.cases, outcome.counterexample) == (True, 3, None)


def test_a_dip_is_measured_from_the_lower_peak():
    [check] = (check for check in CHECKS if check.checked.startswith("conjecture"))
    assert check.statement(np.array([0, 3, 1, 2, 0])) == 1
    assert check.statement(np.array([0, 3, 3, 2, 0])) == 0
