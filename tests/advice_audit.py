"""Every claim of the advice, checked by solving again or by simulation.

Tests run a slice, and benchmarks/advice.py runs thousands.
"""

import math
from collections import Counter
from functools import partial

import numpy as np

import poisson_bandits as pb
from poisson_bandits.advice.changes import Change, Variations, small
from poisson_bandits.advice.inputs import inputs
from poisson_bandits.advice.sensitivity import _effect
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.evaluation.course import course_value
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.policies.action import Move
from poisson_bandits.solvers.classic import Outlook
from poisson_bandits.solvers.lattice.lookup import values_at
from poisson_bandits.solvers.lattice.options import scores_at_start
from poisson_bandits.solvers.lattice.shortlist import Effort, left_out, shortlist, size
from poisson_bandits.solvers.lattice.sizes import finest_within
from poisson_bandits.solvers.lattice.tables import Tables
from poisson_bandits.solvers.method import DEFAULT_TOLERANCES
from poisson_bandits.views.text.phrases import rounded_towards

LATE_LOSS = 0.01  # of the stake: the most by which a later instruction may trail the best move


def again(problem, keep=(), move=None):
    """The scores of the first moves, from a solve with several times the advice's own states.

    Where a move is given and a smaller lattice shows it far ahead, that will do.
    """
    if problem.entanglement == 1:
        return pb.solve(problem).working.outlook.scores
    if move and (quick := on_a_lattice(problem, keep, 2e5, 5)).lead(move) > 3 * quick.noise:
        return quick
    if len(Contest(problem).contenders) <= 2:
        return Look(pb.solve(problem, threads=1).working.outlook)
    return on_a_lattice(problem, keep, 2.5e6, 7)


def on_a_lattice(problem, keep, states, least):
    contest, omitted = Contest(problem), 0.0
    if size(contest, contest.contenders, least) > states:
        kept = [z for z in contest.contenders if contest.ranked[z].name in keep]
        fits = lambda projects: size(contest, projects, least) <= states  # noqa: E731
        projects = shortlist(contest, fits, Effort(5, states / 100), kept)
        omitted = left_out(contest, projects)
        contest = contest.among(projects)
    resolution = min(finest_within(contest, states), 256)
    noise = 0.25 * contest.stake / resolution**2 + omitted
    tables = Tables(contest, resolution)
    return Look(Outlook(partial(values_at, tables), scores_at_start(tables, noise)))


def usual_error(contest):
    """That of a solve at its default tolerance, within which the advice's claims are made."""
    return DEFAULT_TOLERANCES[min(len(contest.contenders), 6)] * contest.stake


class Look:
    """A solve's scores. Where two quite different plans tie, the first move of each counts as
    tied."""

    def __init__(self, outlook):
        self.outlook, self.scores = outlook, outlook.scores

    def __getattr__(self, name):
        return getattr(self.scores, name)

    def lead(self, move):
        lead, dynamics = self.scores.lead(move), self.contest.picture
        if lead == -math.inf and self.scores.run.keys() & self.ranks(move.run):
            return -self.losses([move], math.inf)[0]  # a study that is of no use here has a price
        if not -math.inf < lead < -self.noise or len(move.run + move.investigate) > 2:
            return lead
        spell = 0.25 / dynamics.pace
        loss, at_that_rate = self.loss(move, spell), -lead * dynamics.discount_rate * spell
        if loss < min(self.noise + usual_error(self.contest), max(at_that_rate, -lead / 40)):
            return 0.0
        # If the move leads to another plan, it loses their difference however long it is held.
        return max(-loss, lead) if abs(self.loss(move, 2 * spell) - loss) < loss / 100 else lead

    def loss(self, move, length):
        dynamics = self.contest.picture
        spell = Segments.blank(1, dynamics.size)
        spell.holds[0] = length
        spell.exploit[0, dynamics.names.index(move.run[0])] = 1
        for name in move.investigate:
            spell.free[0, dynamics.names.index(name)] = 1 - dynamics.entanglement
        worth = course_value(dynamics, spell, self.outlook.values)
        return self.value - self.contest.baseline - worth


class Tally:
    """``checked`` and ``failed`` count the claims of each kind.

    With ``most_inputs``, only so many rows of the sensitivity, drawn at random, are checked.
    """

    def __init__(self, problem, most_inputs):
        self.problem, self.checked, self.failed, self.notes = problem, Counter(), Counter(), []
        self.solution, self.most_inputs = pb.solve(problem, threads=1), most_inputs
        self.advice = pb.advise(self.solution, threads=1)

    def record(self, kind, holds, note=""):
        self.checked[kind] += 1
        if not holds:
            self.failed[kind] += 1
            self.notes.append(f"{kind}: {note}")

    def effects(self):
        if self.most_inputs is None:
            varied = pb.sensitivity(self.solution, threads=1)
            self.record("smallest changes", small(varied.changes) == self.advice.changes)
            return varied.effects
        entries, variations = inputs(self.problem), Variations(self.solution)
        rng = np.random.default_rng(int(abs(self.solution.value) * 1e6))
        drawn = rng.permutation(len(entries))[: self.most_inputs]
        return [_effect(variations, 0.2, {}, entries[k]) for k in drawn]

    def sides(self, effects):
        """Each input with a break-even or None, and the end of its range on that side."""
        found = {(c.input.key, c.rises): (c.input, c.break_even) for c in self.advice.changes}
        for e in effects:
            found |= {
                (e.input.key, False): (e.input, e.below),
                (e.input.key, True): (e.input, e.above),
            }
        ends = ((entry, side, entry.range[rises]) for (_, rises), (entry, side) in found.items())
        return [(entry, side, end) for entry, side, end in ends if end != entry.value]


class Audit(Tally):
    """For the paper's terms."""

    def __init__(self, problem, most_inputs=None):
        super().__init__(problem, most_inputs)
        self.plan, self.stake = self.solution.plan, self.solution.working.stake
        # An approximate plan is only claimed to be within its gap of the best.
        gap = 2 * self.solution.error * (self.solution.method == "approximate")
        self.slack = gap + 1e-9 * (problem.stake + abs(problem.never_learning))
        self.until = self.advice.ending.time if self.advice.ending else math.inf
        self.first_move()
        self.later_moves()
        self.cost_limits()
        self.gains_and_endings()
        self.break_evens()

    def lead(self, problem, move):
        """A move's lead, and the doubt about it."""
        scores = again(problem, (*move.investigate, *move.run), move)
        return scores.lead(move), scores.noise + self.slack

    def first_move(self):
        today, others = self.plan.first_move, self.advice.alternatives
        scores = again(self.problem, (*today.investigate, *today.run))
        doubt, tied = scores.noise + self.slack, [other for other in others if other.tied]
        taken = {(role, name) for role in Move._fields for name in getattr(today, role) or [""]}
        taken |= {
            (role, name)
            for o in tied
            for role in Move._fields
            for name in getattr(o.move, role) or [""]
        }
        best = {
            (role, name) for role in Move._fields for name in getattr(scores.best, role) or [""]
        }
        self.record("first move", best <= taken or scores.lead(today) >= -doubt / 2, scores.best)
        self.record("ties", set(tied) == set(self.solution.ties))
        for other in others:
            lead, doubt = self.lead(self.problem, other.move)
            if other.tied:
                self.record("ties", lead >= -3 * (doubt + self.solution.error), (other, lead))
                self.record("ties", other.loss >= -other.error - self.solution.error, other)
            else:
                self.record("ties", lead <= doubt, (other, lead))
        losing = [other for other in others if not other.tied]
        if losing and self.solution.method != "approximate" and self.plan[0].end > losing[0].spell:
            other = losing[0]
            value, noise = self.after_spell(other.move, other.spell)
            loss = scores.value - value  # most of the lattice's error cancels
            allowed = other.error + noise + self.solution.error + 0.02 * other.loss + self.slack
            self.record("runner-up", abs(loss - other.loss) <= allowed, (other, loss))

    def after_spell(self, move, spell):
        """The value of holding a move for a spell, by Gauss's rule over when news comes."""
        problem, rate, tied = self.problem, self.problem.discount_rate, self.problem.entanglement
        shares = Counter({move.run[0]: tied})
        shares.update(dict.fromkeys(move.investigate, 1 - tied))
        cost = sum((1 - tied) * problem.project(name).attention_cost for name in move.investigate)
        contest = Contest(problem)
        doubts = [contest.ranked[z] for z in contest.contenders if contest.ranked[z].name in shares]

        def silent(time):
            weight = math.exp(-rate * time) * math.prod(
                p.prior * math.exp(-p.good_rate * shares[p.name] * time)
                + p.doubt * math.exp(-p.bad_rate * shares[p.name] * time)
                for p in doubts
            )
            return problem.after(explored={p.name: shares[p.name] * time for p in doubts}), weight

        then, weight = silent(spell)
        end = again(then)
        value = weight * end.value
        for node, width in zip(*np.polynomial.legendre.leggauss(3), strict=True):
            then, weight = silent(spell * (node + 1) / 2)
            gain = rate * (then.project(move.run[0]).expected_reward - cost)
            for p in (then.project(doubt.name) for doubt in doubts):
                hazards = {"good": p.prior * p.good_rate, "bad": p.doubt * p.bad_rate}
                for verdict, hazard in hazards.items():
                    if hazard * shares[p.name]:
                        gain += (
                            shares[p.name]
                            * hazard
                            * again(then.after(news={p.name: verdict})).value
                        )
            value += spell * width / 2 * weight * gain
        return value, end.noise

    def later_moves(self):
        plan, far = self.plan, 3 / self.problem.discount_rate

        def holds(kind, problem, move, note):
            lead, doubt = self.lead(problem, move)
            self.record(
                kind, lead >= -LATE_LOSS * self.stake - doubt, (note, lead / (self.stake or 1))
            )

        def times(start, end):
            end = min(end, self.until, start + far)
            return [start + part * (end - start) for part in (0.05, 0.45, 0.95) if start < end]

        for phase in plan:
            for time in times(phase.start, phase.end):
                holds("steps until the review", plan.problem_at(time), phase.move, (phase, time))
        for rule in self.advice.rules:
            for time in times(rule.start, rule.end):
                if plan.at(time).explore[rule.project]:
                    then = plan.problem_at(time).after(news={rule.project: rule.verdict})
                    holds("verdict rules", then, Move(rule.run, rule.investigate), (rule, time))

    def cost_limits(self):
        def waiting(problem, cost):
            uncertain = [p for p in problem.projects if p.uncertain]
            costs = {f"{p.name}.attention_cost": max(p.attention_cost, cost) for p in uncertain}
            scores = again(problem.replace(costs))
            return scores.lead_of_waiting(), scores.noise + self.slack

        if limit := self.advice.break_even_cost:
            printed = float(rounded_towards(limit.value + limit.error, 1).replace(",", ""))
            for cost in (printed, 3 * printed):
                lead, doubt = waiting(self.problem, cost)
                self.record("cost limits", lead >= -doubt, (limit, lead))
            lead, doubt = waiting(self.problem, max(limit.value - limit.error, 0))
            self.record("cost limits", lead <= doubt, (limit, lead))
        if (ending := self.advice.ending) and ending.cost and ending.cost.value > ending.cost.error:
            then = self.plan.problem_at(self.plan[-1].start)
            cost = ending.cost.value - ending.cost.error
            scores = again(then.replace({f"{n}.attention_cost": cost for n in ending.projects}))
            self.record(
                "cost limits", scores.lead_of_waiting() <= scores.noise + self.slack, ending
            )

    def gains_and_endings(self):
        problem, gain = self.problem, self.advice.gain_over_never_learning
        run = pb.simulate(problem, self.solution, paths=20_000, seed=7, histories=6, threads=1)
        # What is too rare to be drawn leaves no trace in the standard error.
        allowed = gain.error + 5 * run.stderr + 5e-4 * self.stake + self.slack
        self.record(
            "gains", abs(run.mean - problem.never_learning - gain.value) <= allowed, run.mean
        )
        over = self.advice.gain_over_investigating_what_you_run
        if problem.entanglement < 1 and over.error:
            rule = pb.evaluate(problem, "gittins", paths=2**12, seed=3, threads=1)
            beats = self.solution.earned.value - rule.value
            self.record("gains", over.value - over.error <= beats + rule.error + self.slack, over)
            if "attention_cost" not in problem.terms and "needs_proof" not in problem.terms:
                self.record(
                    "gains", abs(over.value - beats) <= over.error + rule.error + self.slack
                )
        for history in run.histories:
            news = [k for k, event in enumerate(history.events) if event.news]
            silent = history.events[: news[0] if news else None]
            steps = [(e.time, e.run, e.investigate) for e in silent]
            planned = [(p.start, p.run, p.investigate) for p in self.plan]
            planned = planned[: len(steps)] if news else planned
            same = len(steps) == len(planned) and all(
                math.isclose(a[0], b[0]) and a[1:] == b[1:]
                for a, b in zip(steps, planned, strict=True)
            )
            self.record("endings", same, (steps, planned))
            if (
                len(news) == 1
                and self.problem.ordered.index(problem.project(history.events[news[0]].news[0]))
                in self.solution.policy.watched
            ):
                event = history.events[news[0]]
                rest = self.plan.after_news(*event.news, time=event.time)
                self.record("endings", rest[-1].run == history.events[-1].run, (history, rest))

    def break_evens(self):
        problem, today = self.problem, self.plan.first_move
        effects = self.effects()
        at_first = again(problem, (*today.investigate, *today.run))
        trailing = min(at_first.lead(today), 0.0)
        for entry, found, end in self.sides(effects):
            keep = (entry.project, *today.investigate, *today.run)
            sign, limits = np.sign(end - entry.value), sorted((entry.value, end))
            inner = end if found is None else np.clip(found.value - sign * found.error, *limits)
            scores = again(entry.set(problem, float(inner)), keep, today)
            doubt = (
                scores.noise + self.slack + usual_error(scores.contest) * (problem.entanglement < 1)
            )
            lead = scores.lead(today) - trailing
            self.record("before a break-even", lead >= -doubt, (entry.key, found, lead, doubt))
            if found:
                outer = np.clip(found.value + sign * found.error, *limits)
                keep = (*found.investigate, *found.run, *keep)
                scores = again(entry.set(problem, float(outer)), keep)
                doubt, lead = scores.noise + self.slack, scores.lead(today)
                ahead, lead = lead, scores.lead(Move(found.run, found.investigate))
                self.record(
                    "past a break-even",
                    min(ahead, -lead) <= doubt / 2,
                    (entry.key, found, ahead, doubt),
                )
                if not Change(entry, found).is_clear:  # then the advice names no move
                    continue
                self.record(
                    "move past a break-even",
                    lead >= -3 * doubt,
                    (entry.key, found, lead, doubt),
                )
        for effect in effects[: 1 if self.most_inputs else 3]:
            for end, value in zip(effect.swing, effect.values, strict=True):
                scores = again(effect.input.set(problem, end), (effect.input.project,))
                allowed = effect.error + scores.noise + 2 * self.slack
                self.record(
                    "tornado",
                    abs(scores.value - value) <= allowed,
                    (effect.input.key, value, effect.error, scores.value),
                )
