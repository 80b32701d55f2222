"""A log of what has happened, and the problem that it leaves."""

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.events import after_news
from poisson_bandits.model.problem import Problem
from poisson_bandits.readers.cells import Cell, Faults, Row
from poisson_bandits.readers.clock import Clock
from poisson_bandits.readers.columns import LOG
from poisson_bandits.readers.files import read_table


def read_log(path: Path) -> dict[str, Row]:
    faults = Faults()
    rows = read_table(path, LOG, faults)
    faults.check()
    return rows


def after_log(problem: Problem, rows: Mapping[str, Row], clock: Clock) -> Problem:
    """The problem after the attention and verdicts in a log, whose order does not matter."""
    faults = Faults()
    spells: dict[str, list[float]] = defaultdict(list)
    verdicts: dict[str, tuple[str, str]] = {}
    for where, row in rows.items():
        verdict = read_verdict(row.get("verdict"), faults)
        attention = _attention(where, row, verdict, clock, faults)
        name = None
        with faults.reading(row["project"]):
            name = row["project"].text()
        if name is None:
            continue
        with faults.within(where):
            project = problem.project(name)
            spells[name].append(attention)
            if verdict:
                after_news(project, verdict)
                earlier, place = verdicts.setdefault(name, (verdict, where))
                if earlier != verdict:
                    raise InputError(
                        f"the verdict is {verdict}, but {place} says {earlier}. "
                        "Verdicts are conclusive, so keep one."
                    )
    faults.check()
    return problem.after(
        explored={name: math.fsum(times) for name, times in spells.items()},
        news={name: verdict for name, (verdict, _) in verdicts.items()},
    )


def read_verdict(cell: Cell | None, faults: Faults) -> str | None:
    if cell is None or cell.blank or cell.word in ("none", "no news"):
        return None
    with faults.reading(cell):
        if (verdict := cell.word.removesuffix(".")) not in ("good", "bad"):
            raise InputError("is not a verdict. Write good or bad, or leave it blank.")
        return verdict
    return None


def _attention(where: str, row: Row, verdict: str | None, clock: Clock, faults: Faults) -> float:
    """Time x share. A verdict makes them irrelevant, so they may then be blank."""
    time, share = 0.0, 1.0
    for field in ("duration", "share"):
        if field in row and row[field].blank and not verdict:
            faults.add(f"{where}: {field} is missing. Only a row with a verdict may leave it out.")
    if not row["duration"].blank:
        with faults.reading(row["duration"]):
            if (time := clock.duration(row["duration"])) == math.inf:
                raise InputError("is not a time that has passed. Write it like '6 months'.")
    if "share" in row and not row["share"].blank:
        with faults.reading(row["share"]):
            share = row["share"].share()
    return time * share
