"""Which few of many projects are most worth learning about, and a quick look among them."""

from collections.abc import Callable, Sequence

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.problem import Problem
from poisson_bandits.solvers.lattice.general.frame import Frame
from poisson_bandits.solvers.lattice.general.moves import Moves
from poisson_bandits.solvers.lattice.general.series import MOST_KEPT, Series
from poisson_bandits.solvers.lattice.general.tables import Blueprint, Tables

# The rough and the fine resolution of a preview, by the number of axes that drift.
_RESOLUTIONS = ((1, 1), (48, 256), (24, 96), (12, 32), (7, 14), (5, 8))
_MOST_WORK = 60_000, 1_000_000
_COARSEST = 5, 8
_NOISE = 0.5  # of the stake, over the resolution squared
_TRIAL = 12  # the resolution at which a project is tried alone


def preview(problem: Problem, fine: bool, keep: Sequence[str]) -> Moves:
    def fits(blueprint: Blueprint) -> bool:
        return Series(blueprint).keeps(_COARSEST[fine], _MOST_WORK[fine])

    blueprint, omitted = Blueprint(Frame(problem)), 0.0
    if not fits(blueprint):
        blueprint, omitted = shortlisted(problem, fits, keep)
    drifting = len(blueprint.drifting)
    resolution = _RESOLUTIONS[min(drifting, len(_RESOLUTIONS) - 1)][fine]
    while resolution > _COARSEST[fine] and blueprint.work(resolution) > _MOST_WORK[fine]:
        resolution -= 1 + resolution // 16
    noise = _NOISE * problem.stake / resolution**2 if drifting else 0.0
    tables = Tables(blueprint, resolution, kept=True)
    return Moves(tables, noise + fine * omitted + 10 * blueprint.rounding)


def of_previews(problem: Problem) -> list[str]:
    """The names that previews should keep, if even a rough one cannot have all the projects."""

    def fits(blueprint: Blueprint) -> bool:
        return Series(blueprint).keeps(_COARSEST[0], _MOST_WORK[0])

    if fits(Blueprint(Frame(problem))):
        return []
    frame = shortlisted(problem, fits)[0].frame
    return [problem.ordered[z].name for z in frame.learnt]


def shortlisted(
    problem: Problem, fits: Callable[[Blueprint], bool], first: Sequence[str] = ()
) -> tuple[Blueprint, float]:
    """As many projects as fit, by what each gains alone; and the sum of the others' gains."""
    found = Blueprint(Frame(problem, ()))
    if not Series(found).keeps(1, MOST_KEPT):
        raise InputError(
            f"Beside random news, {len(found.frame.players)} projects with "
            f"{found.frame.mode_count:,} sets that can be running are too many. Leave out the "
            "least promising projects, or give fewer run_slots."
        )
    names = [problem.ordered[z].name for z in Frame(problem).learnt]
    gains = dict.fromkeys(names, 0.0)
    for name in names:
        if Series(alone := Blueprint(Frame(problem, [name]))).keeps(_TRIAL, _MOST_WORK[1]):
            gains[name] = max(Tables(alone, _TRIAL).value - problem.never_learning, 0.0)
    chosen: list[str] = []
    ranked = sorted(names, key=gains.__getitem__, reverse=True)
    for name in dict.fromkeys([*(name for name in first if name in gains), *ranked]):
        if not fits(wider := Blueprint(Frame(problem, [*chosen, name]))):
            break
        found, chosen = wider, [*chosen, name]
    return found, sum(gain for name, gain in gains.items() if name not in chosen)
