from solvers.model.constraint import Condition
from solvers.model.globals import Count
from tests.list_models import any_kind, bounded_kind, models


@bounded_kind
def test_counting_constants_is_domain_consistent(kind):
    for m in models(kind, 80):
        terms = m.vars(m.rng.randint(1, 4))
        condition = m.condition(range(4), m.var)
        m.check(Count(terms, m.some(3), condition), "domain")


@bounded_kind
def test_a_variable_value_is_domain_consistent_once_fixed(kind):
    for m in models(kind):
        count = Condition("eq", m.var(range(4)))
        m.check(Count(m.vars(3), (m.var(most=1),), count), "domain")


@any_kind
def test_count_takes_any_terms_values_and_condition(kind):
    for m in models(kind, 80):
        values = m.terms(m.rng.choice([0, 1, 1, 1, 2]))
        m.check(Count(m.terms(m.rng.randint(0, 4)), values, m.condition(range(-1, 4))))
