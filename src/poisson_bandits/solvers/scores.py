"""How good each first move is under the classic terms, and the one meaning of a tie.

In the model's equation, to run i adds r m_i + alpha I_i to r V, and to investigate j adds
(1 - alpha)(I_j - r c_j). Those are the scores. A short spell on a move loses at the rate by which
its score falls short of the best, and two moves tie when that gap is within its error.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.odds import annuity
from poisson_bandits.policies.action import Move

IDLE = -1  # in place of a project to investigate


def gap_error[Size: (float, Floats)](
    gap: Size, rougher_gap: Size, hazard: Size, error: Size
) -> Size:
    """The error of a gap between scores. An error in the values enters at the rate of news."""
    return 2 * abs(gap - rougher_gap) + hazard * error


class Score(NamedTuple):
    score: float
    hazard: float
    """The rate of the news that it brings."""


Role = dict[int, Score]


class Scores(NamedTuple):
    """The scores of the projects that can take each role, and their error as a value."""

    contest: Contest
    run: Role
    investigate: Role
    value: float
    noise: float

    @classmethod
    def of(cls, contest: Contest, worths: dict[int, float], value: float, noise: float) -> Scores:
        """From each contender's I, the worth of a unit of attention."""
        rate, tied = contest.discount_rate, contest.entanglement
        run, investigate = {}, {IDLE: Score(0.0, 0.0)}
        for z, p in enumerate(contest.ranked):
            worth = worths.get(z, 0.0)
            hazard = (p.prior * p.good_rate + p.doubt * p.bad_rate) * (z in worths)
            if p.runnable:
                flow = rate * (p.expected_reward - contest.baseline)
                run[z] = Score(flow + tied * worth, tied * hazard)
            if z in worths and tied < 1:
                net = worth - rate * p.attention_cost
                investigate[z] = Score((1 - tied) * net, (1 - tied) * hazard)
        return cls(contest, run, investigate, value, noise)

    @property
    def best(self) -> Move:
        run, study = (max(role, key=role.__getitem__) for role in (self.run, self.investigate))
        return move_of(self.contest, run, study)

    def lead(self, move: Move) -> float:
        leads = [self._lead(self.run, self.ranks(move.run))]
        if self.contest.entanglement < 1:
            leads.append(self._lead(self.investigate, self.ranks(move.investigate)))
        return min(leads)

    def lead_of_best(self) -> float:
        roles = (self.run, self.investigate) if self.contest.entanglement < 1 else (self.run,)
        return min([self._lead(role, [max(role, key=role.__getitem__)]) for role in roles])

    def lead_of_waiting(self) -> float:
        return self._lead(self.investigate, [IDLE])

    def unbeaten(self, role: str, rougher: Scores) -> set[int]:
        """Those that trail no other in a role by more than the error. They tie."""
        scores, rough = getattr(self, role), getattr(rougher, role)
        rounding = self.contest.discount_rate * self.contest.rounding

        def beats(y: int, z: int) -> bool:
            gap, hazard = scores[y].score - scores[z].score, scores[y].hazard + scores[z].hazard
            error = gap_error(gap, rough[y].score - rough[z].score, hazard, self.noise)
            return bool(gap > error + rounding)

        return {z for z in scores if not any(beats(y, z) for y in scores)}

    def losses(self, moves: Sequence[Move], spell: float) -> list[float]:
        contest, found = self.contest, []
        rate, spare = contest.discount_rate, 1 - contest.entanglement
        # News of a project that is no contender changes nothing, but it costs as much.
        studies = {
            z: Score(-spare * rate * p.attention_cost, 0.0) for z, p in enumerate(contest.ranked)
        } | self.investigate
        top = max(self.run.values()).score + max(self.investigate.values()).score
        for move in moves:
            run = max(self.run[z] for z in self.ranks(move.run))
            study = max(studies[z] for z in self.ranks(move.investigate))
            held = annuity(rate + run.hazard + study.hazard, spell)
            found.append((top - (run.score + study.score)) * held)
        return found

    def ranks(self, names: tuple[str, ...]) -> list[int]:
        return [z for z, p in enumerate(self.contest.ranked) if p.name in names] or [IDLE]

    def _lead(self, role: Role, chosen: list[int]) -> float:
        """The gap to the best of the others, held until discounting or news ends the matter."""
        ours = [role[z] for z in chosen if z in role]
        others = [score for z, score in role.items() if z not in chosen]
        if not ours or not others:
            return math.inf if ours else -math.inf
        own, rival = max(ours), max(others)
        return (own.score - rival.score) / (self.contest.discount_rate + own.hazard + rival.hazard)


def move_of(contest: Contest, run: int, investigate: int) -> Move:
    if contest.entanglement == 1:  # to run is to investigate
        investigate = run if run in contest.contenders else IDLE
    studied = () if investigate == IDLE else (contest.ranked[investigate].name,)
    return Move((contest.ranked[run].name,), studied)
