"""Time the lattice under the wider terms: beside QuantEcon, and through ``solve`` for each term."""

import argparse
import functools
import secrets
import time

import baselines
import common
import numpy as np
from common import cases, duration, geometric_mean, news

import poisson_bandits as pb
from poisson_bandits.solvers.lattice.general.frame import Frame
from poisson_bandits.solvers.lattice.general.tables import Blueprint, Tables

TOL = 1e-4
seconds = functools.partial(common.seconds, clock=time.process_time)
LADDER = (4, 6, 8, 12, 16, 22, 32, 46, 64, 90, 128, 182, 256, 362)


def pair(rng: np.random.Generator, term: str) -> pb.Problem:
    """Two projects whose beliefs both drift, and nothing else."""
    problem = cases.ordinary(rng, 2, alpha=rng.random(), kind=rng.integers(4))
    if term == "correlated":
        return news.correlated(rng, problem)
    costs = {f"{name}.launch_cost": cases.log_uniform(rng, 0.1, 3) for name in problem.names}
    return problem.replace(costs | {f"{problem.names[0]}.running": True})


def on_their_chain(problem: pb.Problem, n: int) -> float:
    blueprint = Blueprint(Frame(problem, varied=problem.names))
    steps = -3 * np.log1p(-np.arange(n)[::-1] / n)
    given = {
        a: steps
        * abs(p.good_rate - p.bad_rate)
        / (problem.discount_rate + max(p.good_rate, p.bad_rate))
        for a, p in enumerate(blueprint.frame.projects)
    }
    return Tables(blueprint, n, second_order=False, given=given).value


def same_chain(problem: pb.Problem, n: int) -> tuple[float, float]:
    theirs = functools.partial(baselines.quantecon, problem, n, TOL * problem.stake / 2)
    assert abs(theirs() - on_their_chain(problem, n)) < TOL * problem.stake, problem
    return seconds(lambda: on_their_chain(problem, n)), seconds(theirs)


def same_error(problem: pb.Problem, tol: float = TOL) -> tuple[float, float]:
    """QuantEcon gets the first grid that is accurate, as is the next, or else the finest."""
    truth, accuracy = pb.solve(problem, tol=tol / 4).value, tol * problem.stake
    accurate = [
        abs(2 * on_their_chain(problem, n) - on_their_chain(problem, n // 2) - truth) <= accuracy
        for n in LADDER
    ]
    n = next((n for k, n in enumerate(LADDER) if all(accurate[k : k + 2])), LADDER[-1])
    theirs = seconds(lambda: baselines.extrapolated(baselines.quantecon, problem, n, accuracy / 2))
    return solving(problem, tol), theirs


def solving(problem: pb.Problem, tol: float | None = None) -> float:
    return seconds(lambda: pb.solve(problem.replace({}), tol=tol, threads=1))


def patient(problem: pb.Problem) -> pb.Problem:
    fastest = max(max(p.good_rate, p.bad_rate) for p in problem.projects)
    return problem.replace({"discount_rate": fastest / 1000})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--cases", type=int, default=12)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    same_error(pair(rng, "correlated"))  # compile everything first

    print(f"Seed {options.seed}\n\n| Term | Race | Here | QuantEcon | Ratio |\n{'|---' * 5}|")
    races = {f"The same chain, {n} nodes": functools.partial(same_chain, n=n) for n in (64, 256)}
    for tol in (1e-4, 1e-6):
        races[f"The same error, {tol:.0e}"] = functools.partial(same_error, tol=tol)
    for term in ("launch", "correlated"):
        problems = [pair(rng, term) for _ in range(options.cases)]
        for title, race in races.items():
            ours, theirs = map(geometric_mean, np.array([*map(race, problems)]).T)
            print(
                f"| {term} | {title} | {duration(ours)} | {duration(theirs)} "
                f"| {theirs / ours:.0f}x |"
            )

    print(f"\n| Term | Projects | Median | Slowest |\n{'|---' * 4}|")
    rows = [(term, term, 2, lambda problem: problem) for term in news.TERMS]
    rows += [
        ("inconclusive", "inconclusive", 1, rows[0][3]),
        ("patient", "inconclusive", 2, patient),
    ]
    for title, term, size, changed in rows:
        times = [solving(changed(news.drawn(rng, size, term))) for _ in range(3 * options.cases)]
        print(
            f"| {title} | {size} | {duration(np.median(times))} | {duration(max(times))} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
