"""cumulative, and noOverlap of rectangles, on long lists."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from solvers.engine.network import Network
from solvers.engine.reason import Reason
from solvers.engine.variable import Variable
from solvers.propagators.lazy import Deferral, Lazy
from solvers.propagators.peaks import Peaks


@final
class Occupancy(Lazy):
    """Boxes lie on a grid, and the heights of those on one cell sum to `capacity` at most.

    Box b has its origin at the terms 2b and 2b + 1, and its two `lengths` likewise. A task is a box
    in a grid of one row. Lengths and heights are positive, and no box can leave the `sides` of the
    grid, which starts at `corner`.

    Once one coordinate is fixed, the other is barred from the places that lack room. It cites that
    coordinate, and the fixed boxes in the way. The hint is the term.
    """

    def __init__(
        self,
        network: Network,
        deferral: Deferral,
        origins: list[Variable],
        lengths: list[int],
        heights: list[int],
        capacity: int,
        corner: list[int],
        sides: list[int],
    ) -> None:
        self.lengths: Final = vec[i64](lengths)
        self.heights: Final = vec[i64](heights)
        self.corner: Final = vec[i64](corner)
        self.strides: Final = vec[i64]([1, sides[0]])
        self.one_row: Final = sides[1] == 1
        self.room: Final = Peaks(network.trail, [capacity] * (sides[0] * sides[1]))
        super().__init__(network, deferral, origins, [])

    def place(self, term: i64) -> bool:
        if self.free.has(term ^ 1):
            return True
        start, height = self.scope[term].lo, self.heights[term >> 1]
        if self.bars(term, start):
            return False
        for along in range(start, start + self.lengths[term]):
            for across in range(self.lengths[term ^ 1]):
                cell = self._cell(term, along, across)
                self.room.put(cell, self.room.get(cell) - height)
        return True

    def bars(self, term: i64, value: i64) -> bool:
        self.queue.hint = term
        return not self.free.has(term ^ 1) and self._clear(term, value, 1) != value

    def reach(self, term: i64, value: i64, step: i64) -> i64:
        x = self.scope[term]
        while x.lo <= value <= x.hi:
            beyond = self._clear(term, value, step)
            if beyond == value:
                break
            value = beyond
        return value - step

    def _clear(self, term: i64, start: i64, step: i64) -> i64:
        """The nearest start in this direction that avoids the cells that lack room at this one."""
        length, height = self.lengths[term], self.heights[term >> 1]
        self.meter.spend(1 + ((length * self.lengths[term ^ 1]) >> 2))
        for turn in range(length):
            along = start + length - 1 - turn if step > 0 else start + turn
            for across in range(self.lengths[term ^ 1]):
                cell = self._cell(term, along, across)
                if self.room.get(cell) < height:
                    if self.one_row and term & 1 == 0:
                        along += self.room.last_below(cell, height, step) - cell
                    return along + 1 if step > 0 else along - length
        return start

    def _cell(self, term: i64, along: i64, across: i64) -> i64:
        own, other = term & 1, (term & 1) ^ 1
        across += self.scope[term ^ 1].lo - self.corner[other]
        return (along - self.corner[own]) * self.strides[own] + across * self.strides[other]

    def explains(self) -> bool:
        return True

    def explain(self, why: Reason, x: Variable, low: i64, high: i64) -> None:
        term, side = why.hint, self.scope[why.hint ^ 1]
        why.equals(side)
        self.meter.spend(self.count >> 2)
        for other in range(term & 1, self.count, 2):
            if self._meets(why, other, low, high + self.lengths[term]) and self._meets(
                why, other ^ 1, side.lo, side.lo + self.lengths[term ^ 1]
            ):
                why.equals(self.scope[other])
                why.equals(self.scope[other ^ 1])

    def explain_failure(self, why: Reason) -> None:
        x = self.scope[why.hint]
        self.explain(why, x, x.lo, x.lo)

    def _meets(self, why: Reason, term: i64, start: i64, end: i64) -> bool:
        x = self.scope[term]
        return why.fixed(x) and x.lo < end and start < x.lo + self.lengths[term]
