"""The rival of a project: the flow that it must beat for a run slot, once present studies end.

That is the k-th best of the others' flows, for k slots. Each of those is taken to end high or low,
independently, so the number above any level has a distribution that is quick to add up.
"""

import math

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.model.arrays import Floats, Records

LEVELS = 7

VIEW = np.dtype(
    [
        ("good", np.float64),
        ("bad", np.float64),
        ("span", np.float64),  # the annuity until it expires
        ("charge", np.float64),  # its launch cost, if that is still to pay, spread over that
        ("flow", np.float64),  # its payoff less that charge; -inf if it may not be run
        ("rival", np.float64),  # as things stand
        ("high", np.float64),  # its flow after its study, if the news is good and if it is not
        ("low", np.float64),
        ("chance", np.float64),  # of the former
        ("wait", np.float64),  # until then; 0 if it is not being studied
        ("score", np.float64),  # how much it deserves a study slot
        ("tied", np.float64),  # what the attention that comes with running it is worth
        ("checked", bool),  # whether its score allows for the studies chosen so far
        ("pilot", bool),
    ],
    align=True,
)
"""One project as a rule sees it in one state."""


@formula
def rank(best: Floats, flow: float) -> None:
    """Enter a flow in a falling list of the best few."""
    place = len(best) - 1
    if flow > best[place]:
        while place and flow > best[place - 1]:
            best[place], place = best[place - 1], place - 1
        best[place] = flow


@kernel
def find_rival(
    views: Records, z: int, lead: float, slots: int, rival: Floats, room: Floats
) -> float:
    """Put the rival's levels and their chances in two rows. Returns the mean wait for it, or 0.

    It is the rival over z's life after a lead, which is a discounted time. Another project that
    expires first is there with the chance of its share of that life.
    """
    levels, chances, life = rival[0], rival[1], max(views[z].span - lead, 1e-300)
    levels[:], chances[:], chances[0] = 0.0, 0.0, 1.0
    if slots >= len(views) and slots > 1:
        return 0.0
    lows, highs, counts = room[0, :slots], room[1, :slots], room[2]
    lows[:] = highs[:] = -math.inf if slots == 1 else 0.0
    for y in range(len(views)):
        other = views[y]
        if y != z and other.high > lows[-1]:
            rank(lows, min(other.low, 0.0) if other.span < views[z].span else other.low)
            rank(highs, other.high)
    least, most = lows[-1], highs[-1]
    levels[0] = least = least if least > -math.inf else min(most, 0.0) if most > least else 0.0
    if most <= least:
        return 0.0

    waits = pending = 0.0
    step = (most - least) / (LEVELS - 1)
    for k in range(1, LEVELS):
        levels[k], level, room_left = least + k * step, least + (k - 0.5) * step, slots
        counts[:slots], counts[0] = 0.0, 1.0
        for y in range(len(views)):
            other = views[y]
            if y == z or other.high <= level:
                continue
            above = 1.0 if other.low > level else other.chance
            if above < 1:
                waits, pending = waits + other.wait, pending + 1
            if other.span < views[z].span and level > 0:
                above *= max(other.span - lead, 0.0) / life
            if above >= 1:
                room_left -= 1
                continue
            for n in range(room_left - 1, 0, -1):
                counts[n] += above * (counts[n - 1] - counts[n])
            counts[0] *= 1.0 - above
        chances[k] = 1.0
        for n in range(room_left):
            chances[k] -= counts[n]
        chances[k - 1] -= chances[k]
    return waits / pending if pending else 0.0
