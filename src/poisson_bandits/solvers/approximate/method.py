"""The method ``approximate`` for the classic terms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.model.terms import CLASSIC
from poisson_bandits.policies.policy import Policy, Scripted
from poisson_bandits.progress import Report
from poisson_bandits.solvers.approximate.beginnings import move_of
from poisson_bandits.solvers.approximate.bound import upper_bounds
from poisson_bandits.solvers.approximate.bracket import Bracket
from poisson_bandits.solvers.approximate.candidates import Candidates
from poisson_bandits.solvers.approximate.pruning import pruned
from poisson_bandits.solvers.approximate.trial import Trial
from poisson_bandits.solvers.classic import alternative, in_role
from poisson_bandits.solvers.lattice.shortlist import by_promise, preview
from poisson_bandits.solvers.method import Alternative, Task
from poisson_bandits.solvers.scores import IDLE, Scores

_MOST_OTHERS = 3
_MOST_ADOPTIONS = 4
_SPELL = 0.5  # of a study's mean time to news; sampling could not tell what a shorter one loses


class Approximate(Bracket):
    terms = CLASSIC

    def __init__(self, task: Task) -> None:
        self.contest, self._candidates = task.contest, Candidates(task.contest)
        super().__init__(task)

    @property
    def stake(self) -> float:
        return self.contest.stake

    @property
    def shortlist(self) -> Sequence[str]:
        return [self.contest.ranked[z].name for z in self._candidates.shortlist]

    def upper_bounds(self, report: Report) -> Iterator[float]:
        return (self.contest.baseline + gain for gain in upper_bounds(self.contest, report))

    def choose(self, trial: Trial) -> None:
        """The best candidate, and then any other beginning that proves better still."""
        guides = {name: self._candidates.policy(name) for name in self._candidates.names()}
        plans = {name: Scripted(pruned(self.contest, g.opening), g) for name, g in guides.items()}
        self._guide = trial.best(plans)
        plan, guide = plans[self._guide], guides[self._guide]
        for left in range(_MOST_ADOPTIONS, -1, -1):
            self._opening, others = plan.opening, dict(self._other_beginnings(plan, guide, trial))
            self._others = list(others)
            better = [other for other in others if other.loss < -other.error]
            if not better or not left:
                break
            plan = others[min(better, key=lambda other: other.loss)]

    def choose_safe(self) -> None:
        self._guide, self._others = "never paying", []
        self._opening = self._candidates.policy(self._guide).opening.rows([0]).endless()
        vars(self).pop("policy", None)

    def find_policy(self) -> Policy:
        timing = np.append(np.full(self._opening.size - 1, np.inf), 0.0)  # nothing says how good
        return Scripted(self._opening, self._candidates.policy(self._guide), timing)

    def alternatives(self, ties_only: bool) -> list[Alternative]:
        return self._others

    def _other_beginnings(
        self, plan: Policy, guide: Policy, trial: Trial
    ) -> Iterator[tuple[Alternative, Scripted]]:
        """The most promising other first moves, each with the plan that begins so."""
        contest, dynamics, first = self.contest, self.contest.dynamics, plan.opening.rows([0])
        names = dynamics.with_shares
        scores = preview(
            contest, True, [*names(first.free[0]), *names(first.exploit[0]), *self.shortlist]
        )
        for role, z in self._rivals(first, scores):
            project = contest.ranked[z if z != IDLE else int(first.free[0].argmax())]
            rate = contest.discount_rate + max(project.good_rate, project.bad_rate)
            spell = in_role(contest, first._replace(holds=np.array([_SPELL / rate])), role, z)
            rest = guide.course(
                dynamics.after_silence(dynamics.start(), spell, spell.holds), guide.negligible
            )
            other = Scripted(pruned(contest, Segments.joined([spell, rest])), guide)
            loss, error = trial.loss(other, plan)
            error += contest.rounding
            found = alternative(contest, spell, role, z, loss, error, loss <= error)
            if not found.tied:
                # The loss may be the guide's, which is less suited to another beginning.
                own, its = scores.losses([move_of(dynamics, first), found.move], found.spell)
                error += max(own - its, 0.0)
            yield replace(found, error=error, tied=bool(loss <= error)), other

    def _rivals(self, first: Segments, scores: Scores) -> list[tuple[str, int]]:
        """Those that a preview ranks next, and the most promising study that it leaves out."""
        contest, gaps = self.contest, {}
        for role, shares in (("run", first.exploit[0]), ("investigate", first.free[0])):
            planned, options = shares.nonzero()[0].tolist() or [IDLE], getattr(scores, role)
            top = max(options.values())
            for z in options.keys() - planned:
                gaps[role, z] = top.score - options[z].score
        free_study = not first.free[0] @ contest.picture.projects["attention_cost"]
        ranked = [
            (role, z)
            for role, z in sorted(gaps, key=gaps.__getitem__)
            if (contest.entanglement if role == "run" else z != IDLE or not free_study)
        ]
        unseen = [
            z for z in by_promise(contest) if z not in scores.investigate and not first.free[0, z]
        ]
        extra = [("investigate", z) for z in unseen[: contest.entanglement < 1]]
        return ranked[: _MOST_OTHERS - len(extra)] + extra if contest.stake else []
