import random

import numpy as np
import pytest

from solvers.model.constraint import Condition, Extension, Group, Intension, Table
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Param, Var
from solvers.model.globals import Sum
from solvers.posting import groups
from tests.engine_tools import assert_sound, problem_of

A, B, C, K = map(Param, range(4))
DOMAINS = [Domain.between(0, 2)] * 3 + [Domain.of([0, 2]), Domain.of([1]), Domain.between(-1, 1)]


def a_sum(rng):
    terms = rng.choice([(A, B), (C, A, B), (B, A, B), (A, K), (A,)])
    condition = rng.choice(
        [
            Condition(rng.choice(["le", "ge", "gt", "eq", "ne"]), rng.choice([1, C, K, Var(0)])),
            Condition(rng.choice(["in", "notin"]), Domain.of(rng.sample(range(-1, 4), 3))),
        ]
    )
    return Sum(terms, tuple(rng.choices([1, 1, -1, 2], k=len(terms))), condition)


def a_predicate(rng):
    terms = rng.sample([A, B, C, K, Var(0)], 3)
    return Intension(Call(rng.choice(["ne", "le"]), (Call("dist", tuple(terms[:2])), terms[2])))


def a_table(rng):
    rows = np.array([rng.choices(range(3), k=2) for _ in range(3)])
    return Extension(tuple(rng.sample([A, B, C, K], 2)), Table(rows, False))


@pytest.mark.parametrize("template", [a_sum, a_predicate, a_table])
def test_members_that_share_a_plan_keep_their_own_solutions(template, monkeypatch):
    monkeypatch.setattr(groups, "CHUNK", 12)
    for seed in range(150 if template is a_sum else 40):
        rng = random.Random(seed)
        domains = rng.choices(DOMAINS, k=5)
        draw = rng.choice([rng.sample, rng.sample, rng.choices])
        rows = [[*draw(range(5), k=3), rng.randint(1, 2)] for _ in range(rng.randint(2, 5))]
        group = Group(template(rng), np.array(rows), (True, True, True, False))
        assert_sound(problem_of(domains, group), rng)
