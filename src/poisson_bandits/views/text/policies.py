"""Actions and plans as text."""

import itertools
import math
from collections.abc import Mapping
from functools import singledispatch

from poisson_bandits.model.text import figure, listing, percent, plural, table, told
from poisson_bandits.policies.action import Action
from poisson_bandits.policies.plan import Phase, Plan
from poisson_bandits.policies.tree import DecisionTree
from poisson_bandits.views.text import decisions
from poisson_bandits.views.text.shares import in_words

_MOST_SHARES = 4
_EXACT = 1e-4  # of a time; a smaller error is not shown


@singledispatch
def describe(result: object) -> str:
    return repr(result)


@describe.register
def _action(action: Action) -> str:
    def shares(given: Mapping[str, float]) -> str:
        named = [n if s == 1 else f"{n} ({percent(round(s, 3))})" for n, s in given.items() if s]
        return listing(named) or "nothing"

    if any(hasattr(share, "__len__") for share in action.exploit.values()):  # at several times
        return str(action.to_dataframe())
    return f"run {shares(action.exploit)}; attention on {shares(action.explore)}"


@describe.register
def _plan(plan: Plan) -> str:
    when = time_heading(plan.problem.time_unit)
    rows: list[tuple[str, ...]] = [(when, "Run", "Investigate"), *(_row(plan, p) for p in plan)]
    text = f"While no news comes\n{table(rows)}"
    if not plan.reactions:
        return text
    rows = [("Verdict", when, "Run", "Investigate")]
    for (name, verdict), group in itertools.groupby(
        plan.reactions, lambda r: (r.project, r.verdict)
    ):
        same = list(group)
        always = not same[1:] and same[0].end >= plan.attended_until(name)
        for k, reaction in enumerate(same):
            times = "any" if always else _span(reaction.start, reaction.end, 3)
            times = figure(reaction.start) if reaction.start == reaction.end else times
            moves = (listing(names) or "nothing" for names in (reaction.run, reaction.investigate))
            event = told(name, verdict, not plan.problem.project(name).may_mislead(verdict))
            rows.append(("" if k else event, times, *moves))
    return f"{text}\n\nOn the first news\n{table(rows)}"


@describe.register
def _tree(tree: DecisionTree) -> str:
    return str(decisions.outline(tree))


def time_heading(unit: str | None) -> str:
    return plural(unit).capitalize() if unit else "Time"


def _row(plan: Plan, phase: Phase) -> tuple[str, ...]:
    times = _span(phase.start, phase.end, 4)
    if phase.end_error > _EXACT * phase.end:
        times += f" ± {figure(phase.end_error, 2)}" if phase.end_error < phase.end else " (roughly)"
    return times, _role(plan, phase, "run"), _role(plan, phase, "investigate")


def _role(plan: Plan, phase: Phase, role: str) -> str:
    """The names, with their shares if there is more than one."""
    names = getattr(phase, role)
    if len(names) < 2 or len(names) > _MOST_SHARES:
        return (listing(names) or "nothing") + ", in shares" * (len(names) > 1)
    if plan.policy.alternates:
        typical = getattr(plan.typical_shares(phase), role)
        return listing([f"{name} ({in_words(typical.get(name, 0.0))})" for name in names])
    last = plan.silence.starts[-1] if phase.end == math.inf else math.nextafter(phase.end, 0)
    ends = [getattr(plan.shares_at(time), role) for time in (phase.start, last)]
    spans = (dict.fromkeys(f"{end.get(name, 0.0):.0%}" for end in ends) for name in names)
    return listing(
        [f"{name} ({' to '.join(span)})" for name, span in zip(names, spans, strict=True)]
    )


def _span(start: float, end: float, digits: int) -> str:
    if end == math.inf:
        return f"from {figure(start, digits)}"
    return f"{figure(start, digits)} to {figure(end, digits)}"
