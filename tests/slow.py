"""Slow, plain twins of the fast methods. They share no code with the package."""

import functools
import itertools
import math

import numpy as np


def posterior(project, spent):
    good = project.prior * math.exp(-project.good_rate * spent)
    return good / (good + (1 - project.prior) * math.exp(-project.bad_rate * spent))


def mean(project, belief):
    return belief * project.reward + (1 - belief) * project.bad_reward


def chain_value(problem, steps):
    """The optimum on an even grid of beliefs, over all verdicts and all pairs of choices.

    A first-order upper bound. ``steps`` intervals lie between each prior and its limit.
    """
    projects, rate, alpha = problem.projects, problem.discount_rate, problem.entanglement

    def belief(project, node):
        if node in ("good", "bad"):
            return float(node == "good")
        limit = float(project.good_rate < project.bad_rate)
        return project.prior + (limit - project.prior) * node / steps

    def moves(state, z):
        project, node = projects[z], state[z]
        if node in ("good", "bad"):
            return []
        p, drift = belief(project, node), project.good_rate - project.bad_rate
        found = [(p * project.good_rate, "good"), ((1 - p) * project.bad_rate, "bad")]
        if drift and node < steps:
            speed = abs(drift) * p * (1 - p) / abs(belief(project, node + 1) - p)
            found.append((speed, node + 1))
        return [(w, value((*state[:z], to, *state[z + 1 :]))) for w, to in found if w > 0]

    @functools.cache
    def value(state):
        options = [moves(state, z) for z in range(len(projects))]
        prospects = [sum(w * v for w, v in option) for option in options] + [0]
        totals = [sum(w for w, _ in option) for option in options] + [0]
        costs = [project.attention_cost for project in projects] + [0]
        return max(
            (
                rate * mean(project, belief(project, state[i]))
                + alpha * prospects[i]
                + (1 - alpha) * (prospects[j] - rate * costs[j])
            )
            / (rate + alpha * totals[i] + (1 - alpha) * totals[j])
            for i, project in enumerate(projects)
            if state[i] == "good" or not project.needs_proof
            for j in range(len(totals))
        )

    return value(tuple({0: "bad", 1: "good"}.get(project.prior, 0) for project in projects))


def extrapolated_value(problem, steps):
    return 2 * chain_value(problem, 2 * steps) - chain_value(problem, steps)


def following(plan, after_news, steps=1500):
    """The value of ``plan.at(t)`` until news, then of ``after_news(name, verdict, spent)``."""
    problem = plan.problem
    projects, rate = problem.projects, problem.discount_rate
    fastest = rate + max(max(p.good_rate, p.bad_rate) for p in projects)
    times = np.expm1(np.linspace(0, math.log1p(25 * fastest / rate), steps)) / fastest
    times = np.union1d(times, [phase.start for phase in plan])
    spent, total = dict.fromkeys(problem.names, 0.0), 0.0
    for start, end in itertools.pairwise(times):
        action = plan.at((start + end) / 2)
        for offset in (0.5 - 12**-0.5, 0.5 + 12**-0.5):
            lapse = offset * (end - start)
            now = {name: spent[name] + action.explore[name] * lapse for name in spent}
            weight, gain = math.exp(-rate * (start + lapse)), 0.0
            for p in projects:
                good = p.prior * math.exp(-p.good_rate * now[p.name])
                bad = (1 - p.prior) * math.exp(-p.bad_rate * now[p.name])
                weight *= good + bad
                belief = good / (good + bad) if good + bad else p.prior
                free = action.explore[p.name] - problem.entanglement * action.exploit[p.name]
                gain += rate * (action.exploit[p.name] * mean(p, belief) - free * p.attention_cost)
                hazards = {"good": belief * p.good_rate, "bad": (1 - belief) * p.bad_rate}
                for verdict, hazard in hazards.items():
                    if hazard * action.explore[p.name] > 0:
                        gain += action.explore[p.name] * hazard * after_news(p.name, verdict, now)
            total += weight * gain * (end - start) / 2
        spent = {name: spent[name] + action.explore[name] * (end - start) for name in spent}
    return total
