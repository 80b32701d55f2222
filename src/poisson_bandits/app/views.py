"""The views: which of them a problem allows, and each as HTML."""

import base64
import io
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

import poisson_bandits as pb
from poisson_bandits.advice.advice import Advice
from poisson_bandits.app.sheet import Reading, unheaded
from poisson_bandits.app.words import worded
from poisson_bandits.games.setting import safe_and_risky
from poisson_bandits.model.terms import CLASSIC, is_dated
from poisson_bandits.model.text import figure as shown
from poisson_bandits.model.text import percent, with_error
from poisson_bandits.progress import Report
from poisson_bandits.views import pictures
from poisson_bandits.views.calendar import calendar
from poisson_bandits.views.style import FOOTNOTE, GUIDE, INK, plain
from poisson_bandits.views.text import advice as account
from poisson_bandits.views.text import decisions, first_moves, reading, sensitivity
from poisson_bandits.views.text.phrases import chance, in_full, per
from poisson_bandits.views.text.section import Section
from poisson_bandits.views.text.solvers import headline
from poisson_bandits.views.text.units import present, with_unit

_MAP_SIZE = 300  # about one prior a pixel
_PHONE_INCHES, _LEGEND_LINE_INCHES = 3.4, 0.18
_MOST_MOVES = 12
_MOST_BOXES = 12  # two results on, beyond which the tree shows only one

_TEMPLATES = pictures.templates().overlay(
    loader=jinja2.ChoiceLoader(
        [jinja2.PackageLoader(__package__, ""), jinja2.PackageLoader(pictures.__package__, "")]
    )
)


class Order(NamedTuple):
    """What a view is drawn from: the result that it ``needs``, and its own controls."""

    result: Any
    options: Mapping[str, Any]
    narrow: bool
    progress: Report


class Drawn(NamedTuple):
    """A game has an answer of its own, in place of the one for a person who decides alone."""

    html: str
    answer: dict[str, str] | None = None


@dataclass(frozen=True)
class View:
    label: str
    about: str
    draw: Callable[[Order], Drawn]
    needs: Callable[[pb.Problem], str] = lambda _: "solution"
    unfit: Callable[[pb.Problem], str | None] = lambda _: None
    options: tuple[str, ...] = ()


def render(macro: str, *given: object) -> str:
    return str(getattr(_TEMPLATES.get_template("views.html").module, macro)(*given))


def what_was_read(read: Reading, problem: pb.Problem) -> str:
    remarks = [*map(worded, problem.remarks), *unheaded(read.document["table"])]
    return render("sections", [reading.options(problem), reading.studies(problem)], remarks)


def answer(solution: pb.Solution) -> dict[str, str]:
    problem, earned = solution.problem, solution.earned
    value = f"Present value {present(earned.value, problem, earned.error)}"
    if "studies" not in problem.terms:
        flow = with_unit(in_full(earned.value, earned.error), problem)
        value += f", as good as a steady {flow} {per(problem.time_unit)}"
    return {"headline": headline(solution), "value": f"{value}."}


def reasons(advice: Advice) -> str:
    """The command's account, but for what the page shows elsewhere."""
    parts = account.summary(advice) | account.detail(advice)
    parts["plan"] = Section("The plan", parts["plan"].sentences[1:])
    parts["inputs"] = Section("Left out", list(reading.dropped(advice)))
    return render("sections", [part for key, part in parts.items() if key != "studies"])


def _tree(order: Order) -> Drawn:
    """The results that were chosen are followed as far as this plan has them."""
    problem, node = order.result.problem, order.result.tree(0).root
    path: list[str] = []
    trail = [(pictures.boxes(node, problem, 0), path)]
    for wanted in order.options["path"]:
        if not (later := {decisions.results(b): b for b in node.branches}.get(wanted)):
            break
        node, path = later, [*path, wanted]
        trail.append((pictures.boxes(node, problem, 0, first=False), path))
    choices = [
        (decisions.cause(b, problem), chance(b.chance / node.chance, 2), decisions.results(b))
        for b in node.branches
    ]
    depth = 1 if order.narrow or sum(len(b.branches) for b in node.branches) > _MOST_BOXES else 2
    onward = pictures.boxes(node, problem, depth, first=not path)
    return Drawn(render("walk", trail, choices, onward, depth))


def _timeline(order: Order) -> Drawn:
    if isinstance(order.result, Advice):
        return Drawn(render("course", calendar(order.result)))
    title = "What is run and investigated while no news comes"
    return Drawn(_plot(pb.plot_plan(order.result), title, order))


def _moves(order: Order) -> Drawn:
    ranked = first_moves.ranked(order.result, _MOST_MOVES)._replace(title="")
    return Drawn(render("sections", [ranked or Section("", ["There is no other way to begin."])]))


def _outcomes(order: Order) -> Drawn:
    run = order.result.prospects
    endings = pictures.chances(run.endings, run.problem)
    return Drawn(render("outcomes", pictures.spread(run), endings, f"{run.paths:,}"))


def _break_evens(order: Order) -> Drawn:
    varied = order.result
    found = sensitivity.break_evens(varied)
    parts = [found._replace(sentences=[*map(worded, found.sentences)]), sensitivity.steady(varied)]
    swings = list(pictures.swings(varied))
    return Drawn(render("break_evens", parts, swings, sensitivity.swing_ends(varied)))


def _map(order: Order) -> Drawn:
    regions = pb.policy_map(order.result.problem, size=_MAP_SIZE)
    return Drawn(_plot(pb.plot_policy_map(regions), "What to do at each pair of beliefs", order))


def _entanglement(order: Order) -> Drawn:
    solution, done = order.result, 0.0
    problem, now = solution.problem, solution.problem.entanglement
    uncertain = sum(project.uncertain for project in problem.projects)
    steps = 20 if uncertain <= 3 else 10 if uncertain <= 5 else 4

    def advance(fraction: float) -> None:
        nonlocal done
        order.progress(done := fraction)

    def stoppable(cell: pb.Problem) -> pb.Solution:
        # On its own, a sweep can be stopped only between solves.
        if cell.entanglement == now:
            return solution  # type: ignore[no-any-return]
        return pb.solve(cell, threads=1, progress=lambda _: order.progress(done))

    levels = sorted({now, *(step / steps for step in range(steps + 1))})
    swept = pb.sweep(problem, {"entanglement": levels}, solver=stoppable, progress=advance)
    figure = pb.plot_sweep(swept)
    unit = plain(" ".join(filter(None, [problem.money_unit, per(problem.time_unit)])), 40)
    ax = figure.axes[0]
    ax.set(xlabel="Entanglement (share of attention)", ylabel=f"Value ({unit})")
    ax.axvline(now, **GUIDE)
    ax.legend(handles=ax.plot(now, solution.value, "o", color=INK, label=f"Now: {shown(now)}"))
    return Drawn(_plot(figure, "The value at each level of entanglement", order))


def _history(order: Order) -> Drawn:
    solution, seed = order.result, order.options["seed"]
    played = pb.simulate(
        solution.problem, solution, paths=1, histories=1, seed=seed, progress=order.progress
    ).histories[0]
    return Drawn(_plot(pb.plot_history(played), "One simulated history", order, str(played)))


def _team(order: Order) -> Drawn:
    agents = order.options["agents"].strip()
    if not agents.isdecimal() or not int(agents[:20]):
        raise pb.InputError("Give the number of agents as a whole number, from 1 on.")
    team = pb.solve_team(order.result.problem, agents=int(agents[:20]))
    who = f"each of the {team.agents:,} agents" if team.agents > 1 else "the one agent"
    said = {
        "headline": f"In equilibrium {who} puts {percent(team.share)} on {team.risky.name}.",
        "value": f"Value per head {_flow(team.value, team)}, "
        f"against {_flow(team.planner_value, team)} under a planner.",
    }
    return Drawn(_plot(pb.plot_team(team), "The team's equilibrium", order, str(team)), said)


def _agency(order: Order) -> Drawn:
    problem = order.result.problem
    rewards = {p.name: p.reward for p in problem.projects} | order.options["observer"]
    game = pb.solve_agency(problem, observer_rewards=rewards)
    story, _, rest = str(game).partition("\n\n")
    said = {
        "headline": " ".join(story.splitlines()[1:]),
        "value": f"Value {_flow(game.observer_value, game)} to the Observer, "
        f"and {_flow(game.doer_value, game)} to the Doer.",
    }
    return Drawn(_plot(pb.plot_agency(game), story.splitlines()[0], order, rest), said)


def _flow(value: float, game: Any) -> str:
    amount = with_unit(with_error(value, game.error), game.problem)
    return f"{amount} {per(game.problem.time_unit)}"


def _plot(figure: Figure, title: str, order: Order, text: str = "") -> str:
    order.progress(1.0)  # the last chance to stop, before the dearest step for a small problem
    for note in figure.findobj(lambda artist: artist.get_gid() == FOOTNOTE):
        note.remove()
    if order.narrow:
        _for_a_phone(figure)
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return render("plot", base64.b64encode(drawing.getvalue()).decode(), title, [*_reflowed(text)])


def _for_a_phone(figure: Figure) -> None:
    """Narrow, so that the text is not shrunk, and with the legend below."""
    height = _PHONE_INCHES * 1.2
    for legend in filter(None, [ax.get_legend() for ax in figure.axes]):
        labels = [text.get_text().replace("\n", " ") for text in legend.get_texts()]
        style: dict[str, Any] = {"loc": "outside lower left", "frameon": False, "fontsize": "small"}
        figure.legend(legend.legend_handles, labels, **style)  # type: ignore[arg-type]
        legend.remove()
        height += _LEGEND_LINE_INCHES * len(labels)
    figure.set_size_inches(_PHONE_INCHES, height)


def _reflowed(text: str) -> Iterator[tuple[bool, Any]]:
    """An account for a terminal as paragraphs and tables, which can wrap. Rows are indented."""
    for paragraph in text.split("\n\n"):
        for is_table, group in itertools.groupby(paragraph.splitlines(), lambda s: s[:1] == " "):
            lines = list(group)
            ink = "".join(map(max, itertools.zip_longest(*lines, fillvalue=" ")))
            columns = [slice(*cell.span()) for cell in re.finditer(r"\S+(?: {1,2}\S+)*", ink)]
            rows = [[line[column].strip() for column in columns] for line in lines]
            yield is_table, rows if is_table else " ".join(lines)


def _no_tree(problem: pb.Problem) -> str | None:
    if "studies" in problem.terms and not problem.has_news:
        return None
    has = "news at random times" if problem.has_news else "no studies"
    return (
        f"A decision tree needs studies with a duration, and this decision has {has}. "
        "The timeline shows its plan."
    )


def _no_map(problem: pb.Problem) -> str | None:
    uncertain = sum(project.uncertain for project in problem.projects)
    if not problem.terms <= CLASSIC:
        return (
            "The policy map covers the paper's model: conclusive news at random times, one option "
            "run and one studied, with no launch costs, dates or correlations."
        )
    if 2 in (len(problem.projects), uncertain):
        return None
    return f"The policy map has two axes, and this decision has {uncertain} uncertain options."


def _no_curve(problem: pb.Problem) -> str | None:
    if problem.has_news and "studies" not in problem.terms:
        return None
    return (
        "Entanglement varies smoothly only where all news comes at random times. For a study "
        "with a duration that needs its option to be run, add the column pilot."
    )


def _no_game(problem: pb.Problem, game: str) -> str | None:
    try:
        safe_and_risky(problem, game)
    except pb.InputError as error:
        return worded(str(error))
    return None


def _no_agency(problem: pb.Problem) -> str | None:
    tied = f"The agency game needs entanglement 0, and it is {shown(problem.entanglement)} here."
    return _no_game(problem, "The agency game") or (tied if problem.entanglement else None)


VIEWS = {
    "tree": View(
        "Decision tree", "Choose a result to walk on.", _tree, unfit=_no_tree, options=("path",)
    ),
    "timeline": View(
        "Timeline",
        "What to run and to investigate, over time.",
        _timeline,
        lambda problem: "advice" if is_dated(problem) else "solution",
    ),
    "moves": View("First moves", "The ways to begin, best first.", _moves, lambda _: "advice"),
    "outcomes": View("Outcomes", "How the plan may turn out.", _outcomes, lambda _: "advice"),
    "break-evens": View(
        "Break-evens", "How far each input can move.", _break_evens, lambda _: "sensitivity"
    ),
    "history": View("History", "One way that it could go.", _history, options=("seed",)),
    "map": View("Policy map", "What to do at each pair of beliefs.", _map, unfit=_no_map),
    "entanglement": View(
        "Entanglement",
        "The value as more attention is tied to what is run.",
        _entanglement,
        unfit=_no_curve,
    ),
    "team": View(
        "Team",
        "Each agent faces this problem, and news is shared.",
        _team,
        unfit=lambda problem: _no_game(problem, "The team game"),
        options=("agents",),
    ),
    "agency": View(
        "Doer and Observer",
        "The table has the Doer's rewards.",
        _agency,
        unfit=_no_agency,
        options=("observer",),
    ),
}
GAMES = ("team", "agency")
