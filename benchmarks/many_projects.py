"""The method ``approximate`` by size: its gap, its loss where the optimum is known, time, memory.

    python benchmarks/many_projects.py SEED [--kind classic|costly|dated|news] [--problems 20]

Gaps and losses are shares of the stake. The classic problems are the tests' ordinary ones, without
those of entanglement 1, which the method ``gittins`` solves exactly at any size. The dated and news
problems have three study slots, and each of the wider terms with a chance of 30%.
"""

import argparse
import itertools
import math
import multiprocessing
import resource
import sys
import time
from collections.abc import Iterator

import numpy as np
from common import cases, dated, news

import poisson_bandits as pb
from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.evaluation.value import policy_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.gain_rule import GainRule
from poisson_bandits.policies.index_rule import IndexRule

TERMS = {
    "dated": ("launch", "expires", "horizon", "correlated", "pilots"),
    "news": ("launch", "expires", "horizon", "correlated", "inconclusive"),
}
KNOWN = {"classic": [4, 5, 6], "costly": [4, 5, 6], "dated": [7, 8], "news": [3]}
SIZES = {"dated": [15, 40], "news": [15, 40]}
PADDING = 6


def drawn(rng: np.random.Generator, kind: str, size: int, run_slots: float | None) -> pb.Problem:
    """With no run slots given, any slots, and dated studies that may cost three times as much."""
    if kind not in TERMS:
        alpha = rng.choice([0, rng.random(), rng.random()])
        return cases.ordinary(rng, size, alpha=alpha, terms=kind == "costly")
    terms = [term for term in TERMS[kind] if rng.random() < 0.3]
    slots = {
        "run_slots": run_slots or rng.choice([1, 2, 4, math.inf]),
        "study_slots": 3 if run_slots else rng.integers(1, 4),
    }
    if kind == "news":
        return news.portfolio(rng, size, terms, **slots)
    problem = dated.portfolio(rng, size, terms, 1 if run_slots else rng.choice([1, 3]), **slots)
    return problem if run_slots or rng.random() < 0.7 else dated.padded(rng, problem, PADDING)


def problems(seed: int, kind: str, size: int, slots: float | None = None) -> Iterator[pb.Problem]:
    rng = np.random.default_rng([seed, size])
    return (p for _ in itertools.count() if (p := drawn(rng, kind, size, slots)).stake)


def losses(seed: int, kind: str, count: int, size: int) -> str:
    rows = []
    for problem in problems(seed, kind, size):
        if (best := pb.solve(problem)).method == "approximate":
            continue
        found = pb.solve(problem, method="approximate")
        lower, upper = found.bounds()
        achieved = pb.evaluate(problem, found, seed=seed + 1, paths=2**16).value
        alone = GainRule(Dynamics(problem)) if kind in TERMS else IndexRule(Contest(problem))
        rule = policy_value(alone, seed=seed + 1, paths=2**16).value
        inside = lower <= best.value + best.error and best.value - best.error <= upper
        closed = upper - lower < 1e-6 * problem.stake
        rows.append([*((best.value - np.array([achieved, rule])) / problem.stake), inside, closed])
        if len(rows) == count:
            break
    policy, rule_alone, contained, exact = np.transpose(rows)
    return (
        f"{size:8}{policy.mean():11.2%}{policy.max():8.2%}{rule_alone.mean():12.2%}"
        f"{rule_alone.max():8.2%}{contained.sum():14.0f} of {count}{exact.sum():14.0f}"
    )


def is_beaten(solution: pb.Solution) -> bool:
    """Whether never learning, the usual rule or the shortlist's exact plan proves better."""
    problem, working, earned = solution.problem, solution.working, solution.earned
    others = [problem.never_learning, working.assured]
    if "studies" in problem.terms:
        usual = pb.evaluate(problem, "usual", paths=2**11, progress=False)
        others.append(usual.value - usual.error)
    return max(others) > earned.value + earned.error + problem.yardsticks.rounding


def gaps(seed: int, kind: str, count: int, size: int, slots: float) -> str:
    pb.solve(next(problems(seed, kind, 12, slots)), method="approximate")  # loads the kernels
    rows = []
    for problem in itertools.islice(problems(seed, kind, size, slots), count):
        began, problem = (time.perf_counter(), time.process_time()), problem.replace({})
        solution = pb.solve(problem, method="approximate", progress=False)
        seconds = time.perf_counter() - began[0], time.process_time() - began[1]
        lower, upper = solution.bounds()
        rows.append([(upper - lower) / problem.stake, *seconds, is_beaten(solution)])
    gap, wall, cpu, beaten = np.transpose(rows)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    megabytes /= 1024 if sys.platform == "darwin" else 1
    return (
        f"{size:8}{slots:11g}{np.median(gap):12.2%}{gap.max():8.2%}{np.median(wall):16.1f}"
        f"{wall.max():7.1f}{np.median(cpu):15.1f}{cpu.max():7.1f}{megabytes:9.0f}{beaten.sum():8.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("seed", type=int)
    parser.add_argument("--kind", choices=KNOWN, default="classic")
    parser.add_argument("--problems", type=int, default=20, help="how many for each row")
    parser.add_argument("--known", type=int, nargs="*", metavar="SIZE")
    parser.add_argument("--sizes", type=int, nargs="*")
    parser.add_argument("--run-slots", type=float, nargs="*", default=[math.inf, 4, 1])
    options = parser.parse_args()
    kind, settings = options.kind, (options.seed, options.kind, options.problems)
    known = KNOWN[kind] if options.known is None else options.known
    sizes = SIZES.get(kind, [7, 10, 15, 25, 50, 200]) if options.sizes is None else options.sizes
    # Each row has a process of its own, so that the peak of memory is its own.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print("Projects  Mean loss   Worst  Rule alone   Worst   Optimum in bounds  Bounds meet")
        for size in known:
            print(pool.apply(losses, (*settings, size)), flush=True)
        print(
            "Projects  Run slots  Median gap   Worst  Median seconds  Worst  Median of CPU  Worst  "
            "Peak MB  Beaten"
        )
        for slots, size in itertools.product(options.run_slots if kind in TERMS else [1], sizes):
            print(pool.apply(gaps, (*settings, size, slots)), flush=True)


if __name__ == "__main__":
    main()
