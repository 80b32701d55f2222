import math
import tracemalloc

import cases
import pytest

import poisson_bandits as pb

REFERENCES = cases.references("safe", "two", "terms", "three", "four", "five")[::6]


@pytest.mark.parametrize("reference", REFERENCES, ids=lambda reference: reference.group)
def test_the_mean_agrees_with_the_reference_value(reference):
    result = pb.simulate(reference.problem, paths=100_000, seed=1)
    assert abs(result.mean - reference.value) <= 4 * result.stderr + reference.uncertainty
    assert sum(result.endings.values()) == pytest.approx(1) == sum(result.run_switches.values())


def test_endings_and_switches_match_a_case_worked_by_hand():
    # Run the risky arm until good news, or until its belief falls from 3/4 to the cutoff 1/3.
    result = pb.simulate(
        cases.problem(cases.safe(1), cases.risky(0.75, 2, good=1, bad=0), alpha=1), paths=400_000
    )
    found = 0.75 * (1 - 1 / 6)
    assert result.endings == pytest.approx({"A": 1 - found, "B": found}, abs=0.004)
    assert result.run_switches == pytest.approx({0: found, 1: 1 - found}, abs=0.004)
    assert result.ends_on_best == pytest.approx(found + 0.25, abs=0.004)
    assert result.quantiles[0.5] == pytest.approx(2)
    assert result.quantiles[0.05] == pytest.approx(1 / 6)
    assert result.std == pytest.approx(result.stderr * math.sqrt(400_000))


@pytest.mark.parametrize("name", ["entangled", "sliding", "giving-six"])
def test_a_disentangled_agent_ends_on_the_best_project(name):
    assert pb.simulate(pb.load(f"example:{name}"), paths=5000).ends_on_best > 0.999


def test_a_seed_gives_the_same_result_on_any_number_of_threads():
    problem = cases.references("three")[0].problem
    one, three = (pb.simulate(problem, paths=70_001, seed=5, threads=n) for n in (1, 3))
    assert one == three
    assert one.mean != pb.simulate(problem, paths=70_001, seed=6).mean


@pytest.mark.parametrize("name", ["sliding", "giving-six"])
def test_histories_are_the_paths_that_were_counted(name):
    problem = pb.load(f"example:{name}")
    result = pb.simulate(problem, paths=25, seed=2, histories=25)
    assert sum(history.payoff for history in result.histories) / 25 == pytest.approx(result.mean)
    for history in result.histories:
        assert [row["time"] for row in history.table()] == sorted(e.time for e in history.events)
        for event in history.events:
            assert history.beliefs(event.time) == pytest.approx(event.beliefs)
            if event.news:
                project, verdict = event.news
                assert history.good[project] == (verdict == "good") == event.beliefs[project]


def test_a_users_policy_is_simulated_and_evaluated_alike():
    problem = pb.load("example:entangled")

    def loyal(beliefs):
        run = "H" if beliefs["H"] > 0.3 else "L"
        return pb.Action({run: 1}, {run: 1}), 0.5

    result = pb.simulate(problem, loyal, paths=4000)
    assert abs(result.mean - pb.evaluate(problem, loyal).value) <= 4 * result.stderr


def test_memory_does_not_grow_with_the_paths():
    problem = pb.load("example:twins")

    def peak(paths):
        tracemalloc.start()
        pb.simulate(problem, paths=paths, threads=1)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(10)
    assert peak(2_000_000) < 1.2 * peak(200_000)


@pytest.mark.parametrize(
    "options", [{"paths": 0}, {"paths": 10**23}, {"seed": -1}, {"paths": 3, "histories": 4}]
)
def test_bad_counts_are_refused(options):
    with pytest.raises(pb.InputError, match=next(iter(options))):
        pb.simulate(pb.load("example:twins"), **options)
