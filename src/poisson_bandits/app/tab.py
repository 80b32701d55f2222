"""The server's side of one browser tab. The page holds the form, and sends it with each request."""

import asyncio
import functools
import json
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from shiny import Inputs, Session, reactive

import poisson_bandits as pb
from poisson_bandits.app import views
from poisson_bandits.app.form import Form, numbers, read_form, read_upload, to_form
from poisson_bandits.app.jobs import Jobs
from poisson_bandits.model.text import with_error
from poisson_bandits.progress import Report
from poisson_bandits.views.text import advice as text
from poisson_bandits.views.text.phrases import per

Message = dict[str, Any]
Send = Callable[[str, Message], Coroutine[Any, Any, None]]

_MOST_PICTURES = 20


@dataclass
class _Study:
    """What is known of the latest problem, so that a change of view does not solve it again."""

    problem: pb.Problem
    solving: asyncio.Task[tuple[pb.Solution, Message]]
    pictures: dict[str, Message] = field(default_factory=dict)


class Tab:
    def __init__(self, send: Send) -> None:
        self.jobs = Jobs()
        self._send = send
        self._study: _Study | None = None

    def begin(self, kind: str, task: Callable[..., Coroutine[Any, Any, None]], *given: Any) -> None:
        """Start a task in the place of the last of its kind, and tell the page if it fails."""

        async def guarded() -> None:
            try:
                await task(*given)
            except Exception as error:
                await self._send("fault", {"text": _explain(error)})

        self.jobs.start(kind, guarded())

    async def open_example(self, name: str) -> None:
        problem = pb.load(f"example:{name}")
        await self._send("form", {"form": to_form(problem), "example": name})

    async def open_upload(self, file: Message, form: Form) -> None:
        problem, said = await asyncio.to_thread(read_upload, file["datapath"], file["name"], form)
        await self._send("form", {"form": to_form(problem), "said": said})

    async def answer(self, request: Message) -> None:
        """Send what the form means, then the advice, and then the one picture that is in view."""

        async def reply(kind: str, message: Message) -> None:
            await self._send(kind, message | {"request": request["number"]})

        try:
            problem = await asyncio.to_thread(read_form, request["form"])
            fitting, view = views.fitting(problem), request["view"]
            view = view if view["name"] in fitting else view | {"name": "timeline"}
            read = {"numbers": numbers(problem), "note": problem.note}
            await reply("read", read | {"views": fitting, "view": view["name"]})
            # The page shows the note once, and not under each plot too.
            study = self._study_of(problem.replace({"note": None}))
            solution, advice = await asyncio.shield(study.solving)
        except Exception as error:
            self._study = None
            self.jobs.cancel("solve")
            await reply("refusal", {"text": _explain(error)})
            return
        await reply("advice", advice)
        try:
            picture = await self._picture(study, solution, view)
        except Exception as error:
            picture = {"fault": _explain(error)}
        await reply("picture", picture)

    async def download(self, request: Message) -> None:
        problem = await asyncio.to_thread(read_form, request["form"])
        if request["name"] == "report.html":
            text = await self._run("report", lambda progress: pb.report(problem, progress=progress))
        else:
            text = pb.to_toml(problem)
        await self._send("file", {"name": request["name"], "text": text})

    def _study_of(self, problem: pb.Problem) -> _Study:
        if self._study is None or self._study.problem != problem:
            solving = self._run("answer", functools.partial(_solve, problem))
            self._study = _Study(problem, self.jobs.start("solve", solving))
        return self._study

    async def _picture(self, study: _Study, solution: pb.Solution, view: Message) -> Message:
        key, kept = json.dumps(view), study.pictures
        if key not in kept:
            if len(kept) >= _MOST_PICTURES:
                del kept[next(iter(kept))]
            kept[key] = await self._run("answer", functools.partial(views.draw, solution, view))
        return kept[key]

    async def _run(self, kind: str, work: Callable[[Report], Any]) -> Any:
        return await self.jobs.run(
            work, lambda done: self._send("progress", {"kind": kind, "done": done})
        )


def connect(inputs: Inputs, session: Session, first: pb.Problem) -> None:
    """Route a new page's events to a tab of its own."""
    tab = Tab(session.send_custom_message)
    session.on_ended(tab.jobs.close)

    @reactive.effect
    async def _greet() -> None:
        await session.send_custom_message("examples", dict(pb.examples()))
        await session.send_custom_message("form", {"form": to_form(first)})

    @reactive.effect
    def _request() -> None:
        tab.begin("answer", tab.answer, inputs.request())

    @reactive.effect
    def _example() -> None:
        tab.begin("open", tab.open_example, inputs.example())

    @reactive.effect
    @reactive.event(inputs.upload)
    def _upload() -> None:
        tab.begin("open", tab.open_upload, inputs.upload()[0], inputs.request()["form"])

    @reactive.effect
    def _download() -> None:
        request = inputs.download()
        tab.begin(request["name"], tab.download, request)


def _solve(problem: pb.Problem, progress: Report) -> tuple[pb.Solution, Message]:
    solution = pb.solve(problem, progress=progress)
    progress(1.0)
    advice = pb.advise(solution, progress=progress)
    sections = text.summary(advice) | text.detail(advice)
    headline, *later = sections["plan"].sentences
    sections["plan"] = sections["plan"]._replace(title="The plan", sentences=later)
    del sections["inputs"]  # the form shows them
    value = f"{with_error(solution.value, solution.error)} {per(problem.time_unit)}"
    return solution, {
        "headline": headline,
        "value": value if "±" in value else f"{value}, exact to these digits",
        "sections": [section._asdict() for section in sections.values() if section.sentences],
    }


def _explain(error: Exception) -> str:
    if isinstance(error, pb.InputError):
        return str(error)
    logging.getLogger(__name__).error("The explorer met a fault.", exc_info=error)
    return f"This is a fault in poisson-bandits ({type(error).__name__}). The terminal has more."
