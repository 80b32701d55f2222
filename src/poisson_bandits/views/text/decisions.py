"""Decisions about dated studies, and the results that lead to them, in words."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Mapping

from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import told
from poisson_bandits.policies.tree import DecisionTree, Node
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.views.text.phrases import capital, chance, names
from poisson_bandits.views.text.section import Section, columns
from poisson_bandits.views.text.units import date, money

_MOST_NEXT = 6
_DEEPEST = 3  # results on, which is what fits across a page


def results(node: Node) -> str:
    """Such as "A passes and B fails"; empty for a decision that a date brings."""
    seen: dict[str, dict[str, None]] = defaultdict(dict)
    for outcome in node.outcomes:
        for name, result in outcome.items():
            seen[name][result] = None
    if math.prod(map(len, seen.values())) > len(node.outcomes) > 0:  # not every combination
        return ", or ".join(
            names([*itertools.starmap(told, each.items())]) for each in node.outcomes
        )
    return names(
        [
            f"{name} passes or fails" if len(own) > 1 else told(name, next(iter(own)))
            for name, own in seen.items()
        ]
    )


def decision(node: Node, problem: Problem, *, first: bool = False) -> str:
    """Such as "launch A, and start Phase II of B". The first also says what goes on."""
    steps = []
    if first and (kept := [name for name in node.run if name not in node.launch]):
        steps.append(f"keep running {names(kept)}")
    if node.launch and node.stop and problem.run_slots == 1:
        steps.append(f"switch to {names(node.launch)}")
    else:
        proved = any(
            problem.project(n).launch_cost or not problem.project(n).runnable for n in node.launch
        )
        steps += [f"stop running {names(node.stop)}"] * bool(node.stop)
        steps += [f"{'launch' if proved else 'run'} {names(node.launch)}"] * bool(node.launch)
    if node.drop:
        steps.append(f"drop {studies(node.drop, problem)}")
    if len(node.start) == 1 and (*node.start,) == node.launch and not node.drop:
        steps.append(f"start its {study_name(node.launch[0], node.start, problem) or 'study'}")
    elif node.start:
        steps.append(f"start {studies(node.start, problem)}")
    if (going := [name for name in node.investigate if name not in node.start]) and (
        first or not steps
    ):
        steps.append(
            f"{'go on with' if first else 'wait for'} the {'studies' if going[1:] else 'study'} "
            f"of {names(going)}"
        )
    if not node.investigate:
        ends = not any(later.start for later in node.branches)
        steps += ["study nothing" + (" for now" if not ends else "" if first else " more")] * (
            first or not steps or ends
        )
    return (
        ", and ".join(filter(None, ["; ".join(steps[:-1]), steps[-1]])) if steps[1:] else steps[0]
    )


def studies(given: Mapping[str, str], problem: Problem) -> str:
    """Such as "Phase I of A and B" or "the study of C", from the names of projects' studies."""
    by_name = defaultdict(list)
    for project in given:
        by_name[study_name(project, given, problem)].append(project)
    parts = (
        f"{_with_article(study or ('studies' if each[1:] else 'study'))} of {names(each)}"
        for study, each in by_name.items()
    )
    return " and ".join(parts)


def _with_article(study: str) -> str:
    """We say "Phase II" and "study 2", but "the Pilot plant"."""
    bare = re.search(r"^the |\s([IVX]+|\d+|[A-Z])[ab]?$", study, re.IGNORECASE)
    return study if bare else f"the {study}"


def study_name(project: str, given: Mapping[str, str], problem: Problem) -> str:
    """Empty for a project's only study, unless it was given a name."""
    own = problem.project(project).studies
    return given.get(project, "") if own[1:] or own[0].name else ""


def cause(node: Node, problem: Problem) -> str:
    """When a decision is taken, and on what."""
    return ": ".join(filter(None, [capital(date(node.time, problem)), results(node)]))


def worth(node: Node, problem: Problem) -> str:
    return "" if math.isnan(node.npv) else money(node.npv, problem)


def step(node: Node, problem: Problem, *, first: bool = False) -> str:
    return capital(decision(node, problem, first=first))


def for_a_page(solution: Solution) -> DecisionTree:
    return solution.tree(min(solution.tree().depth, _DEEPEST))


def next_results(tree: DecisionTree) -> Section:
    """What to do at each decision that can come next, or at the likeliest of them."""
    problem, branches = tree.problem, tree.root.branches
    likeliest = {id(node) for node in sorted(branches, key=lambda node: -node.chance)[:_MOST_NEXT]}
    shown = [node for node in branches if id(node) in likeliest]
    cells = {
        "When": [cause(node, problem) for node in shown],
        "Chance": [chance(node.chance, 2) * bool(branches[1:]) for node in shown],
        "Then": [step(node, problem) for node in shown],
    }
    rest = chance(max(1 - sum(node.chance for node in shown), 0.0), 2)
    more = [f"The decision tree has the other results, whose chance is {rest} in all."]
    return Section("What comes next", more * (len(shown) < len(branches)), columns(cells))


def outline(tree: DecisionTree) -> Section:
    problem, rows = tree.problem, [("When", "Chance", "Worth then", "Do")]
    for level, node in tree.walk():
        more = " ..." * (level == tree.depth and bool(node.branches))
        when = "  " * level + (cause(node, problem) if level else "Now")
        odds = chance(node.chance, 2) * bool(level)
        rows.append((when, odds, worth(node, problem), step(node, problem, first=not level) + more))
    return Section("", (), rows)
