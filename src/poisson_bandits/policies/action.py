"""An action: shares of investment and attention, by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from poisson_bandits.model.arrays import Arrays, Floats
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import listing, percent


@dataclass(frozen=True)
class Action:
    """What to run and what to investigate.

    In a plan, both map every project's name to its share, which may be 0. An action that you
    make yourself may leave out zeros.

    Attributes:
        exploit: Shares of the investment. They sum to 1.
        explore: Total shares of attention, tied and free together. They sum to at most 1, and
            each is at least the entanglement times the project's share of investment.
    """

    exploit: Mapping[str, float]
    explore: Mapping[str, float]

    @classmethod
    def of(cls, problem: Problem, exploit: Floats, free: Floats) -> Self:
        """From shares in ranked order."""
        explore = problem.entanglement * exploit + free
        return cls(by_name(problem, exploit), by_name(problem, explore))

    def __str__(self) -> str:
        return f"run {_shares(self.exploit)}; attention on {_shares(self.explore)}"

    def to_dict(self) -> dict[str, Any]:
        """Only the shares that are not 0."""
        return {"exploit": _nonzero(self.exploit), "explore": _nonzero(self.explore)}


def by_name(problem: Problem, ranked: Floats) -> dict[str, float]:
    """Numbers in ranked order, keyed by name in the problem's own order."""
    values = dict(zip(problem.arrays.names, ranked.tolist(), strict=True))
    return {name: values[name] for name in problem.names}


def with_shares(arrays: Arrays, shares: Floats) -> tuple[str, ...]:
    """The names of the projects whose share is not 0, in ranked order."""
    return tuple(arrays.names[z] for z in shares.nonzero()[0])


def _nonzero(shares: Mapping[str, float]) -> dict[str, float]:
    return {name: share for name, share in shares.items() if share}


def _shares(shares: Mapping[str, float]) -> str:
    named = [n if s == 1 else f"{n} ({percent(round(s, 3))})" for n, s in _nonzero(shares).items()]
    return listing(named) or "nothing"
