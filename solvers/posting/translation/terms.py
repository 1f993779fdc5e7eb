"""Gives normal integer expressions a variable, shared by equal ones."""

from solvers.engine.network import VAST
from solvers.engine.variable import Variable
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Param, Var
from solvers.posting.builder import Builder
from solvers.posting.expressions.analysis import Leaf, abstract, combine, gather, variables_in
from solvers.posting.expressions.normal import apply, compare, connect, is_predicate, negation
from solvers.posting.long_lists import post_extreme
from solvers.posting.translation import recipes, sums
from solvers.posting.translation.tables import post_table
from solvers.propagators.arithmetic import Absolute, Product


def variable(b: Builder, expr: Expr) -> Variable:
    """For a term that is not itself a predicate."""
    if isinstance(expr, int):
        return b.constant(expr)
    if not isinstance(expr, Call):
        return b.named(expr)
    return b.shared(expr, lambda: _new_variable(b, expr))


def is_opaque(expr: Expr) -> bool:
    """Whether this is arithmetic that a linear form takes as one term."""
    if not isinstance(expr, Call) or is_predicate(expr) or expr.op in ("add", "sub"):
        return False
    return expr.op != "mul" or not any(isinstance(arg, int) for arg in expr.args)


def flattened(b: Builder, expr: Expr) -> Expr:
    return Var(b.define(expr).id) if is_opaque(expr) else expr


def tabulated(b: Builder, expr: Expr) -> Variable | None:
    """A variable tied to the expression by a table, if its arguments have few combinations."""
    seen: dict[Leaf, Param] = {}
    shape = abstract(expr, seen)
    scope = [b.named(leaf) for leaf in seen]
    found = recipes.function_table(b, shape, tuple([x.universe for x in scope]))
    if found is None:
        return None
    result = b.fresh(found[1])
    scope.append(result)
    equation = Call("eq", (shape, Param(len(seen))))
    recipe = recipes.addition_recipe(b, equation, tuple([x.universe for x in scope]))
    if recipe is None:
        post_table(b, scope, found[0])
    else:
        recipe(scope)
    return result


def equate(b: Builder, expr: Call, result: Variable | None = None) -> Variable:
    """Ties an opaque expression to this variable, or to a new one, by its outermost operator."""
    op, args = expr.op, expr.args
    if op == "pow":
        spelt_out = b.define(_power(b, *args))
        if result is not None:
            b.impose(compare("eq", Var(result.id), Var(spelt_out.id)))
        return spelt_out
    if op == "mul":
        half = len(args) // 2
        args = (apply(op, *args[:half]), apply(op, *args[half:]))
    # The test of an `if` becomes clauses below, and needs no variable.
    operands = [b.define(arg) for arg in ((0, *args[1:]) if op == "if" else args)]
    if op in ("div", "mod"):
        return _divide(b, op, operands[0], operands[1], result)
    if op == "mul" and operands[0] is operands[1] and operands[0].lo < 0:
        operands = [b.define(Call("abs", (Var(operands[0].id),)))] * 2
    low, high = combine(op, [(x.lo, x.hi) for x in operands])
    result = result or b.fresh(Domain.between(low, high))
    b.insist(result.set_min(low) and result.set_max(high))
    if op == "mul":
        Product(b.network, operands[0], operands[1], result)
    elif op == "abs":
        Absolute(b.network, operands[0], result)
        if len(vast := [x for x in map(b.named, variables_in(expr)) if x.size > VAST]) > 1:
            b.switch(b.define(compare("ge", Var(operands[0].id), 0)), vast)
    elif op == "if":
        for untaken, branch in zip((negation(args[0]), args[0]), operands[1:], strict=True):
            equal = compare("eq", Var(result.id), b.resolve(Var(branch.id)))
            b.clause([b.literal(untaken), b.literal(equal)])
    else:
        post_extreme(list(dict.fromkeys(operands)), result, op == "max", b)
    return result


def _new_variable(b: Builder, expr: Call) -> Variable:
    if is_opaque(expr):
        return tabulated(b, expr) or equate(b, expr)
    parts: dict[Expr, int] = {}
    gather(expr, 1, parts)
    short = 0 < len(parts) <= 2 and list(parts.values()) != [1]
    return (short and tabulated(b, expr)) or sums.LinearForm(b, expr).variable()


def _divide(b: Builder, op: str, x: Variable, y: Variable, result: Variable | None) -> Variable:
    """x = y × quotient + remainder, where the remainder is smaller than y and has x's sign."""

    def make() -> dict[str, Variable]:
        spans = [(x.lo, x.hi), (y.lo, y.hi)]
        parts = {name: b.fresh(Domain.between(*combine(name, spans))) for name in ("div", "mod")}
        dividend, divisor = b.resolve(Var(x.id)), b.resolve(Var(y.id))
        quotient, remainder = Var(parts["div"].id), Var(parts["mod"].id)
        total = Call("add", (Call("mul", (divisor, quotient)), remainder))
        b.require(Call("eq", (dividend, total)))
        b.require(Call("lt", (Call("abs", (remainder,)), Call("abs", (divisor,)))))
        for side, beyond in (("ge", "lt"), ("le", "gt")):
            sign = [compare(beyond, dividend, 0), compare(side, remainder, 0)]
            b.impose(connect("or", sign))
        return parts

    answer = b.shared(("division", x, y), make)[op]
    if result is not None:
        b.require(Call("eq", (Var(result.id), Var(answer.id))))
    return answer


def _power(b: Builder, base: Expr, exponent: Expr) -> Expr:
    x, n = b.define(base), b.define(exponent)
    combine("pow", [(x.lo, x.hi), (n.lo, n.hi)])
    base, exponent = Var(x.id), Var(n.id)
    odd = compare("ne", Call("mod", (exponent, 2)), 0)
    unit = compare("eq", Call("abs", (base,)), 1)
    # For negative exponents, and for all large ones, since those come with a base in -1..1.
    result: Expr = Call("if", (unit, Call("if", (odd, base, 1)), 0))
    for power in range(max(n.lo, 0), min(n.hi, 61) + 1):
        raised = apply("mul", *[base] * power)
        if n.size == 1:
            return raised
        result = Call("if", (compare("eq", exponent, power), raised, result))
    return result
