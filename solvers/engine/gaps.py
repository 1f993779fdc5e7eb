"""The holes of a huge domain."""

from typing import Final, final

from mypy_extensions import i64

from solvers.engine.stack import Stack
from solvers.engine.trail import Cells, Trail


@final
class Gaps:
    """Disjoint ranges of absent indices, in the order of removal, so that undoing is a count."""

    def __init__(self, trail: Trail) -> None:
        self._ends: Final = Stack()
        self._used: Final = Cells(trail, 1)

    def add(self, first: i64, last: i64) -> None:
        self._ends.size = self._used.values[0]
        self._ends.push(first)
        self._ends.push(last)
        self._used.put(0, self._ends.size)

    def skip(self, index: i64, step: i64) -> i64:
        """The nearest index outside all gaps, going up from this one (step 1) or down (-1)."""
        ends = self._ends.items
        moved = True
        while moved:
            moved = False
            for at in range(i64(0), self._used.values[0], 2):
                if ends[at] <= index <= ends[at + 1]:
                    index = ends[at + 1] + 1 if step > 0 else ends[at] - 1
                    moved = True
        return index

    def run_end(self, index: i64, last: i64) -> i64:
        """The end of the unbroken run that starts at this present index, `last` at most."""
        ends = self._ends.items
        for at in range(i64(0), self._used.values[0], 2):
            if index < ends[at] <= last:
                last = ends[at] - 1
        return last

    def absent(self, first: i64, last: i64) -> i64:
        ends = self._ends.items
        total: i64 = 0
        for at in range(i64(0), self._used.values[0], 2):
            total += max(i64(0), min(last, ends[at + 1]) - max(first, ends[at]) + 1)
        return total
