"""The model's laws in scalar form, for Python and for kernels.

A project that is run with the share k and has the free attention f gets the attention
a = alpha k + f. It pays k times its reward until it expires, and costs f times its attention cost.
Its news comes at a times its rates. Starting to run it costs its launch cost, and starting its next
study costs that study's price; the result comes once the study has had its duration without a
break.
"""

import math

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.records import Model
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import BAD, GOOD, OPEN
from poisson_bandits.model.arrays import Floats, Record, Records
from poisson_bandits.model.links import update
from poisson_bandits.model.odds import (
    annuity,
    expected_payoff,
    news_evidence,
    probability,
    result_evidence,
    silent_belief,
)

TOGETHER = 1e-9
"""Results this close, as a share of their studies' durations, come at the same moment."""


@formula
def hears(project: Record, standing: Record) -> bool:
    """Whether attention can still bring news of a project."""
    return bool(standing.verdict == OPEN and project.good_rate + project.bad_rate > 0)


@formula
def belief(project: Record, standing: Record) -> float:
    """A project's log-odds on its own news and results."""
    if standing.verdict == OPEN:
        return silent_belief(project, standing.attention) + float(standing.evidence)
    return math.inf if standing.verdict == GOOD else -math.inf


@formula
def chances(project: Record, standing: Record) -> tuple[float, float]:
    """The probabilities that it is good and that it is bad on those, each to full precision."""
    log_odds = belief(project, standing)
    if log_odds == project.log_odds:
        return project.prior, project.doubt
    if math.isinf(log_odds):
        return (1.0, 0.0) if log_odds > 0 else (0.0, 1.0)
    return probability(log_odds), probability(-log_odds)


@formula
def correlate(model: Model, good: Floats, bad: Floats, room: Floats) -> float:
    """Turn every project's own chances into those on all the news, in place.

    Returns how much likelier that news was than if the projects were independent.
    """
    for k in range(len(model.links.cliques)):
        z = model.links.cliques[k].project
        good[z], bad[z] = good[z] / model.projects[z].prior, bad[z] / model.projects[z].doubt
    return update(model.links, good, bad, room)


@formula
def payoff_at(project: Record, log_odds: float) -> float:
    """The expected payoff at a belief."""
    return expected_payoff(project, probability(log_odds), probability(-log_odds))


@formula
def news_rate(project: Record, good: bool) -> float:
    """The rate of news of either kind for a unit of attention, given the truth."""
    if good:
        return float(project.good_rate + project.false_bad_rate)
    return float(project.bad_rate + project.false_good_rate)


@formula
def hazard(project: Record, good: float, bad: float, good_news: bool) -> float:
    """The rate of one kind of news for a unit of attention, given the two chances."""
    if good_news:
        return float(good * project.good_rate + bad * project.false_good_rate)
    return float(good * project.false_bad_rate + bad * project.bad_rate)


@formula
def silence(project: Record, good: float, bad: float, attention: float) -> float:
    """The probability that so much more attention brings no news, given its own chances."""
    if_good, if_bad = news_rate(project, True), news_rate(project, False)
    return good * math.exp(-if_good * attention) + bad * math.exp(-if_bad * attention)


@formula
def hear(project: Record, standing: Record, good_news: bool) -> None:
    """Record a piece of news."""
    standing.good_signals += good_news
    standing.bad_signals += not good_news
    _weigh(standing, news_evidence(project, good_news))


@formula
def pass_chance(study: Record, good: float, bad: float) -> float:
    return float(good * study.pass_if_good + bad * study.pass_if_bad)


@formula
def conclude(project: Record, study: Record, standing: Record, passed: bool) -> None:
    """Record the result of the study under way."""
    standing.fails |= (not passed) << standing.stage
    standing.stage += 1
    standing.under_way, standing.attention = False, 0.0
    if math.isfinite(project.log_odds) and standing.verdict == OPEN:
        _weigh(standing, result_evidence(study, passed))


@formula
def _weigh(standing: Record, evidence: float) -> None:
    if math.isinf(evidence):
        standing.verdict = GOOD if evidence > 0 else BAD
    else:
        standing.evidence += evidence


@formula
def may_be_run(project: Record, standing: Record) -> bool:
    if project.needs_proof and project.stages:
        return bool(standing.stage == project.stages and not standing.fails)
    return bool(
        not project.needs_proof or (standing.verdict == GOOD and not project.false_good_rate)
    )


@formula
def has_study(project: Record, standing: Record) -> bool:
    """Whether it has a dated study to start or to go on with."""
    return bool(standing.stage < project.stages and not (project.needs_proof and standing.fails))


@formula
def time_to_result(model: Model, z: int, standing: Record) -> float:
    if not standing.under_way:
        return math.inf
    return float(model.studies[z, standing.stage].duration - standing.attention)


@formula
def is_due(model: Model, z: int, standing: Record) -> bool:
    if not standing.under_way:
        return False
    return bool(standing.attention >= (1 - TOGETHER) * model.studies[z, standing.stage].duration)


@formula
def commit(model: Model, standings: Records, segments: Segments, k: int) -> tuple[float, float]:
    """Begin segment k: launch, stop, start and drop. Returns what launches and studies cost."""
    launches = studies = 0.0
    for z in range(len(standings)):
        project, standing = model.projects[z], standings[z]
        run, studied = segments.exploit[k, z] > 0, segments.free[k, z] > 0
        if run and not standing.running:
            launches += project.launch_cost
        standing.running = run
        if project.stages:
            if studied and not standing.under_way:
                studies += model.studies[z, standing.stage].cost
            standing.under_way, standing.attention = studied, standing.attention * studied
    return launches, studies


@formula
def attention_on(model: Model, segments: Segments, k: int, z: int) -> float:
    """Tied and free attention together, in segment k."""
    attention: float = model.entanglement * segments.exploit[k, z] + segments.free[k, z]
    return attention


@formula
def paying_span(model: Model, project: Record, time: float, lapse: float, whole: float) -> float:
    """The present value of a flow of 1 from a project over a lapse; ``whole`` if it lasts."""
    if project.expires >= time + lapse:
        return whole
    return annuity(model.discount_rate, max(project.expires - time, 0.0))


@formula
def net_flow(project: Record, payoff: float, exploit: float, free: float) -> float:
    """What a project with those shares pays, less the cost of its attention."""
    flow: float = exploit * payoff - free * project.attention_cost
    return flow
