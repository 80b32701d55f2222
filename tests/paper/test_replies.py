import itertools
import math

import pytest

from poisson_bandits.paper.families import pair
from poisson_bandits.paper.replies import short_lived_attention

PROBLEM = pair((0.7, 1, 0, 3), (0.3, 2, 0, 1.5), r=0.4)


def flow(on_low, on_high):
    """The best expected payoff, averaged over the four things that the agent may have seen."""
    seen = []
    for project, spent in zip(PROBLEM.projects, (on_low, on_high), strict=True):
        silence = project.prior + project.doubt * math.exp(-project.bad_rate * spent)
        seen.append([(silence, project.expected_reward / silence), (1 - silence, 0)])
    return sum(a * b * max(x, y) for (a, x), (b, y) in itertools.product(*seen))


@pytest.mark.parametrize("life", [0.2, 1, 2, 5])
def test_a_short_life_against_every_order_of_attention(life):
    tick = life / 8

    def worth(path):
        counts = enumerate(itertools.accumulate(path), 1)
        return sum(math.exp(-0.4 * k * tick) * flow(n * tick, (k - n) * tick) for k, n in counts)

    best = max(itertools.product((0, 1), repeat=8), key=worth)
    assert short_lived_attention(PROBLEM, life, steps=8)["L"] == pytest.approx(tick * sum(best))
