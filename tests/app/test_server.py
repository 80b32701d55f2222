import sys

import pytest
from click.testing import CliRunner

from poisson_bandits.app.server import listen
from poisson_bandits.cli import main

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec_WebSocket_Version": "13",
    "Sec_WebSocket_Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def refusal(*arguments):
    result = CliRunner().invoke(main, ["app", "--no-browser", *arguments])
    assert (result.exit_code, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    return line


def test_it_listens_on_loopback_and_names_a_busy_port():
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1"
        assert f"port {port}: it is in use" in refusal("--port", str(port))


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "shiny", None)
    assert 'pip install "poisson-bandits[app]"' in refusal()


def test_a_bad_file_is_named(tmp_path):
    assert "absent.toml" in refusal(str(tmp_path / "absent.toml"))


def test_its_own_page_is_let_in(server):
    page = server.get()
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.getheader("Content-Security-Policy")
    assert server.get(Host=f"localhost:{server.port}").status == 200
    assert server.get("/websocket/", Origin=server.address.rstrip("/"), **UPGRADE).status == 101


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
    ],
)
def test_another_origin_is_refused(server, headers):
    assert server.get(**headers).status == 403
    assert server.get("/websocket/", **headers, **UPGRADE).status == 403
