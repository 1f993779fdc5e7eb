import pytest

from solvers.model.globals import NoOverlap
from tests.propagators.sketches import check


def boxes(sketch, dimensions, shortest):
    count = sketch.rng.randint(1, 4 if dimensions < 3 else 3)
    lengths = tuple(sketch.amounts(dimensions, shortest, 3) for _ in range(count))
    high, size = (7, 4) if dimensions == 1 else (2, 2)
    origins = tuple(sketch.terms(dimensions, -1, high, size) for _ in range(count))
    return NoOverlap(origins, lengths, sketch.rng.random() < 0.5)


@pytest.mark.parametrize("messy", [False, True])
@pytest.mark.parametrize("shortest", [1, -1])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_no_overlap_keeps_exactly_its_solutions(dimensions, shortest, messy):
    check(lambda sketch: boxes(sketch, dimensions, shortest), rounds=25, messy=messy)
