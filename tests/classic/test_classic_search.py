import random
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from harness.xcsp import read
from solvers.configuration import configure
from solvers.model.constraint import Condition, Extension, Group, Intension, Table
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Param, Var
from solvers.model.globals import AllDifferent
from solvers.model.problem import Objective
from solvers.native import Prepared, solve
from solvers.outcome import Budget, Status
from tests.classic.reference import ORDERS, VALUE_ORDERS, Instance, Search
from tests.engine_tools import problem_of
from tests.random_models import FORMS, brute_force, random_model

SETTINGS = [
    {"branching": branching, "propagation": propagation, "backjumping": backjumping}
    for branching, propagation, backjumping in product(
        ["d-way", "2-way"], ["ac3", "fc"], [True, False]
    )
]


def figures(run):
    return run.checks, run.nodes, run.fails, run.solution


def assert_as_reference(instance, order, value, settings):
    outcome = solve(instance.problem(), configure(f"{order}+{value}", "classic", settings))
    expected = Search(instance, lambda _: (order, value), **settings)
    assert figures(outcome) == figures(expected), settings
    return expected


@pytest.mark.parametrize("value", VALUE_ORDERS)
@pytest.mark.parametrize("order", ORDERS)
def test_checks_nodes_and_fails_are_those_of_the_textbook_search(order, value):
    fails = 0
    for number, settings in enumerate([SETTINGS[0], *SETTINGS]):
        instance = Instance.random(f"{order} {value} {number}")
        fails += assert_as_reference(instance, order, value, settings).fails
    assert fails > 0


@pytest.mark.parametrize("settings", SETTINGS[::2])
def test_domains_of_several_words_are_counted_as_the_textbook_does(settings):
    for order, value in [("mxc", "mnc"), ("mfd", "freq"), ("ens", "mpc")]:
        instance = Instance.random(order, count=6, edges=12, tightness=0.35, wide=2)
        assert assert_as_reference(instance, order, value, settings).nodes > 0


@pytest.mark.parametrize("settings", SETTINGS[::2])
def test_backjumping_skips_the_nodes_that_the_textbook_skips(settings):
    saved = 0
    for seed in range(6):
        loose, tight = Instance.random(seed, 7, 3, 5, 0.2), Instance.random(seed, 8, 5, 36, 0.3)
        grafted = [(tuple(x + 6 for x in scope), bad) for scope, bad in tight.constraints]
        kept = [(scope, bad) for scope, bad in loose.constraints if 6 not in scope]
        instance = Instance(loose.domains[:6] + tight.domains, kept + grafted)
        jumping = assert_as_reference(instance, "mrv", "min", settings)
        plain = configure("mrv", "classic", settings | {"backjumping": False})
        saved += solve(instance.problem(), plain).nodes - jumping.nodes
    assert saved > 0


@pytest.mark.parametrize("seed", range(12))
def test_backjumping_never_changes_a_count_or_an_optimum(seed):
    rng = random.Random(seed)
    problem = Instance.random(seed, 9, 3, 17, 0.3, arities=(2, 2, 3)).problem()
    best = replace(problem, objective=Objective(seed % 2 == 0, "sum", (Var(0), Var(4), Var(8))))
    expected = solve(problem, configure("dom", "plain"), all_solutions=True).solutions
    optimum = solve(best, configure("dom", "plain")).objective
    for branching, propagation in product(["d-way", "2-way"], ["ac3", "fc", "gac"]):
        options = {"branching": branching, "propagation": propagation, "backjumping": True}
        options["split"] = rng.choice([2, 100])
        configuration = configure("rand+rand", "classic", options)
        assert solve(problem, configuration, seed=seed, all_solutions=True).solutions == expected
        configuration = configure("rand+rand", "tuned", options | {"cutoff": 1})
        assert solve(best, configuration, seed=seed).objective == optimum


@pytest.mark.parametrize("form", FORMS)
def test_the_classic_search_finds_all_solutions_of_every_form(form, tmp_path):
    rng = random.Random(form)
    for _ in range(4):
        (tmp_path / "model.xml").write_text(random_model(rng, form))
        problem, found = read(tmp_path / "model.xml"), []
        text = f"{rng.choice(ORDERS)}+{rng.choice(VALUE_ORDERS)}"
        configuration = configure(text, "classic", rng.choice(SETTINGS[::2]))
        keep = found.append
        solve(problem, configuration, all_solutions=True, on_solution=lambda v, _, f=keep: f(v))
        assert sorted(map(tuple, found)) == brute_force(problem)


def test_a_binary_constraint_costs_the_same_checks_however_it_is_written():
    domains, scopes = [Domain.between(0, 3)] * 5, list(combinations(range(5), 2))
    equal = Table(np.array([[v, v] for v in range(4)]), False)
    differ = Intension(Call("ne", (Param(0), Param(1))))
    spellings = [
        [Extension((Var(x), Var(y)), equal) for x, y in scopes],
        [Intension(Condition("ne", Var(y)).on(Var(x))) for x, y in scopes],
        [AllDifferent((Var(x), Var(y))) for x, y in scopes],
        [Group(differ, np.array(scopes), (True, True))],
    ]
    same = {(v, v) for v in range(4)}
    instance = Instance([list(range(4))] * 5, [(scope, same) for scope in scopes])
    expected = Search(instance, lambda _: ("rho", "mnc"))
    for constraints in spellings:
        outcome = solve(problem_of(domains, *constraints), configure("rho+mnc", "classic"))
        assert figures(outcome) == figures(expected)


@pytest.mark.parametrize("order", ORDERS)
def test_an_order_makes_the_same_tree_under_a_profile_that_propagates_otherwise(order):
    for value in ["min", "mnc", "mpc"]:
        instance = Instance.random(f"{order}{value}")
        outcome = solve(instance.problem(), configure(f"{order}+{value}", "plain"))
        expected = Search(instance, lambda _, v=value: (order, v), "2-way", backjumping=False)
        assert figures(outcome)[1:] == figures(expected)[1:]


@pytest.mark.parametrize("text", ["kappa+mnc", "fbz+freq", "mxc+mpc"])
def test_huge_domains_and_large_constraints_are_estimated_not_enumerated(text):
    terms = tuple(map(Var, range(30)))
    below = Intension(Call("lt", (Var(1), Var(0))))
    problem = problem_of([Domain.between(0, 10**9)] * 30, AllDifferent(terms), below)
    outcome = solve(problem, configure(text, "classic"))
    assert all(constraint.holds(outcome.solution) for constraint in problem.constraints)


def test_runs_on_a_prepared_problem_search_as_they_would_alone():
    problem = Instance.random(3, arities=(2, 2, 3)).problem()
    prepared = Prepared(problem)
    stopped = solve(prepared, configure("rho", "classic"), budget=Budget(checks=5))
    assert (stopped.status, stopped.stopped_by, stopped.reused_s) == (Status.UNKNOWN, "checks", 0)
    for text, profile in product(["rho+mnc", "mfd+freq", "dom/wdeg"], ["classic", "tuned"]):
        configuration = configure(text, profile)
        assert figures(solve(prepared, configuration)) == figures(solve(problem, configuration))
    assert solve(prepared, configure("rho", "classic")).reused_s > 0
