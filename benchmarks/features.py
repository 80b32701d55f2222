"""Time each public function and subcommand on a usual and a large input from a fresh seed."""

import argparse
import io
import os
import secrets
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from common import cases, duration, seconds

import poisson_bandits as pb
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.solvers.lattice.sizes import node_counts, state_count
from poisson_bandits.solvers.lattice.tables import lattice_value

Job = Callable[[], object]


def fresh(problem: pb.Problem) -> pb.Problem:
    """A copy that has none of its working cached."""
    return problem.replace({})


def drifting(rng: np.random.Generator, size: int) -> pb.Problem:
    """An ordinary problem that needs the lattice, with no balanced news to make it easy."""
    return cases.ordinary(rng, size, alpha=rng.uniform(0.05, 0.95), kind=rng.integers(4))


def solves(rng: np.random.Generator) -> None:
    print(
        "| Median (worst) | Problems | `solve` | then `plan` | then `bounds()` |\n"
        + "|---" * 5
        + "|"
    )
    families = {
        "one safe": (50, lambda: cases.ordinary(rng, 1, safe=True)),
        "two risky, the paper's case": (50, lambda: paper_case(rng)),
        **{
            f"lattice, {size} projects": (count, partial(lattice_case, rng, size))
            for size, count in [(2, 50), (3, 30), (4, 20), (5, 15), (6, 15)]
        },
        "20 balanced projects": (3, lambda: cases.ordinary(rng, 20, kind=4, alpha=0.5)),
        "50 projects at entanglement 1": (5, lambda: cases.ordinary(rng, 50, alpha=1)),
    }
    for title, (count, make) in families.items():
        rows = []
        for problem in [make() for _ in range(count + 1)]:
            solve = seconds(
                partial(lambda copies: pb.solve(copies.pop()), [fresh(problem) for _ in range(20)])
            )
            solution = pb.solve(problem)
            rows.append(
                [
                    solve,
                    seconds(partial(getattr, solution, "plan"), 1e-9),
                    seconds(solution.bounds, 1e-9),
                ]
            )
        cells = [f"{duration(np.median(c))} ({duration(c.max())})" for c in np.array(rows[1:]).T]
        print(f"| {title} | {count} | {' | '.join(cells)} |", flush=True)


def paper_case(rng: np.random.Generator) -> pb.Problem:
    problem = cases.ordinary(rng, 2, alpha=0, kind=rng.integers(5))
    return problem.replace({"A.bad_reward": 0, "B.bad_reward": 0})


def lattice_case(rng: np.random.Generator, size: int) -> pb.Problem:
    return cases.ordinary(rng, size, alpha=rng.random())


def kernel(rng: np.random.Generator) -> None:
    print(
        "\n| Projects | Nodes an axis | ns a state and project | Speed-up on two cores |\n"
        + "|---" * 4
        + "|"
    )
    for size, resolution in [(2, 1000), (3, 300), (4, 70), (5, 30), (6, 17)]:
        contest = Contest(drifting(rng, size))
        nodes = node_counts(contest, resolution)
        one, two = (seconds(partial(lattice_value, contest, nodes, (), n), 1.5) for n in (1, 2))
        each = 1e9 * one / state_count(nodes) / len(nodes)
        print(f"| {size} | {resolution} | {each:.2f} | {one / two:.2f} |", flush=True)


def drawn(plot: Callable[..., object], result: object) -> Job:
    return lambda: plot(result).savefig(io.BytesIO(), format="png")


def functions(rng: np.random.Generator, folder: Path) -> Iterator[tuple[str, str, Job, str, Job]]:
    """A name, then a usual input and a large one, each with its description."""
    two, five, fifteen = (drifting(rng, size) for size in (2, 5, 15))
    safe, game = (
        cases.ordinary(rng, 1, safe=True),
        cases.ordinary(rng, 1, safe=True, alpha=0, kind=0),
    )
    game = game.replace({"B.bad_reward": 0})
    solved = {len(p.projects): pb.solve(p) for p in (two, five, fifteen)}

    def scaled(name, unit, size, job):
        return (
            name,
            f"{size:,} {unit}",
            partial(job, size),
            f"{10 * size:,}",
            partial(job, 10 * size),
        )

    def sized(name, job, small=two, large=five):
        sizes = [f"{len(problem.projects)} projects" for problem in (small, large)]
        return name, sizes[0], partial(job, small), sizes[1], partial(job, large)

    def grid(problem, cells):
        priors = np.linspace(0.01, 0.99, cells // 100)
        return pb.sweep(problem, {"entanglement": np.linspace(0.01, 0.99, 100), "B.prior": priors})

    for count in (20, 200):
        many = cases.ordinary(rng, count)
        (folder / f"{count}.toml").write_text(pb.to_toml(many), encoding="utf-8")
        rows = [f"{p.name},{p.prior},{p.reward},{p.good_rate},{p.bad_rate}" for p in many.projects]
        header = "name,prior,reward,good_rate,bad_rate"
        (folder / f"{count}.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    for size, solution in solved.items():
        (folder / f"{size}.toml").write_text(pb.to_toml(solution.problem), encoding="utf-8")
    (folder / "game.toml").write_text(pb.to_toml(game), encoding="utf-8")

    yield scaled("load (TOML)", "projects", 20, lambda n: pb.load(folder / f"{n}.toml"))
    yield scaled(
        "load (CSV), from_rows",
        "projects",
        20,
        lambda n: pb.load(folder / f"{n}.csv", discount_rate=1),
    )
    yield sized("to_toml", pb.to_toml, large=many)
    yield (
        "cutoff, gittins_index",
        "cutoff",
        partial(pb.cutoff, safe),
        "index",
        partial(pb.gittins_index, safe.projects[1], discount_rate=1),
    )
    yield sized("solve (approximate)", pb.solve, fifteen, drifting(rng, 150))
    yield sized("evaluate (uniform)", lambda problem: pb.evaluate(problem, "uniform"))
    yield scaled(
        "simulate, two projects", "paths", 10**6, lambda n: pb.simulate(two, solved[2], paths=n)
    )
    yield scaled(
        "simulate, five projects", "paths", 10**5, lambda n: pb.simulate(five, solved[5], paths=n)
    )
    yield sized("compare", pb.compare)
    yield sized("disentanglement", pb.disentanglement)
    yield scaled("sweep, one safe", "cells", 10**6, partial(grid, safe))
    yield scaled("sweep, lattice", "cells", 1000, partial(grid, two))
    hard = pb.load("example:entangled").replace({"H.name": "B"})
    yield scaled("sweep, example:entangled", "cells", 1000, partial(grid, hard))
    yield (
        "policy_map",
        "500 x 500",
        partial(pb.policy_map, two),
        "1,580 x 1,580",
        partial(pb.policy_map, two, size=1580),
    )
    yield sized(
        "best_entanglement",
        lambda p: pb.best_entanglement(p, lambda a: 0.4 * (1 - a) ** 2),
        large=drifting(rng, 3),
    )
    yield scaled(
        "find_counterexample",
        "cases",
        100,
        lambda n: pb.find_counterexample(
            lambda s: len(s.plan) < 13, two, {"*.prior": (0.1, 0.9)}, cases=n
        ),
    )
    yield scaled(
        "solve_team",
        "agents",
        10**5,
        lambda n: pb.solve_team(game.replace({"entanglement": 0.5}), agents=n),
    )
    yield (
        "solve_agency, examples",
        "agency",
        partial(pb.solve_agency, game, observer_rewards={"A": 3, "B": 1}),
        "examples",
        pb.examples,
    )
    yield sized("advise", lambda p: str(pb.advise(p)))
    yield sized("sensitivity", pb.sensitivity, five, fifteen)
    yield sized("report", pb.report)
    yield (
        "plot_plan",
        "2 projects",
        drawn(pb.plot_plan, solved[2]),
        "15 projects",
        drawn(pb.plot_plan, solved[15]),
    )
    history = pb.simulate(five, solved[5], paths=1, histories=1).histories[0]
    yield (
        "plot_history, plot_sensitivity",
        "history",
        drawn(pb.plot_history, history),
        "tornado",
        drawn(pb.plot_sensitivity, pb.sensitivity(two)),
    )
    yield (
        "plot_policy_map, plot_sweep",
        "map",
        drawn(pb.plot_policy_map, pb.policy_map(two)),
        "a million cells",
        drawn(pb.plot_sweep, grid(safe, 10**6)),
    )
    team, agency = (
        pb.solve_team(game, agents=4),
        pb.solve_agency(game, observer_rewards={"A": 3, "B": 1}),
    )
    yield (
        "plot_team, plot_agency",
        "team",
        drawn(pb.plot_team, team),
        "agency",
        drawn(pb.plot_agency, agency),
    )


def measured(job: Job) -> str:
    """The time, and the most memory allocated, from a first run that also warms the job up."""
    job()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{duration(seconds(job, 0.5))}, {peak / 1e6:.0f} MB"


COMMANDS = [
    ("--help", "examples"),
    ("new template.csv", "new template.xlsx"),
    ("solve 2.toml", "solve 15.toml"),
    ("solve 2.toml --json", "solve 5.toml --json"),
    ("simulate 2.toml", "simulate 5.toml --paths 1000000"),
    ("compare 2.toml", "compare 5.toml"),
    ("sweep 2.toml --over A.prior=0.01:0.99:100", "sweep 2.toml --over A.prior=0.01:0.99:1000"),
    ("map 2.toml --size 100 --csv map.csv", "map 2.toml --size 316 --csv map.csv"),
    (
        "entanglement 2.toml --cost 0=0.5 --cost 1=0",
        "entanglement game.toml --cost 0=0.5 --cost 1=0",
    ),
    ("plot plan 2.toml -o plan.png", "plot map 2.toml -o map.pdf"),
    ("team game.toml --agents 4", "agency game.toml --observer A=3 --observer B=1"),
    ("sensitivity 2.toml", "sensitivity 5.toml"),
    ("report 2.toml -o report.html", "report 5.toml -o report.html"),
    ("reproduce --out paper", "app --help"),
]


# A child inherits its parent's peak memory, so a small process stands in between.
LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(line: str, folder: Path, **variables: str) -> str:
    """The wall time and the peak resident memory of a new process."""
    for template in folder.glob("template.*"):
        template.unlink()
    arguments = [
        sys.executable,
        "-c",
        LAUNCHER,
        sys.executable,
        "-m",
        "poisson_bandits",
        *line.split(),
    ]
    output = subprocess.check_output(arguments, cwd=folder, env=os.environ | variables)
    elapsed, kilobytes = map(float, output.split())
    return f"`{line}`: {duration(elapsed)}, {kilobytes / 1e3:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    seed = parser.parse_args().seed
    print(f"Seed {seed}\n")
    solves(np.random.default_rng([seed, 0]))
    kernel(np.random.default_rng([seed, 1]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("\n| Function | Usual input | Large or other input |\n|---|---|---|")
        for title, usual, first, large, second in functions(
            np.random.default_rng([seed, 2]), folder
        ):
            print(
                f"| {title} | {usual}: {measured(first)} | {large}: {measured(second)} |",
                flush=True,
            )
        print("\n| Command | Large or other input |\n|---|---|")
        for pair in COMMANDS:
            print(f"| {' | '.join(command(line, folder) for line in pair)} |", flush=True)
        cold = [
            command(line, folder, NUMBA_CACHE_DIR=str(folder / f"empty{k}"))
            for k, line in enumerate(["solve example:giving", "reproduce --out paper"])
        ]
        print(f"| First run of {cold[0]} | First run of {cold[1]} |")


if __name__ == "__main__":
    main()
