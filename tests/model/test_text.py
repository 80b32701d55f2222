import cases
import pytest

import poisson_bandits as pb
from poisson_bandits.model.text import with_error


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (19.79542, 0.02111, "19.795 ± 0.022"),
        (891545079.2, 4100.5, "891,545,079 ± 4,200"),
        (1.242, 1e-13, "1.242"),
        (0.0, 0.01, "0 ± 0.01"),
    ],
)
def test_errors_are_rounded_up(value, error, text):
    assert with_error(value, error) == text


def test_the_printed_error_covers_the_digits_left_out():
    shown, error = map(float, with_error(1234.56789012, 2e-6).split(" ± "))
    assert abs(shown - 1234.56789012) < error / 10


def test_a_notebook_shows_names_as_text():
    solution = pb.solve(
        cases.problem(cases.safe(5), cases.risky(0.5, 15, good=1, bad=0)).replace(
            {"B.name": "<script>"}
        )
    )
    assert "&lt;script&gt;" in solution._repr_html_()
    assert "<script>" not in solution.plan._repr_html_()
