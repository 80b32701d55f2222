"""The server's side of one browser tab. The page holds the sheet, and sends it each time."""

import asyncio
import dataclasses
import functools
import json
import logging
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from shiny import Inputs, Session, reactive

import poisson_bandits as pb
from poisson_bandits.advice.advice import advised
from poisson_bandits.advice.changes import nearest
from poisson_bandits.app import opening, sheet, views, words
from poisson_bandits.app.jobs import Jobs
from poisson_bandits.progress import Report

Message = dict[str, Any]
Send = Callable[[str, Message], Coroutine[Any, Any, None]]

_MOST_PICTURES = 20
_PAUSE = 0.05  # seconds before the reasons, in which a slider that is still moving supersedes them
_FROM_THE_SOLUTION: dict[str, Callable[[pb.Solution, Report], Any]] = {
    "answer": lambda solution, _: views.answer(solution),
    "advice": lambda solution, _: advised(solution, (), None),
    "changes": lambda solution, progress: nearest(solution, None, progress),
    "sensitivity": lambda solution, progress: pb.sensitivity(solution, draws=0, progress=progress),
}


class Tab:
    def __init__(self, send: Send) -> None:
        self.jobs = Jobs()
        self._send = send
        # What is known of the latest problem, so that a change of view does not solve it again.
        self._problem: pb.Problem | None = None
        self._results: dict[str, asyncio.Task[Any]] = {}
        self._pictures: dict[str, views.Drawn] = {}

    def begin(self, kind: str, task: Callable[..., Coroutine[Any, Any, None]], *given: Any) -> None:
        """Start a task in the place of the last of its kind, and tell the page if it fails."""

        async def guarded() -> None:
            try:
                await task(*given)
            except Exception as error:
                await self._send("fault", {"text": _explain(error)})

        self.jobs.start(kind, guarded())

    async def open(self, source: Callable[..., opening.Opened], *given: object) -> None:
        opened, said = await asyncio.to_thread(source, *given)
        await self._send("opened", {"sheet": vars(opened), "said": said})

    async def paste(self, request: Message) -> None:
        found = await asyncio.to_thread(opening.from_paste, request["text"])
        pasted = {"lines": found} if isinstance(found, list) else {"sheet": vars(found)}
        await self._send("pasted", {**pasted, "place": request["place"]})

    async def answer(self, request: Message) -> None:
        """Send what the sheet means, the headline, the view, and the reasons, each when ready."""

        async def reply(kind: str, message: Message) -> None:
            await self._send(kind, message | {"request": request["number"]})

        try:
            reading = await asyncio.to_thread(sheet.read, request["scenario"])
            self._turn_to(reading.problem)
            if reading.problem is None:
                waiting = "Mend what is marked" if reading.marks else "Fill in the table"
                await reply("read", reading.for_the_page() | {"waiting": f"{waiting}."})
            else:
                await self._explore(reading, reading.problem, request["view"], reply)
        except Exception as error:
            self._turn_to(None)
            await reply("refusal", {"text": _explain(error)})

    async def report(self, request: Message) -> None:
        def write(progress: Report) -> str:
            if (problem := sheet.read(request["scenario"]).problem) is None:
                raise pb.InputError("A report needs a table with nothing left to mend.")
            return pb.report(problem, progress=progress)

        try:
            made = {"text": await self._run("report", write)}
        except Exception as error:
            made = {"fault": _explain(error)}
        await self._send("report", made | {key: request[key] for key in ("ticket", "name")})

    async def _explore(
        self, reading: sheet.Reading, problem: pb.Problem, wanted: Message, reply: Send
    ) -> None:
        unfit = {name: why for name, view in views.VIEWS.items() if (why := view.unfit(problem))}
        name = wanted["name"] or next(name for name in views.VIEWS if name not in unfit)
        shown = {"html": views.what_was_read(reading, problem), "view": name, "unfit": [*unfit]}
        await reply("read", reading.for_the_page() | shown)

        alone = await self._result("answer")
        is_game = name in views.GAMES and name not in unfit
        if not is_game:
            await reply("answer", alone)
        try:
            if name in unfit:
                drawn = views.Drawn(views.render("message", unfit[name], "remark"))
            else:
                drawn = await self._picture(name, wanted, reading, problem)
        except Exception as error:
            drawn = views.Drawn(views.render("message", _explain(error), "fault"))
        if is_game:
            await reply("answer", drawn.answer or {"headline": "", "value": ""})
        await reply("picture", {"view": name, "html": drawn.html})
        if is_game:
            await reply("reasons", {"html": "", "whole": True})
            return

        await asyncio.sleep(_PAUSE)
        advice = await self._result("advice")
        if "changes" not in self._results or not self._results["changes"].done():
            html = await asyncio.to_thread(views.reasons, advice)
            await reply("reasons", {"html": html, "whole": False})
        advice = dataclasses.replace(advice, changes=await self._result("changes"))
        html = await asyncio.to_thread(views.reasons, advice)
        await reply("reasons", {"html": html, "whole": True})

    def _turn_to(self, problem: pb.Problem | None) -> None:
        def identity(given: pb.Problem | None) -> object:
            return given and (given, given.money_unit, given.quoted)

        if problem is None or identity(problem) != identity(self._problem):
            for kind in self._results:
                self.jobs.cancel(f"finding {kind}")
            self._problem, self._results, self._pictures = problem, {}, {}

    async def _result(self, kind: str) -> Any:
        """Its work goes on if the view changes, and stops if the problem does."""
        problem = self._problem
        assert problem

        async def find() -> Any:
            if kind == "solution":
                return await self._run(kind, lambda progress: pb.solve(problem, progress=progress))
            work = functools.partial(_FROM_THE_SOLUTION[kind], await self._result("solution"))
            return await self._run(kind, work)

        if kind not in self._results:
            self._results[kind] = self.jobs.start(f"finding {kind}", find())
        return await asyncio.shield(self._results[kind])

    async def _picture(
        self, name: str, wanted: Message, reading: sheet.Reading, problem: pb.Problem
    ) -> views.Drawn:
        view, kept = views.VIEWS[name], self._pictures
        options = {key: wanted["options"][key] for key in view.options}
        if "observer" in options:
            options["observer"] = reading.rewards(options["observer"])
        if (key := json.dumps([name, options, wanted["narrow"]])) not in kept:
            if len(kept) >= _MOST_PICTURES:
                del kept[next(iter(kept))]
            given = await self._result(view.needs(problem)), options, wanted["narrow"]
            kept[key] = await self._run("view", lambda tell: view.draw(views.Order(*given, tell)))
        return kept[key]

    async def _run(self, kind: str, work: Callable[[Report], Any]) -> Any:
        return await self.jobs.run(
            work, lambda done: self._send("progress", {"kind": kind, "done": done})
        )


def connect(inputs: Inputs, session: Session, first: opening.Opened | None) -> None:
    """Route a new page's events to a tab of its own."""
    tab = Tab(session.send_custom_message)
    session.on_ended(tab.jobs.close)

    @reactive.effect
    async def _greet() -> None:
        listed = [{"name": k, "label": v.label, "about": v.about} for k, v in views.VIEWS.items()]
        welcome: Message = {
            "columns": [offer._asdict() for offer in words.columns()],
            "settings": [offer._asdict() for offer in words.SETTINGS],
            "views": listed,
            "starts": opening.starts(),
            "first": first and vars(first.sheet),
            "said": first and first.said,
        }
        await session.send_custom_message("welcome", welcome)

    @reactive.effect
    def _request() -> None:
        tab.begin("answer", tab.answer, json.loads(inputs.request()))

    @reactive.effect
    def _start() -> None:
        tab.begin("open", tab.open, opening.from_start, json.loads(inputs.start()))

    @reactive.effect
    @reactive.event(inputs.upload)
    def _upload() -> None:
        file = inputs.upload()[0]
        tab.begin("open", tab.open, opening.from_upload, Path(file["datapath"]), file["name"])

    @reactive.effect
    def _paste() -> None:
        tab.begin("paste", tab.paste, json.loads(inputs.paste()))

    @reactive.effect
    def _report() -> None:
        if request := json.loads(inputs.report()):
            tab.begin("report", tab.report, request)
        else:
            tab.jobs.cancel("report")


def _explain(error: Exception) -> str:
    if isinstance(error, pb.InputError):
        return words.worded(str(error))
    logging.getLogger(__name__).error("The explorer met a fault.", exc_info=error)
    return f"This is a fault in poisson-bandits ({type(error).__name__}). The terminal has more."
