"""Work that counts as no check must still bring the clock into view."""

import pytest

from solvers.engine.meter import Meter, StoppedError
from solvers.engine.network import Network
from solvers.engine.queue import Queue
from solvers.engine.universe import Universe
from solvers.model.constraint import Intension
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.globals import AllDifferent
from solvers.posting import build
from tests.engine_tools import problem_of


class Polls:
    def __init__(self):
        self.count = 0

    def __call__(self):
        self.count += 1


def test_a_question_about_a_domain_with_many_gaps_does_not_scan_them():
    holey = Domain(tuple((at, at + 998) for at in range(0, 10**8, 1000)))
    cycle = [Intension(Call("lt", (Var(a), Var(1 - a)))) for a in (0, 1)]
    network = build(problem_of([holey] * 2, *cycle), Queue(Meter(lambda: None, 300_000)))
    network.queue.creep = None  # it would refute the cycle at once
    with pytest.raises(StoppedError):  # a scan for each check would take many minutes
        network.start()


def test_making_gaps_in_the_worst_order_is_polled():
    polls = Polls()
    network = Network(Queue(Meter(polls)))
    x = network.add_variable(Universe(((0, 10**9),)))
    for value in range(4000, 0, -2):
        x.remove(value)
    assert x.count_between(0, 4000) == 2001
    assert network.meter.checks == 0
    assert polls.count > 30


def test_passing_over_sleeping_propagators_is_polled():
    polls = Polls()
    apart = [Intension(Call("ne", (Var(0), Var(at)))) for at in range(1, 2001)]
    network = build(problem_of([Domain.between(0, 9)] * 2001, *apart), Queue(Meter(polls)))
    network.start()
    network.variables[0].assign(0)
    network.queue.propagate()
    polls.count, checks = 0, network.meter.checks
    for _ in range(200):
        network.variables[0].touch()
        network.queue.propagate()
    assert network.meter.checks - checks == 200
    assert polls.count > 10


def test_a_long_list_of_exceptions_is_polled():
    polls = Polls()
    constraint = AllDifferent(tuple(map(Var, range(200))), tuple(range(1000, 3000)))
    network = build(problem_of([Domain.between(0, 199)] * 200, constraint), Queue(Meter(polls)))
    network.start()
    polls.count = 0
    for value in range(100):
        network.variables[value].assign(value)
        network.queue.propagate()
    assert polls.count > 50
