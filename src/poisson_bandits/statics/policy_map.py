"""``policy_map``: the value and the best first action over the priors of two projects."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from poisson_bandits.formulas.contest import Contest
from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError, count
from poisson_bandits.model.fields import TRUE_RATES
from poisson_bandits.model.problem import Problem, checked_problem
from poisson_bandits.model.result import Result, picked
from poisson_bandits.model.terms import CLASSIC, MIXED, NEWS, require
from poisson_bandits.progress import thread_count
from poisson_bandits.solvers.lattice.sizes import node_counts, state_count
from poisson_bandits.solvers.lattice.square import Reading, Square, lay_side
from poisson_bandits.solvers.scores import gap_error
from poisson_bandits.statics.wider_map import wider_layers

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

MAX_SIZE = 2000
TIE = "(a tie)"
_ROUNDING = 1e-12
_MOST_STATES = 80_000_000
_RESOLUTIONS = (64, 48, 32, 24, 16)  # for a further uncertain project
_CELL = 1 / 500  # about the widest step between two nodes' beliefs
_LAYERS = ("value", "run", "investigate", "run_tied", "investigate_tied")


@dataclass(frozen=True, eq=False)
class PolicyMap(Result):
    """Entry ``[i, j]`` of each array is for prior ``priors[i]`` on x and ``priors[j]`` on y.

    Attributes:
        x: The name of the first project.
        y: The name of the second.
        priors: The centres of equal cells from 0 to 1.
        value: The optimal value.
        error: The error of every entry of ``value``.
        run: The name of the project to run.
        investigate: The name of the one to investigate, or ``""`` for none.
        run_tied: Whether to begin by running another is as good, as far as the map can tell.
        investigate_tied: The same for what to investigate.
        running: With launch costs, the incumbent that the map is for; ``""`` for none that has one.
        inertia: With launch costs, where what to run depends on the incumbent.
        incumbents: With launch costs, the map for each incumbent. Today's comes first.
    """

    problem: Problem = field(repr=False)
    x: str
    y: str
    priors: Floats = field(repr=False)
    value: Floats = field(repr=False)
    error: float
    run: NDArray[Any] = field(repr=False)
    investigate: NDArray[Any] = field(repr=False)
    run_tied: NDArray[np.bool_] = field(repr=False)
    investigate_tied: NDArray[np.bool_] = field(repr=False)
    running: str | None = None
    inertia: NDArray[np.bool_] | None = field(default=None, repr=False)
    incumbents: dict[str, PolicyMap] = field(default_factory=dict, repr=False)

    @property
    def tied(self) -> NDArray[np.bool_]:
        return self.run_tied | self.investigate_tied

    def regions(self) -> dict[tuple[str, str], NDArray[np.bool_]]:
        """Where each project to run goes with each to investigate. A tied role is ``TIE``."""
        run = np.where(self.run_tied, TIE, self.run)
        investigate = np.where(self.investigate_tied, TIE, self.investigate)
        pairs = set(zip(run.flat, investigate.flat, strict=True))
        return {(i, j): (run == i) & (investigate == j) for i, j in sorted(pairs)}

    def to_xarray(self) -> "xr.Dataset":  # noqa: UP037, or inspect.signature fails
        """The map in the form of a sweep over the two priors."""
        from poisson_bandits.statics.netcdf import Dataset

        dims = f"{self.x}.prior", f"{self.y}.prior"
        layers = {name: getattr(self, name) for name in self._layers}
        errors = {"value": self.value, "error": np.full_like(self.value, self.error)}
        return Dataset(
            {name: (dims, layer) for name, layer in (errors | layers).items()},
            coords=dict.fromkeys(dims, self.priors),
            attrs={"note": self.problem.note} if self.problem.note else {},
        )

    def to_dataframe(self) -> "pd.DataFrame":  # noqa: UP037, or inspect.signature fails
        """A row for each pair of priors."""
        return self.to_xarray().to_dataframe().reset_index()

    def table(self) -> list[dict[str, Any]]:
        return list(self.to_dataframe().to_dict("records"))

    def to_dict(self) -> dict[str, Any]:
        own = picked(self, "x", "y", "error", "priors", *self._layers)
        others = {name: picked(one, "error", *_LAYERS) for name, one in self.incumbents.items()}
        return own | ({"running": self.running, "incumbents": others} if others else {})

    @property
    def _layers(self) -> tuple[str, ...]:
        return _LAYERS if self.inertia is None else (*_LAYERS, "inertia")


def policy_map(
    problem: Problem,
    x: str | None = None,
    y: str | None = None,
    *,
    size: int = 500,
    threads: int | None = None,
) -> PolicyMap:
    """Find the value, what to run and what to investigate for all priors of two projects.

    Args:
        problem: The problem. Its other projects keep their priors. With correlation, the map is
            over the beliefs that news of the two can lead to, which keep their odds ratio.
        x: The name of one project. Both names may be left out if only two are uncertain.
        y: The name of the other.
        size: The number of priors of each.
        threads: By default, one a core. The answer does not depend on it.
    """
    x, y = _two_names(checked_problem(problem), x, y)
    remedy = f"Sweep {x}.prior and {y}.prior instead."
    require(problem.terms, MIXED if "studies" in problem.terms else NEWS, "The policy map", remedy)
    if count(size, "size", low=2) > MAX_SIZE:
        raise InputError(f"size is {size}, and the limit is {MAX_SIZE}. Ask for fewer priors.")
    priors = (np.arange(size) + 0.5) / size
    if not problem.terms <= CLASSIC:
        return _for_each_incumbent(problem, x, y, priors)

    # A project that brings no news would be folded into the floor, but here its prior varies.
    mute = [
        p.name
        for p in map(problem.project, (x, y))
        if p.good_rate == p.bad_rate == 0 and not p.needs_proof
    ]
    changes = {f"{name}.{rate}": 1.0 for name in mute for rate in TRUE_RATES}
    for p in map(problem.project, (x, y)):  # a known project's rates were never given
        changes = {f"{p.name}.{rate}": getattr(p, rate) for rate in TRUE_RATES} | changes
    even = problem.replace(changes | {f"{x}.prior": 0.5, f"{y}.prior": 0.5})
    contest = Contest(even, thrifty=False)
    ranks = contest.dynamics.names.index(x), contest.dynamics.names.index(y)
    live = {z: contest.ranked[z] for z in ranks if z in contest.contenders}
    coarse_sides, sides = (
        {z: lay_side(priors, p.good_rate - p.bad_rate, doubled) for z, p in live.items()}
        for doubled in (False, True)
    )

    def states(resolution: int) -> int:
        usual = zip(contest.contenders, node_counts(contest, resolution), strict=True)
        return state_count([len(sides[z].log_odds) if z in sides else n for z, n in usual])

    resolution = next((n for n in _RESOLUTIONS if states(n) <= _MOST_STATES), 0)
    if not resolution:
        raise InputError(
            f"A map beside {len(contest.contenders) - len(sides)} more uncertain projects needs "
            "too "
            f"large a lattice. Leave some out, or sweep {x}.prior and {y}.prior."
        )
    silent, threads = [contest.dynamics.names.index(name) for name in mute], thread_count(threads)
    coarse = Square(contest, coarse_sides, silent, resolution // 2, threads).read(*ranks, size)
    fine = Square(contest, sides, silent, resolution, threads).read(*ranks, size)

    errors = 2 * np.abs(fine.values - coarse.values) + (
        _ROUNDING * contest.picture.span + contest.rounding
    )
    tied, names = (
        _ties(contest, fine, coarse, errors),
        np.array([*contest.dynamics.names, ""], object),
    )
    return PolicyMap(
        problem,
        x,
        y,
        priors,
        contest.baseline + fine.values,
        float(errors.max()) + sum(_unseen(contest, z) for z in contest.contenders),
        names[fine.choices[..., 0]],
        names[fine.choices[..., 1]],
        tied[..., 0],
        tied[..., 1],
    )


def _for_each_incumbent(problem: Problem, x: str, y: str, priors: Floats) -> PolicyMap:
    layers = wider_layers(problem, x, y, priors)
    today = next(iter(layers.values()))
    if len(layers) == 1:
        return PolicyMap(problem, x, y, priors, **today)
    inertia = np.logical_or.reduce([own["run"] != today["run"] for own in layers.values()])
    maps = {
        name: PolicyMap(problem, x, y, priors, **own, running=name, inertia=inertia)
        for name, own in layers.items()
    }
    return replace(next(iter(maps.values())), incumbents=maps)


def _unseen(contest: Contest, z: int) -> float:
    """An allowance for the bend at a switch, where it is too narrow for either lattice to see.

    The bend is as wide as the distance that a belief drifts before discounting ends the matter.
    """
    project = contest.ranked[z]
    slow, fast = sorted((project.good_rate, project.bad_rate))
    width = min((fast - slow) / (contest.discount_rate + slow), 1e3) / 4
    return (project.reward - project.bad_reward) * width / (1 + (width / _CELL) ** 3)


def _ties(contest: Contest, fine: Reading, coarse: Reading, errors: Floats) -> NDArray[np.bool_]:
    """Where the next best's gap is within its error, as it is if the lattices disagree."""
    with np.errstate(invalid="ignore"):  # a choice with no rival has an infinite gap
        doubt = gap_error(fine.gaps, coarse.gaps, fine.hazards, errors[..., None])
    doubt += contest.discount_rate * (contest.rounding + _ROUNDING * contest.picture.span)
    tied: NDArray[np.bool_] = (fine.gaps <= doubt) | (fine.choices != coarse.choices)
    return tied


def _two_names(problem: Problem, x: str | None, y: str | None) -> tuple[str, str]:
    given = [problem.project(name).name for name in (x, y) if name is not None]
    usual = problem.names
    if len(usual) > 2:
        usual = tuple(project.name for project in problem.projects if project.uncertain)
    others = [name for name in usual if name not in given]
    if len(set(given)) < len(given) or (len(given) < 2 and len(given) + len(others) != 2):
        raise InputError(
            "A map needs two different projects, as x and y. "
            f"Choose them from {', '.join(map(repr, problem.names))}."
        )
    return x if x is not None else others[0], y if y is not None else others[-1]
