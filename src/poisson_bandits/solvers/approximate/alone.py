"""One project on its own, as an upper bound may see it: told more than it could really learn."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.state import BAD, GOOD
from poisson_bandits.model.project import Project
from poisson_bandits.model.study import Study

_MOST_NEIGHBOURS, _MOST_PRIORS = 7, 4
_DEEPEST = 4  # the study after so many is conclusive, unless the project needs proof


class Belief(NamedTuple):
    good: float
    bad: float
    chance: float
    """Of holding it."""


class Result(NamedTuple):
    """A node of a project's tree of results. Its chance is that given its parent."""

    belief: Belief
    parent: int
    """-1 at the start."""
    study: Study | None
    """The next, if it could tell anything."""
    runnable: bool


def informed_priors(dynamics: Dynamics, z: int) -> list[Belief]:
    """What one may believe of a project once told of the others.

    The truth about those that it is paired with tells all that any news of others could. Where that
    makes many cases, they are spread over a few, which tells more still.
    """
    project, prior = dynamics.problem.ordered[z], dynamics.problem.prior
    others = [a + b - z for a, b in prior.pairs if z in (a, b)] if prior else []
    if not others:
        return [Belief(project.prior, project.doubt, 1.0)]
    if len(others) > _MOST_NEIGHBOURS:
        return [Belief(1.0, 0.0, project.prior), Belief(0.0, 1.0, project.doubt)]
    start, cases = dynamics.start(), dynamics.start(2 ** len(others))
    cases.verdicts[:, others] = list(itertools.product([GOOD, BAD], repeat=len(others)))
    apart = np.where(cases.verdicts == GOOD, dynamics.projects["prior"], dynamics.projects["doubt"])
    chances = apart[:, others].prod(axis=1) * dynamics.weights(start, cases)
    possible = chances > 0
    goods, chances = dynamics.chances(cases)[0][possible, z].clip(0, 1), chances[possible]
    if len(goods) > _MOST_PRIORS:
        points = np.unique(np.linspace(goods.min(), goods.max(), _MOST_PRIORS))
        spread = [np.interp(goods, points, unit) @ chances for unit in np.eye(len(points))]
        goods, chances = points, np.array(spread)
    return [Belief(p, 1 - p, chance) for p, chance in zip(goods, chances.tolist(), strict=True)]


def results(project: Project, priors: list[Belief]) -> Iterator[Result]:
    """Each node before those that it leads to."""
    pending = [(0, belief, -1) for belief in priors]
    for place, (stage, belief, parent) in enumerate(pending):
        (good, bad, _), left = belief, project.studies[stage:]
        runnable = project.runnable or bool(project.studies and not left)
        study = left[0] if left and (good * bad or not runnable) else None
        yield Result(belief, parent, study, runnable)
        if study:
            last = stage == _DEEPEST and not project.needs_proof
            passing = (good, 0.0) if last else (good * study.pass_if_good, bad * study.pass_if_bad)
            outcomes = [passing, (good - passing[0], bad - passing[1])]
            for if_good, if_bad in outcomes[: 1 if project.needs_proof else 2]:
                if (total := if_good + if_bad) > 0:
                    later = Belief(if_good / total, if_bad / total, total)
                    pending.append((stage + 1, later, place))
