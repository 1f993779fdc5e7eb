import random

import numpy as np
import pytest

from solvers.configuration import configure
from solvers.errors import UnsupportedError
from solvers.model.constraint import Condition, Group, Intension
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Param, Var
from solvers.model.globals import Extremum, Sum
from solvers.native import solve
from solvers.posting.expressions import normal
from solvers.posting.translation import recipes
from tests.engine_tools import assert_sound, brute_force, network_of, problem_of

NUMBERS = {"neg": 1, "abs": 1, "sqr": 1, "sub": 2, "div": 2, "mod": 2, "dist": 2}
NUMBERS |= dict.fromkeys(["add", "mul", "min", "max"], 0)
TESTS = {"lt": 2, "le": 2, "gt": 2, "ge": 2, "eq": 0, "ne": 0, "in": 0, "notin": 0}
LOGIC = {"not": 1, "imp": 2, "and": 0, "or": 0, "xor": 0, "iff": 0}
ROUNDS = 150


def number(rng, leaves, depth):
    roll = rng.random()
    if depth == 0 or roll < 0.3:
        return rng.choice(leaves) if rng.random() < 0.75 else rng.randint(-3, 4)
    if roll < 0.38:
        return truth(rng, leaves, depth - 1)
    if roll < 0.44:
        return Call("if", (truth(rng, leaves, depth - 1), *numbers(rng, leaves, depth, 2)))
    if roll < 0.48:
        return Call("pow", tuple(numbers(rng, leaves, 1, 2)))
    op = rng.choice(list(NUMBERS))
    return Call(op, numbers(rng, leaves, depth, NUMBERS[op]))


def numbers(rng, leaves, depth, count):
    return tuple(number(rng, leaves, depth - 1) for _ in range(count or rng.choice([2, 2, 3])))


def truth(rng, leaves, depth):
    if depth == 0 or rng.random() < 0.5:
        op = rng.choice(list(TESTS))
        return Call(op, numbers(rng, leaves, depth + 1, TESTS[op]))
    if rng.random() < 0.1:
        return number(rng, leaves, depth)
    op = rng.choice(list(LOGIC))
    count = LOGIC[op] or rng.choice([2, 2, 3])
    return Call(op, tuple(truth(rng, leaves, depth - 1) for _ in range(count)))


def few_values(rng):
    return [0, 1] if rng.random() < 0.2 else rng.sample(range(-4, 6), rng.randint(1, 4))


def domains(rng, count, size):
    """Domains of the given kind, and a few values in each."""
    within = [few_values(rng) for _ in range(count)]
    around = {
        "small": [[]],
        "wide": [[], [(-70, 70)], [(v, v) for v in range(-300, 300, 7)]],
        "huge": [[], [(-70, 70)], [(-9, 10**5)]],
    }[size]
    return [Domain.union([*rng.choice(around), *((v, v) for v in vs)]) for vs in within], within


def check(rng, count, size, *constraints, consistency=None):
    declared, within = domains(rng, count, size)
    try:
        assert_sound(problem_of(declared, *constraints), rng, consistency, within)
    except UnsupportedError:
        assert size != "small" or "pow" in str(constraints)


@pytest.fixture(params=["tabulated", "decomposed"])
def lowering(request, monkeypatch):
    small = 0 if request.param == "decomposed" else 400
    for limit in ("MAX_PAIRS", "MAX_COMBINATIONS", "MAX_FUNCTION"):
        monkeypatch.setattr(recipes, limit, small)
    monkeypatch.setattr(normal, "MAX_REPEATED", small + 2)
    return request.param


@pytest.mark.parametrize("size", ["small", "wide", "huge"])
def test_random_predicates_have_the_solutions_of_their_plain_meaning(size, lowering):
    for seed in range(ROUNDS):
        rng = random.Random(f"{size} {lowering} {seed}")
        leaves = [Var(i) for i in range(rng.randint(1, 4))]
        depth = rng.randint(0, 2)
        constraints = [Intension(truth(rng, leaves, depth)) for _ in range(rng.randint(1, 2))]
        check(rng, len(leaves), size, *constraints)


@pytest.mark.parametrize("size", ["small", "wide"])
def test_a_group_means_all_of_its_members(size, lowering):
    for seed in range(ROUNDS):
        rng = random.Random(f"{size} {lowering} {seed}")
        kinds = tuple(rng.random() < 0.7 for _ in range(4))
        leaves = [*map(Param, range(4)), *([Var(0)] if seed % 5 == 0 else [])]
        template = truth(rng, leaves, rng.randint(0, 1))
        if seed % 3 == 0:
            ops = rng.choices(["lt", "ge", "eq", "ne"], k=2)
            template = Call(
                "or", (Call(ops[0], tuple(leaves[:2])), Call(ops[1], tuple(leaves[2:4])))
            )
        rows = np.array([[rng.randrange(4) for _ in kinds] for _ in range(3)])
        check(rng, 4, size, Group(Intension(template), rows, kinds))


def test_a_small_predicate_on_two_variables_is_arc_consistent():
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        sides = [number(rng, [Var(0), Var(1)], 1) for _ in range(2)]
        test = Call(
            rng.choice(["eq", "ne", "le"]),
            (Call("dist", (Var(0), Var(1))), Call("add", tuple(sides))),
        )
        check(rng, 2, "small", Intension(test), consistency="domain")


def test_a_sum_of_two_small_variables_is_domain_consistent():
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        x, y, z = rng.sample([Var(0), Var(1), Var(2)], 3)
        total = Call("add", (Call(rng.choice(["add", "sub"]), (x, y)), rng.randint(-2, 2)))
        sides = rng.choice([(total, z), (z, total)])
        check(rng, 3, "small", Intension(Call("eq", sides)), consistency="domain")


def condition(rng, leaves):
    if rng.random() < 0.3:
        return Condition(rng.choice(["in", "notin"]), Domain.of(rng.sample(range(-6, 8), 5)))
    return Condition(rng.choice(["lt", "le", "gt", "ge", "eq", "ne"]), number(rng, leaves, 0))


@pytest.mark.parametrize("size", ["small", "wide", "huge"])
def test_sums_and_extremes_take_any_terms_and_conditions(size):
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        leaves = [Var(i) for i in range(4)]
        terms = numbers(rng, leaves, rng.randint(1, 2), rng.randint(1, 5))
        weights = tuple(rng.randint(-3, 3) for _ in terms)
        check(rng, 4, size, Sum(terms, weights, condition(rng, leaves)))
        check(rng, 4, size, Extremum(terms, seed % 2 == 0, condition(rng, leaves)))


@pytest.mark.parametrize("op", ["le", "ge", "eq"])
def test_a_long_sum_is_bounds_consistent(op):
    for seed in range(5):
        rng = random.Random(seed)
        weights = tuple(rng.choice([-1, 1] if op == "eq" else [-3, 1, 2]) for _ in range(7))
        total = Sum(tuple(map(Var, range(7))), weights, Condition(op, rng.randint(0, 2)))
        sizes = [Domain.between(0, 1 + (i < 2)) for i in range(7)]
        assert_sound(problem_of(sizes, total), rng, "bounds")


def test_a_product_that_could_overflow_is_unsupported():
    cube = Intension(Call("gt", (Call("mul", (Var(0), Var(1), Var(2))), 5)))
    with pytest.raises(UnsupportedError, match="overflow"):
        network_of(problem_of([Domain.between(0, 10**9)] * 3, cube))


@pytest.mark.parametrize("op", ["div", "mod", "pow", "sqr", "iff", "ne", "in"])
def test_nesting_that_doubles_at_each_level_is_posted_in_linear_size(op):
    expr = Var(0)
    for _ in range(40):
        middle = (Var(1), expr, Var(2))
        args = {"sqr": (expr,), "iff": middle, "ne": middle, "in": (expr, Var(1), Var(2))}
        expr = Call(op, args.get(op, (Var(1), expr)))
    problem = problem_of([Domain.between(0, 1)] * 3, Intension(Call("eq", (expr, Var(2)))))
    assert len(network_of(problem).propagators) < 1000
    assert solve(problem, configure(), all_solutions=True).solutions == len(brute_force(problem))
