"""The method ``approximate`` for the wider terms."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.evaluation.paths import Simulator
from poisson_bandits.policies.gain_rule import GainRule
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.schedule import Schedule
from poisson_bandits.solvers.approximate.beginnings import Margin, begun_with, move_of
from poisson_bandits.solvers.approximate.bracket import Bracket
from poisson_bandits.solvers.approximate.narrowing import (
    by_promise,
)
from poisson_bandits.solvers.approximate.rollout import worths
from poisson_bandits.solvers.approximate.trial import Trial
from poisson_bandits.solvers.method import Alternative, Task

_WORK = 8e6  # decisions times projects, in the plan's sample; above a small number, it grows
_SMALL = 40
_OVERHEAD = 8  # a decision costs as much as so many more projects would
_SCOUTS, _FEWEST_PATHS, _MOST_PATHS = 16, 2**9, 2**16
_FEWEST_FOR_TUNING = 128  # histories in a trial
_MOST_ADOPTIONS, _MOST_OTHERS = 2, 4


class Portfolio(Bracket):
    """The rule in its best temper, with the best first move that a search near its own finds."""

    def __init__(self, task: Task) -> None:
        self._dynamics = Dynamics(task.problem)
        self._rule = GainRule(self._dynamics)
        self._ranked = by_promise(task.problem, self._rule.views(self._dynamics.start()))
        super().__init__(task)

    @abstractmethod
    def rivals(self) -> list[Policy]:
        """Other policies, that the plan must be no worse than."""

    def improved(self, trial: Trial) -> Policy:
        """The rule, or a policy that is built on it and sure to be no worse."""
        return self._rule

    @cached_property
    def full_sample(self) -> int:
        """As many histories as a fixed amount of work allows, going by a few."""
        size, decisions = self._dynamics.size, []
        uniforms = np.random.default_rng(0).random((_SCOUTS, size))
        Simulator(self._rule).play(uniforms, lambda states, _: decisions.append(states.size))
        paths = _WORK * max(size, _SMALL) / _SMALL * _SCOUTS / (sum(decisions) * (size + _OVERHEAD))
        return min(max(1 << round(math.log2(paths)), _FEWEST_PATHS), _MOST_PATHS)

    def choose(self, trial: Trial) -> None:
        rule = self._rule
        for key, values in self._tempers().items() if trial.paths >= _FEWEST_FOR_TUNING else ():
            rule = trial.winner([rule, *(rule.tempered(**{key: value}) for value in values)])
        self._rule = rule
        self._guide = self.improved(trial)
        self._plan: Policy = trial.winner([self._guide, *self.rivals()])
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
        width = 4 if trial.exact else 1 + (trial.paths >= _FEWEST_FOR_TUNING)
        near = Margin(self._rule, dynamics.start()).near(first, width)
        moves = [near.rows([k]) for k in range(near.size)]
        if self._guide is not self._rule:  # it is slow, so the rule picks the few to try
            values = worths(self._rule, dynamics.start(), near, trial.paths)
            moves = [moves[k] for k in np.argsort(-values, kind="stable")[:_MOST_OTHERS]]
        own = move_of(dynamics, first)
        for move in moves:
            other, spell = begun_with(move, self._guide)
            loss, error = trial.loss(other, self._plan)
            error += 10 * self.problem.yardsticks.rounding
            yield Alternative.to(own, move_of(dynamics, move), spell, loss, error), other
