"""Bounds that creep round a cycle."""

from collections import Counter
from random import Random

import pytest

from harness.xcsp import read
from solvers.configuration import configure
from solvers.model.constraint import Condition, Intension
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Var
from solvers.model.globals import Cumulative, Element, Lex, NoOverlap, Sum
from solvers.native import solve
from solvers.outcome import Budget, Status
from solvers.posting.globals import resources
from solvers.posting.translation import recipes
from solvers.propagators.cycles import proof
from tests.engine_tools import assert_sound, network_of, problem_of


def stated(*predicates):
    return "".join(f"<intension>{one}</intension>" for one in predicates)


def apart(origins, lengths):
    return f"<noOverlap><origins>{origins}</origins><lengths>{lengths}</lengths></noOverlap>"


CLOSE = stated("le(x,y)", "le(y,add(x,3))")
IMPOSSIBLE = {
    "comparisons": stated("lt(x,y)", "lt(y,z)", "le(z,x)"),
    "equalities": stated("eq(x,add(y,1))", "eq(y,x)"),
    "either": stated("or(lt(x,y),lt(x,z))", "le(y,x)", "le(z,x)"),
    "both ways": stated("eq(b,lt(x,y))", "eq(b,le(y,x))"),
    "sum": stated("le(add(x,p),y)", "le(y,x)"),
    "reified sums": stated("or(le(add(x,p,3),y),le(add(y,p),x))") + CLOSE,
    "weights": stated("lt(mul(3,x),mul(2,y))", "le(mul(2,y),mul(3,x))"),
    "rounding": stated(
        "eq(add(mul(2,x),mul(3,b)),add(mul(2,y),1))", "le(x,y)", "lt(b,p)", "eq(p,1)"
    ),
    "mean": stated("gt(mul(2,z),add(x,y))", "ge(x,z)", "ge(y,z)"),
    "maximum": stated("eq(z,max(x,y))", "lt(x,z)", "lt(y,z)"),
    "minimum": stated("eq(z,min(x,y))", "lt(x,z)"),
    "distance": stated("gt(dist(x,y),3)") + CLOSE,
    "product": stated("lt(mul(x,p),y)", "le(y,x)"),
    "quotient": stated("eq(div(x,3),y)", "lt(x,mul(3,y))"),
    "if": stated("eq(z,if(b,x,y))", "lt(x,z)", "lt(y,z)"),
    "element": "<element><list>x y</list><index>b</index><value>z</value></element>"
    + stated("lt(x,z)", "lt(y,z)"),
    "lex": "<lex><list>x b</list><list>y p</list><operator>le</operator></lex>" + stated("lt(y,x)"),
    "machine": apart("x y", "5 5") + CLOSE,
    "boxes": apart("(x,b)(y,0)", "(5,2)(5,2)") + CLOSE,
    "cumulative": "<cumulative><origins>x y z</origins><lengths>5 5 5</lengths><heights>1 1 1"
    "</heights><condition>(le,2)</condition></cumulative>" + stated("eq(z,x)") + CLOSE,
}
SEARCHES = [("default", "tuned"), ("dom", "plain"), ("vsids", "plain")]


def instance(path, constraints, objective=""):
    vast = "".join(f'<var id="{name}">0..1000000000</var>' for name in "xyz")
    path.write_text(
        f'<instance format="XCSP3" type="{"COP" if objective else "CSP"}"><variables>{vast}'
        '<var id="b">0 1</var><var id="p">1..3</var></variables>'
        f"<constraints>{constraints}</constraints>{objective}</instance>"
    )
    return read(path)


@pytest.mark.parametrize("kind", IMPOSSIBLE)
def test_a_cycle_through_a_billion_values_is_refuted(kind, tmp_path):
    problem = instance(tmp_path / "cycle.xml", IMPOSSIBLE[kind])
    for search in SEARCHES:
        outcome = solve(problem, configure(*search), budget=Budget(checks=300_000))
        assert outcome.status == Status.UNSAT, search


@pytest.mark.parametrize("search", SEARCHES)
def test_a_cycle_below_the_root_refutes_only_its_branch(search, tmp_path):
    constraints = apart("x y", "5 5") + stated("le(x,y)", "imp(b,le(y,add(x,3)))")
    goal = "<objectives><maximize>b</maximize></objectives>"
    problem = instance(tmp_path / "lag.xml", constraints, goal)
    outcome = solve(problem, configure(*search), budget=Budget(checks=300_000))
    assert (outcome.status, outcome.objective) == (Status.OPTIMUM, 0)


def test_a_creep_that_ends_jumps_to_its_fixed_point(tmp_path):
    network = network_of(instance(tmp_path / "max.xml", stated("eq(z,max(x,17))", "lt(x,z)")))
    assert network.start() and network.meter.checks < 10_000
    assert [(x.lo, x.hi) for x in network.variables[:3:2]] == [(0, 16), (17, 17)]


def link(rng, x, y, z, b):
    """Mostly says that x is about as large as y, or less."""
    gap, k = rng.randint(-1, 1), rng.randint(1, 2)
    less = Call("le", (Call("add", (x, gap)), y))
    size = rng.choice([2, 5, Call("add", (b, 3)), Call("mul", (b, 4))])
    terms = [Call(op, (y, rng.choice([z, rng.randint(0, 3)]))) for op in ("max", "min")]
    terms += [Call("abs", (y,)), Call("mul", (y, Call("add", (b, rng.randint(-1, 1)))))]
    tests = [less, less, Call(rng.choice(["or", "iff"]), (b, less))]
    tests += [Call("le", (x, terms[0]))] * 3
    tests += [Call("imp", (b, Call("eq", less.args)))]
    tests += [Call("le", (less.args[0], term)) for term in terms]
    tests += [
        Call("le", (Call(term.op, (x, *term.args[1:])), Call("sub", (y, gap)))) for term in terms
    ]
    return rng.choice(
        [
            *map(Intension, tests),
            Sum(
                (x, y, b), (k + 1, -2, rng.randint(-2, 2)), Condition(rng.choice(["le", "eq"]), gap)
            ),
            Sum((x, y, z), (2, -1, -k), Condition("le", gap)),
            Element((y, z), b, Condition(rng.choice(["lt", "gt"]), x)),
            Lex((x, b), (y, rng.randint(0, 1)), k == 1),
            Lex((b, x), (rng.randint(0, 1), y), k == 1),
            NoOverlap(((x,), (y,), (z,))[: k + 1], ((size,), (5,), (1,))[: k + 1]),
            NoOverlap(((x, b), (y, 0)), ((size, 1), (5, 1))),
            Cumulative((x, y, z), (size, 6, 6), (1, 1, 1), Condition("le", Call("add", (b, 1)))),
        ]
    )


def check_random_cycle(seed):
    rng = Random(seed)
    low = rng.choice([-4, 0])
    domains = [Domain.between(low, low + rng.choice([11, 70, 70]))] * 3 + [Domain.between(0, 1)]
    x, y, z, b = map(Var, range(4))
    links = [link(rng, x, y, z, b)]
    slack = 4 * isinstance(links[0], NoOverlap | Cumulative)
    for smaller in (y, z):  # the way back, in all branches or in some
        back = Call("le", (Call("add", (smaller, rng.randint(0, 2) - slack)), x))
        when = rng.choice([0, b, Call("not", (b,)), Call("eq", (z, low))])
        links += [Intension(Call("or", (when, back)))] * (smaller is y or rng.random() < 0.5)
    if rng.random() < 0.5:
        links.append(link(rng, *rng.sample([x, y, z], 3), b))
    within = [range(low, low + 12)] * 2 + [rng.sample(range(low, low + 7), 3), [0, 1]]
    assert_sound(problem_of(domains, *links), rng, within=within)


@pytest.fixture
def eager(monkeypatch):
    """Looks for a cycle at once, and counts what it finds."""
    found, find = Counter(), proof._find

    def counting(creep):
        if jump := find(creep):
            found["jumps" if jump.floors else "fails"] += 1
        creep.laps = 1
        return jump

    for name, value in {"WIDE": 0, "CALM": 0, "LAPS": 1, "_find": counting}.items():
        monkeypatch.setattr(proof, name, value)
    for limit in ("MAX_PAIRS", "MAX_COMBINATIONS", "MAX_FUNCTION"):
        monkeypatch.setattr(recipes, limit, 0)
    return found


def test_jumps_and_their_explanations_lose_no_solution(eager, monkeypatch):
    for seed in range(40):
        monkeypatch.setattr(resources, "MAX_ORDERED", 2 + seed % 2)
        check_random_cycle(seed)
    assert eager["jumps"] > 1 and eager["fails"] > 5
