from itertools import combinations
from random import Random

import pytest

from solvers.model.domain import Domain
from solvers.model.globals import NoOverlap
from solvers.propagators.disjunctive import Sweep
from solvers.propagators.tasks import Order
from tests.engine_tools import network_of, problem_of
from tests.propagators.sketches import check, filtered, variables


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


def test_a_machine_with_too_many_pairs_keeps_exactly_its_solutions(monkeypatch):
    monkeypatch.setattr("solvers.posting.globals.resources.MAX_ORDERED", 2)
    check(lambda sketch: boxes(sketch, 1, 1), rounds=80, messy=True)


def machine(*lengths):
    return NoOverlap(tuple(zip(variables(len(lengths)))), tuple(zip(lengths)))


def subsets(items):
    return [group for size in range(1, len(items) + 1) for group in combinations(items, size)]


def earliest_end(tasks):
    return max(min(t[0] for t in group) + sum(t[2] for t in group) for group in subsets(tasks))


def test_a_sweep_applies_the_textbook_rules_to_every_subset():
    rng, overloads, raises = Random(1), 0, 0
    for _ in range(400):
        firsts = [rng.randint(-5, 10) for _ in range(rng.randint(2, 6))]
        tasks = [(first, first + rng.randint(0, 14), rng.randint(1, 5)) for first in firsts]
        sweep = Sweep(len(tasks))
        for number, task in enumerate(tasks):
            sweep.load(number, *task)
        windows = [[t for t in tasks if t[1] + t[2] <= u[1] + u[2]] for u in tasks]
        fits = all(earliest_end(w) <= max(t[1] + t[2] for t in w) for w in windows)
        assert sweep.sweep() == fits
        overloads += not fits
        for number, task in enumerate(tasks if fits else []):
            others = tasks[:number] + tasks[number + 1 :]
            before = [[t for t in others if t[1] < task[0] + task[2]]]
            for group in subsets(others):
                deadline = max(t[1] + t[2] for t in group)
                if earliest_end([*group, task]) > deadline:
                    before.append(group)
            expected = max([task[0], *(earliest_end(group) for group in before if group)])
            assert sweep.raised[number] == expected
            raises += expected > task[0]
    assert overloads > 10
    assert raises > 100


@pytest.mark.parametrize("scale", [1, 10**8])
def test_edge_finding_sees_what_no_pair_does(scale):
    bounds = [(0, 20 * scale), (scale, 7 * scale), (scale, 7 * scale)]
    assert filtered(bounds, machine(4 * scale, 4 * scale, 4 * scale))[0].lo == 9 * scale


def test_rectangles_that_need_more_area_than_there_is_fail_at_once():
    origins = tuple(zip(variables(5), variables(10, 5), strict=True))
    assert filtered([(0, 2)] * 10, NoOverlap(origins, ((2, 2),) * 5)) is None


@pytest.mark.parametrize(
    ("count", "horizon", "orders"), [(5, 50, 10), (5, 10**9, 10), (101, 999, 0)]
)
def test_only_modest_machines_get_order_variables(count, horizon, orders):
    network = network_of(problem_of([Domain.between(0, horizon)] * count, machine(*[2] * count)))
    assert sum(x.size == 2 for x in network.variables) == orders


def test_an_order_sorts_keys_that_are_far_from_its_last_ones():
    order, rng = Order(300), Random(0)
    for _ in range(3):
        keys = [rng.randint(-99, 99) for _ in range(300)]
        for task, key in enumerate(keys):
            order.keys[task] = key
        order.sort()
        assert [keys[task] for task in order.tasks] == sorted(keys)
        assert set(order.tasks) == set(range(300))
