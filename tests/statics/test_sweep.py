import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.statics.sweep import SweepWarning

PROBLEM = pb.load("example:entangled")
OVER = {"entanglement": [0, 0.3, 0.6, 1], "H.prior": [0.2, 0.5, 2, 0.7]}


def test_each_cell_is_what_solve_gives():
    names = ["value", "error", "method", "run", "investigate", "switch_time", "switch_time_error"]
    data = pb.sweep(PROBLEM, {"H.prior": [0.3, 0.5], "entanglement": [0, 0.5, 1]}, outputs=names)
    assert data.value.dims == ("H.prior", "entanglement")
    for level in (0, 0.5, 1):
        cell = data.sel({"H.prior": 0.5, "entanglement": level})
        solution = pb.solve(PROBLEM.replace({"entanglement": level}))
        plan = solution.plan
        expected = [solution.value, solution.error, solution.method, *plan[0].run]
        expected += [*plan[0].investigate, plan.switch_time]
        assert [cell[name].item() for name in names[:-1]] == expected
    assert np.isfinite(data.switch_time_error).all()


def test_linked_keys_equal_a_builder():
    def build(rate):
        return PROBLEM.replace({"H.good_rate": rate, "H.bad_rate": rate})

    linked = pb.sweep(PROBLEM, {("H.good_rate", "H.bad_rate"): [1, 2]})
    built = pb.sweep(build, {"rate": iter([1, 2])}, outputs=lambda s: {"twice": 2 * s.value})
    assert linked.value.dims == ("H.good_rate=H.bad_rate",)
    assert built.twice.values.tolist() == (2 * linked.value.values).tolist()


def test_a_builder_may_be_annotated_with_names_that_are_not_imported():
    def build(level: Share):  # noqa: F821
        return PROBLEM.replace({"entanglement": level})

    assert pb.sweep(build, {"level": [PROBLEM.entanglement]}).value == pb.solve(PROBLEM).value


def test_a_failure_loses_no_other_cell():
    def outputs(solution):
        return {"inverse": 1 / solution.problem.entanglement, "method": solution.method}

    with pytest.warns(SweepWarning, match="7 of 16 cells failed.*entanglement=0.0, H.prior=0.2"):
        data = pb.sweep(PROBLEM, OVER, outputs=outputs)
    assert data.failure.values[0, 0].startswith("ZeroDivisionError")
    assert "prior is 2" in data.failure.values[1, 2]
    assert (np.isnan(data.inverse) == (data.failure != "")).all()
    assert ((data.method == "") == (data.failure != "")).all()


def test_options_are_passed_and_swept():
    data = pb.sweep(PROBLEM, {"tol": [1e-3, 1e-6]}, method="lattice")
    assert data.error[1] < 1e-6 * PROBLEM.stake < data.error[0]


def test_games():
    team, agency = pb.load("example:team"), pb.load("example:agency")
    data = pb.sweep(team, {"agents": [1, 4], "entanglement": [0.8]}, solver=pb.solve_team)
    assert data.gap.values[:, 0].tolist() == [0, pb.solve_team(team, agents=4).gap]
    over = {"observer_rewards.H": [0.5, 1.5, 9]}
    data = pb.sweep(agency, over, solver=pb.solve_agency, observer_rewards={"L": 1})
    assert data.regime.values.tolist() == ["stop_at_cutoff", "full_exploration", "blocking"]


@pytest.mark.parametrize(
    ("over", "options", "message"),
    [
        ({}, {}, "Give values by key"),
        ({"entanglment": [0]}, {}, "Did you mean 'entanglement'"),
        ({"X.prior": [0]}, {}, "Unknown project 'X'"),
        ({"H.priors": [0]}, {}, "Did you mean 'prior'"),
        ({"H.prior": 0.5}, {}, "flat list"),
        ({"H.prior": []}, {}, "flat list"),
        ({"H.prior": [True, "a"]}, {}, "Every cell.*prior is True"),
        ({"H.prior": [0], ("H.prior", "L.prior"): [0]}, {}, "swept twice"),
        ({"H.prior": range(10**12)}, {}, "limit"),
        ({"H.prior": np.zeros(10**4), "L.prior": np.zeros(10**4)}, {}, "limit"),
        ({"H.prior": [0]}, {"outputs": "valeu"}, "Did you mean 'value'"),
        ({"H.prior": [0]}, {"toll": 1}, "Did you mean 'tol'"),
        ({"H.prior": [0]}, {"tol": -1.0}, "tol is -1"),
        ({"agents": [2]}, {"solver": pb.solve_team}, "Every cell.*both uncertain"),
    ],
)
def test_bad_input(over, options, message):
    with pytest.raises(pb.InputError, match=message):
        pb.sweep(PROBLEM, over, **options)


def test_progress_can_stop_it():
    seen, built = [], []

    def build(level):
        built.append(level)
        return PROBLEM

    def stop(fraction):
        raise KeyboardInterrupt

    pb.sweep(build, {"level": range(16)}, progress=seen.append)
    assert seen == sorted(seen) and 0 < seen[0] < seen[-1] == 1
    with pytest.raises(KeyboardInterrupt):
        pb.sweep(build, {"level": range(40_000)}, progress=stop)
    assert len(built) < 20_000


def test_a_lost_batch_is_marked():
    class Faulty(ThreadPoolExecutor):
        calls = 0

        def submit(self, *arguments):
            self.calls += 1
            return super().submit(int, "x") if self.calls == 2 else super().submit(*arguments)

    with Faulty() as pool, pytest.warns(SweepWarning, match="The executor lost it"):
        data = pb.sweep(
            PROBLEM, {"H.prior": [0.3, 0.4, 0.5, 0.6, 0.7]}, executor=pool, batch_size=2
        )
    assert pool.calls == 3
    assert np.isnan(data.value).values.tolist() == [False, False, True, True, False]


@pytest.mark.filterwarnings("ignore::poisson_bandits.statics.sweep.SweepWarning")
def test_process_pool():
    expected = pb.sweep(PROBLEM, OVER)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert pb.sweep(PROBLEM, OVER, executor=pool).identical(expected)
        with pytest.raises(pb.InputError, match="pickle"):
            pb.sweep(PROBLEM, OVER, executor=pool, outputs=lambda solution: solution.value)


@pytest.mark.filterwarnings("ignore::poisson_bandits.statics.sweep.SweepWarning")
def test_dask_cluster():
    from distributed import Client, LocalCluster

    options = {"outputs": lambda solution: {"value": solution.value, "method": solution.method}}
    expected = pb.sweep(PROBLEM, OVER, **options)
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    quiet = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with LocalCluster(n_workers=2, **local, **quiet) as cluster, Client(cluster) as client:
        found = pb.sweep(PROBLEM, OVER, executor=client.get_executor(), **options)
    assert found.identical(expected)
