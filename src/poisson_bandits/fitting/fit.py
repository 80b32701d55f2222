"""From past studies to a ``Fit``: which model suits them, its estimates, and how far they hold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from poisson_bandits.fitting.dated import Stage, on_a_date, stage
from poisson_bandits.fitting.intervals import CONFIDENCE, Interval, chance_of_all
from poisson_bandits.fitting.likelihood import Rates, estimate
from poisson_bandits.fitting.studies import BAD, GOOD, Course, Studies, course
from poisson_bandits.model.arrays import Integers
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.result import Result, as_data, flat, picked

# What unfinished studies may add to the prior's interval: in width, and as a factor on the most
# that a kind of project can be, which matters if it is rare.
_MOST_WIDTH, _MOST_FACTOR = 0.25, 3
_KOLMOGOROV = 1.63  # the 1% point of the largest gap between two counts, over the root of the total
_SLIGHT = 0.05  # a gap of this share of the verdicts is no misfit, however sure
_COLUMNS = (
    *("good", "bad", "unfinished", "prior", "prior_interval"),
    *("good_rate", "good_rate_interval", "bad_rate", "bad_rate_interval"),
)


class Labels(NamedTuple):
    """The groups or stages in order, and the place among them of each study's."""

    names: Sequence[str]
    places: Integers


@dataclass(frozen=True)
class Fit(Result):
    """What past studies say of the next project. What they cannot estimate is None.

    Rates are per ``time_unit``. Dated studies have ``stages`` in place of rates, and their
    ``prior`` is the chance of passing all. With ``groups``, the rest is for all of them together.
    """

    good: int
    bad: int
    unfinished: int
    observed: Course = field(repr=False, compare=False)
    prior: float | None = None
    prior_interval: Interval = (0.0, 1.0)
    good_rate: float | None = None
    good_rate_interval: Interval = (0.0, math.inf)
    bad_rate: float | None = None
    bad_rate_interval: Interval = (0.0, math.inf)
    confidence: float = CONFIDENCE
    time_unit: str | None = None
    separable: bool = False  # whether the data tell the prior from the rates
    misfit: bool = False  # whether the verdicts' times stray from constant rates
    stages: tuple[Stage, ...] = ()
    group: str | None = None
    groups: Mapping[str, Fit] = field(default_factory=dict)
    note: str | None = None

    derived = ("dated", "messages", "rows")
    in_prose = True

    @property
    def dated(self) -> bool:
        return bool(self.stages)

    @property
    def rates(self) -> Rates | None:
        if self.prior is None or self.good_rate is None or self.bad_rate is None:
            return None
        return Rates(self.prior, self.good_rate, self.bad_rate)

    @property
    def messages(self) -> list[str]:
        """What to know before using the estimates."""
        return list(self._shown_as("text.fitting.messages"))

    @property
    def rows(self) -> list[dict[str, str]]:
        """Rows for a scenario's table, with ranges, for whatever could be estimated."""
        return list(self._shown_as("text.fitting.rows"))

    def table(self) -> list[dict[str, Any]]:
        """A row for all the studies and one for each group, or for each of their stages."""
        rows = []
        for fit in (self, *self.groups.values()):
            if fit.dated:
                own = [as_data(stage) for stage in fit.stages]
            else:
                own = [picked(fit, *_COLUMNS)]
            rows += [flat({"group": fit.group} | row) for row in own]
        return rows


def fit_studies(
    studies: Studies, groups: Labels | None, stages: Labels | None, time_unit: str | None
) -> Fit:
    """Fit studies that come in any order, together and group by group."""
    good, bad, _ = studies.counts()
    unrecorded = None if good and bad else BAD if good else GOOD

    def part(chosen: Integers, group: str | None) -> Fit:
        own = studies.where(chosen)
        good, bad, unfinished = own.counts()
        blank = Fit(good, bad, unfinished, course(own), time_unit=time_unit, group=group)
        if stages:
            parts = _split(stages, chosen).items()
            return _dated(blank, [stage(n, studies.where(p), unrecorded) for n, p in parts])
        if on_a_date(own):
            return _dated(blank, [stage(None, own, unrecorded)])
        return _random(blank, own) if good + bad else blank

    order = np.argsort(studies.durations)
    members = _split(groups, order) if groups else {}
    fits = {name: part(chosen, name) for name, chosen in members.items()}
    return replace(part(order, None), groups=fits)


def _split(labels: Labels, chosen: Integers) -> dict[str, Integers]:
    places = labels.places[chosen]
    return {labels.names[place]: chosen[places == place] for place in np.unique(places)}


def _dated(blank: Fit, stages: Sequence[Stage]) -> Fit:
    chances = [each.pass_chance for each in stages if each.pass_chance is not None]
    if len(chances) < len(stages):
        return replace(blank, stages=tuple(stages))
    interval = chance_of_all(np.array(chances), np.array([each.trials for each in stages]))
    prior = math.prod(chances)
    return replace(blank, stages=(*stages,), prior=prior, prior_interval=interval, separable=True)


def _random(blank: Fit, studies: Studies) -> Fit:
    for kind, word in ((GOOD, "good"), (BAD, "bad")):
        if len(times := studies.times(kind)) and not times.any():
            within = f" in the group {blank.group!r}" if blank.group else ""
            raise InputError(
                f"Every {word} verdict{within} has a duration of 0, so it has no rate. "
                "Give the durations more finely, such as '3 days'."
            )
    rates, (prior, good, bad) = estimate(studies)
    return replace(
        blank,
        **rates._asdict(),
        prior_interval=prior,
        good_rate_interval=good,
        bad_rate_interval=bad,
        separable=_separable(rates, prior, int(np.count_nonzero(studies.durations))),
        misfit=_strays(blank.observed, rates),
    )


def _separable(rates: Rates, interval: Interval, started: int) -> bool:
    """Whether the prior's interval is near what it would be if every study had finished."""
    low, high = interval
    least, most = chance_of_all(np.array([rates.prior]), np.array([started]))
    return (
        high - low <= most - least + _MOST_WIDTH
        and (not rates.good_rate or high <= _MOST_FACTOR * most)
        and (not rates.bad_rate or 1 - low <= _MOST_FACTOR * (1 - least))
    )


def _strays(seen: Course, rates: Rates) -> bool:
    """Whether the count of either verdict ever runs far from what the studies still open imply."""
    shares = rates.shares(np.append(0.0, seen.times))
    silent = np.maximum(1 - shares.sum(axis=0)[:-1], 1e-12)
    expected = seen.running * np.diff(shares) / silent
    gaps, totals = abs((seen.verdicts - expected).cumsum(axis=1)).max(axis=1), seen.verdicts.sum(1)
    return bool((gaps > np.maximum(_KOLMOGOROV * np.sqrt(totals), _SLIGHT * totals)).any())
