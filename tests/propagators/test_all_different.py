from random import Random

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.globals import AllDifferent, AllDifferentLists
from tests.engine_tools import network_of, problem_of
from tests.list_models import any_kind, bounded_kind, models


@bounded_kind
def test_all_different_is_domain_consistent_with_offsets_and_exceptions(kind):
    for m in models(kind, 80):
        terms = m.vars(m.rng.randint(2, 5))
        if m.rng.random() < 0.4:
            terms = tuple(Call("add", (x, m.rng.randint(-1, 1))) for x in terms)
        m.check(AllDifferent(terms, m.some(1)), "domain")


@any_kind
def test_all_different_takes_any_terms(kind):
    for m in models(kind):
        m.check(AllDifferent(m.terms(m.rng.randint(0, 5)), m.some()))


def test_offsets_need_no_auxiliary_variable():
    def variables(terms):
        return len(
            network_of(problem_of([Domain.between(0, 7)] * 8, AllDifferent(terms))).variables
        )

    plain = tuple(map(Var, range(8)))
    assert variables(tuple(Call("add", (x, x.index)) for x in plain)) == variables(plain)


def test_a_hall_set_leaves_a_huge_domain():
    domains = [Domain.of([5, 7]), Domain.of([5, 7]), Domain.between(5, 10**9)]
    network = network_of(problem_of(domains, AllDifferent((Var(0), Var(1), Var(2)))))
    assert network.start()
    assert (network.variables[2].lo, network.variables[2].next(6)) == (6, 8)


@pytest.mark.parametrize("seed", range(4))
def test_rows_of_several_words_keep_the_values_that_some_matching_uses(seed):
    rng = Random(seed)
    count, span = 90, 90 + 3 * seed
    hidden = rng.sample(range(span), count)
    edges = np.zeros((count, span), dtype=bool)
    for row, value in zip(edges, hidden, strict=True):
        row[[value, *rng.sample(range(span), rng.randint(1, 2))]] = True

    def matchable(term, value):
        rest = np.delete(np.delete(edges, term, 0), value, 1)
        return (maximum_bipartite_matching(csr_array(rest), perm_type="column") >= 0).all()

    domains = [Domain.of(np.flatnonzero(row).tolist()) for row in edges]
    network = network_of(problem_of(domains, AllDifferent(tuple(map(Var, range(count))))))
    assert network.start()
    for term, domain in enumerate(domains):
        assert network.variables[term].values() == [v for v in domain if matchable(term, v)]


@any_kind
def test_two_lists_are_domain_consistent(kind):
    for m in models(kind):
        length = m.rng.randint(1, 3)
        lists = tuple(m.vars(length, [0, 1]) for _ in range(2))
        excepting = tuple(
            tuple(m.rng.choices([0, 1], k=length)) for _ in range(m.rng.randint(0, 2))
        )
        m.check(AllDifferentLists(lists, excepting), "domain")


@any_kind
def test_lists_take_any_terms(kind):
    for m in models(kind):
        length = m.rng.randint(0, 3)
        lists = tuple(m.terms(length, [-1, 0, 2]) for _ in range(m.rng.randint(1, 4)))
        m.check(AllDifferentLists(lists, ((0,) * length,) * m.rng.randint(0, 1)))
