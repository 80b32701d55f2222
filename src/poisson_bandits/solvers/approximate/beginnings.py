"""Other first moves for a policy under the wider terms, each followed by a rule."""

import math

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.laws import TOGETHER
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.gain_rule import GainRule
from poisson_bandits.policies.policy import Policy, Scripted

_SPELL = 0.5  # of the mean time to news; sampling could not tell what a shorter one loses


def move_of(dynamics: Dynamics, first: Segments) -> Move:
    investigated = dynamics.investigated(first, dynamics.start())
    return Move(dynamics.with_shares(first.exploit[0]), dynamics.with_shares(investigated[0]))


def begun_with(first: Segments, rule: Policy) -> tuple[Scripted, float]:
    """The policy that holds a move for a spell and then follows the rule, and that spell."""
    dynamics, start = rule.dynamics, rule.dynamics.start()
    projects, event = dynamics.projects, float(dynamics.time_to_event(start, first)[0])
    rates = np.maximum(projects["good_rate"], projects["bad_rate"])
    spell = float(projects["expires"][projects["expires"] > 0].min(initial=math.inf))
    if rates.any() and not (first.free[0] * projects["stages"]).any():
        heard = rates[dynamics.attention(first)[0] > 0]
        pace = (heard.max() if heard.any() else rates.max()) + 1 / dynamics.problem.annuity
        spell = min(spell, _SPELL / pace)
    if spell >= (1 - TOGETHER) * event:
        return Scripted(first.endless(), rule), event
    held = first._replace(holds=np.array([spell]))
    rest = rule.course(dynamics.after_silence(start, held, held.holds), rule.negligible)
    return Scripted(Segments.joined([held, rest]).compacted(), rule), spell


class Margin:
    """What may be run and studied in one state, in the order of a rule's views."""

    def __init__(self, rule: GainRule, state: State) -> None:
        self._dynamics = dynamics = rule.dynamics
        views, options = rule.views(state), dynamics.options(state)
        staged = np.flatnonzero(options.has_study[0])
        stages = state.standings["stage"][0, staged]
        self._pilots = set(staged[dynamics.model.studies[staged, stages]["pilot"]].tolist())
        self._runnable = set(np.flatnonzero(options.may_run[0]).tolist())
        learnable = (options.has_study[0] | dynamics.audible) & (dynamics.entanglement < 1)
        self._learnable = set(np.flatnonzero(learnable).tolist())
        self._by_flow = np.argsort(-views["flow"] - views["tied"], kind="stable").tolist()
        self._by_score = np.argsort(-views["score"], kind="stable").tolist()
        self._useless = {z for z in self._learnable if not views["score"][z]}
        if self._useless == self._learnable or dynamics.problem.prior:
            self._useless = set()

    def allows(self, run: set[int], studied: set[int]) -> bool:
        model = self._dynamics.model
        fits = (model.run_slots == 1) <= len(run) <= model.run_slots
        fits &= len(studied - self._pilots) <= model.study_slots and studied & self._pilots <= run
        return fits and run <= self._runnable and studied <= self._learnable

    def near(self, own: Segments, width: int) -> Segments:
        """The moves that add, drop or swap one project, of so many on each side of the margin."""
        dynamics, pilots = self._dynamics, self._pilots
        run, studied = (set(shares[0].nonzero()[0].tolist()) for shares in own[:2])
        matters = dynamics.entanglement or "launch_cost" in dynamics.problem.terms
        studies = _changed(studied, self._learnable - self._useless, self._by_score, width)
        runs = _changed(run, self._runnable, self._by_flow, width if matters else 1)
        moves = [(other, studied - (pilots - other)) for other in runs]
        for other in studies:  # a new pilot takes the place of the weakest that is run
            kept = [*(other & pilots), *(z for z in self._by_flow if z in run - (other & pilots))]
            moves.append((set(kept[: dynamics.model.run_slots]), other))
        moves = [move for move in moves if self.allows(*move)]
        found = Segments.blank(len(moves), dynamics.size)
        for k, (running, studying) in enumerate(moves):
            found.exploit[k, list(running)] = 1.0
            found.free[k, list(studying)] = 1.0 - dynamics.entanglement
        return found


def _changed(chosen: set[int], allowed: set[int], ranked: list[int], width: int) -> list[set[int]]:
    inside = [z for z in ranked if z in chosen][::-1][:width]
    outside = [z for z in ranked if z in allowed and z not in chosen][:width]
    found = [chosen - {out} | {into} for out in inside for into in outside]
    return found + [chosen | {z} for z in outside] + [chosen - {z} for z in inside]
