"""A layer in which inconclusive news leads back to earlier nodes, so that one pass is not enough.

Each pass follows one more piece of such news, which is slow for a patient agent with weak signals.
Anderson's method extrapolates from the latest passes.
"""

import numpy as np

from poisson_bandits.solvers.lattice.general.sweep import Lattice, sweep

MEMORY = 6  # steps
_STEP_STATES, _LEAST_PASSES = 6000, 2  # a step does enough passes to hide its own cost


def settle(lattice: Lattice, layer: int, error: float, rounding: float) -> int:
    values, when = lattice.values, lattice.layers[layer]
    now = values[layer % len(values)]
    if layer:
        now[:] = values[(layer - 1) % len(values)]
        if when["second"]:
            now += now - values[(layer - 2) % len(values)]
    hazard = lattice.nodes["hazard"].max(axis=1).sum()
    enough = max(error * when["leak"] / hazard, rounding) / (1 + (len(lattice.layers) > 1) * 0)
    passes = max(_STEP_STATES // len(now), _LEAST_PASSES)
    outputs, residuals = np.zeros((2, MEMORY, len(now)))
    gram = np.zeros((MEMORY, MEMORY))
    for step in range(2000):
        slot, known = step % MEMORY, min(step + 1, MEMORY)
        residuals[slot] = now
        if sweep(lattice, layer, passes, enough) <= enough:
            return (step + 1) * passes
        outputs[slot] = now
        residuals[slot] -= now
        gram[slot, :known] = gram[:known, slot] = np.einsum(
            "ij,j", residuals[:known], residuals[slot]
        )
        if step:
            scale = np.sqrt(np.diag(gram)[:known])
            weights = (
                np.linalg.solve(
                    gram[:known, :known] / scale / scale[:, None] + 1e-10 * np.eye(known), 1 / scale
                )
                / scale
            )
            np.einsum("i,ij", weights / weights.sum(), outputs[:known], out=now)
    raise AssertionError
