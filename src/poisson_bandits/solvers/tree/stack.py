"""One thread's path from the state in question down to the one being solved.

The search, a kernel of ``poisson_bandits.compiled``, keeps its own stack, so that it can stop after
any amount of work and go on later. (numba cannot load a recursive kernel from its cache.)
"""

from typing import NamedTuple

import numpy as np

from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.solvers.tree.space import Space

# How far a frame has got.
NEW, LISTED, LINKED = range(3)

FRAME = np.dtype(
    [
        *((name, np.int64) for name in ("key", "date", "running")),
        ("keepers", np.int64),  # the finished projects that make the floor
        ("collected", np.int64),  # the gone projects that are run
        ("floor", np.float64),
        ("scale", np.float64),  # how much likelier its results are than if independent
        *((name, np.int64) for name in ("choices", "choices_end", "edges", "edges_end", "seen")),
        ("progress", np.int8),
        ("launching", bool),  # whether the time for stopping and dropping is over
        ("raw", bool),  # whether it is a real state, from which nothing has gone yet
    ],
    align=True,
)
CHOICE = np.dtype(
    [
        ("run", np.int64),
        ("studies", np.int64),
        ("lapse", np.int64),  # the most ticks until the next decision; 0 for a step within this one
        ("value", np.float64),
        ("launching", bool),
    ],
    align=True,
)
"""A decision is made in steps: drop a study or stop a project, launch one, and then hold."""

EDGE = np.dtype(
    [
        *((name, np.int64) for name in ("key", "choice", "fails")),
        ("weight", np.float64),
        ("value", np.float64),
    ],
    align=True,
)
STATUS = np.dtype(
    [(name, np.int64) for name in ("depth", "base", "stored", "work", "turn")], align=True
)


class Stack(NamedTuple):
    """Each frame is a state, with a row of ``nodes`` and of the ticks ``left`` on its studies."""

    frames: Records
    nodes: Integers
    left: Integers
    choices: Records
    edges: Records
    status: Records
    beliefs: Floats
    """Room for the two chances, the payoffs, and the places of a set's members."""
    room: Floats

    @classmethod
    def empty(cls, space: Space, depth: int = 32, edges: int = 512) -> Stack:
        size = len(space.entries)
        nodes, left = np.zeros((2, depth, size), np.int64)
        lists = np.zeros(edges, CHOICE), np.zeros(edges, EDGE), np.zeros(1, STATUS)
        return cls(
            np.zeros(depth, FRAME),
            nodes,
            left,
            *lists,
            np.zeros((4, size + 1)),
            space.model.links.room,
        )

    def copied(self, space: Space, growth: int = 1) -> Stack:
        deep = self.status[0]["depth"] + 2 >= len(self.frames)
        other = Stack.empty(
            space,
            len(self.frames) * (growth if deep else 1),
            len(self.edges) * (1 if deep else growth),
        )
        for ours, theirs in zip(self, other, strict=True):
            theirs[: len(ours)] = ours
        return other
