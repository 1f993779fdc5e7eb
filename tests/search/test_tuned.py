"""What the `tuned` profile adds to the textbook search."""

import itertools
import random

import pytest

from solvers.configuration import configure
from solvers.model.constraint import Condition
from solvers.model.expressions import Call, Var
from solvers.model.globals import AllDifferent, Circuit, Cumulative, Element, NoOverlap
from solvers.model.problem import Objective
from solvers.native import solve
from solvers.outcome import Budget, Status


def variables(count, start=0):
    return tuple(map(Var, range(start, start + count)))


def queens(make, n):
    rows = [tuple(Call("add", (Var(i), k * i)) for i in range(n)) for k in (0, 1, -1)]
    return make.problem([(0, n - 1)] * n, map(AllDifferent, rows))


def tour(make, n, seed):
    rng = random.Random(seed)
    costs = [tuple(rng.randrange(1, 100) for _ in range(n)) for _ in range(n)]
    legs = [Element(costs[i], Var(i), Condition("eq", Var(n + i)), 0) for i in range(n)]
    rules = [Circuit(variables(n), size=n), *legs]
    objective = Objective(True, "sum", variables(n, n))
    return make.problem([(0, n - 1)] * n + [(1, 99)] * n, rules, objective), costs


@pytest.mark.parametrize("propagation", ["gac", "ac3", "fc"])
def test_resting_propagators_save_checks_and_change_no_count(propagation, make):
    lengths = (1, 2, 1, 2, 1)
    machine = NoOverlap(tuple((x,) for x in variables(5)), tuple((p,) for p in lengths))
    resource = Cumulative(variables(5), lengths, (1, 1, 1, 1, 1), Condition("le", 2))
    cases = [
        (queens(make, 9), 352),
        (make.problem([(0, 6)] * 7, [Circuit(variables(7), size=7)]), 720),
    ]
    for rule, last in (machine, 6), (resource, 3):
        problem = make.problem([(0, last)] * 5, [rule])
        cases.append((problem, len(make.solutions(problem))))
    for problem, count in cases:
        full, resting = (
            solve(problem, configure("dom", "plain", options), all_solutions=True)
            for options in ({"propagation": propagation, "patience": n} for n in (0, 9))
        )
        assert full.solutions == resting.solutions == count
        assert resting.checks < full.checks


def test_edge_finding_never_rests_where_nothing_else_keeps_tasks_apart(make):
    machine = NoOverlap(tuple((x,) for x in variables(120)), ((2,),) * 120)
    outcome = solve(
        make.problem([(0, 9999)] * 120, [machine]), configure("dom+rand", options={"patience": 1})
    )
    assert machine.holds(outcome.solution)


@pytest.mark.parametrize("seed", range(10))
def test_neighbourhoods_keep_the_proof_of_the_shortest_tour(seed, make):
    problem, costs = tour(make, 8, seed)
    shortest = min(
        sum(costs[a][b] for a, b in itertools.pairwise((0, *order, 0)))
        for order in itertools.permutations(range(1, 8))
    )
    options = {"cutoff": 1, "neighbourhood": 1 + seed % 3, "leap": seed % 2}
    outcome = solve(problem, configure(options=options), seed=seed)
    assert (outcome.status, outcome.objective) == (Status.OPTIMUM, shortest)


def test_neighbourhoods_improve_a_loosely_connected_problem_sooner(make):
    rng = random.Random(0)
    edges = [tuple(map(Var, rng.sample(range(300), 2))) for _ in range(700)]
    cut = Objective(False, "sum", tuple(Call("ne", edge) for edge in edges))
    problem, budget = make.problem([(0, 1)] * 300, [], cut), Budget(checks=2_000_000)
    around, without = (
        solve(problem, configure(options={"neighbourhood": fails}), budget=budget).objective
        for fails in (50, 0)
    )
    assert around > without
