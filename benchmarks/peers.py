"""Time the value and the plan beside general solvers and an expert's sweep, in one run.

Times are the least CPU time of one thread, so that a busy machine matters little.
"""

import argparse
import importlib.util
import secrets
import time
from collections.abc import Callable

import baselines
import numpy as np
from common import cases, duration, geometric_mean, seconds

import poisson_bandits as pb
from poisson_bandits.model.text import figure

TOLERANCES = {2: 1e-5, 3: 1e-4}
# Problems on which several general solvers are known to agree.
PAIR = cases.risky(0.6, 10, good=2, bad=0.5), cases.risky(0.5, 15, good=3, bad=1)
NAMED = {
    "`example:entangled`": cases.problem(*PAIR, alpha=0.5),
    "Two bad-news projects": cases.problem(
        cases.risky(0.7, 10, good=0.5, bad=4), cases.risky(0.4, 15, good=0.3, bad=2), alpha=0.3
    ),
}
OURS = ["Value", "With plan", "With reactions"]


def cpu(job: Callable[[], object]) -> float:
    return seconds(job, clock=time.thread_time)


def race(problem: pb.Problem, rivals: list[str]) -> list[float] | None:
    """The rivals' grid, our times, and theirs. None if the rivals' chain would be too large."""
    tol = TOLERANCES[len(problem.projects)]
    accuracy, truth = tol * problem.stake, pb.solve(problem, tol=tol / 4).value
    n = baselines.coarsest(problem, truth, accuracy)
    if n is None:
        return None
    settings = {"discount_rate": problem.discount_rate, "entanglement": problem.entanglement}

    def solve() -> pb.Solution:
        return pb.solve(pb.Problem(problem.projects, **settings), threads=1)

    row = [n, cpu(solve), cpu(lambda: solve().plan), cpu(lambda: solve().plan.reactions)]
    for rival in rivals:
        values = []

        def run(rival: str = rival, values: list[float] = values) -> None:
            values.append(
                baselines.extrapolated(getattr(baselines, rival), problem, n, accuracy / 2)
            )

        row.append(cpu(run))
        assert abs(values[0] - truth) < 2 * accuracy, (rival, problem)
    return row


def report(title: str, rows: np.ndarray) -> None:
    """Each rival's time, and its ratio to ours for the value and for the plan."""
    value, plan, reactions, *rivals = map(geometric_mean, rows.T[1:])
    cells = [duration(ours) for ours in (value, plan, reactions)] + [
        f"{duration(theirs)}: {figure(theirs / value, 2)}x, {figure(theirs / plan, 2)}x"
        for theirs in rivals
    ]
    print(f"| {title} | {len(rows)} | {' | '.join(cells)} |", flush=True)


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
    theirs = cpu(lambda: stepped(step, paths))
    ours = cpu(lambda: pb.simulate(problem, solution, paths=paths, threads=1))
    print(f"\n{paths:,} paths: {duration(ours)}; in NumPy steps of {step:.2g}, {duration(theirs)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--cases", type=int, default=40)
    options = parser.parse_args()
    rivals = ["expert", *filter(importlib.util.find_spec, ["quantecon", "mdpsolver"])]
    three = cases.problem(*PAIR, cases.risky(0.3, 20, good=4, bad=0.5), alpha=0.5)
    for problem in (*NAMED.values(), three):  # compile everything first
        pb.solve(problem).to_dict()
        for rival in rivals:
            getattr(baselines, rival)(problem, 4, 1e-3)

    print(f"Seed {options.seed}. Geometric means; each rival against the value, and the plan.\n")
    columns = ["Problems", "Count", *OURS, *rivals]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for size in TOLERANCES:
        rng = np.random.default_rng([options.seed, size])
        drawn = [cases.ordinary(rng, size, alpha=rng.random()) for _ in range(options.cases)]
        rows = np.array([row for problem in drawn if (row := race(problem, rivals))])
        report(f"{size} projects, all", rows)
        report(f"{size} projects, rivals need over 16 nodes", rows[rows[:, 0] > 16])
    for title, problem in NAMED.items():
        if row := race(problem, rivals):
            report(title, np.array([row]))
    simulation()


if __name__ == "__main__":
    main()
