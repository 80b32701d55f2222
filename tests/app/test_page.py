"""The explorer as its user meets it, in Chromium."""

from pathlib import Path
from urllib.parse import unquote

import openpyxl
from playwright.sync_api import expect

import poisson_bandits as pb
from poisson_bandits.model.text import with_error

FIRST = pb.load("example:job-search")


def settle(page, state="ready"):
    page.wait_for_selector(f"body[data-state={state}]")


def box(page, key, project=0):
    return page.locator(f"[data-key={key}]").nth(project)


def shows(page, problem):
    solution = pb.solve(problem)
    settle(page)
    assert with_error(solution.value, solution.error) in page.inner_text("#value")
    assert page.inner_text("#headline") == pb.advise(solution).headline


def picture(page, view=None):
    if view:
        page.click(f"[data-view={view}]")
    settle(page)
    page.wait_for_function("() => document.querySelector('#picture').naturalWidth > 0")
    assert page.is_visible("#picture")
    return unquote(page.get_attribute("#picture", "src"))


def choose(page, example):
    page.select_option("#examples", example)
    expect(page.locator("#notice")).to_contain_text(f"example:{example}.")


def upload(page, path):
    page.set_input_files("#upload", path)
    expect(page.locator("#notice")).to_contain_text(path.name)


def download(page, name):
    with page.expect_download() as saved:
        page.click(f"[data-download='{name}']")
    assert saved.value.suggested_filename == name
    return Path(saved.value.path()).read_text(encoding="utf-8")


def test_sliders_and_boxes_change_the_answer_in_their_own_tab(open_tab):
    page, other = open_tab(), open_tab()
    shows(page, FIRST)
    page.get_by_label("Prior slider").nth(1).fill("0.6")
    assert box(page, "prior", 1).input_value() == "0.6"
    box(page, "entanglement").fill("12.345%")
    box(page, "reward").fill("$98,765.4321")  # far beyond the slider's reach
    changes = {"Start-up.prior": 0.6, "entanglement": 0.12345, "Firm.reward": 98765.4321}
    shows(page, FIRST.replace(changes))
    assert box(page, "reward").input_value() == "$98,765.4321"
    assert page.get_by_label("Reward if good slider").first.input_value() == "98000"
    assert download(page, "scenario.toml") == pb.to_toml(FIRST.replace(changes))

    picture(other, "entanglement")
    shows(other, FIRST)


def test_each_view_is_drawn_where_it_fits(page):
    assert "Years without news" in picture(page)
    assert "Belief that Firm is good" in picture(page, "map")
    assert ">Entanglement<" in picture(page, "entanglement")
    for seed, button in enumerate(["[data-view=history]", "#another"]):
        page.click(button)
        picture(page)
        history = pb.simulate(FIRST, paths=1, histories=1, seed=seed).histories[0]
        assert page.text_content("#account") == str(history)
    assert page.is_hidden("[data-view=team]") and page.is_hidden("[data-view=agency]")

    choose(page, "agency")
    problem = pb.load("example:agency")
    page.click("[data-view=team]")
    page.fill("#agents", "0")
    expect(page.locator("#picture-fault")).to_contain_text("agents is 0")
    page.fill("#agents", "7")
    assert "Planner" in picture(page)
    assert page.text_content("#account") == str(pb.solve_team(problem, agents=7))
    page.click("[data-view=agency]")
    page.locator(".observer input").first.fill("3")
    assert "Blocking" in picture(page)
    game = pb.solve_agency(problem, observer_rewards={"L": 3, "H": 2})
    assert page.text_content("#account") == str(game)
    box(page, "entanglement").fill("0.5")
    assert "without news" in picture(page)
    assert page.is_hidden("[data-view=agency]")


def test_bad_input_is_explained_and_kept(page):
    box(page, "prior").fill("35")
    settle(page, "refused")
    expect(page.locator("#message")).to_be_in_viewport()
    assert page.inner_text("#message").startswith("Project 1 ('Firm'), prior: '35' is not from 0")
    assert box(page, "prior").input_value() == "35"
    page.click("[data-download='scenario.toml']")
    expect(page.locator("#notice.fault")).to_contain_text("'35' is not from 0")
    box(page, "prior").fill("35%")
    shows(page, FIRST.replace({"Firm.prior": 0.35}))
    assert page.is_hidden("#message")


def test_projects_are_added_and_removed_and_names_stay_text(page):
    name = "<script>alert(1)</script>$x$"
    page.click("#add")
    box(page, "name", 2).fill(name)
    page.locator(".more summary").last.click()
    box(page, "bad_time", 2).fill("6 months")
    page.get_by_role("button", name="Remove").nth(1).click()
    added = pb.Project(name, prior=0.5, reward=150, good_rate=0.6, bad_rate=2)
    problem = pb.Problem(
        [FIRST.projects[0], added], discount_rate=0.2, entanglement=0.5, time_unit="year"
    )
    shows(page, problem)
    assert name in page.inner_text("#headline")
    assert "&lt;/script&gt;$x$" in picture(page)
    assert page.locator("body script").count() == 0
    report = download(page, "report.html")
    assert "&lt;script&gt;alert(1)" in report and "<script" not in report


def test_a_scenario_comes_back_as_it_went_in(page, tmp_path):
    odd = pb.Project(
        " two  spaces, 雪",
        prior=1 / 3,
        reward=1.234e9,
        good_rate=1e-5,
        bad_rate=1.125,
        bad_reward=-0.1 - 0.2,
        attention_cost=1.005,
        needs_proof=True,
    )
    problem = pb.Problem(
        [odd, pb.Project.safe("2024", reward=-12.825)],
        discount_rate=2 / 7,
        entanglement=0.123456789,
        time_unit="round",
        note='<b>"Mine"</b>',
    ).after(explored={odd.name: 50})
    (path := tmp_path / "odd.toml").write_text(pb.to_toml(problem), encoding="utf-8")
    upload(page, path)
    settle(page)
    assert page.inner_text("#note") == problem.note
    assert download(page, "scenario.toml") == path.read_text(encoding="utf-8")


def test_a_table_takes_its_discount_from_the_form(page, tmp_path):
    rows = [("name", "prior", "reward", "verdict time"), ("Old", 1, 5), ("New", "35%", 9, "2 yr")]
    (bad := tmp_path / "bad.csv").write_text("name,prior,reward\nOld,lots,5\n")
    upload(page, bad)
    assert page.inner_text("#notice.fault").startswith("bad.csv: Row 2 ('Old'), column prior")
    assert box(page, "name").input_value() == "Firm"

    (text := tmp_path / "good.csv").write_text("\n".join(",".join(map(str, r)) for r in rows))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(workbook := tmp_path / "good.xlsx")
    for path, rate in ((text, 0.07), (workbook, 0.11)):
        box(page, "discount_rate").fill(str(rate))
        upload(page, path)
        shows(page, pb.load(path, discount_rate=rate, time_unit="year"))


def test_a_long_solve_shows_progress_blocks_nobody_and_is_superseded(open_tab, server):
    page = open_tab()
    box(page, "name").fill("Endless")
    expect(page.locator("#status progress")).to_have_attribute("value", "0.25")
    assert page.is_visible("#status")
    shows(open_tab(), FIRST)
    box(page, "name").fill("Brief")
    shows(page, FIRST.replace({"Firm.name": "Brief"}))
    assert page.is_hidden("#status")
    assert server.process.stdout.readline() == "stopped\n"


def test_two_hundred_projects_can_be_edited_on_a_phone(page, tmp_path):
    known = [pb.Project.safe(f"Option {k}", reward=k) for k in range(200)]
    problem = pb.Problem(known, discount_rate=1)
    (path := tmp_path / "many.toml").write_text(pb.to_toml(problem))
    page.set_viewport_size({"width": 360, "height": 700})
    upload(page, path)
    page.get_by_text("Option 150", exact=True).click()
    box(page, "reward").fill("500")
    shows(page, problem.replace({"Option 150.reward": 500}))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.click("#add")
    expect(page.locator("#message")).to_contain_text("the limit is 200")
