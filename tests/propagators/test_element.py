from solvers.model.constraint import Condition
from solvers.model.globals import Element, ElementMatrix
from tests.list_models import any_kind, bounded_kind, models


@bounded_kind
def test_a_constant_list_is_domain_consistent(kind):
    for m in models(kind):
        length, start = m.rng.choice([1, 4, 70]), m.rng.randint(-2, 1)
        terms = tuple(m.rng.choices(m.values, k=length))
        index = m.var([-1, 0, 1, 2, 3, 62, 63, 64, 66], 8)
        m.check(Element(terms, index, m.condition(m.values, m.var), start), "domain")


@bounded_kind
def test_a_list_of_variables_is_domain_consistent(kind):
    for m in models(kind):
        terms, index = m.vars(m.rng.randint(1, 3)), m.var(range(-1, 4), 5)
        m.check(Element(terms, index, Condition("eq", m.var()), m.rng.randint(-1, 1)), "domain")


@bounded_kind
def test_a_matrix_is_domain_consistent(kind):
    for m in models(kind):
        matrix = tuple((*m.vars(2, most=2), m.rng.choice(m.values)) for _ in range(2))
        row, column = m.var(range(3)), m.var(range(-1, 3), 4)
        starts = m.rng.randint(0, 1), m.rng.randint(-1, 0)
        m.check(ElementMatrix(matrix, row, column, Condition("eq", m.var()), *starts), "domain")


@any_kind
def test_a_list_takes_any_terms_and_condition(kind):
    for m in models(kind, 60):
        index, length = m.term(range(-1, 4)), m.rng.randint(0, 4)
        terms = (
            m.terms(length) if m.rng.random() < 0.7 else tuple(m.rng.choices(m.values, k=length))
        )
        m.check(Element(terms, index, m.condition(m.values), m.rng.randint(-1, 1)))


@any_kind
def test_a_matrix_takes_any_terms_and_condition(kind):
    for m in models(kind):
        row, column = m.terms(2, range(3))
        length = m.rng.randint(1, 3)
        matrix = tuple(m.terms(length) for _ in range(m.rng.randint(1, 3)))
        m.check(ElementMatrix(matrix, row, column, m.condition(m.values), 0, m.rng.randint(-1, 1)))


def test_a_fixed_result_follows_the_cells_that_lose_it():
    for m in models("small", 60):
        matrix = tuple(m.vars(2, range(3)) for _ in range(2))
        row, column = m.vars(2, range(2))
        m.check(ElementMatrix(matrix, row, column, Condition("eq", 1)), "domain")


def test_a_matrix_may_be_longer_than_a_word_both_ways():
    for m in models("wide", 5):
        matrix = tuple(tuple(m.rng.choices(m.values, k=67)) for _ in range(66))
        row, column = m.vars(2, [0, 1, 63, 64, 65, 66], 6)
        m.check(ElementMatrix(matrix, row, column, Condition("eq", m.var())), "domain")
