"""The layers of a policy map under the wider terms: one set for each incumbent."""

from typing import Any

import numpy as np

from poisson_bandits.model.arrays import Floats
from poisson_bandits.model.checks import InputError
from poisson_bandits.model.fields import TRUE_RATES
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.text import listing
from poisson_bandits.solvers.lattice.general.frame import Frame, members
from poisson_bandits.solvers.lattice.general.series import Series
from poisson_bandits.solvers.lattice.general.square import Square
from poisson_bandits.solvers.lattice.general.tables import Blueprint

_NODES = (512, 384, 256, 192, 128, 96, 64, 48)  # on each of the map's axes
_THINNER = 4  # times fewer on the others
_MOST_WORK = 20_000_000
_UNSEEN = 2.0  # of the payoffs' spread, over the nodes squared


def wider_layers(problem: Problem, x: str, y: str, priors: Floats) -> dict[str, dict[str, Any]]:
    """Each map's fields, by the names of what is running at a launch cost. Today's is first."""
    remedy = f"Sweep {x}.prior and {y}.prior instead."
    for p in map(problem.project, (x, y)):
        if p.studies:
            raise InputError(f"A map needs random news, and {p.name!r} has dated studies. {remedy}")
        if not p.uncertain:
            rates = {f"{p.name}.{rate}": getattr(p, rate) for rate in TRUE_RATES}
            problem = problem.replace(rates | {f"{p.name}.prior": 0.5})
    blueprint = Blueprint(frame := Frame(problem, varied=(x, y)))
    names = frame.dynamics.names
    axes = [frame.learnt.index(names.index(name)) for name in (x, y)]

    def fits(nodes: int) -> bool:
        sizes = blueprint.sizes(resolution := nodes // _THINNER)
        more = (nodes + 2) ** 2 / (sizes[axes[0]] * sizes[axes[1]])
        return Series(blueprint).fits(resolution, {}, _MOST_WORK / more)

    if not (nodes := next(filter(fits, _NODES), 0)):
        raise InputError(f"A map of this problem needs too large a lattice. {remedy}")
    if not (frame.corners[:, -1] > 0).all():
        raise InputError(
            "The correlations rule out some pairs of beliefs, so there is no square to map. "
            "Give weaker ones."
        )
    fine, coarse = (Square(blueprint, axes, n, n // _THINNER, priors) for n in (nodes, nodes // 2))
    spread = sum(p.reward - p.bad_reward for p in frame.projects[: len(frame.learnt)])

    def named(sets: int) -> str:
        return listing([names[z] for z in members(sets)])

    def layers(running: int) -> dict[str, Any]:
        own, rough = fine.read(running), coarse.read(running)
        errors = 2 * abs(own.values - rough.values) + 10 * blueprint.rounding
        with np.errstate(invalid="ignore"):  # a choice with no rival has an infinite gap
            tied = own.gaps <= 2 * abs(own.gaps - rough.gaps) + errors[..., None]
        tied |= own.choices != rough.choices
        if problem.entanglement == 1:  # to run is to investigate
            own.choices[..., 1] = own.choices[..., 0] & sum(1 << z for z in frame.learnt)
        kinds, which = np.unique(own.choices, return_inverse=True)
        chosen = np.array([*map(named, kinds.tolist())], object)[which.reshape(tied.shape)]
        return {
            "value": own.values,
            "error": float(errors.max()) + _UNSEEN * spread / nodes**2,
            **{"run": chosen[..., 0], "run_tied": tied[..., 0]},
            **{"investigate": chosen[..., 1], "investigate_tied": tied[..., 1]},
        }

    return {named(running): layers(running) for running in _incumbents(frame, axes)}


def _incumbents(frame: Frame, axes: list[int]) -> list[int]:
    """With several run slots, only the map's two projects come and go."""
    modes = frame.modes.tolist()
    if frame.slots > 1:
        modes = [m for m in modes if set(members(m ^ frame.running)) <= set(axes)]
    elif all(p.launch_cost or not p.runnable for p in frame.projects):
        modes.remove(0)
    return [
        sum(1 << frame.players[k] for k in members(mode))
        for mode in dict.fromkeys([frame.running, *modes])
    ]
