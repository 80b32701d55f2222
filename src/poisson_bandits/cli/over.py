"""What ``--over`` means: each cell is the scenario with its values given to ``--set``."""

import contextlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from poisson_bandits.cli.grids import FORMS
from poisson_bandits.cli.scenario import Scenario
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.readers.cells import typed
from poisson_bandits.readers.clock import LENGTHS, NEVER
from poisson_bandits.readers.entries import key_meant
from poisson_bandits.readers.money import SUFFIXES
from poisson_bandits.readers.settings import KEYS
from poisson_bandits.readers.values import ALL, FLAGS, SLOTS
from poisson_bandits.statics.cells import check_size

_PROBES = 9  # values of each axis
_MOST_TRIES = 1000  # to find a cell that can be read


class Over(NamedTuple):
    """One ``--over``. Values with a unit are text, and the rest numbers."""

    keys: tuple[str, ...]
    values: Sequence[Any]
    percent: bool = False  # whether they were all typed as percentages


def read_over(text: str, names: Sequence[str]) -> Over:
    key, _, values = (part.strip() for part in text.rpartition("="))
    parts = values.split(":")
    ranged = len(parts) >= 3 and parts[2].strip().isdecimal() and parts[3:] in ([], ["log"])
    if not key or not values or (len(parts) > 1 and not ranged):
        raise InputError(f"Cannot read --over {text!r}. {FORMS}")
    # A name may hold the sign that links keys.
    whole = any("=" in name and key.startswith(f"{name}.") for name in names)
    keys = (key,) if whole else tuple(key.split("="))
    entries = parts[:2] if ranged else [entry.strip() for entry in values.split(",")]
    numbers, suffixes = zip(*(_read(entry, key, text) for entry in entries), strict=True)
    units = set(suffixes) - {"", "%"}
    found: Any = list(numbers)
    if ranged:
        if not numbers[0]:  # it is 0 in any unit
            suffixes = suffixes[1:]
        if units and (len(set(suffixes)) > 1 or "never" in units):
            raise InputError(f"--over {text!r}: give both ends as numbers in the same unit.")
        found = _steps(numbers[0], numbers[1], int(parts[2]), bool(parts[3:]), text)
    if units:
        return Over(keys, [f"{x:.12g} {suffixes[0]}" for x in found] if ranged else entries)
    if key == "agents" and (ranged or all(x == round(x) for x in found)):
        return Over(keys, list(dict.fromkeys(round(x) for x in found)))
    return Over(keys, found, set(suffixes) == {"%"})


def _read(entry: str, key: str, text: str) -> tuple[float, str]:
    """A value, and the unit that followed it."""
    cell, field = typed(entry, "value", text), key_meant(key.rpartition(".")[2])
    try:
        if field in FLAGS:
            return cell.flag(), ""
        if (field in LENGTHS and cell.word in NEVER) or (field in SLOTS and cell.word in ALL):
            return np.inf, "never"
        found = cell.quantity()
    except InputError as error:
        raise InputError(f"--over {text!r}: {entry!r} {error}") from None
    scale = next((suffix for suffix, meant in SUFFIXES.items() if meant == found.scale), None)
    unit = f"per {found.per}" if found.per else found.unit and f"{found.unit}s"
    return found.value, " ".join(filter(None, [scale, found.currency, unit])) or "%" * found.percent


def _steps(low: float, high: float, size: int, geometric: bool, text: str) -> Any:
    check_size(size)
    if not size:
        raise InputError(f"--over {text!r} has no values. Ask for one or more, as in 0:1:11.")
    if geometric and min(low, high) <= 0:
        raise InputError(f"--over {text!r}: steps of equal ratio need ends above 0.")
    found = (np.geomspace if geometric else np.linspace)(low, high, size)
    if size > 100_000:
        return found
    return [float(f"{value:.15g}") for value in found.tolist()]  # not 0.30000000000000004


def to_sweep(
    scenario: Scenario, axes: Sequence[Over]
) -> tuple[Problem, Problem | Callable[..., Problem]]:
    """The first cell's problem, and what to give ``sweep``.

    That is the problem itself, which can run in bulk, if to put the numbers straight into it gives
    what reading them gives. Otherwise it is a function that reads each cell.
    """
    names, percents = scenario.source.names, {k for a in axes if a.percent for k in a.keys}

    def read(cell: Mapping[str, Any]) -> Problem:
        return scenario.problem(
            {key: f"{100 * x:.15g}%" if key in percents else x for key, x in cell.items()}
        )

    def is_input(key: str) -> bool:
        name, dot, _ = key.partition(".")
        return (
            (name != "observer_rewards" or name in names) if dot else key in (*KEYS, "correlation")
        )

    probes = [
        [
            dict.fromkeys(filter(is_input, axis.keys), axis.values[k])
            for k in np.unique(np.linspace(0, len(axis.values) - 1, _PROBES).astype(int))
        ]
        for axis in axes
    ]
    start, first = _first_readable(read, probes)
    cells = (start | probe for axis in probes for probe in axis)
    if all(_attempt(read, cell) == _attempt(first.replace, cell) for cell in cells):
        return first, first
    return first, lambda **cell: _in_unit(read(cell), first.time_unit)


def _first_readable(
    read: Callable[[Mapping[str, Any]], Problem], probes: list[list[dict[str, Any]]]
) -> tuple[dict[str, Any], Problem]:
    errors = []
    for parts in itertools.islice(itertools.product(*probes), _MOST_TRIES):
        cell = {key: value for part in parts for key, value in part.items()}
        try:
            return cell, read(cell)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _attempt(build: Callable[[Mapping[str, Any]], Problem], cell: Mapping[str, Any]) -> object:
    with contextlib.suppress(InputError):
        return build(cell)
    return None


def _in_unit(problem: Problem, unit: str | None) -> Problem:
    """Bare payoffs are per the period of the discount, and a table must keep to one."""
    if problem.time_unit != unit:
        raise InputError(f"This discount is not per {unit}, as the first is. Give --time-unit.")
    return problem
