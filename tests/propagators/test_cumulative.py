from random import Random

import pytest

from solvers.model.constraint import Condition
from solvers.model.expressions import Var
from solvers.model.globals import Cumulative
from solvers.posting.reification import base
from tests.propagators.sketches import check, filtered, variables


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


def test_a_large_one_with_holes_in_its_condition_is_checked(monkeypatch):
    monkeypatch.setattr(base, "MAX_TESTS", 0)
    check(lambda sketch: cumulative(sketch, -1, ["ne", "in", "notin"]), rounds=15)


def test_a_negative_height_makes_room_only_while_it_runs():
    tasks = Cumulative((Var(0), 10), (3, 5), (4, -2), Condition("le", 2))
    assert filtered([(0, 99)], tasks)[0].values() == [10, 11, 12]


def fits(task, start, domains, lengths, heights, capacity):
    """Whether a task can start there, on top of the compulsory parts of the others."""
    parts = zip(domains, lengths, heights, strict=True)
    others = [(x.hi, x.lo + n, h) for i, (x, n, h) in enumerate(parts) if i != task]
    loads = [sum(h for a, b, h in others if a <= start + t < b) for t in range(lengths[task])]
    return max(loads) + heights[task] <= capacity


@pytest.mark.parametrize("scale", [1, 200])
def test_time_tabling_reaches_its_fixed_point(scale):
    rng, pruned = Random(2), 0
    for _ in range(60):
        firsts = [rng.randint(-5, 12) for _ in range(7)]
        bounds = [(scale * first, scale * (first + rng.choice([0, 1, 2, 9]))) for first in firsts]
        lengths = tuple(scale * rng.randint(1, 6) for _ in firsts)
        heights = tuple(rng.randint(1, 2) for _ in firsts)
        starts = filtered(bounds, Cumulative(variables(7), lengths, heights, Condition("le", 4)))
        for task, x in enumerate(starts or []):
            kept = x.values() if scale == 1 else [x.lo, x.hi]
            assert all(fits(task, start, starts, lengths, heights, 4) for start in kept)
            pruned += x.size <= bounds[task][1] - bounds[task][0]
    assert pruned > 20


def test_time_tabling_bounds_lengths_heights_and_the_capacity():
    tasks = Cumulative((0, 5, 6), (Var(0), 4, 2), (3, 3, Var(1)), Condition("le", Var(2)))
    length, height, capacity = filtered([(1, 20), (1, 9), (0, 5)], tasks)
    assert (length.hi, height.hi, capacity.lo) == (5, 2, 4)


def test_an_overloaded_window_fails_without_compulsory_parts():
    tasks = Cumulative(variables(7), (10**8,) * 7, (1,) * 7, Condition("le", 2))
    assert filtered([(0, 2 * 10**8)] * 7, tasks) is None
