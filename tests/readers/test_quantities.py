import contextlib
import math
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from poisson_bandits import InputError
from poisson_bandits.readers.cells import Cell
from poisson_bandits.readers.clock import Clock
from poisson_bandits.readers.quantities import quantity, shared_decimal_mark

fuzz = settings(max_examples=300, derandomize=True, database=None, deadline=None)
YEARS = Clock("year", "year", "year", "year")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("8.2%", 0.082),
        ("33,333 %", 0.33333),
        ("0,125", 0.125),
        (".5", 0.5),
        ("1.200,5", 1200.5),
        ("1,200,000", 1.2e6),
        ("1,20,000", 1.2e5),
        ("1\u202f200 €", 1200),
        ("1\u2019200.50", 1200.5),
        ("-$5", -5),
        ("$-5", -5),
        ("($5.50)", -5.5),
        ("$ (5)", -5),
        ("250.5-", -250.5),
        ("\u22125", -5),
        ("USD 40", 40),
        ("1,5E+03", 1500),
        ("\uff11\uff12", 12),
    ],
)
def test_numbers_as_typed(text, value):
    assert quantity(text).value == value


@pytest.mark.parametrize(
    "given",
    [
        *["", "nan", "inf", "1e999", "1/3", "10²", "1 2", "1,2,3", "1.2.2024", "5-10", "--5", "(5"],
        *["1_000", "12x", "5km", "$5€", "about 5", "1" * 200, True, math.nan, 10**400, [1]],
    ],
    ids=lambda given: repr(given)[:12],
)
def test_what_is_not_a_number_is_refused(given):
    with pytest.raises(InputError):
        quantity(given)


@pytest.mark.parametrize("text", ["1,200", "1.200"])
def test_three_decimals_or_thousands_needs_evidence(text):
    with pytest.raises(InputError, match=r"1200 or 1\.2"):
        quantity(text)
    assert {quantity(text, mark).value for mark in ".,"} == {1200, 1.2}


def test_evidence_for_the_decimal_mark():
    assert shared_decimal_mark(["0,5", "1.200", "never"]) == ","
    assert shared_decimal_mark(["$1,200"]) == "."
    assert shared_decimal_mark(["0,5", "0.5"], usual=".") is None
    assert shared_decimal_mark(["€1.200"], usual=".") is None
    assert shared_decimal_mark(["35%", "1 200", 0.5]) is None


@fuzz
@given(
    st.decimals(-(10**12), 10**12, places=3),
    st.integers(0, 3),
    st.sampled_from([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\xa0")]),
    st.sampled_from(["{}", "${}", "{} €", " {} "]),
)
def test_a_formatted_number_is_read_back_or_refused_but_never_misread(x, places, marks, frame):
    value = x.quantize(Decimal(10) ** -places)
    text = frame.format(f"{value:,f}".translate(str.maketrans({".": marks[0], ",": marks[1]})))
    assert quantity(text, marks[0]).value == float(value)
    with contextlib.suppress(InputError):
        assert quantity(text).value == float(value)


@fuzz
@given(
    st.floats(1e-9, 1e9),
    st.sampled_from([("Years", 1), ("mo", 12), ("qtr", 4), ("days", 365.25), ("h", 8766)]),
    st.sampled_from(["", " "]),
)
def test_durations_convert(amount, unit, gap):
    cell = Cell(f"{amount!r}{gap}{unit[0]}", "verdict_time", "", decimal_mark=".")
    assert YEARS.duration(cell) == pytest.approx(amount / unit[1], rel=1e-14)


PIECES = [*"0123456789.,' -+()%$€/e", "000", "e308", "per ", "months", "m", "never", "\0", "²"]


@fuzz
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_gives_a_number_in_range_or_an_input_error(text):
    cell = Cell(text, "good_rate", "")
    with contextlib.suppress(InputError):
        assert 0 <= cell.share() <= 1
    with contextlib.suppress(InputError):
        assert YEARS.duration(cell) >= 0
    with contextlib.suppress(InputError):
        assert 0 <= YEARS.rate(cell) < math.inf
    with contextlib.suppress(InputError):
        assert math.isfinite(YEARS.payoff(cell))
