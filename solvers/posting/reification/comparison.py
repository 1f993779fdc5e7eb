"""Predicates of the constraints that compare terms."""

from itertools import combinations, pairwise
from math import comb

from solvers.model.expressions import Expr
from solvers.model.globals import AllDifferent, AllDifferentLists, AllEqual, Lex, Precedence
from solvers.posting.builder import Builder
from solvers.posting.reification.base import afford, among, call, equal, every, named, some, spell


@spell.register
def _(constraint: AllDifferent, b: Builder) -> Expr:
    afford(comb(len(constraint.terms), 2) * (1 + len(constraint.excepting)))
    pairs = combinations(constraint.terms, 2)
    return every(some([call("ne", x, y), among(x, constraint.excepting)]) for x, y in pairs)


@spell.register
def _(constraint: AllDifferentLists, b: Builder) -> Expr:
    afford(
        sum(map(len, constraint.lists))
        * len(constraint.lists)
        * (1 + len(constraint.excepting))
        // 2,
    )
    return every(
        some([call("not", equal(left, right)), *(equal(left, row) for row in constraint.excepting)])
        for left, right in combinations(constraint.lists, 2)
    )


@spell.register
def _(constraint: AllEqual, b: Builder) -> Expr:
    terms, excepting = constraint.terms, constraint.excepting
    if not excepting or len(terms) < 2:
        return every(call("eq", x, y) for x, y in pairwise(terms))
    low, high = min(x.lo for x in b.variables(terms)), max(x.hi for x in b.variables(terms))

    def extreme(op: str, neutral: int) -> Expr:
        counted = [named(call("if", call("in", x, *excepting), neutral, x), b) for x in terms]
        return named(call(op, *counted), b)

    return call("le", extreme("max", low), extreme("min", high))


@spell.register
def _(constraint: Lex, b: Builder) -> Expr:
    rest: Expr = int(not constraint.strict)
    for x, y in zip(reversed(constraint.left), reversed(constraint.right), strict=True):
        rest = named(every([call("le", x, y), some([call("lt", x, y), rest])]), b)
    return rest


@spell.register
def _(constraint: Precedence, b: Builder) -> Expr:
    afford(len(constraint.terms) * len(constraint.values))
    tests = []
    for earlier, later in pairwise(constraint.values):
        met: Expr = 0
        for term in constraint.terms:
            tests.append(some([call("ne", term, later), met]))
            met = named(some([met, call("eq", term, earlier)]), b)
    if constraint.covered and constraint.values:
        tests.append(among(constraint.values[-1], constraint.terms))
    return every(tests)
