import math

import cases
import numpy as np
import pytest
import slow

import poisson_bandits as pb
from poisson_bandits.formulas.one_safe import gain_with_cutoff


def stepped_by_hand(problem, rule, step=1e-4):
    """A rule on two projects, deciding afresh at short intervals. Closed forms follow the news."""
    rate, (first, second) = problem.discount_rate, problem.projects
    tied = problem.entanglement if rule == "uniform" else 1.0
    spent, weight, total = {first: 0.0, second: 0.0}, 1.0, 0.0
    while weight > 1e-6:
        beliefs = {project: slow.posterior(project, spent[project]) for project in spent}
        run = max(spent, key=lambda project: slow.mean(project, beliefs[project]))
        gain, ending = rate * slow.mean(run, beliefs[run]), rate
        for project, other in ((first, second), (second, first)):
            attention = tied * (project is run) + (1 - tied) / 2
            spent[project] += attention * step
            for safe, hazard in (
                (project.reward, beliefs[project] * project.good_rate),
                (0.0, (1 - beliefs[project]) * project.bad_rate),
            ):
                value = max(safe, slow.mean(other, beliefs[other]))
                if 0 < safe < other.reward:
                    odds, upside = beliefs[other] / (1 - beliefs[other]), other.reward - safe
                    rule_of = math.log(odds), math.log(safe / upside), upside, safe
                    value = safe + gain_with_cutoff(
                        *rule_of, other.good_rate, other.bad_rate, rate, tied
                    )
                gain, ending = gain + attention * hazard * value, ending + attention * hazard
        total += weight * gain / ending * -math.expm1(-ending * step)
        weight *= math.exp(-ending * step)
    return total


@pytest.mark.parametrize("rule", ["myopic", "uniform"])
@pytest.mark.parametrize("rates", [((2, 0.5), (3, 1)), ((0.5, 2), (3, 1)), ((1, 4), (0, 2))])
def test_a_rule_earns_what_deciding_at_short_intervals_does(rule, rates):
    problem = cases.problem(
        cases.risky(0.7, 10, good=rates[0][0], bad=rates[0][1]),
        cases.risky(0.5, 15, good=rates[1][0], bad=rates[1][1]),
        r=3,
        alpha=0.7,
    )
    built_in = pb.evaluate(problem, rule)
    assert built_in.confidence is None and built_in.error < 1e-4 * problem.stake
    assert built_in.value == pytest.approx(stepped_by_hand(problem, rule), abs=2e-4 * problem.stake)


def test_a_users_index_rule_earns_nearly_the_classical_value():
    problem = cases.problem(
        cases.risky(0.7, 10, good=2, bad=0.5), cases.risky(0.5, 15, good=3, bad=1), r=3, alpha=1
    )

    def by_index(beliefs):
        def index(project):
            p = beliefs[project.name]
            return p * project.reward * (3 + project.good_rate) / (3 + p * project.good_rate)

        best = max(problem.projects, key=index).name
        return pb.Action({best: 1}, {best: 1}), 0.02

    result = pb.evaluate(problem, by_index)
    assert result.error < pb.solve(problem).value - result.value < 1e-3 * problem.stake


def test_the_gittins_rule_earns_the_classical_value_at_any_entanglement():
    rng = np.random.default_rng(0)
    for size in (2, 2, 2, 5):
        problem = cases.ordinary(rng, size, alpha=rng.random())
        result, classical = pb.evaluate(problem, "gittins"), problem.replace({"entanglement": 1})
        assert abs(result.value - pb.solve(classical).value) <= result.error < 3e-3 * problem.stake


def test_a_policy_that_never_learns_earns_its_expected_payoff_less_its_costs():
    problem = cases.problem(
        cases.risky(0.6, 10, good=2, bad=0.5), cases.risky(0.5, 15, good=0, bad=1, attention_cost=2)
    )

    def watch_in_vain(beliefs):
        return pb.Action({"A": 1}, {"B": 0.5}), math.inf

    result = pb.evaluate(problem, watch_in_vain)
    assert abs(result.value - (slow.mean(problem.project("A"), 0.6) - 1)) <= result.error < 1e-4


def test_sampling_does_not_overlook_a_long_shot():
    problem = cases.problem(
        cases.risky(1e-7, 5e7, good=1, bad=1),
        cases.risky(0.5, 10, good=2, bad=2),
        cases.risky(0.6, 8, good=1, bad=1),
        r=0.3,
    )
    solution = pb.solve(problem)
    result = pb.evaluate(problem, solution)
    assert result.confidence == 0.9999
    assert abs(result.value - solution.value) <= result.error < 2e-3 * problem.stake


def test_sampling_allows_for_a_long_shot_that_can_never_be_run():
    rows = [cases.risky(0.5, reward, good=1, bad=1) for reward in (10, 9, 8)]
    result = pb.evaluate(
        cases.problem(cases.risky(1e-8, 1e9, good=0, bad=1, needs_proof=True), *rows), "myopic"
    )
    assert abs(result.value - pb.solve(cases.problem(*rows)).value) <= result.error < 0.05


def test_sampling_allows_for_a_near_certainty_that_is_wrongly_given_up():
    rows = (
        cases.risky(0.999997, 10, good=145, bad=9.6),
        cases.risky(0.74, 10, good=0, bad=18),
        cases.risky(0.48, 10, good=0, bad=221, bad_reward=-3.3),
    )
    problem = cases.problem(*rows, r=1.76, alpha=1)
    result = pb.evaluate(problem, "gittins")
    assert abs(result.value - pb.solve(problem).value) <= result.error


def test_a_rule_does_not_chatter_where_free_attention_drags_a_leader_down():
    rows = [cases.risky(0.566, 11.3, good=0.74, bad=0)] * 2 + [
        cases.risky(0.384, 9.95, good=0.208, bad=0.151),
        cases.risky(0.539, 10, good=0.124, bad=0, bad_reward=-3.29),
    ]
    problem = cases.problem(*rows, r=0.87, alpha=0.783)
    solution = pb.solve(problem, tol=1e-2)
    result = pb.evaluate(problem, solution, paths=2**15)
    assert abs(result.value - solution.value) <= result.error + solution.error


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((pb.Action({"A": 1}, {"B": 1}), 1), "entanglement ties 0.5"),
        ((pb.Action({"A": 0.5}, {"A": 1}), 1), "must sum to 1"),
        ((pb.Action({"A": 1}, {"A": 1, "B": 1}), 1), "at most 1"),
        ((pb.Action({"B": 1}, {"B": 1}), 1), "needs proof"),
        ((pb.Action({"a": 1}, {}), 1), "Did you mean 'A'"),
        ((pb.Action({"A": 1}, {"A": 1}), 0), "hold is 0"),
        ((pb.Action("A", "A"), 1), "Give a dict"),
        (pb.Action({"A": 1}, {"A": 1}), r"Return \(Action"),
    ],
)
def test_an_infeasible_action_is_refused(answer, message):
    problem = cases.problem(
        cases.risky(0.6, 10, good=2, bad=0.5),
        cases.risky(0.5, 15, good=3, bad=1, needs_proof=True),
        alpha=0.5,
    )
    with pytest.raises(pb.InputError, match=message):
        pb.evaluate(problem, lambda beliefs: answer)


@pytest.mark.parametrize("after_news_only", [False, True])
def test_a_policy_may_follow_the_clock_under_the_classic_terms(after_news_only):
    projects = [
        pb.Project.safe("L", reward=10),
        pb.Project("H", prior=0.5, reward=15, good_rate=1, bad_rate=1),
    ]

    def late(beliefs):
        if after_news_only and 0 < beliefs["H"] < 1:
            return pb.Action({"L": 1}, {"H": 1}), math.inf
        if beliefs.time < 1 - 1e-9:
            return pb.Action({"L": 1}, {}), 1 - beliefs.time
        return pb.Action({"H": 1}, {}), math.inf

    # H, which is worth 2.5 less, is run from time 1, or from its verdict if that comes later.
    discounted = math.exp(-1) - after_news_only * math.exp(-2) / 2
    found = pb.evaluate(pb.Problem(projects, discount_rate=1), late)
    assert abs(found.value - (10 - 2.5 * discounted)) <= found.error < 0.2
