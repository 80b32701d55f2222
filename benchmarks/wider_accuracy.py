"""How the lattice's error and plan compare with the truth under each of the wider terms.

The truth is extrapolated from lattices two to eight times as fine as the last that ``solve`` used.
"""

import argparse
import secrets

import numpy as np
from common import news

import poisson_bandits as pb
from poisson_bandits.evaluation.quadrature import can_integrate
from poisson_bandits.solvers.lattice.general.frame import Frame
from poisson_bandits.solvers.lattice.general.series import Series
from poisson_bandits.solvers.lattice.general.tables import Blueprint, Tables

SIZES = (1, 2, 2, 2, 3)
USUAL_WORK, MOST_WORK = 2e6, 6e7


def measure(problem: pb.Problem) -> tuple[float, float, float]:
    """The true error over the reported one, that over the tolerance, and the plan's loss."""
    solution, series = pb.solve(problem, threads=1), Series(Blueprint(Frame(problem)))
    if (
        problem.terms <= pb.model.terms.CLASSIC
        or not series.drifting
        or solution.method != "lattice"
    ):
        return np.nan, np.nan, np.nan
    used = solution.working.resolution
    share = solution.error / (series.tol * problem.stake)
    n = min(max(series.finest_within(USUAL_WORK, {}) // 2, used), 4 * used)
    if series.blueprint.work(2 * n) > MOST_WORK:
        return np.nan, share, np.nan
    fine, finer = (Tables(series.blueprint, nodes).value for nodes in (3 * n // 2, 2 * n))
    truth = finer + (finer - fine) / ((2 * n / (3 * n // 2)) ** 2 - 1)
    loss = (
        truth - pb.evaluate(problem, solution).value if can_integrate(solution.policy) else np.nan
    )
    return abs(solution.value - truth) / solution.error, share, loss / problem.stake


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--cases", type=int, default=100)
    options = parser.parse_args()
    print(
        f"Seed {options.seed}\n\n| Term | Problems | True error above `error` | Worst true error / "
        f"`error` | `error` above the default `tol` | Worst plan loss / stake |\n{'|---' * 6}|"
    )
    for k, term in enumerate([*news.TERMS, "several"]):
        rows = []
        for case in range(options.cases):
            rng, size = np.random.default_rng([options.seed, k, case]), SIZES[case % len(SIZES)]
            size, awkward = max(size, 2 * (term == "correlated")), case % 2 == 1
            problem = (
                news.drawn(rng, size, term, awkward=awkward)
                if term in news.TERMS
                else news.any_terms(rng, size, awkward)
            )
            rows.append(measure(problem))
            if rows[-1][0] > 1 or rows[-1][1] > 1:
                print(f"<!-- {term}, case {case}: {rows[-1]} -->")
        ratios, shares, losses = (column[~np.isnan(column)] for column in np.array(rows).T)
        loss = f"{losses.max():.1e}" if len(losses) else "not measured"
        print(
            f"| {term} | {len(ratios)} | {(ratios > 1).sum()} | {ratios.max(initial=0):.2f} "
            f"| {(shares > 1).sum()} | {loss} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
