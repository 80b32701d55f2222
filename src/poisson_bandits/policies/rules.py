"""The built-in rules. Each runs the project with the highest index, and they differ in attention.

Silence can pull the leader's index down to another's. The two then share the lead, in the
proportions that keep them level: a slide, followed here in chords whose ends lie exactly on it.
"""

import math

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.formulas.one_safe import cutoff_log_odds, optimal_gain, probability, run_index
from poisson_bandits.model.arrays import Arrays, Floats, Record, Records
from poisson_bandits.policies.policy import Policy, Segments, belief, expected_payoff

RULES = ("gittins", "myopic", "uniform", "informed")
_GITTINS, _MYOPIC, _UNIFORM, _INFORMED = range(4)

# Rows of the workspace. DRIFT is 0 for a project that no longer matters, OPEN is 1 for one that
# does, and STEP is the attention that a leader takes in the coming segment.
_BELIEF, _INDEX, _DRIFT, _OPEN, _LEADS, _STEP = range(6)
_LEVEL = 1e-12  # indices this close, relative to the payoffs, count as level


class Rule(Policy):
    """One of the built-in rules.

    - ``gittins``: run and investigate the highest Gittins index.
    - ``myopic``: run and investigate the highest expected payoff.
    - ``uniform``: run the highest expected payoff, and spread the free attention evenly.
    - ``informed``: run by the one-safe cutoff, and investigate where news is worth most, among
      projects that cost nothing to investigate. With one such project left it is optimal.

    ``pace`` sets the length of a slide's first chords, in mean times to news. ``focus`` makes the
    informed rule investigate that project for as long as it matters, whatever the cost.
    """

    def __init__(
        self, arrays: Arrays, name: str, *, pace: float | None = None, focus: int = -1
    ) -> None:
        super().__init__(arrays)
        self.name, self.focus = name, focus
        self.pace = pace or (0.04 if len(arrays.contenders) <= 2 else 0.1)

    def act(self, states: Floats) -> Segments:
        arrays, segments = self.arrays, Segments.blank(*states.shape)
        settings = arrays.discount_rate, arrays.entanglement
        rule, work = RULES.index(self.name), np.empty((6, states.shape[1]))
        _act(arrays.projects, *settings, rule, self.pace, self.focus, states, *segments, work)
        return segments


# The discount rate, and the entanglement at which indices are computed.
Basis = tuple[float, float]


@formula
def _index(project: Record, log_odds: float, basis: Basis) -> float:
    rate = max(project.good_rate, project.bad_rate)
    return run_index(log_odds, project.reward, project.bad_reward, rate, basis[0], basis[1])


@formula
def _attention_until(project: Record, log_odds: float, level: float, basis: Basis) -> float:
    """The silent attention that brings a drifting project's index to a level."""
    rate = max(project.good_rate, project.bad_rate)
    upside, downside = project.reward - level, level - project.bad_reward
    cutoff = cutoff_log_odds(upside, downside, rate, basis[0], basis[1])
    attention: float = (log_odds - cutoff) / (project.good_rate - project.bad_rate)
    return attention


@formula
def _chord(project: Record, spent: float, discount_rate: float, pace: float) -> float:
    """The most attention that one segment may spend on a project. It grows as the future fades."""
    rate = discount_rate + max(project.good_rate, project.bad_rate)
    growth = 1.0 + rate * spent / 8.0
    attention: float = pace * growth * growth / rate
    return attention if abs(project.good_rate - project.bad_rate) * attention < 50 else math.inf


@formula
def _survey(projects: Records, state: Floats, basis: Basis, work: Floats) -> int:
    """Fill in beliefs and indices, and count the projects whose news could change what is run."""
    floor = -math.inf
    for z in range(len(projects)):
        project = projects[z]
        work[_BELIEF, z] = log_odds = belief(project, state[z])
        live = project.contender and math.isfinite(log_odds)
        work[_OPEN, z] = live
        if project.needs_proof and log_odds < math.inf:
            work[_INDEX, z] = -math.inf
        elif live:
            work[_INDEX, z] = _index(project, log_odds, basis)
            floor = max(floor, project.bad_reward)
        else:
            work[_INDEX, z] = expected_payoff(project, log_odds)
            floor = max(floor, work[_INDEX, z])
    count = last = 0
    for z in range(len(projects)):
        if work[_OPEN, z] and projects[z].reward > floor:
            count, last = count + 1, z
        else:
            work[_OPEN, z] = 0.0
    if count == 1 and projects[last].bad_reward >= floor and not projects[last].needs_proof:
        count, work[_OPEN, last] = 0, 0.0
    for z in range(len(projects)):
        drift = projects[z].good_rate - projects[z].bad_rate
        work[_DRIFT, z] = drift if work[_OPEN, z] else 0.0
    return count


@formula
def _most_informative(projects: Records, work: Floats, discount_rate: float, count: int) -> int:
    """The costless project whose one-safe problem against its best rival gains most, or -1."""
    best = runner_up = -math.inf
    for z in range(len(projects) if count > 1 else 0):
        if work[_INDEX, z] > -math.inf:
            payoff = expected_payoff(projects[z], work[_BELIEF, z])
            best, runner_up = max(best, payoff), max(runner_up, min(best, payoff))
    choice, top = -1, -math.inf
    for z in range(len(projects)):
        project, log_odds = projects[z], work[_BELIEF, z]
        if not work[_OPEN, z] or project.attention_cost > 0:
            continue
        if count == 1:
            return z
        payoff = expected_payoff(project, log_odds)
        rival = runner_up if payoff >= best and not project.needs_proof else best
        rival = max(rival, project.bad_reward)
        upside, downside = project.reward - rival, rival - project.bad_reward
        rates = project.good_rate, project.bad_rate
        gain = optimal_gain(log_odds, upside, downside, *rates, discount_rate, 0.0)
        weight = (discount_rate + max(rates)) ** 2 / (
            discount_rate + probability(log_odds) * max(rates)
        )
        score = (gain - max(payoff - rival, 0.0)) * weight
        if score > top:
            choice, top = z, score
    return choice


@formula
def _mark_leaders(
    projects: Records, work: Floats, free: Floats, following: float
) -> tuple[int, float]:
    """Mark who leads. Of level projects, it is the one whose index silence would favour most.

    Only if leading would lower every one of them do they share. Returns one leader, and the
    margin within which indices are level.
    """
    top, size = -math.inf, 0.0
    for z in range(len(projects)):
        top = max(top, work[_INDEX, z])
        size = max(size, work[_OPEN, z] * abs(projects[z].bad_reward))
    margin = _LEVEL * (abs(top) + size)
    leader, steepest = 0, -math.inf
    for z in range(len(projects)):
        work[_LEADS, z] = work[_INDEX, z] >= top - margin
        if work[_LEADS, z]:
            slope = -work[_DRIFT, z] * (free[z] + following)
            if slope != 0:
                span = projects[z].reward - projects[z].bad_reward
                spread = probability(work[_BELIEF, z]) * probability(-work[_BELIEF, z])
                slope *= max(span * spread, 1e-200)
            if slope > steepest:
                leader, steepest = z, slope
    if steepest >= 0 or following == 0:
        for z in range(len(projects)):
            work[_LEADS, z] = z == leader
    return leader, margin


@formula
def _share_lead(
    projects: Records,
    state: Floats,
    work: Floats,
    shares: tuple[Floats, Floats],
    following: float,
    basis: Basis,
    pace: float,
) -> float:
    """Set the falling leaders' shares so that they end level, and return how long that takes."""
    exploit, free = shares
    while True:
        leaders, waiting, target = 0, -math.inf, -math.inf
        for z in range(len(projects)):
            exploit[z] = 0.0
            if work[_LEADS, z]:
                leaders += 1
                work[_STEP, z] = _chord(projects[z], state[z], basis[0], pace)
            elif free[z] * work[_DRIFT, z] == 0:
                waiting = max(waiting, work[_INDEX, z])
        for z in range(len(projects)):
            if work[_LEADS, z] and leaders == 1:
                exploit[z] = 1.0
                attention = _attention_until(projects[z], work[_BELIEF, z], waiting, basis)
                return float(attention / (following + free[z]))
            if work[_LEADS, z]:
                log_odds = work[_BELIEF, z] - work[_DRIFT, z] * work[_STEP, z]
                target = max(target, _index(projects[z], log_odds, basis))

        # Where indices no longer resolve the beliefs, full chords at least make progress.
        stalled = target > waiting
        for z in range(len(projects)):
            if work[_LEADS, z]:
                needed = _attention_until(
                    projects[z], work[_BELIEF, z], max(target, waiting), basis
                )
                exploit[z] = min(max(needed, 0.0), work[_STEP, z])
                stalled = stalled and exploit[z] < 1e-3 * work[_STEP, z]
        total, speed = 0.0, following
        for z in range(len(projects)):
            if work[_LEADS, z]:
                work[_STEP, z] = work[_STEP, z] if stalled else exploit[z]
                total, speed = total + work[_STEP, z], speed + free[z]
        hold = total / speed
        if not 0 < total < math.inf:  # the far tail: those who can fall for ever keep the lead
            endless, total = total > 0, 0.0
            for z in range(len(projects)):
                if work[_LEADS, z]:
                    keeps = work[_STEP, z] == math.inf or not endless
                    work[_STEP, z] = 1.0 / work[_DRIFT, z] if keeps else 0.0
                    total += work[_STEP, z]

        weakest, least = 0, math.inf
        for z in range(len(projects)):
            if work[_LEADS, z]:
                exploit[z] = (max(work[_STEP, z] / total, 1e-15) * speed - free[z]) / following
                if exploit[z] < least:
                    weakest, least = z, exploit[z]
        if least > 0:
            return hold
        work[_LEADS, weakest] = 0.0  # its free attention alone takes it out of the lead


@formula
def _overtaken(projects: Records, work: Floats, time: float, basis: Basis) -> bool:
    """Whether another index has passed the leaders' by then. STEP holds rates of attention."""
    lead = rival = -math.inf
    for z in range(len(projects)):
        index = work[_INDEX, z]
        if work[_STEP, z] * work[_DRIFT, z] != 0 and index > -math.inf:
            log_odds = work[_BELIEF, z] - work[_DRIFT, z] * work[_STEP, z] * time
            index = _index(projects[z], log_odds, basis)
        if work[_LEADS, z]:
            lead = max(lead, index)
        else:
            rival = max(rival, index)
    return rival > lead


@kernel
def _act(
    projects: Records,
    discount_rate: float,
    entanglement: float,
    rule: int,
    pace: float,
    focus: int,
    states: Floats,
    exploits: Floats,
    frees: Floats,
    holds: Floats,
    work: Floats,
) -> None:
    basis = discount_rate, (1.0, 0.0, 0.0, entanglement)[rule]
    spare = 1.0 - entanglement
    following = 1.0 if rule <= _MYOPIC else entanglement  # the attention that goes with the lead
    for row in range(len(states)):
        state, exploit, free = states[row], exploits[row], frees[row]
        count = _survey(projects, state, basis, work)
        choosing = rule == _INFORMED and not (focus >= 0 and work[_OPEN, focus])
        if rule == _UNIFORM and count:
            for z in range(len(projects)):
                free[z] = work[_OPEN, z] * spare / count
        elif rule == _INFORMED and count:
            choice = _most_informative(projects, work, discount_rate, count) if choosing else focus
            if choice >= 0:
                free[choice] = spare

        leader, margin = _mark_leaders(projects, work, free, following)
        hold = math.inf
        if work[_DRIFT, leader] * following > 0:
            hold = _share_lead(projects, state, work, (exploit, free), following, basis, pace)
        else:
            exploit[leader] = 1.0

        movers = mover = 0
        chord = least = math.inf
        top, contested = work[_INDEX, leader], False
        for z in range(len(projects)):
            work[_STEP, z] = speed = free[z] + following * exploit[z]
            if speed * work[_DRIFT, z] != 0:
                movers, mover = movers + 1, z
                chord = min(chord, _chord(projects[z], state[z], discount_rate, pace) / speed)
                least = min(least, 1e-14 * (state[z] + 1.0 / abs(work[_DRIFT, z])) / speed)
            contested |= work[_INDEX, z] >= top - margin and not work[_LEADS, z]

        if movers == 1 and work[_INDEX, mover] > -math.inf:
            if (work[_DRIFT, mover] > 0) == bool(work[_LEADS, mover]):
                rival = -math.inf
                for z in range(len(projects)):
                    rival = max(rival, work[_INDEX, z] if z != mover else -math.inf)
                attention = _attention_until(projects[mover], work[_BELIEF, mover], rival, basis)
                hold = attention / work[_STEP, mover]
        elif movers > 1 and rule >= _UNIFORM:
            # A project that is level now must wait a little to take over, or the two could chatter.
            hold = min(hold, chord)
            early = hold / 32 if contested else 0.0
            if hold < math.inf and _overtaken(projects, work, hold, basis):
                for _ in range(50):
                    middle = (early + hold) / 2
                    if _overtaken(projects, work, middle, basis):
                        hold = middle
                    else:
                        early = middle
        if choosing and count > 1:
            hold = min(hold, chord)  # the most informative project may change
        holds[row] = max(hold, least) if movers else math.inf

        if rule <= _MYOPIC:
            for z in range(len(projects)):
                free[z] = spare * exploit[z] if work[_OPEN, z] else 0.0
