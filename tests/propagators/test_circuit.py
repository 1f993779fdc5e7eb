import pytest

from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import Circuit
from tests.propagators.sketches import check, filtered, variables


def circuit(sketch):
    rng = sketch.rng
    count, start = rng.randint(1, 6), rng.randint(-1, 1)
    size = sketch.term(1, count + 1) if rng.random() < 0.4 else None
    high = start + count - (rng.random() < 0.8)
    return Circuit(sketch.terms(count, start, high, 4 if count < 5 else 3), size, start)


@pytest.mark.parametrize("messy", [False, True])
def test_circuit_keeps_exactly_its_solutions(messy):
    check(circuit, rounds=100, messy=messy)


def successors(graph, size=None):
    found = filtered(list(map(Domain.of, graph)), Circuit(variables(6), size))
    return found and [x.values() for x in found]


def test_a_path_does_not_close_while_other_nodes_must_join():
    anywhere = [[v for v in range(6) if v != node] for node in range(6)]
    assert successors([[1], [2], *anywhere[2:]])[2] == [3, 4, 5]


def test_two_components_that_both_need_the_cycle_fail():
    assert successors([[1, 2], [0, 2], [0, 1], [4, 5], [3, 5], [3, 4]]) is None


def test_nodes_off_the_component_loop_and_bound_the_size():
    graph = [[1, 2], [0, 2], [0, 1], [3, 4, 5], [3, 4, 5], [3, 4, 5], range(9)]
    assert successors(graph, Var(6))[3:] == [[3], [4], [5], [3]]
