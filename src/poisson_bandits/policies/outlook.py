"""What studying one project would gain, if all the others came to a constant rival flow x.

With m its payoff, A the annuity until it expires and L its launch cost, to run it is worth
(m - x) A - L. The gain is what its next few steps add to the better of that and 0, less their
costs, if it stops as soon as they no longer pay.
"""

import math

import numpy as np

from poisson_bandits.compiled import formula, kernel
from poisson_bandits.dynamics import laws
from poisson_bandits.dynamics.records import Model
from poisson_bandits.model.arrays import Record, Records
from poisson_bandits.model.odds import annuity, expected_payoff
from poisson_bandits.policies.steps import Steps

MOST_BRANCHES = 16

BRANCH = np.dtype(
    [
        ("good", np.float64),  # the discounted chances of getting here with each truth
        ("bad", np.float64),
        ("payoff", np.float64),  # times their sum, as are the launch cost and the study's
        ("launch", np.float64),
        ("cost", np.float64),
        ("span", np.float64),  # the annuity until it expires
        ("lapse", np.float64),  # the discounted time that its step takes; 0 if it has none
        ("gain", np.float64),  # these three are sums over what follows
        ("busy", np.float64),
        ("decay", np.float64),
        ("parent", np.int64),
        ("step", np.int64),
        ("runnable", bool),
        ("pilot", bool),
    ],
    align=True,
)


@kernel
def branch_out(
    model: Model, steps: Steps, z: int, standing: Record, root: Record, branches: Records
) -> int:
    """List how a project's next steps can turn out, and return how many branches that makes.

    ``root`` has its chances of being good and bad, and its annuity.
    """
    project, first = model.projects[z], branches[0]
    first.good, first.bad, first.span = root.good, root.bad, root.span
    first.launch, first.step = project.launch_cost * (not standing.running), standing.stage
    first.runnable, count, k = laws.may_be_run(project, standing), 1, 0
    while k < count:
        here, mass = branches[k], branches[k].good + branches[k].bad
        here.payoff, here.lapse = expected_payoff(project, here.good, here.bad), 0.0
        launch, k = here.launch, k + 1
        here.launch *= mass
        if here.step < 0 or count + 3 > len(branches):
            continue
        step = steps.steps[z, here.step]
        busy = (here.good * step.busy_if_good + here.bad * step.busy_if_bad) / mass
        discount, cost = step.discount, step.cost + busy * project.attention_cost
        if k == 1 and standing.under_way:
            busy = annuity(model.discount_rate, step.duration - standing.attention)
            discount, cost = 1.0 - model.discount_rate * busy, 0.0
        left = min((here.span - busy) / discount, here.span)
        if not left > 0 or (step.pilot and not here.runnable):
            continue
        here.lapse, here.cost, here.pilot = busy, mass * cost, step.pilot
        for outcome in steps.outcomes[z, here.step]:
            good, bad = discount * here.good * outcome.if_good, discount * here.bad * outcome.if_bad
            if good + bad > 0:
                child, count = branches[count], count + 1
                child.good, child.bad, child.span, child.parent = good, bad, left, k - 1
                child.launch, child.runnable = launch * (not step.pilot), outcome.runnable
                settled = good * bad == 0 and (outcome.runnable or not project.stages)
                child.step = -1 if settled else outcome.following
    return count


@formula
def _settle(
    branches: Records, count: int, rival: float, today: float, rent: float, rate: float
) -> None:
    """Sum up into the root, going on with a step only where it earns a rent for its time."""
    first = branches[0]
    runs = first.runnable and (first.payoff - rival) * first.span > first.launch
    sign = -1.0 if runs else 1.0  # only a change of mind gains anything
    for k in range(count):
        branches[k].gain = branches[k].busy = branches[k].decay = 0.0
    for k in range(count - 1, -1, -1):
        here, mass = branches[k], branches[k].good + branches[k].bad
        flow = here.payoff - rival * mass
        gain = max(sign * (flow * here.span - here.launch), 0.0) * here.runnable
        busy, decay = 0.0, sign * flow * (1.0 - rate * here.span) * (gain > 0)
        if here.lapse:
            meanwhile = gain * here.lapse / here.span
            if here.pilot:
                shortfall = min(here.payoff - (rival if k else today) * mass, 0.0)
                meanwhile = shortfall * here.lapse - (0.0 if runs else here.launch)
                meanwhile += max(flow, 0.0) * here.lapse * (not runs)
            here.gain += meanwhile - here.cost
            here.busy += mass * here.lapse
            if here.gain - rent * here.busy > gain:
                gain, busy, decay = here.gain, here.busy, here.decay
        if k:
            parent = branches[here.parent]
            parent.gain += gain
            parent.busy += busy
            parent.decay += decay


@kernel
def outlook(
    branches: Records, count: int, rival: float, today: float, rate: float
) -> tuple[float, float, float]:
    """The gain, the discounted time that it takes, and how fast a delay would lower the gain.

    As for a Gittins index, it stops early where that raises the gain for the time. A pilot that
    starts now displaces the rival of ``today``.
    """
    first, rent = branches[0], 0.0
    if not first.lapse:
        return -math.inf, 1.0, 0.0
    while True:
        _settle(branches, count, rival, today, rent, rate)
        if rent or first.gain <= 0 or first.busy == first.lapse:
            return first.gain, first.busy, first.decay
        rent = first.gain / first.busy
