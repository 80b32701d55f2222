"""The method ``two_risky``: the paper's own case (Propositions 2 to 4 and Claim 2), completed.

There are two projects, H with the higher reward and L, with one kind of news, equal bad rewards
and no entanglement. The better expected payoff is always run, and attention moves at most once.
Below, H and L also stand for the rewards less the bad reward.

- Good news: the best of H until news, L until news, and H until its belief falls to
  p* = (g_L - b_H) / (g_L H / L - b_H) and then L.
- Bad news: the better of H until news, and L until its belief rises to l* and then H. With e(s)
  the gain of H's one-safe problem against s = l L, l* is where this crosses zero downwards:

    F(l) = -r e(s) + g_L l (e(L) - e(s)) + b_L (1 - l)(p_H H - e(s)) + (b_L - g_L) l (1 - l) L e'(s)
"""

import math

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics.laws import payoff_at, silence
from poisson_bandits.dynamics.segments import Segments
from poisson_bandits.formulas.contest import Contest
from poisson_bandits.formulas.one_safe import cutoff_log_odds, optimal_gain, running_shares
from poisson_bandits.model.arrays import Record, Records
from poisson_bandits.model.odds import probability, silent_belief
from poisson_bandits.model.problem import Problem
from poisson_bandits.policies.policy import Policy, Scripted
from poisson_bandits.policies.rules import Rule
from poisson_bandits.solvers.classic import Classic
from poisson_bandits.solvers.method import Task
from poisson_bandits.solvers.one_safe import OneSafe

# F is scanned in steps of log-odds: this short up to the next figure, and then ever longer.
_SCAN_STEP, _SCAN_NEAR = 0.125, 20.0
_CERTAIN = 700.0  # log-odds, beyond which the doubt underflows


class TwoRisky(Classic):
    name = "two_risky"

    @classmethod
    def limit(cls, task: Task) -> str | None:
        contest = task.contest
        if len(contest.contenders) != 2:
            return f"it has {len(contest.contenders)} projects worth learning about, not two"
        if contest.entanglement:
            return "its entanglement is not 0"
        if contest.has_costs:
            return "it has attention_cost or needs_proof"
        high, low = (contest.ranked[z] for z in contest.contenders)
        if not is_papers_case(high, low, contest.guaranteed):
            return "its kinds of news or bad rewards differ, or a known payoff beats the latter"
        return None

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        contest, self.error = self.contest, self.contest.rounding
        gain, self._first, self._switch_time = best_plan(
            contest.contending, contest.discount_rate, self.error
        )
        self.value = contest.baseline + gain

    def find_policy(self) -> Policy:
        return one_then_the_other(self.contest, self._first, self._switch_time)

    def solve_again(self, problem: Problem) -> float:
        task = Task(problem)
        return (OneSafe if self.limit(task) else TwoRisky)(task).value


def one_then_the_other(contest: Contest, first: int, time: float) -> Policy:
    """Investigate the first (0) or second (1) contender for a time, and then the other."""
    z, other = contest.contenders[first], contest.contenders[1 - first]
    course = Rule(contest, "informed", focus=z).opening
    if time < math.inf:
        state = contest.dynamics.start()
        state.attention[0, z] = time
        after = Rule(contest, "informed", focus=other).course(state)
        course = Segments.joined([course.until(time), after]) if time else after
    return Scripted(course, Rule(contest, "informed"))


@formula
def is_papers_case(high: Record, low: Record, guaranteed: float) -> bool:
    """Whether two contenders have one kind of news, and a bad reward that nothing known beats."""
    falls, rises = high.good_rate > high.bad_rate, high.good_rate < high.bad_rate
    alike = falls == (low.good_rate > low.bad_rate) and rises == (low.good_rate < low.bad_rate)
    return bool(alike and high.bad_reward == guaranteed and low.bad_reward == guaranteed)


@kernel
def _gain(project: Record, log_odds: float, safe: float, discount_rate: float) -> float:
    upside, downside = project.reward - safe, safe - project.bad_reward
    rates = project.good_rate, project.bad_rate
    return optimal_gain(log_odds, upside, downside, *rates, discount_rate, 0.0)


@kernel
def _until_news(
    project: Record, log_odds: float, other: Record, other_log_odds: float, discount_rate: float
) -> float:
    """The value of investigating a project until its verdict. After a good one, learn the other."""
    rival = payoff_at(other, other_log_odds)
    good_news = probability(log_odds) * project.good_rate / (discount_rate + project.good_rate)
    later = _gain(other, other_log_odds, project.reward, discount_rate)
    later -= max(rival - project.reward, 0.0)
    value: float = rival + _gain(project, log_odds, rival, discount_rate) + good_news * later
    return value


@formula
def _with_switch(first: Record, second: Record, time: float, discount_rate: float) -> float:
    value = _until_news(first, first.log_odds, second, second.log_odds, discount_rate)
    if time == math.inf:
        return value
    silent = math.exp(-discount_rate * time) * silence(first, first.prior, first.doubt, time)
    then = silent_belief(first, time)
    moving = _until_news(second, second.log_odds, first, then, discount_rate)
    return value + silent * (
        moving - _until_news(first, then, second, second.log_odds, discount_rate)
    )


@kernel
def _gain_from_staying(high: Record, low: Record, log_odds: float, discount_rate: float) -> float:
    """F, at those log-odds of L. They keep the digits of 1 - l, which can be below 1e-13."""
    good, bad = probability(log_odds), probability(-log_odds)
    spread, lead = low.reward - low.bad_reward, high.reward - low.reward
    upside, downside = lead + bad * spread, good * spread
    cutoff = cutoff_log_odds(upside, downside, high.bad_rate, discount_rate, 0.0)
    rates = high.good_rate, high.bad_rate
    if_good, if_bad = running_shares(high.log_odds, cutoff, *rates, discount_rate, 0.0)
    right, wrong = probability(high.log_odds) * if_good, probability(-high.log_odds) * if_bad
    gain = right * upside - wrong * downside
    prospect = probability(high.log_odds) * (high.reward - high.bad_reward)
    rate: float = (
        -discount_rate * gain
        + low.good_rate * good * (_gain(high, high.log_odds, low.reward, discount_rate) - gain)
        + low.bad_rate * bad * (prospect - gain)
        - (low.bad_rate - low.good_rate) * good * bad * spread * (right + wrong)
    )
    return rate


@kernel
def best_plan(projects: Records, discount_rate: float, rounding: float) -> tuple[float, int, float]:
    """The value, the first project (0 for H) and the switch time. H with no switch wins ties."""
    high, low, margin = projects[0], projects[1], rounding / 100
    best = _with_switch(high, low, math.inf, discount_rate), 0, math.inf

    if high.good_rate >= high.bad_rate:
        value = _with_switch(low, high, math.inf, discount_rate)
        if value > best[0] + margin:
            best = value, 1, math.inf
        if low.good_rate > high.bad_rate and high.good_rate > high.bad_rate:
            odds = (1 - high.bad_rate / low.good_rate) * (low.reward - low.bad_reward)
            turn = math.log(odds / (high.reward - low.reward))
            time = (high.log_odds - turn) / (high.good_rate - high.bad_rate)
            if time > 0:
                value = _with_switch(high, low, time, discount_rate)
                if value > best[0] + margin:
                    best = value, 0, time
        return best

    rival = payoff_at(high, high.log_odds)
    level = cutoff_log_odds(low.reward - rival, rival - low.bad_reward, 0.0, discount_rate, 0.0)
    right = max(low.log_odds, level)
    staying = right < math.inf and _gain_from_staying(high, low, right, discount_rate) > 0
    while right < math.inf:
        left, was_staying = right, staying
        right += max(_SCAN_STEP, (abs(right) - _SCAN_NEAR) / 4)
        if right > _CERTAIN:  # L is as good as certain, yet still the better one to investigate
            right = math.inf
        staying = right < math.inf and _gain_from_staying(high, low, right, discount_rate) > 0
        if was_staying and not staying:
            turn = right
            for _ in range(60):
                middle = (left + turn) / 2
                if _gain_from_staying(high, low, middle, discount_rate) > 0:
                    left = middle
                else:
                    turn = middle
            time = (turn - low.log_odds) / (low.bad_rate - low.good_rate)
            value = _with_switch(low, high, time, discount_rate)
            if value > best[0] + margin:
                best = value, 1, time
    return best
