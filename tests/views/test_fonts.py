import io

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

import poisson_bandits as pb
from poisson_bandits.views import fonts

pytestmark = pytest.mark.filterwarnings("error:Glyph")


@pytest.fixture
def installed(monkeypatch):
    """The paths of the fonts on a machine that starts with only matplotlib's own."""
    paths, manager = [], font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", [f for f in manager.ttflist if "mpl-data" in f.fname])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    monkeypatch.setattr(fonts, "_undrawable", set())
    for name in ("_installed", "_family_with"):
        monkeypatch.setattr(fonts, name, getattr(fonts, name).__wrapped__)
    return paths


def font_with(letter, path):
    builder, glyphs = FontBuilder(1000), [".notdef", "letter"]
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap({ord(letter): "letter"})
    builder.setupGlyf({name: TTGlyphPen(None).glyph() for name in glyphs})
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "One Letter", "styleName": "Medium"})
    builder.setupOS2(usWeightClass=500)
    builder.setupPost()
    builder.save(path)
    return str(path)


def drawn(name, ax=None):
    risky = pb.Project(name, prior=0.5, reward=15, good_rate=1, bad_rate=0)
    problem = pb.Problem([pb.Project.safe("L", reward=10), risky], discount_rate=1)
    figure = pb.plot_plan(pb.solve(problem), ax)
    figure.savefig(io.BytesIO(), format="png", dpi=20)
    return [text for text in figure.findobj(Text) if name in text.get_text()]


def test_a_name_is_drawn_in_any_font_that_has_it(installed, tmp_path, caplog):
    installed.append(font_with("新", tmp_path / "one.ttf"))
    texts = drawn("新", Figure(layout="constrained").add_subplot())
    assert {text.get_fontfamily()[-1] for text in texts} == {"One Letter"}
    assert not caplog.messages


def test_with_no_such_font_there_is_one_message(installed, caplog):
    drawn("ライン")
    drawn("工場")
    [message] = caplog.messages
    assert message.startswith("No font on this machine has the letters ライン")
