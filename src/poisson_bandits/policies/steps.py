"""Each project's learning as a few steps with up to three outcomes, for rules that look ahead.

A dated study is a step. Random news is cut into spells of attention, each longer than the last.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from poisson_bandits.dynamics import laws
from poisson_bandits.dynamics.records import Model
from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.model.odds import annuity, drift

_SPELLS = (0.4, 1.2, 4.0)  # in units of the time that it takes to learn something
_TELLING = 0.5  # log-odds; a spell of inconclusive news that moves them less has told nothing
_MOST_SIGNALS = 60  # of each kind, that are counted in one spell

STEP = np.dtype(
    [
        ("duration", np.float64),
        ("discount", np.float64),
        ("busy_if_good", np.float64),  # the discounted time that it takes
        ("busy_if_bad", np.float64),
        ("cost", np.float64),
        ("rise_if_good", np.float64),  # the chance that the project comes out of it looking better
        ("rise_if_bad", np.float64),
        ("pilot", bool),
    ],
    align=True,
)
OUTCOME = np.dtype(
    [
        ("if_good", np.float64),  # its chance; news that comes early counts for more
        ("if_bad", np.float64),
        ("following", np.int64),  # the next step, or -1
        ("runnable", bool),
    ],
    align=True,
)


class Steps(NamedTuple):
    steps: Records
    """By project and stage."""
    outcomes: Records
    """By project, stage and outcome."""


def steps_of(model: Model) -> Steps:
    shape = len(model.projects), max(model.studies.shape[1], len(_SPELLS))
    found = Steps(np.zeros(shape, STEP), np.zeros((*shape, 3), OUTCOME))
    for z, project in enumerate(model.projects.view(np.recarray)):
        if project.stages:
            _add_studies(found, model, z)
        elif project.good_rate + project.bad_rate:
            _add_spells(found, z, project, model.discount_rate)
    return found


def _add_studies(found: Steps, model: Model, z: int) -> None:
    stages, needs_proof = model.projects[["stages", "needs_proof"]][z].tolist()
    rate, rise = model.discount_rate, (1.0, 1.0)
    for stage in reversed(range(stages)):
        duration, cost, if_good, if_bad, pilot = model.studies[z, stage].tolist()
        busy, following = annuity(rate, duration), stage + 1 if stage + 1 < stages else -1
        rise = (if_good * rise[0], if_bad * rise[1]) if needs_proof else (if_good, if_bad)
        found.steps[z, stage] = duration, math.exp(-rate * duration), busy, busy, cost, *rise, pilot
        found.outcomes[z, stage, 0] = if_good, if_bad, following, not needs_proof or following < 0
        if not needs_proof:
            found.outcomes[z, stage, 1] = 1 - if_good, 1 - if_bad, following, True


def _add_spells(found: Steps, z: int, project: np.record, rate: float) -> None:
    conclusive = not project["false_good_rate"] + project["false_bad_rate"]
    spells = _until_a_verdict(project, rate) if conclusive else _of_signals(project, rate)
    for stage, (duration, busy, chances) in enumerate(spells):
        rise = chances[chances[:, 0] > chances[:, 1]].sum(axis=0) / chances.sum(axis=0)
        found.steps[z, stage] = duration, math.exp(-rate * duration), *busy, 0.0, *rise, False
        following = stage + 1 if stage + 1 < len(_SPELLS) else -1
        for k, (if_good, if_bad) in enumerate(chances.tolist()):
            proved = k == 0 and not if_bad
            found.outcomes[z, stage, k] = (
                *(if_good, if_bad, following),
                proved or not project["needs_proof"],
            )


def _until_a_verdict(project: np.record, rate: float) -> Iterator[tuple[float, Floats, Floats]]:
    """The outcomes are good news, silence and bad news."""
    rates = np.array([laws.news_rate(project, True), laws.news_rate(project, False)])
    for spell in _SPELLS:
        length = spell / (rates.max() + rate)
        busy = np.array([annuity(rate + news, length) for news in rates])
        duration = annuity(rates.mean(), length)
        good, bad = rates * busy
        chances = np.array([[good, 0.0], np.exp(-(rates + rate) * length), [0.0, bad]])
        yield duration, busy, chances * math.exp(rate * duration)


def _of_signals(project: np.record, rate: float) -> Iterator[tuple[float, Floats, Floats]]:
    """The outcomes are counts of signals that speak for it, that say little, and against it."""
    from scipy.stats import norm, poisson

    rates = np.array(
        [
            [project["good_rate"], project["false_good_rate"]],
            [project["false_bad_rate"], project["bad_rate"]],
        ]
    )
    telling = float((np.diff(np.sqrt(rates)) ** 2).sum())
    counts = np.arange(_MOST_SIGNALS)[:, None]
    for spell in _SPELLS:
        length = spell / (telling + rate or abs(drift(project)) or 1.0)
        if rates.max() * length < _MOST_SIGNALS / 2:
            good, bad = (poisson.pmf(counts, kind * length) for kind in rates)
            table = (good[:, None] * bad).reshape(-1, 2)
            up, down = (table[:, k] > math.exp(_TELLING) * table[:, 1 - k] for k in (0, 1))
            up = table[:, 1] == 0 if project["needs_proof"] else up
            chances = np.array([table[which].sum(axis=0) for which in (up, ~up & ~down, down)])
        else:  # with so many signals the log-odds are normal
            spread = 2 * math.sqrt(telling * length) or 1e-9
            edges = np.array([-math.inf, -_TELLING, _TELLING, math.inf])
            if_bad = np.diff(norm.cdf(edges / spread + spread / 2))
            chances = np.column_stack([if_bad, if_bad[::-1]])
        yield length, np.full(2, annuity(rate, length)), chances
