from dataclasses import replace
from functools import partial

import pytest

from poisson_bandits.paper.families import pair
from poisson_bandits.paper.remarks import REMARKS

# For each remark in turn, a change to its problem after which the paper's text holds.
REPAIRS = [
    {"H.reward": 1.1},
    {"H.prior": 0.4},
    None,  # it holds on every problem
    {"L.good_rate": 0.2},
    {"L.good_rate": 0.9},
    {"L.good_rate": 50, "H.good_rate": 1},
    {"L.good_rate": 0.5},
    {"L.bad_rate": 5, "H.bad_rate": 1},
    {"L.good_rate": 0, "H.good_rate": 0},
    {"H.prior": 0.01, "entanglement": 0.3},
    {"L.good_rate": 0.9},
    None,
    {"entanglement": 0.1},
    None,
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


def test_an_observer_who_strictly_prefers_safe_does_stop():
    remark = REMARKS[-1]
    assert not replace(remark, refute=partial(remark.refute, safe=1.1)).run().confirmed
