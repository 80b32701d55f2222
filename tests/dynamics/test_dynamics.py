import math

import numpy as np
import pytest
from cases import problem, risky, safe

from poisson_bandits.dynamics.dynamics import Dynamics
from poisson_bandits.dynamics.segments import Segments

GIVEN = problem(risky(0.5, 10, good=2, bad=0.5), risky(0.4, 8, good=0, bad=1), safe(3), alpha=0.25)
RUN_A_STUDY_B = Segments(np.array([[1.0, 0, 0]]), np.array([[0, 0.75, 0]]), np.array([2.0]))


def test_silence_moves_beliefs_by_bayes_rule():
    dynamics = Dynamics(GIVEN)
    later = dynamics.after_silence(dynamics.start(), RUN_A_STUDY_B, RUN_A_STUDY_B.holds)
    a, b = (0.5 * math.exp(-1), 0.5 * math.exp(-0.25)), (0.4, 0.6 * math.exp(-1.5))
    assert dynamics.chances(later)[0][0] == pytest.approx([a[0] / sum(a), b[0] / sum(b), 1])
    assert dynamics.weights(dynamics.start(), later) == pytest.approx(
        math.exp(-2) * sum(a) * sum(b)
    )


def test_a_state_is_the_problem_that_after_gives():
    dynamics = Dynamics(GIVEN)
    later = dynamics.after_silence(dynamics.start(), RUN_A_STUDY_B, RUN_A_STUDY_B.holds)
    state = dynamics.after_news(later, 0, True)
    then = dynamics.problem_at(state)
    assert then == GIVEN.after(explored={"B": 1.5}, news={"A": "good"})
    assert dynamics.payoffs(state)[0] == pytest.approx([p.expected_reward for p in then.projects])
