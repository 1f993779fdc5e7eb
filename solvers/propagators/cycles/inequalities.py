"""The linear inequalities that propagators imply under the present domains.

Bounds are numbered as in `solvers.engine.creep`. In an inequality, a bound stands for x or -x.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import singledispatch
from itertools import permutations
from typing import NamedTuple

from solvers.engine.propagator import Propagator
from solvers.engine.variable import Variable
from solvers.propagators.arcs import Arcs
from solvers.propagators.arithmetic import Absolute, Extreme, Product
from solvers.propagators.comparison import Equal, LessEqual
from solvers.propagators.cumulative import TimeTable
from solvers.propagators.disjunctive import Disjunctive
from solvers.propagators.element import VariableElement
from solvers.propagators.lex import LexOrder
from solvers.propagators.linear import Linear
from solvers.propagators.no_overlap import Boxes, Disjunction

MAX_MEETING = 8  # tasks of a cumulative: each pair of them is looked at


class Inequality(NamedTuple):
    """Σ weight × bound ≤ limit, with positive weights. `slack` is what the floors leave of it."""

    terms: list[tuple[int, int]]
    limit: int
    slack: int


class Implied(NamedTuple):
    """One of the inequalities holds, given the floors of `bounds` and the `domains`."""

    ways: Sequence[Inequality]
    bounds: Sequence[int] = ()
    domains: Sequence[Variable] = ()


@singledispatch
def implied(propagator: Propagator, x: Variable, upper: bool) -> Iterator[Implied]:
    """Whatever may have moved this bound of x. All that it yields must be true, but it may leave
    out anything: a creep through it then runs its course."""
    return iter(())


def _at_most(limit: int, *parts: tuple[int, Variable]) -> Inequality:
    terms = [(abs(weight), 2 * x.id + (weight < 0)) for weight, x in parts if weight]
    least = sum([weight * (x.lo if weight > 0 else x.hi) for weight, x in parts])
    return Inequality(terms, limit, limit - least)


def _before(x: Variable, gap: int, y: Variable, sign: int = 1) -> Inequality:
    return _at_most(-gap, (sign, x), (-sign, y))


def _precedes(start: Variable, length: Variable, later: Variable) -> Inequality:
    return _at_most(0, (1, start), (1, length), (-1, later))


def _one_of(ways: Sequence[Inequality], domains: Sequence[Variable] = ()) -> Implied:
    """Leaves out the ways that the bounds rule out."""
    closed = [bound for way in ways if way.slack < 0 for _, bound in way.terms]
    return Implied([way for way in ways if way.slack >= 0], closed, domains)


def _bounds_of(variables: Iterable[Variable]) -> list[int]:
    return [2 * x.id + upper for x in variables for upper in (0, 1)]


@implied.register
def _(p: LessEqual, x: Variable, upper: bool) -> Iterator[Implied]:
    if p.control.certain():
        yield Implied([_before(p.x, p.offset, p.y)], (), [p.control.x])
    elif not p.control.possible():
        yield Implied([_before(p.y, 1 - p.offset, p.x)], (), [p.control.x])


@implied.register
def _(p: Equal, x: Variable, upper: bool) -> Iterator[Implied]:
    for sign in (1, -1) if p.control.certain() else ():
        yield Implied([_before(p.x, sign * p.offset, p.y, sign)], (), [p.control.x])


@implied.register
def _(p: Arcs, x: Variable, upper: bool) -> Iterator[Implied]:
    """They hold throughout a neighbourhood, which nothing learnt from them outlasts."""
    for y, gap in p.at(x, not upper):
        yield Implied([_before(x, gap, y) if upper else _before(y, gap, x)])


@implied.register
def _(p: Linear, x: Variable, upper: bool) -> Iterator[Implied]:
    parts = list(zip(p.coefficients, p.terms, strict=True))
    if upper == any(weight > 0 and term is x for weight, term in parts):
        yield Implied([_at_most(p.high, *parts)])
    else:
        yield Implied([_at_most(-p.low, *[(-weight, term) for weight, term in parts])])


@implied.register
def _(p: Extreme, x: Variable, upper: bool) -> Iterator[Implied]:
    terms, sign = list(p.scope)[:-1], 1 if p.maximum else -1
    for term in terms if x is p.result else [x]:
        yield Implied([_before(term, 0, p.result, sign)])
    yield _one_of([_before(p.result, 0, term, sign) for term in terms])


@implied.register
def _(p: Absolute, x: Variable, upper: bool) -> Iterator[Implied]:
    for sign in 1, -1:
        yield Implied([_at_most(0, (sign, p.x), (-1, p.y))])
    yield _one_of([_at_most(0, (sign, p.x), (1, p.y)) for sign in (1, -1)])


@implied.register
def _(p: Product, x: Variable, upper: bool) -> Iterator[Implied]:
    for factor, other in (p.x, p.y), (p.y, p.x):
        if factor.size == 1 or other.lo >= 0 or other.hi <= 0:
            least, most = (factor.lo, factor.hi) if other.lo >= 0 else (factor.hi, factor.lo)
            given = _bounds_of([factor] if factor.size == 1 else [factor, other])
            yield Implied([_at_most(0, (least, other), (-1, p.z))], given)
            yield Implied([_at_most(0, (-most, other), (1, p.z))], given)


@implied.register
def _(p: VariableElement, x: Variable, upper: bool) -> Iterator[Implied]:
    rows = [place for place in range(p.row.places.count) if p.row.has(place)]
    columns = [place for place in range(p.length) if p.column.has(place)]
    cells = [p.scope[row * p.length + column] for row in rows for column in columns]
    for sign in 1, -1:
        yield _one_of([_before(cell, 0, p.result, sign) for cell in cells], [p.row.x, p.column.x])


@implied.register
def _(p: LexOrder, x: Variable, upper: bool) -> Iterator[Implied]:
    # Where left is at least right, the order is not settled in its favour.
    pairs = list(zip(p.left, p.right, strict=True))
    untied = [at for at, (left, right) in enumerate(pairs) if left.lo != right.hi][:2]
    if untied:
        end = untied[1] if untied[1:] else len(pairs) - 1
        strict = pairs[end][0].lo > pairs[end][1].hi if untied[1:] else p.strict
        left, right = pairs.pop(untied[0])
        given = [bound for a, b in pairs[:end] for bound in (2 * a.id, 2 * b.id + 1)]
        yield Implied([_before(left, int(strict), right)], given)


@implied.register
def _(p: Disjunction, x: Variable, upper: bool) -> Iterator[Implied]:
    if p.order.size == 1:
        way = _precedes(p.y, p.q, p.x) if p.order.lo else _precedes(p.x, p.p, p.y)
        yield Implied([way], (), [p.order])


@implied.register
def _(p: Boxes, x: Variable, upper: bool) -> Iterator[Implied]:
    return _pairs(list(p.origins), list(p.lengths), p.dimensions, p.may_vanish, x)


@implied.register
def _(p: Disjunctive, x: Variable, upper: bool) -> Iterator[Implied]:
    return _pairs(list(p.starts), list(p.lengths), 1, False, x)


def _pairs(
    origins: list[Variable], lengths: list[Variable], dimensions: int, may_vanish: bool, x: Variable
) -> Iterator[Implied]:
    own = (origins + lengths).index(x) % len(origins) // dimensions * dimensions
    for other in range(0, len(origins), dimensions):
        sides = [(i + d, j + d) for i, j in ((own, other), (other, own)) for d in range(dimensions)]
        solid = [lengths[i] for i, _ in sides] if may_vanish else []
        if other != own and not any(length.has(0) for length in solid):
            yield _one_of([_precedes(origins[i], lengths[i], origins[j]) for i, j in sides], solid)


@implied.register
def _(p: TimeTable, x: Variable, upper: bool) -> Iterator[Implied]:
    """Of tasks too high to run together, two are apart."""
    tasks = list(zip(p.starts, p.lengths, p.heights, strict=True))
    for at, (start, length, _) in enumerate(tasks):
        if start is x and length.lo > 0:
            time = x.hi + length.lo if upper else x.lo - 1
            meeting = [
                (s, n, h)
                for other, (s, n, h) in enumerate(tasks)
                if other == at or (s.hi <= time < s.lo + n.lo and h.lo > 0)
            ]
            if len(meeting) <= MAX_MEETING and sum(h.lo for *_, h in meeting) > p.capacity.hi:
                sizes = [size for _, n, h in meeting for size in (n, h)]
                ways = [_precedes(a[0], a[1], b[0]) for a, b in permutations(meeting, 2)]
                yield _one_of(ways, [*sizes, p.capacity])
