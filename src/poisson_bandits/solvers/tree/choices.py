"""What can be chosen in a state, and where each choice leads.

With Z the scale of a state (1 unless projects are correlated), the search finds W = Z V from

    W = max over choices of Z (flows until the next decision - costs) + discount E[W after it],

where results have the chances that each project's own results give them.
"""

import math

from poisson_bandits.compiled import formula
from poisson_bandits.dynamics.laws import correlate
from poisson_bandits.model.arrays import Record
from poisson_bandits.model.odds import annuity, expected_payoff
from poisson_bandits.solvers.tree.clock import NEVER
from poisson_bandits.solvers.tree.space import GONE, Space, usable
from poisson_bandits.solvers.tree.stack import Stack

_GOOD, _BAD, _PAYOFF, _PICKED = range(4)


@formula
def believe(space: Space, stack: Stack, d: int) -> None:
    """Set a frame's scale, and what each project pays now."""
    frame, beliefs, size = stack.frames[d], stack.beliefs, len(space.entries)
    frame.scale = 1.0
    if space.linked:
        for z in range(size):
            node = space.nodes[stack.nodes[d, z]]
            beliefs[_GOOD, z], beliefs[_BAD, z] = node.good, node.bad
        frame.scale = correlate(space.model, beliefs[_GOOD], beliefs[_BAD], stack.room)
    for z in range(size):
        payoff = space.nodes[stack.nodes[d, z]].payoff
        if space.linked >> z & 1:
            payoff = expected_payoff(space.model.projects[z], beliefs[_GOOD, z], beliefs[_BAD, z])
        beliefs[_PAYOFF, z] = payoff if frame.date < space.entries[z].expires else 0.0


@formula
def _count(members: int) -> int:
    count = 0
    while members:
        members, count = members & (members - 1), count + 1
    return count


@formula
def _offer(
    stack: Stack, frame: Record, run: int, studies: int, lapse: int, launching: bool
) -> None:
    if frame.choices_end < len(stack.choices):
        choice = stack.choices[frame.choices_end]
        choice.run, choice.studies, choice.lapse, choice.launching = run, studies, lapse, launching
    frame.choices_end += 1


@formula
def _filled(space: Space, stack: Stack, run: int, free: int) -> int:
    """Those that must be run, with the best of the free ones in the other slots; -1 if none can
    be."""
    single = space.model.run_slots == 1
    spare = space.model.run_slots - _count(run)
    if spare < 0:
        return -1
    for _ in range(1 if space.all_run else spare):
        best, top = 0, -math.inf if single else 0.0
        for z in range(len(space.entries)):
            if (free & ~run) >> z & 1 and stack.beliefs[_PAYOFF, z] > top:
                if space.all_run:
                    best |= 1 << z
                else:
                    best, top = 1 << z, stack.beliefs[_PAYOFF, z]
        run |= best
    return -1 if single and not run else run


@formula
def list_choices(space: Space, stack: Stack, d: int) -> None:
    """Those that change least come first. The list may overrun, and is then cut short."""
    frame, model, size = stack.frames[d], space.model, len(space.entries)
    going = pilots = startable = free = launchable = stoppable = 0
    for z in range(size):
        node, bit, payoff = space.nodes[stack.nodes[d, z]], 1 << z, stack.beliefs[_PAYOFF, z]
        ends = frame.date + node.duration
        useful = node.worth > frame.floor and (ends < space.entries[z].expires or frame.floor < 0)
        possible = node.duration and ends < space.dates[-1] and (node.runnable or not node.pilot)
        if stack.left[d, z]:
            going |= bit
        elif possible and (useful or space.linked & bit):
            startable |= bit
        pilots |= bit * node.pilot
        if node.runnable and not space.priced & bit:
            free |= bit
        elif frame.running & bit:
            stoppable |= bit * (payoff < 0 or not space.all_run)
        elif node.runnable:  # unless it pays the interest on its launch, to wait is better
            pays = payoff - frame.floor > model.discount_rate * model.projects[z].launch_cost
            launchable |= bit * (pays or bool((going | startable) & pilots & bit))

    if space.priced and not frame.launching:
        _offer(stack, frame, frame.running, going, 0, True)
    else:
        _list_holds(
            space,
            stack,
            frame,
            going,
            startable & ~(pilots & space.priced & ~frame.running),
            pilots,
            free,
        )
    for z in range(size):
        bit = 1 << z
        if frame.launching:
            if launchable & bit and _count(frame.running) < model.run_slots:
                _offer(stack, frame, frame.running | bit, going, 0, True)
            continue
        if going & bit:
            _offer(stack, frame, frame.running, going ^ bit, 0, False)
        if stoppable & bit:
            _offer(stack, frame, frame.running ^ bit, going, 0, False)


@formula
def _list_holds(
    space: Space, stack: Stack, frame: Record, going: int, startable: int, pilots: int, free: int
) -> None:
    """A choice for each set of studies that can be started."""
    if going & pilots & ~(frame.running | free):
        return
    picked, count, size = stack.beliefs[_PICKED], 0, len(space.entries)
    studies, spare = going, space.model.study_slots - _count(going & ~pilots)
    z, run, forced = 0, -1, -1
    while frame.choices_end <= len(stack.choices):
        if studies & pilots != forced:
            forced = studies & pilots
            run = _filled(space, stack, frame.running | forced, free)
        if run >= 0:
            _offer(stack, frame, run, studies, NEVER, False)
        elif count:  # more pilots cannot help
            z = size
        while True:  # the next set: add a later study, or else replace the last one
            open_ = startable & (-1 if spare > 0 else pilots)
            while z < size and not open_ >> z & 1:
                z += 1
            if z < size:
                break
            if not count:
                return
            count -= 1
            z = int(picked[count])
            studies, spare, z = studies ^ 1 << z, spare + 1 - (pilots >> z & 1), z + 1
        picked[count], count = z, count + 1
        studies, spare, z = studies | 1 << z, spare - 1 + (pilots >> z & 1), z + 1


@formula
def appraise(
    space: Space, stack: Stack, d: int, choice: Record, next_date: int
) -> tuple[float, int]:
    """Set a choice's lapse and what it earns until then. Returns the discount, and whose results
    come.

    The discount is 0 if nothing follows.
    """
    frame, model, size = stack.frames[d], space.model, len(space.entries)
    lapse, ending, costs = min(next_date - frame.date, choice.lapse), 0, 0.0
    for z in range(size):
        if choice.studies >> z & 1:
            node, left = space.nodes[stack.nodes[d, z]], stack.left[d, z]
            if not left:
                left, costs = node.duration, costs + node.cost
            if left <= lapse:
                lapse, ending = left, 1 << z | (ending if left == lapse else 0)
        if (choice.run & ~frame.running) >> z & 1:
            costs += model.projects[z].launch_cost
    if choice.lapse == 0:
        choice.value = -frame.scale * costs
        return 1.0, 0

    final = frame.date + lapse >= space.dates[-1]
    choice.lapse = NEVER if final else lapse
    span = annuity(
        model.discount_rate, math.inf if final and next_date == NEVER else lapse * space.tick
    )
    earned = 0.0
    for z in range(size):
        if choice.run >> z & 1:
            life = space.entries[z].expires - frame.date
            paying = annuity(model.discount_rate, life * space.tick) if 0 < life < lapse else span
            earned += stack.beliefs[_PAYOFF, z] * paying
    choice.value = frame.scale * (earned - costs)
    return 0.0 if final else 1.0 - model.discount_rate * span, ending


@formula
def succeed(space: Space, stack: Stack, d: int, choice: Record, fails: int) -> float:
    """Write the next frame: the state after a choice and its results. Returns what is collected."""
    frame, child, size = stack.frames[d], stack.frames[d + 1], len(space.entries)
    child.date, child.running = frame.date + choice.lapse, choice.run & space.priced
    child.floor, child.keepers, child.collected = frame.floor, frame.keepers, frame.collected
    changed, rises = 0, frame.raw
    for z in range(size):
        at, left = stack.nodes[d, z], 0
        if choice.studies >> z & 1:
            left = (stack.left[d, z] or space.nodes[at].duration) - choice.lapse
            if not left:
                at = space.nodes[at].failed if fails >> z & 1 else space.nodes[at].passed
                changed |= 1 << z
                rises |= space.nodes[at].assured >= frame.floor
        elif stack.left[d, z]:
            changed |= 1 << z
        stack.nodes[d + 1, z], stack.left[d + 1, z] = at, left
    if rises and not space.all_run:
        _set_floor(space, stack, d + 1)
    if frame.raw or (not space.all_run and (rises or space.last_date)):
        changed = -1

    collected, key, dated = 0.0, 1, not space.all_run or space.linked != 0
    for z in range(size):
        entry = space.entries[z]
        if (changed & ~(space.linked | child.keepers)) >> z & 1:
            collected += _let_go(space, stack, d + 1, z)
        at = stack.nodes[d + 1, z]
        key += space.nodes[at].key + stack.left[d + 1, z] * entry.per_tick
        key += (child.running >> z & 1) * entry.per_running
        dated |= at != GONE and child.date < entry.expires < NEVER
    if space.dates[-1] == NEVER:
        child.date = min(child.date, space.last_date) if dated else space.last_date
    child.launching, child.raw = choice.launching, False
    child.key = key + child.date * space.per_date + child.launching * space.per_step
    return collected


@formula
def _set_floor(space: Space, stack: Stack, d: int) -> None:
    frame, least = stack.frames[d], -math.inf if space.model.run_slots == 1 else 0.0
    frame.keepers = 0
    for _ in range(space.model.run_slots):
        best, frame.floor = 0, least
        for z in range(len(space.entries)):
            assured = space.nodes[stack.nodes[d, z]].assured
            if assured > frame.floor and not frame.keepers >> z & 1:
                best, frame.floor = 1 << z, assured
        if not best:
            break
        frame.keepers |= best


@formula
def _let_go(space: Space, stack: Stack, d: int, z: int) -> float:
    """Move a project to ``GONE`` if it can no longer matter. Returns what it will still earn."""
    frame, entry, node = stack.frames[d], space.entries[z], space.nodes[stack.nodes[d, z]]
    going, model, earned = stack.left[d, z] > 0, space.model, 0.0
    if space.all_run:
        if going or node.worth > 0:
            return 0.0
        end = min(entry.expires, space.dates[-1])
        life = math.inf if end == NEVER else max(end - frame.date, 0) * space.tick
        earned = node.payoff * annuity(model.discount_rate, life) * node.runnable
        earned = max(earned - model.projects[z].launch_cost * (1 - (frame.running >> z & 1)), 0.0)
        frame.collected |= (earned > 0) << z
    else:
        hope = node.best if going else max(node.worth, usable(node, entry))
        if hope > frame.floor and not (frame.date >= entry.expires and frame.floor >= 0):
            return 0.0
    stack.nodes[d, z], stack.left[d, z] = GONE, 0
    frame.running &= ~(1 << z)
    return earned
