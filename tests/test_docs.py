"""Every Python snippet and every command in the README and the docs runs, and prints what is shown.

A ``text`` block straight after an ``sh`` or ``python`` block is that block's standard output.
"""

import contextlib
import io
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from printed import same_output

from poisson_bandits.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"(?:<!-- file: (\S+) -->\n)?^```(\w*)\n(.*?)^```(?:\s*^```text\n(.*?)^```)?",
    re.MULTILINE | re.DOTALL,
)
# One serves until it is stopped and the other takes half a minute. Both have tests of their own.
TESTED_ELSEWHERE = {"app", "reproduce"}


def run_command(line):
    """What the command prints, or None if it is only parsed."""
    arguments = shlex.split(line, comments=True)[1:]
    arguments, output = (arguments[:-2], arguments[-1]) if ">" in arguments else (arguments, None)
    if arguments[0] in TESTED_ELSEWHERE:
        main.get_command(None, arguments[0]).make_context(arguments[0], arguments[1:])
        return None
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    if output:
        Path(output).write_text(result.stdout, encoding="utf-8")
    return "" if output else result.stdout


def run_block(language, code, namespace):
    """What the block prints, or None if it is not run."""
    if language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, "<snippet>", "exec"), namespace)
        return printed.getvalue()
    lines = re.findall(r"(?:^|/)(poisson-bandits .*)", code.replace("\\\n", " "), re.MULTILINE)
    outputs = [run_command(line) for line in lines if language == "sh"]
    return "".join(outputs) if outputs and None not in outputs else None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_prints_what_it_shows_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace, stale = page.read_text(encoding="utf-8"), {"__name__": "__main__"}, []
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for name, language, code, shown in BLOCK.findall(text):
        if name:
            Path(name).write_text(code, encoding="utf-8")
        elif (real := run_block(language, code, namespace)) is not None:
            stale += [f"{code}\nprints\n\n{real}"] * bool(shown and not same_output(shown, real))
    assert not stale, "\n".join(stale)


@pytest.mark.parametrize(
    ("shown", "real", "same"),
    [
        ("Run A\n...\nValue 3", "Run A\nthen B\nthen C\nValue   3\n", True),
        ("...\nRun A\n...", "Run A", True),
        ("Value 12.34568 ± 2e-15", "Value 12.34567 ± 3.1e-15", True),
        ("0.30000000000000004", "0.3", True),
        ("Run A", "Run A\nthen B", False),
        ("Run A\n...", "Run B\nRun A", False),
        ("Value 12.34569", "Value 12.34567", False),
        ("Value 0.5", "Value 0.6", False),
        ("Value 1.5", "Value -1.5", False),
        ("Value 1.5 ± 2e-05", "Value 1.5 ± 3e-05", False),
        ("10000 cases", "10001 cases", False),
    ],
)
def test_outputs_may_differ_only_by_rounding(shown, real, same):
    assert same_output(shown, real) is same
