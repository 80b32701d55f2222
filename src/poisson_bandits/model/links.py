"""A joint distribution of good and bad, as a tree of small tables, and beliefs under it.

Each linked project has a clique: itself, in bit 0 of a table's index, and the later projects on
which it depends, in the higher bits. The joint probability is the product of the tables. So chains
and separate groups cost little however many projects they hold, and one pass up the tree and one
down give every project's belief.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from poisson_bandits.compiled import formula
from poisson_bandits.model.arrays import Floats, Integers, Records
from poisson_bandits.model.checks import InputError

MAX_CLIQUE = 16

CLIQUE = np.dtype(
    [
        ("project", np.int64),
        ("start", np.int64),  # of its table
        ("size", np.int64),
        ("parent", np.int64),  # the clique of the first project on which it depends, or -1
        ("map", np.int64),  # where the indices give, for the parent's entries, its higher bits
        ("members", np.int64),  # where they list the projects of those bits
    ],
    align=True,
)


class Links(NamedTuple):
    cliques: Records
    tables: Floats
    indices: Integers

    @property
    def room(self) -> Floats:
        """Working space for ``update``. It leaves each table's joint probabilities in row 0."""
        return np.empty((3, len(self.tables)))

    def scope(self, k: int) -> list[int]:
        """The projects of a clique, by bit."""
        clique = self.cliques[k]
        others = int(clique["size"]).bit_length() - 2
        return [int(clique["project"]), *self.indices[clique["members"] :][:others].tolist()]


UNLINKED = Links(np.zeros(0, CLIQUE), np.zeros(0), np.zeros(0, np.int64))


def linking(pairs: Iterable[tuple[int, int]]) -> Links:
    """Tables of ones that can hold any dependence between those pairs of projects."""
    neighbours: dict[int, set[int]] = {}
    for a, b in pairs:
        neighbours.setdefault(a, set()).add(b)
        neighbours.setdefault(b, set()).add(a)
    scopes = []
    while neighbours:
        z = min(neighbours, key=lambda z: (len(neighbours[z]), z))
        others = neighbours.pop(z)
        if len(others) >= MAX_CLIQUE:
            raise InputError(
                f"The correlations tie {len(others) + 1} projects or more to one another, and the "
                f"limit is {MAX_CLIQUE}. Split them into groups, or link each to one of them only."
            )
        for other in others:
            neighbours[other] = (neighbours[other] | others) - {z, other}
        scopes.append([z, *sorted(others)])

    place = {scope[0]: k for k, scope in enumerate(scopes)}
    cliques, start = [], 0
    indices: list[int] = []
    for z, *later in scopes:
        parent, members = min((place[other] for other in later), default=-1), len(indices)
        indices += later
        cliques.append((z, start, 2 << len(later), parent, len(indices), members))
        if later:
            entries = np.arange(1 << len(scopes[parent]))
            bits = [(entries >> scopes[parent].index(y) & 1) << k for k, y in enumerate(later)]
            indices += np.sum(bits, axis=0).tolist()
        start += 2 << len(later)
    return Links(np.array(cliques, CLIQUE), np.ones(start), np.array(indices, np.int64))


@formula
def update(links: Links, good: Floats, bad: Floats, room: Floats) -> float:
    """Turn each linked project's two likelihoods into its two probabilities, in place.

    Returns the expected product of the likelihoods.
    """
    cliques, tables, indices = links
    joint, sent, returned = room[0], room[1], room[2]
    for k in range(len(cliques)):
        z, start = cliques[k].project, cliques[k].start
        for at in range(start, start + cliques[k].size, 2):
            joint[at], joint[at + 1] = tables[at] * bad[z], tables[at + 1] * good[z]
    total = 1.0
    for k in range(len(cliques)):
        clique, mass = cliques[k], 0.0
        for at in range(clique.start, clique.start + clique.size, 2):
            sent[at], returned[at] = joint[at] + joint[at + 1], 0.0
            mass += sent[at]
        total *= mass
        if clique.parent >= 0:
            parent = cliques[clique.parent]
            for entry in range(parent.size):  # over the mass, so that a long chain cannot underflow
                joint[parent.start + entry] *= (
                    sent[clique.start + 2 * indices[clique.map + entry]] / mass
                )
    for k in range(len(cliques) - 1, -1, -1):
        clique = cliques[k]
        if clique.parent < 0:
            returned[clique.start] = 1.0
        else:
            parent = cliques[clique.parent]
            for entry in range(parent.size):
                returned[clique.start + 2 * indices[clique.map + entry]] += joint[
                    parent.start + entry
                ]
        if_bad = if_good = 0.0
        for at in range(clique.start, clique.start + clique.size, 2):
            scale = returned[at] / sent[at] if sent[at] > 0 else 0.0
            joint[at], joint[at + 1] = joint[at] * scale, joint[at + 1] * scale
            if_bad, if_good = if_bad + joint[at], if_good + joint[at + 1]
        good[clique.project], bad[clique.project] = if_good, if_bad
    return total


@formula
def chance_given(links: Links, k: int, fates: Records) -> float:
    """The prior chance that a clique's project is good, given the truth about the later ones."""
    clique, at, bit = links.cliques[k], links.cliques[k].start, 0
    while 2 << bit < clique.size:
        at += fates[links.indices[clique.members + bit]].good * (2 << bit)
        bit += 1
    chance: float = links.tables[at + 1]
    return chance
