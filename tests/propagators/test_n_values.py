from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import AllEqual, NValues
from tests.engine_tools import network_of, problem_of
from tests.list_models import any_kind, bounded_kind, models


@any_kind
def test_n_values_takes_any_terms_and_condition(kind):
    for m in models(kind, 80):
        m.check(NValues(m.terms(m.rng.randint(0, 5)), m.condition(range(5)), m.some()))


@bounded_kind
def test_not_all_equal_is_domain_consistent(kind):
    for m in models(kind):
        terms = m.vars(m.rng.randint(2, 5), [0, 2], 2)
        m.check(NValues(terms, Condition("gt", 1)), "domain")


def test_disjoint_domains_use_up_the_allowed_values():
    domains = [Domain.between(0, 9), Domain.of([1, 2]), Domain.of([4, 5])]
    network = network_of(problem_of(domains, NValues((Var(0), Var(1), Var(2)), Condition("le", 2))))
    assert network.start()
    assert network.variables[0].values() == [1, 2, 4, 5]


def test_terms_that_must_all_add_a_value_avoid_those_taken():
    domains = [Domain.between(0, 3)] * 2
    network = network_of(
        problem_of(domains, NValues((Var(0), Var(1), 2), Condition("ge", 3), (0,)))
    )
    assert network.start()
    assert network.variables[0].values() == [1, 3]


@bounded_kind
def test_all_equal_is_domain_consistent(kind):
    for m in models(kind):
        m.check(AllEqual(m.vars(m.rng.randint(1, 4), most=4), m.some()), "domain")


@any_kind
def test_all_equal_takes_any_terms(kind):
    for m in models(kind):
        m.check(AllEqual(m.terms(m.rng.randint(0, 4)), m.some()))
