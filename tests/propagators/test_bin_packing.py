import pytest

from solvers.model.constraint import Condition
from solvers.model.globals import BinLoads, BinPacking
from tests.propagators.sketches import check, filtered, variables


def sizes(sketch, least):
    return tuple(sketch.rng.randint(least, 4) for _ in range(sketch.rng.randint(0, 5)))


@pytest.mark.parametrize("messy", [False, True])
@pytest.mark.parametrize("least", [1, 0, -2])
def test_one_condition_binds_the_bins_in_use(least, messy):
    def draw(sketch):
        items, condition = sizes(sketch, least), sketch.condition(7)
        return BinPacking(sketch.terms(len(items), -1, 2), items, condition)

    check(draw, rounds=25, messy=messy)


@pytest.mark.parametrize("messy", [False, True])
@pytest.mark.parametrize("least", [1, 0, -2])
@pytest.mark.parametrize("ops", [["le"], ["eq", "le", "le"], ["ge", "ne", "in", "notin", "lt"]])
def test_each_bin_meets_its_own_condition(ops, least, messy):
    def draw(sketch):
        items = sizes(sketch, least)
        conditions = tuple(sketch.condition(7, ops) for _ in range(sketch.rng.randint(2, 3)))
        return BinLoads(
            sketch.terms(len(items), -1, 2), items, conditions, sketch.rng.randint(-1, 0)
        )

    check(draw, rounds=12, messy=messy)


def test_bin_numbers_may_lie_far_apart():
    def draw(sketch):
        bins = tuple(sketch.variable([-(10**9), 0, 10**9]) for _ in range(4))
        return BinPacking(bins, (1, 2, 3, 4), sketch.condition(7))

    check(draw, rounds=8)


def test_an_item_leaves_a_full_bin_and_joins_one_that_needs_it():
    limits = (Condition("le", 4), Condition("ge", 6), Condition("le", 9))
    items = filtered([(0, 2), (0, 1), (0, 2)], BinLoads(variables(3), (5, 2, 1), limits))
    assert [x.values() for x in items] == [[1], [0, 1], [0, 1, 2]]


def test_space_that_no_item_fits_is_lost():
    packing = BinPacking((0, *variables(4)), (4, 3, 3, 3, 2), Condition("le", 5))
    assert filtered([(0, 2)] * 4, packing) is None
