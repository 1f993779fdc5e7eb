"""Constraints that pack items and schedule tasks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from solvers.model.constraint import Condition, Constraint
from solvers.model.expressions import Expr, evaluate_all


@dataclass(frozen=True, slots=True)
class NoOverlap(Constraint):
    """For any two boxes, in some dimension one's origin + length is at most the other's origin.

    `origins[i][d]` is box i in dimension d; a task is a box of one dimension. If `zero_ignored`,
    a box with a length of 0 in any dimension may lie anywhere.
    """

    origins: tuple[tuple[Expr, ...], ...]
    lengths: tuple[tuple[Expr, ...], ...]
    zero_ignored: bool = True

    def holds(self, values: Sequence[int]) -> bool:
        boxes = []
        for origin, length in zip(self.origins, self.lengths, strict=True):
            starts, sizes = evaluate_all(origin, values), evaluate_all(length, values)
            if not (self.zero_ignored and 0 in sizes):
                boxes.append([(at, at + size) for at, size in zip(starts, sizes, strict=True)])
        boxes.sort()
        for position, box in enumerate(boxes):
            for later in range(position + 1, len(boxes)):
                other = boxes[later]
                if other[0][0] >= box[0][1]:
                    break
                if all(a < d and c < b for (a, b), (c, d) in zip(box, other, strict=True)):
                    return False
        return True


@dataclass(frozen=True, slots=True)
class Cumulative(Constraint):
    """At every time t, the heights of the tasks with origin ≤ t < origin + length meet the
    condition in sum. That includes the idle times, whose load is 0."""

    origins: tuple[Expr, ...]
    lengths: tuple[Expr, ...]
    heights: tuple[Expr, ...]
    condition: Condition

    def holds(self, values: Sequence[int]) -> bool:
        columns = [
            evaluate_all(part, values) for part in (self.origins, self.lengths, self.heights)
        ]
        change: Counter[int] = Counter()
        for origin, length, height in zip(*columns, strict=True):
            if length > 0:
                change[origin] += height
                change[origin + length] -= height
        loads = accumulate((change[time] for time in sorted(change)), initial=0)
        return all(self.condition.accepts(load, values) for load in loads)


@dataclass(frozen=True, slots=True)
class BinPacking(Constraint):
    """Item i goes in bin `bins[i]`. The load of each bin that has an item meets the condition."""

    bins: tuple[Expr, ...]
    sizes: tuple[int, ...]
    condition: Condition

    def holds(self, values: Sequence[int]) -> bool:
        loads = _loads(evaluate_all(self.bins, values), self.sizes)
        return all(self.condition.accepts(load, values) for load in loads.values())


@dataclass(frozen=True, slots=True)
class BinLoads(Constraint):
    """Item i goes in bin `bins[i]`, which is `start + b` for some `conditions[b]`.

    The load of each such bin, empty or not, meets its condition: `le` for limits, `eq` for loads.
    """

    bins: tuple[Expr, ...]
    sizes: tuple[int, ...]
    conditions: tuple[Condition, ...]
    start: int = 0

    def holds(self, values: Sequence[int]) -> bool:
        loads = _loads(evaluate_all(self.bins, values), self.sizes)
        conditions = dict(enumerate(self.conditions, self.start))
        return loads.keys() <= conditions.keys() and all(
            condition.accepts(loads[number], values) for number, condition in conditions.items()
        )


def _loads(bins: Sequence[int], sizes: Sequence[int]) -> Counter[int]:
    loads: Counter[int] = Counter()
    for number, size in zip(bins, sizes, strict=True):
        loads[number] += size
    return loads
