"""The decision tree of a policy, where all learning is by dated studies."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from poisson_bandits.model.checks import count
from poisson_bandits.model.problem import Problem
from poisson_bandits.model.result import Result
from poisson_bandits.policies.action import Move
from poisson_bandits.policies.policy import Policy
from poisson_bandits.policies.unfolding import Unfolding

_MOST_STATES = 20_000  # that are unfolded at a time; branches merge only if all theirs are
_USUAL_NODES = 40
_MOST_NODES = 1_000_000

Outcome = dict[str, str]


@dataclass(frozen=True)
class Node(Result):
    """One decision. Branches that lead to the same decisions are one, with averaged figures.

    Attributes:
        outcomes: The results that lead here, each giving ``"pass"`` or ``"fail"`` by project.
            There is more than one where branches were merged, and none at the start or at a date.
        time: When it is taken.
        chance: The chance of getting here.
        run: What to run from now on.
        launch: Those of them that were not being run.
        stop: The projects that were being run, and no longer are.
        investigate: The projects whose studies are under way from now on.
        start: The studies to start, by their projects' names.
        drop: The studies to give up, likewise.
        npv: The present value from here on, as of this time. It is NaN if it is not known.
        beliefs: Each project's probability of being good.
    """

    outcomes: tuple[Outcome, ...]
    time: float
    chance: float
    run: tuple[str, ...]
    launch: tuple[str, ...]
    stop: tuple[str, ...]
    investigate: tuple[str, ...]
    start: dict[str, str]
    drop: dict[str, str]
    npv: float
    beliefs: dict[str, float]
    _graph: _Graph = field(repr=False, compare=False)
    _states: dict[int, float] = field(repr=False, compare=False)

    @property
    def move(self) -> Move:
        return Move(self.run, self.investigate)

    @cached_property
    def branches(self) -> tuple[Node, ...]:
        """The decisions that can come next."""
        return tuple(self._graph.branches(self._states))


@dataclass(frozen=True)
class DecisionTree(Result):
    """It prints, converts and plots down to ``depth``. From ``root`` it can be walked to its
    ends."""

    problem: Problem = field(repr=False)
    depth: int
    root: Node = field(repr=False)

    def walk(self) -> Iterator[tuple[int, Node]]:
        """Each node with its level, before its branches."""
        pending = [(0, self.root)]
        while pending:
            level, node = pending.pop()
            yield level, node
            if level < self.depth:
                pending += [(level + 1, branch) for branch in reversed(node.branches)]

    def table(self) -> list[dict[str, Any]]:
        """A flat row for each node, with its number and that of its parent."""
        rows: list[dict[str, Any]] = []
        path: list[int | None] = [None]
        for number, (level, node) in enumerate(self.walk()):
            path[level + 1 :] = [number]
            named = {
                key: ", ".join(getattr(node, key))
                for key in ("run", "launch", "stop", "investigate", "start", "drop")
            }
            results = " or ".join(", ".join(map(" ".join, each.items())) for each in node.outcomes)
            beliefs = {f"{name}.belief": belief for name, belief in node.beliefs.items()}
            rows.append(
                {"node": number, "parent": path[level], "level": level, "results": results}
                | {"time": node.time, "chance": node.chance, **named, "npv": node.npv, **beliefs}
            )
        return rows

    def plot(self, ax: Any = None) -> Any:
        """The same as ``plot_tree``."""
        return self._shown_as("tree_plot.plot_tree", ax)

    def to_dict(self) -> dict[str, Any]:
        """The root, with its ``branches`` nested. They are None where the depth cuts them off."""

        def nested(node: Node, depth: int) -> dict[str, Any]:
            branches = [nested(branch, depth - 1) for branch in node.branches] if depth else None
            return node.to_dict() | {"branches": branches if node.branches else []}

        return nested(self.root, self.depth)


def likeliest_course(root: Node) -> list[Node]:
    """The decisions on the way, if the likelier thing happens at every step."""
    course = [root]
    while course[-1].branches:
        course.append(max(course[-1].branches, key=lambda branch: branch.chance))
    return course


def first_decision(policy: Policy) -> Node:
    return _Graph(Unfolding(policy, _MOST_STATES)).node((), {0: 1.0})


def decision_tree(problem: Problem, root: Node, depth: int | None) -> DecisionTree:
    most = _USUAL_NODES if depth is None else _MOST_NODES
    wanted = _MOST_NODES if depth is None else count(depth, "depth", low=0)
    level, nodes, reached = [root], 1, 0
    while reached < wanted and (level := [branch for node in level for branch in node.branches]):
        nodes += len(level)
        if nodes > most and reached:
            if depth is not None:
                count(depth, "depth", high=reached)
            break
        reached += 1
    return DecisionTree(problem, reached, root)


class _Graph:
    def __init__(self, unfolding: Unfolding) -> None:
        self.unfolding, self.dynamics = unfolding, unfolding.policy.dynamics
        states, segments = unfolding.states, unfolding.segments
        self.beliefs, _ = self.dynamics.chances(states)
        # States have the same kind if everything from there on is decided alike.
        self.kinds, known = list(range(-states.size, 0)), dict[Hashable, int]()
        moves = np.packbits(segments.shares > 0, axis=1)
        stages = states.standings["stage"][: segments.size] * (segments.free > 0)
        for state in np.argsort(-states.time[: segments.size]).tolist():
            following = [
                (self._outcome(state, later), self.kinds[later]) for later, _ in self._next(state)
            ]
            if len({kind for _, kind in following}) == 1:
                following = [((), following[0][1])]
            facts = (
                float(f"{states.time[state]:.11g}"),
                moves[state].tobytes(),
                stages[state].tobytes(),
            )
            self.kinds[state] = known.setdefault((*facts, *following), len(known))

    def node(self, outcomes: tuple[Outcome, ...], states: dict[int, float]) -> Node:
        """For some states of one kind, with the chance of each."""
        dynamics, unfolding, first = self.dynamics, self.unfolding, next(iter(states))
        if first >= unfolding.segments.size:  # it was not followed, and so stands alone
            further = Unfolding(
                unfolding.policy, _MOST_STATES // 10, unfolding.states.rows([first])
            )
            return _Graph(further).node(outcomes, {0: states[first]})
        standings, rows, weights = (
            unfolding.states.standings[first],
            list(states),
            list(states.values()),
        )
        run, studied = unfolding.segments.exploit[first] > 0, unfolding.segments.free[first] > 0

        def studies(which: np.ndarray) -> dict[str, str]:
            projects = dynamics.problem.ordered
            return {
                projects[z].name: projects[z].study_name(standings[z]["stage"])
                for z in which.nonzero()[0]
            }

        return Node(
            outcomes,
            float(unfolding.states.time[first]),
            sum(weights),
            dynamics.with_shares(run),
            dynamics.with_shares(run & ~standings["running"]),
            dynamics.with_shares(~run & standings["running"]),
            dynamics.with_shares(studied),
            studies(studied & ~standings["under_way"]),
            studies(~studied & standings["under_way"]),
            float(np.average(unfolding.values[rows], weights=weights)),
            dynamics.by_name(np.average(self.beliefs[rows], axis=0, weights=weights)),
            self,
            states,
        )

    def branches(self, states: dict[int, float]) -> Iterator[Node]:
        groups: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        outcomes: dict[int, dict[tuple[tuple[str, str], ...], None]] = defaultdict(dict)
        for state, weight in states.items():
            for later, chance in self._next(state):
                groups[self.kinds[later]][later] += weight * chance
                outcomes[self.kinds[later]][self._outcome(state, later)] = None
        for kind in sorted(
            groups, key=lambda kind: [result != "pass" for _, result in next(iter(outcomes[kind]))]
        ):
            node = self.node(
                tuple(dict(outcome) for outcome in outcomes[kind] if outcome), dict(groups[kind])
            )
            shares = self.unfolding.segments.shares[next(iter(states))] > 0
            before = tuple(map(self.dynamics.with_shares, np.split(shares, 2)))
            # A date at which nothing changes is no decision.
            yield from node.branches if not node.outcomes and node.move == before else [node]

    def _next(self, state: int) -> Iterator[tuple[int, float]]:
        edges, own = self.unfolding.edges, self.unfolding.edges_from(state)
        return zip(edges.targets[own].tolist(), edges.chances[own].tolist(), strict=True)

    def _outcome(self, state: int, later: int) -> tuple[tuple[str, str], ...]:
        (before, after), fails = self._stages[[state, later]].tolist(), self._fails[later]
        return tuple(
            (self.dynamics.names[z], "fail" if fails[z] >> stage & 1 else "pass")
            for z, stage in enumerate(before)
            if after[z] > stage
        )

    @cached_property
    def _stages(self) -> np.ndarray:
        return np.array(self.unfolding.states.standings["stage"])

    @cached_property
    def _fails(self) -> list[list[int]]:
        fails: list[list[int]] = self.unfolding.states.standings["fails"].tolist()
        return fails
