import math
import pickle
import threading

import dated
import numpy as np
import pytest

import poisson_bandits as pb
from poisson_bandits.solvers.tree import method, search, space


def drawn(seed, size=3, features=None):
    return dated.drawn(np.random.default_rng([16, seed]), size, features)


@pytest.mark.parametrize(
    ("problem", "entry"), dated.references(), ids=lambda x: x["group"] if type(x) is dict else ""
)
def test_the_references(problem, entry):
    solution = pb.solve(problem)
    assert solution.method == "tree"
    assert solution.npv == pytest.approx(entry["npv"], rel=1e-11)
    assert problem.present_value(problem.stake) == pytest.approx(entry["npv_stake"], abs=1e-6)
    lower, upper = solution.bounds()
    assert lower <= pb.evaluate(problem, solution).value <= upper < lower + 1e-9 * problem.stake


@pytest.mark.parametrize("seed", range(40))
def test_a_plain_recursion_agrees(seed):
    problem, rng = drawn(seed, 2), np.random.default_rng(seed)
    if seed % 4 == 1:  # times with no common measure
        problem = problem.replace({"A.studies[0].duration": rng.uniform(0.5, 2)})
    if seed % 4 == 2:
        problem = problem.after(under_way={"B": 0.25})
    if seed % 4 == 3:
        problem = problem.replace({"entanglement": 1})
    assert pb.solve(problem).npv == pytest.approx(dated.slow_npv(problem), rel=1e-10, abs=1e-10)


def test_a_lead_time_is_a_study_of_what_is_known():
    plant = pb.Project("Plant", prior=1, reward=5, needs_proof=True, studies=[pb.Study(2, cost=3)])
    solution = pb.solve(pb.Problem([plant, pb.Project.safe("Now", reward=1)], discount_rate=0.1))
    assert solution.npv == pytest.approx(10 - 3 + 40 * math.exp(-0.2))


@pytest.mark.parametrize("seed", range(8))
def test_simulated_means_agree(seed):
    problem = drawn(seed)
    for policy in ("optimal", "usual"):
        run = pb.simulate(problem, policy, paths=20_000, seed=seed)
        assert abs(run.mean - pb.evaluate(problem, policy).value) <= 4 * run.stderr + 1e-12


@pytest.mark.parametrize("seed", range(16))
def test_more_or_better_never_lowers_the_value(seed):
    problem = drawn(seed, features=("launch", "horizon", "correlated", "pilots")[seed % 4 :][:2])
    study, value = problem.project("A").studies[0], pb.solve(problem).value
    sharper = {"pass_if_good": (1 + study.pass_if_good) / 2, "pass_if_bad": study.pass_if_bad / 2}
    better = [{"study_slots": 2}, {"run_slots": 2}, {"A.study 1.cost": study.cost / 2}]
    if not problem.project("A").needs_proof:  # or a fail that was false could be worth keeping
        better.append({f"A.study 1.{key}": chance for key, chance in sharper.items()})
    for changes in better:
        assert pb.solve(problem.replace(changes)).value >= value - 1e-11


@pytest.mark.parametrize("seed", range(10))
def test_units_rows_and_useless_options_change_nothing(seed):
    problem = drawn(seed)
    solution, months = pb.solve(problem), {"discount_rate": problem.discount_rate / 12}
    for p in problem.projects:
        months |= {
            f"{p.name}.{key}": 1e3 * getattr(p, key) / 12 for key in ("reward", "bad_reward")
        }
        months |= {
            f"{p.name}.launch_cost": 1e3 * p.launch_cost,
            f"{p.name}.expires": 12 * p.expires,
        }
        studies = [s.replace(duration=12 * s.duration, cost=1e3 * s.cost) for s in p.studies]
        months[f"{p.name}.studies"] = studies
    scaled = pb.solve(problem.replace(months | {"horizon": 12 * problem.horizon}))
    assert scaled.npv == pytest.approx(1e3 * solution.npv, rel=1e-11)
    assert scaled.plan[0].move == solution.plan[0].move

    keys = ("discount_rate", "horizon", "run_slots", "study_slots", "correlations")
    turned = pb.Problem(problem.projects[::-1], **{key: getattr(problem, key) for key in keys})
    assert pb.solve(turned).value == solution.value
    assert pb.solve(turned).tree().to_dict() == solution.tree().to_dict()

    useless = [dated.staged(f"X{k}", 50, (1, 1e4, 0.5)) for k in range(8)]
    assert pb.solve(problem.adding(*useless)).value == pytest.approx(solution.value, rel=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_one_study_at_a_time_equals_its_twin_with_balanced_news(seed):
    rng, rate = np.random.default_rng(seed), 0.1
    projects, twins = ([pb.Project.safe("Now", reward=4)] for _ in "12")
    for z in range(4):
        given = {
            "prior": rng.uniform(0.2, 0.7),
            "reward": rng.uniform(8, 20),
            "needs_proof": z == 0,
        }
        duration, cost = rng.uniform(0.3, 4), rng.uniform(0, 4)
        pace = rate / math.expm1(rate * duration)
        projects.append(pb.Project(f"P{z}", **given, studies=[pb.Study(duration, cost=cost)]))
        news = {"good_rate": pace, "bad_rate": pace, "attention_cost": cost * (rate + pace)}
        twins.append(pb.Project(f"P{z}", **given, **news))
    ours, theirs = (pb.solve(pb.Problem(each, discount_rate=rate)) for each in (projects, twins))
    assert ours.value == pytest.approx(theirs.value, rel=1e-11)


@pytest.mark.parametrize("seed", range(14))
def test_solving_again_anywhere_gives_the_rest_of_the_plan(seed):
    problem, rng = drawn(seed), np.random.default_rng(seed)
    node, results, began = pb.solve(problem).tree().root, {}, {}
    while branches := [branch for branch in node.branches if not branch.outcomes[1:]]:
        began = {
            name: node.time if name in node.start else began[name] for name in node.investigate
        }
        running, node = node.run, branches[rng.integers(len(branches))]
        for name, result in node.outcomes[0].items() if node.outcomes else ():
            results.setdefault(name, []).append(result)
            del began[name]
        under_way = {name: node.time - start for name, start in began.items()}
        rest = problem.after(
            results=results, under_way=under_way, elapsed=node.time, running=running
        )
        again = pb.solve(rest)
        assert again.npv == pytest.approx(node.npv, rel=1e-9, abs=1e-9)
        assert node.move in [again.plan[0].move, *(tie.move for tie in again.ties)]
        assert {p.name: p.prior for p in rest.projects} == pytest.approx(node.beliefs, abs=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_each_alternatives_loss_is_that_of_making_the_move(seed):
    problem = drawn(seed, 2, features=("launch", "parallel", "portfolio", "pilots")[seed % 3 :][:2])
    solution = pb.solve(problem)
    others = solution.alternatives()
    assert [o.loss for o in others if not o.tied] == sorted(o.loss for o in others if not o.tied)

    def begins_with(move):
        def decide(beliefs):
            if beliefs.time:
                under_way = {
                    name: problem.project(name).studies[len(beliefs.results[name])].duration - left
                    for name, left in beliefs.under_way.items()
                }
                rest = problem.after(
                    results=beliefs.results,
                    under_way=under_way,
                    elapsed=beliefs.time,
                    running=beliefs.running,
                )
                return pb.solve(rest).plan.at(0), math.inf
            return pb.Action(*(dict.fromkeys(names, 1) for names in move)), math.inf

        return decide

    for other in others[:4]:
        earned = pb.evaluate(problem, begins_with(other.move)).value
        assert solution.value - earned == pytest.approx(other.loss, abs=1e-9)


def test_where_slots_never_bind_any_number_of_projects_is_exact():
    problem = dated.pipeline(np.random.default_rng(0), 200, math.inf)
    alone = [pb.Problem([p], discount_rate=0.095, run_slots=2) for p in problem.projects[:3]]
    few = pb.solve(problem.without(*problem.names[3:]))
    assert few.npv == pytest.approx(sum(map(dated.slow_npv, alone)))
    assert pb.solve(problem).method == "tree"


def test_threads_and_random_keys_do_not_change_the_answer(monkeypatch):
    problem = dated.pipeline(np.random.default_rng(1), 6)
    one, three = (pb.solve(problem, threads=count) for count in (1, 3))
    assert one.value == three.value and one.tree().to_dict() == three.tree().to_dict()
    terms = space._terms
    monkeypatch.setattr(space, "_terms", lambda radices: terms([2**63, *radices])[1:])
    assert pb.solve(problem).value == one.value


def test_a_solution_pickles_without_its_table():
    solution = pb.solve(dated.pipeline(np.random.default_rng(1), 6))
    packed = pickle.dumps(solution)
    assert len(packed) < 20_000
    assert str(pickle.loads(packed).tree()) == str(solution.tree())


def test_a_search_that_cannot_fit_is_refused_before_it_is_made(monkeypatch):
    monkeypatch.setattr(method, "_UNSIZED", search.Size(math.inf, 1e5))
    with pytest.raises(pb.InputError, match=r"about \S+ states and \S+ GB"):
        pb.solve(dated.pipeline(np.random.default_rng(2), 14), method="tree")


def test_an_interruption_stops_every_thread(monkeypatch):
    monkeypatch.setattr(method, "_UNSIZED", search.Size(math.inf, 1e5))
    seen, before = [], threading.active_count()

    def interrupt(fraction):
        seen.append(fraction)
        if len(seen) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pb.solve(dated.pipeline(np.random.default_rng(3), 8), threads=2, progress=interrupt)
    assert seen == sorted(seen) and 0 < seen[-1] < 1
    assert threading.active_count() == before


def test_a_free_study_is_worth_what_an_almost_free_one_is():
    drugs = pb.load("example:drugs").replace({"*.launch_cost": 0, "*.expires": math.inf})
    free, cheap = (pb.solve(drugs.replace({"*.cost": cost})).npv for cost in (0, 1e-9))
    assert free == pytest.approx(cheap)


@pytest.mark.parametrize("seed", range(20))
def test_extreme_numbers_keep_the_value_between_its_yardsticks(seed):
    problem = dated.extreme(np.random.default_rng([7, seed]), 2)
    solution = pb.solve(problem)
    slack = solution.error + 1e-9 * (problem.stake + abs(problem.never_learning))
    assert problem.never_learning - slack <= solution.value <= problem.full_information + slack
    assert pb.evaluate(problem, solution).value == pytest.approx(solution.value, abs=slack)


def test_a_plan_does_not_guess_what_follows_a_result():
    plan = pb.solve(pb.load("example:heating")).plan
    assert plan.at(1).explore["Geothermal well"] == 1
    for ask in (plan.at, plan.beliefs, plan.problem_at):
        with pytest.raises(pb.InputError, match="A result comes at time 1,"):
            ask(1.5)
