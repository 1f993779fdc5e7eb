"""Predicates of the constraints that sum and count."""

from math import comb

from solvers.model.expressions import Expr
from solvers.model.globals import Cardinality, Count, NValues, Sum
from solvers.posting.builder import Builder
from solvers.posting.reification.base import afford, among, call, every, spell, total


@spell.register
def _(constraint: Sum, b: Builder) -> Expr:
    pairs = zip(constraint.coefficients, constraint.terms, strict=True)
    return constraint.condition.on(total(x if k == 1 else call("mul", k, x) for k, x in pairs))


@spell.register
def _(constraint: Count, b: Builder) -> Expr:
    afford(len(constraint.terms) * len(constraint.values))
    return constraint.condition.on(total(among(x, constraint.values) for x in constraint.terms))


@spell.register
def _(constraint: NValues, b: Builder) -> Expr:
    afford(comb(len(constraint.terms) + len(constraint.excepting), 2))
    terms = constraint.terms
    firsts = (
        every(call("ne", x, other) for other in (*constraint.excepting, *terms[:position]))
        for position, x in enumerate(terms)
    )
    return constraint.condition.on(total(firsts))


@spell.register
def _(constraint: Cardinality, b: Builder) -> Expr:
    afford(len(constraint.terms) * len(constraint.values))
    return every(
        condition.on(total(call("eq", x, value) for x in constraint.terms))
        for value, condition in zip(constraint.values, constraint.occurs, strict=True)
    )
