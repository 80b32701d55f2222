"""What to do, by name: an action has the shares, and a move only the projects that get any."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.model.result import Result, as_data, flat


class Move(NamedTuple):
    """The projects to run, and those to investigate."""

    run: tuple[str, ...]
    investigate: tuple[str, ...]

    def same_as(self, other: Move) -> bool:
        """Whatever the order of the names, which follows the payoffs of a move's own problem."""
        return all({*own} == {*others} for own, others in zip(self, other, strict=True))


@dataclass(frozen=True)
class Action(Result):
    """What to run and what to investigate.

    In a plan, both map every project's name to its share, which may be 0. An action that you
    make yourself may leave out zeros.

    Attributes:
        exploit: Shares of the investment. They sum to 1, or to at most the run slots.
        explore: Total shares of attention, tied and free together. With one slot they sum to at
            most 1. Each is at least the entanglement times the project's share of investment. A
            dated study has 1 for as long as it is under way.
    """

    exploit: Mapping[str, float]
    explore: Mapping[str, float]

    @classmethod
    def of(cls, dynamics: Dynamics, segments: Segments, k: int) -> Self:
        explore = dynamics.attention(row := segments.rows(k))
        return cls(dynamics.by_name(row.exploit), dynamics.by_name(explore))

    def table(self) -> list[dict[str, Any]]:
        """One row of shares or, for the action at an array of times, a row for each."""
        shares = flat(vars(self))
        rows = zip(*(np.ravel(column).tolist() for column in shares.values()), strict=True)
        return [dict(zip(shares, row, strict=True)) for row in rows]

    def to_dict(self) -> dict[str, Any]:
        """Only the shares that are not 0."""
        return {
            role: {name: as_data(share) for name, share in shares.items() if np.any(share)}
            for role, shares in vars(self).items()
        }
