import random

import numpy as np
import pytest

from solvers.model.constraint import STAR, Extension, Group, Table, retyped
from solvers.model.domain import Domain
from solvers.model.expressions import Param, Var
from solvers.posting import groups
from solvers.posting.translation import diagrams, tables
from solvers.propagators.supports import Supports
from tests.engine_tools import assert_sound, network_of, problem_of

VALUES = [-70, -2, 0, 1, 3, 64, 130]
AROUND = {"small": [], "wide": [(-70, 130)], "huge": [(-70, 10**9)]}


def random_table(rng, arity, supports, stars):
    def cell():
        return STAR if stars and rng.random() < 0.15 else rng.choice(VALUES)

    count = rng.choice(
        [0, 1, 5, 7 ** (arity - 1), 7**arity // 3, 7**arity][: 6 if arity < 4 else 5]
    )
    rows = [[cell() for _ in range(arity)] for _ in range(count)]
    return Table(np.array(rows, dtype=np.int64).reshape(count, arity), supports)


def domains(rng, count, size):
    within = [rng.sample(VALUES, rng.randint(1, 4)) for _ in range(count)]
    ranges = [[*rng.choice([[], AROUND[size]]), *((v, v) for v in values)] for values in within]
    return [Domain.union(spans) for spans in ranges], within


@pytest.mark.parametrize("size", ["small", "wide"])
@pytest.mark.parametrize(
    ("supports", "stars", "lifted"),
    [
        (True, False, None),
        (True, True, None),
        (True, True, "MAX_COLUMN"),
        (False, False, None),
        (False, False, "MAX_COMPLEMENT"),
    ],
)
def test_a_table_is_domain_consistent(size, supports, stars, lifted, monkeypatch):
    if lifted:
        monkeypatch.setattr(tables, lifted, 0)
    for seed in range(60):
        rng = random.Random(seed)
        arity = rng.randint(1, 4)
        declared, within = domains(rng, arity, size)
        table = Extension(tuple(map(Var, range(arity))), random_table(rng, arity, supports, stars))
        assert_sound(problem_of(declared, table), rng, "domain", within)


@pytest.mark.parametrize("size", AROUND)
def test_tables_take_stars_constants_and_repeated_variables(size):
    for seed in range(150):
        rng = random.Random(seed)
        arity = rng.randint(2, 3)
        declared, within = domains(rng, 4, size)
        table = random_table(rng, arity, rng.random() < 0.5, rng.random() < 0.5)
        kinds = tuple(rng.random() < 0.9 for _ in range(arity))
        rows = np.array([[rng.randrange(4) for _ in kinds] for _ in range(2)])
        group = Group(Extension(tuple(map(Param, range(arity))), table), rows, kinds)
        assert_sound(problem_of(declared, group), rng, within=within)


def test_the_members_of_a_group_share_one_table():
    table = random_table(random.Random(5), 3, True, False)
    template = Extension(tuple(map(Param, range(3))), Table(np.r_[table.rows, [[0, 0, 0]]], True))
    group = Group(template, np.array([[0, 1, 2], [1, 2, 3]]), (True,) * 3)
    one, other = network_of(problem_of([Domain.of(VALUES)] * 4, group)).propagators
    assert all(a is b for a, b in zip(one.columns, other.columns, strict=True))


@pytest.mark.parametrize("stars", [0, 0.05])
@pytest.mark.parametrize("sizes", [(9, 9, 9, 9), (3, 300, 6), (150, 2, 70), (2,) * 11])
def test_a_long_table_keeps_what_its_valid_tuples_hold_through_backtracking(sizes, stars):
    for seed in range(4):
        rng, draw = random.Random(seed), np.random.default_rng(seed)
        rows = np.unique(draw.integers(sizes, size=(200 * 3**seed, len(sizes))), axis=0)
        rows[draw.random(rows.shape) < stars / 3**seed] = STAR
        table = Extension(tuple(map(Var, range(len(sizes)))), Table(rows, True))
        network = network_of(problem_of([Domain.between(0, size - 1) for size in sizes], table))
        xs = network.variables[: len(sizes)]
        assert network.start()
        for _ in range(60):
            if rng.random() < 0.7 or network.trail.level == 0:
                network.trail.push()
            for x in rng.sample(xs, rng.randint(1, 2)):
                change = rng.choice([x.remove, x.remove, x.set_min, x.set_max, x.assign])
                change(x.nth(rng.randrange(x.size)))
            before = [x.values() for x in xs]
            fits = [np.isin(rows[:, at], [STAR, *values]) for at, values in enumerate(before)]
            valid = rows[np.all(fits, axis=0)]
            assert network.queue.propagate() == (len(valid) > 0)
            for x, values, held in zip(xs, before, map(set, valid.T.tolist()), strict=True):
                assert not held or x.values() == [v for v in values if v in held or STAR in held]
            if len(valid) < 3 or rng.random() < 0.3:
                network.trail.pop()


@pytest.mark.parametrize("kind", [np.int8, np.int64])
def test_a_table_folded_into_a_diagram_keeps_its_tuples(kind, monkeypatch):
    monkeypatch.setattr(groups, "MAX_TUPLES", 0)
    monkeypatch.setattr(diagrams, "TUPLES_AN_ARC", 0.01)
    monkeypatch.setattr(diagrams, "CHUNK", 2)
    for seed in range(12):
        rng = random.Random(seed)
        rows = [rng.choices([STAR, -1, 0, 1, 1, 2], k=3) for _ in range(rng.randint(1, 12))]
        table = Table(retyped(np.array(sorted(rows) if seed % 3 else rows), kind), True)
        scopes = np.array([[0, 1, 2], rng.choices(range(4), k=3)])
        group = Group(Extension(tuple(map(Param, range(3))), table), scopes, (True,) * 3)
        problem = problem_of([Domain.of(rng.sample([-128, 0, 1, 2], 3)) for _ in range(4)], group)
        assert not any(isinstance(one, Supports) for one in network_of(problem).propagators)
        assert_sound(problem, rng)
