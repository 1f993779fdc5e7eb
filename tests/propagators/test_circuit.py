import pytest

from solvers.model.globals import Circuit
from tests.propagators.sketches import check


def circuit(sketch):
    rng = sketch.rng
    count, start = rng.randint(1, 6), rng.randint(-1, 1)
    size = sketch.term(1, count + 1) if rng.random() < 0.4 else None
    high = start + count - (rng.random() < 0.8)
    return Circuit(sketch.terms(count, start, high, 4 if count < 5 else 3), size, start)


@pytest.mark.parametrize("messy", [False, True])
def test_circuit_keeps_exactly_its_solutions(messy):
    check(circuit, rounds=100, messy=messy)
