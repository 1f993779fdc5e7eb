"""What is posted for long lists, on lists short enough to check."""

from itertools import product
from random import Random

import pytest

from harness.xcsp import read
from harness.xcsp.xcsp3.forms import connection
from solvers.configuration import configure
from solvers.engine.gaps import Gaps
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Var
from solvers.model.globals import (
    AllDifferent,
    AllDifferentLists,
    AllEqual,
    BinLoads,
    Cardinality,
    Channel,
    Circuit,
    Count,
    Cumulative,
    Element,
    ElementMatrix,
    Extremum,
    ExtremumArg,
    NoOverlap,
    NValues,
    Precedence,
)
from solvers.native import solve
from solvers.outcome import Budget, Status
from solvers.posting import long_lists
from solvers.posting.globals import element, resources
from solvers.propagators.peaks import Peaks
from tests.engine_tools import assert_sound, brute_force, network_of, problem_of
from tests.list_models import models
from tests.propagators.sketches import variables
from tests.random_models import random_case, truth
from tests.random_options import any_configuration
from tests.test_counts import check_random_model


@pytest.fixture
def all_long(monkeypatch):
    monkeypatch.setattr(long_lists, "LONG", 1)
    monkeypatch.setattr(long_lists, "FAN", 2)
    monkeypatch.setattr(resources, "MAX_ORDERED", 2)


@pytest.fixture(params=[0, 1 << 24], ids=["lazy throughout", "lazy until a failure"])
def lazy(request, all_long, monkeypatch):
    monkeypatch.setattr(long_lists, "MAX_REMOVALS", request.param)


def cardinality(m):
    values = m.some(4) or (0, 2)
    lows, counts = m.rng.choices([0, 0, 1], k=4), [m.var(range(4)), 1, 0, 2]
    occurs = [
        m.rng.choice([Condition("in", Domain.between(low, low + 2)), Condition("eq", count)])
        for low, count in zip(lows, counts, strict=True)
    ]
    return Cardinality(m.vars(4), values, tuple(occurs[: len(values)]))


def packing(m):
    sizes = tuple(m.rng.choices([1, 2, 3], k=4))
    loads = Condition("le", 4), Condition("eq", m.var(range(6))), m.condition(range(4), m.var)
    return BinLoads(m.vars(4, range(3)), sizes, loads)


def channel(m):
    left = m.vars(m.rng.choice([2, 3]), range(1, 4))
    return Channel(left, m.vars(3, range(-1, 2)), -1, 1)


def machine(m):
    lengths = tuple((length,) for length in m.rng.choices([1, 2, 3], k=4))
    return NoOverlap(tuple((x,) for x in m.vars(4, range(-2, 7), 4)), lengths)


def resource(m):
    lengths, heights = (tuple(m.rng.choices([0, 1, 2, 2, 3], k=4)) for _ in range(2))
    return Cumulative(m.vars(4, range(-2, 4), 4), lengths, heights, Condition("le", 3))


def rectangles(m):
    origins = tuple((m.var(range(-1, 3)), m.var(range(1, 4), 2)) for _ in range(3))
    return NoOverlap(origins, tuple(tuple(m.rng.choices([1, 2], k=2)) for _ in origins))


def lists(m):
    rows = tuple(m.vars(2, range(3), 2) for _ in range(3))
    return AllDifferentLists(rows, tuple(m.rng.sample([(0, 0), (1, 2)], m.rng.randint(0, 1))))


LAZY = {
    "lists": lists,
    "cumulative": resource,
    "rectangles": rectangles,
    "count": lambda m: Count(m.vars(3), m.vars(1), m.condition(range(3), m.var)),
    "allDifferent": lambda m: AllDifferent(m.vars(4, most=5), m.some(1)),
    "cardinality": cardinality,
    "binPacking": packing,
    "channel": channel,
    "circuit": lambda m: Circuit(m.vars(4, range(4), 4), m.rng.choice([None, m.var(range(5))])),
    "nValues": lambda m: NValues(m.vars(4), Condition("eq", m.var(range(5), 2)), m.some(1)),
    "noOverlap": machine,
}


@pytest.mark.parametrize("name", LAZY)
def test_lazy_filtering_and_its_explanations_lose_no_solution(name, lazy):
    for kind in "small", "sparse", "wide":
        for m in models(kind, 12):
            m.check(LAZY[name](m))


@pytest.mark.parametrize("name", LAZY)
def test_any_search_over_lazy_filtering_finds_all_solutions(name, lazy):
    for m in models("small", 12):
        constraint = LAZY[name](m)
        problem = problem_of(m.domains, constraint)
        outcome = solve(problem, any_configuration(m.rng), all_solutions=True)
        assert outcome.solutions == len(brute_force(problem))


FORMS = """all_different all_equal cardinality bin_packing channel circuit count n_values no_overlap
cumulative element element_matrix extremum extremum_arg precedence"""


@pytest.mark.parametrize("form", FORMS.split())
def test_long_lists_take_any_terms(form, lazy, tmp_path):
    for number in range(3):
        check_random_model(f"long {form} {number}", tmp_path / "model.xml", form)


def test_a_long_list_is_channelled_to_a_value(all_long, monkeypatch, tmp_path):
    monkeypatch.setattr(connection, "MAX_LINKS", 0)
    for seed in range(15):
        case = random_case(Random(seed), "channel_value", objective=False)
        (tmp_path / "model.xml").write_text(case.text)
        outcome = solve(read(tmp_path / "model.xml"), configure("default"), all_solutions=True)
        assert outcome.solutions == sum(truth(case.holds, v) for v in product(*case.domains))


def test_a_result_and_a_huge_index_keep_supported_bounds(monkeypatch):
    monkeypatch.setattr(element, "MAX_BITS", 0)
    for seed in range(40):
        rng = Random(seed)
        terms, results = tuple(rng.choices(range(8), k=7)), rng.sample(range(8), 6)
        domains = [Domain.between(0, 10**9), Domain.between(0, rng.choice([9, 99, 10**9]))]
        problem = problem_of(domains, Element(terms, Var(0), Condition("eq", Var(1)), 1))
        assert_sound(problem, rng, within=[range(1, 8), results])
        network = network_of(problem)
        assert network.start()
        assert (network.variables[1].lo, network.variables[1].hi) == (min(terms), max(terms))


XS, FIRST, SECOND, THIRD = variables(9), Var(9), Var(10), Var(11)
BY_EVENTS = {
    "element": Element(XS, FIRST, Condition("eq", SECOND)),
    "matrix": ElementMatrix((XS[:3], XS[3:6], XS[6:]), FIRST, THIRD, Condition("eq", SECOND)),
    "maximum": Extremum(XS, True, Condition("eq", SECOND)),
    "minimum": Extremum(XS, False, Condition("eq", SECOND)),
    "first maximum": ExtremumArg(XS, True, Condition("eq", FIRST), "first"),
    "last minimum": ExtremumArg(XS, False, Condition("eq", FIRST), "last"),
    "any maximum": ExtremumArg(XS, True, Condition("eq", FIRST), "any"),
    "precedence": Precedence(XS, (2, 0, 1)),
    "covering precedence": Precedence(XS, (2, 0, 1), True),
    "allEqual": AllEqual(XS, (0, 1)),
    "not all equal": NValues(XS[:4], Condition("ge", 2)),
}


@pytest.mark.parametrize("name", BY_EVENTS)
def test_filtering_by_events_prunes_what_a_full_pass_does(name, monkeypatch):
    values = Domain.between(0, 1 if name == "not all equal" else 3)
    problem = problem_of([values] * 9 + [Domain.between(0, 8), values, values], BY_EVENTS[name])
    short = network_of(problem)
    monkeypatch.setattr(long_lists, "LONG", 1)
    monkeypatch.setattr(long_lists, "FAN", 2)
    networks, rng = (short, network_of(problem)), Random(name)
    assert all(network.start() for network in networks)
    for _ in range(1500):
        free = [x for x in short.variables[:12] if x.size > 1]
        chosen = rng.sample(free, min(len(free), rng.choice([1, 1, 2])))
        changes = [(x.id, rng.choice(["remove", "assign"]), rng.choice(x.values())) for x in chosen]
        found = []
        for network in networks:
            network.trail.push()
            for number, change, value in changes:
                getattr(network.variables[number], change)(value)
            alive = network.queue.propagate()
            found.append(alive and [x.values() for x in network.variables[:12]])
        assert found[0] == found[1]
        if not (free and alive):
            for _ in range(rng.randint(1 + (not free), short.trail.level)):
                for network in networks:
                    network.trail.pop()


def test_a_long_list_is_filtered_in_full_at_the_root_and_after_a_failure(all_long):
    def start(count, values):
        domains = [Domain.between(1, values)] * count
        network = network_of(problem_of(domains, AllDifferent(variables(count))))
        return network if network.start() else None

    assert start(6, 5) is None
    network = start(5, 5)
    x, y, z = network.variables[:3]
    for fixed, consistent, left in ([x], True, 5), ([x, y], False, 5), ([x], True, 4):
        network.trail.push()
        assert all(each.assign(1) for each in fixed)
        assert (network.queue.propagate(), z.size) == (consistent, left)
        network.trail.pop()


@pytest.mark.parametrize("name", ["allDifferent", "lists", "channel", "binPacking"])
def test_the_checks_of_an_easy_long_list_grow_with_its_length(name, all_long, monkeypatch):
    monkeypatch.setattr(long_lists, "MAX_REMOVALS", 0)

    def checks(n):
        constraint = {
            "allDifferent": AllDifferent(variables(n)),
            "lists": AllDifferentLists(tuple((0, x) for x in variables(n))),
            "channel": Channel(variables(n), variables(2 * n, n)),
            "binPacking": BinLoads(variables(n), (3,) * n, (Condition("le", 7),) * n),
        }[name]
        problem = problem_of([Domain.between(0, n - 1)] * (2 * n), constraint)
        outcome = solve(problem, configure("default"), budget=Budget(nodes=10 * n))
        assert outcome.status == Status.SAT
        assert constraint.holds(outcome.solution)
        return outcome.checks

    assert checks(400) <= 15 * checks(40)


def test_peaks_find_the_end_of_a_run_of_small_amounts():
    rng, trail = Random(0), network_of(problem_of([])).trail
    for count in 1, 2, 7, 16:
        amounts = rng.choices(range(4), k=count)
        peaks = Peaks(trail, amounts)
        for _ in range(100):
            end = start = rng.randrange(count)
            amounts[start] = rng.randrange(4)
            peaks.put(start, amounts[start])
            least, step = amounts[start] + 1, rng.choice([1, -1])
            while 0 <= end + step < count and amounts[end + step] < least:
                end += step
            assert peaks.last_below(start, least, step) == end


def test_gaps_that_touch_are_skipped_as_one():
    rng, network = Random(0), network_of(problem_of([]))
    gaps, absent = Gaps(network.trail, network.meter), set()
    for start in rng.sample(range(-40, 40, 2), 36):
        gaps.add(start, start + 1)
        absent |= {start, start + 1}
        for step in 1, -1:
            end = start
            while end in absent:
                end += step
            assert gaps.skip(start, step) == end


def test_a_knights_tour_of_over_a_thousand_cells_keeps_its_full_filtering(monkeypatch):
    side, jumps = 32, [(a, b) for a, b in product(range(-2, 3), repeat=2) if abs(a * b) == 2]
    cells = list(product(range(side), repeat=2))
    domains = [
        Domain.of((r + a) * side + c + b for a, b in jumps if 0 <= r + a < side > c + b >= 0)
        for r, c in cells
    ]
    problem = problem_of(domains, Circuit(tuple(map(Var, range(len(cells))))))
    counts = []
    for long in 1000, 10**6:
        monkeypatch.setattr(long_lists, "LONG", long)
        outcome = solve(problem, configure("dom", "plain"), budget=Budget(nodes=300))
        counts.append((outcome.nodes, outcome.fails, outcome.checks))
    assert counts[0] == counts[1]
