import datetime
from html.parser import HTMLParser

import pytest
from cases import problem, risky, safe

import poisson_bandits as pb

NAMES = ("<script>alert(1)</script>", "[red]", "$x$")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def hostile():
    projects = problem(
        safe(8), risky(0.6, 15, good=1, bad=1), risky(0.3, 25, good=2, bad=0)
    ).projects
    renamed = [p.replace(name=name) for p, name in zip(projects, NAMES, strict=True)]
    return pb.Problem(renamed, discount_rate=0.1, time_unit="<i>", note="<b>note</b>")


def test_the_page_is_whole_and_keeps_text_as_text(hostile):
    seen = []
    page = Page(pb.report(hostile, title="<u>Title", progress=seen.append))
    assert not page.tags & {"script", "b", "i", "u", "link", "img"}
    for text in (*NAMES, "<b>note</b>", "<u>Title", pb.advise(hostile).headline):
        assert text in page.text
    for heading in ("What was read", "while no news comes", "each ending", "What would change"):
        assert heading in page.text
    assert not page.links
    assert seen == sorted(seen) and seen[-1] == 1


def test_the_endings_are_the_chances_of_being_best():
    # B is studied to its verdict, so it is the ending exactly when it is good.
    text = " ".join(Page(pb.report(problem(safe(10), risky(0.3, 20, good=1, bad=1)))).text.split())
    assert "A 70% B 30%" in text


def test_a_problem_with_nothing_to_learn_has_a_page():
    assert "nothing to investigate" in pb.report(problem(safe(10), safe(0)))


def test_the_tornado_draws_the_values_under_literal_names(hostile):
    result = pb.sensitivity(hostile)
    [ax] = pb.plot_sensitivity(result).axes
    lower, higher = ax.containers
    ends = [bar.get_x() + bar.get_width() for bar in (lower[0], higher[0])]
    assert ends == pytest.approx(result.effects[0].npv_changes)
    assert r"\$x\$: chance" in [label.get_text() for label in ax.get_yticklabels()]
    with pytest.raises(pb.InputError, match="sensitivity"):
        pb.plot_sensitivity(hostile)


def test_a_dated_decision_has_its_tree_calendar_and_spread():
    study = pb.Study(2, cost=3, name="<i>Trial")
    drug = pb.Project(NAMES[0], prior=0.75, reward=10, needs_proof=True, studies=[study])
    given = pb.Problem(
        [drug], discount_rate=0, horizon=12, run_slots=2, time_unit="year", title="<u>Drug"
    )
    page = Page(pb.report(given))
    text = " ".join(page.text.split())
    assert not page.tags & {"script", "i", "u"}
    assert "<u>Drug" in text and str(datetime.date.today().year) in text
    assert f"Year 2: {NAMES[0]} passes (75%) Launch {NAMES[0]}" in text
    assert "<i>Trial passes at year 2; runs from year 2" in text
    assert "Under 0 25% 0 to 90 0% 90 or more 75%" in text


def test_long_names_stay_distinct_in_the_tornado():
    names = [f"The programme of the northern region, {k}, for schools and clinics" for k in "AB"]
    projects = problem(risky(0.6, 15, good=1, bad=1), risky(0.3, 25, good=2, bad=0)).projects
    renamed = [p.replace(name=name) for p, name in zip(projects, names, strict=True)]
    [ax] = pb.plot_sensitivity(pb.sensitivity(pb.Problem(renamed, discount_rate=0.1))).axes
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert len(set(labels)) == len(labels)
