"""The choice at a node. With ``I = prospect - rate * V`` for each option, the value solves

    r V = max_i {flow_i + alpha I_i} + (1 - alpha) max_j {I_j - price_j}.

Option 0 is to run the known payoff, or to investigate nothing. Each choice (i, j) gives V as a
ratio. The best is found by Newton's method, which here means choosing against a guess of V until
nothing is gained.
"""

import math
from typing import Protocol

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.model.arrays import Record, Records

OPTION = np.dtype(
    [*((name, np.float64) for name in ("flow", "prospect", "rate", "price")), ("owner", np.int64)],
    align=True,
)

_NUDGE = 1e-15


class Terms(Protocol):
    @property
    def discount_rate(self) -> float: ...
    @property
    def entanglement(self) -> float: ...


@formula
def above(value: float, floor: float) -> float:
    """The next guess. At the value itself, a fast option's rounding could hide a slow one."""
    return value * (1.0 + _NUDGE) + _NUDGE * (2 * abs(floor) - floor)


@formula
def value_of(terms: Terms, run: Record, attend: Record) -> float:
    tied, free = terms.entanglement, 1.0 - terms.entanglement
    gains: float = run.flow + tied * run.prospect + free * (attend.prospect - attend.price)
    return gains / float(terms.discount_rate + tied * run.rate + free * attend.rate)


@formula
def scores_of(option: Record, value: float, entanglement: float) -> tuple[float, float]:
    """What running an option adds to r V, and what investigating it does."""
    worth = option.prospect - option.rate * value
    return option.flow + entanglement * worth, (1.0 - entanglement) * (worth - option.price)


@formula
def best_against(options: Records, guess: float, entanglement: float) -> tuple[int, int]:
    """What to run and what to investigate, were the value equal to the guess."""
    run, attend, best_run, best_attend = 0, 0, -math.inf, -math.inf
    for k in range(len(options)):
        running, attending = scores_of(options[k], guess, entanglement)
        if running > best_run:
            best_run, run = running, k
        if attending > best_attend:
            best_attend, attend = attending, k
    return run, attend


@formula
def best_choice(
    terms: Terms, options: Records, floor: float, run: int, attend: int
) -> tuple[float, int, int]:
    """The value and the best options, found by improving on the given ones."""
    value = value_of(terms, options[run], options[attend])
    while True:
        i, j = best_against(options, above(value, floor), terms.entanglement)
        better = value if i == run and j == attend else value_of(terms, options[i], options[j])
        if not better > value:
            return value, run, attend
        value, run, attend = better, i, j
