"""Fitting: how often the intervals cover, agreement with slower fits, and time."""

import argparse
import secrets
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import duration, seconds
from lifelines import ExponentialFitter, MixtureCureFitter
from past_studies import dated, highest, log_likelihood, random_news

import poisson_bandits as pb

KEYS = ("prior", "good_rate", "bad_rate")
DROP = 1.3527717  # half the 90% point of chi-squared
# Studies, prior, good rate, bad rate, and when a study is stopped.
DESIGNS = [
    (3000, 0.15, 0.5, 0, 2),
    (300, 0.15, 0.5, 0, 2),
    (100, 0.4, 1, 0, (0, 8)),
    (500, 0.4, 1, 0.4, 2),
    (100, 0.4, 1, 0.4, (0, 6)),
    (20, 0.4, 1, 0.4, (0, 6)),
]


def covers(owner: object, key: str, truth: float) -> bool:
    low, high = getattr(owner, f"{key}_interval")
    return bool(low <= truth <= high)


def coverage(rng: np.random.Generator, tables: int) -> None:
    print("| Design | Prior | Good rate | Bad rate | Inseparable | Dated | Misfit |")
    for design in DESIGNS:
        fits = [pb.fit(random_news(rng, *design)) for _ in range(tables)]
        truths = list(zip(KEYS, design[1:4], strict=True))
        found = [
            [*(covers(fit, *truth) for truth in truths), not fit.separable, fit.dated, fit.misfit]
            for fit in fits
        ]
        print(f"| {design} |", *(f"{share:.1%} |" for share in np.mean(found, axis=0)), flush=True)
    print("\n| Two stages of | Pass chance | Duration | Chance of passing both |")
    for size in (30, 300):
        found = []
        for _ in range(tables):
            first = dated(rng, size, 0.4, 2, 1, 6, stage="1")
            fit = pb.fit(first + dated(rng, size, 0.7, 3, 3, 12, stage="2"))
            stage = fit.stages[0]
            truths = [(stage, "pass_chance", 0.4), (stage, "duration", 1.4), (fit, "prior", 0.28)]
            found.append([covers(*truth) for truth in truths])
        print(f"| {size} |", *(f"{share:.1%} |" for share in np.mean(found, axis=0)), flush=True)


def agreement(rng: np.random.Generator, tables: int) -> None:
    gaps = []
    for _ in range(tables // 20):
        studies = pd.DataFrame(random_news(rng, 1000, rng.uniform(0.1, 0.8), 0.5, 0, (0, 10)))
        ours = pb.fit(studies)
        peer = MixtureCureFitter(ExponentialFitter()).fit(studies.duration, studies.verdict != "")
        gaps.append([ours.prior / (1 - peer.cured_fraction_), ours.good_rate * peer.lambda_])
    worst = abs(np.log(gaps)).max(initial=0)
    print(f"\nLargest relative gap to lifelines in {len(gaps)}: {worst:.1e}")
    missed = []
    for _ in range(tables // 2):
        rates = np.exp(rng.uniform(-2, 1.5, 2)) * (rng.random(2) > 0.15)
        stop = rng.uniform(0.3, 5) * np.array([rng.integers(2), 1])
        studies = random_news(rng, int(2 ** rng.uniform(1, 8)), rng.random(), *rates, stop)
        if (fit := pb.fit(studies)).rates:
            top = log_likelihood(studies, *fit.rates)
            ends = [(key, end) for key in KEYS for end in getattr(fit, f"{key}_interval")]
            inner = [{key: end} for key, end in ends if end not in (0, 1, np.inf)]
            gains = [highest(studies, **held) - top + DROP for held in inner]
            missed.append(max(highest(studies) - top, *gains))
    print(f"Most log-likelihood that a grid search gains in {len(missed)}: {max(missed):.1e}")


def timing(rng: np.random.Generator) -> None:
    print("\n| Table | Python | Command |")
    plain = pd.DataFrame(random_news(rng, 100_000, 0.4, 1, 0.4, (0, 6)))
    typed = plain.duration.map("{:.5f} years".format)
    staged = [row for k in "123" for row in dated(rng, 33_334, 0.5, 2, 1, 9, stage=k)]
    tables = {
        "100 studies": plain[:100],
        "100,000, no two durations alike": plain,
        "100,000, with units and 10 groups": plain.assign(duration=typed, group=plain.index % 10),
        "100,000 in 3 stages": pd.DataFrame(staged),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "past.csv")
        command = [sys.executable, "-m", "poisson_bandits", "fit", path]
        for name, table in tables.items():
            table.to_csv(path, index=False)
            run = partial(subprocess.run, command, check=True, capture_output=True)
            times = [duration(seconds(job, 4)) for job in (partial(pb.fit, path), run)]
            print(f"| {name} | {times[0]} | {times[1]} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--tables", type=int, default=1000, help="for each design")
    options = parser.parse_args()
    print(f"Seed {options.seed}\n")
    rng = np.random.default_rng(options.seed)
    coverage(rng, options.tables)
    agreement(rng, options.tables)
    timing(rng)


if __name__ == "__main__":
    main()
