"""Posts binPacking."""

from collections import Counter
from collections.abc import Sequence

from solvers.engine.variable import Variable
from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Call, Expr, Var
from solvers.model.globals import BinLoads, BinPacking, Sum
from solvers.posting.builder import Builder
from solvers.posting.globals.numbering import numbered
from solvers.posting.long_lists import deferral, is_long
from solvers.posting.registry import post
from solvers.posting.reification import predicate
from solvers.propagators.bin_packing import Pack
from solvers.propagators.capacities import Capacities

MAX_BINS_AN_ITEM = 64  # with more bin numbers than that, comparing items is cheaper than loads


@post.register
def _(constraint: BinLoads, b: Builder) -> None:
    items = b.variables(constraint.bins)
    bins = range(constraint.start, constraint.start + len(constraint.conditions))
    if not all(x.set_min(bins.start) and x.set_max(bins.stop - 1) for x in items):
        b.insist(False)
    elif bins:
        _post_loads(items, constraint.sizes, bins, constraint.conditions, b)


@post.register
def _(constraint: BinPacking, b: Builder) -> None:
    items, sizes, condition = b.variables(constraint.bins), constraint.sizes, constraint.condition
    if not items:
        return
    bins = range(min(x.lo for x in items), max(x.hi for x in items) + 1)
    if len(bins) > MAX_BINS_AN_ITEM * len(items):
        b.require(predicate(constraint, b))
    elif condition.op in ("le", "lt") and min(sizes) >= 0:
        # Some bin is used, and an empty one holds no more than that.
        _post_loads(items, sizes, bins, [condition] * len(bins), b)
    else:
        loads = _loads(items, sizes, bins, b)
        counts = loads if min(sizes) > 0 else _loads(items, [1] * len(items), bins, b)
        for load, count in zip(loads, counts, strict=True):
            b.require(Call("or", (Call("eq", (count, 0)), condition.on(load))))


def _post_loads(
    items: list[Variable],
    sizes: Sequence[int],
    bins: range,
    conditions: Sequence[Condition],
    b: Builder,
) -> None:
    if min(sizes, default=0) >= 0:
        total = sum(sizes)
        _pack(items, sizes, bins, [b.result(each, 0, total) for each in conditions], b)
    else:
        for load, condition in zip(_loads(items, sizes, bins, b), conditions, strict=True):
            b.require(condition.on(load))


def _loads(items: list[Variable], sizes: Sequence[int], bins: range, b: Builder) -> list[Expr]:
    """The load of each bin: what its positive sizes add, less what its negative ones take."""

    def side(sign: int) -> list[Expr]:
        part = [max(0, sign * size) for size in sizes]
        span = Domain.between(0, sum(part))
        loads = [b.fresh(span) for _ in bins]
        _pack(items, part, bins, loads, b)
        return [Var(load.id) for load in loads]

    if min(sizes) >= 0:
        return side(1)
    return [Call("sub", pair) for pair in zip(side(1), side(-1), strict=True)]


def _pack(
    items: list[Variable], sizes: Sequence[int], bins: range, loads: list[Variable], b: Builder
) -> None:
    b.guard(sum(sizes) * (len(bins) + 2))
    merged: Counter[Variable] = Counter()
    for x, size in zip(items, sizes, strict=True):
        if size > 0:
            merged[x] += size
    items, weights, lazily = list(merged), list(merged.values()), None
    if is_long(2 * len(items)):  # sooner than other lists, since a pass reads each item's bins
        lazily = deferral(items, len(bins), b)
        numbers = numbered(Domain.between(bins.start, bins.stop - 1))
        offsets, lows, highs = [0] * len(items), [0] * len(bins), [x.hi for x in loads]
        every = list(range(len(bins)))
        Capacities(
            b.network, lazily, items, offsets, weights, numbers, True, lows, highs, every, loads
        )
        names = tuple(Var(x.id) for x in loads)
        post(Sum(names, (1,) * len(names), Condition("eq", sum(weights))), b)
    if lazily is None or lazily.affordable:
        Pack(b.network, items, weights, loads, bins.start).deferral = lazily
