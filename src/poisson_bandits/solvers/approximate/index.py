"""An index rule for any number of projects and all of the model's terms.

Attention goes to the highest score: what studying a project adds to its one-safe problem against
its best rival, net of cost, times (r + rate). With balanced news and a fixed rival that is the
exact order of search. The constants below bend it towards what exact lattices do.

The rule does not follow slides. It alternates in chords, which loses only to second order.
"""

import math

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.formulas.one_safe import cutoff_log_odds, optimal_gain, probability, run_index
from poisson_bandits.model.arrays import Arrays, Floats, Record, Records
from poisson_bandits.policies.policy import Policy, Segments, belief, chances

# Fitted on random problems of 4 to 50 projects: see docs/many-projects.md.
_CROWDING = 0.3  # the power of the Gittins index's 1 / (r + p rate), at entanglement 0; twice at 1
_HEADROOM = 0.2  # the power of the upside, for news that is mostly bad and so pays late
_INCUMBENCY = 0.25  # the log of the bonus for testing the favourite, if its news is all bad
_PREEMPTION = 0.25  # how much a cost grows with the chance that a better find makes it needless
_HOPED_SHARE = 0.5  # of the free attention, on which a project counts when it is run

_PACE = 0.15  # the first chords' length, in mean times to news
_SETTLED = 1e-6  # of the stake; a project with less riding on it counts as known
_HORIZON = 30.0  # e-folds of discounting, after which nothing changes

# Rows of the workspace. OPEN is 1 while a project matters and its belief can still move much.
# INDEX is the expected payoff at first, and -inf for a project that cannot be run.
_BELIEF, _GOOD, _BAD, _OPEN, _INDEX, _PRIOR_GOOD, _PRIOR_BAD = range(7)

# The discount rate, the entanglement, the stake that counts as none, and whether to be cautious.
Settings = tuple[float, float, float, bool]


class IndexRule(Policy):
    """If ``cautious``, it runs the highest expected payoff and never pays for attention.

    Its expected flow then never falls, so it is proved to be no worse than never learning.
    """

    def __init__(self, arrays: Arrays, *, cautious: bool = False) -> None:
        super().__init__(arrays)
        settled = _SETTLED * arrays.stake
        self._settings = arrays.discount_rate, arrays.entanglement, settled, cautious
        self._work = np.zeros((7, len(arrays.ranked)))
        self._work[_PRIOR_GOOD:] = np.vstack(chances(arrays, self._work[:1]))

    def act(self, states: Floats) -> Segments:
        segments = Segments.blank(*states.shape)
        _act(self.arrays.projects, self._settings, states, *segments, self._work.copy())
        return segments


@formula
def _survey(projects: Records, state: Floats, settled: float, work: Floats) -> tuple[int, float]:
    """Fill the workspace. Returns how many of the ranked projects are filled in, and the floor."""
    floor = -math.inf
    for z in range(len(projects)):
        project = projects[z]
        if project.reward <= floor:
            return z, floor
        log_odds = belief(project, state[z])
        good, bad = work[_PRIOR_GOOD, z], work[_PRIOR_BAD, z]
        if math.isinf(state[z]):
            good, bad = (1.0, 0.0) if state[z] > 0 else (0.0, 1.0)
        elif state[z] > 0:
            good, bad = probability(log_odds), probability(-log_odds)
        work[_BELIEF, z], work[_GOOD, z], work[_BAD, z] = log_odds, good, bad
        live = project.contender and math.isfinite(log_odds)
        span = project.reward - project.bad_reward
        live = live and good * span > settled and (bad * span > settled or project.needs_proof)
        work[_OPEN, z], work[_INDEX, z] = live, -math.inf
        if not project.needs_proof or log_odds == math.inf:
            work[_INDEX, z] = good * project.reward + bad * project.bad_reward
            floor = max(floor, project.bad_reward if live else work[_INDEX, z])
    return len(projects), floor


@formula
def _two_highest(work: Floats, size: int) -> tuple[int, float, float]:
    """The project with the highest index, that index, and the next."""
    leader, best, second = 0, -math.inf, -math.inf
    for z in range(size):
        second = max(second, min(best, work[_INDEX, z]))
        if work[_INDEX, z] > best:
            leader, best = z, work[_INDEX, z]
    return leader, best, second


@formula
def _study(
    project: Record, work: Floats, z: int, rival: float, cost: float, discount_rate: float
) -> tuple[float, float]:
    """A study's plain score, and the attention after which it stops paying its cost."""
    log_odds, good, bad = work[_BELIEF, z], work[_GOOD, z], work[_BAD, z]
    good_rate, bad_rate = project.good_rate, project.bad_rate
    upside, downside = project.reward - rival, rival - project.bad_reward
    if upside <= 0 or (downside <= 0 and not project.needs_proof):
        return 0.0, math.inf
    good_fade, bad_fade = discount_rate + good_rate, discount_rate + bad_rate
    drift, lead = good_rate - bad_rate, good * upside - bad * downside

    # Far enough along the silent path, only the faster news can change what is run.
    stop, prize = math.inf, good_rate * upside if drift > 0 else bad_rate * downside
    if cost > 0 and (drift > 0 or (drift < 0 and not project.needs_proof)):
        if cost >= prize:
            return 0.0, math.inf
        stop = (log_odds - math.copysign(1.0, drift) * math.log(cost / (prize - cost))) / drift
    if project.needs_proof:
        patience = 1.0 if drift >= 0 else 1.0 / (good + bad * good_fade / bad_fade)
        return good * good_rate * upside * patience - cost, stop
    at_once = (bad * bad_rate * downside if lead > 0 else good * good_rate * upside) - cost
    if drift * lead <= 0 and (lead != 0 or drift >= 0):  # silence only confirms the choice
        return at_once, stop

    gain = optimal_gain(log_odds, upside, downside, good_rate, bad_rate, discount_rate, 0.0)
    gain -= max(lead, 0.0)
    if cost > 0:
        if stop <= 0 or (log_odds - drift * stop - math.log(downside / upside)) * drift > 0:
            return at_once, math.inf  # the study would stop before silence changed anything
        if_good, if_bad = good * math.exp(-good_fade * stop), bad * math.exp(-bad_fade * stop)
        gain -= prize * (if_good / good_fade if drift > 0 else if_bad / bad_fade)
        gain -= cost * ((good - if_good) / good_fade + (bad - if_bad) / bad_fade)
    return max(gain * max(good_fade, bad_fade), at_once), stop


@formula
def _choose_study(
    projects: Records, settings: Settings, work: Floats, size: int, floor: float
) -> tuple[int, float, float]:
    """The project to investigate or -1, the ratio of its score to the next, and where it stops."""
    discount_rate, entanglement, _, cautious = settings
    favourite, best, second = _two_highest(work, size)
    choice, top, runner_up, stop, hazard = -1, 0.0, 0.0, math.inf, 0.0
    spare, spare_score, headroom = -1, 0.0, 0.0
    for z in range(size):
        project = projects[z]
        if not work[_OPEN, z] or (cautious and project.attention_cost > 0):
            continue
        rate, rise = max(project.good_rate, project.bad_rate), project.reward - floor
        headroom, ceiling = max(headroom, rise), work[_GOOD, z] * rate * rise
        if z != favourite and ceiling <= runner_up:
            continue
        tied = entanglement * rate if z == favourite else 0.0  # news that would come for nothing
        cost = project.attention_cost * (discount_rate + _PREEMPTION * hazard + tied)
        rival = second if z == favourite else best
        score, its_stop = _study(project, work, z, rival, cost, discount_rate)
        if score > 0:
            crowding = math.log1p(work[_GOOD, z] * rate / discount_rate)
            bonus = -_CROWDING * (1.0 + entanglement) * crowding
            if project.bad_rate > project.good_rate:
                lateness = _HEADROOM * math.log(rise / headroom) + _INCUMBENCY * (z == favourite)
                bonus += lateness * (1.0 - project.good_rate / rate)
            score *= math.exp(bonus)
        elif cost == 0 and z != favourite and ceiling > spare_score:
            spare, spare_score = z, ceiling  # of use only if the favourite falls, but free
        runner_up = max(runner_up, min(top, score))
        if score > top:
            choice, top, stop = z, score, its_stop
            hazard = work[_GOOD, z] * (project.good_rate if project.needs_proof else rate)
    return (choice, top / runner_up, stop) if choice >= 0 else (spare, 1.0, math.inf)


@formula
def _basis(project: Record, settings: Settings, alone: bool) -> tuple[float, float, float]:
    """The news rate, discount rate and entanglement of the one-safe problem behind an index."""
    discount_rate, entanglement, _, cautious = settings
    share = 1.0 if alone else entanglement + _HOPED_SHARE * (1.0 - entanglement)
    rate = share * max(project.good_rate, project.bad_rate)
    return rate, discount_rate, 0.0 if cautious else entanglement / share


@formula
def _chord(project: Record, work: Floats, z: int, discount_rate: float, elapsed: float) -> float:
    """The attention after which to think again. It grows as the future's weight fades."""
    drift = project.good_rate - project.bad_rate
    now, first = (_GOOD, _PRIOR_GOOD) if drift > 0 else (_BAD, _PRIOR_BAD)
    fading = math.log(work[first, z] / work[now, z]) + discount_rate * elapsed
    rate = discount_rate + max(project.good_rate, project.bad_rate)
    return _PACE * math.exp(fading / 3) / math.sqrt(abs(drift) * rate)


@kernel
def _act(
    projects: Records,
    settings: Settings,
    states: Floats,
    exploits: Floats,
    frees: Floats,
    holds: Floats,
    work: Floats,
) -> None:
    discount_rate, entanglement = settings[0], settings[1]
    for row in range(len(states)):
        size, floor = _survey(projects, states[row], settings[2], work)
        count, elapsed = 0, 0.0  # no less time than this has gone by
        for z in range(size):
            work[_OPEN, z] *= projects[z].reward > floor
            count += work[_OPEN, z] > 0
            elapsed += states[row, z] if math.isfinite(states[row, z]) else 0.0
        study, margin, stop = -1, 1.0, math.inf
        if entanglement < 1:
            study, margin, stop = _choose_study(projects, settings, work, size, floor)
        for z in range(size if entanglement > 0 else 0):
            if work[_OPEN, z] and work[_INDEX, z] > -math.inf:
                project = projects[z]
                basis = _basis(project, settings, count == 1 and study == z)
                payoffs = project.reward, project.bad_reward
                work[_INDEX, z] = run_index(work[_BELIEF, z], *payoffs, *basis)
        run, best, second = _two_highest(work, size)
        exploits[row, run] = 1.0
        if study >= 0:
            frees[row, study] = 1.0 - entanglement

        hold = math.inf
        for z in (study, -1 if run == study else run):
            project = projects[z]
            drift = project.good_rate - project.bad_rate
            speed = entanglement * (z == run) + (1.0 - entanglement) * (z == study)
            if z < 0 or work[_OPEN, z] * drift * speed == 0:
                continue
            chord = _chord(project, work, z, discount_rate, elapsed)
            # A score moves about as fast as the log-odds, so a wide margin lasts several chords.
            attention = min(max(0.7 * math.log(margin) / abs(drift), chord), 4 * chord)
            if count == 1 and project.attention_cost == 0:
                attention = math.inf
            change = stop if z == study else math.inf
            if work[_INDEX, z] > -math.inf and (drift > 0) == (z == run):
                level = second if z == run else best
                upside, downside = project.reward - level, level - project.bad_reward
                basis = _basis(project, settings, count == 1 and study == z)
                cutoff = cutoff_log_odds(upside, downside, *basis)
                change = min(change, (work[_BELIEF, z] - cutoff) / drift)
            least = chord / (2 if count > 1 else 50)
            hold = min(hold, min(attention, max(change + 1e-6 * chord, least)) / speed)
        holds[row] = hold if discount_rate * (elapsed + hold) < _HORIZON else math.inf
