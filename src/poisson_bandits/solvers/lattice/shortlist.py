"""Which few of many contenders matter most, and a quick look at the first move among them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from poisson_bandits.formulas.contest import Contest
from poisson_bandits.solvers.lattice.options import scores_at_start
from poisson_bandits.solvers.lattice.sizes import state_count
from poisson_bandits.solvers.lattice.tables import Tables, value_among
from poisson_bandits.solvers.scores import Scores

# The rough and the fine resolution of a preview, by the number of axes that drift. The fine ones
# have about the default error of solve.
_RESOLUTIONS = ((1, 1), (48, 256), (40, 160), (16, 48), (9, 20), (6, 12), (5, 8))
_MOST_STATES = 70_000, 800_000
_COARSEST = 5, 8
_NOISE = 0.25  # of the stake, over the resolution squared
KEPT = 5, 4  # of those that the caller would keep; a fine preview chooses more for itself
_FEWEST_NODES = 2
_MOST_TRIED = 24  # of the most promising candidates


class Effort(NamedTuple):
    """The lattices on which candidates for a shortlist are tried."""

    nodes: int
    states: int


QUICK, THOROUGH = Effort(4, 8_000), Effort(6, 150_000)


def preview(contest: Contest, fine: bool, keep: Sequence[str]) -> Scores:
    def fits(projects: list[int]) -> bool:
        return size(contest, projects, _COARSEST[fine]) <= _MOST_STATES[fine]

    omitted = 0.0
    if not fits(contest.contenders):
        ranks = {contest.ranked[z].name: z for z in contest.contenders}
        kept = [ranks[name] for name in dict.fromkeys(keep) if name in ranks][: KEPT[fine]]
        projects = shortlist(contest, fits, QUICK, kept)
        omitted = left_out(contest, projects) if fine else 0.0
        contest = contest.among(projects)
    drifting = sum(_drifts(contest, z) for z in contest.contenders)
    resolution = _RESOLUTIONS[drifting][fine]
    while size(contest, contest.contenders, resolution) > _MOST_STATES[fine]:
        resolution -= 1 + resolution // 16
    noise = _NOISE * contest.stake / resolution**2 if drifting else 0.0
    return scores_at_start(Tables(contest, resolution), noise + omitted + 10 * contest.rounding)


def of_previews(contest: Contest) -> list[str]:
    """The names that previews should keep, if even a rough one cannot have all the contenders."""
    if size(contest, contest.contenders, _COARSEST[0]) <= _MOST_STATES[0]:
        return []
    found = shortlist(contest, lambda projects: len(projects) <= max(KEPT), THOROUGH)
    return [contest.ranked[z].name for z in found]


def size(contest: Contest, projects: list[int], resolution: int) -> int:
    """The states of a lattice over some contenders."""
    return state_count([resolution if _drifts(contest, z) else 1 for z in sorted(projects)])


def shortlist(
    contest: Contest, fits: Callable[[list[int]], bool], effort: Effort, first: Sequence[int] = ()
) -> list[int]:
    """Add whichever contender raises a coarse lattice's value most, for as long as one fits.

    Those that matter most come first.
    """
    chosen = list(first)
    waiting = [z for z in by_promise(contest) if z not in chosen][:_MOST_TRIED]
    gains: dict[int, float] = {}
    while waiting:
        # Once trials would take long, the last round's gains settle the rest.
        if not gains or size(contest, chosen, effort.nodes) * (effort.nodes + 1) <= effort.states:
            base = chosen
            while size(contest, base, effort.nodes) * (effort.nodes + 1) > effort.states:
                base = base[:-1]
            value = value_among(contest, base, effort.nodes)
            gains = {z: value_among(contest, [*base, z], effort.nodes) - value for z in waiting}
        top = max(gains[z] for z in waiting) - 10 * contest.rounding
        best = next(z for z in waiting if gains[z] >= top)
        if not fits([*chosen, best]):
            break
        chosen.append(best)
        waiting.remove(best)
    return chosen


def left_out(contest: Contest, chosen: list[int]) -> float:
    """About what the other contenders would add to a shortlist's value, each on its own."""
    others = [z for z in by_promise(contest) if z not in chosen][:_MOST_TRIED]
    while size(contest, chosen, _FEWEST_NODES) > QUICK.states:
        chosen = chosen[:-1]
    value = value_among(contest, chosen, _FEWEST_NODES)
    return sum(abs(value_among(contest, [*chosen, z], _FEWEST_NODES) - value) for z in others)


def by_promise(contest: Contest) -> list[int]:
    """The contenders, by how fast news about each would pay, were it the only one."""
    payoffs = sorted(p.expected_reward for p in contest.ranked if p.runnable)

    def promise(z: int) -> float:
        p = contest.ranked[z]
        favourite = p.runnable and p.expected_reward == payoffs[-1]
        rival = [p.bad_reward, *payoffs][-2] if favourite else payoffs[-1]
        upside, downside = p.prior * (p.reward - rival), p.doubt * (rival - p.bad_reward)
        surprise = upside if p.needs_proof else min(upside, downside)
        return max(p.good_rate, p.bad_rate) * surprise - contest.discount_rate * p.attention_cost

    return sorted(contest.contenders, key=promise, reverse=True)


def _drifts(contest: Contest, z: int) -> bool:
    return contest.ranked[z].good_rate != contest.ranked[z].bad_rate
