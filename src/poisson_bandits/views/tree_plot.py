"""The decision tree as a picture: results along the branches, and decisions in boxes."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from poisson_bandits.model.checks import InputError
from poisson_bandits.policies.tree import DecisionTree, Node
from poisson_bandits.solvers.solution import Solution
from poisson_bandits.views.style import INK, MUTED, canvas, footnote, look, plain
from poisson_bandits.views.text import decisions
from poisson_bandits.views.text.phrases import capital, chance

_LETTERS = 30  # in a line of a box
_COLUMN, _LINE = 2.35, 0.145  # inches
_PAD = 1.3  # lines between two boxes
_MOST_NODES = 200


def plot_tree(tree: Solution | DecisionTree, ax: Axes | None = None) -> Figure:
    """A decision tree from left to right. A branch is as thick as it is likely.

    A box has the colour of the project that it starts to study or else to run.
    """
    tree = tree.tree() if isinstance(tree, Solution) else tree
    if not isinstance(tree, DecisionTree):
        raise InputError(f"Cannot plot a {type(tree).__name__} as a tree. Give solution.tree().")
    problem, nodes = tree.problem, list(tree.walk())
    if len(nodes) > _MOST_NODES:
        raise InputError(
            f"The tree has {len(nodes):,} nodes, too many to draw. Give a lower depth."
        )
    texts = {id(node): _text(tree, level, node) for level, node in nodes}
    heights: dict[int, float] = {}

    def place(node: Node, level: int, top: float) -> float:
        """Set the height of a node and of those after it, and return where they end."""
        bottom, branches = top, node.branches if level < tree.depth else ()
        for branch in branches:
            bottom = place(branch, level + 1, bottom)
        bottom = max(bottom, top + texts[id(node)].count("\n") + 1 + _PAD)
        heights[id(node)] = (top + bottom) / 2
        return bottom

    lines = place(tree.root, 0, 0.0)
    figure, ax = canvas(
        ax, (_COLUMN * (tree.depth + 1) + 0.2, _LINE * lines + 0.3 + 0.4 * bool(problem.note))
    )
    for level, node in nodes:
        y, subject = heights[id(node)], next(iter([*node.start, *node.launch]), None)
        style = MUTED if subject is None else look(problem.names.index(subject))
        box = {
            "boxstyle": "round,pad=0.35",
            "facecolor": style.area()["facecolor"],
            "edgecolor": style.color,
        }
        ax.text(level + 0.03, y, texts[id(node)], va="center", size=8, color=INK, bbox=box)
        for branch in node.branches if level < tree.depth else ():
            route = (
                [level + 0.1, level + 0.93, level + 0.93, level + 1.1],
                [y, y, *[heights[id(branch)]] * 2],
            )
            ax.plot(*route, color=MUTED.color, linewidth=0.6 + 3 * branch.chance, zorder=0)
    ax.set(xlim=(0, tree.depth + 1), ylim=(lines, 0), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    footnote(ax, problem.note)
    return figure


def _text(tree: DecisionTree, level: int, node: Node) -> str:
    problem = tree.problem
    cause = f"{decisions.cause(node, problem)} ({chance(node.chance, 2)})" if level else "Now"
    more = " …" * (level == tree.depth and bool(node.branches))
    parts = [cause, f"→ {capital(decisions.decision(node, problem, first=not level))}{more}"]
    parts += [f"Worth {worth}"] if (worth := decisions.worth(node, problem)) else []
    return "\n".join(
        plain(line, len(line)) for part in parts for line in textwrap.wrap(part, _LETTERS)
    )
