"""The method ``approximate``: a good policy, its sampled value, and a proved upper bound."""

import math

from poisson_bandits.evaluation.value import CONFIDENCE, policy_value
from poisson_bandits.model.arrays import Arrays
from poisson_bandits.model.text import percent
from poisson_bandits.policies.policy import Policy
from poisson_bandits.progress import Report, tracking
from poisson_bandits.solvers.answer import Answer, Request, error_target, out_of_reach
from poisson_bandits.solvers.approximate.bound import upper_bounds
from poisson_bandits.solvers.approximate.policy import Cautious, ManyProjects

_ENOUGH = 1e-3  # with no tol, work stops early only at this error
_FEWEST_PATHS, _MOST_PATHS = 2**11, 2**17
_SAMPLING = 0.4  # of the progress bar


class Approximate(Answer):
    method = "approximate"

    def __init__(self, arrays: Arrays, request: Request) -> None:
        super().__init__(arrays, request)
        self._cautious, self._samples = False, 0
        self._lower, self._upper = -math.inf, arrays.baseline + arrays.stake + arrays.rounding
        with tracking(request.progress, "Solving") as report:
            self._narrow(request.tol, report)
            report(1.0)
        if request.tol and not self._meets(request.tol):
            reason = f"is closer than the bounds on {len(arrays.contenders)} projects can get"
            raise out_of_reach(request.tol, reason, 1.1 * self.error / arrays.stake)

    def _narrow(self, tol: float | None, report: Report) -> None:
        arrays, most = self.arrays, _full_sample(self.arrays)
        # The sampling error falls about as the paths to the power 2/3, and should be under tol/2.
        wanted = _FEWEST_PATHS * (0.03 / min(max(tol or 0.0, 1e-9), 0.03)) ** 1.5
        paths = min(2 ** math.ceil(math.log2(wanted)), most)
        self._sample(paths, lambda done: report(_SAMPLING * done))
        bounds = upper_bounds(arrays, lambda done: report(_SAMPLING + (1 - _SAMPLING) * done))
        while not self._meets(tol or _ENOUGH) and (gain := next(bounds, None)) is not None:
            self._upper = min(self._upper, arrays.baseline + gain)
            self._settle()
        if paths < most and (self._may_lose or not self._meets(tol or _ENOUGH)):
            self._sample(most, lambda _: report(1.0))
        if self._may_lose:
            self._cautious, self._samples, self._lower = True, 0, arrays.baseline - arrays.rounding
            self.policy = self.find_policy()
            self._settle()

    def _sample(self, paths: int, report: Report) -> None:
        achieved = policy_value(self.policy, paths=paths, threads=self.threads, progress=report)
        self._lower = achieved.value - achieved.error
        self._samples += achieved.confidence is not None
        self._settle()

    def _settle(self) -> None:
        lower, upper = self.bounds()
        self.value, self.error = (lower + upper) / 2, (upper - lower) / 2

    def _meets(self, tol: float) -> bool:
        return self.error <= error_target(self.arrays, tol, self.value)

    @property
    def _may_lose(self) -> bool:
        """Whether the policy has not been shown to be as good as never learning."""
        return self._lower < self.arrays.baseline

    def find_policy(self) -> Policy:
        return Cautious(self.arrays) if self._cautious else ManyProjects(self.arrays)

    def bounds(self) -> tuple[float, float]:
        return min(self._lower, self._upper), self._upper

    @property
    def confidence(self) -> float | None:
        return CONFIDENCE**self._samples if self._samples else None

    @property
    def compares_cheaply(self) -> bool:
        return False

    def verdict(self) -> str:
        sure, attainable = (bound - self.arrays.baseline for bound in self.bounds())
        if attainable <= 1e-6 * self.arrays.stake + 20 * self.arrays.rounding:
            return "No plan can gain noticeably from learning."
        share = math.floor(1000 * max(sure, 0.0) / attainable) / 1000
        odds = f" (at {self.confidence:.2%} confidence)" if self.confidence else ""
        return (
            f"The best plan gains at most {percent(attainable / self.arrays.stake)} of the "
            f"difference, and this one is sure to capture {percent(share)} of that{odds}."
        )


def _full_sample(arrays: Arrays) -> int:
    """A history takes longer with more projects, so there are fewer."""
    return _MOST_PATHS >> max((len(arrays.ranked) - 1).bit_length() - 4, 0)
