"""A two-way map as text."""

from poisson_bandits.advice.two_way import REFUSED, TwoWayMap
from poisson_bandits.views.text import phrases
from poisson_bandits.views.text.inputs import label, spoken
from poisson_bandits.views.text.section import Section

ROUGH = "The map is rough: the problem is too large to solve whole in each cell."


def describe(result: TwoWayMap) -> str:
    problem = result.problem
    sides = [
        (
            label(entry, problem),
            *(spoken(entry, problem, float(x)) for x in (ends[0], entry.value, ends[-1])),
        )
        for entry, ends in ((result.x, result.x_values), (result.y, result.y_values))
    ]
    names = dict(enumerate(region_names(result))) | {REFUSED: "None: the two values are impossible"}
    shares = [
        (name, phrases.whole_percent(share))
        for k, name in names.items()
        if (share := float((result.best == k).mean()))
    ]
    parts = [
        Section("The inputs that vary", (), [("Input", "From", "Best guess", "To"), *sides]),
        Section(
            "The best first move",
            ["Other inputs stay at their best guesses.", *[ROUGH] * result.rough],
            [("Move", "Share of the map"), *shares],
        ),
    ]
    return "\n\n".join(map(str, filter(None, [*parts, problem.note])))


def region_names(result: TwoWayMap) -> list[str]:
    today, *others = result.moves
    differences = (phrases.difference(move, today, result.problem) for move in others)
    return [
        f"As advised: {phrases.move(today, result.problem)}",
        *map(phrases.capital, differences),
    ]
