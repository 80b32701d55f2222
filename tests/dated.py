"""Problems with dated studies, and a slow, plain solver that shares no code with the package."""

import contextlib
import functools
import itertools
import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np

import poisson_bandits as pb

FEATURES = ("launch", "expires", "horizon", "correlated", "parallel", "portfolio", "pilots")


def references():
    """Pairs of a problem and its entry, from two separate solvers that agree to 1e-13."""
    entries = json.loads(Path(__file__).with_name("reference_dated.json").read_text())
    return [
        (pb.Problem([pb.Project(**p) for p in entry["projects"]], **entry["settings"]), entry)
        for entry in entries
    ]


def staged(name, reward, *stages, **terms):
    """A project that must pass each stage, given as (duration, cost, chance of passing)."""
    chances = [chance for _, _, chance in stages]
    studies = [
        pb.Study(
            duration,
            cost=cost,
            pass_if_bad=chance * (1 - math.prod(chances[k + 1 :])) / (1 - math.prod(chances[k:])),
        )
        for k, (duration, cost, chance) in enumerate(stages)
    ]
    return pb.Project(
        name, prior=math.prod(chances), reward=reward, needs_proof=True, studies=studies, **terms
    )


def pipeline(rng, size, study_slots=2):
    """Three-stage projects that can all run."""
    projects = [
        staged(
            f"P{z}",
            rng.uniform(250, 350),
            *(
                (
                    int(rng.integers(1, longest + 1)),
                    rng.uniform(0.7, 1.3) * cost,
                    rng.uniform(*chance),
                )
                for longest, cost, chance in [
                    (1, 10, (0.3, 0.45)),
                    (2, 85, (0.5, 0.6)),
                    (3, 200, (0.8, 0.9)),
                ]
            ),
        )
        for z in range(size)
    ]
    return pb.Problem(projects, discount_rate=0.095, run_slots=math.inf, study_slots=study_slots)


def imperfect(rng, name, longest=3):
    prior, study = rng.uniform(0.15, 0.7), {"cost": rng.uniform(0.2, 2.5)}
    study |= {"pass_if_good": rng.uniform(0.75, 0.95), "pass_if_bad": rng.uniform(0.03, 0.2)}
    return pb.Project(
        name,
        prior=prior,
        reward=rng.uniform(6, 10) / prior**0.7,
        bad_reward=rng.uniform(-8, 0),
        studies=[pb.Study(int(rng.integers(1, longest + 1)), **study)],
    )


def singles(rng, size, **settings):
    """One imperfect study each, beside a known payoff."""
    projects = [imperfect(rng, f"P{z}") for z in range(size)]
    return pb.Problem([pb.Project.safe("Now", reward=4), *projects], discount_rate=0.08, **settings)


def drawn(rng, size, features=None):
    """Any mix of the terms, with staged, imperfect and repeated studies."""
    features = [name for name in FEATURES if rng.random() < 0.35] if features is None else features
    projects = [pb.Project.safe("Now", reward=rng.uniform(-2, 6))]
    for z in range(size):
        name, kind = chr(65 + z % 26) + "I" * (z // 26), rng.integers(4)
        project = imperfect(rng, name)
        if kind == 0:
            stages = [
                (rng.integers(1, 5) / 2, rng.uniform(0, 4), rng.uniform(0.4, 0.9)) for _ in "12"
            ]
            project = staged(name, rng.uniform(12, 25), *stages)
        elif kind == 1:
            project = project.replace(needs_proof=True)
        elif kind == 2:
            project = project.replace(
                studies=[*project.studies, pb.Study(0.5, cost=rng.uniform(0, 6))]
            )
        if "pilots" in features and not project.needs_proof and rng.random() < 0.6:
            project = project.replace(
                studies=[s.replace(pilot=True) for s in project.studies[:1]]
                + list(project.studies[1:])
            )
        projects.append(project)
    if "launch" in features:
        projects = [
            p.replace(launch_cost=rng.uniform(0, 15) * (rng.random() < 0.8)) for p in projects
        ]
        projects[0] = projects[0].replace(running=bool(rng.random() < 0.7))
    if "expires" in features:
        projects = [
            p.replace(expires=int(rng.integers(2, 10))) if rng.random() < 0.5 else p
            for p in projects
        ]
    horizon = int(rng.integers(4, 14)) if "horizon" in features else math.inf
    pairs = itertools.pairwise(p.name for p in projects[1:]) if "correlated" in features else ()
    return pb.Problem(
        projects,
        discount_rate=rng.choice([0.05, 0.15, 0.3 * (horizon == math.inf)]),
        horizon=horizon,
        run_slots=rng.choice([2, math.inf]) if "portfolio" in features else 1,
        study_slots=rng.choice([2, math.inf]) if "parallel" in features else 1,
        correlations={pair: rng.uniform(-0.15, 0.25) for pair in pairs},
    )


def joint_prior(problem):
    """The chance of each combination of types, by proportional fitting from independence."""
    types = np.array(list(itertools.product([0, 1], repeat=len(problem.projects))))
    priors = np.array([p.prior for p in problem.projects])
    chances = np.where(types, priors, 1 - priors).prod(axis=1)
    for _ in range(300):
        for pair, value in problem.correlations.items():
            a, b = map(problem.names.index, pair)
            p, q = priors[[a, b]]
            shift = value * math.sqrt(p * (1 - p) * q * (1 - q))
            wanted = np.outer([1 - p, p], [1 - q, q]).ravel() + shift * np.array([1, -1, -1, 1])
            cells = 2 * types[:, a] + types[:, b]
            chances = chances * (wanted / np.bincount(cells, chances, 4))[cells]
    return types, chances


def slow_npv(problem):
    """The best of every set to run and every set to study, in every state. Nothing is pruned."""
    projects, rate, everyone = problem.projects, problem.discount_rate, range(len(problem.projects))
    types, prior = joint_prior(problem)

    def exact(time):
        return time if time == math.inf else Fraction(time)

    horizon, expiries = exact(problem.horizon), [exact(p.expires) for p in projects]
    leads = {
        sum(exact(study.duration) for study in p.studies[first:stop])
        for p in projects
        for first, stop in itertools.combinations(range(len(p.studies) + 1), 2)
    }
    dates = {end - lead for end in expiries if end < horizon for lead in leads | {0}}

    @functools.cache
    def masses(results):
        found = prior.copy()
        for z, own in enumerate(results):
            for study, passed in zip(projects[z].studies, own, strict=False):
                chance = np.where(types[:, z], study.pass_if_good, study.pass_if_bad)
                found *= chance if passed else 1 - chance
        return found

    def subsets(members):
        return (
            set(some)
            for k in range(len(members) + 1)
            for some in itertools.combinations(members, k)
        )

    @functools.cache
    def value(results, left, running, now):
        mass = masses(results)
        good = mass @ types / mass.sum()
        proved = [
            len(r) == len(p.studies) and all(r) and (p.studies or p.prior == 1)
            for r, p in zip(results, projects, strict=True)
        ]
        runnable = [z for z in everyone if proved[z] or not projects[z].needs_proof]
        nexts = {
            z: p.studies[len(results[z])]
            for z, p in enumerate(projects)
            if len(results[z]) < len(p.studies) and (all(results[z]) or not p.needs_proof)
        }
        pilots = {z for z, study in nexts.items() if study.pilot or problem.entanglement}
        best = -math.inf
        for run, studied in itertools.product(subsets(runnable), subsets(nexts)):
            fits = (problem.run_slots == 1) <= len(run) <= problem.run_slots
            if not fits or len(studied - pilots) > problem.study_slots or studied & pilots - run:
                continue
            times = {z: left[z] or exact(nexts[z].duration) for z in studied}
            lapse = min([horizon - now, *times.values(), *(d - now for d in dates if d > now)])
            flow = sum(
                projects[z].bad_reward + good[z] * (projects[z].reward - projects[z].bad_reward)
                for z in run
                if now < expiries[z]
            )
            total = flow * (-math.expm1(-rate * lapse) / rate if rate else float(lapse))
            total -= sum(projects[z].launch_cost for z in run - set(running))
            total -= sum(nexts[z].cost for z in studied if not left[z])
            ending = [z for z in studied if times[z] == lapse]
            for outcome in itertools.product([True, False], repeat=len(ending)):
                heard = dict(zip(ending, outcome, strict=True))
                later = tuple(
                    (*results[z], heard[z]) if z in heard else results[z] for z in everyone
                )
                if now + lapse < horizon and (chance := masses(later).sum() / mass.sum()):
                    rest = tuple(times[z] - lapse if z in times else 0 for z in everyone)
                    kept = frozenset(z for z in run if projects[z].launch_cost)
                    then = min(
                        now + lapse, max(dates, default=0) if horizon == math.inf else horizon
                    )
                    total += chance * math.exp(-rate * lapse) * value(later, rest, kept, then)
            best = max(best, total)
        return best

    begun = [p.studies[0] if p.studies else None for p in projects]
    left = tuple(
        exact(s.duration) - exact(s.elapsed) if s and s.elapsed is not None else 0 for s in begun
    )
    return value(
        ((),) * len(projects), left, frozenset(z for z in everyone if projects[z].running), 0
    )


def awkward(rng, size):
    """The same with odd durations, losses, studies under way, long chains or only pilots."""
    problem, changes = drawn(rng, size), {}
    odd, fall = rng.random() < 0.4, 12 * (rng.random() < 0.3)
    for z, p in enumerate(problem.projects):
        studies = [s.replace(duration=s.duration * rng.uniform(1 - odd / 2, 1)) for s in p.studies]
        if z == 1 and rng.random() < 0.3:
            studies[0] = studies[0].replace(elapsed=studies[0].duration / 2)
        if z == 2 and not odd and rng.random() < 0.2:
            studies = [pb.Study(1, cost=0.1, pass_if_good=0.7, pass_if_bad=0.4)] * 6
        changes[f"{p.name}.studies"] = studies
        changes[f"{p.name}.reward"] = p.reward - fall
        changes[f"{p.name}.bad_reward"] = p.bad_reward - fall
    return problem.replace(changes | {"entanglement": int(rng.random() < 0.15)})


def padded(rng, problem, count):
    """With more options, that are never worth running or whose studies cost more than any gain."""
    extra = [imperfect(rng, f"Padding {z}") for z in range(count)]
    dear = [p.replace(needs_proof=True, studies=[pb.Study(1, cost=1e4)]) for p in extra[::2]]
    return problem.adding(*dear, *(p.replace(reward=-9, bad_reward=-20) for p in extra[1::2]))


def portfolio(rng, size, features=(), costs=1.0, **settings):
    """Any mix of the terms with the slots given, and dates that leave time for many studies."""
    problem = drawn(rng, size, [name for name in features if name not in ("expires", "horizon")])
    changes = {"discount_rate": rng.choice([0.04, 0.08, 0.12])}
    for p in problem.projects:
        changes[f"{p.name}.studies"] = [s.replace(cost=costs * s.cost) for s in p.studies]
        if "expires" in features and rng.random() < 0.5:
            changes[f"{p.name}.expires"] = int(rng.integers(6, 25))
    if "horizon" in features:
        changes["horizon"] = int(rng.integers(10, 30))
    return problem.replace(changes | settings)


def extreme(rng, size):
    """A drawn problem with some of its numbers made huge, tiny or all but certain."""
    problem = drawn(rng, size)
    for _ in range(rng.integers(1, 5)):
        p = problem.projects[rng.integers(1, len(problem.projects))]
        study, factor = f"{p.name}.study 1", 10.0 ** rng.choice([-9, -5, -2, 2, 5, 9])
        changes = [
            {f"{p.name}.prior": rng.choice([0, 1e-12, 1e-5, 1 - 1e-9, 1])},
            {f"{p.name}.reward": p.bad_reward + factor * (p.reward - p.bad_reward)},
            {f"{p.name}.launch_cost": factor},
            {f"{p.name}.expires": rng.choice([0, 2.0**-20, 2.0**20])},
            {f"{study}.cost": rng.choice([0, factor])},
            {f"{study}.duration": 2.0 ** rng.choice([-20, -8, 8, 20])},
            {f"{study}.pass_if_bad": p.studies[0].pass_if_good * rng.choice([0, 1 - 1e-9, 1])},
            {"discount_rate": 10.0 ** rng.choice([-9, -4, 1, 3])},
        ]
        with contextlib.suppress(pb.InputError):  # such as a correlation that is now impossible
            problem = problem.replace(changes[rng.integers(len(changes))])
    return problem
