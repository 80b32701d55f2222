"""A layer in which inconclusive news leads back to earlier nodes, so that one pass is not enough.

Each pass follows one more piece of such news, which is slow for a patient agent with weak signals.
Anderson's method extrapolates from the latest passes.
"""

import itertools

import numpy as np

from poisson_bandits.model.arrays import Floats, Records
from poisson_bandits.solvers.lattice.general.sweep import Lattice, sweep

MEMORY = 6  # steps
_STEP_STATES, _LEAST_PASSES = 6000, 2  # a step does enough passes to hide its own cost
_RIDGE = 1e-10  # the latest changes can be as good as parallel
_PATIENCE = 12  # steps with no new least change; then each does more passes, which is sure to work
_STALLS = 2  # so many of those are taken for a sign that the passes diverge


def settle(lattice: Lattice, layer: int, error: float, rounding: float) -> int:
    """Solve a layer to within that error, and return the number of passes."""
    values, when = lattice.values, lattice.layers[layer]
    now = values[layer % len(values)]
    now[:] = values[(layer - 1) % len(values)] if layer else 0.0
    if layer and when["second"]:
        now += now - values[(layer - 2) % len(values)]
    hazard = lattice.nodes["hazard"].max(axis=1).sum()
    enough = max(error * when["leak"] / hazard, rounding)
    passes = first = max(_STEP_STATES // len(now), _LEAST_PASSES)
    outputs, changes = np.zeros((2, MEMORY, len(now)))
    gram, least, due, total = np.zeros((MEMORY, MEMORY)), np.inf, _PATIENCE, 0
    for step in itertools.count():
        slot, known = step % MEMORY, min(step + 1, MEMORY)
        changes[slot] = now
        total += passes
        if (change := sweep(lattice, layer, passes, enough)) <= enough:
            break
        if change < least or step == due:
            passes *= 1 if change < least else 2
            least, due = min(change, least), step + _PATIENCE
        outputs[slot] = now
        changes[slot] -= now
        gram[slot, :known] = gram[:known, slot] = np.einsum("ij,j", changes[:known], changes[slot])
        circling = not 0 < gram[slot, slot] < np.inf
        if (circling or passes >= first << _STALLS) and lattice.nodes["stays"].any():
            _damp(lattice.nodes)
            return total + settle(lattice, layer, error, rounding)
        if step:
            np.einsum("i,ij", _mixture(gram[:known, :known]), outputs[:known], out=now)
    return total


def _damp(nodes: Records) -> None:
    """Put back the links from nodes to themselves, which changes the passes but not their limit.

    Without them a pass crosses a whole cell however weak the signal. That is fast, but with a
    cubic's negative weights it can diverge.
    """
    for node in (nodes[tuple(at)] for at in np.argwhere(nodes["stays"])):
        node["steps"][node["links"]], node["rates"][node["links"]] = 0, node["stays"]
        node["links"] += 1
        node["rate"] += node["stays"]
        node["stays"] = 0.0


def _mixture(gram: Floats) -> Floats:
    """The weights, summing to 1, with which the changes cancel most nearly."""
    scale = np.sqrt(np.diag(gram))
    scaled = gram / scale / scale[:, None] + _RIDGE * np.eye(len(gram))
    weights: Floats = np.linalg.solve(scaled, 1 / scale) / scale
    return weights / float(weights.sum())
