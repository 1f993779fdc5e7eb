"""Clause learning as a researcher turns it on."""

from random import Random

import pytest

from solvers.configuration import configure
from solvers.errors import InputError
from solvers.model.constraint import Intension
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.problem import Problem
from solvers.native import solve
from solvers.outcome import Budget, Status

SPY = """
from solvers.heuristics.base import VariableOrder
class Spy(VariableOrder):
    heard = []
    def score(self, x):
        return -x.id
    def learnt(self, clause):
        variables = [clause.variable(at) for at in range(clause.size())]
        assert all(map(clause.involved.has, variables)) and clause.constraints.size > 0
        self.heard.append((len(variables), clause.lbd))
"""


def hidden_pigeons(free, pigeons=4):
    """A search in the order of declaration meets the pigeons again under each free variable."""
    domains = [Domain.between(0, 1)] * free + [Domain.between(1, pigeons - 1)] * pigeons
    holes = range(free, free + pigeons)
    apart = [Intension(Call("ne", (Var(a), Var(b)))) for a in holes for b in holes if a < b]
    return Problem([f"x{i}" for i in range(len(domains))], domains, apart)


def test_a_clause_spares_the_search_its_thrashing():
    problem = hidden_pigeons(10)
    assert solve(problem, configure("dom", "plain")).fails == 6 * 2**10
    outcome = solve(problem, configure("dom", "plain", {"clauses": True}))
    assert outcome.status == Status.UNSAT and outcome.fails <= 6


def test_a_run_records_what_its_order_heard(tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    configuration = configure("spy.py:Spy", "plain", {"clauses": True}, tmp_path)
    outcome = solve(hidden_pigeons(2, 6), configuration)
    lengths, lbds = zip(*configuration.load(configuration.root).heard, strict=True)
    assert outcome.clauses == len(lengths) == outcome.fails - 1
    assert outcome.clause_length == pytest.approx(sum(lengths) / len(lengths))
    assert outcome.clause_lbd == pytest.approx(sum(lbds) / len(lbds))


@pytest.mark.parametrize("profile", ["plain", "luby", "classic"])
def test_only_vsids_learns_unasked(profile):
    problem = hidden_pigeons(0)
    assert solve(problem, configure("default", profile)).clauses is None
    assert solve(problem, configure("vsids", profile)).clauses > 0


@pytest.mark.parametrize(
    ("text", "clauses"),
    [("rotate(dom(clauses=true),dom)", False), ("rotate(dom,dom(clauses=false))", True)],
)
def test_arms_may_differ_in_learning(text, clauses):
    options = {"restart_on": "fails", "cutoff": 5, "clauses": clauses}
    outcome = solve(hidden_pigeons(0, 7), configure(text, "luby", options))
    assert outcome.status == Status.UNSAT and len(outcome.plays) == 2
    assert 0.2 * outcome.fails < outcome.clauses < 0.8 * outcome.fails


def test_glucose_restarts_only_when_the_clauses_get_worse():
    outcome = solve(hidden_pigeons(0, 8), configure("vsids", "plain", {"restarts": "glucose"}))
    assert outcome.status == Status.UNSAT and 0 < outcome.restarts < outcome.nodes // 100 - 1


def test_glucose_goes_on_where_a_cutoff_of_nodes_would_reach_no_failure():
    rng, idle, count = Random(0), 120, 100

    def clause():
        chosen = rng.sample(range(idle, idle + count), 3)
        return Call("or", tuple(Call("eq", (Var(x), rng.randrange(2))) for x in chosen))

    domains = [Domain.between(0, 1)] * (idle + count)
    constraints = [Intension(clause()) for _ in range(420)]
    problem = Problem([f"x{i}" for i in range(len(domains))], domains, constraints)
    configuration = configure("dom", "plain", {"clauses": True, "restarts": "glucose"})
    outcome = solve(problem, configuration, budget=Budget(nodes=50_000))
    assert outcome.status == Status.SAT and outcome.restarts > 0


def test_vsids_may_be_asked_to_learn():
    assert configure("vsids", "plain", {"clauses": True}).learns


def test_a_history_that_overflows_costs_clauses_but_no_solution():
    x, y, b, c = map(Var, range(4))
    steps = Call("lt", (x, y)), Call("lt", (Call("add", (y, 1)), x))
    constraints = [Intension(Call("imp", (Call("eq", (b, c)), step))) for step in steps]
    domains = [Domain.between(0, 3 * 10**6)] * 2 + [Domain.between(0, 1)] * 2
    problem = Problem(list("xybc"), domains, constraints)
    outcome = solve(problem, configure("dom", "plain", {"clauses": True}))
    assert outcome.status == Status.SAT and outcome.solution[2:] == [0, 1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("vsids(clauses=false)", {}, "needs the clauses"),
        ("vsids", {"clauses": False}, "text settles"),
        ("vsids", {"restarts": "glucose", "restart_on": "nodes"}, "count fails"),
        ("dom(clauses=1)", {}, "true or false"),
        ("dom", {"restarts": "glucose"}, "learns no clauses"),
        ("dom", {"clause_mb": 5}, "learns no clauses"),
        ("vsids", {"backjumping": True}, "every round learns"),
        ("dom(clauses=false)", {"clauses": True}, "text settles"),
    ],
)
def test_what_learning_makes_idle_is_refused(text, options, message):
    with pytest.raises(InputError, match=message):
        configure(text, "plain", options)


def test_a_long_creep_of_bounds_is_not_analysed(monkeypatch):
    """Each explanation would walk along all the steps before it."""
    monkeypatch.setattr("solvers.propagators.cycles.proof.WIDE", 10**6)
    x, y, b = map(Var, range(3))
    steps = [Intension(Call("or", (b, Call("lt", pair)))) for pair in ((x, y), (y, x))]
    domains = [Domain.between(0, 10**5)] * 2 + [Domain.between(0, 1)]
    outcome = solve(
        Problem(list("xyb"), domains, steps), configure("dom+min", "plain", {"clauses": True})
    )
    assert (outcome.solution[2], outcome.fails, outcome.clauses) == (1, 1, 0)
