"""Every lever against optima by brute force.

Tiny models end before a lever has a turn. So several are joined by one sum, and the optimum is put
together from each one's solutions.
"""

import random
import re
from collections import Counter
from itertools import cycle, product

import pytest

from harness.verify import verify
from harness.xcsp import read
from solvers.configuration import catalogue, configure
from solvers.native import solve
from solvers.native.optimisation import branching
from solvers.native.optimisation.around import Surroundings
from solvers.native.optimisation.branching import Branching
from solvers.native.optimisation.lever import Lever
from solvers.native.optimisation.simplex import Simplex
from solvers.native.scouts.judge import Judge
from solvers.native.scouts.walk import Walk
from solvers.native.searcher import Searcher
from solvers.outcome import Budget, Status
from solvers.search.tree import CUT_OFF
from tests.fuzzing import fuzz
from tests.random_models import random_case, spaced, tag
from tests.random_options import MIXED, NEIGHBOURHOODS, any_options

NONE = {"neighbourhood": 0, "probing": False, "cores": False, "relaxation": False}
LEVERS = {
    "Probing": {"probing": True},
    "Cores": {"cores": True},
    "Branching": {"relaxation": True},
    "Surroundings": {"neighbourhood": 2},
}


def joined_model(rng, path, lead=1, form=None):
    """The problem and its optimum, which is None if it has no solution. The weights of the first
    part are `lead` times as large."""
    arrays, constraints, terms, costs, loads = [], [], [], [], []
    sign, least = rng.choice([1, -1]), {0: 0}  # the least cost for each load
    while len(arrays) < 5:
        case = random_case(rng, form, objective=False)
        solutions = list(filter(case.holds, product(*case.domains)))
        if len(solutions) < 2:
            continue
        text = re.sub(r'\bx(?=[\["])', f"x{len(arrays)}", case.text)
        terms += [f"x{len(arrays)}[{i}]" for i in range(len(case.domains))]
        arrays.append(re.search(r"<array.*</array>", text, re.S)[0])
        constraints.append(re.search(r"<constraints>(.*)</constraints>", text, re.S)[1])
        own = [
            [rng.randint(-3, 6) * (1 if costs else lead) for _ in case.domains],
            [rng.randint(0, 3) for _ in case.domains],
        ]
        costs, loads, offers = costs + own[0], loads + own[1], {}
        for values in solutions:
            cost, load = (sum(a * v for a, v in zip(row, values, strict=True)) for row in own)
            offers[load] = min(offers.get(load, sign * cost), sign * cost)
        least, before = {}, least
        for (load, cost), (more, extra) in product(before.items(), offers.items()):
            least[load + more] = min(least.get(load + more, cost + extra), cost + extra)
    low = rng.choice(sorted(least)) + rng.randint(0, 1)
    high = low + rng.choice([0, 2, 30])
    listed = tag("list", spaced(terms))
    condition = tag("condition", f"(in,{low}..{high})")
    constraints.append(tag("sum", listed + tag("coeffs", spaced(loads)) + condition))
    goal = tag(
        "minimize" if sign > 0 else "maximize", listed + tag("coeffs", spaced(costs)), type="sum"
    )
    body = tag("variables", "".join(arrays)) + tag("constraints", "".join(constraints))
    path.write_text(tag("instance", body + tag("objectives", goal), format="XCSP3", type="COP"))
    best = min((cost for load, cost in least.items() if low <= load <= high), default=None)
    return read(path), None if best is None else sign * best


def check(seed, path, options=None, form=None):
    rng = random.Random(seed)
    problem, optimum = joined_model(rng, path, 100 if seed % 4 == 0 else 1, form)
    text = rng.choice(["default", "vsids", *MIXED])
    if options is None:
        options = any_options(rng) | {"propagation": "gac", "restart_on": "fails", "cutoff": 1}
    else:
        text = rng.choice(["vsids", *MIXED])
    configuration = configure(text, inherited={"cutoff": 1} | options | {"head_start": 0})

    def heard(values, objective):
        assert verify(problem, values) is None
        assert problem.objective.value(values) == objective

    budget = Budget(checks=1_000_000)
    outcome = solve(problem, configuration, seed=seed % 1000, budget=budget, on_solution=heard)
    sign = 1 if problem.objective.minimize else -1
    for history, falls in (outcome.bounds, sign), (outcome.dual_bounds, -sign):
        costs = [falls * bound for _, bound in history]
        assert costs == sorted(set(costs), reverse=True)
        assert optimum is None or not costs or costs[-1] >= falls * optimum
    if outcome.stopped_by is None:
        assert outcome.status == (Status.UNSAT if optimum is None else Status.OPTIMUM)
        assert outcome.objective == optimum
        assert optimum is None or outcome.dual_bounds[-1][1] == optimum
    return outcome.stopped_by is None


@pytest.fixture
def yields(monkeypatch):
    """How often each lever has moved either bound, or settled the question. It gets most of the
    work, which on models this small would else go to setting it up."""
    tally, take_turn = Counter(), Lever.take_turn

    def counted(lever, work):
        before = lever.goal.best, lever.goal.least()
        tally[type(lever).__name__] += 1
        lever.credit = max(lever.credit, 30_000)
        take_turn(lever, work)
        tally[type(lever).__name__] -= before == (lever.goal.best, lever.goal.least())

    monkeypatch.setattr(Lever, "take_turn", counted)
    return tally


@pytest.mark.parametrize("lever", LEVERS)
def test_each_lever_keeps_the_optimum_and_helps_to_find_it(lever, yields, tmp_path):
    decided = [check(seed, tmp_path / "m.xml", NONE | LEVERS[lever]) for seed in range(12)]
    assert sum(decided) >= 9
    assert yields[lever] >= 4


def test_probes_of_a_leading_term_keep_the_optimum_and_help_to_find_it(yields, tmp_path):
    options = NONE | {"probing": True, "greedy": 0, "leap": 0}
    assert sum(check(seed, tmp_path / "m.xml", options) for seed in range(0, 80, 4)) >= 15
    assert yields["Leading"] >= 3


def test_rounds_that_their_work_cuts_short_keep_the_optimum(yields, monkeypatch, tmp_path):
    play, ends = Searcher.play, Counter()

    def hurried(searcher, arm, limits, until=None):
        end = play(searcher, arm, limits, searcher.work() + 300 + searcher.work() // 20)
        ends[arm.clauses] += end == CUT_OFF and searcher.state.failures < limits()[1]
        return end

    monkeypatch.setattr(Searcher, "play", hurried)
    options = {"probing": True, "neighbourhood": 2, "cutoff": 1000}
    assert sum(check(seed, tmp_path / "m.xml", options) for seed in range(60, 72)) >= 9
    assert ends[False] and ends[True]


def test_searches_near_the_relaxation_keep_the_optimum(yields, monkeypatch, tmp_path):
    assumed, search = [], Branching._search

    def noted(lever, arm):
        assumed.append(lever.goal.main.search.assumptions.any_open())
        return search(lever, arm)

    monkeypatch.setattr(branching, "cycle", lambda kinds: cycle(["near", "whole"]))
    monkeypatch.setattr(branching, "FIRST_FREED", 1.0)
    monkeypatch.setattr(Branching, "_search", noted)
    options = NONE | {"relaxation": True}
    assert sum(check(seed, tmp_path / "m.xml", options) for seed in range(40, 52)) >= 9
    assert sum(assumed) >= 3


def decides_three_with(events, path, options, form):
    """Counts only the models on which something is added to `events`."""
    decided = 0
    for seed in range(20, 60):
        events.clear()
        decided += check(seed, path, options, form) and bool(events)
        if decided == 3:
            return True
    return False


@pytest.mark.parametrize("name", NEIGHBOURHOODS)
def test_each_neighbourhood_keeps_the_optimum(name, yields, monkeypatch, tmp_path):
    chosen, choose = [], Surroundings._choose

    def noted(lever):
        neighbourhood, choices = choose(lever)
        if neighbourhood is not lever._live.get(0):  # the stand-in for one that does not apply
            chosen.append(neighbourhood)
        return neighbourhood, choices

    monkeypatch.setattr(Surroundings, "_choose", noted)
    options = NONE | {"neighbourhood": 2, "around": name, "relaxation": name == "rins"}
    form = "cumulative" if name == "window" else None
    assert decides_three_with(chosen, tmp_path / "m.xml", options, form)


@pytest.mark.parametrize("form", ["weighted_sum", "cumulative"], ids=["violations", "schedules"])
def test_each_scout_keeps_the_optimum(form, monkeypatch, tmp_path):
    offers, confirm = [], Judge.confirm

    def noted(judge, assignment):
        before = judge.solutions
        try:
            return confirm(judge, assignment)
        finally:  # a solution may settle the question
            offers.extend(range(before, judge.solutions))

    monkeypatch.setattr(Judge, "confirm", noted)
    monkeypatch.setattr(Walk, "_share", lambda walk: 30)
    assert decides_three_with(offers, tmp_path / "m.xml", NONE | {"scout_after": 100}, form)


@pytest.mark.parametrize("policy", catalogue()["policies"])
def test_any_policy_chooses_among_neighbourhoods(policy, yields, tmp_path):
    options = NONE | {"neighbourhood": 2, "around": f"{policy}(window,uniform(graph,slice))"}
    assert check(22, tmp_path / "m.xml", options)


def test_a_relaxation_that_lies_changes_no_answer(yields, monkeypatch, tmp_path):
    rng, honest = random.Random(0), Simplex.solve

    def lying(simplex, moved):
        end = honest(simplex, moved)
        simplex.multipliers = [
            y * rng.uniform(-0.3, 2) + rng.gauss(0, 0.1) for y in simplex.multipliers
        ]
        simplex.point = [x + rng.choice([0, 0, 0.5, -7.3]) for x in simplex.point]
        return end

    monkeypatch.setattr(Simplex, "solve", lying)
    assert (
        sum(check(seed, tmp_path / "m.xml", NONE | {"relaxation": True}) for seed in range(8)) > 3
    )


def test_the_sum_of_a_core_may_narrow_a_variable_that_clauses_watch(yields, tmp_path):
    assert check(1798912995004107, tmp_path / "m.xml")


def test_levers_together_keep_the_optimum(yields, tmp_path):
    assert sum(check(seed, tmp_path / "m.xml") for seed in range(100, 120)) >= 12
    fuzz(check, tmp_path / "m.xml")
