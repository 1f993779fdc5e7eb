"""The holes of a huge domain."""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.meter import Meter
from solvers.engine.stack import Stack
from solvers.engine.trail import ReversibleInts, Trail


@final
class Gaps:
    """Disjoint ranges of absent indices, sorted, so that a question takes a binary search.

    Backtracking only lowers a count. The gaps beyond it are taken out at the next question.
    """

    def __init__(self, trail: Trail, meter: Meter) -> None:
        self._meter: Final = meter
        self._firsts: Final = Stack()
        self._lasts: Final = Stack()
        self._below: Final = Stack()  # for each gap, the indices in the gaps before it
        self._places: Final = Stack()  # where each gap went in, in the order that they came
        self._count: Final = ReversibleInts(trail, 1)

    def add(self, first: i64, last: i64) -> None:
        place = self._starting_by(first)
        below = self._absent_upto(first)
        for stack in (self._firsts, self._lasts, self._below):
            stack.push(0)
        for at in range(self._places.size, place, -1):
            self._move(at - 1, at, last - first + 1)
        self._firsts.items[place] = first
        self._lasts.items[place] = last
        self._below.items[place] = below
        self._places.push(place)
        self._count.put(0, self._places.size)

    def skip(self, index: i64, step: i64) -> i64:
        """The nearest index outside all gaps, going up from this one (step 1) or down (-1)."""
        at = self._starting_by(index) - 1
        firsts, lasts, below = self._firsts.items, self._lasts.items, self._below.items
        if at < 0 or index > lasts[at]:
            return index
        # Gaps that touch have equally many present indices before them.
        present = firsts[at] - below[at]
        stride: i64 = 1
        growing = True
        while stride > 0:
            other = at + step * stride
            if 0 <= other < self._places.size and firsts[other] - below[other] == present:
                at = other
            else:
                growing = False
            stride = 2 * stride if growing else stride >> 1
        return lasts[at] + 1 if step > 0 else firsts[at] - 1

    def present_until(self, index: i64, last: i64) -> i64:
        """The end of the unbroken stretch that starts at this present index, `last` at most."""
        at = self._starting_by(index)
        return min(last, self._firsts.items[at] - 1) if at < self._places.size else last

    def absent(self, first: i64, last: i64) -> i64:
        return self._absent_upto(last) - self._absent_upto(first - 1)

    def _absent_upto(self, index: i64) -> i64:
        at = self._starting_by(index) - 1
        if at < 0:
            return 0
        within = min(index, self._lasts.items[at]) - self._firsts.items[at] + 1
        return self._below.items[at] + within

    def _starting_by(self, index: i64) -> i64:
        """How many gaps start at this index or before."""
        while self._places.size > self._count.values[0]:
            self._take_out(self._places.pop())
        low: i64 = 0
        high = self._places.size
        while low < high:
            middle = (low + high) >> 1
            if self._firsts.items[middle] <= index:
                low = middle + 1
            else:
                high = middle
        return low

    def _take_out(self, place: i64) -> None:
        length = self._lasts.items[place] - self._firsts.items[place] + 1
        for at in range(place, self._places.size):
            self._move(at + 1, at, -length)
        self._firsts.size = self._lasts.size = self._below.size = self._places.size

    def _move(self, source: i64, target: i64, more_below: i64) -> None:
        self._firsts.items[target] = self._firsts.items[source]
        self._lasts.items[target] = self._lasts.items[source]
        self._below.items[target] = self._below.items[source] + more_below
        self._meter.note(1)
