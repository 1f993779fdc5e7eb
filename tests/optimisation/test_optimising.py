"""What the levers are for, on problems whose answers are known, and what users see of them."""

import gc
import itertools
import random
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import scale
from harness.experiment import Experiment
from harness.runner import run_experiment
from harness.solve import solve as solve_file
from harness.store import load
from harness.xcsp import read
from solvers.configuration import configure
from solvers.engine.meter import Meter
from solvers.engine.queue import Queue
from solvers.engine.state import State
from solvers.errors import InputError
from solvers.model.constraint import Condition, Intension
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.globals import NoOverlap, Sum
from solvers.model.problem import Objective, Problem
from solvers.native import searcher, solve
from solvers.native.optimisation.around import Surroundings
from solvers.native.optimisation.cores import Cores
from solvers.native.optimisation.probing import Leading
from solvers.native.optimisation.terms import terms_of
from solvers.outcome import Budget, Status
from solvers.posting import build
from tests.optimisation.test_levers import NONE

ROOT = Path(__file__).parents[2]
SHORT = Budget(checks=3_000_000)


def problem_of(spans, constraints, objective):
    domains = [Domain.between(*span) for span in spans]
    return Problem([f"x{i}" for i in range(len(spans))], domains, constraints, objective)


def knapsack(path, items=70):
    """Writes it, and returns its optimum by dynamic programming."""
    rng = random.Random(1)
    weights, profits = ([rng.randint(10, 99) for _ in range(items)] for _ in range(2))
    best = [0] * (sum(weights) // 2 + 1)
    for weight, profit in zip(weights, profits, strict=True):
        best[weight:] = map(max, best[weight:], (earlier + profit for earlier in best[:]))
    lists = [
        f"<list>x[]</list><coeffs>{' '.join(map(str, row))}</coeffs>" for row in (weights, profits)
    ]
    path.write_text(
        f"""<instance format="XCSP3" type="COP">
        <variables><array id="x" size="[{items}]">0 1</array></variables>
        <constraints><sum>{lists[0]}<condition>(le,{len(best) - 1})</condition></sum></constraints>
        <objectives><maximize type="sum">{lists[1]}</maximize></objectives></instance>"""
    )
    return best[-1]


def only(**options):
    return configure(options=NONE | options | {"head_start": 0})


def test_the_relaxation_proves_a_knapsack_that_search_alone_cannot(tmp_path):
    optimum, lines = knapsack(path := tmp_path / "k.xml"), []
    result = solve_file(path, only(relaxation=True), check_limit=20_000_000, on_line=lines.append)
    assert (result.outcome.status, result.outcome.objective) == (Status.OPTIMUM, optimum)
    duals = [int(line.split()[-1]) for line in lines if line.startswith("d DUAL BOUND")]
    assert len(duals) > 1 and duals == sorted(set(duals), reverse=True) and duals[-1] == optimum
    assert result.summary()["dual_bound"] == optimum
    alone = solve_file(path, configure(options=NONE), check_limit=result.outcome.checks)
    assert alone.outcome.status == Status.SAT


def test_runs_store_their_dual_bounds(tmp_path):
    optimum = knapsack(path := tmp_path / "k.xml", 22)
    keys = {"instances": [str(path)], "entrants": ["default"], "seeds": [0, 1]}
    run_experiment(
        Experiment.model_validate(keys | {"limits": {"cpu_s": 10}}), tmp_path / "r", quiet=True
    )
    duals = load(tmp_path / "r").dual_bounds()
    assert list(duals["objective"]).count(optimum) == 2 and duals["objective"].max() > optimum


def cover(count, weight=lambda clique: 1):
    """Vertex cover of cliques of four, each of which needs three."""
    cliques = [[Var(4 * c + i) for i in range(4)] for c in range(count)]
    edges = [Intension(Call("or", pair)) for c in cliques for pair in itertools.combinations(c, 2)]
    costs = tuple(Call("mul", (Var(n), weight(n // 4))) for n in range(4 * count))
    return problem_of([(0, 1)] * 4 * count, edges, Objective(True, "sum", costs))


def test_cores_prove_a_cover_of_many_cliques():
    outcome = solve(cover(40), only(cores=True), budget=Budget(checks=10_000_000))
    assert (outcome.status, outcome.objective) == (Status.OPTIMUM, 120)
    alone = solve(cover(40), configure(options=NONE), budget=Budget(checks=outcome.checks))
    assert alone.status == Status.SAT


def test_a_limit_within_a_levers_turn_loses_no_dual_bound(monkeypatch):
    proved, step = [], Cores.step

    def watched(lever):
        step(lever)
        proved.append(lever.goal.least())

    monkeypatch.setattr(Cores, "step", watched)
    monkeypatch.setattr(Cores, "LEAST", 10**6)
    outcome = solve(cover(40), only(cores=True, cutoff=1), budget=Budget(checks=100_000))
    assert outcome.stopped_by == "checks" and outcome.dual_bounds[-1][1] == proved[-1] > 0


def test_cores_keep_no_search_that_they_have_replaced(monkeypatch):
    held, with_sums = [], Cores._with_sums

    def watched(lever, old):
        states = (one for one in gc.get_objects(0) if type(one) is State)
        held.append(sum(state.network is old.network for state in states))
        return with_sums(lever, old)

    monkeypatch.setattr(Cores, "_with_sums", watched)
    monkeypatch.setattr(Cores, "LEAST", 10**6)
    monkeypatch.setattr("solvers.native.optimisation.cores.FAILS", 10)
    problem = cover(24, lambda clique: 3 ** (clique % 3))
    solve(problem, only(cores=True, cutoff=1), budget=Budget(checks=1_000_000))
    assert len(held) > 2 and set(held) == {1}


def test_terms_follow_the_sums_that_define_the_objective():
    xs = list(map(Var, range(6)))
    total = Sum(tuple(xs[1:5]), (3, -2, 1, 1), Condition("eq", xs[0]))
    objective = Objective(
        False, "sum", (Call("mul", (xs[0], 2)), Call("mul", (xs[5], -4)), xs[1], 7)
    )
    network = build(
        problem_of([(-900, 900)] + [(0, 99)] * 5, [total], objective), Queue(Meter(int))
    )
    assert network.start()
    assert terms_of(network) == ({1: -7, 2: 4, 3: -2, 4: -2, 5: 4}, -7)


def test_a_window_keeps_the_order_of_the_other_tasks_and_not_their_starts(monkeypatch):
    rng = random.Random(0)
    lengths, starts = [rng.randint(1, 9) for _ in range(30)], tuple(map(Var, range(30)))
    machine = NoOverlap(tuple((x,) for x in starts), tuple((n,) for n in lengths))
    objective = Objective(True, "sum", starts)
    shifts, search = [], Surroundings._search

    def watched(lever, searcher, arm, sideways):
        before = list(searcher.search.solution)[:30]
        search(lever, searcher, arm, sideways)
        after = list(searcher.search.solution)[:30]
        pairs = itertools.combinations(range(30), 2)
        kept = sum((before[a] < before[b]) == (after[a] < after[b]) for a, b in pairs)
        shifts.append((sum(map(int.__ne__, before, after)), kept))

    monkeypatch.setattr(Surroundings, "_search", watched)
    problem = problem_of([(0, 300)] * 30, [machine], objective)
    solve(problem, only(neighbourhood=20, around="window"), budget=SHORT)
    assert any(moved >= 15 and kept >= 380 for moved, kept in shifts)  # of 435 pairs


def test_bounds_do_not_creep_through_the_order_that_a_window_keeps(monkeypatch):
    rng, starts = random.Random(0), tuple(map(Var, range(12)))
    machine = NoOverlap(tuple((x,) for x in starts), tuple((rng.randint(1, 9),) for _ in starts))
    pairs = itertools.permutations(starts, 2)
    costs = tuple(Call("mul", (Call("lt", pair), rng.randint(0, 9))) for pair in pairs)
    problem = problem_of([(0, 10**9)] * 12, [machine], Objective(True, "sum", costs))
    spent, search = [], Surroundings._search

    def watched(lever, *arguments):
        began = lever.goal.meter.checks
        try:
            search(lever, *arguments)
        finally:
            spent.append(lever.goal.meter.checks - began)

    monkeypatch.setattr(Surroundings, "_search", watched)
    configuration = only(neighbourhood=5, around="window", cutoff=1)
    solve(problem, configuration, budget=SHORT)
    assert len(spent) > 10 and max(spent) < 1_000_000


def test_the_walk_takes_equal_solutions(monkeypatch):
    rng = random.Random(0)
    edges = [tuple(map(Var, rng.sample(range(60), 2))) for _ in range(200)]
    cut = Objective(False, "sum", tuple(Call("ne", edge) for edge in edges))
    visited, search = {}, Surroundings._search

    def watched(lever, searcher, arm, sideways):
        search(lever, searcher, arm, sideways)
        visited.setdefault(searcher.improver.cost, set()).add(tuple(searcher.search.solution))

    monkeypatch.setattr(Surroundings, "_search", watched)
    solve(problem_of([(0, 1)] * 60, [], cut), only(neighbourhood=20), budget=SHORT)
    assert max(map(len, visited.values())) > 2


MINE = """
from solvers.neighbourhoods import Neighbourhood

class Sizes(Neighbourhood):
    def __init__(self, around, random, log=""):
        super().__init__(around, random)
        self.log = log
    def free(self, size):
        with open(self.log, "a") as log:
            print(size, file=log)
        return self.random.sample(self.around.pool, size)

class Faulty(Neighbourhood):
    def free(self, size):
        return [1 // 0]

class Beyond(Neighbourhood):
    def free(self, size):
        return [10**7]
"""


def test_a_users_neighbourhood_is_searched_with_sizes_that_adapt(tmp_path):
    knapsack(path := tmp_path / "k.xml")
    (tmp_path / "mine.py").write_text(MINE)
    example = f"{ROOT}/examples/worst_first.py:WorstFirst"
    around = f"uniform({tmp_path}/mine.py:Sizes(log='{tmp_path}/log'),{example})"
    configuration = only(neighbourhood=30, around=around)
    solve_file(path, configuration, check_limit=500_000)
    steps = [b - a for a, b in itertools.pairwise(map(int, (tmp_path / "log").read_text().split()))]
    assert min(steps) < 0 < max(steps) and not configuration.interpreted


@pytest.mark.parametrize(
    ("around", "cause"),
    [
        ("mine.py:Faulty", "mine.py, line 15: ZeroDivisionError"),
        ("mine.py:Beyond", "no variable has the id 10000000"),
        ("grahp", "graph"),
        ("rand+max", "cannot have a value order"),
        ("ucb1", "needs arms"),
    ],
)
def test_a_bad_neighbourhood_is_named(around, cause, tmp_path, monkeypatch):
    knapsack(path := tmp_path / "k.xml")
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        solve_file(path, only(neighbourhood=30, around=around), check_limit=500_000)


def test_an_easy_instance_does_not_load_the_linear_solver(tmp_path):
    knapsack(tmp_path / "k.xml", 12)
    code = (
        "import sys, harness.solve as s; s.solve(sys.argv[1]); sys.exit('highspy' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, tmp_path / "k.xml"], cwd=ROOT).returncode == 0
    )


def test_costly_clauses_do_not_keep_the_levers_waiting(tmp_path, monkeypatch):
    knapsack(path := tmp_path / "k.xml")
    monkeypatch.setattr(searcher, "COSTLY", 0)
    configuration = configure("vsids", options=NONE | {"probing": True, "cutoff": 10**6})
    assert solve_file(path, configuration, check_limit=300_000).outcome.restarts > 0


def pigeons(tmp_path, domain, more, goal):
    """Twelve pigeons that may use the holes up to z + 2: proving z < 9 wrong takes for ever."""
    apart = "".join(
        f"<intension>ne(x[{i}],x[{j}])</intension>" for i in range(12) for j in range(i)
    )
    holes = "".join(f"<intension>le(x[{i}],add(z,2))</intension>" for i in range(12))
    (tmp_path / "p.xml").write_text(
        f"""<instance format="XCSP3" type="COP"><variables><var id="z">{domain}</var>
        <array id="x" size="[12]">0..11</array></variables>
        <constraints>{apart}{holes}{more}</constraints>
        <objectives><minimize type="sum">{goal}</minimize></objectives></instance>"""
    )
    return read(tmp_path / "p.xml")


@pytest.mark.parametrize(("rounds", "found"), [(6, True), (10**9, False)])
def test_without_a_solution_terms_try_their_worse_bounds(rounds, found, monkeypatch, tmp_path):
    monkeypatch.setattr("solvers.native.optimisation.optimiser.STUCK", rounds)
    problem = pigeons(tmp_path, "7..9", "", "<list>z x[0]</list><coeffs>2 1</coeffs>")
    options = {"greedy": 1, "probing": False, "cores": False, "relaxation": False}
    outcome = solve(problem, configure("dom+min", options=options), budget=Budget(nodes=3000))
    assert (outcome.objective is not None) == found


def test_a_leading_term_is_probed_past_a_value_that_is_refuted(monkeypatch, tmp_path):
    aims, probe = [], Leading.probe

    def noted(lever, x, low, high, fails):
        aims.append(low)
        return probe(lever, x, low, high, fails)

    monkeypatch.setattr(Leading, "probe", noted)
    monkeypatch.setattr(Leading, "share", lambda lever: 1000)
    monkeypatch.setattr(searcher, "STREAK", 0)  # or the first round alone takes z to its optimum
    odd = "".join(f"<intension>imp(eq(z,39),{op}(x[0],x[1]))</intension>" for op in ("lt", "gt"))
    goal = "<list>z x[0] x[1]</list><coeffs>1000 1 1</coeffs>"
    options = {"greedy": 0, "leap": 0, "cutoff": 1, "head_start": 0, "neighbourhood": 0}
    options |= {"cores": False, "relaxation": False}
    configuration = configure("dom+max", options=options)
    solve(pigeons(tmp_path, "7..40", odd, goal), configuration, budget=Budget(nodes=1500))
    assert aims.count(39) == 1 and min(aims) < 20


@pytest.mark.slow
@pytest.mark.parametrize(("offset", "near"), [(0, False), (10_000, True)])
def test_the_benchmark_of_scale_accepts_only_a_small_proved_gap(offset, near, tmp_path):
    pigeons(tmp_path, "7..9", "", f"<list>add(z,{offset})</list>")
    assert scale.run([tmp_path / "p.xml"], 1).notna().all(axis=None) == near
