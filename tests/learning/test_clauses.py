"""Learnt clauses against all solutions, on domains of every kind."""

import random
from itertools import product

import numpy as np
import pytest

from benchmarks.learnt_clauses import checked_clauses, solutions_of
from solvers.configuration import configure
from solvers.model.constraint import Condition, Extension, Intension, Table
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.globals import AllDifferent, Sum
from solvers.model.problem import Objective, Problem
from solvers.native import solve
from solvers.outcome import Budget
from tests.fuzzing import fresh_seeds
from tests.random_options import HEURISTICS, MIXED, any_options

ENDS = {"small": 11, "wide": 150, "huge": 66_000}


def tight_problem(rng, kind, objective=None):
    """Each variable has a few values far apart, which a guard leaves it only during the search.
    So brute force is short, while the domains keep their kind."""
    size = rng.randint(5, 7)
    xs, guard = list(map(Var, range(size))), Var(size)
    pool = sorted(rng.sample(range(ENDS[kind] - 1), 4))
    pool = sorted({*pool, *(value + 1 for value in pool)})
    constraints = []
    for x in xs:
        for side in (0, 1):
            within = Call("in", (x, *rng.sample(pool, 4)))
            constraints.append(Intension(Call("or", (Call("eq", (guard, side)), within))))
    for _ in range(rng.randint(5, 9)):
        a, b, c, d = rng.sample(xs, 4)
        op, shift = rng.choice(["lt", "le", "ne", "eq"]), rng.randint(-1, 1)
        rows = np.array([rng.choices(pool, k=3) for _ in range(250)])
        terms = Sum((a, b, c), (1, rng.choice([1, 2]), -1), Condition("ge", rng.choice(pool)))
        constraints.append(
            rng.choice(
                [
                    Intension(
                        Call("or", (Call(op, (a, Call("add", (b, shift)))), Call("lt", (c, d))))
                    ),
                    Intension(Call("ne", (a, Call("add", (b, shift))))),
                    Intension(Call("imp", (Call("ge", (a, rng.choice(pool))), Call(op, (b, c))))),
                    AllDifferent((a, b, c, d), ()),
                    Extension((a, b, c), Table(np.unique(rows, axis=0), kind == "small")),
                    terms,
                ]
            )
        )
    domains = [Domain.between(0, ENDS[kind])] * size + [Domain.between(0, 1)]
    return Problem([f"x{i}" for i in range(size + 1)], domains, constraints, objective)


def check(seed, kind):
    rng = random.Random(f"{kind} {seed}")
    minimize = rng.random() < 0.5
    objective = Objective(minimize, "sum", (Var(0), Var(1), Call("neg", (Var(2),))))
    problem = tight_problem(rng, kind, rng.choice([None, objective]))
    text = rng.choice(rng.choice([["vsids"], MIXED, HEURISTICS[:10]]))
    options = any_options(rng) | {"clauses": text not in MIXED, "learning": "shared", "split": 8}
    options |= {"propagation": "gac", "congruences": False}
    setting = configure(text, inherited=options)
    known = solutions_of(problem, configure("dom", "plain", {"split": 8}), Budget(), every=True)
    assert solve(problem, setting, all_solutions=True).solutions == len(known)
    if known and problem.objective:
        best = (min if minimize else max)(cost for _, cost in known)
        assert solve(problem, setting, seed=seed).objective == best
    sample = rng.sample(known, min(len(known), 20))
    counting = [(indices, None) for indices, _ in sample]
    return checked_clauses(problem, setting, counting, Budget(), every=True) + checked_clauses(
        problem, setting, sample, Budget()
    )


@pytest.mark.parametrize("kind", ENDS)
def test_no_clause_excludes_a_solution(kind):
    assert sum(check(seed, kind) for seed in range(10 if kind == "huge" else 60)) > 30
    further = [check(seed, kind) for seed in fresh_seeds(1 / len(ENDS))]
    print(f"{len(further)} further models, {sum(further)} clauses")


def test_changing_between_the_two_kinds_of_round_keeps_the_optimum():
    """Knapsacks, where a sum keeps fixing variables at the root while the long clauses sleep."""
    xs, picks = tuple(map(Var, range(14))), np.array(list(product((0, 1), repeat=14)))
    setting = configure(MIXED[0], options={"cutoff": 1, "greedy": 0, "neighbourhood": 0})
    for seed in range(150):
        rng = random.Random(seed)
        rows = [tuple(rng.randint(1, 30) for _ in xs) for _ in range(4)]
        costs = [int(1.5 ** rng.uniform(0, 14)) for _ in xs]
        minimize, halves = seed % 2 == 0, [sum(row) // 2 for row in rows]
        limits = [Condition("ge" if minimize else "le", half) for half in halves]
        constraints = list(map(Sum, [xs] * 4, rows, limits))
        objective = Objective(minimize, "sum", tuple(Call("mul", (x, costs[x.index])) for x in xs))
        problem = Problem(list(map(str, xs)), [Domain.between(0, 1)] * 14, constraints, objective)
        loads = picks @ np.array(rows).T
        totals = picks[(loads >= halves if minimize else loads <= halves).all(axis=1)] @ costs
        outcome = solve(problem, setting, seed=seed)
        assert outcome.objective == (totals.min() if minimize else totals.max())
