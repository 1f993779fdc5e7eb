"""Posts normal predicates, and ties them to literals."""

from solvers.engine.network import VAST
from solvers.engine.variable import Variable
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Param, Var
from solvers.posting.builder import Builder
from solvers.posting.expressions.analysis import Leaf, abstract, difference, variables_in
from solvers.posting.expressions.normal import (
    CONNECTIVES,
    MIRRORED,
    compare,
    conjuncts,
    is_predicate,
)
from solvers.posting.expressions.ranges import comparing, complement, restrict
from solvers.posting.expressions.tabulate import truth_set
from solvers.posting.translation import recipes, sums, terms
from solvers.propagators.literal import Literal

BIT = Domain.between(0, 1)


def require(b: Builder, expr: Expr) -> None:
    expr = _as_equivalence(b, expr)
    seen: dict[Leaf, Param] = {}
    shape = abstract(expr, seen)
    scope = [b.named(leaf) for leaf in seen]
    recipe = recipes.predicate_recipe(b, shape, tuple([x.universe for x in scope]))
    if recipe is not None:
        recipe(scope)
        return
    assert isinstance(expr, Call)
    if expr.op == "and":
        for part in recipes.by_variable(expr):
            require(b, part)
    elif expr.op == "or":
        for clause in conjuncts(expr):
            assert isinstance(clause, Call)
            b.clause([literal(b, part) for part in recipes.by_variable(clause)])
    elif expr.op == "iff":
        simpler, other = sorted(expr.args, key=lambda side: len(variables_in(side)))
        _reify(b, other, literal(b, simpler))
    elif expr.op in MIRRORED:
        _require_comparison(b, expr)
    else:
        members = Domain.of(m for m in expr.args[1:] if isinstance(m, int))
        allowed = members if expr.op == "in" else complement(members)
        b.insist(restrict(b.define(expr.args[0]), allowed))


def literal(b: Builder, expr: Expr) -> Literal:
    """A literal that holds exactly when the predicate does."""
    if not isinstance(expr, Call):
        return b.true if expr else b.true.negated()
    subject, other = expr.args[0], expr.args[-1]
    if expr.op in MIRRORED and isinstance(subject, Var) and isinstance(other, int):
        return Literal(b.named(subject), *comparing(expr.op, other))
    if (found := difference(expr)) is not None:
        return _shared_comparison(b, b.named(found[0]), found[1], found[2], b.named(found[3]))
    return b.shared(("literal", expr), lambda: _new_literal(b, expr))


def indicator(b: Builder, expr: Expr) -> Variable:
    """A variable that is 1 when the predicate holds, and else 0."""

    def make() -> Variable:
        truth = literal(b, expr)
        if truth.certain() or not truth.possible():
            return b.constant(int(truth.certain()))
        if (truth.x.lo, truth.x.hi) == (0, 1) and (1 in Domain(truth.ranges)) == truth.inside:
            return truth.x
        flag = _flag(b)
        _tie(b, flag, truth)
        return flag.x

    return b.shared(("indicator", expr), make)


def _new_literal(b: Builder, expr: Call) -> Literal:
    mentioned = variables_in(expr)
    if len(mentioned) == 1:
        x = b.named(mentioned[0])
        shape, universe = abstract(expr, {}), x.universe
        members = b.shared(
            ("truth", shape, universe), lambda: truth_set(shape, Domain(universe.ranges))
        )
        if members is not None:
            if len(others := complement(members).ranges) == 1:
                return Literal(x, others, False)
            if len(members.ranges) == 1 or not x.huge:
                return Literal(x, members.ranges)
    if expr.op not in CONNECTIVES or len(mentioned) == 2:
        flag = terms.tabulated(b, expr)
        if flag is not None:
            return Literal(flag, ((1, 1),))
    if expr.op in MIRRORED:
        left, right = (terms.flattened(b, side) for side in expr.args)
        if difference(Call(expr.op, (left, right))) is not None:
            return literal(b, Call(expr.op, (left, right)))
        if not isinstance(right, int):
            left, right = Call("sub", (left, right)), 0
        truth = Literal(b.define(left), *comparing(expr.op, right))
        if len(vast := [x for x in map(b.named, mentioned) if x.size > VAST]) < 2:
            return truth
        _tie(b, switch := _flag(b), truth)
        b.switch(switch.x, vast)
        return switch
    if expr.op not in CONNECTIVES:
        value = b.define(expr.args[0])
        members = Domain.of(m for m in expr.args[1:] if isinstance(m, int))
        if not value.huge:
            return Literal(value, members.ranges, expr.op == "in")
        found = _flag(b)
        _either(b, found, [Literal(value, (span,)) for span in members.ranges])
        return found if expr.op == "in" else found.negated()
    control = _flag(b)
    _connect(b, expr, control)
    return control


def _reify(b: Builder, expr: Expr, control: Literal) -> None:
    """control ⇔ expr, with no auxiliary variable for the outermost operator."""
    if (found := difference(expr)) is not None:
        x, offset, op, y = found
        recipes.post_comparison(b, control, b.named(x), offset, op, b.named(y))
    elif isinstance(expr, Call) and expr.op in CONNECTIVES and len(variables_in(expr)) > 1:
        _connect(b, expr, control)
    else:
        _tie(b, control, literal(b, expr))


def _connect(b: Builder, expr: Call, control: Literal) -> None:
    parts = [literal(b, part) for part in recipes.by_variable(expr)]
    if expr.op == "or":
        _either(b, control, parts)
    elif expr.op == "and":
        _either(b, control.negated(), [part.negated() for part in parts])
    else:
        one, other = parts
        for sign, same in ((control.negated(), other), (control, other.negated())):
            b.clause([sign, one.negated(), same])
            b.clause([sign, one, same.negated()])


def _either(b: Builder, control: Literal, parts: list[Literal]) -> None:
    b.clause([control.negated(), *parts])
    for part in parts:
        b.clause([control, part.negated()])


def _tie(b: Builder, one: Literal, other: Literal) -> None:
    _either(b, one, [other])


def _flag(b: Builder) -> Literal:
    return Literal(b.fresh(BIT), ((1, 1),))


def _shared_comparison(b: Builder, x: Variable, offset: int, op: str, y: Variable) -> Literal:
    """A comparison, its mirror image and its negation all share one variable."""
    positive = op != "ne"
    if x.id > y.id:
        x, y, offset, positive = y, x, (op == "le") - offset, op == "eq"
    op = "le" if op == "le" else "eq"

    def make() -> tuple[Literal, Literal]:
        flag = _flag(b)
        recipes.post_comparison(b, flag, x, offset, op, y)
        return flag.negated(), flag

    return b.shared((x, offset, op, y), make)[positive]


def _as_equivalence(b: Builder, expr: Expr) -> Expr:
    """A test that equals a 0/1 variable is logic, not arithmetic."""
    if isinstance(expr, Call) and expr.op == "eq":
        for test, flag in (expr.args, expr.args[::-1]):
            if is_predicate(test) and isinstance(flag, Var):
                b.insist(restrict(b.named(flag), BIT))
                return Call("iff", (compare("ne", flag, 0), test))
    return expr


def _require_comparison(b: Builder, expr: Call) -> None:
    for result, function in (expr.args, expr.args[::-1]):
        known = expr.op == "eq" and not isinstance(result, Call)
        if known and terms.is_opaque(function):
            assert isinstance(function, Call)
            terms.equate(b, function, b.define(result))
            return
    flat = Call(expr.op, tuple(terms.flattened(b, side) for side in expr.args))
    if (found := difference(flat)) is not None:
        x, offset, op, y = found
        recipes.post_comparison(b, b.true, b.named(x), offset, op, b.named(y))
    else:
        sums.LinearForm(b, Call("sub", expr.args)).compare(expr.op)
