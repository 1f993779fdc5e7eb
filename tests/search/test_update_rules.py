"""Each heuristic on a short trace whose values were worked out from its definition."""

import random
from collections import Counter

import pytest
from librt.random import Random
from pytest import approx
from scipy import stats

from solvers.classic.posting.structure import Structure
from solvers.engine.meter import Meter
from solvers.engine.network import Network
from solvers.engine.propagator import AT_ONCE, Propagator
from solvers.engine.queue import Queue
from solvers.engine.state import State
from solvers.engine.universe import Universe
from solvers.heuristics.activity import Activity, LeastActive, student
from solvers.heuristics.conflicts import ConflictOrdering
from solvers.heuristics.frba import Frba
from solvers.heuristics.impact import Impact, LeastImpact
from solvers.heuristics.pick import PickDom
from solvers.heuristics.ranking import ABSENT, Ranking
from solvers.heuristics.structural import Dom, DomDdeg, DomDeg, Rand
from solvers.heuristics.wdeg import Cacd, Chs, DomWdeg, Wdeg
from solvers.model.constraint import Intension
from solvers.model.expressions import Call, Var
from solvers.search.branchers import TwoWay
from solvers.search.last_conflict import LastConflicts


class Trace:
    """Variables 0..size-1, and constraints that do nothing: the test plays their part."""

    def __init__(self, sizes=(4, 4, 4, 4), scopes=((0, 1), (1, 2), (0, 2, 3))):
        network = Network(Queue(Meter(lambda: None)))
        self.x = [network.add_variable(Universe(((0, size - 1),))) for size in sizes]
        self.c = [Propagator(network, [self.x[i] for i in scope], AT_ONCE) for scope in scopes]
        network.declared = len(sizes)
        self.state = State(network, self.x, 1, True)
        self.queue = network.queue
        self.state.keep_history(True, False, False)
        self.brancher = TwoWay(self.state)

    def decide(self, variable, value):
        self.state.begin_branch()
        self.queue.wiped = self.queue.source = -1
        self.brancher.decide(self.x[variable], value, value)

    def fail(self, order, constraint, wiped=-1):
        self.state.failures += 1
        self.queue.wiped = wiped
        order.failed(self.c[constraint])

    def scores(self, order):
        order.refresh()
        return [order.score(x) if x.size > 1 else None for x in self.x]


def test_dom_takes_the_first_smallest_domain():
    trace = Trace((4, 3, 3, 5))
    order = Dom(trace.state)
    assert order.choose().id == 1
    trace.decide(1, 0)
    assert order.choose().id == 2
    trace.brancher.unwind()
    assert order.choose().id == 1


def test_deg_counts_all_constraints_and_ddeg_the_live_ones():
    trace = Trace()
    static, dynamic = DomDeg(trace.state), DomDdeg(trace.state)
    trace.decide(0, 0)
    assert trace.scores(static) == [None, 2 / 4, 2 / 4, 1 / 4]
    assert trace.scores(dynamic) == [None, 1 / 4, 2 / 4, 1 / 4]
    trace.decide(2, 0)
    assert trace.scores(dynamic) == [None, 0, None, 0]
    trace.brancher.unwind()
    assert trace.scores(dynamic) == [2 / 4, 2 / 4, 2 / 4, 1 / 4]


def test_dom_wdeg_credits_the_variables_that_were_free_when_the_branch_began():
    trace = Trace()
    order = DomWdeg(trace.state)
    trace.decide(0, 0)
    trace.decide(2, 0)
    trace.fail(order, 2, wiped=3)
    assert trace.scores(order) == [None, 1 / 4, None, 1 / 4]
    trace.brancher.unwind()
    assert trace.scores(order) == [1 / 4, 1 / 4, 2 / 4, 2 / 4]
    order.flush()
    assert trace.scores(order) == [1 / 4] * 4


def test_cacd_shares_a_failure_by_arity_and_domain_size():
    trace = Trace()
    order, undivided = Cacd(trace.state), Wdeg(trace.state)
    trace.decide(0, 0)
    trace.x[2].remove(0)
    trace.fail(order, 2, wiped=3)
    undivided.failed(trace.c[2])
    trace.brancher.unwind()
    assert trace.scores(order) == approx([(1 + 1 / 2) / 4, 1 / 4, (1 + 1 / 6) / 4, (1 + 1) / 4])
    assert trace.scores(undivided) == approx([1 / 3, 0, 1 / 9, 2 / 3])


def test_cacd_learns_nothing_from_a_constraint_whose_variables_are_all_fixed():
    trace = Trace()
    order = Cacd(trace.state)
    trace.decide(0, 0)
    trace.x[1].assign(0)
    trace.fail(order, 0)
    trace.brancher.unwind()
    assert trace.scores(order) == [1 / 4] * 4


def test_chs_averages_rewards_and_decays_them_at_a_restart():
    trace = Trace()
    order = Chs(trace.state)
    for constraint in (0, 1, 0):
        trace.fail(order, constraint)
    first, second = (1 - 0.399998) * 0.2 + 0.399998 / 3, 0.399999 / 3
    assert list(order.q) == approx([first, second, 0], abs=1e-12)
    order.restarted()
    order.flush()
    assert order.alpha == 0.4
    second *= 0.995
    expected = [first + 2e-4, first + second + 2e-4, second + 2e-4, 1e-4]
    assert trace.scores(order) == approx([total / 4 for total in expected], abs=1e-9)


def test_activity_decays_only_while_a_variable_is_free():
    trace = Trace()
    order = Activity(trace.state, False)
    trace.decide(0, 0)
    trace.x[1].remove(0)
    order.decided(trace.x[0], 0, True)
    trace.decide(2, 0)
    trace.queue.wiped = 3
    order.decided(trace.x[2], 0, False)
    assert [order.activity(x) for x in trace.x] == approx([1, 0.999, 1, 1])
    trace.brancher.unwind()
    trace.decide(3, 0)
    order.decided(trace.x[3], 0, True)
    assert [order.activity(x) for x in trace.x] == approx([0.999, 0.999**2, 0.999, 2])


def test_activity_survives_the_rescaling_of_its_unit():
    trace = Trace()
    order = Activity(trace.state, False)
    order.unit = 0.9985e100
    for variable in (0, 2):
        trace.decide(variable, 0)
        trace.x[1].remove(variable)
        order.decided(trace.x[variable], 0, True)
    assert order.unit == 1
    assert [order.activity(x) for x in trace.x] == approx([1, 1.999, 1, 0])


@pytest.mark.parametrize(
    ("shrinks", "probes", "mean"),
    [
        (lambda probe: True, 2, 1),
        (lambda probe: probe != 1, 13, 12 / 13),  # t/n < 0.2·(n - 1)/n, so t < 0.2·(n - 1)
        (lambda probe: probe == 1, 200, 1 / 200),
    ],
)
def test_sampling_ends_when_the_means_are_known_to_a_fifth(shrinks, probes, mean):
    trace = Trace()
    order = Activity(trace.state, True)
    samples = []
    while order.wants_probe():
        trace.state.sampling = True
        trace.decide(0, 0)
        samples.append(shrinks(len(samples) + 1))
        if samples[-1]:
            trace.x[1].remove(0)
        order.decided(trace.x[0], 0, True)
        trace.brancher.unwind()
    assert len(samples) == probes
    assert [order.activity(x) for x in trace.x] == approx([1, mean, 0, 0])


def test_the_quantiles_are_students():
    for freedom in range(1, 200):
        assert student(freedom) == approx(stats.t.ppf(0.975, freedom), abs=1e-3)


def test_activity_prefers_the_value_that_shrank_fewest_domains():
    trace = Trace((2, 4, 4, 4))
    order = LeastActive(trace.state)
    for sampling, value, others in ((True, 0, 1), (True, 0, 3), (True, 1, 2), (False, 1, 0)):
        trace.state.sampling = sampling
        trace.decide(0, value)
        for x in trace.x[1 : others + 1]:
            x.remove(0)
        order.decided(trace.x[0], value, True)
        trace.brancher.unwind()
    assert [order.impact(trace.x[0], index) for index in (0, 1)] == [3, (7 * 3 + 1) / 8]
    assert order.choose(trace.x[0]) == 1


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("choco5", [5 / 5, 0, 3 / 5, 1 / 5]),
        (0, [1, 1, 1, 0]),
        (1, [3, 1, 100, 0]),
        (2, [300 / 104, 100 / 104, 10000 / 104, 0]),
        (3, [225 / 104, 75 / 104, 7500 / 104, 0]),
    ],
)
def test_pick_credits_what_took_part_in_a_failure(variant, expected):
    trace = Trace()
    order = PickDom(trace.state, variant)
    trace.decide(0, 0)
    trace.queue.source = 0
    trace.x[1].set_min(2)
    trace.x[2].remove(0)
    trace.queue.source = 1
    trace.x[2].remove(1)
    trace.queue.source = trace.queue.trigger = 2
    trace.x[3].remove(1)
    trace.fail(order, 2)
    trace.brancher.unwind()
    assert trace.scores(order) == approx([credit / 4 for credit in expected])
    order.flush()
    assert trace.scores(order) == [0] * 4


def test_frba_counts_one_failure_for_each_choice():
    trace = Trace()
    order = Frba(trace.state, False)
    order.decided(trace.x[0], 0, True)
    order.decided(trace.x[1], 0, False)
    trace.fail(order, 0)
    trace.fail(order, 0)
    order.flush()
    expected = [0.5 / 2 + 1 / 3, 1.5 / 2 + 1 / 2, 0.5 + 1 / 3, 0.5 + 1 / 3]
    assert trace.scores(order) == approx([score / 4 for score in expected])


@pytest.mark.parametrize(
    "build", [DomDdeg, DomWdeg, Cacd, Wdeg, Chs, lambda state: Frba(state, True)]
)
def test_the_choice_has_the_highest_score_whatever_came_before(build):
    rng = random.Random(0)
    scopes = [rng.sample(range(70), rng.randint(2, 4)) for _ in range(90)]
    trace = Trace([rng.randint(2, 9) for _ in range(70)], scopes)
    order, rival = build(trace.state), Dom(trace.state)
    for step in range(600):
        if rng.random() < 0.2:
            rival.choose()
        x = order.choose()
        if x is not None:
            assert order.score(x) == max(order.score(y) for y in trace.x if y.size > 1)
            trace.decide(x.id, x.lo)
            order.decided(x, x.lo, True)
            rng.choice(trace.x).remove(rng.randrange(9))
        if x is None or rng.random() < 0.3:
            trace.fail(order, rng.randrange(90))
            trace.brancher.unwind()
        if step % 200 == 0:
            order.restarted()
            order.flush()


def test_rand_draws_uniformly_among_the_free_variables():
    trace = Trace([2] * 20)
    order = Rand(trace.state)
    trace.decide(3, 0)
    draws = Counter(order.choose().id for _ in range(3800))
    assert set(draws) == set(range(20)) - {3}
    assert stats.chisquare(list(draws.values())).pvalue > 0.001


@pytest.mark.parametrize("places", [0, 1, 8, 9, 64, 65, 600])
def test_a_ranking_agrees_with_a_scan(places):
    rng, ranking, scores = random.Random(places), Ranking(places), [ABSENT] * places
    for _ in range(200):
        for place in rng.sample(range(places), min(places, rng.randrange(4))):
            scores[place] = rng.choice([ABSENT, -1.0, 0.0, float(rng.randrange(5))])
            ranking.put(place, scores[place])
        top = max(scores, default=ABSENT)
        best = [place for place, score in enumerate(scores) if score == top != ABSENT]
        assert ranking.ties() == len(best)
        assert ranking.winner(None) == (best or [-1])[0]
        assert ranking.winner(Random(rng.randrange(99))) in (best or [-1])


def test_last_conflict_keeps_the_latest_distinct_variables():
    trace = Trace()
    conflicts = LastConflicts(trace.state, 2)
    for variable in (0, 1, 2, 1):
        conflicts.note(trace.x[variable])
    for expected in (1, 2):
        assert conflicts.first_free().id == expected
        trace.decide(expected, 0)
    assert conflicts.first_free() is None


def test_a_variables_constraints_degrees_and_weights_can_be_read():
    trace = Trace(scopes=((0, 1), (1, 2, 1), (0, 2, 3), (3,)))
    state, x, c, order = trace.state, trace.x, trace.c, DomWdeg(trace.state)
    trace.decide(0, 0)
    trace.fail(order, 2)
    order.set_weight(c[1], x[2], 2.5)
    order.set_weight(c[3], x[3], 7.0)
    assert [state.constraints(one) for one in x[1:]] == [c[:2], c[1:3], c[2:]]
    assert [state.degree(one) for one in x] == [2, 2, 2, 2]
    assert [state.dynamic_degree(one) for one in x[1:]] == [1, 2, 1]
    assert [order.weight(one, x[2]) for one in c] == [0, 2.5, 1, 0]
    trace.decide(3, 0)
    order.refresh()
    assert order.weighted_degree(x[2]) == 2.5


@pytest.mark.parametrize("forget", [False, True])
def test_conflict_ordering_takes_the_latest_failure_then_the_smallest_domain(forget):
    trace = Trace((4, 3, 2, 5))
    order = ConflictOrdering(trace.state, forget)
    assert order.choose().id == 2
    for variable, consistent in ((3, False), (0, False), (1, True)):
        trace.state.failures += not consistent
        order.decided(trace.x[variable], 0, consistent)
    assert order.choose().id == 0
    trace.decide(0, 0)
    assert order.choose().id == 3
    trace.brancher.unwind()
    order.restarted()
    assert order.choose().id == (2 if forget else 0)


def test_impacts_are_means_of_the_search_space_that_an_assignment_left():
    trace = Trace((4, 4, 2, 10**6), ())
    x, variables, values = trace.x, Impact(trace.state, 0), LeastImpact(trace.state)
    assert trace.scores(variables) == approx([-1, -1, -1, -1])
    for value, left, consistent in ((0, 1, True), (0, 2, True), (1, 3, False)):
        trace.state.nodes += 1
        trace.decide(0, value)
        x[1].set_max(left)
        variables.decided(x[0], value, consistent)
        values.decided(x[0], value, consistent)
        trace.brancher.unwind()
    shares = [(1 / 4 * 2 / 4 + 1 / 4 * 3 / 4) / 2, 0, 1 / 4, 1 / 4]
    assert [values.score(x[0], value) for value in range(4)] == shares
    assert (variables.choose(), variables.score(x[0])) == (x[0], -sum(shares))
    assert (values.choose(x[0]), values.choose(x[3])) == (2, 0)


@pytest.mark.parametrize(
    ("blocks", "shares"), [(4, [3 / 9, 2 / 9, 1 / 9]), (2, [3 / 9, 3 / 9, 1 / 9])]
)
def test_probing_measures_each_block_and_leaves_no_trace(blocks, shares, make):
    """x < y over 0..2 and 1..3. Of 9 pairs, x ≤ 1 leaves 6, which its two values share."""
    problem = make.problem([(0, 2), (1, 3)], [Intension(Call("lt", (Var(0), Var(1))))])
    structure = Structure(problem, Meter(lambda: None))
    network = structure.network("gac")
    assert structure.start(network, False)
    x, y = network.variables[:2]
    state = State(network, [x, y], 1, False)
    phases = x.phase, y.phase
    Impact(state, blocks)
    assert [LeastImpact(state).score(x, value) for value in range(3)] == approx(shares)
    assert (x.size, y.size, x.phase, y.phase) == (3, 3, *phases)
