"""What every method is asked, and what it gives back."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from poisson_bandits.evaluation.value import policy_value
from poisson_bandits.model.arrays import Arrays
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import percent
from poisson_bandits.policies.policy import Policy, Scripted, Segments
from poisson_bandits.progress import Progress

# By the number of contenders. Beyond six, a method does what a fixed budget of work allows.
DEFAULT_TOLERANCES = (1e-5, 1e-5, 1e-5, 1e-4, 1e-3, 1e-3, 3e-3)


class ToleranceError(InputError):
    """The error asked for cannot be delivered. The message says what can."""


class Request(NamedTuple):
    """The options of ``solve``."""

    tol: float | None = None
    threads: int | None = None
    progress: Progress = None


def error_target(arrays: Arrays, tol: float, value: float) -> float:
    """The largest error that meets a tolerance."""
    return max(tol * arrays.stake, 1e-9 * abs(value))


def out_of_reach(tol: float, reason: str, feasible: float) -> ToleranceError:
    return ToleranceError(
        f"tol is {tol:g}, which {reason}. A tol of {float(f'{1.6 * feasible:.0e}'):g} should work."
    )


class Answer(ABC):
    """One method's answer to one problem. Constructing it computes ``value`` and ``error``.

    Cached properties may be large. They are not pickled, and come back on demand.
    """

    method: ClassVar[str]
    value: float
    error: float

    def __init__(self, arrays: Arrays, request: Request) -> None:
        self.arrays, self.threads = arrays, request.threads

    @staticmethod
    def obstacle(arrays: Arrays) -> str | None:
        """Why the method does not cover a problem, or None if it does."""
        return None

    @classmethod
    def suits(cls, arrays: Arrays) -> bool:
        """Whether ``solve`` may choose the method unasked."""
        return cls.obstacle(arrays) is None

    @cached_property
    def policy(self) -> Policy:
        return self.find_policy()

    @abstractmethod
    def find_policy(self) -> Policy: ...

    def bounds(self) -> tuple[float, float]:
        return self.value - self.error, self.value + self.error

    @property
    def confidence(self) -> float | None:
        """The probability with which the bounds hold, or None if they are proved."""
        return None

    def verdict(self) -> str:
        """A sentence on how much of the gain from learning the plan captures."""
        share = max(self.value - self.arrays.baseline, 0.0) / self.arrays.stake
        return f"The plan gains {percent(round(min(share, 1.0), 3))} of the difference."

    @property
    def compares_cheaply(self) -> bool:
        """Whether ``worth`` needs no sampling."""
        return len(self.arrays.contenders) <= 2

    def worth(self, course: Segments) -> tuple[float, float]:
        """The value of following a course until news comes and the policy after, and its error."""
        result = policy_value(Scripted(course, self.policy), paths=2**14, threads=self.threads)
        return result.value, result.error

    def __getstate__(self) -> dict[str, Any]:
        cached = {
            name
            for name in vars(self)
            if isinstance(getattr(type(self), name, None), cached_property)
        }
        return {name: value for name, value in vars(self).items() if name not in cached}
