import pytest

from solvers.model.constraint import Condition
from solvers.model.globals import ExtremumArg
from tests.list_models import any_kind, models

every_rank = pytest.mark.parametrize("rank", ["any", "first", "last"])


@every_rank
@any_kind
def test_the_position_of_an_extreme_is_domain_consistent(kind, rank):
    for m in models(kind, 20):
        terms, index = m.vars(m.rng.randint(1, 4)), Condition("eq", m.var(range(-1, 4), 5))
        maximum, start = m.rng.random() < 0.5, m.rng.randint(-1, 1)
        m.check(ExtremumArg(terms, maximum, index, rank, start), "domain")


@every_rank
@any_kind
def test_ties_count_once_under_any_condition(kind, rank):
    for m in models(kind, 25):
        terms, condition = m.terms(m.rng.randint(1, 4)), m.condition(range(-1, 4))
        m.check(ExtremumArg(terms, m.rng.random() < 0.5, condition, rank, m.rng.randint(-1, 1)))
