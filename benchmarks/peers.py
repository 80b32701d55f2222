"""Time solve beside general solvers and an expert's sweep, on the same problems in one run."""

import argparse
import importlib.util
import secrets

import baselines
import numpy as np
from common import cases, duration, geometric_mean, seconds

import poisson_bandits as pb

TOLERANCES = {2: 1e-5, 3: 1e-4}
# Problems on which several general solvers are known to agree.
NAMED = [
    cases.problem((0.6, 10, 2, 0.5), (0.5, 15, 3, 1), alpha=0.5),
    cases.problem((0.7, 10, 0.5, 4), (0.4, 15, 0.3, 2), alpha=0.3),
    cases.problem((0.6, 10, 2, 0.5), (0.5, 15, 3, 1), (0.3, 20, 4, 0.5), alpha=0.5),
]


def race(problem: pb.Problem, rivals: list[str]) -> list[float] | None:
    """The rivals' grid, our time, and theirs. None if the rivals' chain would be too large."""
    tol = TOLERANCES[len(problem.projects)]
    accuracy, truth = tol * problem.stake, pb.solve(problem, tol=tol / 4).value
    n = baselines.coarsest(problem, truth, accuracy)
    if n is None:
        return None
    settings = {"discount_rate": problem.discount_rate, "entanglement": problem.entanglement}
    row = [n, seconds(lambda: pb.solve(pb.Problem(problem.projects, **settings), threads=1))]
    for rival in rivals:
        values = []

        def run(rival: str = rival, values: list[float] = values) -> None:
            values.append(
                baselines.extrapolated(getattr(baselines, rival), problem, n, accuracy / 2)
            )

        row.append(seconds(run))
        assert abs(values[0] - truth) < 2 * accuracy, (rival, problem)
    return row


def report(title: str, rows: np.ndarray, rivals: list[str]) -> None:
    ours = geometric_mean(rows[:, 1])
    cells = [
        f"{duration(geometric_mean(times))}, {geometric_mean(times) / ours:.3g}x"
        + (f" (faster on {(times < rows[:, 1]).sum()})" if (times < rows[:, 1]).any() else "")
        for times in rows.T[2 : 2 + len(rivals)]
    ]
    print(f"| {title} | {len(rows)} | {duration(ours)} | {' | '.join(cells)} |", flush=True)


def simulation() -> None:
    """Time stepping gets the longest step whose bias is within the standard error."""
    problem, paths = pb.load("example:two-bad-news"), 100_000
    solution = pb.solve(problem)
    rewards = np.array([project.reward for project in problem.projects])
    stderr = pb.simulate(problem, solution, paths=paths).stderr

    def stepped(step: float, paths: int) -> float:
        myopic = lambda beliefs: (beliefs * rewards).argmax(axis=1)  # noqa: E731
        return baselines.time_stepping(solution.plan, myopic, paths, step, seed=0)

    # The bias is proportional to the step, and shows clearly at a long one.
    step = 0.2 * stderr / abs(stepped(0.2, 10 * paths) - solution.value)
    theirs = seconds(lambda: stepped(step, paths))
    ours = seconds(lambda: pb.simulate(problem, solution, paths=paths, threads=1))
    print(f"\n{paths:,} paths: {duration(ours)}; in NumPy steps of {step:.2g}, {duration(theirs)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--cases", type=int, default=40)
    options = parser.parse_args()
    rivals = ["expert", *filter(importlib.util.find_spec, ["quantecon", "mdpsolver"])]
    for problem in NAMED[::2]:  # compile everything first
        pb.solve(problem)
        for rival in rivals:
            getattr(baselines, rival)(problem, 4, 1e-3)

    print(
        f"Seed {options.seed}. One core; geometric means; how many times longer each rival takes.\n"
    )
    print(f"| Problems | Count | solve | {' | '.join(rivals)} |\n{'|---' * (3 + len(rivals))}|")
    for size in TOLERANCES:
        rng = np.random.default_rng([options.seed, size])
        drawn = [cases.ordinary(rng, size, alpha=rng.random()) for _ in range(options.cases)]
        rows = np.array([row for problem in drawn if (row := race(problem, rivals))])
        report(f"{size} projects, all", rows, rivals)
        report(f"{size} projects, rivals need over 16 nodes", rows[rows[:, 0] > 16], rivals)
    for problem in NAMED:
        if row := race(problem, rivals):
            report(f"Named: value {pb.solve(problem).value:.6g}", np.array([row]), rivals)
    simulation()


if __name__ == "__main__":
    main()
