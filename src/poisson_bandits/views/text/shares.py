"""The shares of a slide, only as finely as they are known and matter.

A grid finds them to within about a tenth, and the value hardly changes over that range. So they
are given in words, as an average over the phase. The closed forms' shares are given in percent.
"""

import bisect
from collections.abc import Iterator, Mapping

from poisson_bandits.policies.plan import Phase, Plan, Shares
from poisson_bandits.views.text.phrases import capital, moment, names

_WORDS = ("a little", "about a quarter", "about half", "about three quarters", "most")
_EDGES = (0.125, 0.375, 0.625, 0.875)
_WORTH_SAYING = 0.1  # the least move in a share


def in_words(share: float) -> str:
    return _WORDS[bisect.bisect(_EDGES, share)]


def sentences(plan: Plan, phase: Phase, until: float) -> Iterator[str]:
    """How a phase splits the investment and the free attention."""
    entangled = plan.problem.entanglement == 1
    if plan.policy.alternates:
        typical = plan.typical_shares(phase)
        for what, split in _splits(typical, entangled):
            parts = [f"{in_words(share)} to {name}" for name, share in split.items()]
            yield f"Of the {what}, give {names(parts)}."
        if typical.investigate and typical.effort < _EDGES[-1]:
            yield capital(f"{in_words(typical.effort)} of your free attention is enough.")
        return
    end = min(phase.end, until)
    first, last = (
        plan.shares_at(phase.start),
        plan.shares_at(phase.start + 0.999 * min(end - phase.start, 1e300)),
    )
    later = dict(_splits(last, entangled))
    for what, split in _splits(first, entangled):
        yield f"At first the {what} goes {_percents(split)}."
        moved = later.get(what, split)
        if max(abs(moved.get(name, 0.0) - share) for name, share in split.items()) > _WORTH_SAYING:
            when = "In the end" if end > 1e300 else f"By {moment(end, plan.problem.time_unit)}"
            yield f"{when} it goes {_percents(moved)}."


def _splits(shares: Shares, entangled: bool) -> list[tuple[str, Mapping[str, float]]]:
    both = [("investment", shares.run), ("attention", shares.investigate)]
    return [(what, split) for what, split in both[: 2 - entangled] if len(split) > 1]


def _percents(split: Mapping[str, float]) -> str:
    return names([f"{share:.0%} to {name}" for name, share in split.items()])
