"""Past studies, and what they show without any model."""

from typing import NamedTuple

import numpy as np

from poisson_bandits.model.arrays import Flags, Floats, Integers

GOOD, BAD, UNFINISHED = range(3)


class Studies(NamedTuple):
    """How long each study lasted, and how it ended. The shortest come first."""

    durations: Floats
    verdicts: Integers

    def where(self, chosen: Flags | Integers) -> Studies:
        return Studies(self.durations[chosen], self.verdicts[chosen])

    def times(self, *endings: int) -> Floats:
        return self.durations[np.flatnonzero(np.isin(self.verdicts, endings))]

    def counts(self) -> list[int]:
        """How many were good, bad and unfinished."""
        return [int(count) for count in np.bincount(self.verdicts, minlength=3)]


class Course(NamedTuple):
    """The studies at each distinct duration. Arrays with two rows are for good and bad."""

    times: Floats
    running: Integers  # just before that time
    verdicts: Integers
    shares: Floats  # of all projects, that would have their verdict then if no study were stopped


def course(studies: Studies) -> Course:
    """Aalen and Johansen's estimate: a study that stops hands its weight to those that go on."""
    times, first, place = np.unique(studies.durations, return_index=True, return_inverse=True)
    running = len(place) - first
    verdicts = np.array(
        [np.bincount(place[studies.verdicts == kind], minlength=len(times)) for kind in (GOOD, BAD)]
    )
    hazards = verdicts / running
    silent = np.cumprod(np.append(1.0, 1 - verdicts.sum(axis=0) / running))[:-1]
    return Course(times, running, verdicts, silent * hazards)
