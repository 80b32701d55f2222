"""The nodes of one project, and the links from each to those that attention can lead to.

At a node, a unit of attention is worth I = sum over its links of rate * (V[there] - V). With random
news, index 1 is the certainty that silence points to, the beliefs follow from the furthest along
the silent path to the furthest back, and index 0 is the other certainty. A node's ``place`` is how
far it lies along that path from the prior, in log-odds. With dated studies the nodes are the
results so far, and each study is balanced news at the rate r / (exp(r duration) - 1).
"""

import math

import numpy as np

from poisson_bandits.compiled import allocating_kernel, formula
from poisson_bandits.dynamics.laws import pass_chance
from poisson_bandits.dynamics.state import BAD, GOOD, OPEN
from poisson_bandits.model.arrays import Floats, Integers, Record, Records
from poisson_bandits.model.fields import MAX_STUDIES
from poisson_bandits.model.odds import drift, news_evidence, probability, result_evidence
from poisson_bandits.model.project import Project
from poisson_bandits.solvers.lattice.grid import NEXT, ROWS, SECOND, SPENT, link_silence

STENCIL = 4
LINKS = 2 + 2 * STENCIL  # two for silence, and a stencil for each kind of news
NODE = np.dtype(
    [
        *((name, np.float64) for name in ("good", "bad", "place")),
        ("edge", np.float64),  # the place from which the next node is the nearer
        ("rate", np.float64),  # of all its links
        ("hazard", np.float64),  # of news
        ("stays", np.float64),  # the rate of a link to itself, which is left out as it adds nothing
        ("price", np.float64),  # of a unit of free attention
        ("runnable", bool),
        ("alone", bool),  # whether no other project can be investigated from it
        ("links", np.int64),
        ("steps", np.int64, LINKS),  # from its own index
        ("rates", np.float64, LINKS),
    ],
    align=True,
)

_UNEVEN = 2.5  # a polynomial through nodes whose gaps differ more than this amplifies errors
_SURE = 300.0  # log-odds; no product of two such odds overflows
_UNDER_WAY, _SETTLED = -1.0, 2 << MAX_STUDIES  # below and above every code of results


@formula
def direction(project: Record) -> float:
    """1 if places run towards "bad", and -1 if towards "good"."""
    return -1.0 if drift(project) < 0 else 1.0


@formula
def passed(axis: Records, low: int, high: int, place: float) -> int:
    """The first index from ``low`` on whose place is no further than that one, or else ``high``."""
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if axis[middle].place <= place else (middle + 1, high)
    return low


@formula
def stencil(
    axis: Records, project: Record, place: float, cubic: bool, indices: Integers, weights: Floats
) -> int:
    """Set the nodes and weights that interpolate in the probability, and return their number.

    Two nodes keep the mean belief and add information, so they err upwards.
    """
    size = len(axis)
    behind = passed(axis, 2, size, place)
    indices[0], indices[1], weights[0] = behind % size, behind - 1, 1.0
    if math.isinf(place):
        indices[0] = place > 0
    if axis[indices[0]].place == place:
        return 1
    fading = min(max(direction(project) * project.log_odds - place, -_SURE), _SURE)
    odds, count = math.exp(fading), 0
    ahead = back = 0.0
    for index in (behind, behind - 1, behind - 2, behind + 1):
        if count < 2 or (cubic and 2 <= index < size):
            # The difference of the two beliefs, up to a common factor, with all its digits.
            shift = min(place - axis[index % size].place, 2 * _SURE - max(fading, 0.0))
            gap = math.expm1(shift) / (1.0 + odds * math.exp(shift))
            back, ahead = gap if count == 0 else back, gap if count == 1 else ahead
            if count < 2 or _UNEVEN * max(ahead - gap, gap - back) > back - ahead:
                indices[count], weights[STENCIL + count] = index % size, gap
                count += 1
    for i in range(count):
        weights[i] = 1.0
        for j in range(count):
            if j != i:
                weights[i] *= weights[STENCIL + j] / (weights[STENCIL + j] - weights[STENCIL + i])
    return count


@formula
def _link(node: Record, step: int, rate: float) -> None:
    node.stays += rate * (step == 0)
    if step != 0 and rate != 0:
        node.steps[node.links], node.rates[node.links] = step, rate
        node.links += 1
        node.rate += rate


@allocating_kernel
def fill_news(axis: Records, places: Floats, projects: Records, second_order: bool) -> bool:
    """Fill a blank axis from its beliefs' places. Returns whether links run against their order."""
    project, count = projects[0], len(places)
    sign, speed = direction(project), abs(drift(project))
    silent = np.zeros((ROWS, count + 1))
    for k in range(count + 2):
        node = axis[k]
        node.place = places[k - 2] if k >= 2 else math.inf if k else -math.inf
        if k >= 2 and speed:
            silent[SPENT, k - 1] = node.place / speed
        if k == 2 and project.needs_proof and sign < 0:
            node.place = math.inf  # as in link_silence
        log_odds = project.log_odds - sign * node.place if k >= 2 else -sign * node.place
        node.good, node.bad = probability(log_odds), probability(-log_odds)
        node.runnable = not project.needs_proof or (k < 2 and node.good == 1)
        node.runnable &= not (project.needs_proof and project.false_good_rate > 0)
        node.edge = (node.place + axis[k - 1].place) / 2 if k > 2 else math.inf
    # Beside a certainty, the edge is half way in the probability.
    first, last = axis[count + 1], axis[2 + (axis[2].place == math.inf and count > 1)]
    axis[0].edge = first.place - math.log1p(1 / (first.good if sign > 0 else first.bad))
    last.edge = last.place + math.log1p(1 / (last.bad if sign > 0 else last.good))

    if speed:
        link_silence(silent, count, project, second_order)
    indices, weights, cyclic = np.zeros(STENCIL, np.int64), np.zeros(2 * STENCIL), False
    for k in range(2, count + 2):
        node = axis[k]
        node.price = project.attention_cost
        for good_news in (True, False):
            if_good = project.good_rate if good_news else project.false_bad_rate
            if_bad = project.false_good_rate if good_news else project.bad_rate
            hazard = node.good * if_good + node.bad * if_bad
            node.hazard += hazard
            evidence = news_evidence(project, good_news)
            if hazard > 0 and (math.isinf(evidence) or math.isfinite(node.place)):
                landing = -sign * evidence + (0.0 if math.isinf(evidence) else node.place)
                for i in range(stencil(axis, project, landing, second_order, indices, weights)):
                    _link(node, indices[i] - k, hazard * weights[i])
                    cyclic |= indices[i] > k
        # The newest values come last, to shorten the wait for them.
        _link(node, -2, silent[SECOND, k - 1])
        _link(node, -1, silent[NEXT, k - 1])
    return cyclic


@formula
def code_of_results(needs_proof: bool, stage: int, fails: int, verdict: int) -> float:
    """A dated project's place. It rises with each result, and is shared by all that settle it."""
    if verdict == BAD or (verdict == GOOD and not needs_proof):
        return float(_SETTLED + verdict)
    return float((1 << stage) - 1 + fails)


def study_rate(discount_rate: float, duration: float) -> float:
    """The rate of the random wait that is discounted as much as that duration."""
    return (
        discount_rate * math.exp(-discount_rate * duration) / -math.expm1(-discount_rate * duration)
    )


def dated_axis(project: Project, discount_rate: float) -> Records:
    found: dict[float, tuple[int, int, float, list[float]]] = {}

    def visit(stage: int, fails: int, evidence: float) -> float:
        verdict = OPEN if math.isfinite(evidence) else GOOD if evidence > 0 else BAD
        place = code_of_results(project.needs_proof, stage, fails, verdict)
        log_odds, later = project.log_odds + evidence, []
        if stage < len(project.studies) and place < _SETTLED - 1:
            study, learns = project.studies[stage], project.uncertain and verdict == OPEN
            for passes in (True, False) * (not (project.needs_proof and fails)):
                told = result_evidence(study, passes) if learns else 0.0
                later.append(visit(stage + 1, fails | (not passes) << stage, evidence + told))
        found[place] = stage, fails, log_odds, later
        return place

    visit(0, 0, 0.0)
    if project.under_way:  # a node of its own, which cannot be left without dropping the study
        found[_UNDER_WAY] = found[0.0]
    places = sorted(found, reverse=True)
    axis = np.zeros(len(places), NODE).view(np.recarray)
    for k, (node, place) in enumerate(zip(axis, places, strict=True)):
        stage, fails, log_odds, later = found[place]
        node.good, node.bad, node.place = probability(log_odds), probability(-log_odds), place
        node.runnable = not project.needs_proof or (stage == len(project.studies) and not fails)
        if later:
            study, node.alone = project.studies[stage], place == _UNDER_WAY
            left = study.duration - (study.elapsed or 0.0) * node.alone
            node.hazard = rate = study_rate(discount_rate, left)
            node.price = 0.0 if node.alone else study.cost * (discount_rate + rate)
            chance = pass_chance(study, node.good, node.bad)
            for there, share in zip(later, (chance, 1 - chance), strict=True):
                _link(node, places.index(there) - k, rate * share)
    return np.asarray(axis).view(NODE)
