from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import Cardinality
from tests.engine_tools import network_of, problem_of
from tests.list_models import any_kind, models


def between(m):
    low = m.rng.choice([0, 0, 1, 1, 2])
    return Condition("in", Domain.between(low, low + m.rng.randint(0, 2)))


@any_kind
def test_constant_occurrences_are_domain_consistent(kind):
    for m in models(kind, 100):
        terms, values = m.vars(m.rng.randint(2, 6)), m.some(5)
        m.check(Cardinality(terms, values, tuple(between(m) for _ in values)), "domain")


def test_values_may_span_several_words():
    for m in models("wide", 30):
        unused = [v for v in range(-62, 70) if v not in m.values]
        used = m.some(5)
        occurs = [between(m) for _ in used] + [Condition("eq", 0)] * len(unused)
        m.check(Cardinality(m.vars(5), (*used, *unused), tuple(occurs)), "domain")


@any_kind
def test_cardinality_takes_any_terms_and_occurrences(kind):
    for m in models(kind, 80):
        terms, values = m.terms(m.rng.randint(0, 4)), m.some(5)
        occurs = [m.rng.choice([between(m), Condition("eq", m.term(range(3)))]) for _ in values]
        m.check(Cardinality(terms, values, tuple(occurs)))


def test_counts_of_all_the_values_add_up_to_the_length():
    domains = [Domain.between(0, 1)] * 4 + [Domain.between(0, 1), Domain.between(0, 9)]
    occurs = (Condition("eq", Var(4)), Condition("eq", Var(5)))
    network = network_of(
        problem_of(domains, Cardinality(tuple(map(Var, range(4))), (0, 1), occurs))
    )
    assert network.start()
    assert network.variables[5].values() == [3, 4]
