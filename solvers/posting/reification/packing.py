"""Predicates of the constraints that pack items and schedule tasks."""

from collections.abc import Sequence
from itertools import combinations

from solvers.model.constraint import Condition
from solvers.model.domain import Domain
from solvers.model.expressions import Expr
from solvers.model.globals import BinLoads, BinPacking, Cumulative, NoOverlap
from solvers.posting.builder import Builder
from solvers.posting.reification.base import afford, among, call, every, named, some, spell, total


@spell.register
def _(constraint: NoOverlap, b: Builder) -> Expr:
    afford(len(constraint.origins) * sum(map(len, constraint.origins)))
    tests = []
    boxes = zip(constraint.origins, constraint.lengths, strict=True)
    for (xs, ps), (ys, qs) in combinations(boxes, 2):
        ways = zip(xs + ys, ps + qs, ys + xs, strict=True)
        apart = [call("le", call("add", x, length), y) for x, length, y in ways]
        tests.append(some([*apart, among(0, ps + qs) if constraint.zero_ignored else 0]))
    return every(tests)


@spell.register
def _(constraint: Cumulative, b: Builder) -> Expr:
    """The load changes only where a task starts or ends."""
    afford(4 * len(constraint.origins) ** 2)
    starts, heights, condition = constraint.origins, constraint.heights, constraint.condition
    ends = [named(call("add", *task), b) for task in zip(starts, constraint.lengths, strict=True)]
    peaks_at_starts = condition.op in ("le", "lt") and all(b.variable(h).lo >= 0 for h in heights)
    loads = [
        total(
            call("mul", height, every([call("le", start, time), call("lt", time, end)]))
            for start, end, height in zip(starts, ends, heights, strict=True)
        )
        for time in (starts if peaks_at_starts else (*starts, *ends))
    ]
    return every(map(condition.on, [0, *loads]))


def _load(number: Expr, bins: Sequence[Expr], sizes: Sequence[int]) -> Expr:
    items = zip(bins, sizes, strict=True)
    return total(call("mul", size, call("eq", x, number)) for x, size in items)


@spell.register
def _(constraint: BinPacking, b: Builder) -> Expr:
    afford(len(constraint.bins) ** 2)
    bins = constraint.bins
    return every(constraint.condition.on(_load(x, bins, constraint.sizes)) for x in bins)


@spell.register
def _(constraint: BinLoads, b: Builder) -> Expr:
    afford(len(constraint.bins) * len(constraint.conditions))
    bins, start = constraint.bins, constraint.start
    exists = Condition("in", Domain.between(start, start + len(constraint.conditions) - 1))
    loads = [
        condition.on(_load(number, bins, constraint.sizes))
        for number, condition in enumerate(constraint.conditions, start)
    ]
    return every([*map(exists.on, bins), *loads])
