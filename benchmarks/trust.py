"""Audit seeded extreme problems of one to four projects."""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from common import audit, cases

import poisson_bandits as pb


def draw(seed: int, case: int, sizes: list[int]) -> pb.Problem:
    return cases.extreme(np.random.default_rng([seed, case]), sizes[case % len(sizes)])


def check(job: tuple[int, int, list[int]]) -> tuple[dict[str, float], float]:
    began = time.process_time()
    try:
        shares = audit(draw(*job))
    except Exception as error:
        shares = {f"raised {error!r}": np.inf}
    return shares, time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 2, 3, 4])
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    jobs = [(options.seed, case, options.sizes) for case in range(options.cases)]
    worst, slowest, failures = {}, 0.0, 0
    with ProcessPoolExecutor(options.workers) as pool:
        for job, (shares, seconds) in zip(jobs, pool.map(check, jobs, chunksize=8), strict=True):
            failed = {name: share for name, share in shares.items() if not share <= 1}
            if failed:
                failures += 1
                print(f"Case {job[1]}: {failed}", flush=True)
            slowest = max(slowest, seconds)
            worst |= {name: max(worst.get(name, 0.0), share) for name, share in shares.items()}
    print(f"{options.cases} problems, {failures} failed; the slowest audit took {slowest:.1f} s")
    for name, share in worst.items():
        print(f"  {name:28} worst {share:.3f} of its limit")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
