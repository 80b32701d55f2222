"""The model's terms, and which of them a problem uses.

Every field of a project or a problem is a label, part of the core that everything understands, or
a term. Whatever computes on a problem lists the terms that it supports, so a new term makes it
step aside until someone has taught it.
"""

import math
from collections.abc import Collection, Iterable
from typing import Any

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.correlations import NONE
from poisson_bandits.model.text import listing

Terms = frozenset[str]

LABELS = frozenset(
    {"name", "note", "time_unit", "money_unit", "title", "remarks", "quoted", "ranges"}
)
CORE = frozenset(
    {"projects", "discount_rate", "prior", "log_odds", "reward", "bad_reward"}
    | {"running"}  # it matters only through a launch cost
    | {"duration", "cost", "pass_if_good", "pass_if_bad", "elapsed"}  # the core of a study
)

# Each term, with the value at which it plays no part.
STUDY_TERMS = {"pilot": False}
PROJECT_TERMS = {
    **dict.fromkeys(("good_rate", "bad_rate", "false_good_rate", "false_bad_rate"), 0.0),
    **{"attention_cost": 0.0, "needs_proof": False, "studies": ()},
    **{"launch_cost": 0.0, "expires": math.inf},
}
PROBLEM_TERMS = {
    **{"entanglement": 0.0, "horizon": math.inf, "run_slots": 1, "study_slots": 1},
    "correlations": NONE,
}

PAPER = frozenset({"good_rate", "bad_rate", "entanglement"})
"""The paper's own terms."""
CLASSIC = PAPER | {"attention_cost", "needs_proof"}
"""One project is run and one investigated, for ever. Switching is free, and news conclusive."""
DECISIONS = frozenset(
    {"launch_cost", "expires", "horizon", "run_slots", "study_slots", "correlations"}
)
"""What real decisions add, whichever way one learns."""
INCONCLUSIVE = frozenset({"false_good_rate", "false_bad_rate"})
NEWS = CLASSIC | DECISIONS | INCONCLUSIVE
"""All learning is by news at random times."""
DATED = NEWS | {"studies", "pilot"}
"""All learning is by dated studies. Rates of news count only on projects that are known."""
MIXED = NEWS - {"entanglement", "study_slots", "horizon", "expires"} | {"studies"}
"""Both kinds. With one study at a time and no date, only a study's discount factor matters."""


def is_dated(problem: Any) -> bool:
    """Whether any learning is by dated studies alone, under the wider terms: a plan is then a
    tree."""
    return not problem.terms <= CLASSIC and not problem.has_news


def used(owner: Any, defaults: dict[str, Any]) -> Terms:
    values, terms = vars(owner), []
    for term, default in defaults.items():
        if (value := values[term]) is not default and value != default:
            terms.append(term)
    return frozenset(terms)


def unsupported(terms: Iterable[str], supported: Collection[str]) -> str | None:
    """Why something that supports those terms must step aside, or None."""
    unknown = sorted(term for term in terms if term not in supported)
    return f"it has {listing(unknown)}" if unknown else None


def require(terms: Iterable[str], supported: Collection[str], what: str, remedy: str) -> None:
    if reason := unsupported(terms, supported):
        raise InputError(f"{what} does not cover this problem: {reason}. {remedy}")
