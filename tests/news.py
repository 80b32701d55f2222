"""Problems with random news and the wider terms: reference values, and seeded random draws."""

import contextlib
import itertools
import json
import math
from pathlib import Path

import cases
import numpy as np

import poisson_bandits as pb

TERMS = ("launch", "correlated", "horizon", "expires", "slots", "inconclusive", "mixed")


def references():
    """Extrapolated lattices from an independent prototype, and other models' closed forms."""
    for entry in json.loads(Path(__file__).with_name("reference_news.json").read_text()):
        group, *figures = map(entry.pop, ("group", "npv", "uncertainty", "npv_stake"))
        problem = pb.Problem([pb.Project(**given) for given in entry.pop("projects")], **entry)
        yield cases.Reference(group, problem, *(x / problem.annuity for x in figures))


def drawn(rng, size, *terms, awkward=False):
    """A problem of everyday scale with that many projects with random news, and those terms.

    If ``awkward``, it is also given proof, costs, twins, extreme correlations, patience and so on.
    """

    def sometimes(chance):
        return rng.random() < chance

    alpha = 0 if "mixed" in terms else None
    with_safe = size == 1 or sometimes(0.5)
    base = cases.ordinary(rng, size, alpha=alpha, safe=with_safe, terms=awkward and sometimes(0.5))
    rows = [{key: getattr(p, key) for key in cases.KEYS} for p in base.projects]
    risky = rows[-size:]
    rate, settings = base.discount_rate, {"alpha": base.entanglement}
    if awkward and sometimes(0.3):
        rate = cases.log_uniform(rng, 1e-3, 10)
    pace = 1 / max(rate, 0.3)
    for row in risky:
        if sometimes(0.3):
            row["attention_cost"] = rng.uniform(0, 1)
        if "slots" in terms:
            row["bad_reward"] = -rng.uniform(2, 12)
        if "inconclusive" in terms:
            for kind in ("good", "bad"):
                share = rng.uniform(0.05, 0.5)
                if awkward:
                    share = rng.choice([0, 1e-3, share, rng.uniform(0.5, 0.95)])
                row[f"false_{kind}_rate"] = share * row[f"{kind}_rate"]
    if awkward and size > 1 and sometimes(0.15):
        risky[-1].update(risky[-2])
    if "mixed" in terms:
        rows += [
            _dated(rng, awkward and not k and sometimes(0.3)) for k in range(rng.integers(1, 3))
        ]
    if "horizon" in terms:
        settings["horizon"] = cases.log_uniform(rng, *((0.1, 100) if awkward else (1, 8)))
        rate *= sometimes(0.6)
    if "expires" in terms:
        for z in rng.permutation(len(rows))[: rng.integers(1, len(rows) + 1)]:
            rows[z]["expires"] = pace * cases.log_uniform(
                rng, *((0.05, 10) if awkward else (0.5, 3))
            )
    if "slots" in terms:
        settings["run_slots"] = rng.choice([1, 2, 2, 3, math.inf])
        if "mixed" not in terms:
            settings["study_slots"] = rng.choice(
                [1, 2, math.inf][int(settings["run_slots"] == 1) :]
            )
    if "launch" in terms:
        for row in rows:
            cost = pace * cases.log_uniform(rng, *((1e-3, 5) if awkward else (0.05, 2)))
            row["launch_cost"] = cost * sometimes(0.6 if awkward else 0.95)
        if runnable := [row for row in rows if not row["needs_proof"] and sometimes(0.7)]:
            runnable[rng.integers(len(runnable))]["running"] = True
    problem = cases.problem(*(pb.Project(cases.UNNAMED, **row) for row in rows), r=rate, **settings)
    return correlated(rng, problem, awkward) if "correlated" in terms else problem


def any_terms(rng, size, awkward=True):
    """The same with two or three terms, drawn among those that can go together."""
    while True:
        terms = set(rng.choice(TERMS, rng.integers(2, 4), replace=False))
        if "mixed" not in terms or terms.isdisjoint({"horizon", "expires"}):
            return drawn(rng, size, *terms, awkward=awkward)


def _dated(rng, under_way):
    prior = rng.uniform(0.2, 0.7)
    studies = [
        pb.Study(
            rng.uniform(0.3, 3),
            cost=rng.uniform(0, 1.5),
            pass_if_good=rng.choice([1, rng.uniform(0.7, 1)]),
            pass_if_bad=rng.choice([0, rng.uniform(0, 0.4), rng.uniform(0, 0.4)]),
            elapsed=0.25 if under_way and not stage else None,
        )
        for stage in range(rng.integers(1, 4))
    ]
    return {
        "prior": prior,
        "reward": rng.uniform(5, 10) / prior**0.7,
        "bad_reward": -rng.uniform(0, 6),
        "needs_proof": rng.random() < 0.5,
        "studies": studies,
    }


def correlated(rng, problem, awkward=False):
    uncertain = [p for p in problem.projects if p.uncertain]
    for a, b in itertools.combinations(uncertain, 2):
        against, along = (
            a.prior * b.prior / (a.doubt * b.doubt),
            a.prior * b.doubt / (a.doubt * b.prior),
        )
        edges = -np.sqrt(min(against, 1 / against)), np.sqrt(min(along, 1 / along))
        share = 1 if awkward and len(uncertain) == 2 and rng.random() < 0.3 else 0.8 * rng.random()
        with contextlib.suppress(pb.InputError):  # the others may rule it out
            problem = problem.replace({f"{a.name}.{b.name}.correlation": share * rng.choice(edges)})
    return problem


def portfolio(rng, size, terms, **slots):
    """Many projects with the slots given, where any correlations link them in pairs."""
    own = [term for term in terms if term != "correlated"] + ["slots"] * int(slots["run_slots"] > 1)
    problem = drawn(rng, size, *own).replace(
        slots | {"entanglement": rng.choice([0, rng.random()])}
    )
    names = [p.name for p in problem.projects if p.uncertain] if "correlated" in terms else []
    pairs = zip(names[::2], names[1::2], strict=False)
    return problem.replace({"correlations": {pair: rng.uniform(-0.1, 0.13) for pair in pairs}})
