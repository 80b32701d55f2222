"""The rivals: general solvers on a Markov chain, and an expert's own sweep.

All use the two-point upwind chain without self-loops, at attention -3 ln(1 - k/n) / (r + rate),
and extrapolate from n/2 and n. None of them estimates its error: each is handed the coarsest n
that meets the tolerance. They cover problems with no attention costs and no need for proof.
"""

import itertools

import numba
import numpy as np
import scipy.sparse


def axis(project, discount_rate, n):
    """Payoffs and rates (good, bad, next) at n beliefs, then known bad and known good."""
    good_rate, bad_rate = project.good_rate, project.bad_rate
    drift = good_rate - bad_rate
    n = n if drift else 1
    spent = -3 * np.log1p(-np.arange(n) / n) / (discount_rate + max(good_rate, bad_rate))
    beliefs = 1 / (1 + np.exp(drift * spent - project.log_odds))
    rates = np.zeros((3, n + 2))
    rates[0, :n], rates[1, :n] = beliefs * good_rate, (1 - beliefs) * bad_rate
    if drift:
        rates[2, :n] = -drift * beliefs * (1 - beliefs) / np.diff(beliefs, append=float(drift < 0))
        rates[int(drift > 0), n - 1] += rates[2, n - 1]
        rates[2, n - 1] = 0
    beliefs = np.append(beliefs, [0, 1])
    return project.bad_reward + beliefs * (project.reward - project.bad_reward), rates


def chain(problem, n):
    """Rewards and discounted transitions, one row for each state and (run, investigate) pair."""
    rate, alpha = problem.discount_rate, problem.entanglement
    axes = [axis(project, rate, n) for project in problem.projects]
    shape = [len(payoffs) for payoffs, _ in axes]
    nodes = np.indices(shape).reshape(len(shape), -1)
    states = np.arange(nodes.shape[1])
    strides = np.cumprod([1, *shape[:0:-1]])[::-1]
    payoffs = [a[0][k] for a, k in zip(axes, nodes, strict=True)]
    if problem.correlations:
        payoffs = _correlated(problem, payoffs)
    rates = [a[1][:, k].T for a, k in zip(axes, nodes, strict=True)]
    targets = [
        states[:, None] + stride * np.stack([size - 1 - k, size - 2 - k, k < size - 2], axis=1)
        for k, size, stride in zip(nodes, shape, strides, strict=True)
    ]
    rewards, weights, columns = [], [], []
    for run, attend in itertools.product(range(len(axes)), repeat=2):
        flows = np.hstack([alpha * rates[run], (1 - alpha) * rates[attend]])
        total = rate + flows.sum(axis=1)
        rewards.append(rate * payoffs[run] / total)
        weights.append(flows / total[:, None])
        columns.append(np.hstack([targets[run], targets[attend]]))
    found = np.stack(rewards, axis=1), np.stack(weights, axis=1), np.stack(columns, axis=1)
    return _with_incumbents(problem, *found) if "launch_cost" in problem.terms else found


def _correlated(problem, payoffs):
    """Two projects' payoffs under the change of measure that makes them independent."""
    [correlation], pair = problem.correlations.values(), problem.projects
    beliefs = [
        (m - p.bad_reward) / (p.reward - p.bad_reward) for m, p in zip(payoffs, pair, strict=True)
    ]
    # The joint prior over the product of the priors is 1 + link * (a - prior) * (b - prior).
    link = correlation / np.sqrt(np.prod([p.prior * p.doubt for p in pair]))
    return [
        m + link * (y - q.prior) * (x * p.doubt * p.reward - (1 - x) * p.prior * p.bad_reward)
        for m, p, q, x, y in zip(payoffs, pair, pair[::-1], beliefs, beliefs[::-1], strict=True)
    ]


def _with_incumbents(problem, rewards, weights, columns):
    """A copy of the states for each project that is running. The first project is at the start."""
    size = len(problem.projects)
    run = np.repeat(range(size), size)
    prices = problem.discount_rate * np.array([p.launch_cost for p in problem.projects])[run]
    rewards = np.concatenate([rewards - prices * (run != z) for z in range(size)])
    columns = columns + len(columns) * run[:, None]
    return rewards, np.concatenate([weights] * size), np.concatenate([columns] * size)


def stochastic(problem, n):
    """The chain with one discount factor, the rest of the discounting going to an end state."""
    rewards, weights, columns = chain(problem, n)
    count, actions = rewards.shape
    weights, columns = weights.reshape(-1, 6), columns.reshape(-1, 6)
    beta = weights.sum(axis=1).max()
    weights = np.column_stack([weights / beta, (1 - weights.sum(axis=1) / beta).clip(0)])
    columns = np.column_stack([columns, np.full(len(columns), count)])
    pointers = np.append(np.arange(0, weights.size + 1, 7), weights.size + 1)
    matrix = scipy.sparse.csr_matrix(
        (np.append(weights, 1.0), np.append(columns, count), pointers),
        (len(weights) + 1, count + 1),
    )
    matrix.eliminate_zeros()
    states = np.append(np.repeat(np.arange(count), actions), count)
    choices = np.append(np.tile(np.arange(actions), count), 0)
    return np.append(rewards, 0.0), matrix, beta, states, choices


def quantecon(problem, n, accuracy):
    """Modified policy iteration in sparse state-action form, build time included."""
    from quantecon.markov import DiscreteDP

    rewards, matrix, beta, states, choices = stochastic(problem, n)
    program = DiscreteDP(rewards, matrix, beta, states, choices)
    start = np.zeros(matrix.shape[1])
    result = program.solve("mpi", v_init=start, epsilon=accuracy, max_iter=100_000)
    return result.v[0] - result.v[-1]


def mdpsolver(problem, n, accuracy):
    """The same chain in mdpsolver, whose Gauss-Seidel sweeps suit it if run from the far end."""
    import mdpsolver

    rewards, matrix, beta, states, choices = stochastic(problem, n)
    last, actions = states[-1], choices.max() + 1
    matrix.sum_duplicates()
    data, indices = matrix.data.tolist(), (last - matrix.indices).tolist()
    rows = list(itertools.pairwise(matrix.indptr.tolist()))
    rows += rows[-1:] * (actions - 1)

    def nested(flat):
        return [
            [flat[a:b] for a, b in rows[s * actions : (s + 1) * actions]]
            for s in range(last, -1, -1)
        ]

    payoffs = np.append(rewards[:-1], np.zeros(actions)).reshape(-1, actions)[::-1].tolist()
    model = mdpsolver.model()
    model.mdp(
        discount=beta, rewards=payoffs, tranMatProbs=nested(data), tranMatColumns=nested(indices)
    )
    model.solve(algorithm="vi", update="gs", tolerance=accuracy, parallel=False)
    return model.getValue(int(last)) - model.getValue(0)


@numba.njit(fastmath=True, error_model="numpy")
def _sweep_two(m0, w0, m1, w1, r, alpha):
    n0, n1, free = len(m0), len(m1), 1 - alpha
    values = np.zeros((n0 + 1, n1 + 1))
    for i in range(n0 - 1, -1, -1):
        q0 = w0[0, i] + w0[1, i] + w0[2, i]
        for j in range(n1 - 1, -1, -1):
            q1 = w1[0, j] + w1[1, j] + w1[2, j]
            a0 = (
                w0[0, i] * values[n0 - 1, j]
                + w0[1, i] * values[n0 - 2, j]
                + w0[2, i] * values[i + 1, j]
            )
            a1 = (
                w1[0, j] * values[i, n1 - 1]
                + w1[1, j] * values[i, n1 - 2]
                + w1[2, j] * values[i, j + 1]
            )
            values[i, j] = max(
                (r * m0[i] + a0) * (1 / (r + q0)),
                (r * m1[j] + a1) * (1 / (r + q1)),
                (r * m0[i] + alpha * a0 + free * a1) * (1 / (r + alpha * q0 + free * q1)),
                (r * m1[j] + alpha * a1 + free * a0) * (1 / (r + alpha * q1 + free * q0)),
            )
    return values[0, 0]


@numba.njit(fastmath=True, error_model="numpy")
def _sweep_three(m0, w0, m1, w1, m2, w2, r, alpha):
    n0, n1, n2, free = len(m0), len(m1), len(m2), 1 - alpha
    v = np.zeros((n0 + 1, n1 + 1, n2 + 1))
    for i in range(n0 - 1, -1, -1):
        for j in range(n1 - 1, -1, -1):
            for k in range(n2 - 1, -1, -1):
                m = m0[i], m1[j], m2[k]
                q = (
                    w0[0, i] + w0[1, i] + w0[2, i],
                    w1[0, j] + w1[1, j] + w1[2, j],
                    w2[0, k] + w2[1, k] + w2[2, k],
                )
                a = (
                    w0[0, i] * v[n0 - 1, j, k]
                    + w0[1, i] * v[n0 - 2, j, k]
                    + w0[2, i] * v[i + 1, j, k],
                    w1[0, j] * v[i, n1 - 1, k]
                    + w1[1, j] * v[i, n1 - 2, k]
                    + w1[2, j] * v[i, j + 1, k],
                    w2[0, k] * v[i, j, n2 - 1]
                    + w2[1, k] * v[i, j, n2 - 2]
                    + w2[2, k] * v[i, j, k + 1],
                )
                best = -1e300
                for x in range(3):
                    for y in range(3):
                        gain = r * m[x] + alpha * a[x] + free * a[y]
                        best = max(best, gain / (r + alpha * q[x] + free * q[y]))
                v[i, j, k] = best
    return v[0, 0, 0]


def expert(problem, n, accuracy=None):
    """One backward pass, written by hand for exactly two or three projects."""
    axes = [part for p in problem.projects for part in axis(p, problem.discount_rate, n)]
    sweep = {2: _sweep_two, 3: _sweep_three}[len(problem.projects)]
    return sweep(*axes, problem.discount_rate, problem.entanglement)


def extrapolated(solver, problem, n, accuracy):
    return 2 * solver(problem, n, accuracy) - solver(problem, n // 2, accuracy)


def coarsest(problem, truth, accuracy):
    """The first n on a ladder of ratio sqrt(2) that is accurate, as is the next; None past the top.

    Asking for two in a row rules out a grid whose error happens to cross zero.
    """
    top = {2: 1024, 3: 128}[len(problem.projects)]
    ladder = [n for k in range(2, 20) if (n := 2 * round(2 ** (k / 2))) <= top]
    previous = False
    for k, n in enumerate(ladder):
        accurate = abs(extrapolated(expert, problem, n, accuracy) - truth) <= accuracy
        if accurate and previous:
            return ladder[k - 1]
        previous = accurate
    return None


def time_stepping(plan, after_news, paths, step, seed):
    """The mean payoff of a two-project plan, by advancing all paths together in fixed steps.

    ``after_news(beliefs)`` gives the project to run. At entanglement 0, attention then goes to
    whichever project is still in doubt.
    """
    problem, rng = plan.problem, np.random.default_rng(seed)
    fields = ("prior", "reward", "bad_reward", "good_rate", "bad_rate")
    prior, reward, bad_reward, good_rate, bad_rate = (
        np.array([getattr(project, field) for project in problem.projects]) for field in fields
    )
    good = rng.random((paths, 2)) < prior
    payoffs, hazards = np.where(good, reward, bad_reward), np.where(good, good_rate, bad_rate)
    log_odds = np.tile(np.log(prior / (1 - prior)), (paths, 1))
    total, rows = np.zeros(paths), np.arange(paths)
    for time in np.arange(0, 9 / problem.discount_rate, step):
        known = np.isinf(log_odds)
        planned = np.array(list(plan.at(time).explore.values()))
        attention = np.where(known.any(axis=1, keepdims=True), ~known, planned)
        run = after_news(1 / (1 + np.exp(-log_odds)))
        weight = np.exp(-problem.discount_rate * time) * -np.expm1(-problem.discount_rate * step)
        total += weight * payoffs[rows, run]
        news = rng.random((paths, 2)) < -np.expm1(-hazards * attention * step)
        log_odds -= (good_rate - bad_rate) * attention * step
        log_odds[news] = np.where(good[news], np.inf, -np.inf)
    return total.mean()
