import itertools
import json
import math

import pytest
from cases import problem, risky, safe

import poisson_bandits as pb
from poisson_bandits.paper.methods import Schedule, best_schedule_value, investigated

SAFE = problem(safe(10), risky(0.5, 15, good=2, bad=0))
PAIR = problem(risky(0.5, 10, good=1, bad=0), risky(0.5, 15, good=2, bad=0))
PRIOR = {"B.prior": (0.05, 0.95)}


def never_returns(solution):
    order = investigated(solution.plan)
    return len(set(order)) == len(order)


def drawn(ranges, given=PAIR, **options):
    seen = []
    pb.find_counterexample(lambda s: not seen.append(s.problem), given, ranges, **options)
    return seen


def test_a_true_claim_gives_the_count():
    search = pb.find_counterexample(lambda s: s.value >= 10, SAFE, PRIOR, cases=50, seed=3)
    assert not search
    assert str(search) == "No counterexample in 50 cases (50 passed; seed 3)."


def test_a_counterexample_is_as_round_as_the_claim_allows():
    def claim(solution):
        return not 0.42 < solution.problem.project("B").prior < 0.44

    search = pb.find_counterexample(claim, SAFE, PRIOR | {"B.reward": (11, 99)})
    assert search.parameters["B.prior"] == 0.43
    assert search.parameters["B.reward"] % 10 == 0
    assert search.counterexample.problem == SAFE.replace(search.parameters)
    assert "B.prior    0.43" in str(search)
    assert json.loads(json.dumps(search.to_dict()))["counterexample"]["method"] == "one_safe"


def test_rounding_keeps_to_the_ranges_and_the_hypothesis():
    search = pb.find_counterexample(
        lambda s: False,
        SAFE,
        {"B.prior": (0.91, 0.99), "B.reward": (11, 30), "B.bad_reward": (-7, -1)},
        where=lambda p: 12.1 < p.project("B").reward < 12.3,
    )
    bad, prior, reward = search.parameters.values()
    assert (bad, prior, reward) == (round(bad), round(prior, 2), 12.2)
    assert 0.91 <= prior <= 0.99


def test_a_counterexample_is_solved_more_tightly():
    search = pb.find_counterexample(lambda s: s.value < 0, PAIR, {"entanglement": (0.2, 0.8)})
    found = search.counterexample
    assert found.error < pb.solve(found.problem).error / 5


def test_the_lattice_s_own_error_is_no_counterexample():
    def claim(solution):
        return abs(solution.value - pb.solve(solution.problem).value) < 1e-6

    search = pb.find_counterexample(claim, SAFE, {"B.prior": (0.7, 0.9)}, method="lattice", cases=9)
    assert (bool(search), search.undecided > 0) == (False, True)
    assert "too close to call" in str(search)


def test_a_tie_is_no_counterexample_about_the_plan_but_may_be_about_the_value():
    twins, ranges = problem(*[risky(0.5, 10, good=1, bad=0)] * 2), {"discount_rate": (0.5, 2)}
    search = pb.find_counterexample(lambda s: not s.plan, twins, ranges, cases=4)
    assert (search.passed, search.undecided) == (0, 4)
    assert pb.find_counterexample(lambda s: s.value < 0, twins, ranges)


def test_an_order_that_does_not_matter_is_no_counterexample():
    # Until B is run, neither verdict changes anything, so B could as well come first.
    free = problem(risky(0.9, 7.9, good=1.1, bad=0), risky(0.11, 7, good=0, bad=2), r=0.76)
    solution = pb.solve(free)
    assert best_schedule_value(free, [Schedule("B", 5)]) > solution.value - solution.error
    order = investigated(solution.plan)
    search = pb.find_counterexample(
        lambda s: investigated(s.plan) != order, free, {"entanglement": 0}, cases=1
    )
    assert (bool(search), search.undecided) == (False, 1)


def test_a_phase_worth_less_than_the_error_is_no_counterexample():
    late = problem(risky(0.5, 1, good=0, bad=5), risky(0.005, 2, good=0, bad=1))
    assert investigated(pb.solve(late, method="lattice").plan) == "AB"
    found = [
        pb.find_counterexample(
            lambda s: investigated(s.plan) == "A",
            *(late, {"entanglement": 0}),
            **{"method": "lattice", "tol": tol, "cases": 1},
        )
        for tol in (1e-2, 1e-6)
    ]
    assert [bool(search) for search in found] == [False, True]


@pytest.mark.parametrize(("rate", "returns"), [(2.6, True), (3, False)])
def test_a_share_worth_less_than_the_error_is_no_counterexample(rate, returns):
    # At a rate of 3, B's part in the last slide comes so late that it is worth under 1e-6.
    sliding = problem(risky(0.7, 15, good=rate, bad=0), risky(0.5, 13, good=3, bad=0), r=0.3)

    def claim(solution):
        return "B" not in investigated(solution.plan)[1:]

    search = pb.find_counterexample(claim, sliding, {"entanglement": 0.8}, tol=1e-4, cases=1)
    assert bool(search) == returns


def test_attention_really_returns_under_opposite_news():
    mixed = problem(risky(0.6, 20, good=1, bad=0.3), risky(0.6, 10, good=0.3, bad=3), r=0.4)
    found = pb.find_counterexample(never_returns, mixed, {"entanglement": 0}).counterexample
    others = itertools.starmap(Schedule, itertools.product("AB", (None, 10)))
    assert found.value - best_schedule_value(mixed, others) == pytest.approx(0.0248, abs=1e-4)


def test_draws_depend_on_the_seed_alone():
    ranges = {"A.prior": (0.1, 0.9), "discount_rate": {0.5, 1, 2}}
    first = drawn(ranges, cases=9)
    assert first == drawn(dict(reversed(ranges.items())), cases=9)
    assert first != drawn(ranges, cases=9, seed=1)
    assert {p.discount_rate for p in first} == {0.5, 1, 2}


def test_rates_are_drawn_on_a_log_scale_and_priors_are_not():
    seen = drawn({"B.good_rate": (0.01, 100), "B.prior": [0.001, 0.999]}, SAFE, cases=400)
    assert 170 < sum(p.project("B").good_rate < 1 for p in seen) < 230
    assert 170 < sum(p.project("B").prior < 0.5 for p in seen) < 230


def test_a_star_is_each_uncertain_project_without_its_own_range():
    three = problem(
        safe(5),
        risky(0.5, 10, good=1, bad=1),
        risky(0.5, 15, good=2, bad=2),
        risky(0.5, 20, good=2, bad=2),
    )
    [seen] = drawn({"*.prior": (0.1, 0.4), "D.prior": 0.7}, three, cases=1)
    a, b, c, d = (project.prior for project in seen.projects)
    assert (a, d) == (1, 0.7)
    assert 0.4 > max(b, c) > min(b, c)


def test_a_function_can_tie_parameters_together():
    seen = drawn(
        {"rate": (1, 2)}, lambda rate: problem(safe(1), risky(0.5, 2, good=rate, bad=rate)), cases=3
    )
    assert len({p.project("B").bad_rate for p in seen}) == 3


def test_an_error_in_the_claim_names_the_problem():
    with pytest.raises(IndexError) as caught:
        pb.find_counterexample(lambda s: s.plan[9], SAFE, PRIOR)
    assert "Problem(" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"claim": True}, "claim is True"),
        ({"claim": lambda s: None}, "claim returned None"),
        ({"claim": lambda s: s.value}, "must return true or false"),
        ({"problem": "example:twins"}, "Give a Problem"),
        ({"problem": lambda **_: None}, "returned None"),
        ({"ranges": {}}, "ranges is"),
        ({"ranges": {"B.prio": (0, 1)}}, "Did you mean 'prior'"),
        ({"ranges": {"B.prior": (0.9, 0.1)}}, "lower end first"),
        ({"ranges": {"B.prior": [0.1, 0.2, 0.3]}}, "a set such as"),
        ({"ranges": {"B.prior": (0, math.nan)}}, "is nan"),
        ({"ranges": {"B.prior": (10, 90)}}, "Give a probability"),
        ({"where": lambda p: False}, "where was false"),
        ({"where": "B"}, "where is 'B'"),
        ({"cases": 0}, "cases is 0"),
        ({"method": "latice"}, "Did you mean 'lattice'"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(pb.InputError, match=message):
        pb.find_counterexample(**{"claim": bool, "problem": SAFE, "ranges": PRIOR} | change)
