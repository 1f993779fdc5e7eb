"""Sums against their bounds rule, applied to plain sets until nothing changes."""

import random

import pytest

from solvers.engine.meter import Meter
from solvers.engine.network import Network
from solvers.engine.queue import Queue
from solvers.engine.universe import Universe
from solvers.model.domain import Domain
from solvers.propagators.linear import Linear


def fixed_point(domains, sums):
    while True:
        size = sum(map(len, domains))
        for weights, low, high in sums:
            spans = [sorted((a * d[0], a * d[-1])) for a, d in zip(weights, domains, strict=True)]
            least, most = map(sum, zip(*spans, strict=True))
            for a, domain, (small, large) in zip(weights, domains, spans, strict=True):
                allowed = range(low - most + large, high - least + small + 1)
                for end in (0, -1):
                    while domain and a * domain[end] not in allowed:
                        domain.pop(end)
            if not all(domains):
                return None
        if sum(map(len, domains)) == size:
            return domains


def random_sum(rng, domains):
    weights = [rng.choice([-1, 1]) * rng.choice([1, 1, 2, 7]) for _ in domains]
    total = sum(a * rng.choice(domain) for a, domain in zip(weights, domains, strict=True))
    return weights, total - rng.choice([0, 0, 3, 10**6]), total + rng.choice([0, 0, 3, 10**6])


@pytest.mark.parametrize("terms", [2, 4, 9, 70, 130])
def test_sums_reach_their_fixed_point_through_changes_and_backtracking(terms):
    for seed in range(12):
        rng = random.Random(seed)
        network = Network(Queue(Meter(lambda: None)))
        domains = [sorted(rng.sample(range(-2, 5), rng.randint(2, 4))) for _ in range(terms)]
        if seed % 2:  # as wide as an objective
            domains[-1] = list(range(-2 * terms, 2 * terms))
        xs = [network.add_variable(Universe(Domain.of(domain).ranges)) for domain in domains]
        sums = [random_sum(rng, domains) for _ in range(2)]
        for weights, low, high in sums:
            Linear(network, xs, weights, low, high)
        expected, consistent = fixed_point(domains, sums), network.start()
        for _ in range(40):
            assert ([x.values() for x in xs] if consistent else None) == expected
            if not consistent or all(x.size == 1 for x in xs):
                if network.trail.level == 0:
                    break
                network.trail.pop()
            if rng.random() < 0.8 or network.trail.level == 0:
                network.trail.push()
            for x in rng.sample(xs, 1 + terms // 6):
                rng.choice([x.set_min, x.set_max, x.assign])(x.nth(rng.randrange(x.size)))
            expected = fixed_point([x.values() for x in xs], sums)
            consistent = network.queue.propagate()


def test_a_change_to_one_term_of_an_objective_costs_a_few_checks():
    network = Network(Queue(Meter(lambda: None)))
    xs = [network.add_variable(Universe(((0, 1),))) for _ in range(5000)]
    total = network.add_variable(Universe(((0, 5000),)))
    Linear(network, [*xs, total], [1] * 5000 + [-1], 0, 0)
    assert network.start()
    checks = network.meter.checks
    for x in xs[:100]:
        network.trail.push()
        assert x.assign(x.id % 2)
        assert network.queue.propagate()
    assert (total.lo, total.hi) == (50, 4950)
    assert network.meter.checks - checks < 1000
