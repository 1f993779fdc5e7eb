"""Predicates of the constraints that connect values and positions."""

from collections.abc import Iterable, Sequence

from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Expr, Var
from solvers.model.globals import (
    AllDifferent,
    Channel,
    Circuit,
    Element,
    ElementMatrix,
    Extremum,
    ExtremumArg,
)
from solvers.posting.builder import Builder
from solvers.posting.registry import post
from solvers.posting.reification.base import afford, call, every, named, some, spell, total


def _best(terms: Sequence[Expr], maximum: bool, b: Builder) -> Expr:
    return named(call("max" if maximum else "min", *terms), b) if len(terms) > 1 else terms[0]


def _chosen(index: Expr, start: int, tests: Iterable[Expr]) -> Expr:
    """The test at this index exists and is true."""
    return some(every([call("eq", index, at), test]) for at, test in enumerate(tests, start))


@spell.register
def _(constraint: Extremum, b: Builder) -> Expr:
    return constraint.condition.on(_best(constraint.terms, constraint.maximum, b))


@spell.register
def _(constraint: ExtremumArg, b: Builder) -> Expr:
    best = _best(constraint.terms, constraint.maximum, b)
    places = list(enumerate(constraint.terms, constraint.start))
    tests = []
    leading: Expr = 1  # no tie comes before this place
    for position, term in places[::-1] if constraint.rank == "last" else places:
        tests.append(every([leading, call("eq", term, best), constraint.condition.on(position)]))
        if constraint.rank != "any":
            leading = named(every([leading, call("ne", term, best)]), b)
    return some(tests)


@spell.register
def _(constraint: Element, b: Builder) -> Expr:
    return _chosen(
        constraint.index, constraint.start, map(constraint.condition.on, constraint.terms)
    )


@spell.register
def _(constraint: ElementMatrix, b: Builder) -> Expr:
    rows = (
        _chosen(constraint.column, constraint.column_start, map(constraint.condition.on, row))
        for row in constraint.matrix
    )
    return _chosen(constraint.row, constraint.row_start, rows)


@spell.register
def _(constraint: Channel, b: Builder) -> Expr:
    afford(len(constraint.left) * len(constraint.right))
    return every(
        _chosen(x, constraint.right_start, [call("eq", y, i) for y in constraint.right])
        for i, x in enumerate(constraint.left, constraint.left_start)
    )


@spell.register
def _(constraint: Circuit, b: Builder) -> Expr:
    """A permutation, in which a walk from the last node that moves comes back only after all."""
    afford(len(constraint.successors) ** 2)
    successors, low = constraint.successors, constraint.start
    high = low + len(successors) - 1
    if high <= low:
        return 0
    nodes = Domain.between(low, high)
    moves = [named(call("ne", x, node), b) for node, x in enumerate(successors, low)]
    size = named(total(moves), b)
    tests = [call("ge", size, 2), spell(AllDifferent(successors), b)]
    tests += map(Condition("in", nodes).on, successors)
    if constraint.size is not None:
        tests.append(call("eq", size, constraint.size))
    # Clamped, so that the walk exists whatever the successors are.
    arcs = tuple(named(call("min", high, call("max", low, x)), b) for x in successors)
    origin = here = _best([call("if", move, i, low) for i, move in enumerate(moves, low)], True, b)
    for steps in range(1, len(successors) - 1):
        there = Var(b.fresh(nodes).id)
        post(Element(arcs, here, Condition("eq", there), low), b)
        tests.append(some([call("le", size, steps), call("ne", there, origin)]))
        here = there
    return every(tests)
