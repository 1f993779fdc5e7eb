from random import Random

from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import Channel
from tests.engine_tools import network_of, problem_of
from tests.list_models import any_kind, bounded_kind, models


@bounded_kind
def test_two_lists_of_one_length_are_domain_consistent(kind):
    for m in models(kind, 100):
        count, a, b = m.rng.randint(2, 3), m.rng.randint(-1, 1), m.rng.randint(-1, 1)
        left, right = m.vars(count, range(b, b + count)), m.vars(count, range(a, a + count))
        m.check(Channel(left, right, a, b), "domain")


@any_kind
def test_a_shorter_list_leaves_the_other_terms_free(kind):
    for m in models(kind, 60):
        left, right = m.terms(m.rng.randint(0, 2), range(3)), m.terms(3, range(-1, 2))
        m.check(Channel(left, right, m.rng.randint(-1, 0), 0))


@any_kind
def test_one_list_is_its_own_inverse(kind):
    for m in models(kind, 60):
        count, start = m.rng.randint(1, 4), m.rng.randint(-1, 1)
        terms = m.vars(count, range(start, start + count), 4)
        m.check(Channel(terms, terms, start, start))


def test_long_lists_mirror_each_other_after_backtracking():
    rng, count = Random(0), 70
    names = tuple(map(Var, range(2 * count)))
    domains = [Domain.between(1, count)] * (2 * count)
    network = network_of(problem_of(domains, Channel(names[:count], names[count:], 1, 1)))
    assert network.start()
    left, right = network.variables[:count], network.variables[count : 2 * count]
    for _ in range(2):
        network.trail.push()
        for x in rng.sample(left + right, 6):
            assert x.remove_range(*sorted(rng.sample(range(2, count), 2)))
        assert network.queue.propagate()
        forth = {(i, j) for i, x in enumerate(left, 1) for j in x.values()}
        assert forth == {(i, j) for j, y in enumerate(right, 1) for i in y.values()}
        assert len(forth) < count * count
        network.trail.pop()
