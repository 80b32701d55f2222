"""What chance decides in a history.

One uniform number a project decides whether it is good, when its first news comes, and its studies'
results. Later news comes from a stream that the number seeds. A history is then deterministic, and
policies that share the numbers can be compared closely.
"""

import math

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.laws import news_rate
from poisson_bandits.dynamics.records import Model
from poisson_bandits.model.arrays import Floats, Record, Records
from poisson_bandits.model.links import chance_given

FATE = np.dtype(
    [
        ("payoff", np.float64),
        ("due", np.float64),  # the attention at which its next news comes
        ("luck", np.float64),  # what is left of its number
        ("good", bool),
        # The roles that it has now, and has had since the last news.
        *((f"{role}_{when}", bool) for role in ("run", "studied") for when in ("now", "lately")),
    ],
    align=True,
)


@kernel
def draw(model: Model, drawn: Floats, uniforms: Floats, fates: Records, tally: Records) -> None:
    """``drawn`` is the chance with which each project is drawn good, or NaN if it is linked."""
    projects, cliques = model.projects, model.links.cliques
    for row in range(len(uniforms)):
        weight, best = 1.0, -math.inf
        for z in range(len(projects)):
            if not math.isnan(drawn[z]):
                project, fate = projects[z], fates[row, z]
                chance = _settle(project, fate, uniforms[row, z], drawn[z])
                weight *= (project.prior if fate.good else project.doubt) / chance
        for k in range(len(cliques) - 1, -1, -1):
            z = cliques[k].project
            _settle(
                projects[z],
                fates[row, z],
                uniforms[row, z],
                chance_given(model.links, k, fates[row]),
            )
        for z in range(len(projects)):
            if fates[row, z].good or not projects[z].needs_proof:
                best = max(best, fates[row, z].payoff)
        tally[row].best, tally[row].weight, tally[row].discount = best, weight, 1.0


@formula
def _settle(project: Record, fate: Record, uniform: float, if_good: float) -> float:
    """Decide the truth and the first news, and return the chance with which that truth is drawn."""
    fate.good = good = uniform < if_good
    chance, rate = if_good if good else 1.0 - if_good, news_rate(project, good)
    fate.luck = (uniform if good else 1.0 - uniform) / chance
    fate.payoff = project.reward if good else project.bad_reward
    fate.due = -math.log(fate.luck) / rate if rate > 0 else math.inf
    return chance


@formula
def passes(study: Record, fate: Record) -> bool:
    """Decide a study's result. Each takes its own part of what is left of the number."""
    right = study.pass_if_good if fate.good else 1.0 - study.pass_if_bad
    is_right = fate.luck < right or right == 1
    fate.luck = fate.luck / right if is_right else (fate.luck - right) / (1.0 - right)
    return bool(is_right == fate.good)


@formula
def is_good_news(project: Record, fate: Record) -> bool:
    """Decide what the news that is due says, and when the next comes."""
    false_rate = project.false_bad_rate if fate.good else project.false_good_rate
    if project.false_bad_rate + project.false_good_rate == 0:
        return bool(fate.good)
    rate = news_rate(project, fate.good)
    is_false = _next_number(fate) * rate < false_rate
    fate.due -= math.log(_next_number(fate)) / rate
    return bool(fate.good != is_false)


@formula
def _next_number(fate: Record) -> float:
    """Steele, Lea and Flood's SplitMix64 mixer, on the last number's 53 bits."""
    bits = np.uint64(fate.luck * 2.0**53) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    fate.luck = (float((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2.0**52
    return float(fate.luck)
