"""A fit to past studies as text, and as rows for a scenario."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from poisson_bandits.fitting.dated import Stage
from poisson_bandits.fitting.fit import Fit
from poisson_bandits.fitting.intervals import Interval
from poisson_bandits.model.text import percent, plural
from poisson_bandits.views.files import csv_text
from poisson_bandits.views.text.phrases import in_handy_unit, per
from poisson_bandits.views.text.section import Section

_FEW = 10  # verdicts, below which the intervals cover less often than they say


def describe(fit: Fit) -> str:
    sections = [_section(each, f"{name}: ") for name, each in fit.groups.items()]
    sections.append(_section(fit, "All groups together: " if fit.groups else ""))
    remarks = [f"In brackets are {percent(fit.confidence)} intervals."] * (fit.prior is not None)
    if fit.time_unit is None:
        remarks.append("The durations have no unit: name it with --time-unit (time_unit=).")
    sections.append(Section("", [" ".join(filter(None, [*remarks, fit.note]))]))
    tables: dict[tuple[str, ...], list[Sequence[str]]] = {}
    for row in rows(fit):
        tables.setdefault(tuple(row), [tuple(row)]).append(tuple(row.values()))
    pastes = [
        f"To paste into a scenario, beside the payoffs:\n{csv_text(lines).rstrip()}"
        for lines in tables.values()
    ]
    return "\n\n".join(filter(None, [*map(str, sections), *pastes]))


def rows(fit: Fit) -> list[dict[str, str]]:
    if fit.groups:
        return [row for each in fit.groups.values() for row in rows(each)]
    name, unit = fit.group or "New project", fit.time_unit
    if not fit.separable:
        return []
    if fit.dated:
        return [
            {
                "name": name,
                "study": stage.name or "Study",
                "duration": _time(stage.duration, stage.duration_interval, unit),
                "pass chance": chance(stage.pass_chance, stage.pass_chance_interval),
            }
            for stage in fit.stages
        ]
    times = {f"{kind} time": _mean_time(rate, ends, unit) for kind, rate, ends in _rates(fit)}
    return [{"name": name, "prior": chance(fit.prior, fit.prior_interval), **times}]


def messages(fit: Fit) -> Iterator[str]:
    verdicts = fit.good + fit.bad
    if not verdicts:
        yield (
            "No study has a verdict, so the data cannot separate the prior from the rates, or "
            "estimate either. Add studies that finished."
        )
        return
    yield from _on_stages(fit) if fit.dated else _on_rates(fit)
    if verdicts < _FEW and fit.separable:
        yield f"With only {_count(verdicts, 'verdict')}, even the intervals are rough."


def _on_rates(fit: Fit) -> Iterator[str]:
    if not fit.separable:
        low, _, high = _figures(100 * (fit.prior or 0), [100 * end for end in fit.prior_interval])
        yield (
            f"The data cannot separate the prior from the rates: any prior from {low}% to {high}% "
            "fits, with rates to match. Too many studies stopped before a verdict "
            "was due, so there is no row to paste. Add studies that ran for longer."
        )
    for kind, rate, (_, most) in _rates(fit):
        if rate == 0 and fit.separable:
            limit = f"they take at least {_time(1 / most, (0, 0), fit.time_unit)} on average"
            yield f"No {kind} verdict was seen, so the fit has none. " + (
                f"If they do come, {limit}."
                if most < math.inf
                else f"There may have been no {kind} project, so their rate could be anything."
            )
    if fit.misfit:
        yield (
            "The verdicts did not come at steady rates, so the estimates may be off by more than "
            "their intervals. Look at the plot. The studies may be of several kinds, have a least "
            "length, or have coarsely rounded durations."
        )


def _on_stages(fit: Fit) -> Iterator[str]:
    if fit.stages[0].name is None:
        yield (
            "Verdicts come on a date and not at random: their times are too bunched for a rate. "
            "So this is a dated study, with a duration and a pass chance."
        )
    for stage in fit.stages:
        within = f" in {stage.name}" if stage.name else ""
        if stage.pass_chance is None:
            yield f"No study{within} has a verdict, so there are no rows to paste."
        if stage.scattered and stage.name:
            yield (
                f"The durations{within} vary as much as random news does, so one date suits them "
                "poorly. To fit rates to each stage, give --by with that column's heading (by=)."
            )
        if stage.overdue:
            ending = "pass" if stage.failed else "fail"
            yield (
                f"The table records no {ending}, so the {_count(stage.overdue, 'study')}{within} "
                f"that reached the last verdict's date without one counted as a {ending}."
            )


def _section(fit: Fit, opening: str) -> Section:
    total, unit = fit.good + fit.bad + fit.unfinished, fit.time_unit
    counts = f"{fit.good:,} good, {fit.bad:,} bad, {fit.unfinished:,} with no verdict"
    table: list[Sequence[str]] = []
    if fit.dated:
        table = [("Stage", "Passed", "Failed", "No verdict", "Pass chance", "Mean duration")]
        table += [_stage_row(stage, unit) for stage in fit.stages]
        if fit.stages[1:]:
            table.append(("All stages", "", "", "", chance(fit.prior, fit.prior_interval), ""))
    elif fit.rates:
        table = [("Prior", chance(fit.prior, fit.prior_interval), "")]
        for kind, rate, ends in _rates(fit):
            waiting = f"mean time {_mean_time(rate, ends, unit)}" if rate else ""
            table.append((f"Rate of {kind} news {per(unit)}", _ranged(rate, ends), waiting))
    return Section(f"{opening}{_count(total, 'study')} ({counts})", list(messages(fit)), table)


def _stage_row(stage: Stage, unit: str | None) -> Sequence[str]:
    return (
        stage.name or "Study",
        *(f"{count:,}" for count in (stage.passed, stage.failed, stage.unfinished)),
        chance(stage.pass_chance, stage.pass_chance_interval),
        _time(stage.duration, stage.duration_interval, unit),
    )


def _rates(fit: Fit) -> list[tuple[str, float | None, Interval]]:
    return [
        ("good", fit.good_rate, fit.good_rate_interval),
        ("bad", fit.bad_rate, fit.bad_rate_interval),
    ]


def chance(best: float | None, ends: Interval) -> str:
    return _ranged(best, ends, 100, "%")


def _mean_time(rate: float | None, ends: Interval, unit: str | None) -> str:
    return _time(1 / rate, (1 / ends[1], 1 / ends[0]), unit) if rate else "never"


def _time(best: float | None, ends: Interval, unit: str | None) -> str:
    """A length of time, with its range if that has two ends."""
    if best is None:
        return "unknown"
    ends = ends if ends[0] else (best, best)
    if unit is None or not best:
        return _ranged(best, ends)
    shown, words = (best, f" {unit}") if best > 0.9 else in_handy_unit(best, unit)
    return re.sub(r"(?<![\d.])(1 \w+)s", r"\1", _ranged(best, ends, shown / best, plural(words)))


def _ranged(best: float | None, ends: Interval, factor: float = 1, suffix: str = "") -> str:
    """Such as "15% (11% to 19%)"."""
    if best is None:
        return "unknown"
    low, middle, high = _figures(factor * best, [factor * end for end in ends])
    if low == high:
        return middle + suffix
    upper = "or more" if high == "inf" else f"to {high}{suffix}"
    return f"{middle}{suffix} ({low}{suffix} {upper})"


def _figures(best: float, ends: Sequence[float]) -> list[str]:
    """The low, the best guess and the high, to the fewest digits that keep them apart."""
    values = [float(f"{value:.6g}") for value in (ends[0], best, ends[1])]
    for digits in range(2 if values[0] < values[2] else 3, 7):
        texts = [
            np.format_float_positional(value, digits, fractional=False, trim="-")
            for value in values
        ]
        if len(set(texts)) == len(set(values)) and texts.count("100") <= values.count(100):
            break
    return texts


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural(noun.replace('study', 'studies'))}"
