"""Predicates of the constraints that are too large to spell out. They use its own propagator.

A constraint that computes something, as count does, computes it into a new variable. Any other is
posted on stand-ins for its terms, which take the values of a known solution while it is false.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, chain, count, repeat

import numpy as np

from solvers.model.constraint import STAR, Condition, Constraint, Extension, Table
from solvers.model.domain import Domain
from solvers.model.expressions import Expr, Var
from solvers.model.globals import (
    AllDifferent,
    AllDifferentLists,
    Automaton,
    BinLoads,
    BinPacking,
    Cardinality,
    Channel,
    Circuit,
    Count,
    Cumulative,
    NoOverlap,
    NValues,
    Precedence,
    Regular,
)
from solvers.posting.builder import Builder
from solvers.posting.registry import post
from solvers.posting.reification.base import call, check, compact, every, named, some

MAX_BINS_AN_ITEM = 64


class _Switch:
    """`test` is the constraint's truth."""

    def __init__(self, constraint: Constraint, b: Builder) -> None:
        self.b, self.truth = b, b.fresh(Domain.between(0, 1))
        self.test = call("eq", Var(self.truth.id), 1)
        b.network.switches.append(self.truth)
        check(constraint, self.truth, b)

    def terms(self, terms: Iterable[Expr], otherwise: Iterable[int]) -> tuple[Expr, ...]:
        return tuple(map(self.term, terms, otherwise))

    def term(self, term: Expr, otherwise: int) -> Expr:
        """Equals the term if the constraint holds, and else the value."""
        b, x = self.b, self.b.variable(term)

        def make() -> Expr:
            values = x.universe.ranges if x.size > 1 else [(x.lo, x.lo)]
            copy = Var(b.fresh(Domain.union([*values, (otherwise, otherwise)])).id)
            holds = b.literal(self.test)
            b.clause([holds.negated(), b.literal(call("eq", copy, b.resolve(Var(x.id))))])
            b.clause([holds, b.literal(call("eq", copy, otherwise))])
            return copy

        return b.shared((self, x, otherwise), make)

    def posting(self, constraint: Constraint) -> Expr:
        post(constraint, self.b)
        return self.test


def _result(low: int, high: int, b: Builder) -> Var:
    return Var(b.fresh(Domain.between(low, high)).id)


@compact.register(Count)
@compact.register(NValues)
def _(constraint: Count | NValues, b: Builder) -> Expr:
    result = _result(0, len(constraint.terms), b)
    post(replace(constraint, condition=Condition("eq", result)), b)
    return constraint.condition.on(result)


@compact.register
def _(constraint: Cardinality, b: Builder) -> Expr:
    counts = [_result(0, len(constraint.terms), b) for _ in constraint.values]
    post(replace(constraint, occurs=tuple(Condition("eq", one) for one in counts)), b)
    return every(map(Condition.on, constraint.occurs, counts))


def _loads(bins: Iterable[Expr], sizes: tuple[int, ...], numbers: range, b: Builder) -> list[Var]:
    """The items must lie in these bins."""
    low, high = sum(min(size, 0) for size in sizes), sum(max(size, 0) for size in sizes)
    loads = [_result(low, high, b) for _ in numbers]
    conditions = tuple(Condition("eq", load) for load in loads)
    post(BinLoads(tuple(bins), sizes, conditions, numbers.start), b)
    return loads


@compact.register
def _(constraint: BinLoads, b: Builder) -> Expr:
    numbers = range(constraint.start, constraint.start + len(constraint.conditions))
    low, high = numbers[0], numbers[-1]
    items = list(zip(constraint.bins, b.variables(constraint.bins), strict=True))
    clamped = [
        term if low <= x.lo <= x.hi <= high else named(call("min", high, call("max", low, term)), b)
        for term, x in items
    ]
    exist = map(Condition("in", Domain.between(low, high)).on, constraint.bins)
    loads = _loads(clamped, constraint.sizes, numbers, b)
    return every([*exist, *map(Condition.on, constraint.conditions, loads)])


@compact.register
def _(constraint: BinPacking, b: Builder) -> Expr:
    bins, sizes, condition = constraint.bins, constraint.sizes, constraint.condition
    items, ones = b.variables(bins), (1,) * len(bins)
    numbers = range(min(x.lo for x in items), max(x.hi for x in items) + 1)
    if len(numbers) <= MAX_BINS_AN_ITEM * len(items):
        loads = _loads(bins, sizes, numbers, b)
        counts = loads if min(sizes) > 0 else _loads(bins, ones, numbers, b)
        both = zip(counts, loads, strict=True)
        return every(some([call("eq", used, 0), condition.on(load)]) for used, load in both)
    if condition.op in ("le", "lt") and min(sizes) >= 0:
        return compact(Cumulative(bins, ones, sizes, condition), b)
    return _Switch(constraint, b).test


@compact.register
def _(constraint: Extension, b: Builder) -> Expr:
    """The truth is one more column, of a table for each of its values."""
    truth, table = _result(0, 1, b), constraint.table

    def make() -> list[Table]:
        listed = int(table.supports)
        otherwise = [1 - listed, *[STAR] * len(constraint.terms)]
        rows = table.rows.astype(np.int64)
        inside = np.vstack([np.insert(rows, 0, listed, axis=1), otherwise])
        return [Table(inside, True), Table(np.insert(rows, 0, 1 - listed, axis=1), False)]

    for side in b.shared(("reified", table), make):
        post(Extension((truth, *constraint.terms), side), b)
    return call("eq", truth, 1)


@compact.register
def _(constraint: AllDifferent, b: Builder) -> Expr:
    switch, least = _Switch(constraint, b), min(x.lo for x in b.variables(constraint.terms))
    return switch.posting(replace(constraint, terms=switch.terms(constraint.terms, count(least))))


@compact.register
def _(constraint: AllDifferentLists, b: Builder) -> Expr:
    switch = _Switch(constraint, b)
    lists = tuple((switch.term(one[0], at), *one[1:]) for at, one in enumerate(constraint.lists))
    return switch.posting(replace(constraint, lists=lists))


@compact.register
def _(constraint: Precedence, b: Builder) -> Expr:
    terms, values = constraint.terms, constraint.values
    if constraint.covered and len(values) > len(terms):
        return 0
    switch = _Switch(constraint, b)
    rising = chain(values, repeat(values[0]))
    return switch.posting(replace(constraint, terms=switch.terms(terms, rising)))


@compact.register
def _(constraint: Channel, b: Builder) -> Expr:
    switch = _Switch(constraint, b)
    left = switch.terms(constraint.left, count(constraint.right_start))
    right = switch.terms(constraint.right, count(constraint.left_start))
    return switch.posting(replace(constraint, left=left, right=right))


@compact.register
def _(constraint: Circuit, b: Builder) -> Expr:
    nodes, start = len(constraint.successors), constraint.start
    if nodes < 2:
        return 0
    switch = _Switch(constraint, b)
    successors = switch.terms(constraint.successors, [*range(start + 1, start + nodes), start])
    size = None if constraint.size is None else switch.term(constraint.size, nodes)
    return switch.posting(Circuit(successors, size, start))


@compact.register
def _(constraint: Regular, b: Builder) -> Expr:
    """The truth is one more letter. If it is 0, the stand-ins spell a word of zeros."""
    switch, old = _Switch(constraint, b), constraint.automaton

    def make() -> Automaton:
        start, sink = old.states, old.states + 1
        added = [(start, 1, old.start), (start, 0, sink), (sink, 0, sink)]
        return Automaton(sink + 1, np.vstack([old.transitions, added]), start, (*old.finals, sink))

    word = (Var(switch.truth.id), *switch.terms(constraint.terms, repeat(0)))
    return switch.posting(Regular(word, b.shared(("reified", old), make)))


@compact.register
def _(constraint: NoOverlap, b: Builder) -> Expr:
    switch = _Switch(constraint, b)
    longest = [max(0, b.variable(box[0]).hi) for box in constraint.lengths]
    in_a_row = zip(constraint.origins, accumulate(longest, initial=0), strict=False)
    origins = tuple((switch.term(box[0], at), *box[1:]) for box, at in in_a_row)
    return switch.posting(replace(constraint, origins=origins))


@compact.register
def _(constraint: Cumulative, b: Builder) -> Expr:
    op, operand = constraint.condition.op, constraint.condition.operand
    if isinstance(operand, int | Domain) and not constraint.condition.accepts(0, ()):
        return 0
    switch = _Switch(constraint, b)
    if isinstance(operand, Var):
        operand = switch.term(operand, {"lt": 1, "ne": 1, "gt": -1}.get(op, 0))
    heights = switch.terms(constraint.heights, repeat(0))
    return switch.posting(replace(constraint, heights=heights, condition=Condition(op, operand)))
