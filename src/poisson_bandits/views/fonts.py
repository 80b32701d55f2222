"""Finding a font for letters that matplotlib's own lacks, such as Chinese or Thai."""

import contextlib
import functools
import logging
import threading
import warnings
from dataclasses import replace

from matplotlib import font_manager
from matplotlib.figure import FigureBase
from matplotlib.text import Text

_REGULAR = 400  # a font's weight
_searching = threading.Lock()
_undrawable: set[str] = set()


def fit_fonts(figure: FigureBase) -> None:
    """Give each text the fonts that its letters need. If the machine has none, say so once."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    with _searching:
        for text in texts:
            own = _letters(font_manager.findfont(text.get_fontproperties()))
            lacking = (c for c in text.get_text() if c.isprintable() and ord(c) not in own)
            families = {letter: _family_with(letter) for letter in lacking}
            found = [family for family in families.values() if family]
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *found])))
            _give_up("".join(letter for letter, family in families.items() if not family))


def _give_up(letters: str) -> None:
    if letters and not _undrawable:
        logging.getLogger(__name__).warning(
            "No font on this machine has the letters %s, so plots show boxes for them. "
            "Install a font for that script, such as one of the Noto family.",
            letters,
        )
    _undrawable.update(letters)
    for letter in letters:  # matplotlib would warn of each one whenever it is drawn
        warnings.filterwarnings("ignore", f"Glyph {ord(letter)} ", UserWarning)


@functools.cache
def _family_with(letter: str) -> str | None:
    for font in _installed():
        if ord(letter) in _letters(font.fname):
            if font.weight != _REGULAR:  # or matplotlib complains that it has no regular weight
                font_manager.fontManager.ttflist.append(replace(font, weight=_REGULAR))
            return font.name
    return None


@functools.cache
def _installed() -> list[font_manager.FontEntry]:
    """The machine's fonts, the plainest first. matplotlib's own list lacks the newest."""
    manager = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with contextlib.suppress(OSError, RuntimeError, ValueError):  # not a font that it can draw
            manager.addfont(path)
    # A font of last resort has a box for every letter.
    real = (
        font for font in manager.ttflist if "lastresort" not in font.name.lower().replace(" ", "")
    )
    return sorted(
        real,
        key=lambda f: (f.style != "normal", f.weight != _REGULAR, "Sans" not in f.name, f.name),
    )


@functools.cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except OSError, RuntimeError:  # removed since matplotlib listed it
        return frozenset()
