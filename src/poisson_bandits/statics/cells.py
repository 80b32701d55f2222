"""The axes of a sweep, and the work on a batch of its cells, which may run on another machine."""

import annotationlib
import contextlib
import dataclasses
import functools
import inspect
import itertools
import math
import numbers
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.keys import SETTINGS
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.model.text import listing
from poisson_bandits.solvers.solution import Solution

MAX_CELLS = 20_000_000
FAILURE = "failure"

Columns = dict[str, NDArray[Any]]
Outputs = Sequence[str] | Callable[[Any], Any] | None


class Axis(NamedTuple):
    """Values, and the keys that all take them."""

    keys: tuple[str, ...]
    values: NDArray[Any]

    @property
    def name(self) -> str:
        return "=".join(self.keys)


def read_axes(over: Mapping[Any, Iterable[Any]]) -> list[Axis]:
    if not isinstance(over, Mapping) or not over:
        raise InputError(f"over is {over!r}. Give values by key, like {{'entanglement': [0, 1]}}.")
    axes = [
        Axis(tuple(map(str, key)) if isinstance(key, tuple) else (str(key),), _values(key, given))
        for key, given in over.items()
    ]
    keys = [key for axis in axes for key in axis.keys]
    for key in keys:
        if keys.count(key) > 1:
            raise InputError(f"{key!r} is swept twice. Give each key one list of values.")
    check_size(math.prod(len(axis.values) for axis in axes))
    return axes


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"The sweep has {cells:,} cells or more, and the limit is {MAX_CELLS:,}. "
            "Give fewer values, or sweep in parts."
        )


def _values(key: object, given: Iterable[Any]) -> NDArray[Any]:
    values = np.empty(0)
    if hasattr(given, "__array__"):
        values = np.asarray(given)
    elif isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        check_size(len(given) if isinstance(given, Sized) else 0)
        items = list(itertools.islice(given, MAX_CELLS + 1))
        kinds = set(map(type, items))
        # numpy would turn a mixture into text, or True into 1.
        alike = kinds == {bool} or all(k is not bool and issubclass(k, numbers.Real) for k in kinds)
        values = np.array(items) if alike else np.fromiter(items, object)
    if values.ndim != 1 or not len(values):
        raise InputError(f"The values of {key!r} are {given!r}. Give a flat list of one or more.")
    return values


def _switch_error(solution: Solution) -> float:
    plan = solution.plan
    return next(phase.end_error for phase in plan if phase.end >= plan.switch_time)


SOLUTION_OUTPUTS: dict[str, Callable[[Solution], object]] = {
    "value": lambda solution: solution.value,
    "error": lambda solution: solution.error,
    "npv": lambda solution: solution.npv,
    "stake": lambda solution: solution.problem.stake,
    "method": lambda solution: solution.method,
    "cutoff": lambda solution: solution.cutoff,
    "run": lambda solution: listing(solution.plan[0].run),
    "investigate": lambda solution: listing(solution.plan[0].investigate) or "nothing",
    "tied": lambda solution: bool(solution.ties),
    "switch_time": lambda solution: solution.plan.switch_time,
    "switch_time_error": _switch_error,
}


@dataclass(frozen=True)
class Job:
    """How to get from a cell's values to its outputs."""

    problem: Problem | Callable[..., Problem]
    keys: list[tuple[str, ...]]
    solver: Callable[..., Any]
    options: dict[str, Any]
    outputs: Outputs

    def check(self) -> None:
        """Refuse a mistyped name now, and not in every cell."""
        for name in self.options.keys() - set(self._keywords):
            raise unknown("option of the solver", name, self._keywords)
        if callable(self.problem):
            return
        problem = checked_problem(self.problem)
        for key in self._routes[0]:
            if "." not in key and not _is_input(problem, key):
                raise InputError(
                    f"{unknown('setting', key, [*SETTINGS[:5], *self._keywords])} "
                    f"A project's field is written like '{problem.names[0]}.prior'."
                )
            problem.targets(key)

    def run(self, values: list[NDArray[Any]], stopped: threading.Event | None = None) -> Columns:
        """The outputs of a batch, given each axis's value in each cell."""
        rows: list[Mapping[str, object]] = []
        for cell in zip(*(axis.tolist() for axis in values), strict=True):
            if stopped and stopped.is_set():
                break
            try:
                rows.append(self._cell(cell))
            except Exception as error:
                rows.append({FAILURE: reason(error)})
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: _column([row.get(name) for row in rows]) for name in names}

    @functools.cached_property
    def _keywords(self) -> list[str]:
        return _parameters(self.solver)[1:]

    @functools.cached_property
    def _routes(self) -> tuple[dict[str, int], dict[str, int]]:
        """The axis of each key that goes to the problem, and of each that goes to the solver."""
        axis_of = {key: a for a, keys in enumerate(self.keys) for key in keys}
        if callable(self.problem):
            own = set(_parameters(self.problem))
        else:  # a project may bear the name of an option
            own = {key for key in axis_of if _is_input(self.problem, key)}
        options = {key: a for key, a in axis_of.items() if key.partition(".")[0] in self._keywords}
        changes = {key: a for key, a in axis_of.items() if key in own or key not in options}
        return changes, {k: a for k, a in options.items() if "." not in k or k not in own}

    def _cell(self, values: tuple[Any, ...]) -> Mapping[str, object]:
        changes = {key: values[a] for key, a in self._routes[0].items()}
        given = self.problem
        problem = given(**changes) if callable(given) else given.replace(changes)
        # The sweep has the cores and the progress bar.
        quiet: dict[str, Any] = {"threads": 1, "progress": False}
        options = {key: quiet[key] for key in quiet if key in self._keywords} | self.options
        for key, a in self._routes[1].items():
            name, dot, entry = key.partition(".")
            options[name] = {**options.get(name, {}), entry: values[a]} if dot else values[a]
        return self._read(self.solver(problem, **options))

    def _read(self, result: Any) -> Mapping[str, object]:
        if callable(self.outputs):
            found = self.outputs(result)
            return found if isinstance(found, Mapping) else {"output": found}
        if isinstance(result, Solution):
            return {
                key: SOLUTION_OUTPUTS[key](result) for key in self.outputs or ("value", "error")
            }
        shown = [field.name for field in dataclasses.fields(result) if field.repr]
        for key in self.outputs or ():
            if not hasattr(result, key):
                raise unknown("output", key, shown)
        swept = {key for keys in self.keys for key in keys}
        return {key: getattr(result, key) for key in self.outputs or shown if key not in swept}


def _is_input(problem: Problem, key: str) -> bool:
    with contextlib.suppress(InputError):
        return bool(problem.targets(key))
    return False


def reason(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _column(entries: list[Any]) -> NDArray[Any]:
    """Floats with NaN for what is missing, or else objects with None."""
    kinds = set(map(type, entries)) - {type(None)}
    if all(issubclass(kind, numbers.Real | np.bool_) for kind in kinds):
        return np.array(entries, float)
    return np.fromiter(entries, object)


def _parameters(function: Callable[..., Any]) -> list[str]:
    # A user's annotations may name what only a type checker imports.
    unevaluated = annotationlib.Format.FORWARDREF
    return list(inspect.signature(function, annotation_format=unevaluated).parameters)
