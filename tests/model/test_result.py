from pathlib import Path

import numpy as np
import pytest

import poisson_bandits as pb

NAME = "<b>R&D_1"
PROBLEM = pb.load("example:safe-good-news").replace({"H.name": NAME})
PAIR = pb.load("example:two-good-news").replace({"H.name": NAME})
PAST = [{"duration": 0.1 * k * k, "verdict": ("good", "bad")[k % 2]} for k in range(1, 9)]


@pytest.mark.parametrize(
    ("make", "rows", "column"),
    [
        (lambda: pb.solve(PROBLEM), 1, "cutoff"),
        (lambda: pb.solve(PAIR).plan, len(pb.solve(PAIR).plan), "investigate"),
        (lambda: pb.solve(PROBLEM).plan.at(np.linspace(0, 1, 4)), 4, f"explore.{NAME}"),
        (lambda: pb.simulate(PROBLEM, paths=10), 1, f"attention.{NAME}"),
        (lambda: pb.compare(PROBLEM), 6, "policy"),
        (lambda: pb.policy_map(PAIR, size=3), 9, f"{NAME}.prior"),
        (lambda: pb.advise(PROBLEM), 1, "gain_over_never_learning.error"),
        (lambda: pb.sensitivity(PROBLEM), None, "below.value"),
        (lambda: pb.fit(PAST), 1, "prior_interval.low"),
    ],
)
def test_a_result_is_a_flat_table_whose_names_stay_text(make, rows, column):
    result = make()
    frame, page = result.to_dataframe(), result._repr_html_()
    assert len(frame) == (rows or len(result.effects)) and column in frame
    assert all(np.ndim(cell) == 0 and not isinstance(cell, dict) for cell in frame.values.flat)
    assert "<table" in page and "<b>" not in page
    assert "R&D" not in frame.to_latex(escape=True)


def test_the_citation_has_the_version():
    citation = Path(__file__).parents[2] / "CITATION.cff"
    assert f"\nversion: {pb.__version__}\n" in citation.read_text(encoding="utf-8")
