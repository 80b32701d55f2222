"""Other first moves for a policy under the wider terms, each followed by a rule."""

import math
from collections.abc import Iterator

import numpy as np

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.laws import TOGETHER
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.model.arrays import Records
from poisson_bandits.policies.action import Move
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


def neighbours(
    dynamics: Dynamics, first: Segments, views: Records, width: int
) -> Iterator[Segments]:
    """The moves that add, drop or swap one project, among so many that are nearest the margin.

    ``views`` are a rule's, at the start.
    """
    model, options = dynamics.model, dynamics.options(dynamics.start())
    run, studied = (set(shares[0].nonzero()[0].tolist()) for shares in (first.exploit, first.free))
    staged = np.flatnonzero(dynamics.projects["stages"])
    pilots = set(staged[model.studies[staged, 0]["pilot"]].tolist() if dynamics.dated else ())
    runnable = set(options.may_run[0].nonzero()[0].tolist())
    learnable = (options.has_study[0] | dynamics.audible) & (dynamics.entanglement < 1)

    def changed(
        chosen: set[int], allowed: set[int], merits: np.ndarray, most: int
    ) -> list[set[int]]:
        ranked = np.argsort(-merits, kind="stable").tolist()
        inside = [z for z in ranked if z in chosen][::-1][:most]
        outside = [z for z in ranked if z in allowed - chosen][:most]
        found = [chosen - {out} | {into} for out in inside for into in outside]
        return found + [chosen | {z} for z in outside] + [chosen - {z} for z in inside]

    useful = set(np.flatnonzero(learnable & (views["score"] > 0)).tolist())
    useful = useful or set(np.flatnonzero(learnable).tolist())
    flows = np.where(options.may_run[0], views["flow"] + views["tied"], -math.inf)
    matters = dynamics.entanglement or dynamics.projects["launch_cost"].any()
    moves = [(run, other) for other in changed(studied, useful, views["score"], width)]
    moves += [
        (other, studied - (pilots - other))
        for other in changed(run, runnable, flows, (width + 1) // 2 if matters else 1)
    ]
    for runs, studies in moves:
        if needed := studies & pilots - runs:
            spare = sorted(runs - (studies & pilots), key=flows.__getitem__)
            runs = (runs | needed) - set(spare[: max(len(runs | needed) - model.run_slots, 0)])
        fits = (model.run_slots == 1) <= len(runs) <= model.run_slots and runs <= runnable
        if fits and len(studies - pilots) <= model.study_slots:
            other = Segments.blank(1, dynamics.size)
            other.exploit[0, list(runs)] = 1.0
            other.free[0, list(studies)] = 1.0 - dynamics.entanglement
            yield other
