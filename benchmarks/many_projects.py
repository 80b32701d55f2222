"""The method ``approximate`` by size: its gap, its loss where the optimum is known, time, memory.

    python benchmarks/many_projects.py SEED [--problems 20] [--terms]

Gaps and losses are shares of the stake. The problems are the tests' ordinary ones, without those
of entanglement 1, which the method ``gittins`` solves exactly at any size.
"""

import argparse
import multiprocessing
import resource
import sys
import time

import numpy as np
from common import cases

import poisson_bandits as pb
from poisson_bandits.evaluation.value import policy_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.index_rule import IndexRule


def problems(seed: int, size: int, count: int, terms: bool) -> list[pb.Problem]:
    rng = np.random.default_rng([seed, size])
    return [
        cases.ordinary(rng, size, alpha=rng.choice([0, rng.random(), rng.random()]), terms=terms)
        for _ in range(count)
    ]


def losses(seed: int, size: int, count: int, terms: bool) -> str:
    rows = []
    for problem in problems(seed, size, count, terms):
        best, found = pb.solve(problem), pb.solve(problem, method="approximate")
        lower, upper = found.bounds()
        achieved = pb.evaluate(problem, found, seed=seed + 1, paths=2**16).value
        rule = policy_value(IndexRule(Contest(problem)), seed=seed + 1, paths=2**16).value
        inside = lower <= best.value + best.error and best.value - best.error <= upper
        rows.append([*((best.value - np.array([achieved, rule])) / problem.stake), inside])
    policy, rule_alone, contained = np.transpose(rows)
    return (
        f"{size:8}{policy.mean():11.2%}{policy.max():8.2%}{rule_alone.mean():12.2%}"
        f"{rule_alone.max():8.2%}{contained.sum():12.0f} of {count}"
    )


def gaps(seed: int, size: int, count: int, terms: bool) -> str:
    drawn, rows = problems(seed, size, count, terms), []
    pb.solve(drawn[0], method="approximate", tol=0.2)  # loads the kernels
    for problem in drawn:
        began = time.perf_counter(), time.process_time()
        lower, upper = pb.solve(problem, method="approximate", progress=False).bounds()
        seconds = time.perf_counter() - began[0], time.process_time() - began[1]
        rows.append([(upper - lower) / problem.stake, *seconds])
    gap, wall, cpu = np.transpose(rows)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    megabytes /= 1024 if sys.platform == "darwin" else 1
    return (
        f"{size:8}{np.median(gap):12.2%}{gap.max():8.2%}{np.median(wall):16.1f}{wall.max():7.1f}"
        f"{np.median(cpu):15.1f}{cpu.max():7.1f}{megabytes:9.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("seed", type=int)
    parser.add_argument("--problems", type=int, default=20, help="how many of each size")
    parser.add_argument("--terms", action="store_true", help="add costs and needs for proof")
    parser.add_argument("--known", type=int, nargs="*", default=[4, 5, 6], metavar="SIZE")
    parser.add_argument("--sizes", type=int, nargs="*", default=[7, 10, 15, 25, 50, 200])
    options = parser.parse_args()
    headings = (
        "Projects  Mean loss   Worst  Rule alone   Worst   Optimum in bounds",
        "Projects  Median gap   Worst  Median seconds  Worst  Median of CPU  Worst  Peak MB",
    )
    tables = zip(headings, (losses, gaps), (options.known, options.sizes), strict=True)
    # Each row has a process of its own, so that the peak of memory is its own.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for heading, row, sizes in tables:
            print(heading)
            for size in sizes:
                settings = options.seed, size, options.problems, options.terms
                print(pool.apply(row, settings), flush=True)


if __name__ == "__main__":
    main()
