"""A problem as the kernels of ``poisson_bandits.compiled`` see it."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from poisson_bandits.model.arrays import Records
from poisson_bandits.model.fields import RATES
from poisson_bandits.model.links import Links
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.project import Project

_PLAIN = ("log_odds", "prior", "doubt", "attention_cost", "launch_cost", "expires")
PROJECT = np.dtype(
    [
        *((name, np.float64) for name in (*_PLAIN, "reward", "bad_reward", *RATES)),
        ("stages", np.int64),
        ("needs_proof", bool),
    ],
    align=True,
)
"""One that is known has rates of 0. ``needs_proof`` is false once it may be run."""

_OF_STUDY = ("duration", "cost", "pass_if_good", "pass_if_bad")
STUDY = np.dtype([*((name, np.float64) for name in _OF_STUDY), ("pilot", bool)], align=True)

_plain, _rates, _of_study = attrgetter(*_PLAIN), attrgetter(*RATES), attrgetter(*_OF_STUDY)
_SILENT = (0.0,) * len(RATES)
_NO_STUDIES = np.zeros((0, 0), STUDY)


class Model(NamedTuple):
    """Where there are dated studies, ``entanglement`` is 0, having made them pilots if it was 1."""

    projects: Records
    studies: Records
    """By project and stage."""
    links: Links
    discount_rate: float
    entanglement: float
    horizon: float
    annuity: float
    run_slots: int
    study_slots: int
    """Slots are no more than one above the number of projects."""


def project_record(p: Project, zero: float = 0.0, heard: bool = True) -> tuple[float, ...]:
    """With payoffs counted from that zero, and with no news unless it is heard."""
    rates = _rates(p) if heard and p.uncertain else _SILENT
    barred = p.needs_proof and not p.runnable
    return *_plain(p), p.reward - zero, p.bad_reward - zero, *rates, len(p.studies), barred


def study_records(problem: Problem) -> Records:
    if "studies" not in problem.terms:
        return _NO_STUDIES
    most = max(len(project.studies) for project in problem.projects)
    studies = np.zeros((len(problem.projects), most), STUDY)
    for z, project in enumerate(problem.ordered):
        for k, study in enumerate(project.studies):
            studies[z, k] = *_of_study(study), study.pilot or problem.entanglement == 1
    return studies
