"""Whole sittings at the explorer, in each browser. Its answers are compared with the command's."""

import base64
import tomllib

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import poisson_bandits as pb
from poisson_bandits.cli import main
from poisson_bandits.model.text import with_error

in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

PIPELINE = """\
Candidate\tNPV if good ($m)\tneeds proof\tstudy\tduration\tstudy cost ($m)\tpass chance
Drug A\t2,400\tyes\tPhase II\t2 years\t60\t35%
Drug A\t\t\tPhase III\t3 years\t250\t60%
<b>Drug</b> $B$\t900\tyes\tPhase III\t18 months\t200\t55%
"""
CUT_OFF = """() => [...document.querySelectorAll("html, main *")].filter((e) =>
    e.clientWidth && e.scrollWidth > e.clientWidth + 2 && !e.closest(".tornado, .ticks")
    || e.matches("textarea") && e.scrollHeight > e.clientHeight + 2).map((e) => e.outerHTML)"""
COVERED = """() => {
    const box = document.activeElement, { x, y, width, height } = box.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2) !== box;
}"""


def settle(page, state="ready"):
    page.wait_for_selector(f"body[data-state={state}]")


def box(page, heading, row):
    return page.get_by_label(f"{heading}, row {row}", exact=True)


def setting(page, key):
    return page.locator(f"[data-key={key}] textarea")


def table(page):
    return page.evaluate(
        """() => [...document.querySelectorAll("#table tbody")].map(
            (row) => [...row.querySelectorAll("textarea")].map((box) => box.value))"""
    )


def pick(page, menu, label):
    page.locator(f"{menu} .offer").filter(has=page.get_by_text(label, exact=True)).click()


def add(page, kind, label, text):
    page.click(f"#more-{kind}s summary")
    pick(page, f"#more-{kind}s", label)
    page.keyboard.type(text)


def start(page, label):
    if page.is_hidden("#start"):
        page.click("#new")
    pick(page, "#start", label)
    page.wait_for_selector("main")


def paste(page, text):
    page.evaluate(
        """(text) => document.addEventListener("copy", (event) => {
            event.clipboardData.setData("text/plain", text);
            event.preventDefault();
        }, { once: true })""",
        text,
    )
    page.keyboard.press("Control+c")
    page.keyboard.press("Control+v")


def marked(page, field, words):
    settle(page, "refused")
    expect(page.locator("[aria-invalid=true]")).to_have_count(1)
    expect(field).to_have_attribute("aria-invalid", "true")
    message = page.locator("#form .fault:visible").inner_text()
    assert words in message and "--" not in message and "_" not in message


def view(page, name):
    page.click(f"[data-view={name}]")
    settle(page)
    return page.inner_text("#picture")


def plot(page):
    page.wait_for_function("() => document.querySelector('#picture img').naturalWidth > 0")
    return base64.b64decode(page.get_attribute("#picture img", "src").partition(",")[2]).decode()


def agrees(page, *arguments):
    """Every sentence that the page says is the command's, and so is the present value."""
    result = CliRunner().invoke(main, ["solve", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    printed = " ".join(result.stdout.split())
    settle(page)
    assert page.locator(".fault:visible, [aria-invalid=true]").count() == 0
    said = page.locator("#headline, #reasons p, #read section p").all_inner_texts()
    worth = page.inner_text("#value").split()[2].rstrip(".,")
    assert len(said) > 4 and [s for s in [*said, f"This plan {worth} "] if s not in printed] == []


def test_a_newcomer_types_her_own_decision(page, download, tmp_path):
    rows = [
        ["name", "prior", "reward (per year)", "verdict time"],
        ["Status quo", "100%", "100", ""],
        ["Big bet", "35%", "300", "18 months"],
        ["Safe bet", "60%", "180", "6 months"],
    ]
    (csv := tmp_path / "mine.csv").write_text("\n".join(map(",".join, rows)))
    start(page, "By a verdict at an unknown time")
    for number, row in enumerate(rows[1:], 2):
        for heading, text in zip(rows[0], row, strict=True):
            box(page, heading, number).fill(text)
    marked(page, setting(page, "annual_discount"), "The discount is missing")
    page.keyboard.press("Tab")
    setting(page, "annual_discount").press_sequentially("8%")
    agrees(page, csv, "--annual-discount", "8%")
    assert "192.644" in page.inner_text("#value")
    assert "The discount is 8% a year" in page.inner_text("#read")

    # Slips are marked, harm nothing else, and are undone.
    for heading, text, words in (
        ("verdict time", "18", "has no unit"),
        ("name", "Big bet ", "has the name of Row 3"),
    ):
        box(page, heading, 4).fill(text)
        marked(page, box(page, heading, 4), words)
        page.keyboard.press("Control+z")
    page.get_by_label("Remove row 3").dblclick()
    assert table(page) == [*rows[:2], rows[3]]
    page.reload()
    settle(page)
    page.click("#undo")
    assert table(page) == rows
    start(page, "job-search")
    expect(page.locator("#example")).to_contain_text("This is the example job-search")
    page.click("#undo")
    assert table(page) == rows and page.is_hidden("#example")

    page.check("#sliders")
    settle(page)
    page.get_by_label("verdict time, row 3, slider").press("ArrowRight")
    page.get_by_label("prior, row 3, slider").press("ArrowLeft")
    rows[2] = ["Big bet", "34%", "300", "18.5 months"]
    add(page, "setting", "Title", "My bets")
    add(page, "setting", "Note", 'From "Q3" \\ on')
    saved = download("#save", "My-bets.toml")
    typed = {"annual_discount": "8%", "title": "My bets", "note": 'From "Q3" \\ on', "table": rows}
    assert tomllib.loads(saved.read_text()) == typed
    start(page, "By news at Poisson rates")
    page.set_input_files("#upload", saved)
    expect(page.locator("#notice")).to_have_text("Opened My-bets.toml.")
    assert table(page) == rows and setting(page, "note").input_value() == typed["note"]
    agrees(page, saved)
    assert page.evaluate(CUT_OFF) == []


def test_an_analyst_pastes_a_pipeline_and_walks_its_tree(page, download, server, tmp_path):
    paste(page, PIPELINE)
    setting(page, "annual_discount").fill("10%")
    add(page, "setting", "Run slots", "all")
    page.click("#add-row")
    paste(page, (more := "Drug C\t700\tyes\tPhase III\t1 year\t90\t40%\n").replace("\n", "\r\n"))
    expect(box(page, "pass chance", 5)).to_have_value("40%")
    settle(page)
    add(page, "column", "launch cost", "$50m")
    lines = zip((PIPELINE + more).splitlines(), ["launch cost", "$50m", "", "", ""], strict=True)
    (tsv := tmp_path / "drugs.tsv").write_text("\n".join(map("\t".join, lines)).replace(",", ""))
    agrees(page, tsv, "--annual-discount", "10%", "--run-slots", "all")

    solution = pb.solve(pb.load(tsv, annual_discount="10%", run_slots="all"))
    assert page.inner_text("#headline") in page.inner_text(".trail")
    node = solution.tree().root
    for steps in (2, 3):
        page.locator("#picture .offer").last.click()
        expect(page.locator(".trail li")).to_have_count(steps)
        node = node.branches[-1]
        assert all(name in page.inner_text(".trail li:last-child") for name in node.start)
    page.locator(".trail button").first.click()
    expect(page.locator(".trail li")).to_have_count(1)
    assert page.evaluate(CUT_OFF) == []

    page.set_viewport_size({"width": 320, "height": 560})
    for name, words in {
        "timeline": "likeliest result",
        "moves": "As advised",
        "outcomes": "You end up running",
        "break-evens": "What would change today's move",
        "map": "covers the paper's model",
    }.items():
        assert words in view(page, name)
        assert page.evaluate(CUT_OFF) == []
    assert "<b>Drug</b> $B$" in page.inner_text("#read")
    box(page, "Candidate", 3).focus()
    for key in ["Tab"] * 9 + ["Shift+Tab"] * 9:
        page.keyboard.press(key)
        assert not page.evaluate(COVERED)

    add(page, "setting", "Title", "Endless")
    page.click("#save-report")
    expect(page.locator("#reporting progress")).to_have_attribute("value", "0.25")
    page.click("#cancel")
    assert server.process.stdout.readline() == "stopped\n" and page.is_hidden("#reporting")
    setting(page, "title").fill("Drugs: 2027/28")
    report = download("#save-report", "Drugs-2027-28-report.html")
    assert "<h1>Drugs: 2027/28</h1>" in report.read_text(encoding="utf-8")


@in_one_browser
def test_a_researcher_slides_through_the_views_and_the_games(open_tab, server):
    page, other = open_tab(), open_tab()
    start(page, "job-search")
    agrees(page, "example:job-search")
    page.get_by_label("prior, row 3, slider").fill("0.6")
    page.get_by_label("Entanglement, slider").fill("0.33")
    changes = ("--set", "Start-up.prior=0.6", "--entanglement", "0.33")
    agrees(page, "example:job-search", *changes)
    assert "Years without news" in plot(page)
    view(page, "map")
    assert "Belief that Firm is good" in plot(page)
    view(page, "entanglement")
    assert "Now: 0.33" in plot(page) and "Value (per year)" in plot(page)
    first = view(page, "history")
    page.click("#another")
    expect(page.locator("#picture")).not_to_have_text(first, use_inner_text=True)
    assert "needs studies with a duration" in view(page, "tree")
    assert "both uncertain" in view(page, "team")

    # A long solve shows its progress, holds up no other tab, and gives way to the next.
    box(page, "name", 2).fill("Endless")
    expect(page.locator("#status progress")).to_have_attribute("value", "0.25")
    start(other, "agency")
    agrees(other, "example:agency")
    box(page, "name", 2).fill("Brief")
    expect(page.locator("#headline")).to_contain_text("Brief")
    assert server.process.stdout.readline() == "stopped\n"

    page, problem = other, pb.load("example:agency")
    view(page, "team")
    page.fill("#agents", "0")
    expect(page.locator("#picture .fault")).to_contain_text("whole number")
    page.fill("#agents", "7")
    team = pb.solve_team(problem, agents=7)
    expect(page.locator("#value")).to_contain_text(with_error(team.value, team.error))
    assert "each of the 7 agents" in page.inner_text("#headline")

    view(page, "agency")
    page.get_by_label("Observer's reward from H").fill("5")
    expect(page.locator("#headline")).to_contain_text("never explores H")
    page.get_by_label("Remove row 2").click()
    page.click("#add-row")
    paste(page, "Old\t1\t1")
    expect(page.get_by_label("Observer's reward from Old")).to_have_value("")
    expect(page.get_by_label("Observer's reward from H")).to_have_value("5")
    game = pb.solve_agency(problem, observer_rewards={"L": 1, "H": 5})
    settle(page)
    assert f"{with_error(game.observer_value, game.error)} per" in page.inner_text("#value")
    setting(page, "entanglement").fill("0.5")
    expect(page.locator("#picture")).to_contain_text("needs entanglement 0")
