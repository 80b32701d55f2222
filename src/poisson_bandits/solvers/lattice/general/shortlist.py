"""Which few of many projects are most worth learning about, and a quick look among them."""

from collections.abc import Sequence

from poisson_bandits.model.odds import annuity
from poisson_bandits.model.problem import Problem
from poisson_bandits.solvers.lattice.general.frame import Frame
from poisson_bandits.solvers.lattice.general.moves import Moves
from poisson_bandits.solvers.lattice.general.series import Series
from poisson_bandits.solvers.lattice.general.tables import Blueprint, Tables

# The rough and the fine resolution of a preview, by the number of axes that drift.
_RESOLUTIONS = ((1, 1), (48, 256), (24, 96), (12, 32), (7, 14), (5, 8))
_MOST_WORK = 60_000, 1_000_000
_COARSEST = 5, 8
MOST_PROJECTS = 10  # a larger problem is narrowed first
_NOISE = 0.5  # of the stake, over the resolution squared
_TRIAL = 12  # the resolution at which a project is tried alone
_MOST_COSTLY, _MOST_PLAYERS = (12, 6), 40  # the first with one run slot, and with more


def preview(problem: Problem, fine: bool, keep: Sequence[str]) -> Moves:
    blueprint, omitted = Blueprint(Frame(problem)), 0.0
    if not _fits(blueprint, fine):
        blueprint, omitted = _shortlisted(problem, fine, keep)
    drifting = len(blueprint.drifting)
    resolution = _RESOLUTIONS[min(drifting, len(_RESOLUTIONS) - 1)][fine]
    while resolution > _COARSEST[fine] and blueprint.work(resolution) > _MOST_WORK[fine]:
        resolution -= 1 + resolution // 16
    noise = _NOISE * problem.stake / resolution**2 if drifting else 0.0
    tables = Tables(blueprint, resolution, kept=True)
    return Moves(tables, noise + fine * omitted + 10 * blueprint.rounding)


def of_previews(problem: Problem) -> list[str]:
    """The names that previews should keep, if even a rough one cannot have all the projects."""
    if _fits(Blueprint(Frame(problem)), False):
        return []
    frame = _shortlisted(problem, False)[0].frame
    return [p.name for p in frame.projects[: len(frame.learnt)]]


def _fits(blueprint: Blueprint, fine: bool) -> bool:
    return Series(blueprint).keeps(_COARSEST[fine], _MOST_WORK[fine])


def _shortlisted(problem: Problem, fine: bool, keep: Sequence[str] = ()) -> tuple[Blueprint, float]:
    """As many projects as fit, by what each gains alone; and the sum of the others' gains."""
    problem = _lighter(problem, keep)
    names = [problem.ordered[z].name for z in Frame(problem).learnt]
    gains, found = dict.fromkeys(names, 0.0), Blueprint(Frame(problem, ()))
    for name in names:
        if Series(alone := Blueprint(Frame(problem, [name]))).keeps(_TRIAL, _MOST_WORK[1]):
            gains[name] = max(Tables(alone, _TRIAL).value - problem.never_learning, 0.0)
    chosen: list[str] = []
    ranked = sorted(names, key=gains.__getitem__, reverse=True)
    for name in dict.fromkeys([*(name for name in keep if name in gains), *ranked]):
        if not _fits(wider := Blueprint(Frame(problem, [*chosen, name])), fine):
            break
        found, chosen = wider, [*chosen, name]
    return found, sum(gain for name, gain in gains.items() if name not in chosen)


def _lighter(problem: Problem, keep: Sequence[str]) -> Problem:
    """Without the least promising of very many. Minor launch costs become flows."""
    ranked = sorted(
        problem.ordered,
        key=lambda p: (keep.index(p.name) if p.name in keep else len(keep), -p.expected_reward),
    )
    needed = next((p for p in ranked if p.runnable), None)
    if surplus := [p.name for p in ranked[_MOST_PLAYERS:] if p is not needed]:
        problem = problem.without(*surplus)
    changes: dict[str, float] = {}
    costly = [p for p in ranked if p.launch_cost and p.name not in surplus]
    for p in costly[_MOST_COSTLY[problem.run_slots > 1] :]:
        life = annuity(problem.discount_rate, min(p.expires, problem.horizon)) or 1.0
        flow = 0.0 if p.running else p.launch_cost / life
        cheaper = {"launch_cost": 0.0, "reward": p.reward - flow, "bad_reward": p.bad_reward - flow}
        changes |= {f"{p.name}.{field}": value for field, value in cheaper.items()}
    return problem.replace(changes) if changes else problem
