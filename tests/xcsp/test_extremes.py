"""Input at the edges: vast exponents, huge domains, and constraints that take long to post."""

import os
import signal
from itertools import count, product

import pytest

from harness.verify import check, verify
from solvers import native
from solvers.configuration import configure
from solvers.errors import UnsupportedError
from solvers.outcome import Budget, Status
from solvers.posting.builder import Builder

VAST = 10**17
POWER = "<intension> eq(pow(x[0],x[1]),x[2]) </intension>"
WIDE = f'<array id="x" size="[3]"> -{VAST + 1}..{VAST + 1} </array>'


def test_a_vast_negative_exponent_is_checked_at_once(model):
    problem = model(POWER, WIDE)
    results = {-7: (0, 0), -1: (1, -1), 0: (None, None), 1: (1, 1), 2: (0, 0)}
    for base, odd, result in product(results, [0, 1], [-1, 0, 1]):
        holds = verify(problem, [base, -VAST - odd, result]) is None
        assert holds == (results[base][odd] == result)


def test_a_power_too_large_to_compute_is_refused(model):
    problem = model(POWER, WIDE)
    assert check(problem, f"v -1 {VAST} 1").valid
    with pytest.raises(UnsupportedError, match="too large to compute"):
        check(problem, f"v 2 {VAST} 0")


@pytest.mark.parametrize("term", [f"{'sqr(' * 99}x[0]{')' * 99}", "mul(x[0],9x1000000)"])
def test_a_product_too_large_to_compute_is_refused(term, model):
    problem = model(f"<intension> ge({term},0) </intension>")
    assert check(problem, "v 0 0 0").valid
    with pytest.raises(UnsupportedError, match="too large to compute"):
        check(problem, "v 2 0 0")


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ("div(x[0],{})", Status.SAT),  # 1 / 1
        ("mod(x[0],{})", Status.UNSAT),  # remainders shrink, down to a division by 0
        ("sqr({})", Status.UNSUPPORTED),  # its values pass the limit on arithmetic
        ("pow({},x[0])", Status.UNSUPPORTED),
    ],
)
def test_deep_nesting_does_not_double_at_each_level(call, status, model):
    term = "x[1]"
    for _ in range(60):
        term = call.format(term)
    outcome = native.solve(model(f"<intension> ge({term},0) </intension>"), configure())
    assert outcome.status == status


@pytest.fixture
def endless(model, monkeypatch):
    """Posting it never polls the meter, and would outlast any test."""
    monkeypatch.setattr(Builder, "require", lambda *_: sum(1 for _ in count()))
    return model("<intension> ge(x[0],x[1]) </intension>")


def test_the_time_limit_stops_the_posting_of_one_constraint(endless):
    outcome = native.solve(endless, configure(), budget=Budget(wall_s=0.2))
    assert (outcome.status, outcome.stopped_by) == (Status.UNKNOWN, "time")
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


def test_a_signal_stops_the_posting_of_one_constraint(endless):
    before = signal.signal(signal.SIGVTALRM, lambda *_: os.kill(os.getpid(), signal.SIGTERM))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        assert native.solve(endless, configure()).stopped_by == "signal"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def test_precedence_over_huge_domains_counts_the_partitions_of_its_list(model):
    problem = model(
        "<precedence> x[] </precedence>", '<array id="x" size="[4]"> -5 7..1000000000 </array>'
    )
    assert native.solve(problem, configure(), all_solutions=True).solutions == 15  # Bell's number


def test_a_huge_domain_keeps_the_holes_of_several_unary_tables(model):
    def table(values):
        listed = " ".join(map(str, values))
        return f"<extension><list> x[0] </list><conflicts> {listed} </conflicts></extension>"

    problem = model(
        table(range(1, 60, 3)) + table(range(0, 60, 2)) + "<intension> lt(x[0],x[1]) </intension>",
        '<array id="x" size="[2]"><domain for="x[0]"> 0..1000000000 </domain>'
        '<domain for="x[1]"> 60 </domain></array>',
    )
    assert native.solve(problem, configure(), all_solutions=True).solutions == 20
