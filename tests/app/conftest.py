import http.client
import re
import shutil
import signal
import subprocess
import sys
import time
from typing import NamedTuple

import pytest

# The real command, except that it works on "Endless" things until it is told to stop.
SERVER = """
import threading
import poisson_bandits as pb
from poisson_bandits.cli import main

def endless(work, names):
    def patched(problem, progress=None, **options):
        try:
            while "Endless" in names(problem):
                progress(0.25)
                threading.Event().wait(0.01)
        except Exception:
            print("stopped", flush=True)
            raise
        return work(problem, progress=progress, **options)
    return patched

pb.solve = endless(pb.solve, lambda problem: problem.names)
pb.report = endless(pb.report, lambda problem: [problem.title])
main(["app", "--no-browser"])
"""
FLAGS = "--disable-background-networking --disable-component-update --disable-sync --no-first-run"
PATIENCE = 240  # seconds: a cold compile on a busy machine


class Server(NamedTuple):
    address: str
    port: int
    process: subprocess.Popen

    def get(self, path="/", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(
                "GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()}
            )
            return connection.getresponse()
        finally:
            connection.close()


@pytest.fixture(scope="session")
def server():
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE, text=True) as run:
        try:
            found = re.search(r"http://127\.0\.0\.1:(\d+)/", run.stdout.readline())
            yield Server(found[0], int(found[1]), run)
            run.send_signal(signal.SIGINT)
            assert run.wait(PATIENCE) == 0
        finally:
            run.kill()


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, playwright, downloads):
    if (path := shutil.which(request.param) or shutil.which(f"{request.param}-esr")) is None:
        pytest.skip(f"These tests of the explorer need {request.param} on PATH.")
    # That channel drives an ordinary Firefox, by WebDriver BiDi.
    own = {"chromium": {"args": FLAGS.split()}, "firefox": {"channel": "moz-firefox"}}
    with getattr(playwright, request.param).launch(
        executable_path=path,
        downloads_path=downloads,
        timeout=1000 * PATIENCE,
        **own[request.param],
    ) as launched:
        yield launched


@pytest.fixture
def open_tab(browser, server):
    """Opens tabs of one window. None may raise an error or ask another site for anything."""
    window, addresses, errors = browser.new_context(), [], []
    window.set_default_timeout(1000 * PATIENCE)

    def opened():
        page = window.new_page()
        page.on("request", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.address)
        page.wait_for_selector("body[data-state=start]")
        return page

    yield opened
    window.close()
    own = (server.address, server.address.replace("http", "ws"), "data:", "blob:")
    assert addresses and [url for url in addresses if not url.startswith(own)] == []
    # Firefox reports the script of shiny's spinners, which the page's policy keeps out.
    assert [error for error in errors if "blocked an inline script" not in error.message] == []


@pytest.fixture
def download(page, browser, downloads, tmp_path):
    """Clicks a button, and gives the file that it saves, which must have that name."""

    def saved(button, name):
        if browser.browser_type.name == "chromium":
            with page.expect_download() as started:
                page.click(button)
            started.value.save_as(tmp_path / started.value.suggested_filename)
            return tmp_path / name
        # Firefox tells its driver nothing of a download that loads no page.
        page.click(button)
        path, deadline = downloads / name, time.monotonic() + PATIENCE
        while not (path.exists() and path.stat().st_size) or any(downloads.glob("*.part")):
            assert time.monotonic() < deadline
            page.evaluate("() => new Promise(requestAnimationFrame)")
        return path

    return saved


@pytest.fixture
def page(open_tab):
    return open_tab()
