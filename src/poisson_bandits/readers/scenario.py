"""From entries and settings to a problem. Tables, TOML and typed text all pass through here."""

import functools
import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.forms import QUOTABLE, Timing
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.ranges import Range
from poisson_bandits.readers.cells import Cell, typed
from poisson_bandits.readers.entries import Entry
from poisson_bandits.readers.faults import Faults, ignored_note, some
from poisson_bandits.readers.projects import read_projects
from poisson_bandits.readers.settings import read_settings
from poisson_bandits.readers.values import Units


class Reading(NamedTuple):
    problem: Problem
    units: Units


@dataclass(frozen=True)
class Scenario:
    """What a file says, and the settings that supply or override its ``own``."""

    entries: Sequence[Entry]
    own: Mapping[str, Any]
    overrides: Mapping[str, Any]
    faults: Faults = field(default_factory=Faults)
    remarks: Sequence[str] = ()

    @functools.cached_property
    def cells(self) -> list[Cell]:
        return [cell for entry in self.entries for cell in entry.all_cells()]

    @functools.cached_property
    def reading(self) -> Reading:
        faults = self.faults.copy()
        if not self.entries:
            faults.check()
            raise InputError(
                "There are no projects. Give a row, or a [[projects]] table, for each."
            )
        keywords, ranges, units = read_settings(self.own, self.overrides, self.cells, faults)
        running = self.overrides.get("running")
        timing = None
        if not faults.count:
            timing = Timing(keywords["discount_rate"], keywords.get("horizon", math.inf))
        read = read_projects(self.entries, units, timing, faults)
        faults.check()
        if read.correlations:
            keywords.setdefault("correlations", read.correlations)
        with faults.within(""):
            projects = [p if running is None else p.replace(running=False) for p in read.projects]
            problem = Problem(projects, **keywords, ranges=read.ranges | ranges)
            problem = problem if running is None else with_running(problem, running)
        faults.check()
        remarks = [
            *ignored_note(faults.ignored),
            *self.remarks,
            *read.remarks,
            units.clock.conversion_note(self.cells),
            *self._conventions(problem),
        ]
        stated = {**self.own, **{k: x for k, x in self.overrides.items() if x is not None}}
        labels = {"remarks": filter(None, remarks), "quoted": stated.get("quoted", self._quoted)}
        if "ranges" in stated:
            listed = _listed_ranges(stated["ranges"], units, problem)
            labels["ranges"] = {**problem.ranges, **listed}
        return Reading(problem.replace(labels), units)

    @functools.cached_property
    def _quoted(self) -> set[str]:
        """Present values count only if no payoff is a flow, since the two move differently."""
        forms = {cell.field for cell in self.cells}
        flows = ("reward", "bad_reward", "expected_reward")
        mixed = any(cell.field in flows and not cell.zero for cell in self.cells)
        return forms.intersection(QUOTABLE) - ({"npv"} if mixed else set())

    def _conventions(self, problem: Problem) -> Iterator[str]:
        """What was taken for granted, where the user may have meant otherwise."""
        pairs = list(zip(problem.projects, self.entries, strict=True))
        if ending := [
            p.name
            for p, entry in pairs
            if "npv" in entry.cells and p.reward and min(p.expires, problem.horizon) < math.inf
        ]:
            yield (
                f"The NPV of {some(ending)} is taken to be for the earliest possible launch. "
                "A later one earns less, as it has less time."
            )
        if "pass_chance" in self._quoted and all("needs_proof" not in e.cells for _, e in pairs):
            yield "As none needs proof, an option may be launched before it passes its studies."


def with_running(problem: Problem, names: Iterable[str]) -> Problem:
    """The problem in which those projects are being run, and no others."""
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    run = {problem.project(unicodedata.normalize("NFC", str(name))).name for name in listed}
    return problem.replace({"*.running": False} | {f"{name}.running": True for name in run})


def _listed_ranges(given: object, units: Units, problem: Problem) -> dict[str, Range]:
    """Ranges as ``to_toml`` writes them: a low and a high for each key of ``replace``."""
    faults, found = Faults(), {}
    for key, ends in given.items() if isinstance(given, Mapping) else [("", given)]:
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise InputError(
                'Give each of the ranges like "A.prior" = [0.2, 0.4], quotes included.'
            )
        field = problem.targets(key)[0].field
        cells = {str(k): typed(end, field, f"The range of {key}") for k, end in enumerate(ends)}
        found[key] = tuple(units.read(cells, faults)[0].values())
    faults.check()
    return found
