"""The moves, against the plain costs and brute force."""

import random
from contextlib import suppress
from itertools import combinations, permutations, product
from math import ceil, dist

import pytest

from harness.domains import search
from harness.domains.flow_shop import FlowShop
from harness.domains.max_csp import MaxCsp
from harness.domains.routing import Site, VehicleRouting
from harness.domains.tours import TravellingSalesman
from harness.landscape import load
from solvers.errors import InputError


def tours(rng, n):
    points = [(rng.randrange(30), rng.randrange(30)) for _ in range(max(n, 3))]
    return TravellingSalesman(points, rng.choice(["EUC_2D", "CEIL_2D", "ATT", "GEO"]))


def shop(rng, n):
    machines = rng.randint(1, 5)
    return FlowShop([[rng.randrange(20) for _ in range(machines)] for _ in range(n)])


def routing(rng, n):
    sites, width = [Site(10, 10, 0, 5, 150, 0)], rng.choice([0, 20, 200])
    for _ in range(n):
        place = rng.randrange(20), rng.randrange(20)
        due = rng.randint(5 + ceil(dist(place, (10, 10))), 120)
        sites.append(Site(*place, rng.randrange(10), due - width, due, rng.randrange(10)))
    return VehicleRouting(sites, rng.choice([9, 25, 99]), n)


def max_csp(rng, n):
    return MaxCsp(load(f"{n + 2}.3.60%.40%", rng.randrange(99)))


@pytest.mark.parametrize("make", [tours, shop, routing, max_csp])
@pytest.mark.parametrize("n", [1, 2, 4, 5, 9, 25])
def test_every_move_keeps_the_plain_cost_and_can_be_undone(make, n):
    for seed in range(3):
        rng = random.Random(f"{n} {seed}")
        domain = make(rng, n)
        solution, climbers = domain.start(seed), len(domain.climbers)
        accepted = solution.cost, solution.values()
        for _ in range(60):
            move = rng.randrange(climbers + len(domain.mutations) + len(domain.ruins))
            before = solution.cost
            solution.apply(move)
            after = solution.cost
            assert after == pytest.approx(domain.cost(solution.values()), abs=1e-5)
            if move < climbers:
                solution.apply(move)
                assert before >= after == solution.cost
            if (lot := rng.random()) < 0.3:
                solution.accept()
                accepted = solution.cost, solution.values()
            elif lot < 0.6:
                solution.reject()
                assert (solution.cost, solution.values()) == accepted


def optimum(domain, n):
    if not isinstance(domain, VehicleRouting):
        return min(map(domain.cost, permutations(range(n))))
    costs = []
    for order, count in product(permutations(range(1, n + 1)), range(n)):
        for cuts in combinations(range(1, n), count):
            plan = [order[a:b] for a, b in zip((0, *cuts), (*cuts, n), strict=True)]
            with suppress(ValueError):
                costs.append(domain.cost(plan))
    return min(costs)


@pytest.mark.parametrize(("make", "n"), [(tours, 6), (shop, 6), (routing, 5)])
@pytest.mark.parametrize(
    "selector", ["ils", "hmm(accept=annealing,searches=2)", "uniform(accept=late)"]
)
def test_a_search_finds_the_optimum_of_a_small_instance(make, n, selector):
    domain = make(random.Random(selector), n)
    found = search(domain, selector, moves=400)
    assert found.cost == pytest.approx(optimum(domain, n))
    assert found == search(domain, selector, moves=400)


def test_no_insertion_improves_what_the_flow_shops_climber_leaves():
    for seed in range(5):
        domain = shop(random.Random(seed), 10)
        solution = domain.start(seed)
        for move in 2, 2, 3, 2, 0:
            solution.apply(move)
        for old, new in permutations(range(10), 2):
            order = solution.values()
            order.insert(new, order.pop(old))
            assert domain.cost(order) >= solution.cost


def test_the_plain_costs_agree_with_values_worked_out_by_hand():
    assert FlowShop([[3, 2], [1, 4]]).cost([0, 1]) == 9
    assert FlowShop([[3, 2], [1, 4]]).cost([1, 0]) == 7
    corner = [(0, 0), (10, 0), (10, 10)]
    lengths = [
        TravellingSalesman(corner, rule).cost([2, 0, 1]) for rule in ("EUC_2D", "CEIL_2D", "ATT")
    ]
    assert lengths == [34, 35, 13]
    # Half a degree of a great circle is 55.7 km.
    assert TravellingSalesman([(0, 0), (-0.30, 0)], "GEO").distance(0, 1) == 56
    sites = [Site(0, 0, 0, 0, 40, 0), Site(3, 4, 2, 10, 12, 5), Site(3, 0, 2, 0, 19, 9)]
    fleet = VehicleRouting(sites, 4, 1)
    assert fleet.cost([[1, 2]]) == fleet.vehicle + 12 < fleet.cost([[1], [2]])
    assert not fleet.shortfall([[1, 2]]) and "fleet's 1" in fleet.shortfall([[1], [2]])
    for plan, fault in ([[2, 1]], "late at customer 1"), ([[1]], "each customer once"):
        with pytest.raises(ValueError, match=fault):
            fleet.cost(plan)
    with pytest.raises(ValueError, match="capacity"):
        VehicleRouting(sites, 3, 1).cost([[1, 2]])


def test_moves_that_miscount_are_found_out():
    class Miscounted(FlowShop):
        def cost(self, values):
            return super().cost(values) + 1

    with pytest.raises(InputError, match=r"claim the cost 7.*but it is 8"):
        search(Miscounted([[3, 2], [1, 4]]), moves=5)
