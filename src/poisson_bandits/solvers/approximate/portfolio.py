"""The method ``approximate`` for the wider terms."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.evaluation.value import Evaluation
from poisson_bandits.model.terms import DATED
from poisson_bandits.policies.gain_rule import GainRule
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.schedule import Schedule
from poisson_bandits.policies.usual import UsualRule
from poisson_bandits.progress import Report
from poisson_bandits.solvers.approximate.beginnings import begun_with, move_of, neighbours
from poisson_bandits.solvers.approximate.bracket import Bracket
from poisson_bandits.solvers.approximate.core import Narrowed, by_promise, largest_core, quick_core
from poisson_bandits.solvers.approximate.dated_market import DatedMarket
from poisson_bandits.solvers.approximate.news_market import NewsMarket
from poisson_bandits.solvers.approximate.trial import Trial
from poisson_bandits.solvers.method import Alternative, Preview, Task
from poisson_bandits.solvers.tree.openings import Openings

_PATHS_TIMES_PROJECTS = 2**19
_MOST_ADOPTIONS = 3
_CORE_EDGES = 2e6
_PREVIEW_EDGES = 3e4
_PREVIEW_NOISE = 2e-3  # of what the shortlist gains


class Portfolio(Bracket):
    """The rule in its best temper, with the best first move that a search near its own finds."""

    def __init__(self, task: Task) -> None:
        self._dynamics = Dynamics(task.problem)
        self._rule = GainRule(self._dynamics)
        self._views = self._rule.first_views()
        self._ranked = by_promise(task.problem, self._views)
        super().__init__(task)

    @abstractmethod
    def rivals(self) -> list[Policy]:
        """Other policies, that the plan must be no worse than."""

    @property
    def full_sample(self) -> int:
        return _PATHS_TIMES_PROJECTS >> max((self._dynamics.size - 1).bit_length(), 4)

    def choose(self, trial: Trial) -> None:
        rule = self._rule
        for key, values in self._tempers().items():
            rule = trial.winner([rule, *(rule.tempered(**{key: value}) for value in values)])
        self._rule = rule
        self._plan: Policy = trial.winner([rule, *self.rivals()])
        for left in range(_MOST_ADOPTIONS, -1, -1):
            others = dict(self._other_beginnings(trial))
            self._others = list(others)
            better = [other for other in others if other.loss < -other.error]
            if not better or not left:
                break
            self._plan = others[min(better, key=lambda other: other.loss)]

    def choose_safe(self) -> None:
        self._plan, self._others = Schedule(self._dynamics), []
        vars(self).pop("policy", None)

    def find_policy(self) -> Policy:
        return self._plan

    def alternatives(self, ties_only: bool) -> list[Alternative]:
        return self._others

    def _tempers(self) -> dict[str, tuple[float, ...]]:
        """The other values to try, for each part of the temper that can matter here."""
        problem, model = self.problem, self._dynamics.model
        rivalry = model.run_slots < self._dynamics.size
        costly = "attention_cost" in problem.terms or model.studies["cost"].any()
        tried = {
            "haste": (0.1, 1.0) if problem.terms & {"expires", "horizon"} else (),
            "brevity": (0.7,),
            "hope": (1.0,) if rivalry else (),
            "thrift": (0.5,) if rivalry and costly else (),
            "patience": (0.5, 2.0) if "launch_cost" in problem.terms else (),
            "curiosity": (0.5,) if model.entanglement else (),
        }
        return {key: values for key, values in tried.items() if values}

    def _other_beginnings(self, trial: Trial) -> Iterator[tuple[Alternative, Policy]]:
        dynamics, first = self._dynamics, self._plan.opening.rows([0])
        own, width = move_of(dynamics, first), 4 if trial.exact else 2
        for segment in neighbours(dynamics, first, self._views, width):
            other, spell = begun_with(segment, self._rule)
            loss, error = trial.loss(other, self._plan)
            error += 10 * self.problem.yardsticks.rounding
            yield Alternative.to(own, move_of(dynamics, segment), spell, loss, error), other


class DatedPortfolio(Portfolio):
    terms = DATED

    @classmethod
    def limit(cls, task: Task) -> str | None:
        return "it has random news" if task.problem.has_news else None

    @classmethod
    def preview(cls, task: Task, fine: bool, keep: Sequence[str]) -> Preview | None:
        if cls.limit(task):
            return None
        problem = task.problem
        ranked = by_promise(problem, GainRule(Dynamics(problem)).first_views())
        first = [name for name in keep[: 1 + int(min(problem.study_slots, 3))] if name in ranked]
        core = quick_core(problem, [*dict.fromkeys(first + ranked)], _PREVIEW_EDGES, keep)
        if not core:
            return None
        part = core.forest.dynamics.problem
        noise = _PREVIEW_NOISE * (core.value - part.never_learning) * (not core.whole)
        return Openings(core.forest, core.value, noise + core.forest.rounding)

    @property
    def shortlist(self) -> Sequence[str]:
        return self._core.studied if self._core else self._ranked[:1]

    @property
    def assured(self) -> float:
        return self._core.value if self._core else super().assured

    def rivals(self) -> list[Policy]:
        return [UsualRule(self._dynamics)]

    def choose(self, trial: Trial) -> None:
        self._core = largest_core(self.problem, self._ranked, _CORE_EDGES)
        if self._core and self._core.whole:
            self.choose_safe()
        else:
            super().choose(trial)

    def choose_safe(self) -> None:
        super().choose_safe()
        if core := self._core:
            self._plan = Narrowed(self._dynamics, core.forest)
            self._others = [*Openings(core.forest, core.value, core.forest.rounding).alternatives()]

    def evaluation(self, paths: int, report: Report) -> Evaluation:
        if self._core and isinstance(self._plan, Narrowed):
            return Evaluation(self._core.value, self._core.forest.rounding)
        return super().evaluation(paths, report)

    def upper_bounds(self, report: Report) -> Iterator[float]:
        if self._core and self._core.whole:
            yield self._core.value + self._core.forest.rounding
        else:
            yield DatedMarket(self._dynamics).upper_bound(report)


class NewsPortfolio(Portfolio):
    terms = DATED | {"false_good_rate", "false_bad_rate"}

    @classmethod
    def limit(cls, task: Task) -> str | None:
        return None if task.problem.has_news else "it has no random news"

    def rivals(self) -> list[Policy]:
        return []

    def upper_bounds(self, report: Report) -> Iterator[float]:
        yield NewsMarket(self._dynamics).upper_bound(report)
