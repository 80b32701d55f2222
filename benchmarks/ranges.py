"""Time 1,000 draws from the ranges of five-option problems, and a two-way map, on one thread."""

import functools
import time
from collections.abc import Callable

import numpy as np
from common import dated, duration

import poisson_bandits as pb
from poisson_bandits.advice.inputs import inputs
from poisson_bandits.advice.uncertainty import uncertainty

PAYOFFS = {"prior", "reward", "cost"}
TIMES = {"duration", "good_time", "bad_time"}


def trials(rng: np.random.Generator) -> pb.Problem:
    projects = [
        pb.Project(
            f"P{z}",
            prior=rng.uniform(0.15, 0.4),
            reward=rng.uniform(250, 700),
            needs_proof=True,
            launch_cost=rng.uniform(30, 120),
            expires=int(rng.integers(9, 16)),
            studies=[
                pb.Study(int(rng.integers(3, 6)), cost=120, pass_if_good=0.8, pass_if_bad=0.1)
            ],
        )
        for z in range(5)
    ]
    return pb.Problem(projects, discount_rate=0.1, run_slots=5, study_slots=2)


def news(rng: np.random.Generator, launch_cost: float = 0.0) -> pb.Problem:
    projects = [
        pb.Project(
            f"P{z}",
            prior=rng.uniform(0.3, 0.6),
            reward=rng.uniform(8, 12),
            good_rate=rng.uniform(0.3, 2),
            bad_rate=rng.uniform(0.1, 1),
            attention_cost=0.3,
            launch_cost=launch_cost,
        )
        for z in range(5)
    ]
    return pb.Problem(projects, discount_rate=0.1)


def processor_time(job: Callable[[], object]) -> str:
    began = time.process_time()
    job()
    return duration(time.process_time() - began)


def main() -> None:
    rng = np.random.default_rng(5)
    stages = dated.pipeline(rng, 5)
    print("| Five options | Ranges | 1,000 draws | A map |\n|---|---|---|---|")
    for name, problem, fields in [
        ("One dated study each", trials(rng), PAYOFFS | TIMES),
        ("Three stages each", stages, PAYOFFS),
        ("The same, with ranges on the durations too", stages, PAYOFFS | TIMES),
        ("Random news", news(rng), PAYOFFS | TIMES),
        ("Random news and launch costs (shortlisted)", news(rng, 2.0), PAYOFFS | TIMES),
    ]:
        varied = [entry for entry in inputs(problem) if entry.field in fields]
        ranges = {entry.key: (entry.moved(-0.3), entry.moved(0.3)) for entry in varied}
        solution = pb.solve(problem.replace({"ranges": ranges}))
        uncertainty(solution, 50, 0, None, 1, lambda _: None)  # to compile
        jobs = (
            functools.partial(uncertainty, solution, 1000, 0, None, 1, lambda _: None),
            functools.partial(pb.two_way_map, solution, "P0.prior", "P1.reward", threads=1),
        )
        print(f"| {name} | {len(ranges)} | {' | '.join(map(processor_time, jobs))} |", flush=True)


if __name__ == "__main__":
    main()
