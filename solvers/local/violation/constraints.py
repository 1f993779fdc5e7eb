"""Constraints and objectives as nodes. A kind that is not here raises UnsupportedError."""

from collections.abc import Sequence
from functools import singledispatch
from itertools import accumulate, chain
from operator import mul

import numpy as np

from solvers.errors import UnsupportedError
from solvers.local.invariants import LISTED, Node
from solvers.local.violation.expressions import SOME, ZERO, Translation
from solvers.local.violation.graph import LARGEST, Linear, combined, minus, plain
from solvers.model import globals as forms
from solvers.model.constraint import (
    STAR,
    Condition,
    Constraint,
    Extension,
    Intension,
    Membership,
    Table,
)
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Var, join
from solvers.model.problem import Objective
from solvers.posting.expressions.ranges import compared, domain_of
from solvers.posting.problem import AGGREGATES

AT_MOST_ONE = compared("le", 1)


def cost(objective: Objective, t: Translation) -> Node:
    """The objective, negated if it is to be maximised."""
    if objective.kind == "nValues":
        form = _distinct(objective.terms, (), t)
    else:
        form = t.term(Call(AGGREGATES[objective.kind], objective.terms))
    return t.graph.own(combined([(1 if objective.minimize else -1, form)]))


@singledispatch
def translate(constraint: Constraint, t: Translation) -> None:
    raise UnsupportedError(type(constraint).__name__)


@translate.register
def _(constraint: Intension, t: Translation) -> None:
    t.require(constraint.predicate)


@translate.register
def _(constraint: Membership, t: Translation) -> None:
    op = "in" if constraint.supports else "notin"
    t.meet(t.term(constraint.term), Condition(op, constraint.members))


@translate.register
def _(constraint: Extension, t: Translation) -> None:
    terms, table = constraint.terms, constraint.table
    nodes = t.nodes(terms)
    # Declared domains are more often equal than what is left of them, so more tables are shared.
    spans = tuple(
        (t.declared[x.index].low, t.declared[x.index].high)
        if isinstance(x, Var)
        else (node.floor, node.ceiling)
        for x, node in zip(terms, nodes, strict=True)
    )
    strides = list(accumulate((high - low + 1 for low, high in spans), mul, initial=1))
    key = table, spans
    if key not in t.tables:
        t.graph.afford(table.rows.size >> 3)
        codes = _codes(table, spans, strides)
        t.tables[key] = None if codes is None else t.graph.ranges(codes)
    if (ranges := t.tables[key]) is None:
        t.graph.afford(4 * table.rows.size)
        rows = [zip(terms, row, strict=True) for row in table.rows.tolist()]
        tests = [[Call("eq", pair) for pair in row if pair[1] != STAR] for row in rows]
        listed = join("or", [join("and", test) for test in tests])
        t.require(listed if table.supports else Call("not", (listed,)))
        return
    offset = sum(low * stride for (low, _), stride in zip(spans, strides, strict=False))
    code = t.graph.node(combined(zip(strides, map(plain, nodes), strict=False), -offset))
    found = t.graph.against(LISTED, code, ranges, 1)
    t.graph.require(plain(found), SOME if table.supports else ZERO)


def _codes(table: Table, spans: Sequence[tuple[int, int]], strides: list[int]) -> Domain | None:
    """Each row as one number. None if there are none, or they do not fit, or a cell is a star."""
    rows = table.rows.astype(np.int64)
    if strides[-1] > LARGEST or (rows == STAR).any():
        return None
    lows, highs = np.array(spans).T
    rows = rows[((rows >= lows) & (rows <= highs)).all(axis=1)]
    return domain_of((rows - lows) @ np.array(strides[:-1])) if len(rows) else None


@translate.register
def _(constraint: forms.Sum, t: Translation) -> None:
    terms = map(t.term, constraint.terms)
    t.meet(combined(zip(constraint.coefficients, terms, strict=True)), constraint.condition)


@translate.register
def _(constraint: forms.Count, t: Translation) -> None:
    terms, values = constraint.terms, constraint.values
    constants = {value for value in values if isinstance(value, int)}
    nodes = t.nodes(terms)
    if not constants.issuperset(values):
        parts = [t.term(Call("in", (term, *values))) for term in terms]
    elif all(node.ceiling - node.floor <= 1 for node in nodes):
        parts = []
        for node in nodes:
            at_floor, at_ceiling = node.floor in constants, node.ceiling in constants
            slope = at_ceiling - at_floor
            parts.append(Linear({node: slope}, at_floor - slope * node.floor))
    else:
        parts = list(map(plain, t.graph.counts(nodes, sorted(constants))))
    t.meet(combined((1, part) for part in parts), constraint.condition)


@translate.register
def _(constraint: forms.AllDifferent, t: Translation) -> None:
    for count in _counts(constraint.terms, constraint.excepting, t):
        t.graph.require(plain(count), AT_MOST_ONE)


@translate.register
def _(constraint: forms.NValues, t: Translation) -> None:
    t.meet(_distinct(constraint.terms, constraint.excepting, t), constraint.condition)


@translate.register
def _(constraint: forms.AllEqual, t: Translation) -> None:
    t.graph.require(_distinct(constraint.terms, constraint.excepting, t), AT_MOST_ONE)


def _distinct(terms: Sequence[Expr], excepting: Sequence[int], t: Translation) -> Linear:
    return combined((1, t.member(plain(count), SOME)) for count in _counts(terms, excepting, t))


def _counts(
    terms: Sequence[Expr], excepting: Sequence[int], t: Translation, weights: Sequence[int] = ()
) -> list[Node]:
    """One for each value that a term can take."""
    nodes = t.nodes(terms)
    values = Domain.union((node.floor, node.ceiling) for node in nodes)
    t.graph.afford(values.size)
    return t.graph.counts(nodes, [value for value in values if value not in excepting], weights)


@translate.register
def _(constraint: forms.Cardinality, t: Translation) -> None:
    counts = t.graph.counts(t.nodes(constraint.terms), constraint.values)
    for count, condition in zip(counts, constraint.occurs, strict=True):
        t.meet(plain(count), condition)


@translate.register
def _(constraint: forms.BinPacking, t: Translation) -> None:
    if constraint.condition.op not in ("le", "lt") or min(constraint.sizes, default=1) <= 0:
        raise UnsupportedError("bins whose condition an empty one may not meet")
    for load in _counts(constraint.bins, (), t, constraint.sizes):
        t.meet(plain(load), constraint.condition)


@translate.register
def _(constraint: forms.BinLoads, t: Translation) -> None:
    if min(constraint.sizes, default=0) < 0:
        raise UnsupportedError("an item of negative size")
    bins = Domain.between(constraint.start, constraint.start + len(constraint.conditions) - 1)
    nodes = t.nodes(constraint.bins)
    for node in nodes:
        t.graph.require(plain(node), bins)
    loads = t.graph.counts(nodes, bins, constraint.sizes)
    for load, condition in zip(loads, constraint.conditions, strict=True):
        t.meet(plain(load), condition)


@translate.register
def _(constraint: forms.Extremum, t: Translation) -> None:
    extreme = t.apply("max" if constraint.maximum else "min", t.nodes(constraint.terms))
    t.meet(extreme, constraint.condition)


@translate.register
def _(constraint: forms.Element, t: Translation) -> None:
    position = _position(constraint.index, constraint.start, len(constraint.terms), t)
    t.meet(t.graph.element(t.nodes(constraint.terms), position), constraint.condition)


@translate.register
def _(constraint: forms.ElementMatrix, t: Translation) -> None:
    matrix, width = constraint.matrix, len(constraint.matrix[0])
    row = _position(constraint.row, constraint.row_start, len(matrix), t)
    column = _position(constraint.column, constraint.column_start, width, t)
    position = combined([(width, row), (1, column)])
    t.meet(t.graph.element(t.nodes(chain(*matrix)), position), constraint.condition)


@translate.register
def _(constraint: forms.Channel, t: Translation) -> None:
    cells = t.nodes(constraint.right)
    for number, term in enumerate(constraint.left, constraint.left_start):
        back = t.graph.element(cells, _position(term, constraint.right_start, len(cells), t))
        t.graph.require(t.member(back, compared("eq", number)), SOME)


def _position(index: Expr, start: int, count: int, t: Translation) -> Linear:
    position = minus(t.term(index), Linear({}, start))
    t.graph.require(position, Domain.between(0, count - 1))
    return position


@translate.register
def _(constraint: forms.Lex, t: Translation) -> None:
    after = Linear({}, int(constraint.strict))  # 1 if the rest of the left list comes too late
    for x, y in zip(reversed(constraint.left), reversed(constraint.right), strict=True):
        lead = combined([(2, t.term(x)), (-2, t.term(y)), (1, after)])
        after = t.member(lead, SOME)
    t.graph.require(after, ZERO)
