"""Problems for tests and benchmarks: reference values, and seeded random draws."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

import poisson_bandits as pb

KEYS = ("prior", "reward", "good_rate", "bad_rate", "bad_reward", "attention_cost", "needs_proof")
UNNAMED = "?"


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


def safe(reward, name=None):
    """A known payoff. ``problem`` names those that have no name."""
    return pb.Project.safe(name or UNNAMED, reward=reward)


def risky(prior, reward, *, good, bad, name=None, **terms):
    """A project with those rates of good and of bad news."""
    return pb.Project(
        name or UNNAMED, prior=prior, reward=reward, good_rate=good, bad_rate=bad, **terms
    )


def problem(*projects, r=1.0, alpha=0.0, **terms):
    """A problem of those projects, named A, B and so on in their order."""
    named = [
        p.replace(name=chr(65 + z) if z < 26 else f"P{z}") if p.name == UNNAMED else p
        for z, p in enumerate(projects)
    ]
    return pb.Problem(named, discount_rate=r, entanglement=alpha, **terms)


def _drawn(rows, **settings):
    fields = (dict(zip(KEYS, row, strict=False)) for row in rows)
    return problem(*(pb.Project(UNNAMED, **given) for given in fields), **settings)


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
    return _drawn(rows, r=rng.choice([0.1, 0.3, 1]), alpha=alpha)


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
    return _drawn(rows, r=log_uniform(rng, 1 / spread, spread), alpha=alpha)


def analysts(rng, size):
    """Round figures as a spreadsheet has them, with costs, proof, losses and entanglement."""
    costly, times = rng.random() < 0.6, [0.25, 0.5, 1, 2, 3, 5, 10]
    projects = [safe(float(rng.choice([0, 40, 60, 100])), "Now")] * (rng.random() < 0.7)
    for z in range(size - len(projects)):
        prior = round(float(rng.integers(1, 19)) / 20, 2)
        good, bad = 1 / rng.choice(times, 2)
        good, bad = [(good, 0), (0, bad), (good, bad), (good, bad), (good, good)][rng.integers(5)]
        projects.append(
            pb.Project(
                chr(65 + z),
                prior=prior,
                reward=round(rng.uniform(60, 130) / prior**0.7, -1),
                bad_reward=float(rng.choice([0, 0, 10, -30, -100])),
                good_rate=good,
                bad_rate=bad,
                attention_cost=float(rng.choice([0, 5, 10, 20, 50, 100, 200])) * costly,
                needs_proof=bool(projects and good and rng.random() < 0.2),
            )
        )
    return pb.Problem(
        projects,
        discount_rate=float(np.log1p(rng.choice([0.03, 0.05, 0.08, 0.1, 0.2]))),
        entanglement=float(rng.choice([0, 0, 0, 0.1, 0.3, 0.5, 0.8, 1])),
        time_unit="year",
    )


def costly(rng, size):
    """Many options whose studies cost from a tenth to twice the payoffs, which are about 100."""
    drawn = analysts(rng, size)
    costs = {
        f"{p.name}.attention_cost": log_uniform(rng, 10, 200) for p in drawn.projects if p.uncertain
    }
    return drawn.replace(costs | {"entanglement": float(rng.choice([0, 0, 0.3, 0.5]))})
