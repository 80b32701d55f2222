import cases
import pytest

import poisson_bandits as pb


def test_the_giving_example_has_the_known_figures():
    result = pb.compare(pb.load("example:giving"))
    assert (result.never_learning, result.full_information) == pytest.approx((10.26, 17.8442))
    values = {name: round(policy.value, 2) for name, policy in result.policies.items()}
    assert values.pop("optimal") == 15.83 > max(values.values()) == values["gittins"] == 15.33
    assert round(result.disentanglement.value, 2) == 0.5


@pytest.mark.parametrize(("high", "raw", "normalised"), [(1.5, 0.125, 0.1), (3, 0.0625, 0.03125)])
def test_disentanglement_is_valued_as_in_the_paper_and_before_costs(high, raw, normalised):
    result = pb.disentanglement(
        cases.problem(
            cases.safe(1), cases.risky(0.5, high, good=1, bad=0, attention_cost=7), alpha=0.4
        )
    )
    assert (result.value, result.normalised) == pytest.approx((raw, normalised))
