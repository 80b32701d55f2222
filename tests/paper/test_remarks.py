from dataclasses import replace

import pytest

from poisson_bandits.paper import reproduce
from poisson_bandits.paper.families import pair
from poisson_bandits.paper.remarks import REMARKS

# For each remark in turn, a change to its problem after which the paper's text holds.
REPAIRS = [
    {"H.reward": 1.1},
    None,  # it holds on every problem
    {"L.good_rate": 0.2},
    {"L.good_rate": 0.9},
    {"L.good_rate": 50, "H.good_rate": 1},
    {"L.good_rate": 0.5},
    {"L.bad_rate": 5, "H.bad_rate": 1},
    {"L.good_rate": 0, "H.good_rate": 0},
    {"H.prior": 0.01, "entanglement": 0.3},
    None,
    {"entanglement": 0.1},
]


@pytest.mark.parametrize(
    ("remark", "repair"),
    [(remark, repair) for remark, repair in zip(REMARKS, REPAIRS, strict=True) if repair],
    ids=lambda x: getattr(x, "place", ""),
)
def test_nothing_is_confirmed_where_the_text_holds(remark, repair):
    assert remark.run().confirmed
    assert not replace(remark, problem=remark.problem.replace(repair)).run().confirmed


def test_the_switch_is_early_by_the_stated_limit():
    [remark] = (remark for remark in REMARKS if remark.place == "Appendix 4")
    assert "0.953, 0.995, 0.999" in remark.run().found
    # 1 / (p-hat (rate_L R_H / R_L - rate_H)) is then a half.
    faster = pair((0.5, 1, 6, 6), (0.25, 2, 4, 4))
    assert "0.499, 0.5 " in replace(remark, problem=faster).run().found


def test_the_two_kinds_of_remark_are_kept_apart(monkeypatch):
    monkeypatch.setattr(reproduce, "CHECKS", [])
    monkeypatch.setattr(reproduce, "REMARKS", REMARKS[:2])
    refuted, qualified = str(reproduce.reproduce()).split("under a further condition")
    assert "Section 4.2" in refuted and "After Proposition 2" not in refuted
    assert "That holds if no bad news has come" in qualified
    assert "1 of 1 counterexamples" in qualified
