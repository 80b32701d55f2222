"""What the methods named ``approximate`` share: a policy's sampled value, and a proved bound."""

import math
from abc import abstractmethod
from collections.abc import Iterator

from poisson_bandits.evaluation.value import CONFIDENCE, Evaluation, policy_value
from poisson_bandits.model.schedules import Schedules
from poisson_bandits.model.terms import CLASSIC
from poisson_bandits.progress import Report, tracking
from poisson_bandits.solvers.approximate.trial import Trial
from poisson_bandits.solvers.method import Method, Task, error_target, out_of_reach

_ENOUGH = 1e-3  # with no tol, work stops early only at this error
_FEWEST_PATHS, _MOST_PATHS = 2**11, 2**17
_LOOSEST = 0.03  # the tol for which the fewest paths do
_TRIAL_SHARE = 16  # a candidate is tried on this many times fewer paths than the winner
_CHOOSING, _SAMPLING = 0.25, 0.5  # where each ends on the progress bar


class Bracket(Method):
    """``value`` is the midpoint of the bounds, and ``error`` half their distance."""

    name = "approximate"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._looks, self._lower, self._upper = 0, -math.inf, math.inf
        with tracking(task.progress, "Solving") as report:
            self._narrow(task.tol, report)
            report(1.0)
        if task.tol and not self._meets(task.tol):
            reason = "is closer than the bounds on so many projects can get"
            raise out_of_reach(task.tol, reason, 1.1 * self.error / self.problem.stake)

    @abstractmethod
    def choose(self, trial: Trial) -> None:
        """Settle which policy ``find_policy`` gives."""

    @abstractmethod
    def choose_safe(self) -> None:
        """Settle on a policy that is proved to be no worse than never learning."""

    @abstractmethod
    def upper_bounds(self, report: Report) -> Iterator[float]:
        """Proved bounds on the optimal value, each taking longer than the last."""

    @property
    def full_sample(self) -> int:
        """A history takes longer with more projects, so there are fewer."""
        return _MOST_PATHS >> max((len(self.problem.projects) - 1).bit_length() - 4, 0)

    @property
    def assured(self) -> float:
        """What the safe policy is proved to earn."""
        return self.problem.never_learning

    def evaluation(self, paths: int, report: Report) -> Evaluation:
        return policy_value(self.policy, paths=paths, threads=self.threads, progress=report)

    @property
    def earned(self) -> Evaluation:
        return self._earned

    @property
    def confidence(self) -> float | None:
        return CONFIDENCE**self._looks if self._looks else None

    def bounds(self) -> tuple[float, float]:
        return self._lower, self._upper

    def _narrow(self, tol: float | None, report: Report) -> None:
        most, problem = self.full_sample, self.problem
        self.choose(Trial(max(most // _TRIAL_SHARE, 1), self.threads))
        # The sampling error falls about as the paths to the power 2/3, and should be under tol/2.
        wanted = _FEWEST_PATHS * (_LOOSEST / min(max(tol, 1e-9), _LOOSEST)) ** 1.5 if tol else most
        paths = min(2 ** math.ceil(math.log2(wanted)), most)
        if problem.terms <= CLASSIC or not Schedules(problem).samples:
            self._upper = problem.full_information + problem.yardsticks.rounding
        self._sample(paths, lambda done: report(_CHOOSING + (_SAMPLING - _CHOOSING) * done))
        bounds = self.upper_bounds(lambda done: report(_SAMPLING + (1 - _SAMPLING) * done))
        while not self._meets(tol) and (upper := next(bounds, None)) is not None:
            self._upper = min(self._upper, upper)
            self._settle()
        if paths < most and self._looks and (self._may_lose or not self._meets(tol)):
            self._sample(most, lambda _: report(1.0))
        if self._may_lose:
            self.choose_safe()
            self._sample(most, lambda _: report(1.0))
            self._lower = max(self._lower, self.assured - problem.yardsticks.rounding)
            self._settle()

    def _sample(self, paths: int, report: Report) -> None:
        self._earned = self.evaluation(paths, report)
        self._lower = self._earned.value - self._earned.error
        self._looks += self._earned.confidence is not None
        self._settle()

    def _settle(self) -> None:
        self.value, self.error = (self._lower + self._upper) / 2, (self._upper - self._lower) / 2

    def _meets(self, tol: float | None) -> bool:
        stake = self.problem.stake if tol else self.stake
        return self.error <= error_target(stake, tol or _ENOUGH, self._lower)

    @property
    def _may_lose(self) -> bool:
        """Whether the policy has not been shown to be as good as the safe one."""
        return self._lower < self.assured
