"""What the methods share that know the optimal value in every state of random news.

They value another way to begin as a short spell on it, followed by the best that can be done.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.evaluation.course import Continuation, course_value
from poisson_bandits.solvers.method import Alternative, Method, Preview
from poisson_bandits.solvers.scores import gap_error

SPELL = 0.25  # of the mean time until discounting or the fastest news ends the present
_SHORTER_SPELLS = (1, 4, 16, 64, 256)  # a tie may hold only for such a part of that
_JUMP = 0.25  # a spell that loses under this part of what its rate implies leads to another plan
_MOST_LOSSES = 8  # alternatives that do not tie; only the nearest are valued


class Outlook[Look: Preview](NamedTuple):
    """The optimal value in any state, measured from the baseline, and the scores at the start."""

    values: Continuation
    scores: Look


class Other(NamedTuple):
    """A way to begin that is not the plan's.

    Attributes:
        lead: Over the plan's first move, were it held until discounting or news ends the matter.
        project: The one that it brings into the role, or ``IDLE``.
        hazard: The rate of news from what differs between the two moves.
        teams: All that are then run, and all investigated; None for a role that is as planned.
    """

    lead: float
    tied: bool
    role: str
    project: int
    hazard: float
    teams: tuple[Sequence[int] | None, ...] = ()


class Optimum[Look: Preview](Method):
    baseline = 0.0
    rounding: float
    """Of a value."""

    @property
    @abstractmethod
    def picture(self) -> Dynamics:
        """The dynamics with payoffs measured from the baseline, and only the news that matters."""

    @abstractmethod
    def find_outlook(self) -> Outlook[Look]: ...

    @abstractmethod
    def others(self) -> Iterator[Other]: ...

    @abstractmethod
    def spell_on(self, other: Other, planned: Segments) -> Segments:
        """What takes the place of the plan's beginning."""

    @abstractmethod
    def named(
        self, other: Other, spell: Segments, loss: float, error: float, tied: bool
    ) -> Alternative: ...

    @cached_property
    def outlook(self) -> Outlook[Look]:
        return self.find_outlook()

    @property
    def rougher(self) -> Outlook[Look]:
        """An outlook with a few times the error."""
        return self.outlook

    def worth(self, course: Segments) -> float:
        """The value of following a course until news or its end, and the best policy from there."""
        return self.baseline + course_value(self.picture, course, self.outlook.values)

    def alternatives(self, ties_only: bool) -> list[Alternative]:
        others = sorted(self.others(), key=lambda other: other.lead, reverse=True)
        # A lattice can misplace the jump from one plan to another, which only a spell shows.
        exact = ties_only and self.rougher is self.outlook
        losing = [] if exact else [other for other in others if not other.tied]
        valued = [other for other in others if other.tied] + losing[:_MOST_LOSSES]
        return [self._valued(other) for other in valued]

    def _valued(self, other: Other) -> Alternative:
        picture, plan = self.picture, self.policy.opening
        for divisor in _SHORTER_SPELLS:
            spell = SPELL / picture.pace / divisor
            planned = plan.until(spell)
            changed = self.spell_on(other, planned)
            loss, rougher = (
                course_value(picture, planned, outlook.values)
                - course_value(picture, changed, outlook.values)
                for outlook in (self.outlook, self.rougher)
            )
            error = gap_error(loss, rougher, other.hazard * spell, self.outlook.scores.noise)
            error += self.rounding
            if not other.tied or loss <= error:
                break
        jumps = loss < _JUMP * -other.lead * (1 / self.problem.annuity + other.hazard) * spell
        return self.named(other, changed, loss, error, other.tied or (jumps and loss <= error))
