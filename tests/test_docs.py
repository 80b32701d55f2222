"""Every Python snippet and every command in the README and the docs runs."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from poisson_bandits.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# One serves until it is stopped and the other takes half a minute. Both have tests of their own.
TESTED_ELSEWHERE = {"app", "reproduce"}


def run_command(line):
    arguments = shlex.split(line, comments=True)[1:]
    arguments, output = (arguments[:-2], arguments[-1]) if ">" in arguments else (arguments, None)
    if arguments[0] in TESTED_ELSEWHERE:
        main.get_command(None, arguments[0]).make_context(arguments[0], arguments[1:])
        return
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    if output:
        Path(output).write_text(result.stdout, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for name, language, code in BLOCK.findall(text):
        if name:
            Path(name).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in re.findall(
                r"(?:^|/)(poisson-bandits .*)", code.replace("\\\n", " "), re.MULTILINE
            ):
                run_command(line)
