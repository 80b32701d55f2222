"""The joint prior: the one of greatest entropy with the given priors and correlations.

It has the form exp(sum of a_z x_z + sum over listed pairs of b_yz x_y x_z), with x 1 for good. News
about single projects changes only the a, so every posterior has the same form.
"""

import bisect
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from poisson_bandits.compiled import kernel
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, unknown
from poisson_bandits.model.correlations import Pair
from poisson_bandits.model.links import Links, linking, update
from poisson_bandits.model.project import Project

_CLOSE, _CLOSE_ENOUGH = 1e-15, 1e-10  # in any probability
_ROUNDING = 1e-12  # of a correlation at the edge of its range
_MOST_STEPS = 80  # at that edge each gains only a factor of e
_LONGEST_STEP = 3.0
_UNDECIDED = 1e-14  # a variance below which a correlation means nothing


class Prior:
    """The linked projects' joint distribution. Columns are the projects in the order given."""

    def __init__(self, projects: Sequence[Project], correlations: Mapping[Pair, float]) -> None:
        self.projects, columns = projects, {p.name: z for z, p in enumerate(projects)}
        both_good: dict[tuple[int, ...], float] = {}
        for pair, value in correlations.items():
            for name in set(pair) - columns.keys():
                raise unknown("project in correlations", name, columns)
            a, b = (projects[columns[name]] for name in pair)
            if _checked(a, b, value):
                both_good[columns[a.name], columns[b.name]] = a.prior * b.prior + value * _spread(
                    a, b
                )
        self.pairs = [(a, b) for a, b in both_good]
        self.links = linking(self.pairs)
        singles = {(z,): projects[z].prior for z in self.links.cliques["project"].tolist()}
        self._targets = singles | both_good
        self._entries = [self._where_good(group) for group in self._targets]
        if self.pairs:
            self._fit()

    def posterior(self, evidence: Floats) -> tuple[Floats, dict[Pair, float]]:
        """The log-odds and the correlations, after each project's own log-likelihood ratio."""
        good, bad = np.exp(np.minimum(evidence, 0)), np.exp(-np.maximum(evidence, 0))
        joint, total = self._infer(self.links, good, bad)
        if not total > 0:
            raise InputError("That news contradicts the correlations. Check both.")
        correlations = {}
        for (a, b), entries in zip(self.pairs, self._entries[-len(self.pairs) :], strict=False):
            if (variance := good[a] * bad[a] * good[b] * bad[b]) > _UNDECIDED:
                value = (joint[entries].sum() - good[a] * good[b]) / math.sqrt(variance)
                low, high = _range(good[a], bad[a], good[b], bad[b])
                names = self.projects[a].name, self.projects[b].name
                correlations[names] = min(max(value, low), high)  # rounding can pass the edge
        with np.errstate(divide="ignore"):
            return np.log(good) - np.log(bad), correlations

    def _infer(self, links: Links, good: Floats, bad: Floats) -> tuple[Floats, float]:
        room = links.room
        total = _update(links, good, bad, room)
        return room[0], total

    def _where_good(self, group: tuple[int, ...]) -> np.ndarray:
        """The entries of one table in which all those projects are good."""
        k = int(np.isin(self.links.cliques["project"], group).argmax())
        mask = sum(1 << self.links.scope(k).index(z) for z in group)
        entries = np.arange(self.links.cliques[k]["size"])
        found: np.ndarray = self.links.cliques[k]["start"] + entries[entries & mask == mask]
        return found

    def _fit(self) -> None:
        """Newton's method on the exponents, from a start that is exact unless pairs form a loop."""
        links, targets = self.links, np.array([*self._targets.values()])
        self._start_tables()
        flat = np.concatenate(self._entries)
        edges = np.cumsum([0, *map(len, self._entries[:-1])])

        def means(tables: Floats, known_good: tuple[int, ...] = ()) -> tuple[Floats, Floats, float]:
            good, bad = np.ones((2, len(self.projects)))
            bad[list(known_good)] = 0.0
            joint, total = self._infer(links._replace(tables=tables), good, bad)
            return np.nan_to_num(np.add.reduceat(joint[flat], edges)), joint, total

        tables = links.tables
        found, joint, total = means(tables)
        for _ in range(_MOST_STEPS):
            if abs(found - targets).max() < _CLOSE or not total > 0:
                break
            given = np.array([means(tables, group)[0] for group in self._targets])
            step = np.linalg.lstsq(found[:, None] * (given - found), targets - found, rcond=1e-15)[
                0
            ]
            step /= max(abs(step).max() / _LONGEST_STEP, 1.0)
            while True:  # the dual, log total - exponents . targets, must fall
                tilt = np.bincount(flat, np.repeat(step, [*map(len, self._entries)]), len(tables))
                trial = means(tables * np.exp(tilt))
                if math.log(trial[2] / total) <= step @ targets + 1e-14 or abs(step).max() < 1e-9:
                    break
                step /= 2
            stuck = abs(trial[0] - targets).max() >= abs(found - targets).max() < _CLOSE_ENOUGH
            tables = _conditional(trial[1])
            found, joint, total = trial[0], trial[1], 1.0
            if stuck:
                break
        if not abs(found - targets).max() < _CLOSE_ENOUGH:
            raise self._impossible()
        links.tables[:] = _conditional(joint)

    def _start_tables(self) -> None:
        """The priors' product, times each pair's table over the product of its two priors."""
        links, projects = self.links, self.projects
        for k, (z, start, size, *_) in enumerate(links.cliques.tolist()):
            entries, p = np.arange(size), projects[z]
            table = np.where(entries & 1, p.prior, p.doubt)
            for bit, y in enumerate(links.scope(k)):
                if (both := self._targets.get((z, y), self._targets.get((y, z)))) is not None:
                    q = projects[y]
                    apart = np.outer([q.doubt, q.prior], [p.doubt, p.prior])
                    ratios = 1 + (both - p.prior * q.prior) * np.array([[1, -1], [-1, 1]]) / apart
                    table = (
                        table
                        * np.where(ratios < _ROUNDING, 0, ratios)[entries >> bit & 1, entries & 1]
                    )
            links.tables[start : start + size] = table

    def _impossible(self) -> InputError:
        """Name the first pair that cannot join those before it, with the range that could."""
        from scipy.optimize import linprog
        from scipy.sparse import coo_array

        links, groups = self.links, list(self._targets)
        rows: list[tuple[Any, Any]] = []  # the entries to add and to subtract; each sum is 0 or 1
        for clique in links.cliques:
            own = clique["start"] + np.arange(clique["size"]).reshape(-1, 2)
            if clique["parent"] < 0:
                rows.append((own[0], []))
                continue
            parent = links.cliques[clique["parent"]]
            bits = links.indices[clique["map"] :][: parent["size"]]
            shared = (parent["start"] + np.argsort(bits, kind="stable")).reshape(len(own), -1)
            rows += zip(own, shared, strict=True)
        sums = [float(not len(less)) for _, less in rows] + [*self._targets.values()]
        rows += [(entries, []) for entries in self._entries]
        places = [
            (k, at, sign)
            for k, row in enumerate(rows)
            for part, sign in zip(row, (1, -1), strict=True)
            for at in part
        ]
        k, at, sign = np.array(places).T
        matrix, first = coo_array((sign, (k, at))).tocsr(), len(rows) - len(self.pairs)

        def extreme(count: int, sign: int) -> Any:
            aim = sign * matrix[[min(first + count, len(rows) - 1)]].toarray()[0]
            return linprog(aim, A_eq=matrix[: first + count], b_eq=sums[: first + count])

        count = bisect.bisect(
            range(1, len(self.pairs)), False, key=lambda n: not extreme(n, 1).success
        )
        group = groups[len(groups) - len(self.pairs) + count]
        a, b = (self.projects[z] for z in group)
        value, low, high = (
            (both - a.prior * b.prior) / _spread(a, b)
            for both in (self._targets[group], extreme(count, 1).fun, -extreme(count, -1).fun)
        )
        return _out_of_range(a, b, value, low, high, "these priors and the other correlations")


@kernel
def _update(links: Links, good: Floats, bad: Floats, room: Floats) -> float:
    return update(links, good, bad, room)


def _conditional(joint: Floats) -> Floats:
    """Each table as the chances of its own project, given the others."""
    totals = np.repeat(joint[::2] + joint[1::2], 2)
    return np.divide(joint, totals, out=np.zeros_like(joint), where=totals > 0)


def _spread(a: Project, b: Project) -> float:
    return math.sqrt(a.prior * a.doubt * b.prior * b.doubt)


def _range(a_good: float, a_bad: float, b_good: float, b_bad: float) -> tuple[float, float]:
    """The correlations that two such chances can have."""
    against, along = a_good * b_good / (a_bad * b_bad), a_good * b_bad / (a_bad * b_good)
    return -math.sqrt(min(against, 1 / against)), math.sqrt(min(along, 1 / along))


def _checked(a: Project, b: Project, value: float) -> bool:
    """Whether a correlation links two projects. It must be one that their priors allow."""
    linked = a.uncertain and b.uncertain
    low, high = _range(a.prior, a.doubt, b.prior, b.doubt) if linked else (0.0, 0.0)
    if not low - _ROUNDING <= value <= high + _ROUNDING:
        raise _out_of_range(a, b, value, low, high, f"priors of {a.prior:g} and {b.prior:g}")
    return linked


def _out_of_range(
    a: Project, b: Project, value: float, low: float, high: float, given: str
) -> InputError:
    low, high = math.ceil(low * 1e4 - 1e-6) / 1e4, math.floor(high * 1e4 + 1e-6) / 1e4
    return InputError(
        f"The correlation of {a.name!r} and {b.name!r} is {value:g}, which no prior can have with "
        f"{given}. Give correlations that can be had: for this one, from {low + 0:g} to "
        f"{high + 0:g}."
    )
