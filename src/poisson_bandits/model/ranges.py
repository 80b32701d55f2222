"""The low and the high of inputs that are known only roughly, and what becomes of them."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from poisson_bandits.model.checks import InputError, number
from poisson_bandits.model.forms import PRESENT_VALUES
from poisson_bandits.model.keys import Target
from poisson_bandits.model.odds import logit, probability

if TYPE_CHECKING:
    from poisson_bandits.model.problem import Problem

Range = tuple[float, float]
_FORM = 'Give a low and a high, as in {"A.prior": (0.2, 0.4)}.'
_JUST_OVER = 1 + 1e-9


class Ranges(Mapping[str, Range]):
    """An immutable mapping from a key of ``replace`` to its low and its high."""

    def __init__(self, ends: Mapping[str, Range]) -> None:
        self._ends = dict(ends)

    def __getitem__(self, key: str) -> Range:
        return self._ends[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ends)

    def __len__(self) -> int:
        return len(self._ends)

    def __hash__(self) -> int:
        return hash(frozenset(self._ends.items()))

    def __repr__(self) -> str:
        return repr(self._ends)


NO_RANGES = Ranges({})


def checked_ranges(problem: Problem, given: Any) -> Ranges:
    """The ranges under one key for each input, which names a study as plans do."""
    if not isinstance(given, Mapping):
        raise InputError(f"ranges is {given!r}. {_FORM}")
    found = {}
    for key, ends in given.items():
        if not isinstance(ends, tuple | list) or len(ends) != 2:
            raise InputError(f"The range of {key} is {ends!r}. {_FORM}")
        low = number(ends[0], f"The low of {key}", _FORM)
        high = number(ends[1], f"The high of {key}", f"Give at least its low, {low:g}.", low=low)
        for target in problem.targets(str(key)):
            if not isinstance(problem.get(name := canonical_key(problem, target)), float):
                raise InputError(f"{key} cannot have a range. Try each of its values in turn.")
            found[name] = low, high
    return Ranges(found)


def kept_ranges(old: Problem, new: Problem, names: Mapping[str, str]) -> Ranges:
    """The ranges of the inputs that a changed problem still has, under its projects' new names."""

    def moved(target: Target, ends: Range) -> tuple[Target, Range]:
        project, other = (name and names.get(name, name) for name in (target.project, target.other))
        return target._replace(project=project, other=other), ends

    return _carried(old, new, moved)


def later_ranges(old: Problem, new: Problem) -> Ranges:
    """The ranges that still apply after news, results and the passing of time."""

    def moved(before: Target, ends: Range) -> tuple[Target, Range] | None:
        target, (low, high) = before, ends
        if before.project and before.stage is not None:
            left = new.project(before.project).studies
            stage = before.stage - len(old.project(before.project).studies) + len(left)
            if stage < 0:
                return None
            target = before._replace(stage=stage)
            if (elapsed := left[stage].elapsed) is not None and target.field == "cost":
                return None
            if elapsed and target.field == "duration":
                return target, (max(low, elapsed * _JUST_OVER), max(high, left[stage].duration))
        was, now = old.get(before.key), new.get(target.key)
        if math.isclose(was, now, rel_tol=1e-9):
            return target, ends
        if target.field == "prior" and 0 < now < 1:
            shift = logit(now) - logit(was)
            return target, (probability(logit(low) + shift), probability(logit(high) + shift))
        if target.field in ("horizon", "expires") and now:  # what has not yet ended ends later
            return target, (max(low + now - was, now * (_JUST_OVER - 1)), high + now - was)
        if target.field in PRESENT_VALUES and now:
            return target, (low * now / was, high * now / was)
        return None

    return _carried(old, new, moved)


def _carried(
    old: Problem, new: Problem, move: Callable[[Target, Range], tuple[Target, Range] | None]
) -> Ranges:
    found = {}
    for key, ends in old.ranges.items():
        with contextlib.suppress(InputError):  # its project or its study is gone
            if moved := move(old.targets(key)[0], ends):
                [target] = new.targets(moved[0].key)
                found[canonical_key(new, target)] = moved[1]
    return Ranges(found)


def canonical_key(problem: Problem, target: Target) -> str:
    """The one key of an input that output uses. It names a study as plans do."""
    if target.project and target.other:
        return ".".join([*sorted([target.project, target.other]), target.field])
    if target.project and target.stage is not None:
        name = problem.project(target.project).study_name(target.stage)
        if problem.targets(key := f"{target.project}.{name}.{target.field}") == [target]:
            return key
    return target.key
