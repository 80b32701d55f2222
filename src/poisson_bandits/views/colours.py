"""A project's colour, which is the same in every plot and page."""

from poisson_bandits.model.problem import Problem

# Okabe and Ito's colours for colour-blind readers, without the yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#999999"


def colour(problem: Problem, name: str | None) -> str:
    return GREY if name is None else COLOURS[problem.names.index(name) % len(COLOURS)]
