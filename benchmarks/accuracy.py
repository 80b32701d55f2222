"""How the lattice's error, plan and switch times compare with the truth on seeded problems.

The truth is a solve with a tenth of the tolerance, give or take its own error. For two projects,
the exactly integrated value of that solve's plan is a second check, which is no lattice value.
"""

import argparse
import secrets
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from common import cases

import poisson_bandits as pb

TOLERANCES = {2: 1e-5, 3: 1e-4, 4: 1e-3, 5: 1e-3}


def draw(rng: np.random.Generator, size: int, case: int) -> pb.Problem:
    """In turn: ordinary; with costs and proof; and good news at high entanglement, which slides."""
    if case % 3 == 2:
        return cases.ordinary(rng, size, alpha=rng.uniform(0.4, 1), kind=rng.choice([0, 2]))
    return cases.ordinary(rng, size, terms=case % 3 == 1)


def measure(job: tuple[int, int, int]) -> tuple[float, ...]:
    _, size, case = job
    problem = draw(np.random.default_rng(job), size, case)
    solution = pb.solve(problem, method="lattice", threads=1)
    try:
        fine = pb.solve(problem, tol=TOLERANCES[size] / 10, threads=1)
    except pb.ToleranceError:
        return (np.nan,) * 5
    stake, plan = problem.stake or 1.0, solution.plan
    miss, loss = abs(solution.value - fine.value) - fine.error, np.nan
    if size == 2:
        achieved = pb.evaluate(problem, fine)
        miss = max(miss, achieved.value - achieved.error - solution.value)
        loss = (max(fine.value, achieved.value) - pb.evaluate(problem, solution).value) / stake
    switches = covered = 0
    if [(p.run, p.investigate) for p in plan] == [(p.run, p.investigate) for p in fine.plan]:
        for ours, theirs in zip(plan[:-1], fine.plan, strict=False):
            switches += 1
            covered += abs(ours.end - theirs.end) <= ours.end_error
    return miss / max(solution.error, 1e-12 * stake), loss, len(plan), switches, covered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--cases", type=int, nargs=4, default=[6000, 450, 150, 12])
    options = parser.parse_args()
    print(f"Seed {options.seed}\n")
    print(
        "| Projects | Problems | True error above `error` | Worst true error / `error` "
        "| Worst plan loss / stake | Most phases | Switches within `end_error` |\n"
        + "|---" * 7
        + "|"
    )
    with ProcessPoolExecutor() as pool:
        for size, count in zip(TOLERANCES, options.cases, strict=True):
            jobs = [(options.seed, size, case) for case in range(count)]
            rows = np.array([*pool.map(measure, jobs, chunksize=4)])
            ratios, losses, phases, switches, covered = rows[~np.isnan(rows[:, 0])].T
            loss = f"{losses.max():.1e}" if size == 2 else "not measured"
            print(
                f"| {size} | {len(ratios)} | {(ratios > 1).sum()} | {ratios.max():.2f} | {loss} "
                f"| {phases.max():.0f} | {covered.sum():.0f} of {switches.sum():.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
