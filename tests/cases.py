"""Problems for tests and benchmarks: reference values, and seeded random draws."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

import poisson_bandits as pb

KEYS = ("prior", "reward", "good_rate", "bad_rate", "bad_reward", "attention_cost", "needs_proof")


class Reference(NamedTuple):
    group: str
    problem: pb.Problem
    value: float
    uncertainty: float
    stake: float


def references(*groups):
    """Values from an independent prototype: closed forms, and extrapolated or very fine grids.

    The first of "unequal speeds" is Whittle's integral in 25-digit arithmetic instead.
    """
    entries = json.loads(Path(__file__).with_name("reference_values.json").read_text())
    return [
        Reference(
            entry["group"],
            pb.Problem(
                [pb.Project(**project) for project in entry["projects"]],
                discount_rate=entry["discount_rate"],
                entanglement=entry["entanglement"],
            ),
            *(entry[key] for key in ("value", "uncertainty", "stake")),
        )
        for entry in entries
        if entry["group"].partition(":")[0] in groups
    ]


def problem(*rows, r=1.0, alpha=0.0):
    """Projects A, B, ... from rows of values in the order of KEYS."""
    projects = [
        pb.Project(chr(65 + z) if z < 26 else f"P{z}", **dict(zip(KEYS, row, strict=False)))
        for z, row in enumerate(rows)
    ]
    return pb.Problem(projects, discount_rate=r, entanglement=alpha)


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def rates(rng, kind, low=0.2, high=4.0):
    slow, fast = np.sort(log_uniform(rng, low, high, 2))
    pure = log_uniform(rng, low, high)
    return [(pure, 0), (0, pure), (fast, slow), (slow, fast), (pure, pure)][kind]


def ordinary(rng, size, *, alpha=None, kind=None, safe=False, terms=False):
    """A problem of everyday scale. ``kind``: pure good, pure bad, good, bad, balanced as 0 to 4."""
    mixed = kind is None and rng.random() < 0.4
    kind = rng.integers(5) if kind is None else kind
    with_losses = rng.random() < 0.25
    rows = [(1, rng.uniform(3, 8))] if safe or terms else []
    for _ in range(size):
        prior = rng.uniform(0.1, 0.85)
        rows.append(
            (
                prior,
                rng.uniform(5, 10) / prior**0.7,
                *rates(rng, rng.integers(5) if mixed else kind),
                rng.uniform(-4, 3) * with_losses,
                rng.uniform(0, 4) * (terms and rng.random() < 0.6),
                terms and rng.random() < 0.4,
            )
        )
    alpha = rng.choice([0, 1, rng.random(), rng.random()]) if alpha is None else alpha
    return problem(*rows, r=rng.choice([0.1, 0.3, 1]), alpha=alpha)


def extreme(rng, size):
    """Rates from 1e-4 to 1e4, priors to within 1e-9 of 0 and 1, exact ties, and all the terms."""
    spread = rng.choice([10, 1e4])
    terms = rng.random() < 0.25
    rows = [(1, rng.uniform(1, 8))] if terms or size == 1 or rng.random() < 0.2 else []
    for _ in range(size):
        edge = log_uniform(rng, 1e-9, 0.1)
        prior = rng.choice([rng.uniform(0.05, 0.95), edge, 1 - edge, 0.5], p=[0.5, 0.2, 0.2, 0.1])
        reward = rng.choice([10, rng.uniform(5, 20), rng.uniform(5, 10) / prior])
        row = (
            prior,
            reward,
            *rates(rng, rng.integers(5), 1 / spread, spread),
            rng.choice([0, 0, rng.uniform(-4, 3)]),
            log_uniform(rng, 0.01, 100) * (terms and rng.random() < 0.6),
            terms and rng.random() < 0.4,
        )
        rows.append(rows[-1] if rows and rows[-1][0] < 1 and rng.random() < 0.15 else row)
    alpha = rng.choice([0, 1, rng.random(), rng.random(), 1e-6, 1 - 1e-6])
    return problem(*rows, r=log_uniform(rng, 1 / spread, spread), alpha=alpha)
