"""What every method is asked, and what it gives back."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol

from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.checks import InputError, number
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.terms import Terms, unsupported
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.policy import Policy
from poisson_bandits.progress import Progress

# By the number of contenders. Beyond six, a method does what a fixed budget of work allows.
DEFAULT_TOLERANCES = (1e-5, 1e-5, 1e-5, 1e-4, 1e-3, 1e-3, 3e-3)
FINEST = 1e-9  # of the value; no solve strives for a smaller error


class ToleranceError(InputError):
    """The error asked for cannot be delivered. The message says what can."""


class UnsuitedError(Exception):
    """A method has found, once at work, that it does not cover the problem. The text says why."""


def checked_tol(tol: object) -> float:
    return number(tol, "tol", "Give a share of the stake above 0, such as 1e-4.", low=1e-300)


def error_target(stake: float, tol: float, value: float) -> float:
    """The largest error that meets a tolerance."""
    return max(tol * stake, FINEST * abs(value))


def out_of_reach(tol: float, reason: str, feasible: float) -> ToleranceError:
    rounded_up = float(f"{1.6 * feasible:.0e}")  # rounding to one digit takes off under a third
    return ToleranceError(f"tol is {tol:g}, which {reason}. A tol of {rounded_up:g} should work.")


class Task:
    """A problem with the options of ``solve``."""

    def __init__(
        self,
        problem: Problem,
        tol: float | None = None,
        threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.problem, self.tol, self.threads, self.progress = problem, tol, threads, progress
        self.insisted = False
        """Whether the method was asked for by name."""
        self.thrifty = True
        """Whether a study that cannot repay its cost may be ignored."""
        self.near: Method | None = None
        """For a preview, the work on a problem that differs from this one in a single input."""
        self._contest: Contest | None = None

    @property
    def contest(self) -> Contest:
        """The picture that the methods for the classic terms share."""
        self._contest = self._contest or Contest(self.problem, thrifty=self.thrifty)
        return self._contest


@dataclass(frozen=True)
class Alternative:
    """Another way to begin: a spell on another move, and then the best that can be done.

    Attributes:
        role: What differs from the plan's first move: ``"run"`` or ``"investigate"``.
        project: What takes that role instead; ``""`` for nothing.
        move: The whole of the other move.
        spell: How long it is held, unless news that could change the plan comes first.
        loss: What that loses against the plan, as a flow equivalent.
        error: The error of the loss.
        tied: Whether a short spell on it loses nothing, within the error.
    """

    role: str
    project: str
    move: Move
    spell: float
    loss: float
    error: float
    tied: bool

    @classmethod
    def to(cls, best: Move, move: Move, spell: float, loss: float, error: float) -> Alternative:
        """The alternative to the plan's move that another whole move is."""
        role = "investigate" if move.investigate != best.investigate else "run"
        added = [name for name in getattr(move, role) if name not in getattr(best, role)]
        return cls(role, next(iter(added), ""), move, spell, loss, error, loss <= error)


class Preview(Protocol):
    """A quick look at how a problem's best plan begins, for searches that need hundreds."""

    @property
    def value(self) -> float: ...

    @property
    def best(self) -> Move: ...

    @property
    def noise(self) -> float:
        """The error of the value, and of a lead."""

    def lead(self, move: Move) -> float:
        """By how much of the value a move beats all others; negative if it is not the best."""

    def lead_of_waiting(self) -> float:
        """The same for investigating nothing, whatever is run."""

    def losses(self, moves: Sequence[Move], spell: float) -> list[float]:
        """What each move loses of the value, if the best is done after it.

        With dated studies it is held to the next decision. With random news it is held for the
        spell or until its own news, and keeps losing at the rate at which it begins.
        """


class Method(ABC):
    """One method's work on one problem. Constructing it computes ``value`` and ``error``.

    Cached properties may be large. They are not pickled, and come back on demand.
    """

    name: ClassVar[str]
    terms: ClassVar[Terms]
    """The terms that it supports."""

    value: float
    error: float

    def __init__(self, task: Task) -> None:
        self.problem, self.threads = task.problem, task.threads

    @classmethod
    def obstacle(cls, task: Task) -> str | None:
        """Why the method does not cover a problem, or None if it does."""
        if task.problem.terms <= cls.terms:
            return cls.limit(task)
        return unsupported(task.problem.terms, cls.terms)

    @classmethod
    def limit(cls, task: Task) -> str | None:
        """Why it does not cover a problem although it supports all its terms, or None."""
        return None

    @classmethod
    def suits(cls, task: Task) -> bool:
        """Whether ``solve`` may choose the method unasked."""
        return task.problem.terms <= cls.terms and cls.limit(task) is None

    @classmethod
    def preview(cls, task: Task, fine: bool, keep: Sequence[str]) -> Preview | None:
        """None if it has no quick way. Of too many projects, those to ``keep`` come first."""
        return None

    @property
    def exact_preview(self) -> Preview | None:
        """The truth, where the method is exact but its previews may take shortcuts."""
        return None

    @cached_property
    def policy(self) -> Policy:
        return self.find_policy()

    @abstractmethod
    def find_policy(self) -> Policy: ...

    @abstractmethod
    def alternatives(self, ties_only: bool) -> list[Alternative]:
        """The other ways to begin. With ``ties_only``, it may leave out those that do not tie."""

    def bounds(self) -> tuple[float, float]:
        return self.value - self.error, self.value + self.error

    @property
    def confidence(self) -> float | None:
        """The probability with which the bounds hold, or None if they are proved."""
        return None

    @property
    def earned(self) -> Evaluation:
        """What the policy is worth, which is the optimal value unless the method leaves a gap."""
        return Evaluation(self.value, self.error)

    @property
    def stake(self) -> float:
        """The part of the problem's stake that the method could not prove to be out of reach."""
        return self.problem.stake

    @property
    def shortlist(self) -> Sequence[str]:
        """If there are too many projects for a preview, those that matter most, best first."""
        return ()

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), functools.cached_property)
        }
