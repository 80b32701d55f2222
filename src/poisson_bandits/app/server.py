"""Serving the page to this machine alone."""

import errno
import gc
import os
import socket
import threading
import warnings
from pathlib import Path

import matplotlib
import uvicorn
from shiny import App
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import poisson_bandits as pb
from poisson_bandits.app import views
from poisson_bandits.app.opening import Opened
from poisson_bandits.app.tab import connect

_FOLDER = Path(__file__).parent
_LOOPBACK = "127.0.0.1"
# This also blocks the inline script of shiny's spinners, which the page does not use.
_POLICY = (
    b"default-src 'self'; img-src data:; style-src-attr 'unsafe-inline'; frame-ancestors 'none'"
)


def listen(port: int) -> socket.socket:
    """A socket on loopback. Port 0 is any that is free."""
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise pb.InputError(
            f"Cannot listen on port {port}: {cause}. Choose another, or leave out --port."
        ) from None


def serve(first: Opened | None, listener: socket.socket) -> None:
    """Answer browsers until interrupted. Each new tab starts from ``first``, or else a choice."""
    # The browser sets the text of the pictures: that is faster, and it has fonts for every script.
    matplotlib.rcParams["svg.fonttype"] = "none"
    warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from")
    threading.Thread(target=_warm_up, daemon=True).start()
    app = App(
        _FOLDER / "page.html",
        lambda inputs, _, session: connect(inputs, session, first),
        static_assets={
            "/static": _FOLDER / "static",
            "/pictures.css": _FOLDER.parent / "views" / "pictures.css",
        },
    )
    config = uvicorn.Config(
        _guarded(app),
        log_level="warning",
        timeout_graceful_shutdown=2,
        ws_ping_interval=None,  # a missed ping, as when a laptop sleeps, would cut off a tab
    )
    uvicorn.Server(config).run([listener])


def _guarded(app: ASGIApp) -> ASGIApp:
    """Refuse other sites' pages, which can reach loopback through the user's browser."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", _POLICY)]
            await send(message)

        if scope["type"] == "lifespan" or _is_our_page(Headers(scope=scope)):
            await app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = PlainTextResponse("Open the address that the command printed.", 403)
            await refusal(scope, receive, send)

    return guarded


def _is_our_page(headers: Headers) -> bool:
    # Host shows a site that has pointed its own name at loopback. A tunnel may change the port.
    host = headers.get("host", "")
    local = host.partition(":")[0] in (_LOOPBACK, "localhost")
    return local and headers.get("origin") in (None, f"http://{host}")


def _warm_up() -> None:
    """Compile or load the usual kernels, and import the plots, before a slider needs them."""
    for example in ("heating", "job-search"):
        solution = pb.solve(pb.load(f"example:{example}"), progress=False)
        pb.advise(solution, progress=False)
    views.VIEWS["timeline"].draw(views.Order(solution, {}, False, lambda _: None))
    # Figures make garbage, and each full collection would pause to visit all of numba's objects.
    gc.collect()
    gc.freeze()
