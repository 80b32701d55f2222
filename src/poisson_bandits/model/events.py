"""One project after something has happened to it, believed on its own news alone."""

import math
from collections.abc import Iterable, Mapping

from poisson_bandits.model.checks import InputError, count, number
from poisson_bandits.model.odds import (
    news_evidence,
    result_evidence,
    silent_belief,
)
from poisson_bandits.model.project import Project


def after_silence(project: Project, attention: object) -> Project:
    where = f"Project {project.name!r}: the attention spent"
    spent = number(attention, where, "Give time x share, 0 or more.", low=0)
    if spent and project.studies:
        raise InputError(
            f"{where} is {spent:g}, but it learns by dated studies. "
            "Give the time that its study has been under way, or its result."
        )
    return project.believed(silent_belief(project, spent)) if project.uncertain else project


def after_news(project: Project, verdict: object, times: int = 1) -> Project:
    where = f"Project {project.name!r}"
    if verdict not in ("good", "bad"):
        raise InputError(f"{where}: the verdict is {verdict!r}. Give 'good' or 'bad'.")
    evidence, prior = news_evidence(project, verdict == "good"), float(verdict == "good")
    if not project.uncertain:
        if project.prior != prior and not getattr(project, f"false_{verdict}_rate"):
            raise InputError(
                f"{where} cannot turn out {verdict}: it is already known not to be. "
                "Check the verdict and the prior."
            )
        return project
    if getattr(project, f"{verdict}_rate") == 0:
        remedy = "Give its study's result" if project.studies else "Correct the rate"
        raise InputError(
            f"{where} cannot get a {verdict} verdict: its {verdict}_rate is 0. "
            f"{remedy}, or set its prior to {prior:g} if you learnt this elsewhere."
        )
    return project.believed(project.log_odds + times * evidence)


def after_signals(project: Project, counts: object) -> Project:
    if not isinstance(counts, Mapping):
        raise InputError(
            f"Project {project.name!r}: signals is {counts!r}. Give {{'good': 2, 'bad': 1}}, say."
        )
    for verdict, given in counts.items():
        if times := count(
            given, f"Project {project.name!r}: the count of {verdict} signals", low=0
        ):
            project = after_news(project, verdict, times)
    return project


def after_results(project: Project, results: object) -> Project:
    listed = (
        results if isinstance(results, Iterable) and not isinstance(results, str) else [results]
    )
    for result in listed:
        where = f"Project {project.name!r}"
        if result not in ("pass", "fail"):
            raise InputError(f"{where}: a result is {result!r}. Give 'pass' or 'fail'.")
        if not project.studies:
            raise InputError(
                f"{where} cannot {result}: it has no study left. Check the earlier results."
            )
        study, *rest = project.studies
        passed = result == "pass"
        if_good, if_bad = (x if passed else 1 - x for x in (study.pass_if_good, study.pass_if_bad))
        if not (if_good and project.prior) and not (if_bad and project.doubt):
            raise InputError(
                f"{where} cannot {result} {project.study_name(0)}: given the earlier results, that "
                "has no chance. Check the results and the study's error rates."
            )
        log_odds = project.log_odds + (result_evidence(study, passed) if project.uncertain else 0.0)
        ended = project.needs_proof and not passed  # it must not then count as proved
        project = project.replace(
            studies=() if ended else rest, needs_proof=project.needs_proof and (ended or bool(rest))
        ).believed(-math.inf if ended and log_odds == math.inf else log_odds)
    return project


def with_study_under_way(project: Project, elapsed: object) -> Project:
    """``elapsed`` is the time since its next study started, or None if it has not."""
    if not project.studies:
        if elapsed is None:
            return project
        raise InputError(f"Project {project.name!r} has no study left, so none can be under way.")
    first, *rest = project.studies
    return project.replace(studies=[vars(first) | {"elapsed": elapsed}, *rest])
