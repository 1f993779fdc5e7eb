"""The clause store against unit propagation over plain sets."""

import random

import pytest

from solvers.engine.meter import Meter
from solvers.engine.network import Network
from solvers.engine.queue import Queue
from solvers.engine.stack import WordStack
from solvers.engine.state import State
from solvers.engine.universe import Universe
from solvers.learning.literals import ABOVE, AMONG, BELOW, OTHER, head_of
from solvers.learning.store import RESTART, SHARED
from solvers.search.branchers import TwoWay
from solvers.search.memory import Memory


def fixed_point(domains, clauses):
    """None if some clause has all its literals false."""
    while True:
        before = [set(domain) for domain in domains]
        for clause in clauses:
            open_ones = [(x, values) for x, values in clause if domains[x] & values]
            if not open_ones:
                return None
            if len(open_ones) == 1:
                domains[open_ones[0][0]] &= open_ones[0][1]
        if domains == before:
            return domains


def any_literal(rng, x, values):
    everything, cut = set(range(values)), rng.randrange(1, values)
    if x.small:
        members = rng.sample(range(values), cut)
        return head_of(x.id, AMONG, 0), sum(1 << v for v in members), set(members)
    return rng.choice(
        [
            (head_of(x.id, BELOW, 0), cut, set(range(cut))),
            (head_of(x.id, ABOVE, 0), cut - 1, set(range(cut, values))),
            (head_of(x.id, OTHER, 0), cut, everything - {cut}),
            (head_of(x.id, AMONG, 1), 0b101, {64, 66}),
        ]
    )


def words_of(literals):
    words = WordStack()
    for head, body, _ in literals:
        at = words.claim(2)
        words.items[at], words.items[at + 1] = head, body
    return words


def set_up(values, count=7, megabytes=64):
    network = Network(Queue(Meter(lambda: None)))
    xs = [network.add_variable(Universe(((0, values - 1),))) for _ in range(count)]
    state = State(network, xs, 0, False)
    memory = Memory(state, True, megabytes)
    network.queue.clauses = memory.store
    return xs, TwoWay(state), memory


@pytest.mark.parametrize("values", [2, 3, 40, 70])
def test_clauses_prune_as_unit_propagation_does(values):
    pruned = 0
    for seed in range(30):
        rng = random.Random(seed)
        xs, brancher, memory = set_up(values)
        memory.store.set_learning(seed % 2 == 0)
        awake = []
        for _ in range(25):
            scope, flags = rng.sample(xs, rng.randint(2, 4)), rng.choice([0, SHARED])
            literals = [any_literal(rng, x, values) for x in scope]
            memory.store.add(words_of(literals), 3, flags)
            if flags or seed % 2 == 0:
                awake.append([(x.id, one[2]) for x, one in zip(scope, literals, strict=True)])
        consistent = True
        for _ in range(60):
            free = [x for x in xs if x.size > 1]
            if consistent and free:
                x = rng.choice(free)
                halves = [(x.lo, x.lo), (x.hi, x.hi), (x.lo, (x.lo + x.hi) // 2)]
                brancher.decide(x, *rng.choice(halves))
            elif not brancher.retreat():
                break
            before = [set(x.values()) for x in xs]
            expected = fixed_point([set(domain) for domain in before], awake)
            consistent = brancher.state.queue.propagate()
            assert ([set(x.values()) for x in xs] if consistent else None) == expected
            pruned += expected != before
    assert pruned > 50


def test_clauses_that_slept_catch_up_with_the_root():
    xs, brancher, memory = set_up(2)
    memory.store.set_learning(True)
    memory.store.add(words_of([(head_of(x.id, AMONG, 0), 0b10, None) for x in xs[:4]]), 4, 0)
    memory.store.set_learning(False)
    assert all(x.assign(0) for x in xs[:3]) and brancher.state.queue.propagate()
    assert xs[3].size == 2
    assert memory.store.set_learning(True)
    assert brancher.state.queue.propagate() and xs[3].values() == [1]


def test_the_cap_holds_and_spares_the_clauses_of_least_lbd():
    xs, _, memory = set_up(2, count=500, megabytes=1)
    long = words_of([(head_of(x.id, AMONG, 0), 0b10, None) for x in xs])
    short = words_of([(head_of(x.id, AMONG, 0), 0b01, None) for x in xs[:2]])
    memory.store.add(short, 2, SHARED)
    for _ in range(1000):
        memory.store.add(long, 500, SHARED | RESTART)
        memory.reduction.consider()
        assert memory.store.arena.size * 8 < 1 << 20
    assert xs[0].assign(1) and memory.store.queue.propagate() and xs[1].values() == [0]
