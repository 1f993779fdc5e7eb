import pytest

from solvers.model.globals import Cumulative
from tests.propagators.sketches import check


def cumulative(sketch, least=0, ops=("le", "lt")):
    count = sketch.rng.randint(1, 4)
    lengths, heights = sketch.amounts(count, least, 3), sketch.amounts(count, least, 3)
    condition = sketch.condition(5, ops)
    return Cumulative(sketch.terms(count, -1, 4), lengths, heights, condition)


@pytest.mark.parametrize("messy", [False, True])
@pytest.mark.parametrize("least", [1, 0, -1])
def test_a_capacity_keeps_exactly_its_solutions(least, messy):
    check(lambda sketch: cumulative(sketch, least), rounds=40, messy=messy)


@pytest.mark.parametrize("op", ["ge", "gt", "eq", "ne", "in", "notin"])
@pytest.mark.parametrize("least", [0, -1])
def test_every_other_condition_holds_at_all_times(op, least):
    check(lambda sketch: cumulative(sketch, least, [op]), rounds=15)
