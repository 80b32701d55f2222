"""The cost of each level of entanglement, from a table or from typed points."""

import os
from collections.abc import Iterable
from pathlib import Path

from poisson_bandits.model.checks import InputError
from poisson_bandits.readers.cells import Cell, typed
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.files import naming, read_table
from poisson_bandits.readers.layouts import COSTS


def read_costs(path: str | os.PathLike[str]) -> dict[float, float]:
    """From a table with the columns level and cost."""
    faults = Faults()
    with naming(path):
        rows = read_table(Path(path), COSTS, faults)
        faults.check()
        return _costs(((row["level"], row["cost"]) for row in rows.values()), faults)


def typed_costs(points: Iterable[str]) -> dict[float, float]:
    """From texts such as "0.5=1.2"."""
    pairs = []
    for text in points:
        level, sign, cost = text.partition("=")
        if not sign:
            raise InputError(f"The point {text!r} has no '='. Write LEVEL=COST, like 0.5=1.2.")
        pairs.append((typed(level, "level", text), typed(cost, "cost", text)))
    return _costs(pairs, Faults())


def _costs(pairs: Iterable[tuple[Cell, Cell]], faults: Faults) -> dict[float, float]:
    costs: dict[float, float] = {}
    for level_cell, cost_cell in pairs:
        level = None
        with faults.reading(level_cell):
            if (level := level_cell.share()) in costs:
                raise InputError("is given twice. Give one cost for each level.")
        with faults.reading(cost_cell):
            cost = cost_cell.quantity()
            if cost.percent or cost.scale or cost.unit or cost.per or cost_cell.heading_unit():
                raise InputError("has a unit. Give a plain flow, in the units of the rewards.")
            if level is not None:
                costs[level] = cost.value
    faults.check()
    return costs
