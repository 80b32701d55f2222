"""The audit of the advice for the wider terms. It solves again through the public names alone."""

import math
import tempfile
from pathlib import Path

import numpy as np
from advice_audit import LATE_LOSS, Tally

import poisson_bandits as pb
from poisson_bandits.advice.changes import Change
from poisson_bandits.policies.action import Move
from poisson_bandits.views.text.inputs import spoken

PATHS = 20_000


def standing(solution, move):
    """1 if a move is the solution's own and no other ties, -1 if it surely loses, and else 0."""
    if move.same_as(solution.plan.first_move):
        return 0 if solution.ties else 1
    own = [other for other in solution.alternatives() if other.move.same_as(move)]
    return -1 if not own or not own[0].tied else 0


class WiderAudit(Tally):
    def __init__(self, problem, most_inputs=None):
        super().__init__(problem, most_inputs)
        self.today, self.exact = self.solution.plan.first_move, self.solution.method == "tree"
        self.slack = 1e-8 * (problem.stake + abs(problem.never_learning))
        if problem.has_news:
            self.later_moves()
        else:
            self.next_results()
            self.first_moves()
        self.prospects()
        self.break_evens()
        self.record("words", "nan" not in str(self.advice).split())

    def holds(self, problem, move, allowed=0.0):
        """Whether a move is as good as any, or else its first spell loses at most a little."""
        again = pb.solve(problem, threads=1)
        if standing(again, move) >= 0:
            return True
        if again.method == "tree":
            return False
        # A lattice's plan has an error of its own, and its outlook may rank a near tie either way.
        look, rougher = again.working.outlook.scores, again.working.rougher.scores
        if (lead := look.lead(move)) >= 0:
            return True
        # Where two quite different plans are level, a spell on one loses far less than its lead.
        spells = (other.loss for other in again.alternatives() if other.move.same_as(move))
        if any(loss <= min(allowed + again.error, -lead / 40) for loss in spells):
            return True
        return lead >= -allowed - look.noise - 2 * abs(lead - rougher.lead(move)) - again.error

    def after(self, move, outcome, time):
        """The problem once a first move has brought those results."""
        going = {
            name: time + (self.problem.project(name).studies[0].elapsed or 0)
            for name in move.investigate
            if name not in outcome
        }
        return self.problem.after(results=outcome, under_way=going, elapsed=time, running=move.run)

    def next_results(self):
        root = self.solution.tree(0).root
        self.record("first move", root.move == self.today)
        for node in root.branches if self.exact else ():
            for outcome in node.outcomes or [{}]:
                again = pb.solve(self.after(self.today, outcome, node.time), threads=1)
                self.record("next results", self.holds(again.problem, node.move), (outcome, node))
                if not node.outcomes[1:]:
                    gap = abs(again.npv - node.npv) / again.problem.annuity
                    self.record("worth then", gap <= self.slack, (node, again.npv))

    def first_moves(self):
        """Each loss, from the chances of the results and a fresh solve after each."""
        problem, rate = self.problem, self.problem.discount_rate
        for other in self.advice.alternatives[:3] if self.exact else ():
            (run, studied), time = other.move, other.spell
            npv = -self.advice.outlay(other.move)
            for p in map(problem.project, run):
                life = min(time, p.expires)
                npv += p.expected_reward * (-math.expm1(-rate * life) / rate if rate else life)
            firsts = {name: problem.project(name).studies[0] for name in studied}
            due = [
                n for n, s in firsts.items() if math.isclose(s.duration - (s.elapsed or 0), time)
            ]
            for outcome, chance in self.outcomes(due) if time < problem.horizon else ():
                then = pb.solve(self.after(other.move, outcome, time), threads=1)
                npv += chance * math.exp(-rate * time) * then.npv
            loss = (self.solution.npv - npv) / problem.annuity
            self.record("first moves", abs(loss - other.loss) <= self.slack, (other, loss))

    def outcomes(self, due):
        found = [({}, 1.0)]
        for name in due:
            longer = []
            for outcome, chance in found:
                p = self.problem.after(results=outcome).project(name)
                passes = p.prior * p.studies[0].pass_if_good + p.doubt * p.studies[0].pass_if_bad
                both = {"pass": passes, "fail": 1 - passes}
                longer += [(outcome | {name: k}, chance * q) for k, q in both.items() if q > 1e-14]
            found = longer
        return found

    def later_moves(self):
        plan, ending = self.solution.plan, self.advice.ending
        until = min(ending.time if ending else math.inf, plan[-1].end)
        allowed = LATE_LOSS * self.problem.stake + self.slack

        def times(start, end):
            end = min(end, until, start + 3 * self.problem.annuity)
            return [start + part * (end - start) for part in (0.1, 0.9) if start < end]

        self.record("first move", self.holds(self.problem, self.today, self.slack))
        for phase in plan:
            for time in times(phase.start, phase.end):
                holds = self.holds(plan.problem_at(time), phase.move, allowed)
                self.record("steps until the review", holds, (phase, time))
        for rule in self.advice.rules:
            for time in times(rule.start, rule.end):
                if plan.at(time).explore[rule.project]:
                    then = plan.problem_at(time).after(news={rule.project: rule.verdict})
                    holds = self.holds(then, Move(rule.run, rule.investigate), allowed)
                    self.record("verdict rules", holds, (rule, time))

    def prospects(self):
        problem, said, earned = self.problem, self.advice.prospects, self.solution.earned
        rare = 1e-3 * problem.stake + self.slack  # too rare to be drawn leaves no trace in stderr
        run = pb.simulate(problem, self.solution, paths=PATHS, seed=7, threads=1)
        self.record("gains", abs(run.mean - earned.value) <= earned.error + 5 * run.stderr + rare)
        if usual := self.advice.usual:
            rule = pb.simulate(problem, "usual", paths=PATHS, seed=8, threads=1)
            self.record(
                "gains", abs(rule.mean - usual.value) <= usual.error + 5 * rule.stderr + rare
            )
            self.record(
                "gains", usual.value - usual.error <= earned.value + earned.error + self.slack
            )
        self.record("chances", abs(run.worse_off - said.worse_off) <= 0.02, said.worse_off)
        for name, chance in said.endings.items():
            self.record("chances", abs(run.endings[name] - chance) <= 0.02, name)
        if not problem.has_news:
            spend, over = self.spend_and_ends(self.solution.tree(0).root)
            self.record(
                "spend", abs(said.spend - spend) <= 0.02 * spend + 1e-12, (said.spend, spend)
            )
            for level in (0.5, 0.95):
                by_then = sum(q for t, q in over if t <= said.decision_times[level] * (1 + 1e-9))
                self.record("time to a decision", by_then >= level - 0.01, (level, by_then))

    def spend_and_ends(self, node, last=0.0):
        """From the whole tree: the mean spend, and when the last study ends on each way through."""
        spend, over = 0.0, []
        for name, study in node.start.items():
            p = self.problem.project(name)
            spend += node.chance * sum(
                s.cost for k, s in enumerate(p.studies) if p.study_name(k) == study
            )
        for branch in node.branches:
            more, ends = self.spend_and_ends(branch, branch.time if node.investigate else last)
            spend, over = spend + more, over + ends
        return spend, over or [(last, node.chance)]

    def break_evens(self):
        problem, effects = self.problem, self.effects()
        allowed = 2 * self.solution.error + self.slack
        for entry, found, end in self.sides(effects):
            sign, limits = np.sign(end - entry.value), sorted((entry.value, end))
            inner = end if found is None else np.clip(found.value - sign * found.error, *limits)
            holds = self.holds(entry.set(problem, float(inner)), self.today, allowed)
            self.record("before a break-even", holds, (entry.key, found))
            if found:
                past = entry.set(problem, float(np.clip(found.value + sign * found.error, *limits)))
                then, note = Move(found.run, found.investigate), (entry.key, found)
                self.record("past a break-even", not then.same_as(self.today), note)
                if Change(entry, found).is_clear:  # or else the advice names no move
                    self.record("move past a break-even", self.holds(past, then, allowed), note)
        for change in self.advice.changes:
            self.typed(change.input, change.break_even)
        for effect in effects[:2]:
            for end, value in zip(effect.swing, effect.values, strict=True):
                again = pb.solve(effect.input.set(problem, end), threads=1)
                gap, note = abs(again.value - value), (effect.input.key, value, again.value)
                self.record("tornado", gap <= effect.error + again.error + allowed, note)

    def typed(self, entry, found):
        """A break-even as it is printed can be given to --set."""
        text = spoken(entry, self.problem, found.value, 0.0)
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "problem.toml")).write_text(pb.to_toml(self.problem))
            key = "annual_discount" if text.endswith("% a year") else entry.key
            read = pb.load(path, changes={key: text}).get(entry.key)
        self.record("typed", math.isclose(read, found.value, rel_tol=0.01), (entry.key, text, read))
