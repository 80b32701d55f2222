"""A dated study: paid for when it starts, it passes or fails after a known time."""

from dataclasses import dataclass, fields
from typing import Any, Self

from poisson_bandits.model.checks import LARGEST, InputError, flag, label, number, unknown

_CHANCE = "Give a probability from 0 to 1."


@dataclass(frozen=True, init=False)
class Study:
    """One stage of learning about a project.

    Args:
        duration: The time from its start to its result.
        cost: The one-off sum that is paid when it starts.
        pass_if_good: The chance that it passes if the project is good: its power.
        pass_if_bad: The chance that it passes if the project is bad: a false positive.
        pilot: Whether the project must be run throughout. A pilot takes no study slot.
        name: How plans and messages refer to it.
        elapsed: If it is under way, and so paid for, the time since it started.
    """

    duration: float
    cost: float
    pass_if_good: float
    pass_if_bad: float
    pilot: bool
    name: str | None
    elapsed: float | None

    def __init__(
        self,
        duration: float,
        *,
        cost: float = 0.0,
        pass_if_good: float = 1.0,
        pass_if_bad: float = 0.0,
        pilot: bool = False,
        name: str | None = None,
        elapsed: float | None = None,
    ) -> None:
        name = None if name is None else label(name, "A study's name")
        try:
            remedy = (
                "Give the time to its result, above 0. A short one will do for an instant test."
            )
            duration = number(duration, "duration", remedy, low=1 / LARGEST)
            if elapsed is not None:
                remedy = f"Give a time from 0 to under its duration, {duration:g}, or its result."
                elapsed = number(elapsed, "elapsed", remedy, low=0, high=duration * (1 - 1e-15))
            vars(self).update(
                duration=duration,
                cost=number(cost, "cost", "Give a one-off sum of 0 or more.", low=0),
                pass_if_good=number(pass_if_good, "pass_if_good", _CHANCE, low=0, high=1),
                pass_if_bad=number(pass_if_bad, "pass_if_bad", _CHANCE, low=0, high=1),
                pilot=flag(pilot, "pilot"),
                name=name,
                elapsed=elapsed,
            )
            if self.pass_if_bad > self.pass_if_good:
                raise InputError(
                    f"pass_if_bad is {pass_if_bad}, above its pass_if_good of {pass_if_good}. "
                    "A pass must be good news: swap them, or check that pass_if_bad is the chance "
                    "of a false positive and not the specificity."
                )
        except InputError as error:
            raise InputError(
                f"{'A study' if name is None else f'Study {name!r}'}: {error}"
            ) from None

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        for key in changes.keys() - set(STUDY_FIELDS):
            raise unknown("field of a study", key, STUDY_FIELDS)
        return type(self)(**vars(self) | changes)


STUDY_FIELDS = tuple(entry.name for entry in fields(Study))
