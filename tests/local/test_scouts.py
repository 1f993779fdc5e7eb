"""Weighted violation search and greedy schedules, and their place beside the tree search."""

import random
from contextlib import suppress
from dataclasses import replace
from itertools import product

import pytest

from harness.xcsp import read
from solvers.configuration import configure
from solvers.engine.meter import Meter
from solvers.engine.state import State
from solvers.errors import UnsupportedError
from solvers.local.profile import Profile
from solvers.local.violation.graph import Graph
from solvers.local.violation.problem import Setup
from solvers.model.constraint import Condition, Intension, satisfied
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.globals import AllDifferent, Cumulative, NoOverlap, Sum
from solvers.model.problem import Objective
from solvers.native import solve
from solvers.native.scouts.judge import Judge
from solvers.native.searcher import SettledError
from solvers.outcome import Budget, Status
from solvers.search.branchers import TwoWay
from solvers.search.tree import Search
from tests.engine_tools import network_of, problem_of
from tests.random_models import brute_force, random_case

TRANSLATED = [
    *("intension", "extension", "unary_extension", "all_different", "all_equal", "ordered", "lex"),
    *("weighted_sum", "count", "n_values", "cardinality", "extremum", "element", "element_matrix"),
    *("channel", "bin_packing", "group"),
]


def local_search_on(problem):
    """With the domains as declared, so that propagation hides no fault of the graph."""
    variables = network_of(problem_of(problem.domains)).variables[: len(problem.domains)]
    setup = Setup(problem, variables, Graph(Meter(lambda: None)), seed=1)
    list(setup.steps)
    return setup.search, [x.id for x in setup.searched]


@pytest.mark.parametrize("form", TRANSLATED)
def test_the_graph_has_the_solutions_and_costs_that_brute_force_finds(form, tmp_path):
    compared = 0
    for number in range(8):
        rng = random.Random(f"{form} {number}")
        (tmp_path / "model.xml").write_text(random_case(rng, form).text)
        problem = read(tmp_path / "model.xml")
        with suppress(UnsupportedError):
            search, searched = local_search_on(problem)
            sign = -1 if problem.objective and not problem.objective.minimize else 1
            expected = {}
            for s in brute_force(problem):
                with suppress(ZeroDivisionError):
                    cost = problem.objective and sign * problem.objective.value(s)
                    expected[tuple(s[i] for i in searched)] = cost
            graph, found = search.graph, {}
            for values in product(*(problem.domains[i] for i in searched)):
                for node, value in zip(search.variables, values, strict=True):
                    if node.value != value:
                        graph.change(node, search.aim.drawn(node))
                        graph.undo()
                        graph.change(node, value)
                        graph.keep()
                if graph.violations == 0:
                    found[values] = search.objective and search.objective.value
            assert found == expected, number
            search.start([0] * len(searched), 3, 10.0, 10.0)
            search.run(graph.work + 2000)
            assert search.solutions == 0 or tuple(search.solution) in expected
            compared += 1
    assert compared


def test_definitions_in_a_circle_leave_one_variable_to_search():
    x, y, z = map(Var, range(3))
    steps = [(y, Call("add", (x, 1))), (z, Call("mul", (y, 2))), (x, Call("sub", (z, 7)))]
    equations = [Intension(Call("eq", step)) for step in steps]
    search, searched = local_search_on(problem_of([Domain.between(0, 20)] * 3, *equations))
    assert not search.run(100_000)
    assert (searched, list(search.solution)) == ([1], [6])


def magic_square(side):
    cells = [Var(i) for i in range(side * side)]
    lines = [cells[i::side] for i in range(side)] + [cells[i * side :][:side] for i in range(side)]
    total = Condition("eq", side * (side * side + 1) // 2)
    sums = [Sum(tuple(line), (1,) * side, total) for line in lines]
    domains = [Domain.between(1, side * side)] * len(cells)
    return problem_of(domains, AllDifferent(tuple(cells)), *sums)


def test_local_search_finds_what_a_poor_tree_search_does_not_and_repeats_itself():
    problem, budget = magic_square(7), Budget(checks=10_000_000)

    def run(after):
        options = {"restarts": "geometric", "cutoff": 1, "scout_after": after}
        outcome = solve(problem, configure("dom", "plain", options), budget=budget)
        return outcome.status, outcome.solution, outcome.checks

    status, solution, checks = run(3_000_000)
    assert status == Status.SAT
    assert all(satisfied(constraint, solution) for constraint in problem.constraints)
    assert run(3_000_000) == (status, solution, checks)
    assert run(0)[0] == Status.UNKNOWN


def test_an_easy_instance_is_searched_as_if_there_were_no_scouts():
    alone, beside = (
        solve(magic_square(5), configure(options=options)) for options in ({"scout_after": 0}, {})
    )
    assert alone.restarts > 0
    assert (beside.checks, beside.solution) == (alone.checks, alone.solution)


def test_only_what_the_engine_confirms_is_recorded():
    network = network_of(magic_square(3))
    assert network.start()
    state, cells, recorded = State(network, [], 0, False), network.variables[:9], []
    search = Search(state, TwoWay(state), None, 0)
    judge = Judge(search, lambda: recorded.append(list(search.solution)[:9]))
    domains = [x.values() for x in cells]
    for wrong in ([1, 2, 3, 4, 5, 6, 7, 8, 9], [5] * 9, [2, 7, 6, 9, 5, 1, 4, 3, 10]):
        assert not judge.confirm(zip(cells, wrong, strict=True))
        assert (recorded, [x.values() for x in cells]) == ([], domains)
    with pytest.raises(SettledError):
        judge.confirm(zip(cells, [2, 7, 6, 9, 5], strict=False))
    assert recorded == [[2, 7, 6, 9, 5, 1, 4, 3, 8]]


def test_a_profile_finds_the_first_time_that_a_table_of_loads_does():
    for seed in range(20):
        rng = random.Random(seed)
        profile, loads = Profile(5, 0, rng.choice([30, 400]), 30), [0] * 500
        for _ in range(30):
            start, length, height = rng.randrange(31), rng.randint(1, 9), rng.randint(1, 5)
            time = next(t for t in range(start, 500) if max(loads[t : t + length]) + height <= 5)
            assert profile.earliest(start, length, height) == time
            profile.add(time, length, height)
            loads[time : time + length] = [load + height for load in loads[time : time + length]]


def test_many_tasks_get_a_tight_schedule_before_the_first_round():
    rng, count = random.Random(0), 400
    starts = tuple(map(Var, range(count)))
    lengths, heights = ([rng.randint(1, most) for _ in starts] for most in (50, 4))
    ends = [Call("add", pair) for pair in zip(starts, lengths, strict=True)]
    constraints = [
        Cumulative(starts, tuple(lengths), tuple(heights), Condition("le", 10)),
        NoOverlap(tuple((x,) for x in starts[:30]), tuple((n,) for n in lengths[:30])),
        *(Intension(Call("le", (ends[i], starts[i - 7]))) for i in range(7, count, 3)),
    ]
    problem = problem_of([Domain.between(0, 100_000)] * count, *constraints)
    problem = replace(problem, objective=Objective(True, "maximum", tuple(ends)))
    outcome = solve(problem, configure(), budget=Budget(nodes=3))
    assert all(satisfied(constraint, outcome.solution) for constraint in constraints)
    energy = sum(length * height for length, height in zip(lengths, heights, strict=True))
    assert outcome.objective <= 1.2 * energy / 10


def test_a_schedule_that_fails_leaves_long_lists_lazy():
    count = 1200  # their schedules along each axis put boxes on top of one another
    origins = tuple((Var(i), Var(count + i)) for i in range(count))
    problem = problem_of(
        [Domain.between(0, 140)] * 2 * count, NoOverlap(origins, ((2, 2),) * count)
    )
    alone, scouted = (solve(problem, configure(options={"scout_after": n})) for n in (0, 10**7))
    assert scouted.status == Status.SAT and alone.checks < scouted.checks < 5 * alone.checks
