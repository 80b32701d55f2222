"""Rules, maps, sweeps and searches for random news under the wider terms."""

import numpy as np
import pytest

import poisson_bandits as pb

PAIR = pb.Problem(
    [
        pb.Project("A", prior=0.6, reward=10, good_rate=2, bad_rate=0.5),
        pb.Project("B", prior=0.5, reward=15, good_rate=3, bad_rate=1),
    ],
    discount_rate=1,
    entanglement=0.5,
)
STICKY = PAIR.replace({"*.launch_cost": 1, "A.running": True})


@pytest.mark.parametrize("rule", ["gittins", "myopic", "uniform"])
def test_a_rule_is_the_classic_one_where_the_new_term_hardly_matters(rule):
    classic, wider = (pb.evaluate(p, rule) for p in (PAIR, PAIR.replace({"A.B.correlation": 1e-9})))
    assert abs(wider.value - classic.value) <= wider.error + classic.error < 0.01 * PAIR.stake


def test_the_myopic_rule_is_the_function_that_it_says():
    problem = STICKY.replace({"A.expires": 2, "A.B.correlation": 0.4, "B.prior": 0.4})

    def myopic(beliefs):
        scores = {"A": 10 * beliefs["A"] * (beliefs.time < 1.999), "B": 15 * beliefs["B"]}
        scores["A"] -= ("A" not in beliefs.running) / -np.expm1(min(beliefs.time - 2, -1e-9))
        scores["B"] -= "B" not in beliefs.running
        run = max(scores, key=scores.get)
        settled = all(belief in (0, 1) for belief in beliefs.values()) and beliefs.time >= 2
        return pb.Action({run: 1}, {run: 1}), np.inf if settled or beliefs.time > 5 else 0.02

    built_in, own = (pb.simulate(problem, rule, paths=150).mean for rule in ("myopic", myopic))
    assert built_in == pytest.approx(own, abs=0.05)


def test_compare_has_the_rules_that_apply_and_none_beats_the_optimum():
    weak = pb.Problem(
        [PAIR.projects[0].replace(false_good_rate=0.2), pb.Project.safe("S", reward=5)],
        discount_rate=3,
    )
    for problem, rules in (
        (STICKY, ["gittins", "myopic", "uniform"]),
        (weak, ["myopic", "uniform"]),
    ):
        best, *others = (result := pb.compare(problem)).policies.values()
        assert [*result.policies] == ["optimal", *rules]
        assert all(other.value - other.error <= best.value + best.error for other in others)
        assert result.disentanglement.value > 0


def test_each_incumbent_has_a_map_that_solving_confirms():
    grid = pb.policy_map(STICKY, size=20)
    assert [*grid.incumbents] == ["A", "B"] and grid.running == "A"
    for name, own in grid.incumbents.items():
        assert (own.run[grid.inertia] == name).all()
        for i, j in np.random.default_rng(0).integers(0, 20, (5, 2)):
            changes = {"A.prior": own.priors[i], "B.prior": own.priors[j]}
            solution = pb.solve(STICKY.after(running=[name]).replace(changes))
            assert abs(solution.value - own.value[i, j]) <= own.error + solution.error
            move = (own.run[i, j],), (own.investigate[i, j],)
            assert own.tied[i, j] or solution.plan.first_move == move
    assert 0.1 < grid.inertia.mean() < 0.5
    assert [ax.get_title() for ax in pb.plot_policy_map(grid).axes] == [
        f"While running {name}" for name in "AB"
    ]
    assert "If running B" in str(grid) and "inertia" in grid.to_xarray()


def test_a_map_with_correlation_covers_the_beliefs_that_news_leads_to():
    problem = PAIR.replace({"A.B.correlation": 0.5})
    grid = pb.policy_map(problem, size=100).to_xarray()
    for explored in ({}, {"A": 0.5, "B": 0.2}, {"B": 1.0}):
        left = problem.after(explored=explored)
        value = grid.value.interp({f"{p.name}.prior": p.prior for p in left.projects})
        assert float(value) == pytest.approx(pb.solve(left).value, abs=2e-3)
    with pytest.raises(pb.InputError, match="rule out"):
        pb.policy_map(PAIR.replace({"A.prior": 0.5, "A.B.correlation": -1}))


def test_a_sweep_over_a_new_term_matches_solving_each_cell():
    costs = [0, 0.5, 2]
    swept = pb.sweep(PAIR, {"B.launch_cost": costs}).value.values
    expected = [pb.solve(PAIR.replace({"B.launch_cost": cost})).value for cost in costs]
    assert swept == pytest.approx(expected, abs=1e-4)
    assert swept[0] > swept[1] > swept[2]


def test_a_search_draws_again_where_no_problem_has_the_parameters():
    ranges = {"A.prior": (0.05, 0.3), "A.B.correlation": (-1, 1)}
    assert pb.find_counterexample(lambda s: s.value > 0, PAIR, ranges, cases=10).passed == 10
    with pytest.raises(pb.InputError, match="false_good_rate"):
        pb.find_counterexample(bool, PAIR, {"A.false_good_rate": (3, 4)})
