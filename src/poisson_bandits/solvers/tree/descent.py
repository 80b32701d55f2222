"""The search itself: depth first, solving each state once all that it can lead to are solved."""

import math

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.dynamics.state import State
from poisson_bandits.model.arrays import Floats, Integers
from poisson_bandits.solvers.tree.choices import appraise, believe, list_choices, succeed
from poisson_bandits.solvers.tree.clock import NEVER
from poisson_bandits.solvers.tree.space import Space
from poisson_bandits.solvers.tree.stack import LINKED, LISTED, NEW, Stack
from poisson_bandits.solvers.tree.table import Table, expect, look_up, store

DONE, PAUSED, CRAMPED = range(3)
_NO_LIMIT = 1 << 40
_NO_WAY = -1e300  # the value of a state in which nothing can be chosen


@formula
def _link(space: Space, table: Table, stack: Stack, d: int) -> bool:
    """List a frame's edges: the states to which its choices can lead. False if they do not fit."""
    frame, later = stack.frames[d], 0
    frame.edges_end, frame.seen = frame.edges, 0
    while space.dates[later] <= frame.date and later + 1 < len(space.dates):
        later += 1
    for k in range(frame.choices, frame.choices_end):
        choice = stack.choices[k]
        discount, ending = appraise(space, stack, d, choice, space.dates[later])
        fails = ending
        while discount > 0:
            weight = discount
            for z in range(len(space.entries) if ending else 0):
                if ending >> z & 1:
                    chance = space.nodes[stack.nodes[d, z]].chance
                    weight *= 1.0 - chance if fails >> z & 1 else chance
            if weight > 0:
                if frame.edges_end == len(stack.edges):
                    return False
                choice.value += frame.scale * weight * succeed(space, stack, d, choice, fails)
                edge = stack.edges[frame.edges_end]
                edge.key, edge.choice, edge.fails, edge.weight = (
                    stack.frames[d + 1].key,
                    k,
                    fails,
                    weight,
                )
                expect(table, edge.key)
                frame.edges_end += 1
            if not fails:
                break
            fails = (fails - 1) & ending
    return True


@kernel
def descend(space: Space, table: Table, stack: Stack, work: int, room: int, follow: bool) -> int:
    """Go on until the frame at the base has values for its choices, or that much work is done.

    With ``follow``, the base then moves along the best steps until it comes to a choice that holds.
    The base's ``seen`` is left at its best choice. A unit of work is an edge, and ``room`` is how
    many states may be stored.
    """
    status, frames = stack.status[0], stack.frames
    work, room = work + status.work, room + status.stored
    while status.work < work:
        d = status.depth
        frame = frames[d]
        if frame.progress != LINKED:
            if d + 2 >= len(frames):
                return CRAMPED
            believe(space, stack, d)
            if frame.progress == NEW:
                frame.choices_end = frame.choices
                if frame.scale > 0:
                    list_choices(space, stack, d)
            if frame.choices_end > len(stack.choices) or not _link(space, table, stack, d):
                return CRAMPED
            frame.progress = LINKED
            status.work += 1 + frame.edges_end - frame.edges

        # Each thread takes the edges in its own order, so that they seldom solve the same state.
        count, choice, fails = frame.edges_end - frame.edges, -1, 0
        first = (frame.key * status.turn >> 8 & 0xFFFFFF) % count if status.turn and count else 0
        while frame.seen < count:
            place = first + frame.seen
            edge = stack.edges[frame.edges + (place if place < count else place - count)]
            edge.value = look_up(table, edge.key)
            if math.isnan(edge.value):
                choice, fails = edge.choice, edge.fails
                break
            frame.seen += 1

        if choice < 0:
            for k in range(frame.edges, frame.edges_end):
                edge = stack.edges[k]
                stack.choices[edge.choice].value += edge.weight * edge.value
            value = _NO_WAY if frame.scale > 0 else 0.0
            for k in range(frame.choices, frame.choices_end):
                value = max(value, stack.choices[k].value)
            if d > status.base:
                status.stored += store(table, frame.key, value)
                status.depth -= 1
                continue
            choice = frame.choices
            while (
                choice + 1 < frame.choices_end
                and stack.choices[choice].value < value - frame.scale * space.negligible
            ):
                choice += 1
            frame.seen = choice
            if not follow or stack.choices[choice].lapse:
                return DONE
            status.base += 1
        elif status.stored + d - status.base >= room:  # each frame will store a state
            return PAUSED
        succeed(space, stack, d, stack.choices[choice], fails)
        child = frames[d + 1]
        child.choices, child.edges, child.progress = frame.choices_end, frame.edges_end, NEW
        status.depth += 1
    return PAUSED


@kernel
def load(space: Space, stack: Stack, state: State, row: int, columns: Integers) -> None:
    """Make a real state the only frame, with the one choice of changing nothing."""
    frame, choice, status = stack.frames[0], stack.choices[0], stack.status[0]
    choice.run = choice.studies = choice.lapse = 0
    for z in range(len(columns)):
        standing, at = state.standings[row, columns[z]], space.entries[z].root
        for stage in range(standing.stage):
            if space.nodes[at].duration:
                at = (
                    space.nodes[at].failed
                    if standing.fails >> stage & 1
                    else space.nodes[at].passed
                )
        duration = space.nodes[at].duration * standing.under_way
        left = duration and max(duration - round(standing.attention / space.tick), 1)
        stack.nodes[0, z], stack.left[0, z] = at, left
        choice.run |= standing.running << z
        choice.studies |= (left > 0) << z
    frame.date, frame.running = round(state.time[row] / space.tick), choice.run
    frame.floor, frame.keepers, frame.collected, frame.raw = 0.0, 0, 0, True
    frame.choices, frame.choices_end, frame.edges, frame.progress = 0, 1, 0, LISTED
    choice.launching, status.depth, status.base = False, 0, 0


@kernel
def decide(
    space: Space,
    table: Table,
    stack: Stack,
    state: State,
    row: int,
    columns: Integers,
    found: Segments,
    values: Floats,
) -> int:
    """Add the best move and the present value in each state from a row on.

    Returns the first row that needs more search, or else the number of rows.
    """
    while row < len(values):
        load(space, stack, state, row, columns)
        # Literals would have descend compiled a second time.
        if descend(space, table, stack, row + _NO_LIMIT, row - row, row >= 0) != DONE:
            return row
        frame = stack.frames[stack.status[0].base]
        choice = stack.choices[frame.seen]
        for z in range(len(columns)):
            found.exploit[row, columns[z]] = (choice.run | frame.collected) >> z & 1
            found.free[row, columns[z]] = choice.studies >> z & 1
        if choice.lapse < NEVER:
            found.holds[row] = min(found.holds[row], choice.lapse * space.tick)
        values[row] += stack.choices[0].value / frame.scale
        row += 1
    return row
