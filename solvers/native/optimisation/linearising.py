"""Linear rows that each kind of propagator implies."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import singledispatch

from solvers.engine.history import ENDLESS
from solvers.engine.meter import Meter
from solvers.engine.propagator import ENTAILED, Propagator
from solvers.engine.variable import Variable
from solvers.model.domain import Domain
from solvers.native.optimisation.rows import MOST_VALUES, ONE, Form, Rows, UnsuitedError, times
from solvers.native.optimisation.sums import counted, sum_of
from solvers.propagators.all_different import Distinct
from solvers.propagators.arithmetic import Absolute, Extreme, Product
from solvers.propagators.bin_packing import Pack
from solvers.propagators.binary import SmallBinary, WideBinary
from solvers.propagators.cardinality import GlobalCardinality
from solvers.propagators.columns import ANY
from solvers.propagators.constant_element import ConstantElement
from solvers.propagators.count import Among
from solvers.propagators.literal import Clause, Implication, Literal
from solvers.propagators.table import CompactTable, SmallTable

MOST_TUPLES = 64


def linearise(rows: Rows, most_entries: int, meter: Meter) -> bool:
    """Adds the constraints that rows link to its columns. False if there are too many."""
    seen: set[Propagator] = set()
    for x in rows.reached:
        for propagator in x.watchers:
            if propagator not in seen and propagator.seen != ENTAILED:
                seen.add(propagator)
                meter.poll()
                if (found := sum_of(propagator)) is not None:
                    form = [rows.whole(y, a)[0] for y, a in found.weights.items()]
                    rows.add(form, found.low, found.high)
                else:
                    with suppress(UnsuitedError):
                        _add(propagator, rows)
                if len(rows.indices) > most_entries:
                    return False
    return True


@singledispatch
def _add(one: Propagator, rows: Rows) -> None:
    raise UnsuitedError


@_add.register
def _(one: Implication, rows: Rows) -> None:
    _clause([one.a, one.b], rows)


@_add.register
def _(one: Clause, rows: Rows) -> None:
    _clause(list(one.literals), rows)


def _clause(literals: list[Literal], rows: Rows) -> None:
    """The widest literal may be a bound, which holds unless another literal does."""
    if any(literal.certain() for literal in literals):
        return
    *others, last = sorted(filter(Literal.possible, literals), key=lambda one: one.x.size)
    truths = [term for literal in others for term in _truth(literal, rows)]
    x, members = last.x, Domain(last.ranges)
    by_value = x.size == 2 or (rows.by_value and x.size <= MOST_VALUES // 4)
    if not by_value and len(last.ranges) == 1 and (x.lo in members) != (x.hi in members):
        cut = members.high if x.lo in members else members.low - 1
        if (x.lo in members) == last.inside:
            rows.at_least([*rows.whole(x, -1), *times(truths, x.hi - cut)], -cut)
        else:
            rows.at_least([*rows.whole(x), *times(truths, cut + 1 - x.lo)], cut + 1)
    else:
        rows.at_least(truths + _truth(last, rows), 1)


def _truth(literal: Literal, rows: Rows) -> Form:
    members = Domain(literal.ranges)
    inside = rows.function(literal.x, members.__contains__)
    return inside if literal.inside else [(ONE, 1), *times(inside, -1)]


@_add.register
def _(one: Among, rows: Rows) -> None:
    terms = one.scope[: one.count]
    count = [term for x in terms for term in rows.function(x, lambda v: counted(one, v))]
    if one.result is None:
        rows.add(count, one.low, one.high)
    else:
        rows.between(one.result, count, count)


@_add.register
def _(one: Distinct, rows: Rows) -> None:
    takers = _takers(zip(one.scope, one.offsets, strict=True), rows)
    for value in takers.keys() - set(one.excepting):
        rows.add(takers[value], -ENDLESS, 1)


@_add.register
def _(one: GlobalCardinality, rows: Rows) -> None:
    takers = _takers(((x, 0) for x in one.scope[: one.terms]), rows)
    counts = dict(zip(one.counted, one.scope[one.terms :], strict=True))
    for index in range(one.universe.count):
        form = takers[one.universe.value(index)]
        if index in counts:
            rows.between(counts[index], form, form)
        else:
            rows.add(form, one.lows[index], one.highs[index])


def _takers(terms: Iterable[tuple[Variable, int]], rows: Rows) -> dict[int, Form]:
    """For each value, how many of these variables have it when their offsets are added."""
    takers: dict[int, Form] = defaultdict(list)
    for x, offset in terms:
        for value, form in rows.indicators(x).items():
            takers[value + offset] += form
    return takers


@_add.register
def _(one: Pack, rows: Rows) -> None:
    loads: list[Form] = [[] for _ in one.loads]
    for x, size in zip(one.items, one.sizes, strict=True):
        for value, form in rows.indicators(x).items():
            loads[value - one.base] += times(form, size)
    for load, form in zip(one.loads, loads, strict=True):
        rows.between(load, form, form)


@_add.register
def _(one: Extreme, rows: Rows) -> None:
    sign = 1 if one.maximum else -1
    for x in one.scope[: len(one.scope) - 1]:
        rows.at_least(rows.whole(one.result, sign) + rows.whole(x, -sign))


@_add.register
def _(one: Absolute, rows: Rows) -> None:
    for sign in 1, -1:
        rows.at_least(rows.whole(one.y) + rows.whole(one.x, sign))


@_add.register
def _(one: Product, rows: Rows) -> None:
    """McCormick's: (x − a)(y − b) keeps its sign, for any bounds a and b."""
    x, y = one.x, one.y
    for a, b, sign in (x.lo, y.lo, 1), (x.hi, y.hi, 1), (x.lo, y.hi, -1), (x.hi, y.lo, -1):
        form = [*rows.whole(one.z), *rows.whole(x, -b), *rows.whole(y, -a), (ONE, a * b)]
        rows.at_least(times(form, sign))


@_add.register
def _(one: ConstantElement, rows: Rows) -> None:
    image = rows.function(one.index.x, lambda value: one.values[value + one.index.offset])
    rows.between(one.result, image, image)


@_add.register
def _(one: SmallBinary, rows: Rows) -> None:
    def supports(unions: list[int]) -> Callable[[int], int]:
        return lambda index: unions[16 * (index >> 2) + (1 << (index & 3))]

    _binary(one.x, supports(list(one.of_x)), one.y, rows)
    _binary(one.y, supports(list(one.of_y)), one.x, rows)


@_add.register
def _(one: WideBinary, rows: Rows) -> None:
    for x, of_x, y in (one.x, one.of_x, one.y), (one.y, one.of_y, one.x):
        words, width = memoryview(of_x.words), of_x.width

        def supports(index: int, words: memoryview = words, width: int = width) -> int:
            return int.from_bytes(words[index * width : (index + 1) * width], "little")

        _binary(x, supports, y, rows)


def _binary(x: Variable, supports: Callable[[int], int], y: Variable, rows: Rows) -> None:
    """Bounds y by the value of x, where that has two values or decides y."""
    if x.size > (MOST_VALUES if rows.by_value else 2) or y.size == 1:
        return
    present = sum(int(y.mask(k)) << 64 * k for k in range(y.first >> 6, (y.last >> 6) + 1))
    lows, highs = {}, {}
    for value in x.values():
        indices = supports(x.universe.index(value)) & present
        if not indices or (x.size > 2 and indices & (indices - 1)):
            return
        lows[value] = y.universe.value((indices & -indices).bit_length() - 1)
        highs[value] = y.universe.value(indices.bit_length() - 1)
    with suppress(UnsuitedError):
        rows.between(y, rows.function(x, lows.__getitem__), rows.function(x, highs.__getitem__))


@_add.register
def _(one: SmallTable | CompactTable, rows: Rows) -> None:
    """The convex hull of its tuples, each of which is a box if it has stars."""
    if len(one.columns[0].cells) > MOST_TUPLES:
        return
    scope = list(one.scope)
    tuples = [
        cells
        for cells in zip(*(column.cells for column in one.columns), strict=True)
        if all(i == ANY or (i >= 0 and x.has_index(i)) for x, i in zip(scope, cells, strict=True))
    ]
    weights = rows.weights(len(tuples))
    for x, indices in zip(scope, zip(*tuples, strict=True), strict=True):
        low, high = (
            [
                (weight[0][0], (end if index == ANY else x.universe.value(index)) - x.lo)
                for weight, index in zip(weights, indices, strict=True)
            ]
            + [(ONE, x.lo)]
            for end in (x.lo, x.hi)
        )
        if x.size > 1:
            rows.between(x, low, high)
